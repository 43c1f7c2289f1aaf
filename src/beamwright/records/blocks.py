"""Rows by the thousand, a column at a time, for work that is the same in most rows."""

import os
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from datetime import date
from functools import lru_cache, partial
from itertools import chain, islice
from pathlib import Path
from typing import Any

from beamwright.errors import InputError
from beamwright.records.cells import cell_text, named_values, plain
from beamwright.records.parquet import parquet_batches
from beamwright.records.read import Items, frame_columns, listed_items, open_table, reading
from beamwright.records.record import BATCH_ROWS, ArrowRow, Row
from beamwright.records.rows import as_row
from beamwright.records.table import Batch, Table
from beamwright.records.textfile import format_suffix, source_name

CellKey = str | tuple[tuple[str, str], ...] | None
"""A cell's text, or the named values of a list or an object. Unlike 1, 1.0 and True, equal keys say the same."""
_SCALARS = {str, type(None), bool, int, float, date}


@dataclass(frozen=True)
class Block:
    size: int
    columns: Mapping[str, Sequence[Any]]  # none, unless every row is an object with a key for each slot
    item: Callable[[int], tuple[str, Any]]  # a row's place, and what `as_row` takes
    headed: bool = False  # it is part of a table with a header
    uniform: bool = False  # every row of its source has exactly these columns
    textual: bool = False  # its cells are known to be text or None
    arrow: Any = None  # the batch of a Parquet file that it was read from

    def keys(self, name: str) -> Sequence[CellKey]:
        cells = self.columns[name]
        if self.textual or (kinds := set(map(type, cells))) <= {str, type(None)}:
            return cells
        return list(map(_scalar_text if kinds <= _SCALARS else partial(_cell_key, name.strip()), cells))

    def row(self, at: int, text_column: str | None, slots: frozenset[str]) -> Row:
        place, item = self.item(at)
        return as_row(item, place, text_column, slots)

    def rows(self, text_column: str | None, slots: frozenset[str]) -> Iterator[Row]:
        return (self.row(at, text_column, slots) for at in range(self.size))


def as_blocks(
    source: Any, slots: frozenset[str] = frozenset(), *, sheet: str | None = None, encoding: str | None = None
) -> Iterator[Block]:
    """The rows that `as_rows` gives."""
    if isinstance(source, os.PathLike) or (isinstance(source, str) and os.path.isfile(source)):  # noqa: PTH113
        return read_blocks(Path(source), slots, sheet=sheet, encoding=encoding)
    if (columns := frame_columns(source)) is not None:
        return _frame_blocks(columns)
    return _item_blocks((f"record {number}", item) for number, item in enumerate(listed_items(source), 1))


def read_blocks(
    path: Path | None, slots: frozenset[str] = frozenset(), *, sheet: str | None = None, encoding: str | None = None
) -> Iterator[Block]:
    """The rows of a file, or of standard input for None."""
    block = None
    with reading(path):
        for block in _file_blocks(path, slots, sheet, encoding):
            yield block
    if block is None:
        raise InputError(f"{source_name(path)} has no records")


def _file_blocks(path: Path | None, slots: frozenset[str], sheet: str | None, encoding: str | None) -> Iterator[Block]:
    if path and path.suffix.lower() == ".parquet" and not path.is_dir():
        return _parquet_blocks(path)
    content = open_table(path, sheet, encoding, slots, BATCH_ROWS)
    if not isinstance(content, Table):
        return _item_blocks(content)
    if not all(content.header) or (path and format_suffix(path) in (".xlsx", ".xlsm")):
        return _item_blocks(content.items(), headed=True)  # Rows may differ in their unnamed columns.
    return map(partial(_table_block, content), content.batches)


def _table_block(table: Table, batch: Batch) -> Block:
    def item(at: int) -> tuple[str, Any]:
        return f"{table.name}:{batch.numbers[at]}", table.columns(batch.rows[at])

    columns = dict(zip(table.header, batch.columns, strict=True))
    return Block(len(batch.rows), columns, item, headed=True, uniform=True, textual=True)


def _parquet_blocks(path: Path) -> Iterator[Block]:
    def item(batch: Any, columns: Mapping[str, list[Any]], first: int, at: int) -> tuple[str, Any]:
        cells = {name: column[at] for name, column in columns.items()}
        return f"{path}, row {first + at}", ArrowRow.of(cells, batch, at)

    first = 1
    for batch, columns in parquet_batches(path, BATCH_ROWS):
        yield Block(len(batch), columns, partial(item, batch, columns, first), headed=True, uniform=True, arrow=batch)
        first += len(batch)


def _frame_blocks(whole: Mapping[str, Any]) -> Iterator[Block]:
    def item(columns: Mapping[str, list[Any]], first: int, at: int) -> tuple[str, Any]:
        return f"record {first + at}", {name: plain(column[at]) for name, column in columns.items()}

    size = max(map(len, whole.values()), default=0)
    for start in range(0, size, BATCH_ROWS):
        columns = {name: _listed(column[start : start + BATCH_ROWS]) for name, column in whole.items()}
        yield Block(min(BATCH_ROWS, size - start), columns, partial(item, columns, start + 1), True, True)


def _listed(cells: Any) -> list[Any]:
    """Short floats and times stay NumPy's, which `plain` knows how to read."""
    import numpy

    dtype = getattr(cells, "dtype", None)
    is_exact = dtype is not None and (dtype.kind in "Obiu" or (dtype.kind == "f" and dtype.itemsize == 8))
    return numpy.asarray(cells, dtype=object).tolist() if is_exact else list(cells)


def _item_blocks(items: Items, headed: bool = False) -> Iterator[Block]:
    while placed := list(islice(items, BATCH_ROWS)):
        rows = [item for _, item in placed]
        names = dict.fromkeys(chain.from_iterable(rows)) if set(map(type, rows)) == {dict} else {}
        # A column for each key pays only if most rows have most keys.
        is_dense = set(map(type, names)) == {str} and len(names) * len(rows) <= 10 * sum(map(len, rows))
        columns = {name: [row.get(name) for row in rows] for name in names} if is_dense else {}
        yield Block(len(placed), columns, placed.__getitem__, headed)


@lru_cache(maxsize=1 << 16, typed=True)
def _scalar_text(cell: Any) -> str:
    return cell_text(plain(cell))


def _cell_key(name: str, cell: Any) -> CellKey:
    cell = plain(cell)
    return tuple(named_values(name, cell)) if isinstance(cell, list | Mapping) else cell_text(cell)
