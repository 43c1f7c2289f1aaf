"""Whole drafts. A scripted writer and checker stand in for the models, except in the test on real data."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

import beamwright
from beamwright.checking.verdict import Verdict
from beamwright.drafting.columns import Column
from beamwright.drafting.writer import Writer

SCRIPT = {
    "rooms": ["It has {} lovely rooms.", "It has {} rooms."],
    "owner": ["It owns {}.", "It is owned by {}."],
    "pool": ["It has a pool."],
    "garden": ["It has a garden."],
    "smoker": ["It has a smoker.", "It is a smoker."],
    "cases": ["It has {} cases."],
}
HOTELS = [
    {"id": 1, "name": "Casa Azul", "city": "Faro", "country": "Portugal", "rooms": 60, "pool": "Y", "garden": "Y"},
    {"id": 2, "name": "The Granary", "city": "York", "country": "UK", "rooms": 1, "pool": "N", "garden": "N"},
    {"id": 3, "name": "Edelweiss", "city": "", "country": "UK", "rooms": "NA", "pool": "N", "garden": "Y"},
]


class ScriptedWriter(Writer):
    def __init__(self, name, seed):
        self.seed = seed

    def sentences(self, columns):
        return {column: SCRIPT.get(column.label, []) for column in columns}

    def is_person(self, subject, columns):
        return False


class DoubtsHavingASmoker:
    def check(self, records, texts):
        pairs = zip(records, texts, strict=True)
        return [Verdict(((one.facts[0], "wrong" if "have a smoker" in text else "said"),)) for one, text in pairs]


@pytest.fixture
def scripted(monkeypatch):
    monkeypatch.setattr("beamwright.drafting.drafter.Writer", ScriptedWriter)
    monkeypatch.setattr("beamwright.drafting.drafter.load_checker", lambda *_: DoubtsHavingASmoker())


def texts(rows, **options):
    results = beamwright.draft(rows, **options).generate(rows)
    assert all(result.faithful for result in results)
    return [result.text for result in results]


def test_a_paragraph_names_its_subject_once(scripted):
    assert texts(HOTELS) == [
        "Casa Azul is in Faro, Portugal, and has 60 rooms. It has a pool and a garden.",
        "The Granary is in York, UK, and has 1 room. It does not have a pool or a garden.",
        "Edelweiss' country is the UK. It has a garden and does not have a pool.",
    ]


def test_any_cells_may_be_empty(scripted):
    generator = beamwright.draft(HOTELS[:2])

    @given(st.sets(st.sampled_from(list(HOTELS[0])[1:]), min_size=1))
    def check(kept):
        (result,) = generator.generate([{name: value if name in kept else "" for name, value in HOTELS[0].items()}])
        words = {"name": "Casa Azul", "city": "Faro", "country": "Portugal", "rooms": "60", "pool": "pool"}
        assert result.faithful
        assert all(result.text.count(word) == (name in kept) for name, word in words.items())

    check()


def test_people_get_no_gender_and_a_doubted_sentence_is_dropped(scripted):
    rows = [
        {"patient_id": at, "name": name, "age": 40, "owner": "Bo", "smoker": at} for at, name in enumerate(["Al", "Cy"])
    ]
    assert texts([row | {"rooms": 2} for row in rows])[0].endswith(". They have 2 rooms and are not a smoker.")


def test_a_series_is_told_in_the_past_and_a_plan_is_not(scripted):
    rows = [{"date": f"2020/03/0{day}", "cases": 9000 * day, "rain_mm": 1.5} for day in (1, 2)]
    assert texts(rows)[1] == "On 2 March 2020, the number of cases was 18,000 and the rain was 1.5 mm."
    assert " is 9,000" in texts([*rows, rows[0] | {"date": "2999/01/01"}])[0]


def test_a_match_has_no_winner(scripted):
    rows = [{"home_team": "Owls", "away_team": "Rams", "home_goals": 1, "away_goals": goals} for goals in (1, 4)]
    assert texts(rows)[1] == "The home team, Owls, scores 1, and the away team, Rams, scores 4."


def test_a_place_says_what_it_is(scripted):
    assert texts(HOTELS, about="inn", slots=["name", "city", "country"])[0] == "Casa Azul is an inn in Faro, Portugal."


def test_a_city_is_put_in_no_country_that_is_not_its_own(scripted):
    rows = [{"name": name, "city": "Rio", "country": name[::-1].title()} for name in ("Urep", "Ilam", "Dahc")]
    assert texts(rows)[0] == "Urep's city is Rio and its country is Peru."


def test_na_among_codes_is_a_value(scripted):
    rows = [{"units": at, "market": market} for at, market in enumerate(["NA", "EU", "APAC", "EU"], 3)]
    assert "its market is NA" in texts(rows, about="sale")[0]


def test_other_languages_are_pointed_out(scripted):
    with pytest.warns(UserWarning, match="do not look English"):
        assert "58" in texts([{"nom": "Lundale", "prix": 58}, {"nom": "Torby", "prix": 18}])[0]


def test_texts_keep_their_wording(scripted):
    names = ["Alder", "Birch", "Cedar", "Damson", "Elder", "Fir", "Gorse", "Hazel"]
    rows = [{"name": f"{name} Inn", "price": 51 + 7 * at, "rooms": 20 + at} for at, name in enumerate(names)]
    for row in rows[:5]:
        row["text"] = f"A night at {row['name']} is yours for £{row['price']}."
    assert texts(rows)[-1] == "A night at Hazel Inn is yours for £100. It has 27 rooms."


def test_a_number_that_one_text_holds_by_chance_is_drafted(scripted):
    rows = [{"name": f"Inn {name}", "rooms": at} for at, name in enumerate(["Ash", "Elm", "Fir", "Oak", "Yew"], 2)]
    for row in rows:
        row |= {"price": 50 + row["rooms"], "text": f"{row['name']} is a 3-star hotel, at £{50 + row['rooms']}."}
    assert all(f"It has {row['rooms']} rooms." in text for row, text in zip(rows, texts(rows), strict=True))


def test_texts_about_something_else_are_not_used(scripted):
    rows = [row | {"description": "A stay that you will never forget."} for row in HOTELS]
    with pytest.warns(UserWarning, match="too few of the columns"):
        assert texts(rows) == texts(HOTELS)


def test_a_row_may_be_about_its_id(scripted):
    rows = [{"gate_code": code, "rooms": 4} for code in ("B12", "C7")]
    assert texts(rows, about="gate code")[0] == "Gate code B12 has 4 rooms."


def test_the_command(scripted, command, tmp_path):
    table, book = tmp_path / "owls.csv", tmp_path / "book.toml"
    table.write_text("ring_id,wing_cm,colour\n7,31,Brown\n9,28,White\n")
    status, _, err = command("draft", table, "-o", book)
    assert status == 0 and "Left out ring_id: it is an id." in err
    first = book.read_bytes()
    assert "is brown, and its wing is 31 cm." in command("generate", table, "--model", book)[1]
    status, _, err = command("draft", table, "-o", book)
    assert status == 2 and "--overwrite" in err
    assert command("draft", table, "-o", book, "--overwrite")[0] == 0 and book.read_bytes() == first
    assert "must end in .toml" in command("draft", table, "-o", table, "--overwrite")[2]


def test_the_bundled_writer(data):
    values = {"director": "Ōda {Jr}", "bedrooms": "3", "waterproof": "no", "screen_size_cm": "14"}
    found = Writer().sentences([Column(name, ((value,),)) for name, value in values.items()])
    assert [sentences[0] for sentences in found.values()] == [
        "It was directed by {}.",
        "It has {} bedrooms.",
        "It is waterproof.",
        "It has a screen size of {}.",
    ]
