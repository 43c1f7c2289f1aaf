"""Rows from files, folders, standard input and Python objects."""

import os
import re
from collections.abc import Iterable, Iterator, Mapping
from itertools import chain
from pathlib import Path
from typing import Any

from beamwright.errors import InputError, import_extra
from beamwright.records.cells import plain
from beamwright.records.delimited import delimited_lines
from beamwright.records.jsonfile import json_items
from beamwright.records.record import Record, Row
from beamwright.records.rows import as_row, check_names
from beamwright.records.table import has_known_name, table_items
from beamwright.records.textfile import STANDARD_INPUT, open_text, pieces, whole_lines
from beamwright.records.webnlg import distinct_xml_files, xml_entries
from beamwright.records.workbook import workbook_lines

Items = Iterator[tuple[str, Any]]  # A place, and what `as_row` takes.

_JSON_SUFFIXES = (".json", ".jsonl", ".ndjson")
_UNREAD_SUFFIXES = (".xls", ".xlsb", ".ods", ".numbers", ".pdf", ".docx", ".zip", ".gz")
_JSON_START = re.compile(r"\s*+(?:[\[{]|###|//|```json)")
_RECORD_START = re.compile(
    r"""[^,;\t"]*?(?:\S\[|=|\]\s*+\Z)  # Before any separator: name[, name= or the end of a lone slot.
    | [^\t"|]*+(?<=\s)\|\s  # A triple.
    | \s*+[^\s,;(]++\([^()]*+\)?\s*+\Z  # An act with no values.
    """,
    re.VERBOSE,
)


def read_rows(
    path: str | Path,
    text_column: str | None = None,
    slots: frozenset[str] = frozenset(),
    *,
    sheet: str | None = None,
    encoding: str | None = None,
) -> Iterator[Row]:
    """Stream the rows of a file, of a folder of WebNLG XML, or of standard input for "-"."""
    name = STANDARD_INPUT if str(path) == "-" else str(path)
    row = None
    try:
        for place, item in (
            _text_items(None, name, encoding) if str(path) == "-" else path_items(Path(path), sheet, encoding)
        ):
            yield (row := as_row(item, place, text_column, slots))
    except OSError as error:
        raise InputError(f"cannot read {name}: {error.strerror or error}") from None
    if row is None:
        raise InputError(f"{name} has no records")


def as_rows(
    items: Any,
    text_column: str | None = None,
    slots: frozenset[str] = frozenset(),
    *,
    sheet: str | None = None,
    encoding: str | None = None,
) -> Iterator[Row]:
    """Stream rows from what `as_row` takes, an iterable of that, a path, or a pandas or polars data frame."""
    if isinstance(items, os.PathLike) or (isinstance(items, str) and os.path.isfile(items)):  # noqa: PTH113 (never raises)
        return read_rows(os.fspath(items), text_column, slots, sheet=sheet, encoding=encoding)
    if hasattr(items, "itertuples"):
        items = _pandas_rows(items)
    elif hasattr(items, "iter_rows"):
        items = items.iter_rows(named=True)
    elif isinstance(items, str | bytes | Mapping | Record | Row) or not isinstance(items, Iterable):
        items = [items]
    return (as_row(item, f"record {number}", text_column, slots) for number, item in enumerate(items, 1))


def path_items(path: Path, sheet: str | None = None, encoding: str | None = None) -> Items:
    suffix = path.suffix.lower()
    if path.is_dir():
        files = distinct_xml_files(path)
        if not files:
            raise InputError(f"{path} is a folder with no WebNLG XML in it: name a file")
        return chain.from_iterable(map(xml_entries, files))
    if suffix == ".xml":
        return xml_entries(path)
    if suffix in (".xlsx", ".xlsm"):
        return table_items(workbook_lines(path, sheet), str(path), fixed_width=False)
    if suffix == ".parquet":
        return _parquet_items(path)
    if suffix in _UNREAD_SUFFIXES:
        raise InputError(f"{path}: {suffix} files are not read: save the table as .xlsx or .csv")
    return _text_items(path, str(path), encoding)


def _text_items(path: Path | None, name: str, encoding: str | None) -> Items:
    """The suffix says which format the text has. Where it doesn't, the first line does."""
    suffix = path.suffix.lower() if path else ""
    with open_text(path, encoding) as text:
        parts = pieces(text, name)
        blank, first = 0, next(parts, "")
        while first.isspace():
            blank, first = blank + 1, next(parts, "")
        parts = chain(("\n" for _ in range(blank)), [first], parts)
        is_table = suffix in (".csv", ".tsv")
        if suffix in _JSON_SUFFIXES or (not is_table and _JSON_START.match(first)):
            yield from json_items(parts, name, one_document=suffix in ("", ".json"))
            return
        lines = whole_lines(parts, name)
        # Excel saves its tab-separated tables as .txt too.
        is_list = suffix == ".txt" and "\t" not in first and not has_known_name(re.split('[,;"]', first))
        if not is_table and (is_list or _RECORD_START.match(first[:1000])):
            yield from ((f"{name}:{number}", line) for number, line in enumerate(lines, 1) if line.strip())
        else:
            grid = delimited_lines(lines, name, "\t" if suffix == ".tsv" else ",")
            yield from table_items(grid, name, fixed_width=True)


def _parquet_items(path: Path) -> Items:
    arrow, parquet = import_extra("pyarrow", "parquet"), import_extra("pyarrow.parquet", "parquet")
    try:
        with path.open("rb") as binary:
            batches = parquet.ParquetFile(binary).iter_batches(batch_size=1024)
            rows = chain.from_iterable(_arrow_rows(batch, arrow) for batch in batches)
            yield from ((f"{path}, row {number}", row) for number, row in enumerate(rows, 1))
    except arrow.ArrowException as error:
        raise InputError(f"{path}: not a readable Parquet file ({str(error).splitlines()[0]})") from None


def _arrow_rows(batch: Any, arrow: Any) -> Iterator[dict[str, Any]]:
    # NumPy's float32 prints as it was written, and pandas stores an unnamed index as a column.
    columns = {
        name: column.to_numpy(zero_copy_only=False) if column.type == arrow.float32() else column.to_pylist()
        for name, column in zip(check_names(batch.schema.names).values(), batch.columns, strict=True)
        if not name.startswith("__index_level_")
    }
    return _transposed(columns)


def _pandas_rows(frame: Any) -> Iterator[dict[str, Any]]:
    if all(name is not None and name not in frame.columns for name in frame.index.names):
        frame = frame.reset_index()
    names = check_names(map(str, frame.columns)).values()
    return _transposed({name: frame.iloc[:, at].array for at, name in enumerate(names)})


def _transposed(columns: Mapping[str, Iterable[Any]]) -> Iterator[dict[str, Any]]:
    return (dict(zip(columns, map(plain, cells), strict=True)) for cells in zip(*columns.values(), strict=True))
