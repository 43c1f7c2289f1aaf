"""`beamwright compare` and `beamwright tally`."""

import json
from dataclasses import asdict
from pathlib import Path
from typing import Annotated

import typer

from beamwright.cli.evaluate import (
    OUTPUTS_HELP,
    AsJson,
    Protocol,
    ProtocolOption,
    References,
    TextColumn,
    chosen_metrics,
    formatted,
)
from beamwright.cli.options import Encoding, Sheet
from beamwright.errors import InputError


def compare(
    a: Annotated[Path, typer.Argument(metavar="OLD", help=OUTPUTS_HELP)],
    b: Annotated[Path, typer.Argument(metavar="NEW", help="The other outputs.")],
    refs: References = [],  # noqa: B006 (never changed)
    metrics: Annotated[
        list[str] | None,
        typer.Option(metavar="NAME,...", help="Of bleu (the default), nist, rouge_l, cider, chrf, ter."),
    ] = None,
    protocol: ProtocolOption = Protocol.E2E,
    text_column: TextColumn = None,
    refs_sheet: Sheet = None,
    encoding: Encoding = None,
    trials: Annotated[int, typer.Option(min=1, max=1_000_000, help="Random exchanges of outputs.")] = 10_000,
    seed: Annotated[int, typer.Option(min=0, help="For the test and the sheet.")] = 0,
    sheet: Annotated[
        Path | None, typer.Option(help="Also write a blind sheet for people to fill in (.csv or .xlsx), and its key.")
    ] = None,
    items: Annotated[int | None, typer.Option(min=1, help="Records on the sheet.  [default: 100]")] = None,
    as_json: AsJson = False,
) -> None:
    """List what changed between two outputs or, with --refs, test whether their scores differ by more than chance."""
    if not refs:
        if metrics or text_column or refs_sheet or sheet or items or protocol is not Protocol.E2E:
            raise InputError("scores and sheets need references: name them with --refs")
        return _list_changes(a, b, encoding, as_json)
    from beamwright.metrics import significance, webnlg
    from beamwright.metrics.inputs import read_paired
    from beamwright.metrics.sheet import write_sheet
    from beamwright.progress import console

    if items is not None and sheet is None:
        raise InputError("--items is the size of a sheet: add --sheet FILE")
    names = chosen_metrics(metrics, protocol, ("bleu",))
    paired = read_paired([a, b], refs, text_column, sheet=refs_sheet, encoding=encoding)
    first, second = paired.systems
    if protocol is Protocol.WEBNLG:
        results = webnlg.compare_webnlg(first, second, paired.references, trials, seed)
    else:
        results = significance.compare(first, second, paired.references, names, trials, seed)
    if sheet is not None:
        key = write_sheet(
            sheet, [row.record for row in paired.rows], first, second, (str(a), str(b)), items or 100, seed
        )
        console.print(f"Give the judges {sheet}, and keep {key} from them.")
    if as_json:
        print(json.dumps({name: asdict(result) for name, result in results.items()}))
        return
    print(f"a: {a}\nb: {b}\n{'':<8}{'a':>9}{'b':>9}{'b - a':>9}{'p':>9}")
    for name, result in results.items():
        scores = "".join(f"{formatted(name, score):>9}" for score in (result.a, result.b, result.b - result.a))
        print(f"{name:<8}{scores}{result.p_value:>9.4f}")


def _list_changes(old: Path, new: Path, encoding: str | None, as_json: bool) -> None:
    from beamwright.report.changes import compare_outputs

    changes = compare_outputs(old, new, encoding)
    print(json.dumps(changes.as_json(), ensure_ascii=False) if as_json else "\n".join(changes.lines()))


def tally(
    sheets: Annotated[list[Path], typer.Argument(help="Filled copies of one sheet, one for each judge.")],
    key: Annotated[Path, typer.Option(help="The key that `compare --sheet` wrote beside the sheet.")],
    as_json: AsJson = False,
) -> None:
    """Count people's judgements on blind sheets."""
    from beamwright.metrics.sheet import tally_sheets

    (a, b), counts = tally_sheets(sheets, key)
    if as_json:
        print(json.dumps({"a": a, "b": b, **counts}))
        return
    print(f"a: {a}\nb: {b}\n{'':<14}{'judged':>7}{'a':>7}{'b':>7}{'p':>9}")
    for question, count in counts.items():
        print(f"{question:<14}{count['judged']:>7}{count['a']:>7}{count['b']:>7}{count['p_value']:>9.4f}")
