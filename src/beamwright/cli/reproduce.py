"""`beamwright reproduce`."""

from enum import StrEnum
from pathlib import Path
from typing import Annotated

import typer

from beamwright.cli.options import numbers
from beamwright.errors import InputError


class Corpus(StrEnum):
    E2E = "e2e"
    WEBNLG = "webnlg"
    RNNLG = "rnnlg"
    HINDI = "hindi"


def reproduce(
    corpus: Annotated[Corpus, typer.Argument(help="e2e and webnlg: beam manipulation. rnnlg and hindi: the SC-LSTM.")],
    output: Annotated[
        Path | None,
        typer.Option("--output", "-o", metavar="DIR", help="Default: runs/CORPUS[-as-is][-quick]. A rerun resumes."),
    ] = None,
    quick: Annotated[bool, typer.Option("--quick", help="A few minutes on a sample, to see that it works.")] = False,
    model: Annotated[
        Path | None, typer.Option("--model", "-m", metavar="DIR", help="For e2e and webnlg: use this generator.")
    ] = None,
    beams: Annotated[
        str | None, typer.Option(metavar="K,...", help="For e2e and webnlg. Default: 1,3,5,10; the paper adds 30.")
    ] = None,
    as_is: Annotated[
        bool, typer.Option("--as-is", help="For webnlg: train on the texts as they are, as e2e always does.")
    ] = False,
) -> None:
    """Train, decode, score and plot a paper's experiments."""
    output = output or Path("runs", corpus + "-as-is" * as_is + "-quick" * quick)
    if corpus in (Corpus.E2E, Corpus.WEBNLG):
        from beamwright.experiments import manipulation

        report = manipulation.reproduce(corpus.value, output, quick, model, numbers("--beams", beams or ""), as_is)
        print(report.read_text("utf-8"), end="")
    elif model or beams or as_is:
        raise InputError(f"--model, --beams and --as-is are for e2e and webnlg, not for {corpus}")
    else:
        from beamwright.experiments import rnnlg

        rnnlg.reproduce(corpus.value, output, quick)
