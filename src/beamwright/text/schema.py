"""What a model knows of its slots, and a record as the model sees it."""

import difflib
import unicodedata
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass, field
from functools import lru_cache
from typing import Literal, NamedTuple

import regex

from beamwright.errors import InputError
from beamwright.limits import MAX_FACTS, MAX_VALUE_CHARACTERS
from beamwright.records import ASKED, Fact, Record, slot_key
from beamwright.text.spelling import respell

DEFAULT_ACT = "inform"
ENTITY = "<entity>"  # The slot whose statistics cover the subjects and objects of all triples.
# Values that no sentence says word for word.
FLAGS = {"yes": "yes", "true": "yes", "no": "no", "false": "no"}
NON_VALUES = {"dontcare": "dontcare", "dont_care": "dontcare", "none": "none", ASKED: ASKED}

Use = Literal["copied", "mixed", "paraphrased", "unspoken"]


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
class Slot:
    """How the training texts express a column.

    Copied values are said word for word, through a placeholder. A mixed slot says its familiar values in the texts' own
    words and copies the others. A paraphrased slot has only the values that it was trained on.
    """

    name: str
    use: Use = "copied"
    copy_rate: float = 1.0
    spelling: str = ""  # how the texts write its numbers or dates
    worded: set[str] = field(default_factory=set)  # values said in the model's own words
    familiar: set[str] = field(default_factory=set)  # copied values that the model is told of, to fit its words to them
    neighbours: dict[str, float] = field(default_factory=dict)  # how often each word stands beside a copied value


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

    def shape(self) -> tuple:
        """The frame less its copied values: records of one shape get the same template.

        A triple keeps its entities, because a text may name one by a word of it ('the airport').
        """
        return self.act, *(item if item.subject else item[1:] for item in self.items)


@dataclass
class Schema:
    """An open schema takes any slot and any act; a closed one only those that it lists."""

    slots: dict[str, Slot] = field(default_factory=dict)
    acts: dict[str, str] = field(default_factory=dict)  # key -> name, the commonest first
    closed: bool = False
    predicates: set[str] = field(default_factory=set)
    anchor: str = ""  # the slot that names what a record is about, if there is one
    everyday: set[str] = field(default_factory=set)  # words that the texts often use outside any value
    articles: set[str] = field(default_factory=set)  # words that a text may drop from the start of a value

    def frame(self, record: Record, place: str = "") -> Frame:
        """Raises InputError for what the model cannot be asked to say."""
        act = act_key(record.act)
        if self.closed and act not in self.acts:
            raise InputError.at(place, _unknown("act", record.act or DEFAULT_ACT, self.acts.values()))
        spoken = [(fact, slot) for fact in record.facts if (slot := self._slot(fact, place)).use != "unspoken"]
        if len(spoken) > MAX_FACTS:
            raise InputError.at(place, f"the record has {len(spoken)} facts; the limit is {MAX_FACTS}")
        if self.closed:
            order = [slot.name for slot in self.slots.values()]
            spoken.sort(key=lambda pair: order.index(pair[1].name))
        items: list[Item] = []
        fillers: dict[str, str] = {}
        counts = Counter[str]()
        entities: dict[str, str] = {}
        for fact, slot in spoken:
            if len(fact.value) > MAX_VALUE_CHARACTERS:
                raise InputError.at(
                    place, f"'{fact.slot}' has {len(fact.value)} characters; the limit is {MAX_VALUE_CHARACTERS}"
                )
            key, value = slot_key(fact.slot), value_key(fact.value)
            worded = value in slot.worded or value in NON_VALUES
            if slot.use == "paraphrased" and not worded:
                known = ", ".join(sorted(slot.worded)[:12])
                raise InputError.at(
                    place, f"'{fact.value}' is not a known value of '{fact.slot}', which takes: {known}"
                )
            item = Item(fact, key, value if worded or value in slot.familiar else "", "")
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
            elif not worded:
                counts[key] += 1
                item = item._replace(placeholder=placeholder_for(key, counts[key]))
                fillers[item.placeholder] = respell(fact.value, slot.spelling)
            items.append(item)
        return Frame(Record(tuple(item.fact for item in items), record.act), act, tuple(items), fillers)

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
        if slot is None and self.closed:
            raise InputError.at(place, _unknown("slot", fact.slot, (slot.name for slot in self.slots.values())))
        return slot or Slot(fact.slot)


def placeholder_for(slot: str, number: int = 1) -> str:
    return f"<{slot}>" if number == 1 else f"<{slot} {number}>"


def placeholder_kind(placeholder: str) -> str:
    """'<name 2>' is a '<name>'."""
    return placeholder.split(" ")[0].removesuffix(">") + ">"


def _unknown(kind: str, name: str, known: Iterable[str]) -> str:
    names = {slot_key(option): option for option in known}
    nearest = difflib.get_close_matches(slot_key(name), names, 1)
    advice = f"did you mean '{names[nearest[0]]}'?" if nearest else f"the model knows: {', '.join(names.values())}"
    return f"unknown {kind} '{name}'; {advice}"
