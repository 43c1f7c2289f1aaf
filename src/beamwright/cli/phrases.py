"""`beamwright phrases`."""

from pathlib import Path
from typing import Annotated, Any

import typer

from beamwright.cli.options import Device, Encoding, Ignore, Model, Sheet, TextColumn, names, with_generation_options
from beamwright.errors import InputError


@with_generation_options
def phrases(
    inputs: Annotated[list[str], typer.Argument(metavar="DATA...", help="The rows that the phrasebook must say.")],
    output: Annotated[
        Path, typer.Option("--output", "-o", metavar="BOOK.toml", help="If it exists, only what it lacks is added.")
    ],
    model: Model = None,
    ignore: Ignore = None,
    text_column: TextColumn = None,
    sheet: Sheet = None,
    encoding: Encoding = None,
    device: Device = None,
    *,
    options: dict[str, Any],
) -> None:
    """List the sentences that a model uses for some rows, in a phrasebook that you can edit and generate with."""
    from beamwright.cli.inputs import argument_blocks
    from beamwright.files import reserved
    from beamwright.generator.generator import Generator
    from beamwright.progress import console
    from beamwright.training.phrases import list_phrases

    if output.suffix.lower() != ".toml":
        raise InputError(f"cannot write {output}: a phrasebook's name must end in .toml")
    with reserved(output):
        generator = Generator.load(model, device=device)
        blocks = argument_blocks(inputs, text_column, generator.slots, sheet=sheet, encoding=encoding)
        listed = list_phrases(generator, blocks, output, names(ignore), text_column, **options)
    covered = listed.rows - listed.uncovered
    console.print(
        f"{output}: {listed.phrases:,} phrases, {listed.added:,} of them new, say {covered:,} of {listed.rows:,} rows."
    )
    if listed.uncovered:
        console.print("For the others, 'generate -o' with this book names the phrases to write.")
