"""`beamwright train-ranker`."""

from pathlib import Path
from typing import Annotated

import typer

from beamwright.cli.options import Device, Encoding, Ignore, Model, Sheet, TextColumn, names, numbers
from beamwright.errors import InputError

Copy = Annotated[
    Path | None,
    typer.Option("--output", "-o", metavar="DIR", help="Save a copy here. Default: the model's own folder."),
]


def train_ranker(
    data: Annotated[str, typer.Argument(help="The model's training data: a file, or a corpus's name.")],
    model: Model = None,
    output: Copy = None,
    kind: Annotated[
        str, typer.Option(metavar="pointwise|pairwise|stepwise", help="Also its name for 'generate --ranker'.")
    ] = "pointwise",
    metric: Annotated[str, typer.Option(metavar="NAME", help="What labels a text: any metric of 'evaluate'.")] = "bleu",
    loss: Annotated[str | None, typer.Option(metavar="rmae|log-cosh|squared", help="Default: rmae.")] = None,
    beam: Annotated[
        int | None, typer.Option(min=1, metavar="K", help="The beam to learn from. Default: 50, or 5 for stepwise.")
    ] = None,
    steps: Annotated[str | None, typer.Option(metavar="N,...", help="For stepwise. Default: 5,10,15,20.")] = None,
    inputs: Annotated[
        int | None, typer.Option(min=1, metavar="N", help="Search at most this many distinct inputs. Default: 3000.")
    ] = None,
    epochs: Annotated[int | None, typer.Option(min=1, metavar="N", help="Default: 4.")] = None,
    seed: Annotated[int, typer.Option(min=0, max=2**32 - 1, metavar="N")] = 0,
    text_column: TextColumn = None,
    sheet: Sheet = None,
    encoding: Encoding = None,
    ignore: Ignore = None,
    overwrite: Annotated[
        bool, typer.Option("--overwrite", help="Replace a ranker of this kind, or a model in the output folder.")
    ] = False,
    device: Device = None,
) -> None:
    """Train a ranker on a model's own candidates, and store it with the model."""
    from beamwright.generator import ranker_training
    from beamwright.generator.folder import destination
    from beamwright.generator.generator import Generator
    from beamwright.progress import console

    generator = Generator.load(model, device=device)
    with destination(generator.folder, output, overwrite) as folder:
        if (
            kind in generator.rankers
            and generator.folder
            and folder.resolve() == generator.folder.resolve()
            and not overwrite
        ):
            raise InputError(
                f"{folder}: the model has a {kind} ranker; replace it with --overwrite, or save a copy with -o"
            )
        ranker_training.train_ranker(
            generator,
            data,
            kind,
            metric=metric,
            loss=loss,
            beam=beam,
            steps=None if steps is None else numbers("--steps", steps),
            inputs=inputs or ranker_training.INPUTS,
            epochs=epochs or ranker_training.EPOCHS,
            seed=seed,
            text_column=text_column,
            sheet=sheet,
            encoding=encoding,
            ignore=names(ignore),
            device=device,
            verbose=True,
        )
        generator.save(folder, overwrite=True)
    console.print(f"Saved in {folder}. Use it with: beamwright generate --model {folder} --ranker {kind}")
