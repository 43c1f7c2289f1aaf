"""From a grid of cells to named columns: finding the header under titles and export notes."""

import re
from collections.abc import Iterator, Sequence
from itertools import chain, islice, pairwise, zip_longest
from typing import Any

from beamwright.errors import InputError
from beamwright.records.cells import cell_text, is_empty
from beamwright.records.record import slot_key
from beamwright.records.rows import KNOWN_NAMES, check_names

SAMPLE_ROWS = 50

Line = tuple[int, Sequence[Any]]  # A row's number in its file, and its cells.

_RECORD = re.compile(r"\w\[[^]]*+\]\s*+,\s*+\w[\w ]*+\[|\w\(\w++=")
_TOTAL = re.compile(r"(?:grand )?(?:totals?|sum):?", re.IGNORECASE)
_AMOUNT = re.compile(r"\W{0,3}\d[\d.,\s]*+\W{0,2}")


def table_items(lines: Iterator[Line], name: str, fixed_width: bool) -> Iterator[tuple[str, dict[str, Any]]]:
    """Each non-empty row's place and columns. With `fixed_width`, a cell beyond the header is an error."""
    sample = list(islice(lines, SAMPLE_ROWS))
    start = find_header([cells for _, cells in sample])
    if start is None:
        return
    header = [cell_text(cell).strip() for cell in sample[start][1]]
    try:
        if _holds_record(header, next((cells for _, cells in sample[start + 1 :] if _extent(cells)), [])):
            raise InputError("the first row holds a record: put a header above it, such as mr,ref")
        check_names(filter(None, header))
    except InputError as error:
        raise InputError(f"{name}:{sample[start][0]}: {error}") from None
    for number, cells in _data_lines(chain(sample[start + 1 :], lines)):
        width = _extent(cells)
        if fixed_width and width > len(header):
            raise InputError(
                f"{name}:{number}: {width} cells under {len(header)} column names: "
                "put double quotes around a cell that holds the separator"
            )
        pairs = enumerate(zip_longest(header, cells), 1)
        columns = {title or f"column {at}": cell for at, (title, cell) in pairs if title or not is_empty(cell)}
        yield f"{name}:{number}", columns


def find_header(rows: Sequence[Sequence[Any]]) -> int | None:
    """The index of the first row that is not evidently a title, a note or a row of group names."""
    filled = [at for at, row in enumerate(rows) if _extent(row)]
    if not filled:
        return None
    start = filled[0]
    for at, below in pairwise(filled):
        above = [rows[earlier] for earlier in filled if earlier <= at]
        if has_known_name(rows[at]) and not _is_label(rows[at]):
            break
        # A block of short rows, an empty row, then a longer row.
        set_apart = below > at + 1 and max(map(_extent, above)) < _extent(rows[below]) and max(map(_count, above)) <= 2
        if set_apart or (start == at and _stands_above(rows[at], [rows[later] for later in filled if later > at])):
            start = below
    return start


def has_known_name(row: Sequence[Any]) -> bool:
    return any(isinstance(cell, str) and slot_key(cell) in KNOWN_NAMES for cell in row)


def _holds_record(header: list[str], below: Sequence[Any]) -> bool:
    """A header may end in a bracket, as `Size [cm]` does, but then the cell below it does not start like it."""
    slot, bracket, _ = header[0].partition("[")
    repeated = bool(slot and bracket and below) and cell_text(below[0]).startswith(slot + bracket)
    return repeated or any(_RECORD.search(cell[:1000]) for cell in header)


def _data_lines(lines: Iterator[Line]) -> Iterator[Line]:
    """The rows with content, less a row of units at the top and a row of totals at the bottom."""
    filled = (line for line in lines if _extent(line[1]))
    head = list(islice(filled, 2))
    if len(head) == 2 and _are_units(head[0][1], head[1][1]):
        del head[0]
    held, fullest = None, 0
    for line in chain(head, filled):
        if held:
            yield held
        held = line if _are_totals(line[1], fullest) else None
        if not held:
            yield line
        fullest = max(fullest, _count(line[1]))


def _are_units(row: Sequence[Any], below: Sequence[Any]) -> bool:
    """Only short labels, each above a number, and nothing in the first column."""
    pairs = [(cell_text(a).strip(), cell_text(b).strip()) for a, b in zip_longest(row, below) if not is_empty(a)]
    labels = all(len(unit) <= 10 and not _AMOUNT.match(unit) and _AMOUNT.fullmatch(value) for unit, value in pairs)
    return labels and is_empty(row[0]) and _count(row) < _count(below)


def _are_totals(row: Sequence[Any], fullest: int) -> bool:
    """A label such as Total, then only numbers, in fewer cells than the fullest row above has."""
    label = next(cell for cell in row if not is_empty(cell))
    if not _TOTAL.fullmatch(cell_text(label).strip()):
        return False
    amounts = sum(bool(_AMOUNT.fullmatch(cell_text(cell).strip())) for cell in row)
    return 1 < _count(row) == amounts + 1 < fullest


def _stands_above(row: Sequence[Any], rest: list[Sequence[Any]]) -> bool:
    below = rest[0]
    lacks_only_index_name = is_empty(row[0]) and not is_empty(below[0]) and _count(row) == _extent(below) - 1
    if lacks_only_index_name:
        return False
    if _is_label(row) or (has_known_name(below) and _count(row) < _count(below)):
        return True
    if _count(row) == 1:
        return 2 * sum(_count(other) > 1 for other in rest) > len(rest)
    are_names = all(isinstance(cell, str) and any(map(str.isalpha, cell)) for cell in below[: _extent(below)])
    has_gaps = _count(row) < _extent(row)
    return are_names and has_gaps and 2 * _count(row) <= _count(below) + 1


def _is_label(row: Sequence[Any]) -> bool:
    """A row such as `Exported:, 2024-05-01`."""
    return _count(row) == 2 and cell_text(row[0]).strip().endswith(":") and not cell_text(row[1]).strip().endswith(":")


def _count(row: Sequence[Any]) -> int:
    return sum(not is_empty(cell) for cell in row)


def _extent(row: Sequence[Any]) -> int:
    """How many cells there are up to the last one that is filled."""
    return next((at for at in range(len(row), 0, -1) if not is_empty(row[at - 1])), 0)
