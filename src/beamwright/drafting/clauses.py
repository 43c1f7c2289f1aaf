"""One thing said of a row, and the wordings that follow from headers alone."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import pairwise

import regex

from beamwright.drafting.columns import Column
from beamwright.drafting.english import (
    PREPOSITIONS,
    head_word,
    is_countable,
    is_participle,
    is_plural,
    is_verb_form,
    lemmas,
    negated,
    with_article,
    word_set,
)
from beamwright.drafting.headers import UNITS
from beamwright.drafting.topic import MATCH, Topic, sides

LOWER_CASE_LABELS = word_set("type kind colour color sex gender material")  # Idioms make plain words of their values.
NAMESAKES = 1.5  # how many regions a town's name may have on average, if those are the regions of the towns

_LOCALITIES = ("address", "street", "neighbourhood", "neighborhood", "district", "borough", "village", "town", "city")
PLACES = (*_LOCALITIES, "county", "state", "province", "region", "country")
_ROUTES = (("origin", "destination"), ("from", "to"), ("departure city", "arrival city"))
_VAGUE = word_set("unknown other others unspecified undisclosed various mixed missing ?")
_MONEY = regex.compile(r"\p{Sc}")
_PLAIN_WORDS = regex.compile(r"[\p{Ll} ]{3,}")
_MILEAGE = regex.compile(r"(?:miles|km|kilomet\w+) per (?:gallon|lit\w+|charge)")


@dataclass(frozen=True)
class Clause:
    """'It <verb> <rest>', or with an attribute 'Its <attribute> <verb> <rest>'. `rest` holds the placeholders."""

    columns: tuple[Column, ...]
    verb: str
    rest: str = ""
    attribute: str = ""
    answer: bool | None = None  # what a yes/no column holds where this is said
    subject: str = ""  # of a clause that is not about the row as a whole

    @property
    def is_predicate(self) -> bool:
        return not (self.attribute or self.subject)

    @property
    def classifies(self) -> bool:
        """'It is a kettle.'"""
        return self.verb == "is" and self.rest.startswith("a {")

    def denied(self) -> Clause:
        perfect = self.verb == "has" and is_participle(self.rest.partition(" ")[0]) and " " not in self.rest
        return replace(self, verb="has not" if perfect else negated(self.verb), answer=False)

    def __str__(self) -> str:
        return " ".join(filter(None, [f"Its {self.attribute}" if self.attribute else "It", self.verb, self.rest])) + "."


def attribute(column: Column) -> Clause:
    """'Its colour is {colour}': true of any column, since it adds no claim to the header."""
    head, last = head_word(column.words), column.words[-1]
    if is_participle(head) or last in PREPOSITIONS:
        return Clause((column,), "is", column.placeholder, f'"{column.label}" value')
    # 'The weather is sun' is no English.
    listed = column.kind == "text" and column.usually(_PLAIN_WORDS) and not (is_countable(head) or _adjectives(column))
    rest = f"listed as {column.placeholder}" if listed else column.placeholder
    return Clause((column,), "are" if is_plural(head) else "is", rest, column.label)


def plain(column: Column) -> Clause:
    """What is said where no better wording is found."""
    first, *others = column.words
    if column.kind != "flag":
        passive = others and others[-1] in PREPOSITIONS and is_participle(first)
        return Clause((column,), "is", f"{column.label} {column.placeholder}") if passive else attribute(column)
    if others and (first in ("is", "was", "can") or (is_verb_form(first, "VBZ") and not lemmas(first, "NOUN"))):
        return Clause((column,), first, " ".join(others), answer=True)
    describes = first in PREPOSITIONS or lemmas(column.words[-1], "ADJ") or is_participle(column.label)
    return Clause((column,), "is", column.label if describes else f'marked "{column.label}"', answer=True)


def idiom(column: Column, topic: Topic) -> Clause | None:
    """The usual wording of a few headers that English says in other words than their own."""
    if not topic.has_subject or column.kind == "flag" or any(value.lower() in _VAGUE for value in column.distinct):
        return None
    value, label = column.placeholder, column.label.removeprefix(f"{topic.noun} ")
    example, is_text, is_number = column.with_unit(column.values[0]), column.kind == "text", column.kind == "number"
    measure, per, unit = label.partition(" per ")
    wordings = [
        (label in ("type", "kind") and not topic.is_person and _nouns(column), "is", f"a {value}"),
        (label in ("colour", "color", "sex", "gender") and _adjectives(column), "is", value),
        (label == "age" and is_number and topic.is_person, "is", f"aged {value}"),
        (label in ("weight", "mass") and column.has_unit and "%" not in example, "weighs", value),
        (measure in ("price", "cost") and is_number and _MONEY.search(example), "costs", f"{value}{per}{unit}"),
        (_MILEAGE.fullmatch(label) and is_number, "gets", f"{value} {label}"),
        (label in ("origin", "country of origin") and is_text and example[0].isupper(), "is", f"from {value}"),
        (label == "continent" and is_text and topic.noun in PLACES, "is", f"in {value}"),
        (label == "brand" and is_text, "is", f"from the brand {value}"),
        (label in UNITS and is_number and not column.has_unit, "has", f"{value} {UNITS.get(label)}"),
        (label == "material" and is_text, "is", f"made of {value}"),
        (label in ("author", "artist") and is_text and not topic.is_person, "is", f"by {value}"),
        (label == "year" and column.kind == "year", "is", f"listed under the year {value}"),
        (label == "date" and column.kind == "date" and not topic.is_person, "is", f"dated {value}"),
    ]
    return next((Clause((column,), verb, rest) for fits, verb, rest in wordings if fits), None)


def joint_clauses(columns: Sequence[Column], topic: Topic) -> list[Clause]:
    """Columns that are said in one breath: the parts of a match, 'a red kettle', a place, coordinates, a route."""
    texts = {column.label: column for column in columns if column.kind == "text"}
    numbers = {column.label: column for column in columns if column.kind == "number"}
    clauses = [
        Clause((team, score), "scores", score.placeholder, subject=f"the {team.label}, {team.placeholder},")
        for team, score in sides(columns)
    ]
    venues = [column for column in columns if column.kind == "flag" and "neutral" in column.words]
    clauses += [Clause((column,), "is", "at a neutral venue", answer=True) for column in venues if topic.noun == MATCH]
    kind = next((column for column in texts.values() if (own := idiom(column, topic)) and own.classifies), None)
    colour = texts.get("colour") or texts.get("color")
    if kind and colour and idiom(colour, topic):
        clauses.append(Clause((kind, colour), "is", f"a {colour.placeholder} {kind.placeholder}"))
    coordinates = tuple(numbers[label] for label in ("latitude", "longitude") if label in numbers)
    if place := _place([texts[label] for label in PLACES if label in texts], topic, bool(coordinates)):
        clauses.append(place)
    if len(coordinates) == 2 and topic.has_subject:
        where = " and ".join(f"{column.label} {column.placeholder}" for column in coordinates)
        clauses.append(Clause(coordinates, "lies", f"at {where}"))
    for start, end in ((texts[a], texts[b]) for a, b in _ROUTES if a in texts and b in texts and topic.has_subject):
        clauses.append(Clause((start, end), "goes", f"from {start.placeholder} to {end.placeholder}"))
    return clauses


def _place(places: Sequence[Column], topic: Topic, has_coordinates: bool) -> Clause | None:
    """A hotel is in its town. A film is not in its country, nor an order or a person in theirs."""
    nested = all(inner.pairs_with(outer) <= NAMESAKES * len(inner.distinct) for inner, outer in pairwise(places))
    if not places or not nested or not (places[0].label in _LOCALITIES or has_coordinates or topic.noun in PLACES):
        return None
    where = ", ".join(column.placeholder for column in places)
    if topic.noun == MATCH or (topic.has_subject and not topic.is_person and (topic.names or has_coordinates)):
        # A place is often named after a person or another place: 'Howard County is an airport in Nashville.'
        what = f"{with_article(topic.noun)} " if topic.names and topic.noun else ""
        return Clause(tuple(places), "is", f"{what}{'at' if places[0].label == 'address' else 'in'} {where}")
    return Clause(tuple(places), "is", where, places[0].label)


def _nouns(column: Column) -> bool:
    """'Is a kettle' suits the values, as 'is a fire' does not suit a creature of that type."""
    return sum(is_countable(value.split()[-1]) for value in column.distinct) > 0.6 * len(column.distinct)


def _adjectives(column: Column) -> bool:
    """'Male' and 'red', but not 'M', or the 'Women' whom a shirt is for."""
    return sum(bool(lemmas(value.split()[-1], "ADJ")) for value in column.distinct) > len(column.distinct) / 2
