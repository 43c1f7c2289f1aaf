"""Phrasebooks that people write or edit: the format, its errors, and what the book's checker accepts."""

import subprocess
import sys

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from beamwright import Generator, InputError, explain
from beamwright.generator.phrasebook.conditions import parse_conditions, write_condition
from beamwright.text.conditions import Condition

BOOK = """\
[[phrase]]
text = "The {name} is a {colour} {type}."
[[phrase]]
text = "It costs £{price} and has {years} years of cover."
[[phrase]]
text = "It is cordless."
when = "cordless is yes"
[[phrase]]
text = ""
when = "cordless is no"
"""
ROW = {"name": "Fjord", "colour": "red", "type": "kettle", "price": "40", "years": "2", "cordless": "no"}


def phrase(text, **settings):
    return f"[[phrase]]\ntext = {text!r}\n" + "".join(f"{key} = {value!r}\n" for key, value in settings.items())


@pytest.mark.parametrize(
    ("changes", "text"),
    [
        ({}, "The Fjord is a red kettle. It costs £40 and has 2 years of cover."),
        ({"colour": "amber", "years": 1}, "The Fjord is an amber kettle. It costs £40 and has 1 year of cover."),
        ({"name": "The Mill", "price": -4}, "The Mill is a red kettle. It costs -£4 and has 2 years of cover."),
        ({"price": "N/A", "years": "-", "cordless": "Y"}, "The Fjord is a red kettle. It is cordless."),
        ({"name": "{price} {0} %s", "price": "", "years": ""}, "The {price} {0} %s is a red kettle."),
        ({"colour": ["red", "blue"], "price": "", "years": "", "cost": 9}, "The Fjord is a red and blue kettle."),
    ],
)
def test_a_book_of_ten_lines_keeps_the_grammar_around_values(book, changes, text):
    [result] = book(BOOK).generate([ROW | changes])
    assert (result.text, str(result.verdict), result.faithful) == (text, "ok", True)


@pytest.mark.parametrize(
    ("text", "changes", "lacking"),
    [
        (BOOK, {"years": ""}, "a phrase with {price} when years is empty"),
        (BOOK.rpartition("[[")[0], {}, "a phrase that says cordless when cordless is no"),
        (BOOK + phrase("Loved.", when="stars is at least 4"), {"stars": 3}, "a phrase that says stars when stars is 3"),
    ],
)
def test_an_uncovered_row_is_marked_and_gets_no_other_wording(book, text, changes, lacking):
    [result] = book(text).generate([ROW | changes])
    assert not result.faithful and f"the phrasebook lacks {lacking}" in str(result.verdict)
    assert result.text.startswith("The Fjord is a red kettle.") and ":" not in result.text


def test_conditions_choose_the_wording_and_may_read_unspoken_columns(book):
    generator = book(
        phrase("{name} fell to {new} from {old}.", when="new is below old")
        + phrase("{name} rose to {new} from {old}.", when="new is more than old and market is open", says=[])
        + phrase("{name} has no debt.", when="debt is 0 or none", says=["debt"])
        + phrase("It owes {debt} on {due}.")
        + '[column.debt]\nthousands = ","\n[column.due]\ndate = "d MMMM y"\n'
    )
    rows = [
        {"name": "Ash", "new": 9, "old": 10, "market": "shut", "debt": 4500, "due": "2024/03/05"},
        {"name": "Elm", "new": 11, "old": 10, "market": "open", "debt": "none"},
        {"name": "Oak", "new": 10, "old": 10, "market": "open"},
    ]
    assert [(one.text, one.faithful) for one in generator.generate(rows)] == [
        ("Ash fell to 9 from 10. It owes 4,500 on 5 March 2024.", True),
        ("Elm rose to 11 from 10. Elm has no debt.", True),
        ("", False),
    ]


def test_several_phrases_may_rest_on_one_column(book):
    texts = ("{name} was born in {town}.", "She plays for {team}.", "Her number is {number}.")
    generator = book(phrase(texts[0]) + "".join(phrase(text, when="gender is female") for text in texts[1:]))
    [result] = generator.generate([{"name": "Ada", "town": "Ely", "team": "Oaks", "number": 7, "gender": "Female"}])
    assert (result.text, result.faithful) == ("Ada was born in Ely. She plays for Oaks. Her number is 7.", True)


def test_the_checker_takes_only_phrases_whose_conditions_hold(book):
    generator, true = book(BOOK), "The Fjord is a red kettle. It costs £40 and has 2 years of cover."
    texts = [
        true,
        f"{true} It is cordless.",
        f"{true} It sings.",
        true.replace("40", "400"),
        "The Fjord is a red kettle.",
    ]
    same, false, extra, changed, short = generator.check([ROW] * 5, texts)
    assert same.faithful and str(false) == "wrong: 'It is cordless.' (only if cordless is yes)"
    assert [(span.text, span.kind) for span in extra.unsupported] == [("It sings.", "unverified")]
    assert not changed.faithful and str(short) == "missing: price[40], years[2]"


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("format = 2\n" + BOOK, r":1: this is format 2"),
        (BOOK + '[[phrase]]\ntext = "open\n', r":12: not valid TOML"),
        (BOOK + phrase("{price}", wen="a is b"), r":13: there is no setting 'wen'; did you mean 'when'"),
        (BOOK + 'subject = "name"\n', r":11: 'subject' belongs at the top"),
        (BOOK + '[[phrase]]\nwhen = """\na is b"""\n', r":11: 'text' is missing"),
        ('columns = ["name", "color"]\n' + BOOK, r":3: 'colour' is not in the list of columns; did you mean 'color'"),
        (BOOK + "[column.prise]\ndecimals = 2\n", r":11: no phrase has the column 'prise'; did you mean 'price'"),
        (BOOK + "[column.price]\ndate = 'qqqqqqq'\n", r":12: write a date's pattern"),
        (BOOK + phrase("It costs {price."), r":12: a lone '\{'"),
        (BOOK + phrase("{price}", when="price > 3"), r":13: cannot read the condition"),
        (BOOK + phrase("{price}", when="price is at leest 3"), r":13: cannot read 'at leest 3'"),
        (BOOK + phrase("{price}", when="price is above 9 and price is below 3"), r":13: this phrase can never apply"),
        (BOOK + phrase("{price}", when="price is empty"), r":13: this phrase can never apply"),
        (BOOK + phrase("{price}", when="a is below b and a is above b"), r":13: this phrase can never apply"),
        (BOOK + phrase("Buy now!"), r":12: this phrase can never be used"),
        ('phrase = [\n{ text = "{a}" },\n{ text = "{b" },\n]', r":3: a lone"),
        ("", "there is no"),
    ],
)
def test_a_mistake_is_an_error_with_its_line(book, text, message):
    with pytest.raises(InputError, match=f"book.toml.*{message}"):
        book(text)


def test_a_misspelt_column_never_drops_facts_silently(book):
    generator = book(BOOK.replace("{colour}", "{colur}"))
    with pytest.raises(InputError, match=r"book.toml:2: the data has no column 'colur': did you mean 'colour'"):
        generator.generate([ROW])
    with pytest.raises(InputError, match="none of this phrasebook's columns"):
        generator.generate(["food[Thai]"])


WORDS = st.lists(
    st.sampled_from(["red", "and", "or", "is", "not", "below", "4", '"', "empty", "<"]), min_size=1, max_size=4
)


@settings(max_examples=150, derandomize=True, deadline=None)
@given(WORDS.map(" ".join), st.lists(WORDS.map(" ".join), min_size=1, max_size=2), st.booleans())
def test_any_condition_is_read_back_as_it_was_written(column, values, negated):
    conditions = [Condition(column, "one of", tuple(values), negated=negated), Condition("a", "below", other=column)]
    assert list(parse_conditions(" and ".join(write_condition(one, {}) for one in conditions))) == conditions


def test_a_book_is_explained_and_saved_like_any_model(book, tmp_path):
    generator = book(BOOK)
    assert "It costs £40" in explain(generator, ROW).html
    generator.save(tmp_path / "model")
    assert Generator.load(tmp_path / "model").generate([ROW]) == generator.generate([ROW])


def test_a_book_never_imports_pytorch(tmp_path):
    (tmp_path / "book.toml").write_text(BOOK, "utf-8")
    command = [sys.executable, "-X", "importtime", "-m", "beamwright", "generate", "-m", "book.toml", "cordless[yes]"]
    done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, check=True)
    assert done.stdout == "It is cordless.\n" and "torch" not in done.stderr
