"""Finding a table's header under titles and export notes, and the row of units below it."""

import re
from collections.abc import Sequence
from itertools import pairwise, zip_longest
from typing import Any

from beamwright.records.cells import amount, cell_text, filled_count, filled_extent, is_empty
from beamwright.records.record import slot_key
from beamwright.records.rows import KNOWN_NAMES

SAMPLE_ROWS = 50

_RECORD = re.compile(r"\w\[[^]]*+\]\s*+,\s*+\w[\w ]*+\[|\w\(\w++=")


def find_header(rows: Sequence[Sequence[Any]]) -> int | None:
    """The index of the first row that is not evidently a title, a note or a row of group names."""
    filled = [at for at, row in enumerate(rows) if filled_extent(row)]
    if not filled:
        return None
    start = filled[0]
    for at, below in pairwise(filled):
        above = [rows[earlier] for earlier in filled if earlier <= at]
        if has_known_name(rows[at]) and not _is_label(rows[at]):
            break
        # A block of short rows, an empty row, then a longer row.
        set_apart = (
            below > at + 1
            and max(map(filled_extent, above)) < filled_extent(rows[below])
            and max(map(filled_count, above)) <= 2
        )
        if set_apart or (start == at and _stands_above(rows[at], [rows[later] for later in filled if later > at])):
            start = below
    return start


def has_known_name(row: Sequence[Any]) -> bool:
    return any(isinstance(cell, str) and slot_key(cell) in KNOWN_NAMES for cell in row)


def holds_record(header: list[str], below: Sequence[Any]) -> bool:
    """A header may end in a bracket, as `Size [cm]` does, but then the cell below it does not start like it."""
    slot, bracket, _ = header[0].partition("[")
    repeated = bool(slot and bracket and below) and cell_text(below[0]).startswith(slot + bracket)
    return repeated or any(_RECORD.search(cell[:1000]) for cell in header)


def are_units(row: Sequence[Any], below: Sequence[Any]) -> bool:
    """Only short labels, each above a number, and nothing in the first column."""
    pairs = [(cell_text(a).strip(), cell_text(b).strip()) for a, b in zip_longest(row, below) if not is_empty(a)]
    labels = all(len(unit) <= 10 and amount(unit) is None and amount(value) is not None for unit, value in pairs)
    return labels and is_empty(row[0]) and filled_count(row) < filled_count(below)


def _stands_above(row: Sequence[Any], rest: list[Sequence[Any]]) -> bool:
    below = rest[0]
    lacks_only_index_name = (
        is_empty(row[0]) and not is_empty(below[0]) and filled_count(row) == filled_extent(below) - 1
    )
    if lacks_only_index_name:
        return False
    if _is_label(row) or (has_known_name(below) and filled_count(row) < filled_count(below)):
        return True
    if filled_count(row) == 1:
        return 2 * sum(filled_count(other) > 1 for other in rest) > len(rest)
    are_names = all(isinstance(cell, str) and any(map(str.isalpha, cell)) for cell in below[: filled_extent(below)])
    has_gaps = filled_count(row) < filled_extent(row)
    return are_names and has_gaps and 2 * filled_count(row) <= filled_count(below) + 1


def _is_label(row: Sequence[Any]) -> bool:
    """A row such as `Exported:, 2024-05-01`."""
    return (
        filled_count(row) == 2
        and cell_text(row[0]).strip().endswith(":")
        and not cell_text(row[1]).strip().endswith(":")
    )
