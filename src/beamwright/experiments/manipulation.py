"""Reproducing 'Incremental Beam Manipulation for Natural Language Generation', from training to plots."""

from collections.abc import Callable, Sequence
from functools import cache, partial
from pathlib import Path

from beamwright.errors import InputError
from beamwright.experiments.paper import RECIPES
from beamwright.experiments.stages import Stages
from beamwright.experiments.trials import Trials, read_splits, thinned
from beamwright.experiments.writeup import write_report
from beamwright.fitting import Run, chosen_device
from beamwright.generator import folder as folders
from beamwright.generator.generator import Generator
from beamwright.generator.options import resolve
from beamwright.generator.ranker_training import BEAM, STEPWISE_BEAM, Labelled, fit_ranker, label_pools
from beamwright.records import corpus_rows
from beamwright.training.trainer import train

BEAMS, QUICK_BEAMS = (1, 3, 5, 10), (1, 3, 5)
QUICK_ROWS, QUICK_INPUTS, QUICK_RECORDS = 5000, 150, 50


def reproduce(
    corpus: str,
    output: Path,
    quick: bool = False,
    model: Path | None = None,
    beams: Sequence[int] = (),
    as_is: bool = False,
) -> Path:
    """Return the path of the report. Each stage is kept in `output`, so a rerun, with more beams too, adds to it.

    With `as_is` the generator learns the texts as they are, whatever the corpus's recipe says.
    """
    if as_is and model:
        raise InputError("--as-is says how to train a generator, so it has no effect with --model")
    beams = sorted(set(beams or (QUICK_BEAMS if quick else BEAMS)))
    for beam in beams:
        resolve({"beam": beam}, {})
    recipe, stages = RECIPES[corpus], Stages(output / "stages")
    splits = read_splits(corpus, QUICK_RECORDS if quick else None)
    vary = recipe.vary and not as_is
    settings = {"corpus": corpus, "quick": quick, "model": None, "vary": vary}
    if model:
        given = Generator.load(model)
        for rows in splits.values():
            given.frame(rows[0])
        settings["model"] = folders.read_manifest(model).parts["model"].folder
    if not stages.folder.exists() and output.exists() and (output.is_file() or any(output.iterdir())):
        raise InputError(f"{output} is not empty, and holds no earlier run: choose another folder")
    if stages.run("settings", lambda: settings) != settings:
        raise InputError(
            f"{output} holds a run with another corpus, --quick, --as-is or --model: choose another folder"
        )

    def make_generator() -> None:
        if model:
            Generator(given.voice, given.defaults, checker=given.checker, backup=given.backup).save(
                output / "model", overwrite=True
            )
            return
        make = partial(train, output=output / "model", overwrite=True, verbose=True, vary=vary)
        if quick:
            make(thinned(corpus_rows(corpus, "train"), QUICK_ROWS), valid=splits["valid"], epochs=3)
        else:
            make(corpus)

    stages.run("generator", make_generator)
    generator = Generator.load(output / "model")
    trials = Trials(generator, recipe, splits, stages, _ranker_maker(generator, corpus, output, stages, quick))
    return write_report(trials, beams, output, quick)


def _ranker_maker(
    generator: Generator, corpus: str, output: Path, stages: Stages, quick: bool
) -> Callable[[str], None]:
    run = Run(device=chosen_device(), verbose=True)
    epochs = 2 if quick else RECIPES[corpus].ranker_epochs

    @cache
    def labelled(beam: int, steps: tuple[int, ...]) -> Labelled:
        rows = corpus_rows(corpus, "train")
        inputs = QUICK_INPUTS if quick else len({row.record for row in rows})
        # Roll-outs give twice as many texts per input, so half the inputs make an equal amount of training.
        return label_pools(generator, rows, run, beam=beam, steps=steps, inputs=inputs // 2 if steps else inputs)

    def make(kind: str) -> None:
        pools = labelled(STEPWISE_BEAM, RECIPES[corpus].steps) if kind == "stepwise" else labelled(BEAM, ())
        generator.rankers[kind] = fit_ranker(kind, pools, run, epochs)
        generator.save(output / "model", overwrite=True)

    return lambda kind: stages.run(f"ranker-{kind}", partial(make, kind))
