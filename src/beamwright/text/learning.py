"""Learning which columns the texts say word for word, and how they spell them."""

import random
from collections import Counter, defaultdict
from collections.abc import Collection, Mapping, Sequence

import numpy as np

from beamwright.errors import InputError
from beamwright.records import Fact, Record, slot_key
from beamwright.text.alignment import Aligned, align
from beamwright.text.grammar import Grammar
from beamwright.text.languages import answers, detect
from beamwright.text.mentions import Searchable, find, phrase
from beamwright.text.schema import (
    DEFAULT_ACT,
    EMPTY,
    ENTITY,
    FLAGS,
    NON_VALUES,
    Schema,
    Slot,
    act_key,
    is_negative,
    listed_values,
    placeholder_kind,
    value_key,
)
from beamwright.text.spelling import NUMBER, learn_spelling, respell
from beamwright.text.tokens import split

Pair = tuple[Record, str]
SAMPLE = 12_000  # pairs that the rates are measured on
COPIED = 0.8  # a slot said word for word this often is always copied
OFTEN, SOMETIMES = 0.3, 0.15  # how far above chance a slot of few values, and one of many, must be said to be copied
FEW_VALUES = 12
FAMILIAR = 20  # occurrences after which a model can know a value; fewer in a small table
SEPARATORS = ";|,/、，\n+"
MOST_SHOWN = 200  # the values of a column whose own spelling is kept


def learn_schema(
    pairs: Sequence[Pair], speak: Collection[str] = (), ignore: Collection[str] = (), copy: Collection[str] = ()
) -> Schema:
    """`speak`, if given, lists all the spoken slots; `ignore` unspoken ones; `copy` ones always copied.

    Columns that are not said word for word come out unspoken, and `training.wording` finds those that are paraphrased.
    """
    values: defaultdict[str, Counter[str]] = defaultdict(Counter)
    schema, sample = Schema(), random.Random(0).sample(pairs, min(len(pairs), SAMPLE))
    cells = _cells_with_texts(sample[:1000])
    for record, _ in pairs:
        schema.acts.setdefault(act_key(record.act), record.act or DEFAULT_ACT)
        for fact in record.facts:
            if (key := _slot_of(fact)) not in schema.slots:
                is_column = fact.subject is None
                schema.slots[key] = Slot(fact.slot, separators=_separators(cells[key])) if is_column else Slot(ENTITY)
            for part in schema.slots[key].facts(fact):
                values[key][value_key(part.value)] += 1
                if len(schema.slots[key].shown) <= MOST_SHOWN:
                    schema.slots[key].shown.setdefault(value_key(part.value), part.value)
            if fact.subject is not None:
                schema.predicates.add(slot_key(fact.slot))
    if unknown := [name for name in (*speak, *ignore, *copy) if slot_key(name) not in schema.slots]:
        raise InputError(f"the training data has no column '{unknown[0]}'")
    speak, ignore, copy = ({slot_key(name) for name in names} for names in (speak, ignore, copy))
    acts = Counter(act_key(record.act) for record, _ in pairs)
    schema.acts = {act: schema.acts[act] for act, _ in acts.most_common()}
    for key, slot in schema.slots.items():
        # Long cells (notes, addresses of pages) are no values to copy, and would pass the limit on a value's length.
        too_long = sum(count for value, count in values[key].items() if len(value) > 300) > 0.01 * values[key].total()
        if (
            key in ignore
            or (key not in speak if speak else too_long)
            or (key not in copy and key != ENTITY and _are_answers(values[key]))
        ):
            slot.use = "unspoken"
        slot.literal = values[key].keys() & EMPTY  # until it is known which of them the texts say
        slot.example = next((slot.shown[v] for v, _ in values[key].most_common() if v in slot.shown.keys() - EMPTY), "")
        slot.shown = slot.shown if len(slot.shown) <= MOST_SHOWN else {}

    schema.grammar = Grammar(detect(_without_values(*pair) for pair in sample[:300]))
    _learn_spellings(schema, cells)
    _learn_neighbours(schema, sample)
    aligned = _align_all(schema, sample)
    _learn_uses(schema, aligned, values, copy)
    schema.closed = ENTITY not in schema.slots
    schema.anchor = _anchor(schema, aligned, values)
    return schema


def _are_answers(values: Collection[str]) -> bool:
    """Whether a column holds only yes and no, in any language, and the values that no sentence spells out."""
    words = {value for value in values if value not in NON_VALUES and value not in EMPTY}
    return words <= answers().keys() - {"0", "1"}


def _without_values(record: Record, text: str) -> str:
    for fact in record.facts:
        text = text.replace(fact.value, " ") if len(fact.value) > 2 else text
    return text


def _slot_of(fact: Fact) -> str:
    return slot_key(fact.slot) if fact.subject is None else ENTITY


def _align_all(schema: Schema, pairs: Sequence[Pair]) -> list[Aligned]:
    return [align(schema, schema.frame(record), text) for record, text in pairs]


def _cells_with_texts(pairs: Sequence[Pair]) -> defaultdict[str, list[tuple[str, str]]]:
    by_slot: defaultdict[str, list[tuple[str, str]]] = defaultdict(list)
    for record, text in pairs:
        for fact in record.facts:
            by_slot[_slot_of(fact)].append((fact.value, text))
    return by_slot


def _separators(cells: Sequence[tuple[str, str]]) -> str:
    """A cell holds a list if texts say all of its parts, but not the cell as it stands."""
    for mark in SEPARATORS:
        lists = [(cell, text) for cell, text in cells if mark in cell and len(listed_values(cell, mark)) > 1][:100]
        parted = sum(
            all(find(text, value) for value in listed_values(cell, mark)) and not find(text, cell)
            for cell, text in lists
        )
        if parted > len(lists) / 2:
            return mark
    return ""


def _learn_spellings(schema: Schema, cells: Mapping[str, list[tuple[str, str]]]) -> None:
    for key, slot in schema.slots.items():
        if slot.use != "unspoken" and key != ENTITY and cells[key]:
            found = [(part.value, text) for cell, text in cells[key][:100] for part in slot.facts(Fact(key, cell))]
            slot.spelling = learn_spelling(found, schema.grammar.language)
            negative = [(respell(value, slot.spelling), text) for value, text in cells[key] if is_negative(value)]
            slot.unsigned = sum(bool(find(text, value[1:])) for value, text in negative[:100]) > len(negative[:100]) / 2


def _learn_neighbours(schema: Schema, pairs: Sequence[Pair]) -> None:
    """What tells a mention from a chance match: the words near sure mentions, and the words used for no value."""
    neighbours: defaultdict[str, Counter[str]] = defaultdict(Counter)
    anywhere, outside, mentions = Counter[str](), Counter[str](), Counter[str]()
    for record, sentence in pairs:
        fillers = {name: phrase(value) for name, value in schema.frame(record).fillers.items()}
        text, uses = Searchable(split(sentence), [*fillers.values()]), Counter(fillers.values())
        anywhere.update(set(text.keys))
        outside.update(set(text.keys).difference(*uses))
        for name, value in fillers.items():
            if uses[value] == 1 and len(spans := text.find(value)) == 1:
                neighbours[placeholder_kind(name)[1:-1]].update(text.around(spans[0]))
                mentions[placeholder_kind(name)[1:-1]] += 1
    everywhere = sum(neighbours.values(), Counter[str]())
    for key, slot in schema.slots.items():
        # The share of a word's uses that stand near this slot: high for 'hdmi' or 'rated', low for 'the'.
        common = [(place, count) for place, count in neighbours[key].most_common(60) if count > 1]
        words = {place: place.split()[-1 if place.startswith("_ ") else 0] for place, _ in common}
        slot.neighbours = {
            place: round(count / (max(anywhere[words[place]], everywhere[place]) + 5), 3)
            for place, count in common
            if outside[words[place]] > 1
        }
        slot.copy_rate = mentions[key] / len(pairs)
    schema.everyday = {word for word, count in outside.items() if count > max(2, 0.005 * len(pairs))}


def _learn_uses(
    schema: Schema, aligned: Sequence[Aligned], values: dict[str, Counter[str]], copy: Collection[str]
) -> None:
    """Sort slots into copied, mixed and (for now) unspoken by how often their values are said word for word."""
    seen: defaultdict[str, Counter[str]] = defaultdict(Counter)
    said: defaultdict[str, Counter[str]] = defaultdict(Counter)
    by_chance = Counter[str]()
    for example, other in zip(aligned, [*aligned[1:], aligned[0]], strict=True):
        unrelated = Searchable(other.words(other.spans))
        for item in example.frame.items:
            if item.placeholder:
                key, value = _slot_of(item.fact), value_key(item.fact.value)
                seen[key][value] += 1
                said[key][value] += item.placeholder in example.spans
                by_chance[key] += bool(unrelated.find(phrase(item.fact.value)))
    for key, slot in schema.slots.items():
        slot.literal = {value for value in slot.literal if said[key][value] >= max(1, 0.8 * seen[key][value])}
        if slot.use == "unspoken":
            continue
        rarely_said = {value for value, count in seen[key].items() if count >= 3 and said[key][value] < 0.2 * count}
        special = values[key].keys() & {*FLAGS, *NON_VALUES}
        empty = EMPTY - slot.literal
        total = sum(count for value, count in seen[key].items() if value not in special | empty)
        slot.copy_rate = round(
            (said[key].total() - sum(said[key][value] for value in special | empty)) / max(total, 1), 3
        )
        fewest = 3 if key == ENTITY else min(FAMILIAR, max(2, len(aligned) // 50))
        common = {value for value, count in values[key].items() if count >= fewest} - empty
        rarely_said -= empty - {"none"}
        few = len(values[key]) <= FEW_VALUES
        # A copied slot's values may be everyday words, so only a slot that is seldom said has to beat chance.
        if slot.copy_rate >= COPIED or key in copy or key == ENTITY or _copies_most(seen[key], said[key], rarely_said):
            slot.worded = special | (set() if key in copy else rarely_said)
            slot.familiar = common - slot.worded if few or key == ENTITY else set()
        elif total >= FAMILIAR and slot.copy_rate - by_chance[key] / total >= (OFTEN if few else SOMETIMES):
            slot.use = "mixed" if few else "copied"
            slot.worded = special | (common | rarely_said if few else rarely_said & common)
        elif slot.copy_rate > 0.3 and total < FAMILIAR and not all(map(str.isdecimal, said[key])):
            slot.worded = special  # Among few texts, only a small number is likely to match by chance.
        else:
            slot.use = "unspoken"


def _copies_most(seen: Counter[str], said: Counter[str], rarely_said: set[str]) -> bool:
    """Whether a column's numbers are all copied but one, such as a price of 0."""
    others = [value for value in seen if value not in rarely_said and NUMBER.fullmatch(value)]
    is_copied = sum(said[value] for value in others) >= 0.95 * sum(seen[value] for value in others)
    return is_copied and len(rarely_said) == 1 and len(others) == len(seen) - 1 > 1


def _anchor(schema: Schema, aligned: Sequence[Aligned], values: dict[str, Counter[str]]) -> str:
    """The slot of many wordy values that the commonest act's texts most often lead with."""
    usual = [example for example in aligned if example.frame.act == next(iter(schema.acts))]
    naming = {
        key
        for key, slot in schema.slots.items()
        if slot.use == "copied"
        and len(values[key]) > min(FEW_VALUES, 0.45 * values[key].total())
        and np.mean([value[:1].isalpha() for value in values[key]]) > 0.5
    }
    leads = Counter[str]()
    for example in usual:
        found = sorted((spans[0], name[1:-1]) for name, spans in example.spans.items() if name in example.frame.fillers)
        starts = {start for (start, _), _ in found}  # In 'a black oak desk', 'black' names nothing.
        leads.update([key for (_, end), key in found[:2] if key in naming and end not in starts][:1])
    return next((key for key, count in leads.most_common(1) if count >= 0.5 * len(usual)), "")
