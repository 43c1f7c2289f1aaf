"""Writing rows to a file that is either whole or untouched."""

import csv
import json
import math
import pickle
import re
import tempfile
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import contextmanager
from datetime import date, datetime
from functools import partial
from itertools import islice
from pathlib import Path
from typing import IO, Any

from beamwright.errors import InputError, import_extra
from beamwright.files import replacing
from beamwright.records.cells import cell_text, plain
from beamwright.records.delimited import guarded

Rows = Iterable[Mapping[str, Any]]

_SHEET_ROWS, _SHEET_COLUMNS, _SHEET_CELL_CHARACTERS = 1_048_576, 16_384, 32_767
# What a workbook spells as _xHHHH_: characters that XML cannot hold, and the start of text that looks like that.
_NOT_IN_XML = re.compile(r"[\x00-\x08\x0b-\x1f\ud800-\udfff\ufffe\uffff]|_(?=x[0-9A-Fa-f]{4}_)")


def write_rows(path: str | Path, rows: Rows) -> None:
    """Write rows in the format that the suffix names. Their keys may differ."""
    path = Path(path)
    writer = _WRITERS.get(path.suffix.lower())
    if writer is None:
        raise InputError(f"cannot write {path}: its name must end in one of {', '.join(_WRITERS)}")
    with replacing(path) as scratch:
        writer(scratch, ({str(name): _portable(cell) for name, cell in row.items()} for row in rows))


def _portable(cell: Any) -> Any:
    """The cell as JSON could hold it, except that dates stay dates."""
    cell = plain(cell)
    if cell is None or type(cell) in (str, bool, int, date) or (isinstance(cell, float) and math.isfinite(cell)):
        return cell
    if isinstance(cell, list):
        return [_portable(item) for item in cell]
    if isinstance(cell, Mapping):
        return {str(key): _portable(item) for key, item in cell.items()}
    return cell if type(cell) is datetime and cell.tzinfo is None else cell_text(cell)


def _json(value: Any) -> str:
    return json.dumps(value, ensure_ascii=False, default=cell_text)


def _text(cell: Any) -> str:
    if isinstance(cell, list | dict | bool):
        return _json(cell)
    return repr(cell) if isinstance(cell, float) and float(cell_text(cell)) != cell else cell_text(cell)


def _create(path: Path) -> IO[str]:
    return path.open("w", encoding="utf-8", errors="backslashreplace", newline="")


def _write_json_lines(path: Path, rows: Rows) -> None:
    with _create(path) as file:
        file.writelines(_json(row) + "\n" for row in rows)


def _write_json(path: Path, rows: Rows) -> None:
    with _create(path) as file:
        file.write("[")
        file.writelines(("," if number else "") + "\n" + _json(row) for number, row in enumerate(rows))
        file.write("\n]\n")


@contextmanager
def _as_table(path: Path, rows: Rows) -> Iterator[tuple[dict[str, set[type]], Iterator[list[Any]]]]:
    """Every column with the types in it, then each row's cells. Rows wait on disk, as the last may add a column."""
    columns: dict[str, set[type]] = {}
    count = 0
    with tempfile.TemporaryFile(dir=path.parent) as spool:
        for row in rows:
            for name, cell in row.items():
                columns.setdefault(name, set()).update(_kinds(cell))
            pickle.dump(row, spool)
            count += 1
        spool.seek(0)
        yield columns, (list(map(pickle.load(spool).get, columns)) for _ in range(count))


def _kinds(cell: Any) -> list[type]:
    """The cell's type, where a typed column can hold it exactly."""
    is_long = type(cell) is int and abs(cell) >= 10**15
    is_mixed = isinstance(cell, list) and not all(isinstance(item, str) for item in cell)
    return [] if cell is None else [object if is_long or is_mixed else type(cell)]


def _write_delimited(path: Path, rows: Rows, separator: str) -> None:
    with _as_table(path, rows) as (columns, table), _create(path) as file:
        bare, quoted = (csv.writer(file, delimiter=separator, quoting=q) for q in (csv.QUOTE_MINIMAL, csv.QUOTE_ALL))

        def write(cells: Iterable[Any]) -> None:
            texts = [guarded(_text(cell)) for cell in cells]
            # Unquoted, a leading space is dropped, and a spreadsheet set to another separator starts a cell after it.
            fragile = any(re.search(r"^ |[,;\t] *+[-=+@]", text) for text in texts)
            (quoted if fragile else bare).writerow(texts)

        write(columns)
        for cells in table:
            write(cells)


def _write_workbook(path: Path, rows: Rows) -> None:
    openpyxl = import_extra("openpyxl", "xlsx")
    with _as_table(path, _fitting_a_sheet(rows)) as (columns, table):
        if len(columns) > _SHEET_COLUMNS:
            raise InputError(f"a workbook holds {_SHEET_COLUMNS:,} columns: write .csv or .jsonl")
        book = openpyxl.Workbook(write_only=True)
        sheet = book.create_sheet()

        def content(cell: Any) -> Any:
            if _kinds(cell) in ([], [bool], [int], [float]) or (isinstance(cell, date) and cell.year > 1900):
                return cell
            text = openpyxl.cell.WriteOnlyCell(sheet, _sheet_text(cell))
            text.data_type = "s"  # Left to itself, openpyxl makes a formula of text that starts with =.
            return text

        sheet.append(list(map(content, columns)))
        for cells in table:
            sheet.append(list(map(content, cells)))
        book.save(path)


def _sheet_text(cell: Any) -> str:
    return _NOT_IN_XML.sub(lambda character: f"_x{ord(character[0]):04X}_", _text(cell))


def _fitting_a_sheet(rows: Rows) -> Iterator[Mapping[str, Any]]:
    for number, row in enumerate(rows, 1):
        if number >= _SHEET_ROWS or any(len(_sheet_text(cell)) > _SHEET_CELL_CHARACTERS for cell in row.values()):
            raise InputError(
                f"row {number:,} does not fit a workbook ({_SHEET_ROWS:,} rows, "
                f"{_SHEET_CELL_CHARACTERS:,} characters in a cell): write .csv or .jsonl"
            )
        yield row


def _write_parquet(path: Path, rows: Rows) -> None:
    arrow, parquet = import_extra("pyarrow", "parquet"), import_extra("pyarrow.parquet", "parquet")
    typed = [
        ({bool}, arrow.bool_()),
        ({int}, arrow.int64()),
        ({float}, arrow.float64()),
        ({int, float}, arrow.float64()),
        ({date}, arrow.date32()),
        ({datetime}, arrow.timestamp("us")),
        ({list}, arrow.list_(arrow.string())),
    ]
    with _as_table(path, rows) as (columns, table):
        types = [next((kind for held, kind in typed if held == kinds), arrow.string()) for kinds in columns.values()]
        schema = arrow.schema(zip(columns, types, strict=True))
        with parquet.ParquetWriter(path, schema) as writer:
            while batch := list(islice(table, 10_000)):
                arrays = [
                    [cell if cell is None else _text(cell) for cell in cells] if kind == arrow.string() else list(cells)
                    for kind, cells in zip(types, zip(*batch, strict=True), strict=True)
                ]
                writer.write_table(arrow.table(arrays, schema=schema))


_WRITERS: dict[str, Callable[[Path, Rows], None]] = {
    ".csv": partial(_write_delimited, separator=","),
    ".tsv": partial(_write_delimited, separator="\t"),
    ".xlsx": _write_workbook,
    ".json": _write_json,
    ".jsonl": _write_json_lines,
    ".parquet": _write_parquet,
}
WRITABLE = frozenset(_WRITERS)
