"""`beamwright evaluate`."""

import json
import sys
from enum import StrEnum
from pathlib import Path
from typing import Annotated

import typer

from beamwright.cli.options import Encoding, Sheet
from beamwright.errors import InputError


class Protocol(StrEnum):
    E2E = "e2e"
    WEBNLG = "webnlg"


OUTPUTS_HELP = "One text a line (- is standard input), or a table with a text or output column."
References = Annotated[
    list[str],
    typer.Option(
        "--refs",
        metavar="FILE|CORPUS[:SPLIT]",
        help="Records with reference texts, a corpus (its test split by default), or plain text with one reference "
        "a line. Repeat it for parallel text files.",
    ),
]
TextColumn = Annotated[str | None, typer.Option(metavar="NAME", help="The column of --refs that holds the texts.")]
ProtocolOption = Annotated[
    Protocol, typer.Option(help="Whose rules to score by: the E2E challenge's, or WebNLG 2017's for its BLEU.")
]
AsJson = Annotated[bool, typer.Option("--json", help="Print one JSON object.")]


def chosen_metrics(metrics: list[str] | None, protocol: Protocol, default: tuple[str, ...]) -> list[str]:
    from beamwright.metrics.scoring import metric_names

    names = metric_names(metrics or default)
    if protocol is Protocol.WEBNLG and metrics and names != ["bleu"]:
        raise InputError("--protocol webnlg scores BLEU only; leave it out for the other metrics")
    return names


def evaluate(
    outputs: Annotated[Path, typer.Argument(help=OUTPUTS_HELP)],
    refs: References,
    metrics: Annotated[
        list[str] | None,
        typer.Option(metavar="NAME,...", help="Of bleu, nist, rouge_l, cider, chrf (the default five), ter, meteor."),
    ] = None,
    protocol: ProtocolOption = Protocol.E2E,
    text_column: TextColumn = None,
    sheet: Sheet = None,
    encoding: Encoding = None,
    as_json: AsJson = False,
) -> None:
    """Score outputs, one per row or per distinct record, against reference texts."""
    from beamwright.metrics import DEFAULT_METRICS, scoring, webnlg
    from beamwright.metrics.inputs import read_paired
    from beamwright.metrics.signature import SETTINGS, WEBNLG_SETTINGS, signature
    from beamwright.progress import console

    names = chosen_metrics(metrics, protocol, DEFAULT_METRICS)
    paired = read_paired([outputs], refs, text_column, sheet=sheet, encoding=encoding)
    seen = webnlg.seen_entries(paired.rows)
    if protocol is Protocol.WEBNLG:
        scores = webnlg.evaluate_webnlg(paired.systems[0], paired.references, seen)
    else:
        scores = scoring.evaluate(paired.systems[0], paired.references, names)
        if seen is not None:
            console.print("To compare with the WebNLG challenge's published BLEU, add --protocol webnlg.")
    references = scoring.checked_references(paired.systems, paired.references)
    for name, score in scores.items():
        settings = WEBNLG_SETTINGS if protocol is Protocol.WEBNLG else SETTINGS[name]
        line = f"{name:<12}{formatted(name, score):>8}  {signature(settings, references)}"
        print(line, file=sys.stderr if as_json else sys.stdout)
    if as_json:
        print(json.dumps(scores))


def formatted(metric: str, score: float) -> str:
    """To the digits that are usually published."""
    return f"{score:.4f}" if metric in ("nist", "cider") else f"{score:.2f}"
