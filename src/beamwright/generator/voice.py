"""What the generator asks of a kind of model."""

from collections.abc import Hashable, Sequence
from pathlib import Path
from typing import NamedTuple, Protocol

from beamwright.checking.verdict import Verdict
from beamwright.search import Plan, Policy, Problem, Ranker
from beamwright.text.schema import Frame, Schema
from beamwright.text.surface import Surface


class Realised(NamedTuple):
    text: str
    verdict: Verdict
    garbled: bool = False  # the model was forced off its ground, so the text may be no sentence


class Voice(Protocol):
    """A model with its way from records to tokens and back, and its fact check."""

    kind: str  # what a model folder calls it
    identity: str  # what besides its folder decides its texts
    schema: Schema
    surface: Surface
    max_tokens: int
    batch_rows: int  # about how many of the model's rows one batch of searches may compute
    batch_records: int  # and how many records it may have

    def policy(self, length_exponent: float | None) -> Policy:
        """With None, the model's own way of counting length."""

    def shape(self, frame: Frame) -> Hashable:
        """Frames of equal shape get the same tokens and the same scores from the fact ranker."""

    def fits(self, frame: Frame) -> bool:
        """False if no text of this model can state the whole frame."""

    def problem(self, frames: Sequence[Frame], plan: Plan | None = None) -> Problem:
        """Its inputs are the frames' records. `plan` is the search that it is for."""

    def fact_ranker(self, frames: Sequence[Frame]) -> Ranker:
        """0 for a flawless text, less 1 for each false or missing fact, less a half or so for each lesser flaw."""

    def realise(self, frames: Sequence[Frame], tokens: Sequence[list[int]]) -> list[Realised]:
        """The text and the verdict for one token list per frame."""

    def check(self, frames: Sequence[Frame], texts: Sequence[str]) -> list[Verdict]: ...

    def save(self, folder: Path) -> None:
        """Write into an empty folder."""
