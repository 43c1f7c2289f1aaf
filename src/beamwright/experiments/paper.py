"""The systems and published figures of Hargreaves, Vlachos and Emerson (2021)."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from beamwright.generator.options import Options
from beamwright.metrics import Comparison, compare, compare_webnlg, evaluate, evaluate_webnlg

ORDER = "quartile"
SYSTEMS = ("Vanilla", "Rerank", "TGen", "LN", "LN+Rerank", "BM", "LN+BM")


@dataclass(frozen=True)
class Recipe:
    title: str
    steps: tuple[int, ...]  # over plain search, with a final choice
    normalised_steps: tuple[int, ...]  # over length-normalised search, without one
    evaluate: Callable[..., dict[str, float]]
    compare: Callable[..., dict[str, Comparison]]
    published: dict[int, tuple[float, ...]]  # beam size -> test BLEU of each of SYSTEMS
    vary: bool  # off, the generator learns the texts as they are, as the paper's does, but not to copy predicates
    ranker_epochs: int
    figure: int  # the number of the paper's plot of these
    studies: bool  # whether the paper studies fallout and the kinds of ranker on this corpus


RECIPES = {
    "e2e": Recipe(
        "E2E",
        (5, 10, 15, 20),
        (5, 7, 10),
        lambda texts, references: evaluate(texts, references, ["bleu"]),
        compare,
        {
            1: (64.72,) * 7,
            3: (64.47, 64.94, 65.33, 65.93, 65.26, 65.73, 66.06),
            5: (64.69, 65.36, 65.47, 66.40, 66.19, 66.40, 66.27),
            10: (64.78, 65.67, 65.58, 66.47, 66.19, 66.71, 66.61),
            30: (63.65, 65.25, 65.44, 65.58, 66.05, 66.40, 66.25),
        },
        vary=False,
        ranker_epochs=5,
        figure=4,
        studies=True,
    ),
    "webnlg": Recipe(
        "WebNLG",
        (4, 12),
        (5, 12),
        evaluate_webnlg,
        compare_webnlg,
        {
            1: (42.14,) * 7,
            3: (42.10, 47.93, 47.28, 47.02, 47.37, 48.38, 47.78),
            5: (41.77, 48.13, 47.41, 47.49, 47.54, 47.92, 48.39),
            10: (41.33, 47.33, 46.50, 47.11, 47.70, 47.66, 48.21),
            30: (41.20, 47.42, 46.61, 47.18, 47.81, 47.41, 48.44),
        },
        vary=True,
        ranker_epochs=4,
        figure=5,
        studies=False,
    ),
}


def plain(beam: int, **changes: Any) -> Options:
    """Beam search by log-probability, with nothing of Beamwright's own."""
    settings = {"search": "beam", "length_exponent": 0, "keep_rollouts": False, "steps": (5, 10, 15, 20)}
    return Options(beam=beam, **settings | changes)  # type: ignore[arg-type]


def systems(recipe: Recipe, beam: int, exponent: float) -> dict[str, Options]:
    """The paper's seven, and its manipulation without a ranker. `exponent` is that of length normalisation."""
    ranked = {"ranker": "pointwise", "order": ORDER}
    return {
        "Vanilla": plain(beam),
        "Rerank": plain(beam, **ranked),
        "TGen": plain(beam, ranker="facts", order="penalty", penalty=100),
        "LN": plain(beam, length_exponent=exponent),
        "LN+Rerank": plain(beam, length_exponent=exponent, **ranked),
        "BM": plain(beam, search="steered", steps=recipe.steps, **ranked),
        "LN+BM": plain(
            beam, search="steered", steps=recipe.normalised_steps, final=False, length_exponent=exponent, **ranked
        ),
        "Roll-outs": plain(beam, search="steered", steps=recipe.steps),
    }
