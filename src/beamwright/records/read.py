"""Rows from files, folders, standard input and Python objects."""

import os
import re
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from itertools import chain
from pathlib import Path
from typing import Any

from beamwright.errors import InputError
from beamwright.limits import MAX_LINE_CHARACTERS
from beamwright.records.cells import plain
from beamwright.records.delimited import delimited_batches
from beamwright.records.header import SAMPLE_ROWS, has_known_name
from beamwright.records.jsonfile import json_items
from beamwright.records.parquet import parquet_items
from beamwright.records.record import Record, Row
from beamwright.records.rows import as_row, check_names
from beamwright.records.table import Table, find_table
from beamwright.records.textfile import LINE_END, format_suffix, source_name, text_blocks, whole_lines
from beamwright.records.webnlg import distinct_xml_files, xml_entries
from beamwright.records.workbook import workbook_batches

Items = Iterator[tuple[str, Any]]  # A place, and what `as_row` takes.

_JSON_SUFFIXES = (".json", ".jsonl", ".ndjson")
_UNREAD_SUFFIXES = (".xls", ".xlsb", ".ods", ".numbers", ".pdf", ".docx", ".zip", ".tar", ".bz2", ".xz", ".zst")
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
    file = None if str(path) == "-" else Path(path)
    name, row = source_name(file), None
    with reading(file):
        for place, item in path_items(file, sheet, encoding, slots):
            yield (row := as_row(item, place, text_column, slots))
    if row is None:
        raise InputError(f"{name} has no records")


@contextmanager
def reading(path: Path | None) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise InputError(f"cannot read {source_name(path)}: {error.strerror or error}") from None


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
    items = listed_items(items) if (columns := frame_columns(items)) is None else _transposed(columns)
    return (as_row(item, f"record {number}", text_column, slots) for number, item in enumerate(items, 1))


def listed_items(items: Any) -> Iterable[Any]:
    is_one = isinstance(items, str | bytes | Mapping | Record | Row) or not isinstance(items, Iterable)
    return [items] if is_one else items


def frame_columns(frame: Any) -> dict[str, Any] | None:
    """The cells of each column of a pandas or polars data frame; None for anything else."""
    if hasattr(frame, "itertuples"):
        return _pandas_columns(frame)
    return _polars_columns(frame) if hasattr(frame, "get_columns") else None


def path_items(
    path: Path | None, sheet: str | None = None, encoding: str | None = None, slots: frozenset[str] = frozenset()
) -> Items:
    content = open_table(path, sheet, encoding, slots)
    return content.items() if isinstance(content, Table) else content


def open_table(
    path: Path | None,
    sheet: str | None = None,
    encoding: str | None = None,
    slots: frozenset[str] = frozenset(),
    batch_rows: int = SAMPLE_ROWS,
) -> Table | Items:
    """A file, or standard input for None: a Table for CSV, TSV and workbooks, and the items of any other format."""
    if path is None:
        return _open_text(None, encoding, batch_rows)
    suffix = format_suffix(path)
    if path.is_dir():
        files = distinct_xml_files(path)
        if not files:
            raise InputError(f"{path} is a folder with no WebNLG XML in it: name a file")
        return chain.from_iterable(map(xml_entries, files))
    if suffix in _UNREAD_SUFFIXES:
        raise InputError(f"{path}: {suffix} files are not read: save the table as .xlsx or .csv")
    if suffix not in (".xml", ".xlsx", ".xlsm", ".parquet"):
        return _open_text(path, encoding, batch_rows)
    if suffix != path.suffix.lower():
        raise InputError(f"{path}: a compressed {suffix} file is not read: unpack it")
    if suffix == ".xml":
        return xml_entries(path)
    if suffix == ".parquet":
        return parquet_items(path)
    return find_table(workbook_batches(path, sheet, slots, batch_rows), str(path), delimited=False)


def _open_text(path: Path | None, encoding: str | None, batch_rows: int) -> Table | Items:
    """The suffix says which format the text has. Where it doesn't, the first line does."""
    name, suffix = source_name(path), format_suffix(path) if path else ""
    blocks, start = text_blocks(path, encoding), ""
    while not start.strip() and len(start) < MAX_LINE_CHARACTERS and (block := next(blocks, "")):
        start += block
    blocks = chain([start], blocks)
    first = next((line for line in LINE_END.split(start) if line.strip()), "")
    is_table = suffix in (".csv", ".tsv")
    if suffix in _JSON_SUFFIXES or (not is_table and _JSON_START.match(start)):
        return json_items(blocks, name, one_document=suffix in ("", ".json"))
    lines = whole_lines(blocks, name)
    if start.startswith("```"):  # A chat program's answer, saved as it came.
        lines = ("\n" if line.startswith("```") else line for line in lines)
    # Excel saves its tab-separated tables as .txt too.
    is_list = suffix == ".txt" and "\t" not in first and not has_known_name(re.split('[,;"]', first))
    if not is_table and (is_list or _RECORD_START.match(first[:1000])):
        return ((f"{name}:{number}", line) for number, line in enumerate(lines, 1) if line.strip())
    return find_table(
        delimited_batches(lines, name, "\t" if suffix == ".tsv" else ",", batch_rows), name, delimited=True
    )


def _polars_columns(frame: Any) -> dict[str, Any]:
    def cells(column: Any) -> Any:  # NumPy's float32 prints as it was written; as a Python float it gains digits.
        return column.to_numpy() if re.fullmatch(r"(List\()*Float32\)*", str(column.dtype)) else column.to_list()

    return {column.name: cells(column) for column in frame.get_columns()}


def _pandas_columns(frame: Any) -> dict[str, Any]:
    if all(name is not None and name not in frame.columns for name in frame.index.names):
        frame = frame.reset_index()
    names = check_names(map(str, frame.columns)).values()
    return {name: frame.iloc[:, at].array for at, name in enumerate(names)}


def _transposed(columns: Mapping[str, Iterable[Any]]) -> Iterator[dict[str, Any]]:
    return (dict(zip(columns, map(plain, cells), strict=True)) for cells in zip(*columns.values(), strict=True))
