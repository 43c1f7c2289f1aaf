"""How a drafted phrasebook spells each column's values."""

from collections.abc import Iterator, Sequence

import regex

from beamwright.drafting.clauses import LOWER_CASE_LABELS
from beamwright.drafting.columns import Column
from beamwright.drafting.english import is_english, word_set
from beamwright.text.grammar import Form
from beamwright.text.patterns import Pattern
from beamwright.text.schema import Slot, placeholder_for
from beamwright.text.spelling import Spelling

GROUPED_FROM = 10_000  # A column with such a number gets commas between its thousands.

_LABELLING_WORDS = word_set("number code zip zipcode postcode no id year date phone")
_WITH_ARTICLE = regex.compile(
    r"USA?|UK|UAE|EU|United \w+.*|Netherlands|Philippines|Bahamas|Americas|.+ (?:Republic|Islands)"
)
_DAY_AND_MONTH = regex.compile(r"(\d\d?)[-/](\d\d?)[-/]\d{4}")


def slot_for(column: Column) -> Slot:
    if column.kind == "flag":
        return Slot(column.name, "paraphrased", worded={"yes", "no"})
    return Slot(column.name, spelling=_spelling(column), literal={"na"} if column.holds_na else set())


def article_forms(column: Column, patterns: Sequence[Pattern]) -> Iterator[Form]:
    """'From Japan', but 'from the USA'."""
    values = [value.casefold() for value in column.distinct if _WITH_ARTICLE.fullmatch(value)]
    is_country = column.words[-1] in ("country", "origin", "continent")
    for word in ("from ", "in ", "is ", "was ") if values and is_country else ():
        if any(f" {word}{column.placeholder}" in pattern.text for pattern in patterns):
            yield Form("before", "value", word, dict.fromkeys(values, f"{word}the "), placeholder_for(column.key))


def _spelling(column: Column) -> Spelling:
    match column.kind:
        case "year":
            return Spelling(
                date="y" if "-" in column.values[0] else "", decimals=0 if "." in column.values[0] else None
            )
        case "date":
            return Spelling(date="d MMMM y", month_first=_month_first(column))
        case "number":
            numbers = column.numbers
            large = max(map(abs, numbers), default=0) >= GROUPED_FROM and _LABELLING_WORDS.isdisjoint(column.words)
            whole = all(value.endswith(".0") for value in column.distinct)
            has_cents = column.header.before and not column.header.after and any(number % 1 for number in numbers)
            return Spelling(group="," if large else "", decimals=2 if has_cents else 0 if whole else None)
    common = all(is_english(word) for value in column.distinct for word in value.split())
    return Spelling(lower=column.words[-1] in LOWER_CASE_LABELS and common and column.values[0].istitle())


def _month_first(column: Column) -> bool | None:
    """None unless the cells show their order: 03/04/2024 then stays as it is."""
    parts = [found.groups() for value in column.distinct if (found := _DAY_AND_MONTH.match(value))]
    day_first, day_second = (any(int(pair[at]) > 12 for pair in parts) for at in (0, 1))
    return None if day_first == day_second else day_second
