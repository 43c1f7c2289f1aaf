"""Filling by shape must give exactly what wording each row gives."""

import json
import random
from datetime import date
from decimal import Decimal

import pandas
import polars
import pytest

from beamwright import InputError
from beamwright.generator import cell_classes
from beamwright.records import read_rows, write_rows

BOOK = """\
columns = ["name", "kind", "new", "old", "doors", "floor", "tags", "open", "since"]
phrase = [
    { text = "The {name} is a {kind} shop." },
    { text = "Visit {name}.", cost = 2 },
    { text = "{kind} is its trade {{really}}.", cost = 2 },
    { text = "It fell from £{old} to £{new}.", when = "new is below old" },
    { text = "It stays at £{new}.", when = "new is equal to old", says = "old" },
    { text = "It asks £{new}." },
    { text = "It asked {old}p." },
    { text = "It has {doors} doors on the {floor}th floor.", when = "doors is below 50" },
    { text = "It has many doors.", when = "doors is at least 50", says = "doors" },
    { text = "It is on floor {floor}." },
    { text = "{name}'s tag is {tags}.", when = "tags has at most one value" },
    { text = "Its tags are {tags}.", when = "tags has several values" },
    { text = "It is open.", when = "open is yes" },
    { text = "", when = "open is no" },
    { text = "It dates from {since}." },
]
column = { new = { thousands = ",", decimals = 2 }, since = { date = "d MMMM y" }, kind = { lower = true } }
"""
NAMES = [
    "The Mill",
    "the mill",
    "Ash Labs",
    "Acme Inc.",
    "Wow!",
    "N/A",
    " Elm ",
    "a\nb",
    "{0} %s",
    "#N/A",
    "iPod",
    "明湖居",
]
CELLS = {
    "kind": ["oven", "Iron", "SIM", "gift shop", "a la carte", "8-port", "none", "yes", "Gift Shop", ""],
    "new": ["5", "4500", "-40", "£7", "4.0", "USD 3", "1200.5", "", 5, 4.5, Decimal("1.50")],
    "old": ["5", "4500", "12p", "$3", "-1", "", 4500.0],
    "doors": ["1", "2", "60", "one", "", 1, 1.0, True],
    "floor": ["1", "2", "11", "23", "3rd"],
    "tags": ["x", '["x", "y"]', ["x", "y", "z"], [], "", None],
    "open": ["yes", "N", True, 0, "maybe", ""],
    "since": ["2024-03-05", "03/04/2024", date(2020, 1, 2), ""],
}


def rows(count, columns=tuple(CELLS), seed=0):
    draw = random.Random(seed)
    names = (draw.choice(NAMES) if draw.random() < 0.4 else f"Shop {number}" for number in range(count))
    return [{"name": name, "note": "=1", **{key: draw.choice(CELLS[key]) for key in columns}} for name in names]


def by_row(generator, table, **options):
    results = [result.columns() for result in generator.generate(table, **options)]
    return {name: [result[name] for result in results] for name in results[0]}


@pytest.mark.parametrize("columns", [("kind",), ("new", "old"), ("doors", "floor", "open"), ("tags", "since")])
@pytest.mark.parametrize("memory", [8, 1 << 12])
def test_any_cell_is_said_as_it_is_row_by_row(book, monkeypatch, columns, memory):
    monkeypatch.setattr(cell_classes, "FEW_CELLS", memory)
    monkeypatch.setattr(cell_classes, "MOST_CELLS", 2 * memory)
    monkeypatch.setattr("beamwright.records.blocks.BATCH_ROWS", 40)
    generator, table = book(BOOK), rows(400, columns, seed=memory)
    assert generator.columns(table) == by_row(generator, table)


@pytest.mark.parametrize("options", [{}, {"avoid": ["price is", "1750"], "max_chars": 120}])
def test_a_trained_model_fills_as_it_words(model, products, options):
    table = [*products, *(row | {"name": f"Oak {at}", "colour": "amber"} for at, row in enumerate(products[:60]))]
    assert model.columns(table, **options) == by_row(model, table, **options)


def test_a_network_fills_as_it_words(bundled):
    draw, names = random.Random(0), ["Zizzi", "The Mill", "Wok This Way!", "Oak Labs"]
    table = [{"name": draw.choice(names), "near": f"Gate {at}", "familyFriendly": at % 2 == 0} for at in range(30)]
    assert bundled.columns(table) == by_row(bundled, table)


def test_one_row_of_each_shape_is_checked(book, monkeypatch):
    generator, checked = book(BOOK), []
    check = generator.checker.check
    monkeypatch.setattr(
        generator.checker, "check", lambda records, texts: checked.extend(texts) or check(records, texts)
    )
    table = [{"name": f"Shop {at}", "kind": "oven" if at % 2 else "toy"} for at in range(3000)]
    assert generator.columns(table)["text"][2999] == "The Shop 2999 is an oven shop."
    assert checked == ["The Shop 0 is a toy shop."]


@pytest.mark.parametrize("library", [pandas, polars])
def test_data_frames_keep_their_types(book, library):
    frame = library.DataFrame({"name": ["Ash", None, "Elm"], "new": [4.5, 2.0, None], "open": [True, False, True]})
    assert book(BOOK).columns(frame) == by_row(book(BOOK), frame)


@pytest.mark.parametrize(
    ("source", "target"), [("csv", "csv"), ("parquet", "parquet"), ("jsonl", "tsv"), ("csv", "jsonl"), ("csv", "txt")]
)
def test_a_large_job_writes_what_a_small_one_would(book, command, tmp_path, monkeypatch, source, target):
    book(BOOK)
    table = [row | {"way": "own"} for row in rows(150, ("kind",))]
    write_rows(tmp_path / f"in.{source}", table + [{"name": "Last", "faithful": "own"}] * (source == "jsonl"))
    reports = []
    for name, fewest in (("filled", 100), ("worded", 10_000)):
        monkeypatch.setattr("beamwright.generator.filling.FEWEST_ROWS", fewest)
        output = tmp_path / f"{name}.{target}"
        reports.append(command("generate", tmp_path / f"in.{source}", "-m", tmp_path / "book.toml", "-o", output))
    filled, worded = tmp_path / f"filled.{target}", tmp_path / f"worded.{target}"
    assert reports[0] == reports[1] and reports[0][0] == 0
    if target == "parquet":
        assert [row.columns for row in read_rows(filled)] == [row.columns for row in read_rows(worded)]
    else:
        assert filled.read_bytes() == worded.read_bytes()


def test_a_bad_row_late_in_a_large_table_is_named_and_nothing_is_written(book, command, tmp_path):
    book(BOOK)
    lines = [json.dumps({"name": "x" * 2000 if at == 9000 else f"Shop {at}"}) for at in range(9500)]
    (tmp_path / "in.jsonl").write_text("\n".join(lines))
    status, output, errors = command("generate", tmp_path / "in.jsonl", "-m", tmp_path / "book.toml")
    assert (status, output) == (2, "") and "in.jsonl:9001: 'name' has 2000 characters" in errors


def test_a_table_must_have_the_columns_of_a_book_that_lists_none(book):
    with pytest.raises(InputError, match=r"book.toml:2: the data has no column 'cost'"):
        book('[[phrase]]\ntext = "{name} costs {cost}."').columns(pandas.DataFrame({"name": ["Ash"], "price": [3]}))
