"""For any typed table, the output less our columns equals the input."""

import csv
import json
import subprocess
import sys
from datetime import datetime, time, timedelta
from decimal import Decimal

import openpyxl
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from beamwright.generator.jobs import with_columns
from beamwright.records import read_rows, write_rows

TEXT = st.text("aé=' ,\"\t\n1-", max_size=5)
INT64 = st.integers(-(2**63), 2**63 - 1)
NANOSECONDS = st.integers(-(2**62), 2**62)
ARROW_LEAVES = [
    (pa.string(), TEXT),
    (pa.large_string(), TEXT),
    (pa.binary(), st.binary(max_size=4)),
    (pa.bool_(), st.booleans()),
    (pa.int8(), st.integers(-128, 127)),
    (pa.int64(), INT64),
    (pa.uint64(), st.integers(0, 2**64 - 1)),
    (pa.float32(), st.floats(width=32, allow_nan=False)),
    (pa.float64(), st.floats(allow_nan=False)),
    (pa.decimal128(38, 18), st.integers(-(10**27), 10**27).map(lambda units: Decimal(units).scaleb(-18))),
    (pa.date32(), st.integers(-(10**6), 10**7)),
    (pa.timestamp("ns"), NANOSECONDS),
    (pa.timestamp("us", "Europe/Paris"), st.integers(0, 10**16)),
    (pa.duration("ns"), NANOSECONDS),
    (pa.time64("us"), st.times()),
    (pa.null(), st.none()),
]


def nestings(inner):
    def forms(kind, values):
        values = values | st.none()
        return st.sampled_from(
            [
                (pa.list_(kind), st.lists(values, max_size=2)),
                (pa.struct({"a": kind}), st.fixed_dictionaries({"a": values})),
                (pa.map_(pa.string(), kind), st.dictionaries(TEXT, values, max_size=2).map(lambda d: [*d.items()])),
            ]
        )

    return inner.flatmap(lambda typed: forms(*typed))


@st.composite
def arrow_tables(draw):
    size = draw(st.integers(1, 3))
    types = draw(st.lists(st.recursive(st.sampled_from(ARROW_LEAVES), nestings, max_leaves=2), min_size=1, max_size=4))
    arrays = [pa.array(draw(st.lists(v | st.none(), min_size=size, max_size=size)), kind) for kind, v in types]
    return pa.table({f"c{at}": array for at, array in enumerate(arrays)})


def carry(source, suffix):
    output = source.with_name("out" + suffix)
    write_rows(output, (with_columns(row, {"text": "Hi.", "faithful": True}) for row in read_rows(source)))
    return output


@settings(max_examples=30)
@given(arrow_tables())
def test_parquet(tmp_path_factory, table):
    pq.write_table(table, source := tmp_path_factory.getbasetemp() / "in.parquet")
    assert pq.read_table(carry(source, ".parquet")).drop(["text", "faithful"]).equals(pq.read_table(source))
    for suffix in (".jsonl", ".csv"):
        assert len(list(read_rows(carry(source, suffix)))) == len(table)


SHEET_CELLS = st.one_of(
    st.tuples(
        st.floats(-1e20, 1e20) | st.integers(-(10**17), 10**17),
        st.sampled_from(["General", "0.00", '"£"#,##0', "0%", "000", "0.00E+00", "#,##0;(#,##0)"]),
    ),
    st.tuples(st.datetimes(datetime(1901, 1, 1)).map(lambda t: t.replace(microsecond=0)), st.just("dd/mm/yyyy h:mm")),
    st.sampled_from([(time(9, 30), "h:mm"), (timedelta(hours=26), "[hh]:mm:ss")]),
    st.tuples(st.booleans() | st.none() | st.sampled_from(["007", " a", "-1", "1e3"]), st.just("General")),
)


def sheet_cells(path):
    rows = openpyxl.load_workbook(path).active.iter_rows(min_row=2, min_col=2, max_col=4)
    return [(cell.value, type(cell.value), cell.number_format) for row in rows for cell in row]


@settings(max_examples=15)
@given(st.lists(st.lists(SHEET_CELLS, min_size=3, max_size=3), min_size=1, max_size=3))
def test_workbook(tmp_path_factory, rows):
    book = openpyxl.Workbook()
    book.active.append(["mr", "a", "b", "c"])
    for number, row in enumerate(rows, 2):
        book.active.cell(number, 1, "name[A]")
        for column, (value, number_format) in enumerate(row, 2):
            book.active.cell(number, column, value).number_format = number_format
    book.save(source := tmp_path_factory.getbasetemp() / "in.xlsx")
    assert sheet_cells(carry(source, ".xlsx")) == sheet_cells(source)
    written = [row[name] for row in json.loads(carry(source, ".json").read_text()) for name in "abc"]
    for value, (original, kind, _) in zip(written, sheet_cells(source), strict=True):
        assert value == original or kind in (datetime, time, timedelta)


JSON_VALUES = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats(allow_nan=False, allow_infinity=False) | TEXT,
    lambda inner: st.lists(inner, max_size=2) | st.dictionaries(st.sampled_from("ab"), inner, max_size=2),
    max_leaves=4,
)


@settings(max_examples=40)
@given(st.lists(JSON_VALUES, min_size=1, max_size=3))
def test_json(tmp_path_factory, values):
    source = tmp_path_factory.getbasetemp() / "in.jsonl"
    source.write_text("".join(json.dumps({"x": value}) + "\n" for value in values))
    assert repr([row["x"] for row in json.loads(carry(source, ".json").read_text())]) == repr(values)
    column = pq.read_table(carry(source, ".parquet"))["x"]
    for written, value in zip(column.to_pylist(), values, strict=True):
        assert written == value or (column.type == pa.string() and json.loads(written) == value)


def test_numbers_that_a_float_cannot_hold(saved):
    source = saved("in.jsonl", '{"x": 12345678901234567.89, "y": 1E+400}\n')
    assert carry(source, ".jsonl").read_text().startswith('{"x": 12345678901234567.89, "y": 1E+400,')


def test_text_gets_a_workbooks_whole_value_and_its_zeros(tmp_path):
    book = openpyxl.Workbook()
    book.active.append(["zip", "price", "cost"])
    for column, (value, number_format) in enumerate([(7, "000"), (19.9, "0.00"), (1234.567, '"£"#,##0')], 1):
        book.active.cell(2, column, value).number_format = number_format
    book.save(source := tmp_path / "in.xlsx")
    assert carry(source, ".csv").read_text().splitlines()[1] == "007,19.90,1234.567,Hi.,true"


def test_what_parquets_types_say_and_carry_as_text(tmp_path):
    columns = {
        "price": pa.array([Decimal("19.9")], pa.decimal128(38, 18)),
        "sizes": pa.array([[{"kg": 19.99}]], pa.list_(pa.struct({"kg": pa.float32()}))),
        "tags": pa.array([[("colour", "red")]], pa.map_(pa.string(), pa.string())),
        "photo": pa.array([b"\x00\xff"]),
        "at": pa.array([0], pa.timestamp("ms", "UTC")),
    }
    pq.write_table(pa.table(columns), source := tmp_path / "in.parquet")
    (row,) = read_rows(source)
    assert str(row.record) == "price[19.9], sizes.kg[19.99], tags.colour[red], at[1970-01-01]"
    assert list(csv.reader(carry(source, ".csv").read_text().splitlines()))[1][:5] == [
        "19.900000000000000000",
        '[{"kg": 19.99}]',
        '{"colour": "red"}',
        "0x00ff",
        "1970-01-01 00:00:00+00:00",
    ]


@pytest.fixture
def frame():
    sizes = pd.Categorical(["S", "L"] * 600, ["S", "M", "L"], ordered=True)
    columns = {
        "mr": "name[Aromi], food[Thai]",
        "size": sizes,
        "month": pd.period_range("2024-03", periods=1200, freq="M"),
    }
    return pd.DataFrame(columns | {"nan": float("nan"), "n": pd.array([1, None] * 600)}, index=[*range(1200, 0, -1)])


def test_the_command_gives_a_data_frame_back(command, frame, tmp_path):
    frame.to_parquet(tmp_path / "in.parquet")
    assert command("generate", tmp_path / "in.parquet", "-o", tmp_path / "out.parquet")[0] == 0
    pd.testing.assert_frame_equal(pd.read_parquet(tmp_path / "out.parquet")[frame.columns], frame)


def test_periods_whether_or_not_pandas_was_imported(frame, tmp_path):
    frame.to_parquet(path := tmp_path / "in.parquet")
    code = "import sys, beamwright.records as r; print(next(r.read_rows(sys.argv[1])).columns['month'])"
    assert subprocess.check_output([sys.executable, "-c", code, path], text=True).strip() == "2024-03"
    assert next(read_rows(path)).columns["month"] == "2024-03"
