"""What a model that is learned from a small table writes, and what its checker makes of other texts."""

import json
import random
import subprocess
import sys

import pytest
from hypothesis import given
from hypothesis import strategies as st

from beamwright import Generator, InputError, train
from beamwright.records import as_row

ITEMS = ["lamp", "oven", "urn", "fan", "iron", "desk"]
EXTRAS = ["case", "cable", "adapter", "manual"]
ROW = {"name": "Zed", "item": "lamp", "maker": "Acme", "plugs": 2, "was": 1500, "now": 1200, "stars": 4.5}


def a(noun):
    return f"{'an' if noun[0] in 'aeiou' else 'a'} {noun}"


def shop_rows(count=120):
    generator = random.Random(0)
    for number in range(count):
        was, now = (generator.randrange(900, 3000, 50) for _ in range(2))
        row = {
            "name": f"Model{number}",
            "item": generator.choice(ITEMS),
            "maker": f"Firm{number}",
            "plugs": generator.randint(1, 6),
            "extras": generator.sample(EXTRAS, generator.randint(1, 2)),
            "was": was,
            "now": now + 25,
            "stars": generator.randint(2, 10) / 2,
            "boxed": generator.choice(["yes", "no"]),
        }
        row["clearance"] = "dump" if row["now"] < was else "keep"
        sentences = [
            f"{row['name']} is {a(row['item'])} from {row['maker']}'s range with {row['plugs']} plug{'s' * (row['plugs'] > 1)}.",  # noqa: E501
            f"It comes with {' and '.join(map(a, row['extras']))}.",
            f"Now £{row['now']:,}, {'down' if row['now'] < was else 'up'} from £{was:,}.",
            "Buyers love it." if row["stars"] >= 4 else "Buyers have doubts.",
            "It is boxed." if row["boxed"] == "yes" else "It is not boxed.",
            *["Delivery is free."] * (number % 3 == 0),
        ]
        yield row | {"text": " ".join(sentences)}


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    train(list(shop_rows()), folder := tmp_path_factory.mktemp("shop"))
    return folder


@pytest.fixture(scope="module")
def shop(folder):
    return Generator.load(folder)


@pytest.mark.parametrize(
    ("change", "expected"),
    [
        ({}, "Zed is a lamp from Acme's range with 2 plugs. Now £1,200, down from £1,500. Buyers love it."),
        ({"now": 2000}, "Now £2,000, up from £1,500."),
        ({"was": None}, "Now £1,200. Buyers"),
        ({"was": "N/A"}, "Now £1,200. Buyers"),
        ({"was": None, "now": "$45"}, "Now $45."),
        ({"was": None, "now": "£44.90"}, "Now £44.90."),
        ({"was": None, "now": -40}, "Now -£40."),
        ({"stars": 1}, "Buyers have doubts."),
        ({"name": None}, "It is a lamp from"),
        ({"maker": None}, "Zed is a lamp with 2 plugs."),
        ({"item": "8-port hub", "plugs": 1}, "an 8-port hub from Acme's range with 1 plug."),
        ({"maker": "Ash Labs"}, "Ash Labs' range"),
        ({"maker": "Baker's"}, "from Baker's range"),
        ({"extras": ["orb", "case", "SIM"]}, "It comes with an orb, a case and a SIM."),
        ({"boxed": "N"}, "It is not boxed."),
        ({"boxed": "oui"}, "It is boxed."),
    ],
)
def test_texts(shop, change, expected):
    (result,) = shop.generate([ROW | change])
    assert expected in result.text and "Delivery" not in result.text
    assert result.faithful and result.way == "search"


@given(st.sets(st.sampled_from(sorted(ROW)), min_size=1), st.integers(-5, 3000), st.integers(-5, 3000))
def test_any_subset_of_columns_is_said_and_the_verdict_is_that_of_check(shop, columns, was, now):
    row = {column: value for column, value in (ROW | {"was": was, "now": now}).items() if column in columns}
    (result,) = shop.generate([row])
    assert result.faithful and shop.check([row], [result.text]) == [result.verdict]
    assert ("down" in result.text) <= ({"was", "now"} <= columns and now < was)
    assert ("up from" in result.text) <= ({"was", "now"} <= columns and now > was)


@pytest.mark.parametrize(
    ("old", "new", "span"),
    [
        ("2 plugs", "two plugs", None),
        ("down", "up", ("up", "wrong")),
        ("£1,200, down from £1,500", "£1,500, down from £1,200", ("1,500", "wrong")),
        ("£1,200", "€1,200", ("€", "unverified")),
        ("£1,200", "-£1,200", ("-£1,200", "added")),
        ("love it", "have doubts", ("have doubts", "wrong")),
        ("is a lamp", "is not a lamp", ("not", "added")),
        ("a lamp", "a solar lamp", ("solar", "unverified")),
        ("love it.", "love it. Delivery is free.", ("Delivery", "unverified")),
    ],
)
def test_check(shop, old, new, span):
    text = shop.generate([ROW])[0].text.replace(old, new)
    (verdict,) = shop.check([ROW], [text])
    assert verdict.faithful == (span is None)
    assert all(text[one.start : one.end] == one.text for one in verdict.unsupported)
    assert span is None or any(
        one.text in span[0] or span[0] in one.text for one in verdict.unsupported if one.kind == span[1]
    )


def test_a_column_that_follows_a_spoken_one_stays_private(shop, folder):
    assert "clearance" not in shop.slots
    assert not any("dump" in path.read_text() for path in folder.glob("*/*.json"))


def test_of_twin_columns_the_named_one_is_spoken_or_else_neither():
    def rows(first):
        for number in range(60):
            flag = number % 2
            text = f"Item{number} {'is in stock' if flag else 'has sold out'}."
            yield {"name": f"Item{number}", "code": "AB"[flag], first: "XY"[flag], "text": text}

    assert train(list(rows("stock"))).slots == {"name", "stock"}
    assert train(list(rows("flag"))).slots == {"name"}


def test_the_summary_tells_conditions_and_unsupported_wording(capsys):
    train(list(shop_rows()), verbose=True)
    summary = capsys.readouterr().err
    assert 'Only if stars is at least 4: "love"' in summary and 'Only if was is above now: "down"' in summary
    assert "No column supports" in summary and '"delivery"' in summary


def test_when_every_price_fell_a_rise_is_not_called_a_fall():
    rows = [
        {
            "name": f"Flat{n}",
            "old_price": 900 + n,
            "new_price": 500 + n,
            "text": f"Flat{n} has dropped from £{900 + n} to £{500 + n}.",
        }
        for n in range(40)
    ]
    fell, rose, alone = train(rows).generate(
        [
            {"name": "A", "old_price": 7, "new_price": 5},
            {"name": "A", "old_price": 5, "new_price": 7},
            {"name": "A", "new_price": 7},
        ]
    )
    assert "dropped" in fell.text and "dropped" not in rose.text + alone.text
    assert rose.faithful and alone.faithful


def test_wording_that_depends_on_a_margin_is_left_out():
    generator, rows = random.Random(0), []
    for number in range(200):
        low = generator.randint(0, 6)
        high = low + generator.randint(1, 6)
        verb = "thrashed" if high - low > 3 else "beat"
        text = f"Home{number} {verb} Away{number} {high}-{low} in the league."
        rows.append({"winner": f"Home{number}", "loser": f"Away{number}", "won": high, "lost": low, "text": text})
    (result,) = train(rows).generate([{"winner": "A", "loser": "B", "won": 7, "lost": 6}])
    assert result.text == "A beat B 7-6 in the league."


def test_valueless_slots_and_lists_in_acts():
    questions = {"area": "Which part of town?", "food": "What would you like to eat?", "price": "How dear may it be?"}
    rows = [{"mr": f"request({slot}[])", "ref": question} for slot, question in questions.items()] * 6
    for number in range(40):
        genres = ["drama", "comedy", "horror", "western"][number % 3 :][: 1 + number % 2]
        record = f"suggest(name[Film{number}], {', '.join(f'genres[{genre}]' for genre in genres)})"
        rows.append({"mr": record, "ref": f"Try Film{number}, which is {' and '.join(genres)}."})
    model = train(rows)
    assert [result.text for result in model.generate([f"request({slot}[])" for slot in questions])] == [
        *questions.values()
    ]
    (result,) = model.generate(["suggest(name[Z], genres[noir], genres[drama], genres[farce])"])
    assert result.text == "Try Z, which is noir, drama and farce."
    (result,) = model.generate(["request(name[Z])"])
    assert "request" not in result.text.lower() and not result.faithful


def test_claims_inside_a_clause_and_flags_in_a_list():
    generator, rows = random.Random(0), []
    for number in range(100):
        flags = {name: generator.choice(["yes", "no"]) for name in ("wifi", "parking")}
        wifi, parking = (f"{'no ' * (value == 'no')}{name}" for name, value in flags.items())
        mood, place = generator.choice(["a quiet", "an award-winning", "a vegan"]), generator.choice(["", "outdoor "])
        text = f"Cafe{number} is {mood} cafe with {number + 9} {place}seats. It has {wifi} and {parking}. It is heated."
        rows.append({"name": f"Cafe{number}", "seats": number + 9, **flags, "heated": "yes", "text": text})
    asked = [{"name": "Z", "seats": 4, "wifi": "no", "parking": "yes"}, {"name": "Z", "seats": 4, "heated": "no"}]
    listed, cold = train(rows).generate(asked)
    assert listed.text == "Z is a cafe with 4 seats. It has no wifi and parking." and listed.faithful
    assert cold.text == "Z is a cafe with 4 seats." and not cold.faithful


def test_one_text_is_enough(capsys):
    row = {"name": "Aromi", "town": "Ely", "seats": 40, "owner": "Kim"}
    model = train([row | {"text": "Aromi is in Ely and has 40 seats."}], verbose=True)
    texts = [
        result.text
        for result in model.generate([{"name": "Zed", "town": "Hull", "seats": 1}, {"name": "Zed", "seats": 9}])
    ]
    assert texts == ["Zed is in Hull and has 1 seat.", "Zed has 9 seats."]
    assert "no example covers them): owner" in capsys.readouterr().err


def test_mistyped_columns_and_tables_without_texts():
    with pytest.raises(InputError, match="no column 'makr'"):
        train(list(shop_rows(30)), copy=["makr"])
    with pytest.raises(InputError, match="beamwright draft"):
        train([ROW])


def test_a_network_is_told_the_conditions_and_falls_back_on_patterns():
    model = train(list(shop_rows(60)), arch="seq2seq", epochs=2)
    rows = [ROW, ROW | {"now": 2000}, ROW | {"was": None, "name": None}]
    frames = [model.frame(as_row(row)) for row in rows]
    assert model.voice.feature_ids(frames[0])[0] != model.voice.feature_ids(frames[1])[0]
    fell, rose, alone = results = model.generate(rows)
    assert all(result.faithful and result.way != "plain" for result in results)
    assert "up from" not in fell.text + alone.text and "down" not in rose.text + alone.text


def test_patterns_need_no_pytorch(folder):
    code = f"import sys, beamwright as b; b.Generator.load({str(folder)!r}).generate([{json.dumps(ROW)}]); assert 'torch' not in sys.modules"  # noqa: E501
    assert subprocess.run([sys.executable, "-c", code], check=False).returncode == 0


def test_lists_that_are_never_pairs_beside_several_acts():
    rows = [{"mr": "goodbye()", "ref": "Goodbye."}] * 5
    for number in range(20):
        record = f"suggest(name[Film{number}], genres[drama], genres[noir], genres[farce])"
        rows.append({"mr": record, "ref": f"Try Film{number}, which is drama, noir and farce."})
    (result,) = train(rows).generate(["suggest(name[Z], genres[noir], genres[drama])"])
    assert result.text == "Try Z, which is noir and drama."
