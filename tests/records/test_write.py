import csv
import json
from datetime import date

import numpy as np
import openpyxl
import pytest
from hypothesis import given
from hypothesis import strategies as st

from beamwright.errors import InputError
from beamwright.records import WRITABLE, as_row, read_rows, write_rows
from beamwright.records.delimited_output import needs_guard
from beamwright.records.write import write_table

FORMULAS = ["=1+1", "+A1", "-A1", "@SUM(A1)", " =1", "\t=1", "'=1", "-1+1"]
every_format = pytest.mark.parametrize("suffix", sorted(WRITABLE))


@every_format
def test_rows_with_differing_keys_read_back(tmp_path, suffix):
    rows = [
        {"name": "Café\n🍕", "code": "007", "price": -4.5, "tags": ["a, b", "c"], "day": date(2024, 3, 1)},
        {"name": "B", "code": 2**70, "price": np.float32("nan"), "size": {"w": 3}, "text": ["One.", "Two."]},
    ]
    write_rows(tmp_path / f"t{suffix}", iter(rows))
    read = [(row.record, row.references) for row in read_rows(tmp_path / f"t{suffix}")]
    assert read == [(row.record, row.references) for row in map(as_row, rows)]
    assert [path.name for path in tmp_path.iterdir()] == [f"t{suffix}"]


@every_format
def test_text_comes_back_as_it_was(tmp_path, suffix):
    texts = [*FORMULAS, "'", "'a'", " a", 'a"b', "a\r\nb", "a\x0bb", "_x000D_", "#N/A", "a;=1", "-5"]
    write_rows(tmp_path / f"t{suffix}", ({"id": "i", "=x": text} for text in texts))
    assert [row.columns["=x"] for row in read_rows(tmp_path / f"t{suffix}")] == texts


@given(st.lists(st.tuples(*[st.text("a=-'\" ,;\t\r\n1", max_size=6)] * 2), min_size=1, max_size=4), st.booleans())
def test_any_delimited_text_comes_back(tmp_path_factory, pairs, tabs):
    path = tmp_path_factory.getbasetemp() / ("t.tsv" if tabs else "t.csv")
    rows = [{"id": "i", "a": a, "b": b} for a, b in pairs]
    write_rows(path, rows)
    assert [row.columns for row in read_rows(path)] == rows
    with path.open(newline="") as file:
        standard = list(csv.reader(file, delimiter="\t" if tabs else ",", strict=True))[1:]
    assert standard == [["'" * needs_guard(text) + text for text in row.values()] for row in rows]


@every_format
def test_a_table_written_by_columns_is_the_same(tmp_path, suffix):
    header, batches = ["a", "b"], [[("x", "=y"), (1.5, None)], [("z",), (True,)]]
    write_table(tmp_path / f"t{suffix}", header, iter(batches))
    write_rows(tmp_path / f"u{suffix}", [{"a": "x", "b": 1.5}, {"a": "=y", "b": None}, {"a": "z", "b": True}])
    by_columns, by_rows = ([row.columns for row in read_rows(tmp_path / f"{name}{suffix}")] for name in "tu")
    assert by_columns == by_rows and len(by_rows) == 3


def test_text_never_becomes_a_formula(tmp_path):
    rows = [{"=x": text} for text in [*FORMULAS, "-5", -2.5]]
    write_rows(tmp_path / "t.csv", rows)
    with (tmp_path / "t.csv").open(newline="") as file:
        assert [cell for (cell,) in csv.reader(file)] == ["'=x", *("'" + text for text in FORMULAS), "-5", "-2.5"]
    write_rows(tmp_path / "t.xlsx", rows)
    assert [cell.data_type for cell in openpyxl.load_workbook(tmp_path / "t.xlsx").active["A"]] == ["s"] * 10 + ["n"]


def test_json_is_standard(tmp_path):
    write_rows(tmp_path / "t.json", [{"a": float("nan"), "b": date(2024, 3, 1), "c": (np.int64(1),)}])
    assert json.loads((tmp_path / "t.json").read_text()) == [{"a": None, "b": "2024-03-01", "c": [1]}]


@every_format
def test_a_failure_leaves_the_old_file(tmp_path, suffix):
    def rows():
        yield {"a": 1}
        raise InputError("bad row")

    path = tmp_path / f"t{suffix}"
    path.write_text("old")
    with pytest.raises(InputError, match="bad row"):
        write_rows(path, rows())
    assert path.read_text() == "old" and list(tmp_path.iterdir()) == [path]


@pytest.mark.parametrize(("name", "cause"), [("t.doc", "must end in"), ("missing/t.csv", "No such file")])
def test_a_bad_path_is_refused_before_any_row_is_made(tmp_path, name, cause):
    rows = iter([{"a": 1}])
    with pytest.raises(InputError, match=cause):
        write_rows(tmp_path / name, rows)
    assert list(rows) == [{"a": 1}]


def test_a_workbook_never_cuts_text_short(tmp_path):
    with pytest.raises(InputError, match="row 1 does not fit"):
        write_rows(tmp_path / "t.xlsx", [{"a": "x" * 40_000}])
