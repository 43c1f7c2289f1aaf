"""From a grid of cells to a table: its header, and the rows that are records. What else there is gets reported."""

import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import chain, zip_longest
from typing import Any

from beamwright.errors import InputError
from beamwright.progress import console
from beamwright.records.cells import cell_text, filled_extent, is_empty
from beamwright.records.header import SAMPLE_ROWS, are_units, find_header, holds_record
from beamwright.records.rows import check_names
from beamwright.records.short_rows import ColumnContents
from beamwright.records.totals import TOTAL_LABEL, Totals, has_total_label

_LINES_NAMED = 5  # In one report.
_WORDS_WATCHED = 20  # Of those that a repeated header may start with.


@dataclass(frozen=True)
class Batch:
    """Rows of cells as the file has them, and the line on which each starts."""

    numbers: Sequence[int]
    rows: Sequence[Sequence[Any]]

    @cached_property
    def columns(self) -> Sequence[Sequence[Any]]:
        """As many as the shortest row has."""
        return list(zip(*self.rows, strict=False))


@dataclass(frozen=True)
class Table:
    """Each row of a batch has a cell for each name in the header. Only a workbook's may have more."""

    name: str
    header: list[str]  # An unnamed column has "".
    batches: Iterator[Batch]

    def columns(self, cells: Sequence[Any]) -> dict[str, Any]:
        """A row's cells by name. An unnamed column counts only where it is filled."""
        if len(cells) == len(self.header) and all(self.header):
            return dict(zip(self.header, cells, strict=True))
        pairs = enumerate(zip_longest(self.header, cells), 1)
        return {title or f"column {at}": cell for at, (title, cell) in pairs if title or not is_empty(cell)}

    def items(self) -> Iterator[tuple[str, dict[str, Any]]]:
        """Each row's place and columns."""
        for batch in self.batches:
            for number, cells in zip(batch.numbers, batch.rows, strict=True):
                yield f"{self.name}:{number}", self.columns(cells)


def find_table(grid: Iterator[Batch], name: str, delimited: bool) -> Table:
    """In a `delimited` grid a cell's column depends on the separators before it, so a row's width matters."""
    numbers: list[int] = []
    rows: list[Sequence[Any]] = []
    while len(rows) < 2 * SAMPLE_ROWS and (batch := next(grid, None)):
        numbers += batch.numbers
        rows += batch.rows
    start = find_header(rows[:SAMPLE_ROWS])
    if start is None:
        raise InputError(f"{name} has no records")
    header = [cell_text(cell).strip() for cell in rows[start]]
    filled = [at for at, cells in enumerate(rows[: 2 * SAMPLE_ROWS]) if filled_extent(cells)]
    above, below = [at for at in filled if at < start], [at for at in filled if at > start]
    try:
        if holds_record(header, rows[below[0]] if below else []):
            raise InputError("the first row holds a record: put a header above it, such as mr,ref")
        check_names(filter(None, header))
    except InputError as error:
        raise InputError.at(f"{name}:{numbers[start]}", str(error)) from None
    units = below[:1] if len(below) > 1 and are_units(rows[below[0]], rows[below[1]]) else []
    _report(name, [numbers[at] for at in above], "above the header")
    _report(name, [numbers[at] for at in units], "units")
    top = [rows[at] for at in (start, *above, *units)]
    sieve = _Sieve(name, header, top, [rows[at] for at in below if at not in units], delimited)
    body = max([start, *units]) + 1
    return Table(name, header, sieve.records(chain([Batch(numbers[body:], rows[body:])], grid)))


class _Sieve:
    """Tells records from empty rows, totals and repeats of the rows at the `top`, and refuses what is unclear."""

    def __init__(
        self, name: str, header: list[str], top: list[Sequence[Any]], sample: list[Sequence[Any]], delimited: bool
    ) -> None:
        self.name, self.header, self.delimited = name, header, delimited
        self.top, self.header_words = set(map(_words, top)), sorted(_words(header))
        sample = [cells for cells in sample if _words(cells) not in self.top]
        self.contents, self.totals = ColumnContents(sample, len(header)), Totals(sample, len(header))
        starts = {*(words[0] for words in self.top), *_words(header)[:_WORDS_WATCHED], ""}
        self.telling_start = re.compile(
            rf"[\s\ufeff]*+(?:{TOTAL_LABEL.pattern}|{'|'.join(map(re.escape, starts))})\s*+", re.IGNORECASE
        )
        self.repeats: list[int] = []
        self.totals_rows: list[int] = []
        self.named_total: list[int] = []  # Records with a label such as Total.
        self.doubtful_total: int | None = None  # The line of the latest record, if it looks like totals.

    def records(self, batches: Iterable[Batch]) -> Iterator[Batch]:
        for batch in batches:
            if self._is_ordinary(batch):
                self.totals.add_columns(batch.columns)
                self.doubtful_total = None
            else:
                batch = self._sifted(batch)
            if batch.rows:
                yield batch
        if self.doubtful_total:
            raise InputError(
                f"{self.name}:{self.doubtful_total}: the last row looks like totals, but does not add up: "
                "delete it, or if it is a record, move it up"
            )
        _report(self.name, self.repeats, "the header again")
        _report(self.name, self.totals_rows, "totals")
        _report(self.name, self.named_total, "named like totals, but not the sums of the rows above", "kept")

    def _is_ordinary(self, batch: Batch) -> bool:
        """A quick test that passes nearly every batch of a large CSV file."""
        if not self.delimited or set(map(len, batch.rows)) != {len(self.header)}:
            return False
        return not any(map(self.telling_start.fullmatch, batch.columns[0]))

    def _sifted(self, batch: Batch) -> Batch:
        numbers, rows = [], []
        for number, cells in zip(batch.numbers, batch.rows, strict=True):
            try:
                if self._is_record(number, cells):
                    numbers.append(number)
                    rows.append(cells if len(cells) == len(self.header) else self._fitted(cells))
                    self.totals.add(rows[-1:])
            except InputError as error:
                raise InputError.at(f"{self.name}:{number}", str(error)) from None
        return Batch(numbers, rows)

    def _is_record(self, number: int, cells: Sequence[Any]) -> bool:
        finding = None
        if not cells or self.telling_start.fullmatch(cell_text(cells[0])):
            if not filled_extent(cells) or self._is_repeat(number, cells):
                return False
            if has_total_label(cells):
                finding = self.totals.judge(cells)
                (self.totals_rows if finding == "totals" else self.named_total).append(number)
        self.doubtful_total = number if finding == "doubtful" else None
        return finding != "totals"

    def _is_repeat(self, number: int, cells: Sequence[Any]) -> bool:
        words = _words(cells)
        if words in self.top:
            self.repeats.append(number)
        elif sorted(words) == self.header_words:
            raise InputError("the header comes again with its columns in another order: give the tables separately")
        return words in self.top

    def _fitted(self, cells: Sequence[Any]) -> Sequence[Any]:
        """The row at the header's width."""
        width, extent = len(self.header), filled_extent(cells)
        if self.delimited and extent > width:
            raise InputError(
                f"{extent} cells under {width} column names: put double quotes around a cell that holds the separator"
            )
        if self.delimited and (at := self.contents.shifted_cell(cells)) is not None:
            raise InputError(
                f"{len(cells)} cells under {width} column names, and {cells[at][:40]!r} does not fit under "
                f"{self.header[at][:40]!r}: add a separator for each empty cell"
            )
        return [*cells[: max(width, extent)], *[None] * (width - len(cells))]


def _words(cells: Sequence[Any]) -> tuple[str, ...]:
    """A row as it is compared. Where files were joined, each header may keep its byte-order mark."""
    return tuple(cell_text(cell).strip(' \t\ufeff"').lower() for cell in cells[: filled_extent(cells)])


def _report(name: str, numbers: list[int], what: str, done: str = "skipped") -> None:
    if numbers:
        more = f" and {len(numbers) - _LINES_NAMED:,} more" if len(numbers) > _LINES_NAMED else ""
        lines = ", ".join(map(str, numbers[:_LINES_NAMED])) + more
        console.print(f"{name}: {done} line{'s' * (len(numbers) > 1)} {lines} ({what})")
