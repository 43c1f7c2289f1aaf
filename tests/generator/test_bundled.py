"""The bundled E2E model, as a user meets it."""

import random
import re

import pytest

from beamwright import InputError
from beamwright.generator.folder import BUNDLED
from beamwright.generator.searching import Searcher

AROMI = {"name": "Aromi", "eatType": "pub", "area": "riverside"}
CHOICES = {
    "eatType": ["pub", "coffee shop", "restaurant"],
    "food": ["French", "Fast food", "Thai"],
    "priceRange": ["cheap", "high", "£20-25"],
    "customer rating": ["low", "5 out of 5", "4 out of 5"],
    "area": ["riverside", "city centre", "Old Town"],
    "familyFriendly": ["yes", "no"],
    "near": ["Café Rouge", "the station"],
}


def records(count):
    generator = random.Random(1)
    slots = (generator.sample(sorted(CHOICES), generator.randint(2, 7)) for _ in range(count))
    return [{"name": "Aromi", **{slot: generator.choice(CHOICES[slot]) for slot in chosen}} for chosen in slots]


def test_it_is_small():
    assert sum(path.stat().st_size for path in BUNDLED.rglob("*") if path.is_file()) < 5_000_000


def test_a_sentence(bundled):
    (result,) = bundled.generate([AROMI])
    assert all(word in result.text for word in ("Aromi", "pub", "river"))
    assert result.text[0].isupper() and result.text.endswith(".") and " ." not in result.text
    assert result.faithful and result.way == "search" and str(result.verdict) == "ok"


def test_spelling_and_order_of_slots_do_not_count(bundled):
    same = [AROMI, {"AREA": "Riverside", "Eat Type": "pub", "name": "Aromi", "food": ""}]
    same += ["inform(name[Aromi], eat_type[pub], area[riverside])", "inform(name=Aromi;eatType=pub;area=riverside)"]
    assert len({result.text for result in bundled.generate(same)}) == 1


@pytest.mark.parametrize(
    "name", ["<near>", 'X-name [2], "Y"', "pub", "😀 Ünï", "The Riverside Pub", "iCafé", "No", "=1+1"]
)
def test_any_value_is_copied_as_written(bundled, name):
    record = {"name": name, "eatType": "pub", "food": "Thai", "customer rating": "4 out of 5", "near": "Big Aromi"}
    (result,) = bundled.generate([record])
    assert result.faithful and result.way != "plain"
    assert all(value in result.text for value in record.values())
    assert not any(familiar in result.text for familiar in ("Chinese", "Indian", "5 out of 5", "3 out", "1 out"))


@pytest.mark.parametrize("options", [{}, {"effort": "fast"}, {"search": "best-first"}, {"search": "sample"}])
def test_a_text_depends_on_its_record_alone(bundled, options):
    batch = records(24)
    together = [result.text for result in bundled.generate(batch, **options)]
    assert [result.text for result in bundled.generate(batch[::-1], **options)] == together[::-1]
    assert [bundled.generate([record], **options)[0].text for record in batch[:5]] == together[:5]


@pytest.mark.parametrize(("room", "searches"), [(10_000, 6), (50, 18)])
def test_a_job_remembers_shapes_as_far_as_it_has_room(bundled, monkeypatch, room, searches):
    batch = [{**record, "name": name} for name in ("Aromi", "Zizzi", "Cotto") for record in records(6)]
    expected, search, searched = bundled.generate(batch, fallback=False), Searcher.search, []
    monkeypatch.setattr("beamwright.generator.generator.CHUNK", 2)
    monkeypatch.setattr("beamwright.generator.memory.MOST_TOKENS", room)
    monkeypatch.setattr(Searcher, "search", lambda *given: searched.extend(given[1]) or search(*given))
    assert [result.text for result in bundled.generate(batch, fallback=False)] == [result.text for result in expected]
    assert len(searched) == searches


def test_n_best_texts_are_distinct(bundled):
    texts = [candidate.text for candidate in bundled.generate([AROMI], n_best=5)[0].candidates]
    assert len(set(texts)) == 5


def test_a_plain_function_steers(bundled):
    record = {**AROMI, "food": "French", "near": "Café Rouge"}
    assert not bundled.generate([record])[0].text.startswith("There")
    steered = bundled.generate([record], ranker=lambda _, text: text.startswith("There"), steps=[0], beam=12)
    assert steered[0].text.startswith("There")


def test_a_cut_text_is_reported(bundled):
    (result,) = bundled.generate([AROMI], search="greedy", max_tokens=3)
    assert result.cut and not result.faithful and result.columns()["fact_check"].startswith("cut")


def test_more_values_than_training_had(bundled):
    foods = ["Thai", "Greek", "Cuban"]
    (result,) = bundled.generate([{**AROMI, "food": foods, "familyFriendly": "no", "near": "Avalon"}])
    assert result.way != "plain" and all(value in result.text for value in [*foods, "pub", "Avalon"])


@pytest.mark.parametrize("empty", ["none", "N/A", "-", "null"])
def test_a_cell_that_stands_for_an_empty_one(bundled, empty):
    with_it, without = bundled.generate([{**AROMI, "near": empty}, AROMI])
    assert with_it == without


def test_an_unknown_value_marks_its_row(bundled):
    (result, known) = bundled.generate([{**AROMI, "familyFriendly": "maybe"}, AROMI])
    assert result.text == known.text and not result.faithful
    assert str(result.verdict).startswith("missing: familyFriendly[maybe]")


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("Aromi is a family-friendly pub by the river with low prices.", "ok"),
        ("Aromi is a cheap, child friendly pub.", "missing: area[riverside]"),
        ("Aromi is a cheap riverside pub. It is not family-friendly.", "wrong: familyFriendly[yes]"),
        ("Aromi is an expensive, family-friendly pub by the river.", "wrong: priceRange[cheap]"),
        ("Aromi is a cheap, family-friendly pub by the river, with 17 tables.", "added: 17"),
        (
            "Aromi is a cheap, family-friendly pub by the river. It serves Indian food.",
            "added: food[indian]",
        ),
        (
            "Aromi is a family-friendly pub by the river. It is cheap, and it is also family-friendly.",
            "repeated: familyF",
        ),
    ],
)
def test_check(bundled, text, expected):
    (verdict,) = bundled.check([{**AROMI, "priceRange": "cheap", "familyFriendly": "yes"}], [text])
    assert str(verdict).startswith(expected)


@pytest.mark.parametrize(
    ("record", "options", "message"),
    [
        ({**AROMI, "fod": "Thai"}, {}, "record 1: unknown slot 'fod'; did you mean 'food'"),
        ("request(name[Aromi])", {}, "unknown act 'request'"),
        ({"name": "x" * 1001}, {}, "limit is 1000"),
        ({"food": list(map(str, range(101)))}, {}, "limit is 100"),
        (AROMI, {"beam": 101}, "'beam'"),
        (AROMI, {"bean": 1}, "no such option"),
        (AROMI, {"search": "greedy", "beam": 5}, "'beam' has no effect with the search 'greedy'"),
        (AROMI, {"search": "beam", "steps": [1]}, "'steps' has no effect"),
        (AROMI, {"search": "best-first", "consensus": 8, "penalty": 5}, "'penalty' has no effect with consensus"),
        (AROMI, {"top_p": 0.5}, "'top_p' has no effect"),
        (AROMI, {"search": "beam", "order": "total"}, "without a ranker"),
    ],
)
def test_bad_input(bundled, record, options, message):
    with pytest.raises(InputError, match=message):
        bundled.generate([record], **options)


@pytest.mark.parametrize(
    ("facts", "text", "faithful"),
    [
        ("eatType[pub]", "Aromi is not a pub.", False),
        ("near[Zizzi]", "Aromi is far from Zizzi.", False),
        ("near[Zizzi]", "Zizzi is near Aromi.", False),
        ("near[Zizzi]", "Aromi has a Zizzi.", False),
        ("priceRange[more than £30]", "Aromi costs less than £30.", False),
        ("food[non vegetarian]", "Aromi serves vegetarian food.", False),
        ("food[vegetarian]", "Aromi serves non-vegetarian food.", False),
        ("food[Thai]", "Aromi is a Thai restaurant.", False),
        ("food[Thai]", "Aromi serves Thai food.", True),
        ("eatType[pub], area[city centre]", "Aromi is a city-centre pub.", True),
    ],
)
def test_every_word_must_be_accounted_for(bundled, facts, text, faithful):
    assert bundled.check([f"name[Aromi], {facts}"], [text])[0].faithful == faithful


@pytest.mark.parametrize(
    ("record", "said", "unsaid"),
    [
        ("name[Aromi]", "Aromi", "restaurant"),
        ("food[Italian], near[Tesco], priceRange[cheap]", "near Tesco", "not|restaurant"),
        ("food[Thai], near[Zizzi]", "near Zizzi", "Zizzi is|restaurant"),
        ("name[Aromi], eatType[pub], near[Near East Deli]", "near Near East Deli", "restaurant"),
        ("name[Aromi], eatType[pub], near[Wok This Way!]", "Way!", "!\\."),
    ],
)
def test_odd_records(bundled, record, said, unsaid):
    (result,) = bundled.generate([record])
    assert result.faithful and said in result.text and not re.search(unsaid, result.text)


def test_outputs_stay_aligned_with_rows_that_say_nothing(bundled):
    results = bundled.generate([{"id": 1, "name": None}, {"id": 2, **AROMI}], ignore=["ID"])
    assert [bool(result.text) for result in results] == [False, True]
