"""`--ray [ADDRESS]`."""

import os
import re
from collections.abc import Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING, Annotated, Any

import typer
from typer.core import TyperCommand

if TYPE_CHECKING:
    from beamwright.generator.jobs import Job

Ray = Annotated[
    str | None,
    typer.Option(metavar="[ADDRESS]", help="Run on Ray: at HOST:PORT, auto or $RAY_ADDRESS, else on this machine."),
]
_ADDRESS = re.compile(r"auto|local|ray://.*|(?:[\w.-]+|\[[\w:]+\]):\d+")


class WithRay(TyperCommand):
    """Typer has no options whose value may be left out, and `--ray records.csv` must not take the file for one."""

    def parse_args(self, ctx: Any, args: list[str]) -> list[str]:
        default = f"--ray={os.environ.get('RAY_ADDRESS') or 'local'}"
        pairs = zip(args, [*args[1:], ""], strict=False)
        return super().parse_args(ctx, [default if a == "--ray" and not _ADDRESS.fullmatch(b) else a for a, b in pairs])


@contextmanager
def placed(job: Job, address: str | None, model: str | None, **loading: Any) -> Iterator[Job]:
    """The job, on Ray if there is an address. `loading` is what else `Generator.load` got."""
    if address is None:
        yield job
        return
    from beamwright.cluster import RayJob, connected

    with connected(address):
        yield RayJob(job, model, loading)
