"""Rows of totals. The label alone does not tell: a company may be called Total, so the numbers must add up."""

import math
import re
from collections.abc import Sequence
from contextlib import suppress
from typing import Any, Literal

from beamwright.errors import InputError
from beamwright.records.cells import amount, cell_text, filled_count, is_empty
from beamwright.records.header import SAMPLE_ROWS

TOTAL_LABEL = re.compile(
    r"(?:grand |sub[- ]?)?(?:totals?|sum|summe|gesamt|totaal|totale|итого|всего|合計|合计|합계) ?:?", re.IGNORECASE
)
_ROUNDING = 0.002  # A total of rounded numbers may differ from their sum by this share.

Finding = Literal["totals", "record", "doubtful"]  # A doubtful row is a record unless it is the last.


class Totals:
    """The running sums of the columns that hold numbers in the first rows."""

    def __init__(self, sample: Sequence[Sequence[Any]], width: int) -> None:
        numeric = {at for cells in sample for at, cell in enumerate(cells[:width]) if amount(cell) is not None}
        self.overall = dict.fromkeys(numeric, 0.0)
        self.since_subtotal = dict.fromkeys(numeric, 0.0)
        self.rows = 0
        self._unsummed: list[Sequence[Any]] = []
        self.fullest = max(map(filled_count, sample), default=0)

    def add(self, rows: Sequence[Sequence[Any]]) -> None:
        self.rows += len(rows)
        self._unsummed += rows
        if len(self._unsummed) >= SAMPLE_ROWS:
            self._catch_up()

    def add_columns(self, columns: Sequence[Sequence[Any]]) -> None:
        self.rows += len(columns[0])
        self._add_sums(columns)

    def _catch_up(self) -> None:
        """Summing many rows of a column at once is much faster than a row at a time."""
        if self._unsummed:
            self._add_sums(list(zip(*self._unsummed, strict=False)))
        self._unsummed = []

    def _add_sums(self, columns: Sequence[Sequence[Any]]) -> None:
        for at in self.overall:
            subtotal = _sum(columns[at])
            self.overall[at] += subtotal
            self.since_subtotal[at] += subtotal

    def judge(self, cells: Sequence[Any]) -> Finding:
        """What a labelled row is. Totals sum up all rows so far, or those since a subtotal, and may hold averages."""
        self._catch_up()
        _, *others = (cell for cell in cells if any(map(str.isalnum, cell_text(cell))))
        numbers = {at: number for at, cell in enumerate(cells) if (number := amount(cell))}
        sums = max(
            sum(math.isclose(number, own.get(at, 0), rel_tol=_ROUNDING) for at, number in numbers.items())
            for own in (self.overall, self.since_subtotal)
        )
        if any(amount(cell) is None for cell in others):  # With words in it, a row needs stronger signs.
            if not (sums == len(numbers) > 1 and self.rows > 1):
                return "record"
        elif sums == 0:
            return "doubtful" if others and filled_count(cells) < self.fullest else "record"
        elif 2 * sums < len(numbers):
            raise InputError(
                "this row looks like totals, but only some add up: delete it, or if it is a record, move it up"
            )
        self.since_subtotal = dict.fromkeys(self.overall, 0.0)
        return "totals"


def has_total_label(cells: Sequence[Any]) -> bool:
    first = next((cell for cell in cells if not is_empty(cell)), None)
    return bool(TOTAL_LABEL.fullmatch(cell_text(first).strip()))


def _sum(cells: Sequence[Any]) -> float:
    with suppress(ValueError, TypeError, OverflowError):  # Most columns hold plain numbers.
        if math.isfinite(total := sum(map(float, filter(None, cells)))):
            return total
    return sum(filter(None, map(amount, filter(None, cells))))
