"""Reading xlsx workbooks."""

import warnings
import zipfile
from collections.abc import Iterator
from contextlib import ExitStack, closing
from itertools import islice
from pathlib import Path
from typing import Any

from beamwright.errors import InputError, import_extra
from beamwright.limits import MAX_WORKBOOK_BYTES
from beamwright.records.cells import cell_text, is_empty
from beamwright.records.number_format import shown
from beamwright.records.record import slot_key
from beamwright.records.table import SAMPLE_ROWS, Line, find_header, has_known_name

_SHEET_ROWS = 1_048_576


def workbook_lines(path: Path, title: str | None) -> Iterator[Line]:
    """The rows of the sheet that holds the table."""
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
            sheet = book[title] if title else _table_sheet(book, path)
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
                yield number, [_content(cell, openpyxl.utils.escape.unescape) for cell in stored]
    except (InputError, FileNotFoundError, PermissionError):
        raise
    except Exception as error:  # A damaged workbook fails in zipfile, zlib, the XML parser or openpyxl.
        raise InputError(f"{path}: not a readable xlsx workbook ({' '.join(str(error).split())[:100]})") from None


def _rows(sheet: Any) -> Iterator[Any]:
    sheet.reset_dimensions()  # Some programs state a wrong size, which would cut the table short.
    return islice(sheet.iter_rows(), _SHEET_ROWS)


def _content(cell: Any, unescape: Any) -> Any:
    if isinstance(cell.value, str):
        return unescape(cell.value)
    return shown(cell.value, cell.number_format) if type(cell.value) in (int, float) else cell.value


def _table_sheet(book: Any, path: Path) -> Any:
    """Of the visible sheets, one with a known column name, and then the one whose first rows hold the most."""
    tables = []
    for sheet in book.worksheets:
        rows = [[cell.value for cell in cells] for cells in islice(_rows(sheet), SAMPLE_ROWS)]
        if sheet.sheet_state == "visible" and (start := find_header(rows)) is not None:
            names = {slot_key(cell_text(cell)) for cell in rows[start]} - {""}
            if size := sum(not is_empty(cell) for row in rows[start + 1 :] for cell in row):
                known = has_known_name(rows[start])
                tables.append((sheet, names, (len(names) > 1, known, size)))
    if not tables:
        raise InputError(f"{path} has no records")
    best, best_names, _ = max(tables, key=lambda table: table[2])
    for sheet, names, _ in tables:
        if sheet is not best and 2 * len(names & best_names) > len(names | best_names):
            raise InputError(
                f"{path}: the sheets '{best.title}' and '{sheet.title}' hold like tables: join them, or hide one"
            )
    return best
