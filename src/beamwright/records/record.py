"""The one record type, and the row of input that carries it."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

ASKED = "?"  # The value of a slot that is named without one, as in ?request(near).


@dataclass(frozen=True, slots=True)
class Fact:
    """A slot and its value, both as the user wrote them. A triple has a subject too."""

    slot: str
    value: str
    subject: str | None = None

    def __str__(self) -> str:
        return f"{self.slot}[{self.value}]" if self.subject is None else f"{self.subject} | {self.slot} | {self.value}"


@dataclass(frozen=True, slots=True)
class Record:
    """Facts in order, and the dialogue act around them if there is one. A list is a repeated slot."""

    facts: tuple[Fact, ...]
    act: str | None = None

    def __str__(self) -> str:
        facts = ", ".join(map(str, self.facts))
        return facts if self.act is None else f"{self.act}({facts})"


@dataclass(frozen=True, slots=True)
class Row:
    """One row of input: its record, its reference texts, its cells as read, and its place for messages."""

    record: Record
    references: tuple[str, ...] = ()
    columns: Mapping[str, Any] = field(default_factory=dict)
    place: str = ""


def slot_key(slot: str) -> str:
    """What is left of a slot's name when case, spacing and underscores do not count."""
    return "".join(slot.casefold().replace("_", " ").replace("-", " ").split())
