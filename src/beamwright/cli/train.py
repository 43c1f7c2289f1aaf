"""`beamwright train`."""

from pathlib import Path
from typing import Annotated

import typer

from beamwright.cli.options import Device, Encoding, Ignore, Sheet, TextColumn, names


def train(
    data: Annotated[str, typer.Argument(help="A file of records with their texts, or a corpus's name, such as e2e.")],
    output: Annotated[Path, typer.Option("--output", "-o", metavar="DIR", help="The model's folder. A rerun resumes.")],
    valid: Annotated[
        str | None, typer.Option(metavar="FILE", help="Validation data. Default: a tenth of the records, at most 500.")
    ] = None,
    arch: Annotated[
        str | None, typer.Option(metavar="patterns|seq2seq|sclstm", help="The kind of model. Default: by the texts.")
    ] = None,
    base: Annotated[str | None, typer.Option(metavar="NAME", help="Fine-tune this Hugging Face model instead.")] = None,
    seed: Annotated[int, typer.Option(min=0, max=2**32 - 1, metavar="N")] = 0,
    epochs: Annotated[int | None, typer.Option(min=1, metavar="N", help="Default: by the size of the data.")] = None,
    text_column: TextColumn = None,
    sheet: Sheet = None,
    encoding: Encoding = None,
    slots: Annotated[
        list[str] | None, typer.Option(metavar="COLUMN,...", help="Speak these columns and no others.")
    ] = None,
    ignore: Ignore = None,
    copy: Annotated[
        list[str] | None, typer.Option(metavar="COLUMN,...", help="Always say these columns word for word.")
    ] = None,
    checker: Annotated[
        str | None, typer.Option(metavar="NAME", help="entailment: first cut from the texts what their records lack.")
    ] = None,
    overwrite: Annotated[bool, typer.Option("--overwrite", help="Replace a model that is already there.")] = False,
    device: Device = None,
) -> None:
    """Train a generator and its fact checker."""
    from beamwright.progress import console
    from beamwright.training import trainer

    trainer.train(
        data,
        output,
        valid=valid,
        arch=arch,
        base=base,
        seed=seed,
        epochs=epochs,
        text_column=text_column,
        sheet=sheet,
        encoding=encoding,
        slots=names(slots),
        ignore=names(ignore),
        copy=names(copy),
        checker=checker,
        overwrite=overwrite,
        device=device,
        verbose=True,
    )
    console.print(f"Saved in {output}")
