"""Reading and writing xlsx workbooks."""

import math
import re
import warnings
import zipfile
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import ExitStack, closing
from dataclasses import dataclass
from datetime import date, datetime, time, timedelta
from decimal import Decimal
from itertools import islice
from pathlib import Path
from typing import Any

from beamwright.errors import InputError, import_extra
from beamwright.limits import MAX_WORKBOOK_BYTES
from beamwright.progress import console
from beamwright.records.carried import carried_text
from beamwright.records.cells import Formatted, cell_text, is_empty, plain
from beamwright.records.header import SAMPLE_ROWS, find_header, has_known_name
from beamwright.records.number_format import shown
from beamwright.records.record import slot_key
from beamwright.records.table import Batch

_SHEET_ROWS, _SHEET_COLUMNS, _SHEET_CELL_CHARACTERS = 1_048_576, 16_384, 32_767
_SHEET_DIGITS = 15  # A spreadsheet shows no more of a number.
# What a workbook spells as _xHHHH_: characters that XML cannot hold, and the start of text that looks like that.
_NOT_IN_XML = re.compile(r"[\x00-\x08\x0b-\x1f\ud800-\udfff\ufffe\uffff]|_(?=x[0-9A-Fa-f]{4}_)")


def workbook_batches(path: Path, title: str | None, slots: frozenset[str], batch_rows: int) -> Iterator[Batch]:
    """The rows of the sheet with this title, or else of the one that holds the table."""
    rows, number = _sheet_rows(path, title, slots), 1
    while batch := list(islice(rows, batch_rows)):
        yield Batch(range(number, number + len(batch)), batch)
        number += len(batch)


def _sheet_rows(path: Path, title: str | None, slots: frozenset[str]) -> Iterator[list[Any]]:
    openpyxl = import_extra("openpyxl", "xlsx")
    try:
        with zipfile.ZipFile(path) as archive:
            if sum(member.file_size for member in archive.infolist()) > MAX_WORKBOOK_BYTES:
                raise InputError(f"{path}: a workbook may unpack to {MAX_WORKBOOK_BYTES:,} bytes: save it as CSV")
        with ExitStack() as books:

            def load(results: bool) -> Any:
                with warnings.catch_warnings(action="ignore"):  # They are about styles and extensions.
                    book = openpyxl.load_workbook(path, read_only=True, data_only=results, keep_links=False)
                return books.enter_context(closing(book))

            book = load(results=False)
            sheet = _table_sheet(book, path, slots) if title is None else _named_sheet(book, path, title)
            results: Iterator[Any] | None = None
            for number, cells in enumerate(_rows(sheet), 1):
                # A formula's stored result needs a second reading of the sheet, which starts at the first formula.
                if results is None and any(cell.data_type == "f" for cell in cells):
                    results = islice(_rows(load(results=True)[sheet.title]), number - 1, None)
                stored = cells if results is None else next(results)
                for cell, result in zip(cells, stored, strict=True):
                    if cell.data_type == "f" and result.value is None and result.data_type == "n":
                        raise InputError(
                            f"{path}:{number}: the formula in {cell.coordinate} has no stored result: "
                            "open the workbook in a spreadsheet program and save it"
                        )
                yield [_content(cell, openpyxl.utils.escape.unescape) for cell in stored]
    except InputError, FileNotFoundError, PermissionError:
        raise
    except Exception as error:  # A damaged workbook fails in zipfile, zlib, the XML parser or openpyxl.
        raise InputError(f"{path}: not a readable xlsx workbook ({' '.join(str(error).split())[:100]})") from None


def _rows(sheet: Any) -> Iterator[Any]:
    sheet.reset_dimensions()  # Some programs state a wrong size, which would cut the table short.
    return islice(sheet.iter_rows(), _SHEET_ROWS)


def _content(cell: Any, unescape: Any) -> Any:
    value = cell.value
    if isinstance(value, str):
        return unescape(value)
    if value is None or (cell.number_format == "General" and _fits_a_cell(value)):
        return value
    is_number = type(value) in (int, float)
    return Formatted(value, cell.number_format, shown(value, cell.number_format) if is_number else value)


def _named_sheet(book: Any, path: Path, title: str) -> Any:
    for sheet in book.worksheets:
        if sheet.title.casefold() == title.casefold():  # No two titles differ only in case.
            return sheet
    raise InputError(f"{path} has no sheet '{title}'; it has {', '.join(repr(s.title) for s in book.worksheets)}")


@dataclass(frozen=True)
class _Candidate:
    """A sheet, and what its first rows show."""

    sheet: Any
    names: set[str]  # The keys of its columns.
    spoken: int  # How many of them the model speaks.
    has_known_name: bool
    filled_cells: int

    def promise(self) -> tuple[int, bool, bool, int]:
        return self.spoken, len(self.names) > 1, self.has_known_name, self.filled_cells

    def rivals(self, other: _Candidate) -> bool:
        alike = 2 * len(self.names & other.names) > len(self.names | other.names)
        return self is not other and (alike or self.spoken == other.spoken > 1)


def _table_sheet(book: Any, path: Path, slots: frozenset[str]) -> Any:
    """Of the visible sheets: the one with most of the model's slots, then one with a known name, then the fullest."""
    candidates, filled_sheets = [], 0
    for sheet in book.worksheets:
        rows = [[cell.value for cell in cells] for cells in islice(_rows(sheet), SAMPLE_ROWS)]
        if (start := find_header(rows)) is None:
            continue
        filled_sheets += 1
        size = sum(not is_empty(cell) for row in rows[start + 1 :] for cell in row)
        if size and sheet.sheet_state == "visible":
            names = {slot_key(cell_text(cell)) for cell in rows[start]} - {""}
            candidates.append(_Candidate(sheet, names, len(names & slots), has_known_name(rows[start]), size))
    if not candidates:
        raise InputError(f"{path} has no records")
    best = max(candidates, key=_Candidate.promise)
    if rival := next(filter(best.rivals, candidates), None):
        raise InputError(
            f"{path}: the sheets '{best.sheet.title}' and '{rival.sheet.title}' hold like tables: name one with --sheet"
        )
    if filled_sheets > 1:
        console.print(f"{path}: read the sheet '{best.sheet.title}'; --sheet names another")
    return best.sheet


def fitting_a_sheet(rows: Iterable[Mapping[str, Any]]) -> Iterator[Mapping[str, Any]]:
    import_extra("openpyxl", "xlsx")
    for number, row in enumerate(rows, 1):
        if number >= _SHEET_ROWS or any(len(_sheet_text(cell)) > _SHEET_CELL_CHARACTERS for cell in row.values()):
            raise InputError(
                f"row {number:,} does not fit a workbook ({_SHEET_ROWS:,} rows, "
                f"{_SHEET_CELL_CHARACTERS:,} characters in a cell): write .csv or .jsonl"
            )
        yield row


def write_workbook(path: Path, header: Sequence[str], rows: Iterable[Sequence[Any]]) -> None:
    """The rows are those that `fitting_a_sheet` has passed."""
    openpyxl = import_extra("openpyxl", "xlsx")
    if len(header) > _SHEET_COLUMNS:
        raise InputError(f"a workbook holds {_SHEET_COLUMNS:,} columns: write .csv or .jsonl")
    book = openpyxl.Workbook(write_only=True)
    sheet = book.create_sheet()

    def content(cell: Any) -> Any:
        value = cell.value if isinstance(cell, Formatted) else plain(cell)
        if value is None:
            return None
        if not isinstance(cell, Formatted) and not _fits_a_cell(value):
            written = openpyxl.cell.WriteOnlyCell(sheet, _sheet_text(value))
            written.data_type = "s"  # Left to itself, openpyxl makes a formula of text that starts with =.
        elif type(value) in (int, float, Decimal):
            written = openpyxl.cell.WriteOnlyCell(sheet, str(value))  # It would round a number to 16 digits.
            written.data_type = "n"
        else:
            written = openpyxl.cell.WriteOnlyCell(sheet, value)
        if isinstance(cell, Formatted):
            written.number_format = cell.number_format
        return written

    sheet.append(list(map(content, header)))
    for cells in rows:
        sheet.append(list(map(content, cells)))
    book.save(path)


def _fits_a_cell(value: Any) -> bool:
    """Whether a cell can hold the value exactly, as a number, a boolean or a time. Any other is written as text."""
    match value:
        case int():
            return abs(value) < 10**_SHEET_DIGITS
        case float():
            return math.isfinite(value)
        case Decimal():
            return value.is_finite() and Decimal(f"{float(value):.{_SHEET_DIGITS}g}") == value
        case datetime() | time() if value.tzinfo or value.microsecond % 1000 or getattr(value, "nanosecond", 0):
            return False
        case date():
            return value.year > 1900
        case timedelta():
            return value >= timedelta() and not value % timedelta(milliseconds=1)
    return isinstance(value, time)


def _sheet_text(cell: Any) -> str:
    return _NOT_IN_XML.sub(lambda character: f"_x{ord(character[0]):04X}_", carried_text(cell))
