"""--avoid, --max-chars and --variety, for a phrasebook, a model of patterns and a network."""

import re
from itertools import combinations

import pytest

from beamwright import InputError, explain
from beamwright.text.mentions import find

PHRASES = {
    "Step right up for the {name}, a splendid {type}.": 0,
    "The {name} is a {type}.": 1,
    "It is yours for a mere £{price}, at {power}W.": 0,
    "It costs £{price}.": 1,
    "The price is £{price}.": 0.5,
    "It draws {power}W.": 0,
}
BOOK = "".join(f"[[phrase]]\ntext = {text!r}\ncost = {cost}\n" for text, cost in PHRASES.items())
ROW = {"name": "Fjord", "type": "kettle", "price": "40", "power": "900"}
PUB = "name[The Mill], eatType[pub], food[French], area[riverside], familyFriendly[yes], near[Café Rouge]"


def test_an_avoided_phrase_gives_way_to_other_wording_but_stays_in_a_value(book):
    [result] = book(BOOK).generate([ROW | {"name": "Splendid One"}], avoid=["SPLENDID", "yours for"])
    assert (result.text, result.faithful) == ("The Splendid One is a kettle. The price is £40. It draws 900W.", True)


def test_a_fact_that_needs_an_avoided_phrase_is_left_out_and_the_row_marked(book):
    [result] = book(BOOK).generate([ROW], avoid=["mere", "draws"])
    assert not result.faithful and "900" not in result.text and result.fact_check.startswith("missing: power[900]; no")


def test_avoiding_holds_for_plain_statements_and_for_words_that_a_value_brings(model, book):
    [result] = model.generate([ROW], avoid=["price", "costs", "yours", "£"])
    assert not result.faithful and "40" not in result.text and "Fjord" in result.text
    generator = book('phrase = [{ text = "It has {doors} doors." }, { text = "Entrances: {doors}.", cost = 1 }]')
    texts = [result.text for result in generator.generate([{"doors": 1}, {"doors": 2}], avoid="door")]
    assert texts == ["Entrances: 1.", "It has 2 doors."]


def test_a_network_avoids_phrases_and_stays_faithful(bundled):
    [usual] = bundled.generate([PUB])
    avoid = [word for word in ("located", "serves", "serving", "family", "area") if find(usual.text, word)][:2]
    [result] = bundled.generate([PUB], avoid=avoid)
    assert avoid and result.faithful and not any(find(result.text, word) for word in avoid)
    [result] = bundled.generate(["name[Zizzi], eatType[pub]"], avoid=["is", "a", "the", "type", "there", "Zizzi"])
    assert not any(find(result.text, word) for word in ("is", "a", "the", "type", "there"))


def test_a_network_gives_up_rather_than_be_forced_into_false_wording(bundled):
    result = explain(bundled, "name[Wildwood], eatType[pub], near[Ranch]", avoid="near").result
    assert result.way in ("split", "plain") or re.search(r"(close to|by|next to) (the )?Ranch", result.text)


def test_the_limit_changes_only_long_texts_and_finds_the_shortest(book):
    generator = book(BOOK)
    covers = [" ".join(some) for size in (2, 3) for some in combinations(PHRASES, size)]
    shortest = min((one.format(**ROW) for one in covers if all(one.count(f"{{{key}}}") == 1 for key in ROW)), key=len)
    [usual] = generator.generate([ROW])
    assert generator.generate([ROW], max_chars=len(usual.text)) == [usual]
    [short], [none] = (generator.generate([ROW], max_chars=limit) for limit in (len(usual.text) - 1, 20))
    assert (short.text, short.faithful) == (shortest, True)
    assert (none.text, none.faithful, none.fact_check) == (shortest, False, "longer than 20 characters")


def test_a_network_shortens_without_losing_facts(bundled):
    [usual] = bundled.generate([PUB])
    [short] = bundled.generate([PUB], max_chars=len(usual.text) - 1)
    assert short.faithful and len(short.text) < len(usual.text)


def test_variety_is_faithful_and_depends_on_the_row_alone(model, products):
    table = [products[0] | {"name": f"Oak {number}"} for number in range(30)]
    results = model.generate(table, variety=True)
    assert all(result.faithful for result in results)
    assert len({result.text.replace(row["name"], "") for row, result in zip(table, results, strict=True)}) > 5
    assert model.generate(table[::-7], variety=True) == results[::-7]
    assert model.generate(table, variety=True, seed=1) != results


@pytest.mark.parametrize("options", [{"variety": True}, {"avoid": "mere"}, {"max_chars": 60}, {"max_chars": 9}])
def test_explain_shows_the_text_that_generate_gives(book, options):
    page = explain(book(BOOK), ROW, **options)
    assert page.result == book(BOOK).generate([ROW], **options)[0] and "joins texts" not in page.html


@pytest.mark.parametrize("options", [{"avoid": [" "]}, {"max_chars": 0}, {"variety": True, "n_best": 2}])
def test_senseless_options_are_refused(book, options):
    with pytest.raises(InputError, match=f"the option '{next(iter(options))}'"):
        book(BOOK).generate([ROW], **options)
