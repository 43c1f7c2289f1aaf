"""Reading CSV and TSV: the separator and the quotes."""

import csv
import re
from collections import Counter, deque
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from itertools import islice

from beamwright.errors import InputError
from beamwright.limits import MAX_CELL_CHARACTERS
from beamwright.progress import console
from beamwright.records.delimited_output import needs_guard
from beamwright.records.header import SAMPLE_ROWS, has_known_name
from beamwright.records.record import quoted, slot_key
from beamwright.records.rows import RECORD_NAMES
from beamwright.records.table import Batch
from beamwright.records.textfile import LINE_END

_SEPARATOR_LINE = re.compile(r'"?sep=([,;\t|])"?\s*')
_QUOTED = re.compile(r'"[^"]*+"')
_MERGED_SEPARATORS = 4  # So many in one cell, each where a row would have it, are no chance.


@dataclass(frozen=True)
class _Dialect:
    separator: str
    width: int  # How many cells most rows have.
    padded: bool  # Whether a space follows each separator.

    def reader(self, lines: Iterable[str]) -> Iterator[list[str]]:
        return csv.reader(lines, delimiter=self.separator, skipinitialspace=self.padded, strict=True)

    def is_whole_row(self, line: str) -> bool:
        return line.count(self.separator) == self.width - 1 > 0


def delimited_batches(lines: Iterator[str], name: str, usual_separator: str, batch_rows: int) -> Iterator[Batch]:
    """The cells of each row, and the number of its first line."""
    csv.field_size_limit(max(csv.field_size_limit(), MAX_CELL_CHARACTERS))
    sample = list(islice(lines, SAMPLE_ROWS))
    if sample and (declared := _SEPARATOR_LINE.fullmatch(sample[0])):
        separator, sample[0] = declared[1], "\n"
    elif sample and slot_key(sample[0]) in RECORD_NAMES:
        separator = "\0"  # One column of records, whose commas need no quotes.
    else:
        separator = max(usual_separator + ",;\t|", key=lambda candidate: _fit(sample, candidate))
    dialect = _Dialect(separator, _fit(sample, separator)[2], _is_padded(sample, separator))
    waiting, number = deque(sample), 1  # Lines that were taken from `lines`, and belong to no row yet.
    reported = False
    while True:
        waiting.extend(islice(lines, max(batch_rows - len(waiting), 0)))
        if not waiting:
            return
        if (rows := _row_for_each_line(waiting, dialect)) is not None:
            numbers: Sequence[int] = range(number, number + len(rows))
            number += len(rows)
            waiting.clear()
        else:
            rows, numbers = [], (starts := list[int]())
            while waiting and len(rows) < batch_rows:
                cells, line_count, has_strays = _next_row(waiting, lines, dialect, f"{name}:{number}")
                if has_strays and not reported:
                    console.print(f"{name}: took the stray quotes of line {number}, and any later ones, as text")
                    reported = True
                rows.append(_unguarded(cells))
                starts.append(number)
                number += line_count
        yield Batch(numbers, rows)


def _row_for_each_line(lines: deque[str], dialect: _Dialect) -> list[list[str]] | None:
    """The quick way, for lines whose quotes are all in order and close on the line where they open."""
    try:
        rows = list(dialect.reader(lines))
    except csv.Error:
        return None
    text = "".join(lines)
    if len(rows) != len(lines) or (dialect.separator == "\t" and '"' in text):
        return None
    if "'" not in text:
        return rows
    return [_unguarded(cells) if "'" in line else cells for line, cells in zip(lines, rows, strict=True)]


def _next_row(waiting: deque[str], lines: Iterator[str], dialect: _Dialect, place: str) -> tuple[list[str], int, bool]:
    """Take a row from the waiting lines and those after: its cells, its count of lines, and if its quotes are stray."""
    spanned: list[str] = []

    def taken() -> Iterator[str]:
        while line := (waiting.popleft() if waiting else next(lines, "")):
            spanned.append(line)
            yield line

    try:
        cells = next(dialect.reader(_trimmed(taken())), [])
    except csv.Error as error:
        fault = (
            f"a cell may have {MAX_CELL_CHARACTERS:,} characters (is a quote left open?)"
            if "limit" in str(error)
            else 'a quoted cell does not end at a separator: close its quote, and write "" for a quote inside it'
        )
        if dialect.separator != "\t" or len(spanned[0]) > MAX_CELL_CHARACTERS or not dialect.is_whole_row(spanned[0]):
            raise InputError.at(place, fault) from None
    else:
        if not _has_stray_quotes(cells, spanned, dialect):
            return cells, len(spanned), False
        if dialect.separator != "\t":
            raise InputError.at(place, f'quotes join {len(spanned)} rows into one: write "" for a quote inside a cell')
    # Many programs write TSV with no quoting at all, so there a quote may be plain text.
    waiting.extendleft(reversed(spanned[1:]))
    return spanned[0].rstrip("\r\n").split("\t"), 1, True


def _has_stray_quotes(cells: list[str], spanned: list[str], dialect: _Dialect) -> bool:
    """Whether two quotes that are text, as in `"Big Joe` and `Pan 12"`, have joined cells or rows."""
    separator = dialect.separator
    inside = sum(cell.count(separator) for cell in cells)
    is_one_row = len(spanned) == 1 and len(cells) == dialect.width
    if is_one_row or (not inside and len(cells) <= dialect.width):
        return False
    if "".join(spanned).rstrip("\r\n") == separator.join(map(quoted, cells)):
        return len(cells) == 1 and separator == "\t" and dialect.is_whole_row(spanned[0])
    if separator == "\t":
        escapes_quotes = len(cells) == dialect.width and any('""' in line for line in spanned)
        return not escapes_quotes and dialect.is_whole_row(spanned[0]) and dialect.is_whole_row(spanned[-1])
    is_prose = any(separator + " " in cell for cell in cells if LINE_END.search(cell))
    return (
        len(spanned) > 1 and inside >= _MERGED_SEPARATORS and not is_prose and all(map(dialect.is_whole_row, spanned))
    )


def _fit(sample: list[str], separator: str) -> tuple[bool, int, int]:
    """How well a separator splits the sample: into a header with a known name, into equal rows, into many cells."""
    rows: list[list[str]] = []
    with suppress(csv.Error):  # The sample may end inside a quoted cell.
        rows.extend(csv.reader(sample, delimiter=separator, skipinitialspace=True))
    split = [row for row in rows if len(row) > 1]
    widths = Counter(map(len, split))
    # The header counts double: commas in every row's prose do not split it.
    first = next((len(row) for row in rows if row), 0)
    width = max(widths, key=lambda width: widths[width] + (width == first), default=0)
    return bool(split) and has_known_name(split[0]), widths[width] + (width == first), width


def _is_padded(sample: list[str], separator: str) -> bool:
    """Whether spaces after separators are layout: they stand in the first row or before an opening quote."""
    bare = [line for line in _QUOTED.sub('""', "".join(sample)).splitlines() if separator in line]
    before_quote = re.compile(rf'(?:\A|{re.escape(separator)}) ++"')
    return any(separator + " " in line for line in bare[:1]) or any(map(before_quote.search, bare))


def _trimmed(lines: Iterable[str]) -> Iterator[str]:
    """Without spaces between a closing quote and the line's end, which strict reading would refuse."""
    quotes = 0
    for line in lines:
        quotes += line.count('"')
        bare = line.rstrip("\r\n")
        kept = bare.rstrip(" ")
        yield kept + line[len(bare) :] if kept.endswith('"') and quotes % 2 == 0 else line


def _unguarded(cells: list[str]) -> list[str]:
    if len(cells) > 1 and all(len(cell) > 1 and cell[0] == cell[-1] == "'" for cell in cells):
        return [cell[1:-1] for cell in cells]  # Some programs quote every cell with apostrophes.
    return [cell[1:] if cell.startswith("'") and needs_guard(cell[1:]) else cell for cell in cells]
