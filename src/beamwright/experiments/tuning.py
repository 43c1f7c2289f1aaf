"""Choosing the settings of steered search on validation data."""

import random
from collections.abc import Collection, Sequence
from typing import Any, NamedTuple

import numpy as np

from beamwright.errors import InputError
from beamwright.generator.generator import Generator
from beamwright.generator.options import resolve
from beamwright.generator.ranker_training import rows_with_texts
from beamwright.metrics import evaluate
from beamwright.progress import console
from beamwright.text.schema import Frame

MOST_RECORDS = 600
SCHEDULES = ((5, 10, 15, 20), (5, 7, 10), (4, 12))  # those of Hargreaves et al. (2021)
EXPONENTS = (0.65, 0.0, 0.35, 1.0)


class Trial(NamedTuple):
    options: dict[str, Any]
    errors: int  # facts missing, wrong, repeated or added, and texts cut short
    bleu: float

    def __str__(self) -> str:
        flags = (
            f"--{name.replace('_', '-')} {','.join(map(str, value)) if name == 'steps' else value}"
            for name, value in self.options.items()
        )
        return f"{self.errors} fact errors, BLEU {self.bleu:.2f}: {' '.join(flags)}"


def tune(
    generator: Generator,
    data: Any,
    *,
    beams: Sequence[int] = (2, 3, 5),
    ranker: str | None = None,
    text_column: str | None = None,
    sheet: str | None = None,
    encoding: str | None = None,
    ignore: Collection[str] = (),
    verbose: bool = False,
) -> list[Trial]:
    """Make the best settings the generator's defaults, which `generator.save` stores. Return the trials, best first.

    One setting is varied at a time. The fewest fact errors win, then the best BLEU. The fallback is off meanwhile,
    since it would hide the errors.
    """
    if not beams:
        raise InputError("name at least one beam size")
    for beam in beams:
        resolve({"beam": beam}, {})
    groups: dict[Any, tuple[Frame, list[str]]] = {}
    for row in rows_with_texts(data, "valid", text_column, sheet=sheet, encoding=encoding):
        frame = generator.frame(row, ignore)
        groups.setdefault(frame.record, (frame, []))[1].extend(row.references)
    frames, references = zip(*random.Random(0).sample([*groups.values()], min(len(groups), MOST_RECORDS)), strict=True)

    greedy = generator.speak(frames, resolve({"search": "greedy"}, {}))
    length = int(np.percentile([len(result.candidates[0].tokens) for result in greedy], 90))
    spread = tuple(sorted({length * part // 6 for part in range(1, 6)}))  # for texts unlike the paper's in length
    steps, exponent = generator.voice.steps("normal"), generator.voice.policy(None).length_exponent
    choices: dict[str, Sequence[Any]] = {
        "steps": (steps, *SCHEDULES, spread),
        "length_exponent": EXPONENTS,
        "beam": beams,
    }
    # The model's own settings come first, and so win ties.
    best = {"steps": steps, "length_exponent": exponent, "beam": sorted(beams)[len(beams) // 2]}
    best |= {"ranker": ranker} if ranker else {}
    trials: list[Trial] = []
    for name, values in choices.items():
        for value in values:
            if (options := best | {name: value}) in [trial.options for trial in trials]:
                continue
            results = generator.speak(frames, generator.options(**options, fallback=False))
            bleu = evaluate([result.text for result in results], references, ["bleu"])["bleu"]
            trials.append(Trial(options, sum(result.verdict.errors + result.cut for result in results), bleu))
            if verbose:
                console.print(str(trials[-1]))
        trials.sort(key=lambda trial: (trial.errors, -trial.bleu, trial.options["beam"]))
        best = trials[0].options
    generator.defaults = generator.defaults | best
    return trials
