"""`beamwright check`."""

import os
import re
from collections import Counter
from collections.abc import Callable, Iterable
from dataclasses import replace
from functools import partial
from itertools import starmap
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from beamwright.cli.options import Device, Encoding, Ignore, Model, Sheet, TextColumn, names
from beamwright.errors import InputError

if TYPE_CHECKING:
    from beamwright.checking.verdict import Verdict
    from beamwright.records import Row

Checked = Iterable[tuple["Row", "Verdict"]]


def check(
    records: Annotated[str, typer.Argument(metavar="RECORD | FILE | -", help="Records, with their texts or without.")],
    texts: Annotated[
        str | None, typer.Argument(metavar="[TEXT | FILE]", help="A text, or a file of one for each record.")
    ] = None,
    model: Model = None,
    checker: Annotated[
        str | None,
        typer.Option(metavar="NAME", help="entailment or values, which need no model. Default: the model's own."),
    ] = None,
    allow_missing: Annotated[
        bool, typer.Option("--allow-missing", help="The texts are summaries, which need not say every fact.")
    ] = False,
    learn: Annotated[
        bool, typer.Option("--learn", help="Validate a training file: learn the checker from the file itself.")
    ] = False,
    output: Annotated[
        Path | None, typer.Option("--output", "-o", help="A table of every text's verdict, or an .html page.")
    ] = None,
    ignore: Ignore = None,
    text_column: TextColumn = None,
    sheet: Sheet = None,
    encoding: Encoding = None,
    device: Device = None,
) -> None:
    """List the texts that are false, incomplete or unverified. Exits with 1 if any is not faithful."""
    from beamwright.cli.inputs import argument_rows, check_output
    from beamwright.progress import console

    check_output(output, [records, texts or ""], [".html"])
    if learn and (model or checker):
        raise InputError("--learn learns its own checker, so --model and --checker would have no effect")

    def rows(slots: frozenset[str] = frozenset()) -> Iterable[Row]:
        return _with_texts(argument_rows([records], text_column, slots, sheet=sheet, encoding=encoding), texts)

    checked: Checked
    if learn:
        from beamwright.training.trainer import check_training_texts

        training = list(rows())
        checked = zip(training, check_training_texts(training, names(ignore), device), strict=True)
    elif checker and not model:
        from beamwright.generator import checks

        checked = _checked(partial(checks.check, checker=checker, ignore=names(ignore)), rows())
    else:
        from beamwright.generator.generator import Generator

        generator = Generator.load(model, device=device)
        checked = _checked(partial(generator.check, checker=checker, ignore=names(ignore)), rows(generator.slots))
    tally = Counter[str]()

    def counted() -> Checked:
        for row, found in checked:
            verdict = found.allowing_missing() if allow_missing else found
            tally["faithful" if verdict.faithful else "faulty" if verdict.faulty else "unverified"] += 1
            yield row, verdict

    _write(output, counted()) if output else _list(counted())
    unverified = f"; {tally['unverified']:,} could not be verified" if tally["unverified"] else ""
    console.print(f"{tally['faithful']:,} of {tally.total():,} texts are faithful{unverified}")
    if tally["faithful"] < tally.total():
        raise typer.Exit(1)


def _list(checked: Checked) -> None:
    for row, verdict in checked:
        if verdict.errors or not verdict.faithful:
            print(f"{row.place}: {verdict}\n    {' '.join(row.references[0].split())}")


def _write(output: Path, checked: Checked) -> None:
    from beamwright.generator.jobs import with_columns
    from beamwright.records import write_rows
    from beamwright.report import check as report

    def columns(row: Row, verdict: Verdict) -> dict[str, Any]:
        added: dict[str, Any] = {"text": row.references[0], "faithful": verdict.faithful, "fact_check": str(verdict)}
        if output.suffix.lower() in (".json", ".jsonl"):
            added["unsupported"] = [span.as_json() for span in verdict.unsupported]
        return with_columns(row, added, "checked")

    if output.suffix.lower() == ".html":
        report.write_report(output, (report.Checked(row.place, row.references[0], found) for row, found in checked))
    else:
        write_rows(output, starmap(columns, checked))


def _with_texts(rows: Iterable[Row], texts: str | None) -> Iterable[Row]:
    """A row for each text, which is its one reference."""
    if texts is None:
        return (replace(row, references=(text,)) for row in rows for text in row.references or _no_text(row))
    from beamwright.metrics.inputs import outputs_for

    rows = list(rows)
    if len(rows) == 1 and not os.path.isfile(texts):  # noqa: PTH113 (Path.is_file raises on a long text)
        return [replace(rows[0], references=(texts,))]
    first = {row.record: row for row in reversed(rows)}
    distinct = [row for row in rows if first[row.record] is row]
    given = outputs_for(Path(texts), rows, distinct)
    rows = rows if len(given) == len(rows) else distinct
    return [replace(row, references=(text,)) for row, text in zip(rows, given, strict=True)]


def _no_text(row: Row) -> list[str]:
    if not any(cell in (None, "") for cell in row.columns.values()):
        raise InputError.at(
            row.place, "there is no text to check: give the texts, or name their column with --text-column"
        )
    return [""]


def _checked(judge: Callable[[list[Row], list[str]], list[Verdict]], rows: Iterable[Row]) -> Checked:
    from beamwright.generator.searching import CHECKED_AT_ONCE, chunks

    for chunk in chunks(rows, CHECKED_AT_ONCE):
        try:
            verdicts = judge(chunk, [row.references[0] for row in chunk])
        except InputError as error:
            if not re.search(r"unknown (slot|act) |is a triple", str(error)):
                raise
            raise InputError(f"{error}. To check any record with no model, use --checker entailment") from None
        yield from zip(chunk, verdicts, strict=True)
