"""The one record type, and the row of input that carries it."""

import re
from dataclasses import dataclass, field
from typing import Any

ASKED = "?"  # The value of a slot that is named without one, as in ?request(near).
BATCH_ROWS = 1024  # How many rows are read, stored or written at a time.

_BRACKET = re.compile(r"[][]")


@dataclass(frozen=True, slots=True)
class Fact:
    """A slot and its value, both as the user wrote them. A triple has a subject too."""

    slot: str
    value: str
    subject: str | None = None

    def __str__(self) -> str:
        if self.subject is not None:
            return f"{self.subject} | {self.slot} | {self.value}"
        unclear = re.search(r"""[][=;,|"]""", self.slot) or self.slot.count("(") != self.slot.count(")")
        slot = quoted(self.slot) if unclear else self.slot
        bracketed = f"[{self.value}]"
        fits = closing_bracket(bracketed, 0) == len(bracketed) - 1
        return slot + bracketed if fits else f"{slot}={quoted(self.value)}"


@dataclass(frozen=True, slots=True)
class Record:
    """Facts in order, and the dialogue act around them if there is one. A list is a repeated slot."""

    facts: tuple[Fact, ...]
    act: str | None = None

    def __str__(self) -> str:
        separator = " && " if any(fact.subject is not None for fact in self.facts) else ", "
        facts = separator.join(map(str, self.facts))
        return facts if self.act is None else f"{self.act}({facts})"


@dataclass(frozen=True, slots=True)
class Row:
    """One row of input: its record, its reference texts, its cells as read, and its place for messages."""

    record: Record
    references: tuple[str, ...] = ()
    columns: dict[str, Any] = field(default_factory=dict)
    place: str = ""


class ArrowRow(dict[str, Any]):
    """A Parquet row's plain values, and its place in the Arrow batch that holds the exact ones.

    `row | added` keeps that origin.
    """

    batch: Any
    index: int

    @classmethod
    def of(cls, columns: Any, batch: Any, index: int) -> ArrowRow:
        row = cls(columns)
        row.batch, row.index = batch, index
        return row

    def __or__(self, added: Any) -> Any:
        merged = {**self, **added}
        return self.of(merged, self.batch, self.index) if self.keys().isdisjoint(added) else merged


def slot_key(slot: str) -> str:
    """What is left of a slot's name when case, spacing and underscores do not count."""
    return "".join(slot.casefold().replace("_", " ").replace("-", " ").split())


def closing_bracket(text: str, opening: int) -> int | None:
    """Where the square bracket at `opening` closes, if it does."""
    if (first := text.find("]", opening)) > 0 and text.find("[", opening + 1, first) < 0:
        return first
    depth = 0
    for bracket in _BRACKET.finditer(text, opening):
        depth += 1 if bracket[0] == "[" else -1
        if depth == 0:
            return bracket.start()
    return None


def quoted(text: str) -> str:
    return '"' + text.replace('"', '""') + '"'
