"""`beamwright draft`."""

from pathlib import Path
from typing import Annotated

import typer

from beamwright.cli.options import Encoding, Ignore, Sheet, TextColumn, names


def draft(
    data: Annotated[str, typer.Argument(help="A table. Any texts that it has keep their wording.")],
    output: Annotated[Path, typer.Option("--output", "-o", metavar="BOOK.toml", help="The phrasebook to write.")],
    slots: Annotated[
        list[str] | None, typer.Option(metavar="COLUMN,...", help="Speak these columns and no others.")
    ] = None,
    ignore: Ignore = None,
    about: Annotated[
        str | None, typer.Option(metavar="COLUMN|NOUN", help="The column that names each row, or a noun for a row.")
    ] = None,
    writer: Annotated[
        str | None, typer.Option(metavar="NAME", help="A Hugging Face model. Default: flan-t5-base with an adapter.")
    ] = None,
    seed: Annotated[int, typer.Option(min=0, max=2**32 - 1, metavar="N")] = 0,
    text_column: TextColumn = None,
    sheet: Sheet = None,
    encoding: Encoding = None,
    overwrite: Annotated[bool, typer.Option("--overwrite", help="Replace a phrasebook that is already there.")] = False,
) -> None:
    """Write a phrasebook from a table, with no example texts."""
    from beamwright.drafting import drafter
    from beamwright.progress import console

    drafter.draft(
        data,
        output,
        slots=names(slots),
        ignore=names(ignore),
        about=about,
        writer=writer,
        seed=seed,
        text_column=text_column,
        sheet=sheet,
        encoding=encoding,
        overwrite=overwrite,
        verbose=True,
    )
    console.print(f"Saved in {output}: read it, then pass it to generate as --model.")
