"""What generation gives back."""

from dataclasses import dataclass, replace
from typing import Any, Literal

from beamwright.checking.verdict import Verdict
from beamwright.records import Fact

Way = Literal["search", "wider", "split", "plain"]
ADDED_COLUMNS = ("faithful", "fact_check", "unsupported", "way", "alternatives")  # besides the text
UNKNOWN_VALUE = "the model has no words for the value"


@dataclass(frozen=True)
class Candidate:
    text: str
    verdict: Verdict
    score: float | None = None  # the search's; None for a text put together from parts
    tokens: tuple[int, ...] = ()
    cut: bool = False  # stopped at the length limit


@dataclass(frozen=True)
class Result:
    """A record's best texts, and the way that led to them: the search, a wider one, a split record, or plain facts."""

    candidates: tuple[Candidate, ...]
    way: Way = "search"
    unmet: str = ""  # how the text fails an editorial option

    @property
    def text(self) -> str:
        return self.candidates[0].text

    @property
    def verdict(self) -> Verdict:
        return self.candidates[0].verdict

    @property
    def cut(self) -> bool:
        return self.candidates[0].cut

    @property
    def faithful(self) -> bool:
        return self.verdict.faithful and not self.cut and not self.unmet

    @property
    def fact_check(self) -> str:
        flaws = ["cut at the length limit" * self.cut, self.unmet, str(self.verdict)]
        return "; ".join(filter(None, flaws)).removesuffix("; ok")

    def lacking(self, unknown: tuple[Fact, ...]) -> Result:
        """The result for the same record with more facts, which the model could not be asked to say."""
        if not unknown:
            return self
        missing = Verdict(tuple((fact, "missing") for fact in unknown)).facts
        verdicts = (
            replace(one.verdict, facts=one.verdict.facts + missing, note=UNKNOWN_VALUE) for one in self.candidates
        )
        return replace(self, candidates=tuple(replace(one, verdict=next(verdicts)) for one in self.candidates))

    def columns(self) -> dict[str, Any]:
        """What an output table adds to a row."""
        others = {"alternatives": [other.text for other in self.candidates[1:]]} if len(self.candidates) > 1 else {}
        return {"text": self.text, "faithful": self.faithful, "fact_check": self.fact_check, "way": self.way, **others}
