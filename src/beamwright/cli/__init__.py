"""The command. Each module here imports its heavy dependencies only when its command runs."""

import atexit
import gc
import io
import sys
import warnings

import typer

from beamwright.cli.check import check
from beamwright.cli.compare import compare, tally
from beamwright.cli.draft import draft
from beamwright.cli.evaluate import evaluate
from beamwright.cli.explain import explain
from beamwright.cli.generate import generate
from beamwright.cli.phrases import phrases
from beamwright.cli.ray_option import WithRay
from beamwright.cli.reproduce import reproduce
from beamwright.cli.serve import serve
from beamwright.cli.train import train
from beamwright.cli.train_ranker import train_ranker
from beamwright.cli.tune import tune
from beamwright.errors import InputError

app = typer.Typer(
    help="Turn records into sentences that state exactly their facts.",
    no_args_is_help=True,
    add_completion=False,
    rich_markup_mode=None,
    pretty_exceptions_enable=False,
)
app.command(cls=WithRay)(generate)
app.command()(draft)
app.command()(train)
app.command()(phrases)
app.command()(check)
app.command()(explain)
app.command()(serve)
app.command()(evaluate)
app.command()(compare)
app.command()(tally)
app.command()(train_ranker)
app.command()(tune)
app.command()(reproduce)


def _skip_last_collection() -> None:
    if "triton" not in sys.modules:  # Its bindings would list their uncollected objects as leaks.
        gc.freeze()


def main() -> None:
    # Looking for cycles among PyTorch's objects would take a sixth of a short run, as it loads and at the exit.
    gc.set_threshold(100_000)
    atexit.register(_skip_last_collection)
    if isinstance(sys.stdout, io.TextIOWrapper):  # Whatever the locale, output is what the readers take.
        sys.stdout.reconfigure(encoding="utf-8", errors="backslashreplace")
    warnings.formatwarning = lambda message, *_, **__: f"beamwright: warning: {message}\n"
    try:
        app(windows_expand_args=False)  # Expanding like a shell would turn priceRange[$$$] into priceRange[$$].
    except (InputError, OSError) as error:
        print(f"beamwright: {error}", file=sys.stderr)
        sys.exit(2)
