"""What each column of a table holds, and which ones are better left unsaid."""

import random
from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, replace
from datetime import date
from functools import cached_property
from itertools import pairwise
from statistics import median
from typing import Literal

import regex

from beamwright.drafting.english import head_word, is_english, is_participle, is_plural, word_set
from beamwright.drafting.headers import Header, read_header
from beamwright.limits import MAX_VALUE_CHARACTERS
from beamwright.records import Row, slot_key
from beamwright.text.languages import answers
from beamwright.text.schema import EMPTY, value_key
from beamwright.text.spelling import quantity

Kind = Literal["flag", "number", "year", "date", "text"]

MOST_WORDS, MOST_WORDS_IN_A_NAME = 8, 20  # in the usual value; more is prose
USUALLY = 0.9  # the share of a column's values that decides what it holds
LONGEST_ABBREVIATION = 6
MOST_MATCHED = 500  # values that a pattern is tried on

_BARE_NUMBER = regex.compile(r"[-+−]?(?:\d[\d,]*(?:\.\d*)?|\.\d+)(?:[eE][-+]?\d+)?")
_AMOUNT = regex.compile(rf"-?\p{{Sc}}?{_BARE_NUMBER.pattern}(?: ?[\p{{Ll}}°%\p{{Sc}}][\p{{L}}/²³]*| ?[KMGT]?[BWV])?")
_YEAR = regex.compile(r"(?:1\d|20)\d\d(?:\.0)?")
_NEW_YEARS_DAY = regex.compile(r"\d{4}-01-01")
_DATE = regex.compile(
    r"(?:\d{4}[-/.]\d\d?[-/.]\d\d?|\d\d?[-/.]\d\d?[-/.]\d{4}|\d\d? \p{L}+ \d{4}|\p{L}+\.? \d\d?, \d{4})"
    r"(?:[T ]\d\d?:\d\d.*)?"
)
_CODE = regex.compile(r"[\p{Lu}\d][-_/\p{Lu}\d]*|[-\da-f]{12,}")
_SHORT_CODE = regex.compile(r"[A-Z]{2,5}|[A-Z][a-z]")
_LINK = regex.compile(r"(?:https?://|www\.)\S+|\S+\.(?:jpe?g|png|gif|webp|svg|pdf)", regex.IGNORECASE)
_ID_WORDS = word_set("id uuid guid sku isbn ean upc idx pk hash")
_SERIAL_WORDS = word_set("index key code number no ref reference row unnamed column")
_PRIVATE_WORDS = word_set("email mail phone telephone password token ssn iban secret")
_YEAR_WORDS = word_set("year vintage season date since")
# Under these, 0 and 1 are codes or small amounts.
_NOT_FLAGS = word_set("""sex gender class label target type category group status outcome result level code grade rank
    score rating count number total value amount quantity floor version cluster""")


@dataclass(frozen=True, eq=False)
class Column:
    name: str
    cells: tuple[tuple[str, ...], ...]  # each sampled row's values
    doubtful_unit: bool = False

    @property
    def key(self) -> str:
        return slot_key(self.name)

    @cached_property
    def values(self) -> list[str]:
        return [value for cell in self.cells for value in cell if value.lower() not in EMPTY]

    @cached_property
    def distinct(self) -> list[str]:
        return list(dict.fromkeys(self.values))

    @cached_property
    def header(self) -> Header:
        return read_header(self.name, self.usually(_BARE_NUMBER) and not self.doubtful_unit)

    @property
    def words(self) -> tuple[str, ...]:
        return self.header.words

    @property
    def label(self) -> str:
        return " ".join(self.words)

    @cached_property
    def kind(self) -> Kind:
        if self._is_flag():
            return "flag"
        may_be_years = _YEAR_WORDS.intersection(self.words) or any(map(is_participle, self.words))
        if (may_be_years and self.usually(_YEAR)) or ("year" in self.words and self.usually(_NEW_YEARS_DAY)):
            return "year"
        return "date" if self.usually(_DATE) else "number" if self.usually(_AMOUNT) else "text"

    @cached_property
    def has_unit(self) -> bool:
        """In its header or in its cells."""
        return self.kind == "number" and bool(self.with_unit("") or not self.usually(_BARE_NUMBER))

    @cached_property
    def numbers(self) -> list[float]:
        return [number for value in self.distinct if (number := quantity(value)) is not None]

    @cached_property
    def is_past(self) -> bool:
        """Dates that reach this year may be plans or forecasts."""
        years = regex.findall(r"\b\d{4}\b", " ".join(self.distinct))
        return bool(years) and int(max(years)) < date.today().year

    @property
    def holds_na(self) -> bool:
        """Among other short codes, NA is Namibia, North America or sodium, and no empty cell."""
        return (("NA",) in self.cells or ("Na",) in self.cells) and self.kind == "text" and self.usually(_SHORT_CODE)

    @property
    def placeholder(self) -> str:
        return self.with_unit(f"{{{self.key}}}")

    @property
    def variety(self) -> float:
        """1 if no value occurs twice."""
        return len(self.distinct) / len(self.values)

    def sample(self, count: int, seed: int) -> list[str]:
        """Different values. A 1 would put the words around it in the singular."""
        values = [value for value in self.distinct if value != "1"] or ["2"]
        return random.Random(seed).sample(values, min(count, len(values)))

    def with_unit(self, value: str) -> str:
        return self.header.before + value + self.header.after

    def pairs_with(self, other: Column) -> int:
        """How many different pairs of values the two columns hold."""
        return len({pair for pair in zip(self.cells, other.cells, strict=True) if all(pair)})

    def usually(self, pattern: regex.Pattern) -> bool:
        values = self.values[:: len(self.values) // MOST_MATCHED + 1]
        return sum(bool(pattern.fullmatch(value)) for value in values) >= USUALLY * len(values)

    def _is_flag(self) -> bool:
        keys = set(map(value_key, self.distinct))
        found = {answers().get(key, key) for key in keys}
        if not found <= {"yes", "no"} or (len(found) < 2 and not keys <= {"yes", "no", "0", "1"}):
            return False
        if all(len(key) > 1 for key in keys) or self.words[0] in ("is", "has", "was", "can"):
            return True
        head = head_word(self.words)
        is_amount = keys == {"0", "1"} and (self.with_unit("") or is_plural(head) or head in _NOT_FLAGS)
        is_readable = any(is_english(word) or len(word) > LONGEST_ABBREVIATION for word in self.words)
        return len(found) == 2 and is_readable and not is_amount


def read_columns(rows: Sequence[Row]) -> list[Column]:
    """The columns that have a value, in the table's order."""
    names = {slot_key(name): name.strip() for name in rows[0].columns}
    cells: defaultdict[str, list[tuple[str, ...]]] = defaultdict(lambda: [()] * len(rows))
    for at, row in enumerate(rows):
        for fact in row.record.facts:
            cells[names.setdefault(slot_key(fact.slot), fact.slot)][at] += (fact.value,)
    columns = [column for name in names.values() if (column := Column(name, tuple(cells[name]))).values]
    labels = Counter(column.label for column in columns)
    return [replace(column, doubtful_unit=True) if _is_doubtful(column, labels) else column for column in columns]


def _is_doubtful(column: Column, labels: Counter[str]) -> bool:
    """Feet beside inches, `wait_min` beside `wait_max`, or a percentage that may be a fraction."""
    is_fraction = column.header.after == "%" and max(map(abs, column.numbers), default=0) <= 1
    is_minimum = column.key.endswith("min") and f"maximum {column.label}" in labels
    return bool(column.with_unit("")) and (labels[column.label] > 1 or is_minimum or is_fraction)


def why_unsaid(column: Column) -> str | None:
    """Why a text should leave the column out, if it should."""
    if is_id(column):
        return "it is an id"
    if column.usually(_LINK):
        return "it holds links"
    if column.kind != "flag" and _PRIVATE_WORDS.intersection(column.words) and column.variety > USUALLY:
        return "it may be private"
    most_words = MOST_WORDS_IN_A_NAME if column.words[-1] in ("name", "title") else MOST_WORDS
    if median(len(value.split()) for value in column.values) > most_words:
        return "it holds prose"
    if max(map(len, column.distinct)) > MAX_VALUE_CHARACTERS:
        return "its values are too long"
    return None


def is_id(column: Column) -> bool:
    words = [word.lower() for word in column.words]
    if words[-1] in _ID_WORDS or words[0] == "id":
        return True
    if column.variety < 1 or len(column.values) < 2 or column.kind in ("flag", "year", "date"):
        return False
    meaningless = not any(map(is_english, words))
    serial = words[-1] in _SERIAL_WORDS or words[0] in ("unnamed", "column")
    if not all(value.isdecimal() for value in column.values):
        return (serial or meaningless) and column.usually(_CODE)
    counts_rows = all(int(after) == int(value) + 1 for value, after in pairwise(column.values))
    is_fact = len(words) > 1 and words[-1] in ("number", "index")  # an atomic number, a price index
    return (serial and not is_fact) or (meaningless and counts_rows and column.values[0] in ("0", "1"))
