from datetime import date, datetime, timedelta
from decimal import Decimal

import numpy as np
import pandas as pd
import polars as pl
import pytest

from beamwright.errors import InputError
from beamwright.limits import MAX_CELL_CHARACTERS, MAX_COLUMNS
from beamwright.records import Row, as_row, as_rows, group_references, parse_record


@pytest.mark.parametrize(
    ("cell", "values"),
    [
        (True, ["yes"]),
        (np.False_, ["no"]),
        (4.0, ["4"]),
        (0, ["0"]),
        (0.1 + 0.2, ["0.3"]),
        (1e-7, ["0.0000001"]),
        (np.float32(19.9), ["19.9"]),
        (Decimal("19.90"), ["19.90"]),
        (Decimal("19.900000000000000000"), ["19.9"]),
        (Decimal("0E-18"), ["0"]),
        (Decimal("1E+3"), ["1000"]),
        (np.float32([19.99, 2]), ["19.99", "2"]),
        (timedelta(hours=26, minutes=5), ["26:05:00"]),
        (np.timedelta64(90 * 10**9, "ns"), ["0:01:30"]),
        (pd.Period("2024Q1"), ["2024Q1"]),
        ("Zoë".encode(), ["Zoë"]),
        (b"\x89PNG\r\n", []),
        ("4.0", ["4.0"]),
        (" 007 ", ["007"]),
        ("None", ["None"]),
        (date(2024, 3, 1), ["2024-03-01"]),
        (pd.Timestamp("2024-03-01"), ["2024-03-01"]),
        (np.datetime64("2024-03-01T00:00", "ns"), ["2024-03-01"]),
        (datetime(2024, 3, 1, 9, 30), ["2024-03-01 09:30:00"]),
        (["a", None, 2.0], ["a", "2"]),
        (np.array(["a", "b"]), ["a", "b"]),
        ('["a, b", 19.90]', ["a, b", "19.90"]),
        ("['a', \"jo's\"]", ["a", "jo's"]),
        ("[new]", ["[new]"]),
        ("[...]", ["[...]"]),
        ("{1, 2}", ["{1, 2}"]),
        ("a\x00", ["a"]),
        *[(absent, []) for absent in (None, float("nan"), pd.NA, pd.NaT, "", "  ", [], "[]", "#N/A")],
    ],
)
def test_what_a_cell_says(cell, values):
    assert [fact.value for fact in as_row({"x": cell}).record.facts] == values


@pytest.mark.parametrize(
    ("columns", "record", "references"),
    [
        ({"Act": "inform", "name": "A", "Description": "Hi."}, "inform(name[A])", ("Hi.",)),
        ({"act": "goodbye", "name": ""}, "goodbye()", ()),
        ({"dialogue_act": "inform(name=A)", "text": ["a", "b"]}, "inform(name[A])", ("a", "b")),
        ({"MR": "name[A]", "id": 7, "text": "ours", "ref": "theirs"}, "name[A]", ("theirs",)),
        ({"output": "20 W", "description": "Strong."}, "output[20 W]", ("Strong.",)),
        ({"name": "A", "size": {"width": 3, "unit": "cm"}}, "name[A], size.width[3], size.unit[cm]", ()),
        ({"triples": ["a | b | c", ["d", "e", 4.0]], "id": 1}, "a | b | c && d | e | 4", ()),
        ({"triples": [{"subject": "a", "predicate": "b", "object": "c"}]}, "a | b | c", ()),
    ],
)
def test_what_each_column_gives(columns, record, references):
    assert as_row(columns, "here") == Row(parse_record(record), references, columns, "here")


def test_the_text_column_can_be_named():
    row = as_row({"Reference": "SKU-1", "Sales Copy": "Hi."}, text_column="sales_copy")
    assert (str(row.record), row.references) == ("Reference[SKU-1]", ("Hi.",))
    with pytest.raises(InputError, match="no column 'copy' among 'name'"):
        as_row({"name": "A"}, text_column="copy")


def nested(depth):
    return {"x": nested(depth - 1)} if depth else "value"


@pytest.mark.parametrize(
    ("item", "cause"),
    [
        ({"Reference": "SKU-1", "Description": "Hi."}, "both 'Reference' and 'Description'"),
        ({"Eat Type": "pub", "eat_type": "bar"}, "'Eat Type' and 'eat_type' have the same name"),
        ({"mr": "", "ref": "Hi."}, "no facts"),
        ({"triples": [["a", "b"]]}, "a subject, a predicate and an object"),
        (nested(20), "nested more than 10"),
        ({"mr": "a[b]", "carried": nested(20)}, "nested more than 10"),
        ({"x": "a" * (MAX_CELL_CHARACTERS + 1)}, "a cell may have"),
        ({"x": [1] * (MAX_COLUMNS + 1)}, "a row may have"),
        (7, "not int"),
    ],
)
def test_bad_rows_name_cause_and_place(item, cause):
    with pytest.raises(InputError, match=f"^here: .*{cause}"):
        as_row(item, "here")


def test_wide_tables_and_long_notes_are_read():
    assert len(as_row({f"c{number}": "x" * 5000 for number in range(500)}).record.facts) == 500


def records(items):
    return [str(row.record) for row in as_rows(items)]


def test_rows_from_python_objects(tmp_path):
    record = parse_record("a[1]")
    assert records(["a[1]", {"a": 1}, record, Row(record)]) == ["a[1]"] * 4
    assert records("a[1]") == records({"a": 1}) == records(record) == ["a[1]"]
    (tmp_path / "t.csv").write_text("a\n1\n")
    assert records(tmp_path / "t.csv") == records(str(tmp_path / "t.csv")) == ["a[1]"]


def test_rows_are_made_lazily():
    rows = as_rows(iter(["a[1]", "broken["]))
    assert next(rows).place == "record 1"
    with pytest.raises(InputError, match=r"^record 2: "):
        next(rows)


def test_data_frames():
    frame = pd.DataFrame({"name": ["A", "B"], "ports": [4, None], "kg": np.float32([1.1, 2]), "new": [True, False]})
    expected = ["name[A], ports[4], kg[1.1], new[yes]", "name[B], kg[2], new[no]"]
    assert records(frame) == records(frame.set_index("name")) == records(frame.convert_dtypes()) == expected
    assert records(pl.DataFrame({name: frame[name].to_numpy() for name in frame if name != "name"})) == [
        record.split(", ", 1)[1] for record in expected
    ]


def test_references_are_grouped_in_order():
    rows = as_rows({"mr": mr, "ref": ref} for mr, ref in [("a[2]", "x"), ("a[1]", ""), ("a[2]", "y")])
    assert [(str(record), texts) for record, texts in group_references(rows).items()] == [
        ("a[2]", ["x", "y"]),
        ("a[1]", []),
    ]


def test_a_known_slot_is_never_taken_for_the_text():
    (row,) = as_rows({"Reference": "SKU-1", "Output": "20 W"}, slots=frozenset({"reference", "output"}))
    assert (str(row.record), row.references) == ("Reference[SKU-1], Output[20 W]", ())
