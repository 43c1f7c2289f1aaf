"""`beamwright check`."""

import os
from collections.abc import Iterable, Iterator
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from beamwright.cli.options import Device, Encoding, Ignore, Model, Sheet, TextColumn, names
from beamwright.errors import InputError

if TYPE_CHECKING:
    from beamwright.checking.verdict import Verdict
    from beamwright.generator.generator import Generator
    from beamwright.records import Row


def check(
    records: Annotated[str, typer.Argument(metavar="RECORD | FILE | -", help="Records, with their texts or without.")],
    texts: Annotated[
        str | None, typer.Argument(metavar="[TEXT | FILE]", help="A text, or a file of one for each record.")
    ] = None,
    model: Model = None,
    learn: Annotated[
        bool, typer.Option("--learn", help="Validate a training file: learn the checker from the file itself.")
    ] = False,
    output: Annotated[Path | None, typer.Option("--output", "-o", help="A table with every text's verdict.")] = None,
    ignore: Ignore = None,
    text_column: TextColumn = None,
    sheet: Sheet = None,
    encoding: Encoding = None,
    device: Device = None,
) -> None:
    """List the texts that miss, add, repeat or contradict facts. Exits with 1 if any is unfaithful."""
    from beamwright.cli.inputs import argument_rows, check_output

    check_output(output, [records, texts or ""])
    if learn and model:
        raise InputError("--learn learns its own checker, so --model would have no effect")
    from beamwright.generator.generator import Generator
    from beamwright.generator.jobs import with_columns
    from beamwright.progress import console
    from beamwright.records import write_rows
    from beamwright.training.trainer import check_training_texts

    if learn:
        rows = list(_with_texts(argument_rows([records], text_column, sheet=sheet, encoding=encoding), texts))
        checked: Iterable = zip(rows, check_training_texts(rows, names(ignore), device), strict=True)
    else:
        generator = Generator.load(model, device=device)
        given = _with_texts(
            argument_rows([records], text_column, generator.slots, sheet=sheet, encoding=encoding), texts
        )
        checked = _checked(generator, given, names(ignore))
    total = unfaithful = 0

    def reported() -> Iterator[dict[str, Any]]:
        nonlocal total, unfaithful
        for row, verdict in checked:
            total, unfaithful = total + 1, unfaithful + (not verdict.faithful)
            if output:
                columns = {"text": row.references[0], "faithful": verdict.faithful, "fact_check": str(verdict)}
                yield with_columns(row, columns, "checked")
            elif verdict.errors:
                print(f"{row.place}: {verdict}\n    {' '.join(row.references[0].split())}")

    write_rows(output, reported()) if output else list(reported())
    console.print(f"{total - unfaithful:,} of {total:,} texts are faithful")
    if unfaithful:
        raise typer.Exit(1)


def _with_texts(rows: Iterable["Row"], texts: str | None) -> Iterable["Row"]:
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


def _no_text(row: "Row") -> list[str]:
    if not any(cell in (None, "") for cell in row.columns.values()):
        raise InputError.at(
            row.place, "there is no text to check: give the texts, or name their column with --text-column"
        )
    return [""]


def _checked(generator: "Generator", rows: Iterable["Row"], ignore: list[str]) -> Iterator[tuple["Row", "Verdict"]]:
    from beamwright.generator.generator import CHUNK
    from beamwright.generator.searching import chunks

    for chunk in chunks(rows, CHUNK):
        yield from zip(chunk, generator.check(chunk, [row.references[0] for row in chunk], ignore=ignore), strict=True)
