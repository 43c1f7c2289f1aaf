import pytest
from hypothesis import given
from hypothesis import strategies as st

from beamwright import Fact
from beamwright.checking.exact import ExactRules
from beamwright.records import as_row
from beamwright.text.schema import Schema, Slot


def found(record, text, schema=None, english=True):
    findings = ExactRules(as_row(record).record.facts, schema or Schema()).read(text, english)
    assert all(text[span.start : span.end] == span.text for span in findings.unsupported)
    return [f"{span.kind} {span.text}" for span in findings.unsupported] + [f"no {f.slot}" for f in findings.lacking]


@pytest.mark.parametrize(
    ("record", "text"),
    [
        ("beds[3], floor[21], seats[105]", "Three beds on floor twenty-one, and one hundred and five seats."),
        ("balance[-$40], low[-7 °C]", "It stood at $-40, at 7 degrees below zero."),
        ("price[450000], currency[GBP]", "It is one of the first at £450,000."),
        ("mass_g[1200.0], Price (EUR)[5]", "It has 1,200 grams for 5 euros."),
        ("size[30 x 20 cm]", "It is 30 centimetres long."),
        ("people[1234567]", "About 1.2 million, or over a million."),
        ("share[0.25], revenue_millions[5]", "25% of 5 million."),
        ("born[1957-05-21T00:00:00]", "Born on the 21st of May, 1957 (21/05/1957), in the 1950s."),
        ("year[2024], month[May], day[3]", "It was on May 3, 2024."),
        ("opens[19:30]", "It opens at 7:30 pm."),
        ("genre[pop], genre[folk], age[34]", "Two genres, and 34 years old."),
        ("name[A380], os[4.4.2], days[5-7]", "The A-380 runs 4.4.2 for 5 to 7."),
        ("old[£4], new[£5]", "Now £5, up from £4, it never fell from £5 to £4."),
        ("garages[0], rooms[1]", "A room and no garage."),
    ],
)
def test_other_spellings_of_a_record_are_supported(record, text):
    assert found(record, text) == []


@pytest.mark.parametrize(
    ("record", "text", "expected"),
    [
        ("beds[3]", "It has four beds.", ["added four", "no beds"]),
        ("balance[$40]", "It is -$40.", ["wrong -$40", "no balance"]),
        ("balance[-40]", "It is 40.", ["wrong 40", "no balance"]),
        ("balance[$40]", "It is €40.", ["wrong €40"]),
        ("temp_c[7]", "It is 7°F.", ["wrong 7°F"]),
        ("distance[5 km]", "It is five miles off.", ["wrong five miles"]),
        ("rent_per_day[40]", "It is $40.", ["unverified $40"]),
        ("price[more than £30]", "It costs less than £30.", ["wrong less than £30"]),
        ("people[1234567]", "About 1.4 million.", ["added About 1.4 million", "no people"]),
        ("born[1957-05-21]", "Born on 21 June 1957.", ["wrong 21 June 1957"]),
        ("born[1957-05-21]", "Born in 1957.", ["no born"]),
        ("from[2020-01-02], to[2021-03-04]", "2 Jan 2020, 4 Mar 2021, 2 Mar 2020.", ["wrong 2 Mar 2020"]),
        ("old[£4], new[£5]", "Now £5, down from £4: it rose from £5 to £4.", ["wrong down from", "wrong rose from"]),
        (f"id[{10**30}]", f"It is {10**30 + 1}.", [f"added {10**30 + 1}", "no id"]),
        ("opens[07:30]", "It opens at 7:30 pm.", ["wrong 7:30 pm"]),
    ],
)
def test_false_figures_are_found(record, text, expected):
    assert found(record, text) == expected


def test_only_an_equal_figure_is_a_spelling():
    facts = as_row("fare[40], beds[3], built[2020-05-03], width[28], days[5-7]").record.facts
    findings = ExactRules(facts, Schema()).read("£40 for three beds, built 3 May 2020, over 28 wide, 5 to 7.")
    assert [findings.spellings.get(fact) for fact in facts] == ["£40", "three", "3 May 2020", None, None]


def test_a_model_knows_the_units_of_its_columns():
    slots = {"balance": {"$ _": 1.0, "_ km": 0.01}, "low": {"_ °": 1.0, "_ . c": 1.0}}
    schema = Schema({name: Slot(name, neighbours=beside) for name, beside in slots.items()})
    assert found("balance[-40], low[7]", "-$40 at 7°C", schema) == []
    assert found("balance[40], low[7]", "€40 at 7°F", schema) == ["wrong €40", "wrong 7°F"]


def test_other_languages_are_read_for_digits_alone():
    record = "preis[1200.5], seit[2020-05-03]"
    assert found(record, "Es kostet 1.200,5 seit dem 3. Mai 2020, ten slotte.", english=False) == []
    assert found("zimmer[3]", "Es hat drei Zimmer.", english=False) == []
    assert found(record, "Es kostet 1.300 seit dem 3. Mai 2020.", english=False) == ["added 1.300", "no preis"]


@given(
    st.lists(st.sampled_from([*"0123456789٣ -−.,:/$%°eKmſ", "May ", "one ", "million", "over ", " pm"])).map("".join)
)
def test_a_value_supports_itself(value):
    findings = ExactRules([Fact("x", value)], Schema()).read(value)
    assert not findings.unsupported and not findings.lacking
