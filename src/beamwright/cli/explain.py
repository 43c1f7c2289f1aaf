"""`beamwright explain`."""

from itertools import islice
from pathlib import Path
from typing import Annotated, Any

import typer

from beamwright.cli.options import (
    Device,
    Encoding,
    Ignore,
    Model,
    Precision,
    Sheet,
    TextColumn,
    names,
    with_generation_options,
)
from beamwright.errors import InputError


@with_generation_options
def explain(
    record: Annotated[str, typer.Argument(metavar="RECORD | FILE | -", help="A record, or a file of records.")],
    output: Annotated[Path, typer.Option("--output", "-o", help="The .html file to write.")],
    row: Annotated[
        int | None, typer.Option(min=1, metavar="N", help="Which of a file's records to explain, from 1.")
    ] = None,
    model: Model = None,
    ignore: Ignore = None,
    text_column: TextColumn = None,
    sheet: Sheet = None,
    encoding: Encoding = None,
    device: Device = None,
    precision: Precision = None,
    *,
    options: dict[str, Any],
) -> None:
    """Write a page that shows why a record's text won, and print the text."""
    from beamwright.cli.inputs import argument_rows, check_output

    if output.suffix.lower() != ".html":
        raise InputError(f"cannot write {output}: its name must end in .html")
    check_output(output, [record], [".html"])
    from beamwright.generator.generator import Generator
    from beamwright.report import page

    generator = Generator.load(model, device=device, precision=precision)
    rows = argument_rows([record], text_column, generator.slots, sheet=sheet, encoding=encoding)
    chosen = list(islice(rows, row - 1, row) if row else islice(rows, 2))
    if len(chosen) != 1:
        cause = "it has several records: choose one with --row" if chosen else f"it has no record {row}"
        raise InputError.at(record, cause)
    explanation = page.explain(generator, chosen, ignore=names(ignore), **options)
    explanation.save(output)
    print(explanation.result.text)
