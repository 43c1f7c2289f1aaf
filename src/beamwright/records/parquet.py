"""Reading and writing Parquet. A row remembers its Arrow batch, so that carried columns never pass through Python."""

import json
from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import chain, groupby, islice, starmap
from pathlib import Path
from typing import Any

from beamwright.errors import InputError, import_extra
from beamwright.records.carried import carried_text, stored
from beamwright.records.cells import cell_text, plain
from beamwright.records.record import BATCH_ROWS, ArrowRow
from beamwright.records.rows import check_names
from beamwright.records.spool import Spool

_BATCHES_IN_A_ROW_GROUP = 16
_PANDAS_INDEX = "__index_level_"  # How pandas names an unnamed index, which is carried but holds no fact.


def parquet_items(path: Path) -> Iterator[tuple[str, ArrowRow]]:
    rows = (row for batch, columns in parquet_batches(path, BATCH_ROWS) for row in _rows(batch, columns))
    return ((f"{path}, row {number}", row) for number, row in enumerate(rows, 1))


def parquet_batches(path: Path, size: int) -> Iterator[tuple[Any, dict[str, list[Any]]]]:
    """Each Arrow batch, with its `plain_columns`."""
    arrow, parquet = import_extra("pyarrow", "parquet"), import_extra("pyarrow.parquet", "parquet")
    try:
        with path.open("rb") as binary:
            batches = parquet.ParquetFile(binary).iter_batches(batch_size=size)
            yield from ((batch, plain_columns(batch)) for batch in batches)
    except InputError as error:
        raise InputError.at(str(path), str(error)) from None
    except (arrow.ArrowException, UnicodeError) as error:
        raise InputError(f"{path}: not a readable Parquet file ({str(error).splitlines()[0]})") from None


def plain_columns(batch: Any) -> dict[str, list[Any]]:
    """An Arrow batch's columns in Python's own types."""
    check_names(batch.schema.names)
    return {
        field.name: _plain_values(field, column)
        for field, column in zip(batch.schema, batch.columns, strict=True)
        if not field.name.startswith(_PANDAS_INDEX)
    }


def _rows(batch: Any, columns: Mapping[str, list[Any]]) -> Iterator[ArrowRow]:
    for index, cells in enumerate(zip(*columns.values(), strict=True)):
        yield ArrowRow.of(zip(columns, cells, strict=True), batch, index)


def _plain_values(field: Any, column: Any) -> list[Any]:
    import pyarrow

    if field.type in (pyarrow.string(), pyarrow.large_string()) or pyarrow.types.is_integer(field.type):
        values = column.to_pylist()
    elif field.type == pyarrow.float64():
        values = list(map(plain, column.to_pylist()))
    else:
        values = list(map(_plain_value, column))
    frequency = _period_frequency(field)
    if frequency is None:
        return values
    try:
        from pandas import Period  # Only pandas knows how it counts weeks, quarters and the like.
    except ModuleNotFoundError:
        raise InputError(f"the column '{field.name}' holds periods of pandas: install pandas to read it") from None
    return [None if ordinal is None else str(Period(ordinal=ordinal, freq=frequency)) for ordinal in values]


def _plain_value(scalar: Any) -> Any:
    import numpy
    import pyarrow

    if not scalar.is_valid:
        return None
    match scalar:
        case pyarrow.DictionaryScalar():
            return _plain_value(scalar.value)
        case pyarrow.ExtensionScalar() if scalar.type.extension_name.startswith("pandas."):
            return _plain_value(scalar.value)
        case pyarrow.MapScalar():
            return {cell_text(_plain_value(pair[0])): _plain_value(pair[1]) for pair in scalar.values}
        case pyarrow.StructScalar():
            return {name: _plain_value(item) for name, item in scalar.items()}
        case pyarrow.ListScalar():
            return list(map(_plain_value, scalar.values))
        case pyarrow.FloatScalar():
            return plain(numpy.float32(scalar.as_py()))
        case pyarrow.HalfFloatScalar():
            return plain(numpy.float16(scalar.as_py()))
    try:
        return plain(scalar.as_py())
    except ValueError, OverflowError:  # Python has no nanoseconds, and no year 10000.
        unit = scalar.type.unit if isinstance(scalar, pyarrow.DurationScalar) else ""
        return scalar.cast(pyarrow.string()).as_py() + unit


def _period_frequency(field: Any) -> str | None:
    """An extension type stays in the field's metadata until pandas has registered it."""
    metadata = field.metadata or {}
    if metadata.get(b"ARROW:extension:name") == b"pandas.period":
        return str(json.loads(metadata[b"ARROW:extension:metadata"])["freq"])
    return field.type.freq if getattr(field.type, "extension_name", None) == "pandas.period" else None


def write_parquet(path: Path, header: Sequence[str], rows: Spool) -> None:
    """Rows from Parquet files of one schema keep it. Any other column gets the type that holds it exactly, or text."""
    arrow, parquet = import_extra("pyarrow", "parquet"), import_extra("pyarrow.parquet", "parquet")
    carried = _common_schema(rows)
    schema = carried or arrow.schema([])
    added = _column_types([name for name in header if name not in schema.names], rows)
    for name, kind in added.items():
        schema = schema.append(arrow.field(name, kind or arrow.string()))

    def table(batch: list[Any]) -> Any:
        own = arrow.Table.from_batches(_origins(batch)).columns if carried else []
        others = [_array(name, [row.get(name) for row in batch], kind) for name, kind in added.items()]
        return arrow.Table.from_arrays([*own, *others], schema=schema)

    _write_groups(parquet.ParquetWriter(path, schema), map(table, rows.batches()))


def write_extended(path: Path, batches: Iterator[tuple[Any, Mapping[str, list[Any]]]]) -> None:
    """Write the Arrow batches of one file, each with more columns, whose types their first values show."""
    arrow, parquet = import_extra("pyarrow", "parquet"), import_extra("pyarrow.parquet", "parquet")

    def table(batch: Any, added: Mapping[str, list[Any]]) -> Any:
        extended = arrow.Table.from_batches([batch])
        for name, cells in added.items():
            extended = extended.append_column(name, arrow.array(cells))
        return extended

    tables = starmap(table, batches)
    first = next(tables)
    _write_groups(parquet.ParquetWriter(path, first.schema), chain([first], tables))


def _write_groups(writer: Any, tables: Iterator[Any]) -> None:
    import pyarrow

    with writer:
        while group := list(islice(tables, _BATCHES_IN_A_ROW_GROUP)):
            writer.write_table(pyarrow.concat_tables(group))


def _common_schema(rows: Spool) -> Any:
    schema = None
    for batch in rows.batches():
        if not all(isinstance(row, ArrowRow) for row in batch):
            return None
        for origin in _origins(batch):
            schema = schema or origin.schema
            if not schema.equals(origin.schema):
                return None
    return schema


def _origins(rows: Sequence[ArrowRow]) -> Iterator[Any]:
    """The rows as slices of the batches that they came from."""
    for _, run in groupby(enumerate(rows), key=lambda pair: (id(pair[1].batch), pair[1].index - pair[0])):
        first, *others = (row for _, row in run)
        yield first.batch.slice(first.index, 1 + len(others))


def _column_types(names: Iterable[str], rows: Spool) -> dict[str, Any]:
    """Each column's Arrow type, or None where only text can hold it."""
    import pyarrow

    types = dict.fromkeys(names, pyarrow.null())
    for batch in rows.batches():
        for name, kind in types.items():
            types[name] = kind and _widened(kind, [_nested(row.get(name)) for row in batch])
    return {name: None if kind == pyarrow.null() else kind for name, kind in types.items()}


def _widened(kind: Any, values: list[Any]) -> Any:
    """A type that holds both `kind` and these values, if there is one. Arrow itself would make a date of a time."""
    import pyarrow

    held = set(map(type, values)) - {type(None)}
    try:
        array = pyarrow.array(values)
        schemas = [pyarrow.schema([("column", own)]) for own in (kind, array.type)]
        wider = pyarrow.unify_schemas(schemas, promote_options="permissive").field(0).type
    except pyarrow.ArrowException, OverflowError, TypeError, ValueError:
        return None
    if held <= {list} or held <= {dict}:
        is_exact = "struct<>" not in str(array.type) and array.to_pylist() == values  # Parquet has no empty struct.
    else:
        is_exact = len(held) == 1 or held == {int, float}
    return wider if is_exact else None


def _array(name: str, cells: list[Any], kind: Any) -> Any:
    import pyarrow

    if kind is None:
        texts = (None if stored(cell) is None else carried_text(cell) for cell in cells)
        return pyarrow.array([text and text.encode(errors="backslashreplace") for text in texts], pyarrow.string())
    try:
        return pyarrow.array(list(map(_nested, cells)), kind)
    except pyarrow.ArrowException, TypeError:  # Fractions in one batch, and integers past 2**53 in another.
        raise InputError(f"no Parquet type holds the column '{name}' exactly: write .jsonl") from None


def _nested(cell: Any) -> Any:
    """The stored value, also of everything inside it."""
    value = stored(cell)
    if isinstance(value, list):
        return list(map(_nested, value))
    return {str(key): _nested(item) for key, item in value.items()} if isinstance(value, Mapping) else value
