"""Cutting very many training pairs down to as many as are needed."""

import random
from collections import Counter
from collections.abc import Sequence

from beamwright.records import slot_key
from beamwright.text.learning import Pair
from beamwright.text.schema import Schema, act_key, value_key

ENOUGH = 0.002  # the share of a sample that each act, column and common value gets first


def sample(schema: Schema, pairs: Sequence[Pair], size: int) -> Sequence[Pair]:
    """A random sample, in random order, that keeps what is rare."""
    if len(pairs) <= size:
        return pairs
    generator = random.Random(0)
    seen, rare, others = Counter[tuple[str, str]](), list[Pair](), list[Pair]()
    for record, text in generator.sample(pairs, len(pairs)):
        names = {("", act_key(record.act))}
        for fact in record.facts:
            slot, value = schema.slots.get(key := slot_key(fact.slot)), value_key(fact.value)
            names.add((key, value if slot and value in slot.shown else ""))
        (rare if min(map(seen.__getitem__, names)) < ENOUGH * size else others).append((record, text))
        seen.update(names)
    return generator.sample((rare + others)[:size], size)
