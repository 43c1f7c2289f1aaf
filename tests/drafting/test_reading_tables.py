"""What drafting makes of headers and cells, before any model is asked."""

import pytest

from beamwright import InputError
from beamwright.drafting.admission import admit
from beamwright.drafting.columns import Column
from beamwright.drafting.table import read_table
from beamwright.drafting.topic import find_topic


def column(name, *values):
    return Column(name, tuple((value,) for value in values))


def table(slots=(), ignore=(), **columns):
    return read_table(
        [dict(zip(columns, row, strict=True)) for row in zip(*columns.values(), strict=True)], slots, ignore
    )


@pytest.mark.parametrize(
    ("name", "label", "said"),
    [
        ("body_mass_g", "body mass", "7 g"),
        ("Weight_in_lbs", "weight", "7 lbs"),
        ("Price (EUR)", "price", "€7"),
        ("topSpeedKmh", "top speed", "7 km/h"),
        ("NO2 [µg/m³]", "NO2", "7 µg/m³"),
        ("temp_max_c", "maximum temperature", "7°C"),
        ("revenue_usd_millions", "revenue", "$7 million"),
        ("Battery mAh", "battery", "7 mAh"),
        ("5G bands", "5G bands", "7"),
        ("NUMBER_OF_ROOMS", "rooms", "7"),
        # None of these ends in the unit of its values.
        ("cases_per_million", "cases per million", "7"),
        ("litres_per_100_km", "litres per 100 km", "7"),
        ("Price/kg", "price per kg", "7"),
        ("price_kg", "price kg", "7"),
        ("home_g", "home g", "7"),
        ("budget_m", "budget m", "7"),
        ("sick_days", "sick days", "7"),
        ("no_shows", "no shows", "7"),
        ("temp_workers", "temp workers", "7"),
    ],
)
def test_headers_give_a_label_and_a_unit(name, label, said):
    own = column(name, "7", "12")
    assert (own.label, own.with_unit("7")) == (label, said)


def test_a_doubtful_unit_is_not_claimed():
    columns = table(height_ft=[5, 6], height_in=[11, 2], wait_min=[2, 3], wait_max=[9, 8], tax_pct=[0.1, 0.2]).columns
    assert [own.label for own in columns if own.has_unit] == []
    assert [own.label for own in columns][2:] == ["minimum wait", "maximum wait", "tax percentage"]


@pytest.mark.parametrize(
    ("name", "values", "kind"),
    [
        ("survived", ["0", "1"], "flag"),
        ("member", ["Y", "N"], "flag"),
        ("garages", ["0", "1"], "number"),
        ("sex", ["0", "1"], "number"),
        ("direction", ["N", "N"], "text"),
        ("founded", ["1987", "NA"], "year"),
        ("height", ["1987", "2004"], "number"),
        ("due", ["03/04/2024", "2024-05-01"], "date"),
        ("seat", ["12C", "4A"], "text"),
    ],
)
def test_kinds_of_column(name, values, kind):
    assert column(name, *values).kind == kind


def test_what_is_left_out_has_a_reason():
    columns = {"name": ["Ash", "Elm"], "tree_id": [7, 9], "iata": ["00M", "X1A"], "rank": [1, 2], "gone": ["", "NA"]}
    columns |= {"photo": ["a.jpg", "b.jpg"], "email": ["a@b.org", "c@d.org"], "notes": ["so " * 12, "no " * 12]}
    assert table(**columns, ignore=["Rank"]).left_out == {
        "tree_id": "it is an id",
        "iata": "it is an id",
        "rank": "as asked",
        "gone": "it is empty",
        "photo": "it holds links",
        "email": "it may be private",
        "notes": "it holds prose",
    }
    assert [own.name for own in table(**columns, slots=["name", "iata"]).spoken] == ["name", "iata"]
    with pytest.raises(InputError, match="no column 'hight'"):
        table(**columns, slots=["hight"])
    with pytest.raises(InputError, match="no column is left"):
        table(id=[1, 2])


def test_a_target_of_single_words_is_no_text():
    read = table(size=[3, 4], target=["benign", "malignant"])
    assert [own.name for own in read.spoken] == ["size", "target"] and not read.pairs


@pytest.mark.parametrize(
    ("source", "columns", "topic"),
    [
        ("owls", {"mass": [1, 2]}, "one owl"),
        ("jobs", {"job_title": ["Chef", "Chef"]}, "one job"),
        ("dams", {"site_no": [7, 4], "dam_name": ["Ash", "Elm"]}, "one dam, named by dam_name"),
        ("inspections", {"name": ["Al's", "Bo's"], "done": ["2020-01-05"] * 2}, "one thing, named by name"),
        ("salaries", {"name": ["Al", "Bo"], "base_salary": [3, 4]}, "one thing, named by name"),
        ("titanic", {"mass": [1, 2]}, "one set of facts"),
        ("x", {"order_id": [4, 9], "customer_name": ["Ann", "Bo"]}, "one order"),
        ("x", {"first_name": ["Al", "Bo"], "surname": ["Ng", "Li"]}, "one person, named by first_name and surname"),
        ("metals", {"symbol": ["Fe", "Cu"], "metal": ["Iron", "Copper"]}, "one metal, named by metal"),
        ("x", {"title": ["Up", "Heat"], "year": [2009, 1995]}, "one thing, named by title"),
        ("storms", {"date": ["2020-01-01", "2020-01-02"], "n": [5, 3]}, "one set of facts, at the time in date"),
        (
            "x",
            {"country": ["Peru", "Peru", "Mali", "Mali"], "year": [2001, 2002, 2001, 2002]},
            "one country, named by country, at the time in year",
        ),
    ],
)
def test_what_a_row_is_about(source, columns, topic):
    read = table(**columns)
    assert str(find_topic(read.columns, read.spoken, source, None, lambda names: False)) == topic


@pytest.mark.parametrize(
    ("name", "value", "good", "bad"),
    [
        ("manager", "Ann", "It is managed by {}.", ["It manages {}.", "It is the manager of {}.", "It managed {}."]),
        ("customer", "Ann", "Its customer is {}.", ["It was customized by {}.", "It is a customer of {}."]),
        ("bill_depth", "4", "It has a bill depth of {}.", ["It has a depth of {}.", "It has a depth bill of {}."]),
        ("wind", "4", "Its wind is {}.", ["It has a wind speed of {}.", "Its wind is {} mph.", "Its wind is not {}."]),
        ("traffic", "40", "Its traffic is {}.", ["It has a traffic of {}."]),
        ("sales", "40", "It has sales of {}.", ["It has {} sales.", "It has sales of {} {}."]),
        ("team", "Owls", "It is on the {} team.", ["It beat the {} team.", "His team is {}.", "Its team is {}. Go!"]),
        ("hire_date", "2019-03-04", "It was hired on {}.", ["It was fired on {}.", "It was hired by {}."]),
        ("renewal_date", "2999-01-01", "Its renewal date is {}.", ["It was renewed on {}."]),
        ("pets_allowed", "no", "It allows pets.", ["It allows dogs.", "It allows no pets.", "It has pets."]),
        ("oak_aged", "no", "It is oak aged.", ["It has oak aged."]),
        ("region", "Douro", "Its region is {}.", ["It is in the {} region."]),
        ("at_risk", "no", "It is at risk.", ["It is a risk.", "It has risk."]),
        ("has_children", "no", "It has children.", ["It is children.", "It has {} children."]),
    ],
)
def test_only_a_sentence_that_restates_the_header_is_admitted(name, value, good, bad):
    own = column(name, value)
    assert str(admit(own, good)) == good.format(own.placeholder)
    assert [sentence for sentence in bad if admit(own, sentence)] == []
