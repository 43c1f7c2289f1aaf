import random
import unicodedata

import pytest
from hypothesis import given
from hypothesis import strategies as st

from beamwright import Fact, InputError, Record
from beamwright.records import parse_record
from beamwright.text.alignment import align
from beamwright.text.grammar import Grammar
from beamwright.text.mentions import find
from beamwright.text.schema import Schema
from beamwright.text.surface import Surface
from beamwright.text.tokens import GLUE, is_placeholder, join, split, to_tokens
from beamwright.training.wording.learning import learn_wording

ALPHABET = "abXé012 .,-'()<>[]£€😀कािर्।\u0301"


def template(record, text, schema=None):
    schema = schema or Schema()
    return " ".join(align(schema, schema.frame(parse_record(record)), text).template())


@given(st.text(ALPHABET, max_size=40))
def test_tokens_join_to_the_text(text):
    tokens = to_tokens(split(text))
    expected = " ".join(unicodedata.normalize("NFC", text).lower().split())
    assert not any(map(is_placeholder, tokens))
    assert join(tokens, [token.strip(GLUE) for token in tokens]) == expected


values = st.text(
    ALPHABET.replace("\u0301", "").replace("ा", "").replace("ि", "").replace("्", ""), min_size=1, max_size=12
)


@given(values.map(str.strip).filter(bool), values.map(str.strip).filter(bool))
def test_placeholders_round_trip(name, place):
    frame = Schema().frame(Record((Fact("name", name), Fact("place", place))))
    tokens = ["visit", "<name>", "near", "<place>", "today"]
    text = Surface(capitals=False).realise(tokens, frame.fillers, Grammar())
    assert text == f"visit {name} near {place} today"
    assert (
        Surface(capitals=False).realise(align(Schema(), frame, text).template(), frame.fillers, Grammar()).split()
        == text.split()
    )


@pytest.mark.parametrize(
    ("text", "value", "expected"),
    [
        (" At Cafe\u0301  ROUGE.", "Café Rouge", ["Cafe\u0301  ROUGE"]),
        ("C++, C# and C.", "C", ["C"]),
        ("-$40, 40 and 3-40", "40", ["40", "40"]),
        ("-$40, −40 and 3-40", "-40", ["-$40", "−40"]),
        ("明湖居位于厦门，人均消费97元。", "厦门", ["厦门"]),
        ("気温は-5度です", "-5", ["-5"]),
        ("푸른산은 목포에 있습니다.", "목포", ["목포"]),
        ("המלון נמצא בתל אביב.", "תל אביב", ["תל אביב"]),
        ("يقع الفندق بالقاهرة", "القاهرة", ["القاهرة"]),
    ],
)
def test_values_are_found_in_any_script(text, value, expected):
    assert [text[start:end] for start, end in find(text, value)] == expected


def test_marks_stay_with_their_letters_and_normal_forms_match():
    assert split("काठी एक्सप्रेस है।").words == ["काठी", "एक्सप्रेस", "है", "।"]
    assert template("name[\u095b\u0948\u0928]", "\u091c\u093c\u0948\u0928 है") == "<name> है"
    assert template("name[Café Rouge]", "cafe\u0301 rouge's door") == "<name> ￭'￭ s door"


@pytest.mark.parametrize(
    ("record", "text", "expected"),
    [
        ("name[Blue Bar], colour[blue]", "Blue Bar is blue", "<name> is <colour>"),
        ("name[Blue Bar], colour[blue]", "Blue Bar, yes, Blue Bar", "<name> ￭, yes ￭, <name>"),
        ("weight[250], price[19.9]", "250g for £19.90", "<weight> ￭g for £￭ <price>"),
        ("size[4]", "14 or 4.5", "14 or 4.5"),
        ("size[1200]", "1,200 wide", "<size> wide"),
        ("area[city centre]", "a city-centre pub", "a <area> pub"),
        ("tag[a], tag[b]", "b then a", "<tag 2> then <tag>"),
    ],
)
def test_mentions(record, text, expected):
    assert template(record, text) == expected


@pytest.mark.parametrize(
    "expected",
    [
        *("an Ethiopian", "a European", "a Thai", "an HDMI", "a USB", "an 8-inch", "an 18th", "a 180", "an hour"),
        *("a one-off", "a Ukrainian", "an unusual", "a unique", "an A+", "a NATO"),
        *("a SIM", "a RAM", "a UHD", "an RFID", "an EV", "an LED", "an 8-port", "an 11,000", "an oven"),
    ],
)
def test_a_or_an(expected):
    article, value = expected.split()
    other = "a" if article == "an" else "an"
    assert Surface().realise(["it", other, "<x>"], {"<x>": value}, Grammar("en")) == f"It {expected}"


def test_values_keep_their_case_and_are_not_echoed():
    tokens = ["<name>", "has", "<food>", "food", "at", "the", "<near>", "￭.", "go", "￭."]
    fillers = {"<name>": "eBay", "<food>": "Fast food", "<near>": "The Mill Inc."}
    assert (
        Surface().realise(tokens, fillers, Grammar("en", keeps_case={"<name>"}))
        == "eBay has Fast food at The Mill Inc. Go."
    )


def learn_schema(*given, **options):
    return learn_wording(*given, **options).schema


def shop_pairs(count=300):
    generator = random.Random(0)
    for number in range(count):
        kind, outdoor = generator.choice(["tent", "stove", "lamp"]), generator.random() < 0.5
        cells = {
            "name": f"Item {'abcdefghij'[number % 10]}{'klmnopqrstuvwxyz'[number // 19]}",
            "kind": kind,
            "maker": {"tent": "Hill", "stove": "Dale", "lamp": "Glen"}[kind],  # follows a spoken column exactly
            "seats": str(generator.randint(1, 4)),
            "stock": str(generator.randint(1, 4)),  # often equals a spoken number
            "outdoor": "TRUE" if outdoor else "FALSE",
            "note": "checked by the night shift " * 20,
        }
        use = {"tent": "shelters", "stove": "feeds", "lamp": "lights"}[kind]
        text = f"{cells['name']} is a {kind} that {use} {cells['seats']} {'in any weather' if outdoor else 'indoors'}."
        yield Record(tuple(Fact(*cell) for cell in cells.items())), text


def test_only_what_the_texts_express_is_spoken():
    schema = learn_schema(list(shop_pairs()))
    assert {slot.name: slot.use for slot in schema.slots.values()} == {
        **dict.fromkeys(["name", "kind", "seats"], "copied"),
        **dict.fromkeys(["maker", "stock", "note"], "unspoken"),
        "outdoor": "paraphrased",
    }
    assert schema.anchor == "name"


def test_options_override_what_is_spoken():
    pairs = list(shop_pairs())
    assert learn_schema(pairs, ignore=["Seats"]).slots["seats"].use == "unspoken"
    spoken = {key for key, slot in learn_schema(pairs, speak=["name", "maker"]).slots.items() if slot.use != "unspoken"}
    assert spoken == {"name", "maker"}
    with pytest.raises(InputError, match="no column 'cost'"):
        learn_schema(pairs, ignore=["cost"])


def test_numbers_and_dates_are_spelled_as_the_texts_do():
    pairs = [
        (
            parse_record(f"seats[{n}.0], version[{n + 30}.0], from[2024-03-{n:02}]"),
            f"For {n}, v{n + 30}.0, as of {n} March 2024.",
        )
        for n in range(1, 29)
    ]
    frame = learn_schema(pairs).frame(parse_record("seats[4.0], version[2.0], from[2025-12-01 00:00:00]"))
    assert frame.fillers == {"<seats>": "4", "<version>": "2.0", "<from>": "1 December 2025"}


def test_plain_statements():
    statements = map(Surface().statement, parse_record("eatType[pub], near[A. B.]").facts)
    assert list(statements) == ["Eat type: pub.", "Near: A. B."]
