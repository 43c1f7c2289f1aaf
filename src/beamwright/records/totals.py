"""Rows of totals. The label alone does not tell: a company may be called Total, so the numbers must add up."""

import math
import re
from collections.abc import Sequence
from contextlib import suppress
from operator import itemgetter
from typing import Any

from beamwright.errors import InputError
from beamwright.records.cells import amount, cell_text, filled_count, is_empty

TOTAL_LABEL = re.compile(
    r"(?:grand |sub[- ]?)?(?:totals?|sum|summe|gesamt|totaal|totale|итого|всего|合計|合计|합계) ?:?", re.IGNORECASE
)
_ROUNDING = 0.002  # A total of rounded numbers may differ from their sum by this share.


class Totals:
    """The running sums of the columns that hold numbers in the first rows."""

    def __init__(self, sample: Sequence[Sequence[Any]], width: int) -> None:
        numeric = {at for cells in sample for at, cell in enumerate(cells[:width]) if amount(cell) is not None}
        self.overall = dict.fromkeys(numeric, 0.0)
        self.since_subtotal = dict.fromkeys(numeric, 0.0)
        self.fullest = max(map(filled_count, sample), default=0)

    def add(self, rows: Sequence[Sequence[Any]]) -> None:
        for at in self.overall:
            subtotal = _sum(list(filter(None, map(itemgetter(at), rows))))
            self.overall[at] += subtotal
            self.since_subtotal[at] += subtotal

    @staticmethod
    def is_labelled(cells: Sequence[Any]) -> bool:
        """A label such as Total, then only numbers and dashes."""
        label, *others = (cell for cell in cells if not is_empty(cell))
        others = [cell for cell in others if any(map(str.isalnum, cell_text(cell)))]
        is_label = TOTAL_LABEL.fullmatch(cell_text(label).strip())
        return bool(is_label and others) and all(amount(cell) is not None for cell in others)

    def closed_by(self, cells: Sequence[Any]) -> bool:
        """Whether a labelled row sums up all rows so far, or those since a subtotal. It may hold averages too."""
        numbers = {at: number for at, cell in enumerate(cells) if (number := amount(cell))}
        matches = max(
            sum(math.isclose(number, sums.get(at, 0), rel_tol=_ROUNDING) for at, number in numbers.items())
            for sums in (self.overall, self.since_subtotal)
        )
        if 0 < 2 * matches < len(numbers):
            raise InputError(
                "this row looks like totals, but only some add up: delete it, or if it is a record, move it up"
            )
        if matches:
            self.since_subtotal = dict.fromkeys(self.overall, 0.0)
        return matches > 0


def _sum(cells: list[Any]) -> float:
    with suppress(ValueError, TypeError, OverflowError):  # Most columns hold plain numbers.
        if math.isfinite(total := sum(map(float, cells))):
            return total
    return sum(filter(None, map(amount, cells)))
