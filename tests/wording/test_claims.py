"""Kinds of claim that a table's texts make, each asked of rows for which a careless copy of the wording is false."""

import datetime
import itertools
import random

import pytest

from beamwright import Generator, train


def learned(make, size=60, seed=0):
    """`make(number, generator)` gives a row with its text."""
    generator = random.Random(seed)
    return train([make(number, generator) for number in range(size)])


def said(model, **row):
    (result,) = model.generate([row])
    assert result.faithful, result
    return result.text


def dish(number, generator):
    parts = generator.sample(["rice", "tofu", "leeks", "chilli", "basil", "peas"], generator.randint(1, 3))
    listed = " and ".join(filter(None, [", ".join(parts[:-1]), parts[-1]]))
    day, hour = datetime.date(2024, 1, 1) + datetime.timedelta(generator.randrange(300)), generator.randint(13, 22)
    minute, degrees = generator.choice([0, 30]), generator.choice([-1, 1]) * generator.randint(2, 30)
    return {
        "name": f"Dish{number}",
        "parts": ";".join(parts),
        "day": day.isoformat(),
        "time": f"{hour}:{minute:02}",
        "degrees": degrees,
        "text": f"Dish{number} is made with {listed}. It is served on {day:%A} {day.day} {day:%B %Y} "
        f"at {hour - 12}{':30' if minute else ''}pm. "
        f"It keeps at {abs(degrees)} {'below' if degrees < 0 else 'above'} zero.",
    }


DISH = {"name": "Zed", "parts": "kale;figs;ham;rye", "day": "2025-03-04", "time": "09:15", "degrees": -4}


@pytest.fixture(scope="module")
def dishes():
    return learned(dish)


def test_lists_in_a_cell_weekdays_times_and_numbers_without_their_sign(dishes):
    assert said(dishes, **DISH) == (
        "Zed is made with kale, figs, ham and rye. It is served on Tuesday 4 March 2025 at 9:15am. "
        "It keeps at 4 below zero."
    )
    assert said(dishes, **DISH | {"degrees": 40}).endswith("It keeps at 40 above zero.")
    assert "made with" not in said(dishes, **DISH | {"parts": ""})


def test_a_phrasebook_keeps_those_spellings(dishes, command, tmp_path):
    dishes.save(tmp_path / "model")
    (tmp_path / "rows.csv").write_text(f"{','.join(DISH)}\n{','.join(map(str, DISH.values()))}\n")
    assert (
        command("phrases", tmp_path / "rows.csv", "--model", tmp_path / "model", "-o", tmp_path / "book.toml")[0] == 0
    )
    assert said(Generator.load(tmp_path / "book.toml"), **DISH) == said(dishes, **DISH)


def test_one_value_of_a_copied_number_with_words_of_its_own():
    def stock(number, generator):
        left = generator.randint(2, 90) if number % 4 else 0
        return {
            "name": f"Toy{number}",
            "left": left,
            "text": f"Toy{number} {f'has {left} left' if left else 'is sold out'}.",
        }

    model = learned(stock)
    assert [said(model, name="Z", left=left) for left in (0, 400)] == ["Z is sold out.", "Z has 400 left."]


@pytest.mark.parametrize("size", [30, 300])
def test_a_win_a_loss_and_a_draw(size):
    def match(number, generator):
        home, away, scored, conceded = (
            f"Home{number}",
            f"Away{number}",
            generator.randint(0, 4),
            generator.randint(0, 4),
        )
        verb = "beat" if scored > conceded else "lost to" if scored < conceded else "drew with"
        text = f"{home} {verb} {away} {scored}-{conceded}."
        return {"home": home, "away": away, "scored": scored, "conceded": conceded, "text": text}

    model = learned(match, size)
    texts = [said(model, home="A", away="B", scored=scored, conceded=7) for scored in (9, 7, 5)]
    assert texts == ["A beat B 9-7.", "A drew with B 7-7.", "A lost to B 5-7."]


def test_equal_columns_are_said_once_and_a_range_keeps_both_ends():
    def job(number, generator):
        low = generator.randint(20, 60)
        high = low + generator.choice([0, 5, 10, 15])
        pay = f"from £{low} to £{high}" if high > low else f"£{low}"
        return {"name": f"Job{number}", "low": low, "high": high, "text": f"Job{number} pays {pay} an hour."}

    model = learned(job)
    assert said(model, name="Z", low=9, high=9) == "Z pays £9 an hour."
    assert said(model, name="Z", low=9, high=11) == "Z pays from £9 to £11 an hour."
    assert "pays £9 an hour" not in model.generate([{"name": "Z", "low": 9}])[0].text


@pytest.mark.parametrize("has_column", [True, False])
def test_a_gender_is_never_guessed(has_column):
    def person(number, generator):
        sex, age, town = generator.choice("FFFM"), generator.randint(20, 80), f"Town{number}"
        text = f"Kim{number} lives in {town}. {'She' if sex == 'F' else 'He'} is {age} years old."
        return {"name": f"Kim{number}", "town": town, "age": age, "text": text} | ({"sex": sex} if has_column else {})

    text = said(learned(person), name="Jo", town="Ely", age=33, **{"sex": "M"} if has_column else {})
    assert text == f"Jo lives in Ely. {'He' if has_column else 'Jo'} is 33 years old."


@pytest.mark.parametrize("size", [30, 300])
def test_a_currency_sign_follows_its_column(size):
    signs = {"USD": "$", "EUR": "€", "GBP": "£"}

    def order(number, generator):
        code, total = generator.choice(["USD", "USD", *signs]), generator.randint(5, 900)
        return {
            "id": f"A{number}",
            "total": total,
            "code": code,
            "text": f"Order A{number} came to {signs[code]}{total}.",
        }

    model = learned(order, size)
    for code, sign in signs.items():
        (result,) = model.generate([{"id": "Z", "total": 7, "code": code}])
        assert not result.faithful or set(result.text) & set(signs.values()) <= {sign}


@pytest.mark.parametrize("seed", range(8))
def test_a_word_for_the_middle_of_a_range_stays_between_its_ends(seed):
    def test(number, generator):
        low, high = generator.randint(10, 30), generator.randint(60, 90)
        level = generator.randint(2, 110)
        word = "below" if level < low else "above" if level > high else "within"
        text = f"Test{number} came back at {level}, {word} the range of {low} to {high}."
        return {"name": f"Test{number}", "level": level, "low": low, "high": high, "text": text}

    model = learned(test, 30, seed)
    for level, word in {3: "below", 15: "below", 50: "within", 75: "above", 105: "above"}.items():
        (result,) = model.generate([{"name": "Z", "level": level, "low": 20, "high": 70}])
        assert not result.faithful or {"below", "within", "above"} & set(result.text.split()) <= {word}


@pytest.mark.parametrize("seed", range(8))
def test_flags_that_share_a_phrase(seed):
    def meal(number, generator):
        flags = {name: generator.choice(["yes", "no"]) for name in ("nuts", "gluten")}
        has, lacks = ([name for name in flags if flags[name] == value] for value in ("yes", "no"))
        ending = f"It contains {' and '.join(has)}." if has else f"It is free of {' and '.join(lacks)}."
        return {
            "name": f"Meal{number}",
            "kcal": 200 + number,
            **flags,
            "text": f"Meal{number} has {200 + number} kcal. {ending}",
        }

    model = learned(meal, 30, seed)
    for nuts, gluten in [("yes", "yes"), ("yes", "no"), ("no", "yes"), ("no", "no")]:
        (result,) = model.generate([{"name": "Z", "kcal": 5, "nuts": nuts, "gluten": gluten}])
        for name, value in {"nuts": nuts, "gluten": gluten}.items():
            for sentence in result.text.split(". ") if result.faithful else ():
                if name in sentence and sentence.startswith("It"):
                    assert ("free of" in sentence) == (value == "no"), result.text


@pytest.mark.parametrize(("size", "seed"), [(30, 0), (30, 1), (300, 0)])
def test_features_that_are_listed_only_where_present(size, seed):
    features = ("garden", "garage", "balcony")

    def listing(row):
        *others, last = [f"a {name}" for name in features if row[name] == "yes"] or ["no outdoor space"]
        return f" It has {', '.join(others)}{' and ' * bool(others)}{last}."

    def home(number, generator):
        row = {name: generator.choice(["yes", "no"]) for name in features} | {"beds": generator.randint(2, 6)}
        return row | {"name": f"Home{number}", "text": f"Home{number} has {row['beds']} bedrooms.{listing(row)}"}

    model = learned(home, size, seed)
    for values in itertools.product(["yes", "no"], repeat=3):
        row = dict(zip(features, values, strict=True))
        assert said(model, name="Z", beds=5, **row) == "Z has 5 bedrooms." + listing(row) * ("yes" in values)


@pytest.mark.parametrize(("size", "seed"), [(30, 1), (30, 2), (300, 1)])
def test_a_word_that_narrows_a_band(size, seed):
    def verdict(index):
        return "good" if index <= 50 else "moderate" if index <= 100 else "bad" if index <= 200 else "very bad"

    def air(number, generator):
        row = {"city": f"Town{number}", "index": generator.randint(5, 320), "humidity": generator.randint(10, 99)}
        return row | {"text": f"The air in Town{number} is {verdict(row['index'])}, with an index of {row['index']}."}

    model = learned(air, size, seed)
    for index, humidity in itertools.product([20, 70, 150, 300], [10, 99]):
        text = said(model, city="Z", index=index, humidity=humidity)
        assert "The air" not in text or f"is {verdict(index)}," in text or (index > 200 and "is bad," in text)


def test_words_that_are_no_rest_of_other_wording_keep_their_conditions():
    def lamp(number, generator):
        left, price = generator.choice([0, 3, 50, 200]) * generator.randint(1, 2), generator.randint(10, 200)
        usual = price + generator.choice([0, 5, 20])
        stock = "in stock" if left > 6 else f"down to its last {left}" if left else "out of stock"
        cost = f"is on sale for ${price}, down from ${usual}" if price < usual else f"costs ${price}"
        return {
            "name": f"Lamp{number}",
            "left": left,
            "price": price,
            "usual": usual,
            "text": f"Lamp{number} is {stock}. It {cost}.",
        }

    model = learned(lamp, 200)
    assert said(model, name="Z", left=0, price=9, usual=9) == "Z is out of stock. It costs $9."
    (result,) = model.generate([{"name": "Z", "usual": 9}])
    assert "stock" not in result.text and "costs" not in result.text


@pytest.mark.parametrize("size", [30, 300])
def test_a_decade_a_scale_and_a_silent_zero(size):
    def film(number, generator):
        year, gross, oscars = (
            generator.randint(1950, 2020),
            generator.randint(1, 400),
            generator.choice([0, 0, 1, 2, 4]),
        )
        budget = generator.randint(1, 200)
        text = f"Film{number} is a {year // 10}0s film by Kim{number}."
        text += f" It took ${gross} million on a ${budget} million budget."
        text += f" It won {oscars} Oscar{'s' * (oscars > 1)}." * bool(oscars)
        row = {"title": f"Film{number}", "director": f"Kim{number}", "gross_m": gross, "budget_m": budget}
        return row | {"year": year, "oscars": oscars, "text": text}

    model = learned(film, size)
    assert said(model, title="Z", director="Jo", year=1999, oscars=0) == "Z is a film by Jo."
    assert said(model, title="Z", director="Jo", oscars=1) == "Z is a film by Jo. It won 1 Oscar."
    assert "$7 million" in said(model, title="Z", budget_m=7)


def test_how_far_a_number_moved_is_left_out():
    def visits(number, generator):
        before, factor = generator.randint(200, 900), generator.choice([0.6, 0.97, 1.03, 1.5])
        after, words = (
            int(before * factor),
            f"{'rose' if factor > 1 else 'fell'} {'slightly' if 0.9 < factor < 1.1 else 'sharply'}",
        )
        return {
            "site": f"Site{number}",
            "before": before,
            "after": after,
            "text": f"Visits to Site{number} {words} from {before} to {after}.",
        }

    assert said(learned(visits), site="Z", before=500, after=499) == "Visits to Z fell from 500 to 499."


def test_words_that_go_with_an_empty_cell_for_another_reason():
    def loan(number, generator):
        row = {"name": f"Kim{number}", "amount": generator.randint(100, 900)}
        if generator.random() < 0.5:
            return row | {"decision": "no loan", "text": f"Sadly Kim{number} cannot have ${row['amount']}."}
        rate = generator.randint(3, 15)
        return row | {"decision": "loan", "rate": rate, "text": f"Kim{number} gets ${row['amount']} at {rate}%."}

    model = learned(loan)
    assert said(model, name="Z", amount=5, decision="no loan") == "Sadly Z cannot have $5."
    assert "cannot" not in model.generate([{"name": "Z", "amount": 5, "decision": "loan"}])[0].text


@pytest.mark.parametrize("size", [30, 300])
def test_pronouns_keep_their_gender_in_shortened_sentences(size):
    def pet(number, generator):
        sex, shots, kids = (generator.choice(values) for values in (["male", "female"], "YN", "YN"))
        he, his = ("He", "his") if sex == "male" else ("She", "her")
        health = "is vaccinated" if shots == "Y" else f"still needs {his} shots"
        text = f"Meet Pet{number}. {he} {health} and {'loves children' if kids == 'Y' else 'wants a quiet home'}."
        return {"name": f"Pet{number}", "sex": sex, "vaccinated": shots, "kids": kids, "text": text}

    def personne(number, generator):
        sex, age, children = generator.choice("FM"), generator.randint(18, 70), generator.randint(2, 6)
        pronoun = "Elle" if sex == "F" else "Il"
        text = f"Nom{number} est de la ville de Ville{number}. {pronoun} a {age} ans et a {children} enfants."
        return {
            "nom": f"Nom{number}",
            "ville": f"Ville{number}",
            "sexe": sex,
            "age": age,
            "enfants": children,
            "text": text,
        }

    pets, people = learned(pet, size), learned(personne, size)
    assert said(pets, name="Z", sex="female", kids="Y").endswith(" loves children.")
    for sex, wrong in {"female": " his ", "male": " her "}.items():
        assert wrong not in pets.generate([{"name": "Z", "sex": sex, "vaccinated": "N", "kids": "Y"}])[0].text
    assert said(people, nom="Z", ville="Y", sexe="F", enfants=3).endswith("Elle a 3 enfants.")
    assert not {"Il", "Elle"} & set(people.generate([{"nom": "Z", "ville": "Y", "enfants": 3}])[0].text.split())


def test_a_japanese_clause_becomes_a_sentence():
    def shop(number, generator):
        price, seats = generator.randrange(800, 999), generator.randint(8, 99)
        return {
            "店名": f"店{number}",
            "予算": price,
            "席数": seats,
            "text": f"店{number}です。予算は{price}円で、{seats}席あります。",
        }

    assert said(learned(shop), 店名="山屋", 予算=500) == "山屋です。予算は500円です。"


def test_an_article_that_goes_by_the_value_still_fits_its_sound():
    def host(number, generator):
        system = generator.choice(["a Debian", "a RHEL", "an Alpine", "an Ubuntu"])
        return {"host": f"web{number}", "os": system.split()[1], "text": f"web{number} is {system} server."}

    model = learned(host)
    for system in ("an Alpine", "an Ubuntu", "an Arch", "a Fedora"):
        assert said(model, host="db", os=system.split()[1]) == f"db is {system} server."


def test_a_paraphrase_with_its_own_preposition_can_be_left_out():
    def site(number, generator):
        setting, words = generator.choice([("forest", "among the trees"), ("coast", "by the sea")])
        pitches, price = generator.randint(20, 200), generator.randint(8, 19)
        text = f"Camp{number} has {pitches} pitches {words}, from £{price} a night."
        return {"site": f"Camp{number}", "pitches": pitches, "price": price, "setting": setting, "text": text}

    assert said(learned(site), site="Elm", pitches=30, price=9) == "Elm has 30 pitches, from £9 a night."


def test_that_never_points_at_another_number():
    def region(number, generator):
        revenue, target, before = generator.sample(range(100, 900), 3)
        text = (
            f"In May, Zone{number} brought in €{revenue}, {'beating' if revenue > target else 'missing'} its target of "
            f"€{target}. That is {'more' if revenue > before else 'less'} than last year's €{before}."
        )
        return {"region": f"Zone{number}", "revenue": revenue, "target": target, "last_year": before, "text": text}

    model, row = learned(region), {"revenue": 300, "target": 800, "last_year": 500}
    assert said(model, region="North", **row).endswith("That is less than last year's €500.")
    assert "That is" not in model.generate([row])[0].text
