"""Training a generator on its own steered texts, so that its first guesses are the ones that search would choose."""

import copy
import random
from collections.abc import Sequence

from beamwright.fitting import Run, Schedule, fit
from beamwright.generator.generator import Generator
from beamwright.generator.recurrent_voice import RecurrentVoice
from beamwright.progress import console, progress_bar
from beamwright.records import Fact, Record, slot_key
from beamwright.text.learning import Pair
from beamwright.text.schema import Frame, Schema, act_key
from beamwright.training.validation import Validation

OWN, CROSSED = 4000, 4000  # the most training records, and the most that are made from two of them
ENOUGH_PASSED = 0.99  # of the records that passed before; the fallbacks say the others
NEW_VALUES = 0.1  # the share of crossed facts that get a value to copy, so that copying is not forgotten


def self_train(
    generator: Generator, voice: RecurrentVoice, pairs: Sequence[Pair], validation: Validation, run: Run
) -> None:
    """The new weights stay only if, on validation data, about as many texts pass the fact check and BLEU is higher."""
    if not validation.enough:
        return
    before, weights = validation.standing(generator), copy.deepcopy(voice.network.state_dict())
    frames, examples = _frames(voice.schema, pairs, random.Random(run.seed)), []
    with progress_bar("self-training: searching", len(frames), run.verbose) as advance:
        for frame, result in zip(frames, generator.stream([f.record for f in frames], fallback=False), strict=True):
            if result.text and result.faithful and not result.verdict.errors:
                examples.append((voice.feature_ids(frame), list(result.candidates[0].tokens)))
            advance(1)
    schedule = Schedule(3, 64, 1e-3, 0.1, bf16=True)
    fit("self-training", voice.network, voice.loss, lambda _: examples, [], schedule, run, lambda one: len(one[1]))
    voice.round_weights()
    after = validation.standing(generator)
    if not (kept := after.passed >= ENOUGH_PASSED * before.passed and after.bleu > before.bleu):
        voice.network.load_state_dict(weights)
        voice.network.eval()
    if run.verbose:
        console.print(
            f"self-training: validation BLEU {before.bleu:.2f} to {after.bleu:.2f}; {'kept' if kept else 'undone'}"
        )


def _frames(schema: Schema, pairs: Sequence[Pair], generator: random.Random) -> list[Frame]:
    records = list(dict.fromkeys(record for record, _ in pairs))
    records = generator.sample(records, min(len(records), OWN))
    by_act: dict[str, list[Record]] = {}
    for record in records:
        by_act.setdefault(act_key(record.act), []).append(record)
    crossed = [
        _crossed(schema, one, generator.choice(by_act[act_key(one.act)]), generator) for one in records[:CROSSED]
    ]
    return [schema.frame(record) for record in (*records, *crossed) if schema.accepts(record)]


def _crossed(schema: Schema, one: Record, other: Record, generator: random.Random) -> Record:
    """Most slots of either record, each with one record's values: users bring combinations that training lacks."""
    facts: list[Fact] = []
    for slot in dict.fromkeys(fact.slot for fact in (*one.facts, *other.facts)):
        choices = [found for record in (one, other) if (found := [f for f in record.facts if f.slot == slot])]
        if len(choices) == 2 or generator.random() < 0.75:
            new = schema.slots[slot_key(slot)].use == "mixed" and generator.random() < NEW_VALUES
            facts += [Fact(slot, "a new value")] if new else generator.choice(choices)
    return Record(tuple(facts), one.act)
