"""The command. Each module here imports its heavy dependencies only when its command runs."""

import sys

import typer

from beamwright.cli.check import check
from beamwright.cli.compare import compare, tally
from beamwright.cli.evaluate import evaluate
from beamwright.cli.generate import generate
from beamwright.cli.train import train
from beamwright.errors import InputError

app = typer.Typer(
    help="Turn records into sentences that state exactly their facts.",
    no_args_is_help=True,
    add_completion=False,
    rich_markup_mode=None,
    pretty_exceptions_enable=False,
)
app.command()(generate)
app.command()(train)
app.command()(check)
app.command()(evaluate)
app.command()(compare)
app.command()(tally)


def main() -> None:
    try:
        app()
    except (InputError, OSError) as error:
        print(f"beamwright: {error}", file=sys.stderr)
        sys.exit(2)
