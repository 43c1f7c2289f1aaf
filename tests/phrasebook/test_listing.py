"""`phrases`, which lists a model's wording, and `compare`, which shows what an edit changed."""

import json
import re

from beamwright import Generator
from beamwright.records import write_rows


def test_a_listed_book_says_the_rows_as_its_model_does(model, products, command, tmp_path):
    write_rows(tmp_path / "rows.csv", products)
    status, _, report = command("phrases", tmp_path / "rows.csv", "-m", model.folder, "-o", tmp_path / "book.toml")
    text = (tmp_path / "book.toml").read_text("utf-8")
    counts = [int(count) for count in re.findall(r"^# (\d+) rows?, such as: \w", text, re.MULTILINE)]
    assert status == 0 and "say 240 of 240 rows" in report
    assert counts == sorted(counts, reverse=True) and text.count("[[phrase]]") <= 60
    assert 'when = "cordless is no"' in text and "supplier" not in text
    assert Generator.load(tmp_path / "book.toml").columns(products) == model.columns(products)


def test_listing_again_adds_only_what_is_missing_and_keeps_edits(model, products, command, tmp_path):
    path, first = tmp_path / "book.toml", [row for row in products if row["cordless"] != "yes" and row["colour"]]
    write_rows(tmp_path / "first.csv", first)
    write_rows(tmp_path / "all.csv", products)
    command("phrases", tmp_path / "first.csv", "-m", model.folder, "-o", path)
    edited = re.sub(
        r'text = "[^"{]*"\nwhen = "cordless is no"',
        'text = "Plug it in."  # mine\nwhen = "cordless is no"',
        path.read_text("utf-8"),
    )
    path.write_text(edited, "utf-8")
    before = Generator.load(path).columns(products)
    assert "Plug it in." in "".join(before["text"]) and not all(before["faithful"])

    command("phrases", tmp_path / "all.csv", "-m", model.folder, "-o", path)
    grown, after = path.read_text("utf-8"), Generator.load(path).columns(products)
    assert grown.startswith(edited) and "cordless is no" not in grown.removeprefix(edited) and all(after["faithful"])
    assert all(old == new for old, new, ok in zip(before["text"], after["text"], before["faithful"], strict=True) if ok)
    command("phrases", tmp_path / "all.csv", "-m", model.folder, "-o", path)
    assert path.read_text("utf-8") == grown


def test_a_networks_sentences_keep_their_conditions(bundled, command, tmp_path):
    rows = [
        {"name": "Zizzi", "eatType": "pub", "near": "Aromi", "familyFriendly": answer, "customer rating": rating}
        for answer in ("yes", "no")
        for rating in ("low", "5 out of 5")
    ]
    write_rows(tmp_path / "rows.jsonl", rows)
    assert command("phrases", tmp_path / "rows.jsonl", "-o", tmp_path / "book.toml")[0] == 0
    others = [row | {"name": "Oak", "near": "The Mill"} for row in rows]
    results = Generator.load(tmp_path / "book.toml").generate([*others, others[0] | {"customer rating": "high"}])
    assert [result.faithful for result in results] == [True] * 4 + [False]
    assert all(verdict.faithful for verdict in bundled.check(others, [result.text for result in results[:4]]))


def test_compare_groups_changed_rows_by_the_change_of_wording(command, tmp_path):
    def row(number, kind, wording, price=1200, faithful=True):
        text = f"Item {number} is {'an' if kind == 'oven' else 'a'} {kind}. {wording} £{price:,}."
        return {"id": f"Item {number}", "kind": kind, "price": price, "text": text, "faithful": faithful}

    old = [row(1, "oven", "It costs"), row(2, "fan", "It costs", 7), row(3, "fan", "Pay"), row(4, "fan", "Pay")]
    new = [row(5, "fan", "Pay"), row(3, "fan", "Pay", 9, False), row(2, "fan", "Just", 7), row(1, "oven", "Just")]
    write_rows(tmp_path / "old.csv", old)
    write_rows(tmp_path / "new.jsonl", new)
    status, output, _ = command("compare", tmp_path / "old.csv", tmp_path / "new.jsonl")
    assert status == 0 and output.startswith('3 of 3 texts changed.\n\n2 rows: "It costs" -> "Just"\n')
    found = json.loads(command("compare", tmp_path / "old.csv", tmp_path / "new.jsonl", "--json")[1])
    assert [(one["old"], one["new"], one["count"]) for one in found["groups"]] == [("It costs", "Just", 2), ("", "", 1)]
    assert [found[key][0][-2:] for key in ("added", "removed", "no_longer_faithful")] == [":1", ":5", ":2"]
