"""What a fact check finds."""

from dataclasses import dataclass
from typing import Literal

from beamwright.records import Fact

Status = Literal["said", "repeated", "missing", "wrong", "unchecked"]


@dataclass(frozen=True)
class Verdict:
    """The status of each spoken fact, and what the text says beyond them."""

    facts: tuple[tuple[Fact, Status], ...] = ()
    added: tuple[str, ...] = ()

    def having(self, status: Status) -> list[Fact]:
        return [fact for fact, found in self.facts if found == status]

    @property
    def faithful(self) -> bool:
        """No fact is missing, wrong or added. A repeat is clumsy but true; an unchecked fact may be unsaid."""
        return not (self.added or any(status in ("missing", "wrong") for _, status in self.facts))

    @property
    def errors(self) -> int:
        """Facts missing, wrong, repeated or added."""
        return len(self.added) + sum(status not in ("said", "unchecked") for _, status in self.facts)

    @property
    def findings(self) -> dict[str, list[str]]:
        """All but the facts that are simply said."""
        statuses: tuple[Status, ...] = ("missing", "wrong", "repeated", "unchecked")
        return {status: [*map(str, self.having(status))] for status in statuses} | {"added": [*self.added]}

    def __str__(self) -> str:
        return "; ".join(f"{kind}: {', '.join(found)}" for kind, found in self.findings.items() if found) or "ok"
