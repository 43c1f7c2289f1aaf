"""What a model knows of its slots, and a record as the model sees it."""

import difflib
import unicodedata
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property, lru_cache
from itertools import groupby
from typing import Literal, NamedTuple

import regex

from beamwright.errors import InputError
from beamwright.limits import MAX_FACTS, MAX_VALUE_CHARACTERS
from beamwright.records import ASKED, Fact, Record, slot_key
from beamwright.text.conditions import ACT, Cells, Condition
from beamwright.text.grammar import Grammar, locale
from beamwright.text.languages import answers
from beamwright.text.spelling import Spelling, as_date, quantity, respell

DEFAULT_ACT = "inform"
ENTITY = "<entity>"  # The slot whose statistics cover the subjects and objects of all triples.
UNSIGNED = "unsigned"  # A negative number without its sign has a placeholder of its own, and so its own wording.
# Values that no sentence says word for word.
FLAGS = {"yes": "yes", "true": "yes", "no": "no", "false": "no"}
NON_VALUES = {"dontcare": "dontcare", "dont_care": "dontcare", "none": "none", ASKED: ASKED}
EMPTY = frozenset(
    {"none", "n/a", "n.a.", "na", "nan", "null", "nil", "-", "--", "–", "—"}
)  # how people write an empty cell
_DRAFT = " (--ignore passes a column through; for a table of another kind, run 'beamwright draft')"

Use = Literal["copied", "mixed", "paraphrased", "banded", "unspoken"]


@lru_cache(maxsize=1 << 14)
def value_key(value: str) -> str:
    """One spelling for a value, whatever its case, spacing or Unicode form."""
    key = regex.sub(r"^(\d+)\.0$", r"\1", " ".join(unicodedata.normalize("NFC", value).casefold().split()))
    return FLAGS.get(key) or NON_VALUES.get(key, key)


def act_key(act: str | None) -> str:
    return slot_key(act or DEFAULT_ACT)


def readable(name: str) -> str:
    """'familyFriendly' and 'family_friendly' are 'family friendly'."""
    return " ".join(regex.sub(r"(?<=\p{Ll})(?=\p{Lu})|_", " ", name).lower().split())


def entity_text(entity: str) -> str:
    """An entity as a sentence gives it: '17.3 (metres)' keeps its unit, 'Mercury (planet)' drops its gloss."""
    return regex.sub(r"\s*\(([^()]*)\)$", r" \1" if entity[:1].isdecimal() else "", entity) or entity


@dataclass
class Listing:
    """How several values of a column are said in one place."""

    between: str = ", "
    last: str = ", "
    pair: str = ", "  # between just two
    articles: dict[str, str] = field(default_factory=dict)  # by the value's key; "" has the usual one

    @classmethod
    def usual(cls, language: str) -> Listing:
        if language == "en":  # Loading a locale would be a tenth of a phrasebook's start.
            return cls(", ", " and ", " and ")
        joints = locale(language).list_patterns["standard"] if language else {}
        between, pair = (joints.get(place, "{0}, {1}").format("", "") for place in ("middle", "2"))
        return cls(between, pair, pair)

    def join(self, values: Sequence[str], grammar: Grammar) -> str:
        if self.articles:
            articles = (self.articles.get(value_key(value), self.articles[""]) for value in values)
            values = [grammar.fill((one, "<>", ""), {"<>": value}) for one, value in zip(articles, values, strict=True)]
        return self.pair.join(values) if len(values) < 3 else self.between.join(values[:-1]) + self.last + values[-1]


@dataclass
class Slot:
    """How the training texts express a column.

    Copied values are said word for word, through a placeholder. A mixed slot says its familiar values in the texts' own
    words and copies the others. A paraphrased slot has only the values that it was trained on, and a banded one only
    the numbers in its bands.
    """

    name: str
    use: Use = "copied"
    copy_rate: float = 1.0
    spelling: Spelling = field(default_factory=Spelling)
    worded: set[str] = field(default_factory=set)  # values said in the model's own words
    familiar: set[str] = field(default_factory=set)  # copied values that the model is told of, to fit its words to them
    neighbours: dict[str, float] = field(default_factory=dict)  # how often each word stands beside a copied value
    silent: set[str] = field(default_factory=set)  # worded values that need no words
    literal: set[str] = field(default_factory=set)  # values that only look empty, as 'NA' does for North America
    bands: list[tuple[float | None, float | None]] = field(default_factory=list)  # from, to; None for no end
    listing: Listing | None = None  # None if each of several values has a placeholder of its own
    separators: str = ""  # the marks that part a list typed into one cell, as in 'red; blue'
    unsigned: bool = False  # The texts put a number's minus into words: 'fell by 3%'.
    example: str = ""  # a value as users write it
    shown: dict[str, str] = field(default_factory=dict)  # worded and familiar values, as users write them

    def key(self, value: str) -> str:
        """The value as conditions and models know it."""
        key = value_key(value)
        if self.spelling.month_first is not None and (day := as_date(key, self.spelling.month_first)):
            return day.isoformat()
        if self.use == "paraphrased" and key not in self.worded and key in answers():  # 'TRUE' for 'oui'
            if all(one in answers() or one in NON_VALUES for one in self.worded):
                return next((one for one in sorted(self.worded) if answers().get(one) == answers()[key]), key)
        return key

    def facts(self, fact: Fact) -> list[Fact]:
        """One for each value in a cell."""
        if not self.separators or value_key(fact.value) in EMPTY:
            return [fact]
        return [replace(fact, value=value) for value in listed_values(fact.value, self.separators)]

    def in_band(self, key: str) -> bool:
        number = quantity(key)
        return number is not None and any(
            (low is None or low <= number) and (high is None or number <= high) for low, high in self.bands
        )


class Item(NamedTuple):
    """One spoken fact as the model sees it."""

    fact: Fact
    slot: str  # the slot's key; "" for a predicate that the model does not know, whose words it must copy
    value: str  # the value's key if the model knows it, else ""
    placeholder: str  # "" if the value is said in the model's own words
    subject: str = ""  # for a triple, the placeholders of its subject and of its predicate's words
    predicate: str = ""
    loose: bool = False  # in training: the text does not state this fact as the record does


class Frame(NamedTuple):
    """A record as the model sees it: only its spoken facts, and the text that fills each placeholder."""

    record: Record
    act: str
    items: tuple[Item, ...]
    fillers: dict[str, str]
    holding: int = 0  # a bit for each of the schema's conditions that the record meets
    unknown: tuple[Fact, ...] = ()  # facts of the record that the model has no words for; they have no items

    def shape(self) -> tuple:
        """The frame less its copied values: records of one shape get the same template.

        A triple keeps its entities, because a text may name one by a word of it ('the airport').
        """
        items = (item if item.subject else item[1:] for item in self.items)
        return self.act, self.holding, *(item for item, _ in groupby(items))  # A list's values count as one.

    def sayable(self) -> Frame:
        """The frame less its unknown facts."""
        if not self.unknown:
            return self
        return self._replace(record=Record(tuple(item.fact for item in self.items), self.record.act), unknown=())


@dataclass
class Schema:
    """An open schema takes any slot and any act; a closed one only those that it lists."""

    slots: dict[str, Slot] = field(default_factory=dict)
    acts: dict[str, str] = field(default_factory=dict)  # key -> name, the commonest first
    closed: bool = False
    carries_others: bool = False  # It leaves the slots that it does not list unspoken, and so refuses none.
    predicates: set[str] = field(default_factory=set)
    anchor: str = ""  # the slot that names what a record is about, if there is one
    everyday: set[str] = field(default_factory=set)  # words that the texts often use outside any value
    grammar: Grammar = field(default_factory=Grammar)
    conditions: list[Condition] = field(default_factory=list)  # all that any wording depends on

    def frame(self, record: Record, place: str = "") -> Frame:
        """Raises InputError for what the model cannot be asked to say."""
        act = act_key(record.act)
        if self.closed and act not in self.acts:
            raise InputError.at(place, _unknown("act", record.act or DEFAULT_ACT, self.acts.values()))
        spoken = self._spoken(record, place)
        items: list[Item] = []
        unknown: list[Fact] = []
        fillers: dict[str, str] = {}
        copied: dict[str, list[str]] = {}
        entities: dict[str, str] = {}
        cells: dict[str, tuple[str, ...]] = {ACT: (act,)}
        for fact, key, slot, value in spoken:
            worded = value in slot.worded or value in NON_VALUES or (slot.use == "banded" and slot.in_band(value))
            if slot.use in ("paraphrased", "banded") and not worded:
                unknown.append(fact)
                continue
            cells[key] = (*cells.get(key, ()), value)
            told = (worded and slot.use != "banded") or value in slot.familiar
            item = Item(fact, key, value if told else "", "")
            if fact.subject is not None:
                subject, thing = (
                    entities.setdefault(name, f"<entity {len(entities) + 1}>") for name in (fact.subject, fact.value)
                )
                item = item._replace(subject=subject, placeholder="" if worded else thing)
                item = item._replace(
                    predicate=f"<predicate {len(items) + 1}>", slot=key if key in self.predicates else ""
                )
                fillers |= {subject: entity_text(fact.subject), item.predicate: readable(fact.slot)}
                fillers |= {} if worded else {thing: entity_text(fact.value)}
            elif not worded and slot.unsigned and is_negative(value) and sum(one[1] == key for one in spoken) == 1:
                item = item._replace(placeholder=placeholder_for(key, UNSIGNED))
                fillers[item.placeholder] = respell(fact.value[1:], slot.spelling)
            elif not worded:
                values = copied.setdefault(key, [])
                values.append(respell(fact.value, slot.spelling))
                item = item._replace(placeholder=placeholder_for(key, 1 if slot.listing else len(values)))
                fillers[item.placeholder] = slot.listing.join(values, self.grammar) if slot.listing else values[-1]
            items.append(item)
        record = Record(tuple(fact for fact, *_ in spoken), record.act)
        return Frame(record, act, tuple(items), fillers, self.holding(cells), tuple(unknown))

    def cells(self, record: Record) -> Cells:
        """Every column of a record, spoken or not, as conditions read it."""
        cells: dict[str, tuple[str, ...]] = {ACT: (act_key(record.act),)}
        for fact in record.facts:
            slot = self.slots.get(key := slot_key(fact.slot)) or Slot(fact.slot)
            for part in slot.facts(fact):
                if not _is_empty(slot, value := slot.key(part.value), record):
                    cells[key] = (*cells.get(key, ()), value)
        return cells

    def holding(self, cells: Cells) -> int:
        """A bit for each condition that holds."""
        return sum(self._holding(columns, *map(cells.get, columns)) for columns in self.conditions_by_columns)

    def bits(self, conditions: Iterable[Condition]) -> int:
        return sum({self._bits[condition] for condition in conditions})

    def describe(self, conditions: Iterable[Condition]) -> str:
        names = {key: slot.name for key, slot in self.slots.items()}
        return " and ".join(condition.describe(names) for condition in conditions)

    @cached_property
    def conditions_by_columns(self) -> dict[tuple[str, ...], list[Condition]]:
        """Conditions under the one or two columns that they read."""
        grouped: dict[tuple[str, ...], list[Condition]] = {}
        for condition in self._bits:
            grouped.setdefault(tuple(filter(None, (condition.column, condition.other))), []).append(condition)
        return grouped

    @cached_property
    def _bits(self) -> dict[Condition, int]:
        return {condition: 1 << at for at, condition in enumerate(self.conditions)}

    @cached_property
    def _holding(self) -> Callable[..., int]:
        def bits(columns: tuple[str, ...], *values: tuple[str, ...] | None) -> int:
            cells = {column: found for column, found in zip(columns, values, strict=True) if found}
            return self.bits(one for one in self.conditions_by_columns[columns] if one.holds(cells))

        return lru_cache(maxsize=1 << 14)(bits)

    def _spoken(self, record: Record, place: str) -> list[tuple[Fact, str, Slot, str]]:
        """Each spoken fact, with its slot's key, its slot and its value's key."""
        spoken = [
            (fact, slot_key(fact.slot), slot, value)
            for cell in record.facts
            if (slot := self._slot(cell, place)).use != "unspoken"
            for fact in slot.facts(cell)
            if not _is_empty(slot, value := slot.key(fact.value), record)
        ]
        if len(spoken) > MAX_FACTS:
            raise InputError.at(place, f"the record has {len(spoken)} facts; the limit is {MAX_FACTS}")
        for fact, *_ in spoken:
            if len(fact.value) > MAX_VALUE_CHARACTERS:
                raise InputError.at(
                    place, f"'{fact.slot}' has {len(fact.value)} characters; the limit is {MAX_VALUE_CHARACTERS}"
                )
        if self.closed:
            order = {key: at for at, key in enumerate(self.slots)}
            spoken.sort(key=lambda one: order[one[1]])
        return spoken

    def states(self, record: Record) -> bool:
        """Whether the record simply states its facts of one thing, so that they can be said apart."""
        act, named = act_key(record.act), sum(slot_key(fact.slot) == self.anchor for fact in record.facts)
        return named <= 1 and (act == DEFAULT_ACT or (act == next(iter(self.acts), "") and named == 1))

    def accepts(self, record: Record) -> bool:
        try:
            self.frame(record)
        except InputError:
            return False
        return True

    def _slot(self, fact: Fact, place: str) -> Slot:
        if fact.subject is not None and self.closed:
            raise InputError.at(place, f"'{fact}' is a triple, and this model was trained on slots")
        slot = self.slots.get(slot_key(fact.slot) if fact.subject is None else ENTITY)
        if slot is None and self.carries_others:
            return Slot(fact.slot, "unspoken")
        if slot is None and self.closed:
            names = (slot.name for slot in self.slots.values())
            raise InputError.at(place, _unknown("slot", fact.slot, names) + _DRAFT)
        return slot or Slot(fact.slot)


def _is_empty(slot: Slot, value: str, record: Record) -> bool:
    """In a statement, 'N/A' or 'none' is an empty cell, unless the training texts had words for it."""
    if value not in EMPTY or value in slot.literal or (value in slot.worded and value not in slot.silent):
        return False
    return act_key(record.act) == DEFAULT_ACT and all(fact.subject is None for fact in record.facts)


def listed_values(cell: str, separators: str) -> list[str]:
    """A mark between two digits, as in '1,500', parts nothing."""
    marks = f"[{regex.escape(separators)}]"
    return [value for part in regex.split(rf"(?<!\d){marks}|{marks}(?!\d)|[;|]", cell) if (value := part.strip())]


def is_negative(value: str) -> bool:
    return value.startswith(("-", "−")) and (quantity(value) or 0) < 0


def placeholder_for(slot: str, which: int | str = 1) -> str:
    """`which` is a value's place among several, or UNSIGNED."""
    return f"<{slot}>" if which == 1 else f"<{slot} {which}>"


def is_unsigned(placeholder: str) -> bool:
    return placeholder.endswith(f" {UNSIGNED}>")


def placeholder_kind(placeholder: str) -> str:
    """'<name 2>' is a '<name>'."""
    return placeholder.split(" ")[0].removesuffix(">") + ">"


def placeholder_column(placeholder: str) -> str:
    return placeholder_kind(placeholder)[1:-1]


def _unknown(kind: str, name: str, known: Iterable[str]) -> str:
    names = {slot_key(option): option for option in known}
    nearest = difflib.get_close_matches(slot_key(name), names, 1)
    advice = f"did you mean '{names[nearest[0]]}'?" if nearest else f"the model knows: {', '.join(names.values())}"
    return f"unknown {kind} '{name}'; {advice}"
