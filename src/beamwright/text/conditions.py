"""Conditions on a record, under which wording is true: 'rating is at least 4', 'new_price is below old_price'."""

import operator
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import Literal

from beamwright.text.spelling import quantity

ACT = "<act>"  # the column that holds a record's act
Cells = Mapping[str, tuple[str, ...]]
"""The keys of each column's values, under the column's key. An empty cell is left out."""
Test = Literal["given", "several", "one of", "below", "at most", "equal to", "at least", "above"]
ORDERS = {
    "below": operator.lt,
    "at most": operator.le,
    "equal to": operator.eq,
    "at least": operator.ge,
    "above": operator.gt,
}


@dataclass(frozen=True, order=True)
class Condition:
    """An empty cell fails every test, so it passes every negated one."""

    column: str
    test: Test
    values: tuple[str, ...] = ()  # for 'one of'; for an order, its one number or date
    other: str = ""  # for an order, the column to compare with instead
    negated: bool = False

    def holds(self, cells: Cells) -> bool:
        return self._passes(cells) != self.negated

    def _passes(self, cells: Cells) -> bool:
        own = cells.get(self.column, ())
        if self.test in ("given", "several"):
            return len(own) > (self.test == "several")
        if self.test == "one of":
            return any(value in self.values for value in own)
        theirs = cells.get(self.other, ()) if self.other else self.values
        if len(own) != 1 or len(theirs) != 1:
            return False
        left, right = quantity(own[0]), quantity(theirs[0])
        return left is not None and right is not None and ORDERS[self.test](left, right)

    def describe(self, names: Mapping[str, str]) -> str:
        """In words, with `names` for the columns' keys."""
        column = "the act" if self.column == ACT else names.get(self.column, self.column)
        if self.test == "given":
            return f"{column} is {'empty' if self.negated else 'given'}"
        if self.test == "several":
            return f"{column} has {'at most one value' if self.negated else 'several values'}"
        operand = names.get(self.other, self.other) or " or ".join(self.values)
        return f"{column} is {'not ' * self.negated}{f'{self.test} ' * (self.test != 'one of')}{operand}"


def is_about(conditions: Iterable[Condition], column: str, value: str) -> bool:
    """Of several values in one column, wording with these conditions says those that they name."""
    named = [one.values for one in conditions if (one.column, one.test, one.negated) == (column, "one of", False)]
    return not named or any(value in values for values in named)


def equates(conditions: Iterable[Condition], column: str) -> bool:
    """Whether these conditions make a column's value that of another."""
    equal = (one for one in conditions if (one.test, one.negated) == ("equal to", False) and one.other)
    return any(column in (one.column, one.other) for one in equal)
