"""Learning a schema from records and their texts."""

import random
from collections import Counter, defaultdict
from collections.abc import Collection, Sequence
from itertools import pairwise

import numpy as np

from beamwright.errors import InputError
from beamwright.records import Fact, Record, slot_key
from beamwright.text.alignment import Aligned, align
from beamwright.text.mentions import Searchable, phrase
from beamwright.text.schema import (
    DEFAULT_ACT,
    ENTITY,
    FLAGS,
    NON_VALUES,
    Schema,
    Slot,
    act_key,
    placeholder_kind,
    readable,
    value_key,
)
from beamwright.text.spelling import learn_spelling
from beamwright.text.tokens import fold, is_placeholder

Pair = tuple[Record, str]
SAMPLE = 12_000  # pairs that the rates are measured on
COPIED = 0.8  # a slot said word for word this often is always copied
OFTEN, SOMETIMES = 0.3, 0.15  # how far above chance a slot of few values, and one of many, must be said to be copied
FEW_VALUES = 12
FAMILIAR = 20  # occurrences after which a model can know a value


def learn_schema(
    pairs: Sequence[Pair], speak: Collection[str] = (), ignore: Collection[str] = (), copy: Collection[str] = ()
) -> Schema:
    """`speak`, if given, lists all the spoken slots; `ignore` unspoken ones; `copy` ones always copied."""
    values: defaultdict[str, Counter[str]] = defaultdict(Counter)
    schema = Schema()
    for record, _ in pairs:
        schema.acts.setdefault(act_key(record.act), record.act or DEFAULT_ACT)
        for fact in record.facts:
            if (key := _slot_of(fact)) not in schema.slots:
                schema.slots[key] = Slot(fact.slot if fact.subject is None else ENTITY)
            values[key][value_key(fact.value)] += 1
            if fact.subject is not None:
                schema.predicates.add(slot_key(fact.slot))
    if unknown := [name for name in (*speak, *ignore) if slot_key(name) not in schema.slots]:
        raise InputError(f"the training data has no column '{unknown[0]}'")
    speak, ignore, copy = ({slot_key(name) for name in names} for names in (speak, ignore, copy))
    acts = Counter(act_key(record.act) for record, _ in pairs)
    schema.acts = {act: schema.acts[act] for act, _ in acts.most_common()}
    for key, slot in schema.slots.items():
        # Long cells (notes, addresses of pages) are no values to copy, and would pass the limit on a value's length.
        too_long = sum(count for value, count in values[key].items() if len(value) > 300) > 0.01 * values[key].total()
        if key in ignore or (key not in speak if speak else too_long):
            slot.use = "unspoken"
        elif values[key].keys() <= {*FLAGS, *NON_VALUES}:
            slot.worded = set(values[key])

    sample = random.Random(0).sample(pairs, min(len(pairs), SAMPLE))
    _learn_spellings(schema, sample[:1000])
    aligned = _align_all(schema, sample)
    _learn_neighbours(schema, aligned)
    aligned = _align_all(schema, sample)
    _learn_uses(schema, aligned, values, copy)
    cued = _cued_slots(schema, aligned)
    for key, slot in schema.slots.items():
        if slot.use == "paraphrased" and key not in cued:
            if key not in speak:
                slot.use, slot.worded, slot.neighbours = "unspoken", set(), {}
            elif len(values[key]) > FEW_VALUES:
                slot.use, slot.worded = "copied", set()
    if all(slot.use == "unspoken" for slot in schema.slots.values()):
        raise InputError("the texts express none of the columns: is the right column taken for the text?")
    schema.closed = ENTITY not in schema.slots
    schema.anchor = _anchor(schema, aligned, values)
    return schema


def _slot_of(fact: Fact) -> str:
    return slot_key(fact.slot) if fact.subject is None else ENTITY


def _align_all(schema: Schema, pairs: Sequence[Pair]) -> list[Aligned]:
    return [align(schema, schema.frame(record), text) for record, text in pairs]


def _learn_spellings(schema: Schema, pairs: Sequence[Pair]) -> None:
    by_slot: defaultdict[str, list[tuple[str, str]]] = defaultdict(list)
    for record, text in pairs:
        for fact in record.facts:
            by_slot[_slot_of(fact)].append((fact.value, text))
    for key, found in by_slot.items():
        schema.slots[key].spelling = learn_spelling(found[:200])


def _learn_neighbours(schema: Schema, aligned: Sequence[Aligned]) -> None:
    """What tells a mention from a chance match: the words beside sure mentions, and the words used for no value."""
    neighbours: defaultdict[str, Counter[str]] = defaultdict(Counter)
    anywhere, outside = Counter[str](), Counter[str]()
    for example in aligned:
        text = Searchable(example.text)
        anywhere.update({f"{word} _" for word in text.keys} | {f"_ {word}" for word in text.keys})
        outside.update(set(text.keys).difference(*(phrase(value) for value in example.frame.fillers.values())))
        for name, value in example.frame.fillers.items():
            spans = text.find(phrase(value))
            if len(spans) == 1 and [*map(phrase, example.frame.fillers.values())].count(phrase(value)) == 1:
                neighbours[placeholder_kind(name)[1:-1]].update(text.around(spans[0]))
    for key, slot in schema.slots.items():
        # The share of a word's uses that stand beside this slot: high for 'hdmi' or 'rated', low for 'the'.
        common = neighbours[key].most_common(60)
        slot.neighbours = {
            word: round(count / (anywhere[word] + 5), 3) for word, count in common if word.strip() != "_"
        }
        slot.copy_rate = neighbours[key].total() / (2 * len(aligned))
    schema.everyday = {word for word, count in outside.items() if count > max(2, 0.005 * len(aligned))}
    schema.articles = {word for word in schema.everyday if word.isalpha() and len(word) <= 3}


def _learn_uses(
    schema: Schema, aligned: Sequence[Aligned], values: dict[str, Counter[str]], copy: Collection[str]
) -> None:
    """Sort slots into copied, mixed and (for now) paraphrased by how often their values are said word for word."""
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
        if slot.use == "unspoken":
            continue
        rarely_said = {value for value, count in seen[key].items() if count >= 3 and said[key][value] < 0.2 * count}
        special = slot.worded | (values[key].keys() & {*FLAGS, *NON_VALUES})
        total = sum(count for value, count in seen[key].items() if value not in special)
        slot.copy_rate = round((said[key].total() - sum(said[key][value] for value in special)) / max(total, 1), 3)
        common = {value for value, count in values[key].items() if count >= (3 if key == ENTITY else FAMILIAR)}
        few = len(values[key]) <= FEW_VALUES
        # A copied slot's values may be everyday words, so only a slot that is seldom said has to beat chance.
        if slot.copy_rate >= COPIED or key in copy or key == ENTITY:
            slot.worded = special | (set() if key in copy else rarely_said)
            slot.familiar = common - slot.worded if few or key == ENTITY else set()
        elif slot.copy_rate - by_chance[key] / max(total, 1) >= (OFTEN if few else SOMETIMES):
            slot.use = "mixed" if few else "copied"
            slot.worded = special | (common | rarely_said if few else rarely_said & common)
        else:
            slot.use, slot.worded = "paraphrased", set(values[key])


def _cued_slots(schema: Schema, aligned: Sequence[Aligned]) -> set[str]:
    """The slots with a value that some word or pair of words tells of, better than it tells of any other slot."""
    unsure = {key for key, slot in schema.slots.items() if slot.use == "paraphrased"}
    if not unsure:
        return set()
    facts, grams = [], []
    for example in aligned[:8000]:
        items = example.frame.items
        facts.append(
            {("", example.frame.act)}.union(*({(i.slot, value_key(i.fact.value)), (i.slot, "")} for i in items))
        )
        masked = example.words({name for name in example.spans if placeholder_kind(name)[1:-1] not in unsure})
        words = [word if is_placeholder(word) else fold(word) for word in masked.words]
        grams.append({*words, *map(" ".join, pairwise(words))})
    (fact_names, has_fact), (gram_names, has_gram) = _standardised(facts, 1000), _standardised(grams, 3000)
    if not (fact_names and gram_names):
        return set()
    phi = has_fact.T @ has_gram / len(facts)  # [facts, grams]: their correlation
    # A tie goes to a slot that is known to be spoken, then to one whose name is in the cue.
    edge = np.array([[0.03 * (slot not in unsure)] for slot, _ in fact_names]) + np.zeros_like(phi)
    for row, (slot, _) in enumerate(fact_names):
        if slot in unsure:
            name = set(readable(schema.slots[slot].name).split())
            edge[row] = [0.02 * (not name.isdisjoint(gram.split())) for gram in gram_names]
    winners = (phi + edge).argmax(0)
    strong = phi[winners, np.arange(len(winners))] >= max(0.25, (40 / len(facts)) ** 0.5)
    return {fact_names[row][0] for row in winners[strong]}


def _standardised(sets: Sequence[set], most: int) -> tuple[list, np.ndarray]:
    """The commonest members, and [sets, members] indicators with mean 0 and variance 1."""
    counts = Counter(member for members in sets for member in sorted(members))
    columns = {member: at for at, member in enumerate(m for m, n in counts.most_common(most) if 6 <= n < len(sets))}
    matrix = np.zeros((len(sets), len(columns)), np.float32)
    for row, members in zip(matrix, sets, strict=True):
        row[[columns[member] for member in members if member in columns]] = 1
    share = matrix.mean(0)
    matrix -= share
    matrix /= np.sqrt(share * (1 - share))
    return list(columns), matrix


def _anchor(schema: Schema, aligned: Sequence[Aligned], values: dict[str, Counter[str]]) -> str:
    """The slot of many wordy values that the commonest act's texts most often lead with."""
    usual = [example for example in aligned if example.frame.act == next(iter(schema.acts))]
    naming = {
        key
        for key, slot in schema.slots.items()
        if slot.use == "copied"
        and len(values[key]) > FEW_VALUES
        and np.mean([value[:1].isalpha() for value in values[key]]) > 0.5
    }
    leads = Counter(
        min(found)[1]
        for example in usual
        if (found := [(spans[0], name[1:-1]) for name, spans in example.spans.items() if name[1:-1] in naming])
    )
    return next((key for key, count in leads.most_common(1) if count >= 0.5 * len(usual)), "")
