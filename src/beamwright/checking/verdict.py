"""What a fact check finds."""

from dataclasses import dataclass, replace
from typing import Any, Literal, NamedTuple

from beamwright.records import Fact

Status = Literal["said", "implied", "repeated", "missing", "wrong", "unverified"]
"""An implied fact needs no words. A repeated one is clumsy but true. An unverified one may or may not be said."""
Kind = Literal["wrong", "added", "unverified"]


class Unsupported(NamedTuple):
    """Characters of a text that contradict its record, go beyond it, or cannot be judged."""

    start: int
    end: int
    text: str
    kind: Kind
    reason: str = ""  # what findings show in place of the text: the fact it states, or the condition that fails

    def as_json(self) -> dict[str, Any]:
        return {"start": self.start, "end": self.end, "text": self.text, "kind": self.kind}


@dataclass(frozen=True)
class Verdict:
    """The status of each spoken fact, and the wording that the record does not support."""

    facts: tuple[tuple[Fact, Status], ...] = ()
    unsupported: tuple[Unsupported, ...] = ()
    note: str = ""  # why the text is not faithful, where its findings do not tell

    def having(self, status: Status) -> list[Fact]:
        return [fact for fact, found in self.facts if found == status]

    @property
    def added(self) -> tuple[str, ...]:
        return tuple(self._spans("added"))

    @property
    def faithful(self) -> bool:
        """Every fact is said, and every word is accounted for."""
        return not self.unsupported and all(status in ("said", "implied", "repeated") for _, status in self.facts)

    @property
    def false(self) -> bool:
        """The text is known to say what the record does not."""
        return any(span.kind != "unverified" for span in self.unsupported) or bool(self.having("wrong"))

    @property
    def faulty(self) -> bool:
        """The text is known to be false or incomplete. One that is neither faulty nor faithful is unverified."""
        return self.false or bool(self.having("missing"))

    @property
    def errors(self) -> int:
        """Facts missing, wrong, repeated or added."""
        return sum(len(found) for kind, found in self.findings.items() if kind != "unverified")

    @property
    def findings(self) -> dict[str, list[str]]:
        """All but the facts that are simply said."""
        kinds: tuple[Any, ...] = ("missing", "wrong", "repeated", "added", "unverified")
        return {kind: list(dict.fromkeys([*map(str, self.having(kind)), *self._spans(kind)])) for kind in kinds}

    def allowing_missing(self) -> Verdict:
        """The verdict on a summary, which need not say every fact."""
        return replace(self, facts=tuple(pair for pair in self.facts if pair[1] != "missing"))

    def _spans(self, kind: Kind) -> list[str]:
        return list(dict.fromkeys(span.reason or span.text for span in self.unsupported if span.kind == kind))

    def __str__(self) -> str:
        parts = [f"{kind}: {', '.join(found)}" for kind, found in self.findings.items() if found]
        return "; ".join(filter(None, [*parts, self.note])) or "ok"
