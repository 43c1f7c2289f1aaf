"""What the generator asks of a checker."""

from collections.abc import Sequence
from pathlib import Path
from typing import Protocol, runtime_checkable

import numpy as np

from beamwright.checking.verdict import Verdict
from beamwright.records import Record
from beamwright.search import Floats, Pools, Ranker, judging_once
from beamwright.text.conditions import Condition
from beamwright.text.schema import Frame
from beamwright.text.tokens import Vocabulary

UNVERIFIED, REPEAT = 0.75, 0.5  # what these flaws cost a text while steering; a false or missing fact costs 1


@runtime_checkable
class Checker(Protocol):
    def check(self, records: Sequence[Record], texts: Sequence[str]) -> list[Verdict]:
        """A verdict on each finished text. The records hold only spoken facts."""


@runtime_checkable
class SteeringChecker(Checker, Protocol):
    """A checker with a cheaper way to judge the many candidates of a search."""

    finalists: int  # how many of a search's best texts `check` may choose from, since it sees more than the ranker

    def ranker(self, frames: Sequence[Frame], words: Vocabulary | None) -> Ranker | None:
        """Scores as `score` does, for a search of these frames; None to be steered by `check`.

        `words` are the model's tokens, if it writes templates.
        """


@runtime_checkable
class StoredChecker(Checker, Protocol):
    """A checker that is saved with its model. `checking.kinds` finds its class again."""

    kind: str

    def save(self, folder: Path) -> None: ...


@runtime_checkable
class ExplainingChecker(Checker, Protocol):
    """A checker that knows under which conditions wording is true, so that it can go into a phrasebook."""

    def conditions(self, template: Sequence[str]) -> set[Condition]: ...


def score(verdict: Verdict) -> float:
    """0 for a flawless text, and less for each flaw."""
    repeats, unverified = len(verdict.having("repeated")), bool(verdict.findings["unverified"])
    return -(verdict.errors - repeats + REPEAT * repeats + UNVERIFIED * unverified)


def fact_ranker(checker: Checker, frames: Sequence[Frame], words: Vocabulary | None) -> Ranker:
    if isinstance(checker, SteeringChecker) and (quick := checker.ranker(frames, words)):
        return judging_once(quick)

    def rank(pools: Pools) -> Floats:
        return np.array([*map(score, checker.check(pools.inputs, pools.texts))], float)

    return judging_once(rank)
