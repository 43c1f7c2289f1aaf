"""A row with too few cells: does it only lack empty ones at its end, or have its cells moved to the left?"""

from collections import Counter
from collections.abc import Sequence
from functools import cached_property
from typing import Literal

from beamwright.records.cells import amount

Kind = Literal["number", "words", "sentence"]

_SENTENCE_WORDS = 6
_UNKNOWN = frozenset({"", "-", "?", "n/a", "#n/a", "na", "nan", "none", "null", "tbc", "tbd", "unknown"})


class ColumnContents:
    """What each column holds in those of the first rows that have all their cells."""

    def __init__(self, sample: Sequence[Sequence[str]], width: int) -> None:
        self.whole_rows = [cells[:width] for cells in sample if len(cells) >= width]

    @cached_property
    def values(self) -> list[Counter[str]]:
        return [Counter(cell.strip() for cell in cells if _kind(cell)) for cells in zip(*self.whole_rows, strict=True)]

    @cached_property
    def kinds(self) -> list[set[Kind | None]]:
        return [set(map(_kind, values)) for values in self.values]

    def shifted_cell(self, cells: Sequence[str]) -> int | None:
        """The index of a cell that is out of place in its column, and would be at home in one that it may have left."""
        missing = len(self.values) - len(cells)
        if missing <= 0 or len(cells) == 1:
            return None
        for at, cell in enumerate(cells):
            kind, homes = _kind(cell), range(at + 1, at + 1 + missing)
            if kind is None or not self.values[at]:
                continue
            # Sentences may be short, so only a sentence among words is out of place.
            foreign = kind not in self.kinds[at] and not (kind == "words" and "sentence" in self.kinds[at])
            if foreign and any(kind in self.kinds[home] for home in homes):
                return at
            # Whichever cell is missing, the last one has moved.
            if at == len(cells) - 1 and kind == "words" and any(self._belongs(cell, home, at) for home in homes):
                return at
        return None

    def _belongs(self, cell: str, home: int, at: int) -> bool:
        """Whether the cell is a usual value of the column `home`, with which the column `at` shares none."""
        return self.values[home][cell.strip()] > 1 and self.values[home].keys().isdisjoint(self.values[at])


def _kind(cell: str) -> Kind | None:
    if cell.strip().lower() in _UNKNOWN:
        return None
    if amount(cell) is not None:
        return "number"
    return "sentence" if len(cell.split(None, _SENTENCE_WORDS)) >= _SENTENCE_WORDS else "words"
