"""Sorting a column's cells into classes, so that rows whose cells are of the same classes get the same wording.

A cell is classed by the code that every record goes through: the readers, `Schema.frame` and `Gap.fit`. That is slow
for a column of ever new names or prices, so one regular expression picks out the ordinary ones, which all three leave
alone.
"""

import re
from collections.abc import Hashable, Sequence
from contextlib import suppress
from itertools import filterfalse, repeat
from typing import Any, NamedTuple

from beamwright.errors import InputError
from beamwright.records import Fact, Record, slot_key
from beamwright.records.blocks import CellKey
from beamwright.records.cells import named_values
from beamwright.text.conditions import ORDERS
from beamwright.text.grammar import Gap
from beamwright.text.schema import EMPTY, FLAGS, NON_VALUES, Schema, Slot, placeholder_for
from beamwright.text.spelling import Spelling, quantity, respell
from beamwright.text.tokens import SENTENCE_ENDS

FEW_CELLS, MOST_CELLS = 1 << 12, 1 << 17  # that are remembered for one column
IRREGULAR = "irregular"  # the shape of a cell that is an error, or that fills several placeholders
_WORDS = r"[^\W\d_][A-Za-z0-9'&.,()/+\w-]{0,40}+(?: [A-Za-z0-9'&.,()/+\w-]{1,40}+){0,20}+(?<!\.)"
_NUMBER = r"(?:[1-9][0-9]{0,17}+(?:,[0-9]{3}){0,5}+|0)(?:\.[0-9]{1,9}+)?(?<!\.0)"


class CellClass(NamedTuple):
    shape: Hashable  # the cell's part in its record's shape
    fit: Hashable  # what it does to the wording beside it


class Cells(NamedTuple):
    classes: Sequence[int]  # indices into `ColumnClasses.classes`
    fillers: Sequence[str]  # meaningless where the class has no placeholder


class ColumnClasses:
    def __init__(self, schema: Schema, name: str, most_values: int) -> None:
        self.schema, self.name, self.key, self.most_values = schema, name, slot_key(name), most_values
        self.placeholder, self.slot = placeholder_for(self.key), schema.slots.get(self.key) or Slot(name, "unspoken")
        self.classes: list[CellClass] = []
        self._numbers: dict[CellClass, int] = {}
        self._gaps: dict[Hashable, Gap] = {}
        conditions = [one for one in schema.conditions if one.column == self.key and not one.other]
        self._has_ordinary = self.slot.use in ("copied", "mixed") and all(one.test not in ORDERS for one in conditions)
        self._has_ordinary &= not self.slot.separators
        self._special = {*EMPTY, *FLAGS, *NON_VALUES, *self.slot.worded, *self.slot.familiar}
        self._special.update(value for one in conditions for value in one.values)
        self._respells = self.slot.spelling != Spelling(locale=self.slot.spelling.locale)
        self._amounts: dict[CellKey, float | None] = {}
        self._forget()

    def _forget(self) -> None:
        self._class_of: dict[CellKey, int] = {}
        self._filler_of: dict[CellKey, str] = {}  # where it is not the cell itself
        starts, ends = ({gap.leaves[side] for gap in self._gaps.values()} for side in (0, 1))
        ordinary = rf"{''.join(starts)}(?:{_WORDS}|{_NUMBER}){''.join(ends)}\n"
        self._unusual = re.compile(rf"\n(?!{ordinary})([^\n]*+)(?=\n)").findall

    def heed(self, gap: Gap) -> bool:
        """Tell apart, from now on, the values that this gap treats differently. Returns whether that is new."""
        if is_new := gap.kind not in self._gaps:
            self._gaps[gap.kind] = gap
            self._forget()
        return is_new

    def read(self, cells: Sequence[Any]) -> Cells:
        """`cells` are keys."""
        try:
            classes = list(map(self._class_of.__getitem__, cells))
        except KeyError:
            classes = self._learn(cells)
        return Cells(classes, list(map(self._filler_of.get, cells, cells, strict=True)) if self._filler_of else cells)

    def amounts(self, cells: Sequence[CellKey]) -> list[float | None]:
        """What a condition compares with another column."""
        if len(self._amounts) > MOST_CELLS:
            self._amounts = {}
        for cell in set(cells).difference(self._amounts):
            values = self.schema.cells(self._record(cell)).get(self.key, ())
            self._amounts[cell] = quantity(values[0]) if len(values) == 1 else None
        return list(map(self._amounts.__getitem__, cells))

    def _learn(self, cells: Sequence[Any]) -> list[int]:
        if len(self._class_of) > MOST_CELLS:
            self._forget()
        # Respelling is dear enough to remember. Otherwise it is quicker to test many cells again than to look them up.
        remembers = self._respells or not self._has_ordinary or len(self._class_of) < FEW_CELLS
        new = list(set(cells).difference(self._class_of)) if remembers else cells
        odd = self._odd(new) if self._has_ordinary else set(new)
        self._class_of.update((cell, self._classed(cell)) for cell in odd.difference(self._class_of))
        ordinary = filterfalse(odd.__contains__, new)
        usual = self._classed(first) if (first := next(ordinary, None)) else 0
        if remembers and first:
            self._class_of.update(zip([first, *ordinary], repeat(usual)))
        if not (odd or remembers):
            return [usual] * len(cells)
        classes = self._class_of if remembers else {cell: self._class_of[cell] for cell in odd}
        return list(map(classes.get, cells, repeat(usual)))

    def _odd(self, cells: Sequence[Any]) -> set[Any]:
        """Those that are not ordinary."""
        odd, texts, lines = _as_lines(cells)
        odd.update(self._unusual(lines))
        if special := self._special.intersection(lines[1:-1].casefold().split("\n")):
            odd.update(text for text in texts if text.casefold() in special)
        if self._respells:
            texts = list(filterfalse(odd.__contains__, texts))
            fillers = dict(zip(texts, map(respell.__wrapped__, texts, repeat(self.slot.spelling)), strict=True))
            self._filler_of.update(fillers)
            unusual = set(self._unusual(_as_lines(list(fillers.values()))[2]))
            odd.update(text for text, filler in fillers.items() if filler in unusual)
        return odd

    def _classed(self, cell: CellKey) -> int:
        own = self._class(cell)
        if own not in self._numbers:
            self._numbers[own] = len(self.classes)
            self.classes.append(own)
        return self._numbers[own]

    def _class(self, cell: CellKey) -> CellClass:
        try:
            frame = self.schema.frame(self._record(cell))
        except InputError:
            return CellClass(IRREGULAR, ())
        is_simple = len(frame.items) <= self.most_values and all(item.slot == self.key for item in frame.items)
        if frame.unknown or not is_simple or frame.fillers.keys() - {self.placeholder}:
            return CellClass(IRREGULAR, ())
        shape = frame.shape(), self.schema.states(frame.record)
        if (filler := frame.fillers.get(self.placeholder)) is None:
            return CellClass(shape, ())
        if filler != cell:
            self._filler_of[cell] = filler
        fitted = (gap.fit(filler) for gap in self._gaps.values())
        effects = ((one.before, one.value == filler, one.after) for one in fitted)
        return CellClass(shape, (filler[-1] in SENTENCE_ENDS, *effects))

    def _record(self, cell: CellKey) -> Record:
        values = cell if isinstance(cell, tuple) else named_values(self.name, cell)
        return Record(tuple(Fact(*pair) for pair in values))


def _as_lines(cells: Sequence[Any]) -> tuple[set[Any], Sequence[str], str]:
    """The cells that are no single line of text, the others, and those together with a line break around each."""
    with suppress(TypeError):
        if (lines := "\n".join(["", *cells, ""])).count("\n") == len(cells) + 1:
            return set(), cells, lines
    others = {cell for cell in cells if not isinstance(cell, str) or "\n" in cell}
    texts = list(filterfalse(others.__contains__, cells))
    return others, texts, "\n".join(["", *texts, ""])
