"""`beamwright tune`."""

from typing import Annotated

import typer

from beamwright.cli.options import Device, Encoding, Ignore, Model, Sheet, TextColumn, names, numbers
from beamwright.cli.train_ranker import Copy


def tune(
    data: Annotated[str, typer.Argument(help="Validation records with their texts: a file, or a corpus's name.")],
    model: Model = None,
    output: Copy = None,
    beams: Annotated[str, typer.Option(metavar="K,...", help="The beam sizes to try.")] = "2,3,5",
    ranker: Annotated[
        str | None, typer.Option(metavar="NAME", help="Tune for a trained ranker, and make it the model's default.")
    ] = None,
    text_column: TextColumn = None,
    sheet: Sheet = None,
    encoding: Encoding = None,
    ignore: Ignore = None,
    overwrite: Annotated[bool, typer.Option("--overwrite", help="Replace a model in the output folder.")] = False,
    device: Device = None,
) -> None:
    """Choose the schedule, length exponent and beam size: the fewest fact errors, then the best BLEU."""
    from beamwright.experiments import tuning
    from beamwright.generator.folder import destination
    from beamwright.generator.generator import Generator
    from beamwright.progress import console

    generator = Generator.load(model, device=device)
    with destination(generator.folder, output, overwrite) as folder:
        trials = tuning.tune(
            generator,
            data,
            beams=numbers("--beams", beams),
            ranker=ranker,
            text_column=text_column,
            sheet=sheet,
            encoding=encoding,
            ignore=names(ignore),
            verbose=True,
        )
        generator.save(folder, overwrite=True)
    print(trials[0])
    console.print(f"Saved in {folder}")
