"""Writing rows to a file that is either whole or untouched."""

import tempfile
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import IO, Any

from beamwright.errors import InputError
from beamwright.files import replacing
from beamwright.records.carried import carried_json
from beamwright.records.delimited_output import delimited_text
from beamwright.records.parquet import write_parquet
from beamwright.records.spool import Spool
from beamwright.records.workbook import fitting_a_sheet, write_workbook

Rows = Iterable[Mapping[str, Any]]
ColumnBatch = Sequence[Sequence[Any]]  # Some rows, as a sequence of cells for each column.

_SEPARATORS = {".csv": ",", ".tsv": "\t"}


def write_rows(path: str | Path, rows: Rows) -> None:
    """Write rows in the format that the suffix names. Their keys may differ."""
    path = Path(path)
    writer = _WRITERS.get(path.suffix.lower())
    if writer is None:
        raise InputError(f"cannot write {path}: its name must end in one of {', '.join(_WRITERS)}")
    with replacing(path) as scratch:
        writer(scratch, rows)


def write_table(path: Path, header: Sequence[str], batches: Iterable[ColumnBatch]) -> None:
    """`write_rows` for a table whose columns are known beforehand. It is much faster for CSV and TSV."""
    if separator := _SEPARATORS.get(path.suffix.lower()):
        with replacing(path) as scratch:
            _write_columns(scratch, header, batches, separator)
    else:
        rows = (cells for columns in batches for cells in zip(*columns, strict=True))
        write_rows(path, (dict(zip(header, cells, strict=True)) for cells in rows))


def _create(path: Path) -> IO[str]:
    return path.open("w", encoding="utf-8", errors="backslashreplace", newline="")


def _write_json_lines(path: Path, rows: Rows) -> None:
    with _create(path) as file:
        file.writelines(carried_json(row) + "\n" for row in rows)


def _write_json(path: Path, rows: Rows) -> None:
    with _create(path) as file:
        file.write("[")
        file.writelines(("," if number else "") + "\n" + carried_json(row) for number, row in enumerate(rows))
        file.write("\n]\n")


@contextmanager
def _spooled(path: Path, rows: Rows) -> Iterator[tuple[list[str], Spool]]:
    """The header and the rows. These wait on disk, as the last may add a column."""
    header: dict[str, Any] = {}
    with tempfile.TemporaryFile(dir=path.parent) as file:
        spool = Spool(file)
        for row in rows:
            header.update(row)
            spool.add(row)
        yield list(header), spool


def _write_delimited(path: Path, rows: Rows, separator: str) -> None:
    with _spooled(path, rows) as (header, spool):
        batches = ([[row.get(name) for row in batch] for name in header] for batch in spool.batches())
        _write_columns(path, header, batches, separator)


def _write_columns(path: Path, header: Sequence[str], batches: Iterable[ColumnBatch], separator: str) -> None:
    with _create(path) as file:
        file.write(delimited_text([[str(name)] for name in header], separator))
        for columns in batches:
            file.write(delimited_text(columns, separator))


def _write_workbook(path: Path, rows: Rows) -> None:
    with _spooled(path, fitting_a_sheet(rows)) as (header, spool):
        write_workbook(path, header, (list(map(row.get, header)) for row in spool))


def _write_parquet(path: Path, rows: Rows) -> None:
    with _spooled(path, rows) as (header, spool):
        write_parquet(path, header, spool)


_WRITERS: dict[str, Callable[[Path, Rows], None]] = {
    **{suffix: partial(_write_delimited, separator=separator) for suffix, separator in _SEPARATORS.items()},
    ".xlsx": _write_workbook,
    ".json": _write_json,
    ".jsonl": _write_json_lines,
    ".parquet": _write_parquet,
}
WRITABLE = frozenset(_WRITERS)
