"""Training a recurrent voice: the checker first, then the generator on what the checker makes of the texts."""

import random
import unicodedata
from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np
import torch

from beamwright.checking.learned.checker import LearnedChecker, Reading
from beamwright.fitting import Run, Schedule, fit
from beamwright.generator.recurrent_voice import Example, RecurrentSpec, RecurrentVoice, features
from beamwright.generator.searching import chunks
from beamwright.rankers.learned_consensus import train_consensus
from beamwright.records import Record
from beamwright.text.alignment import Aligned, align
from beamwright.text.conditions import ACT, Condition
from beamwright.text.learning import Pair
from beamwright.text.mentions import phrase
from beamwright.text.schema import Frame, Schema, placeholder_for
from beamwright.text.surface import Surface
from beamwright.text.tokens import END, SENTENCE_ENDS, Vocabulary, bare, is_placeholder, to_tokens
from beamwright.training.mentions import train_finder
from beamwright.training.wording.learning import Wording

MAX_WORDS = 8000
SWAPPED, SHORTENED = 0.15, 0.1  # the share of each epoch that is varied in these ways


class Lesson(NamedTuple):
    frame: Frame
    tokens: list[str]
    flawed: bool = False


def train_recurrent(
    wording: Wording,
    pairs: Sequence[Pair],
    valid_pairs: Sequence[Pair],
    run: Run,
    arch: str = "seq2seq",
    epochs: int | None = None,
    sizes: dict[str, Any] | None = None,
    vary: bool = True,
) -> tuple[RecurrentVoice, LearnedChecker]:
    """With `vary` off, the generator learns from the pairs just as they are, as in the papers."""
    schema = wording.schema
    if arch == "sclstm":  # It has no input for hints, and without them more records share a shape.
        for slot in schema.slots.values():
            slot.familiar.clear()
    checker, words, aligned, valid = learn_checker(wording, pairs, valid_pairs, run)
    if vary:
        choices = _varied_lessons(schema, checker, aligned, random.Random(run.seed))
        valid_lessons = list(map(_corrected, valid, _read(checker, valid), strict=True))
    else:
        choices = [[Lesson(example.frame, example.template())] for example in aligned]
        valid_lessons = [Lesson(example.frame, example.template()) for example in valid]
    lessons = [lesson for choice in choices for lesson in choice if lesson]
    told = [at for at, condition in enumerate(schema.conditions) if not _is_in_the_items(schema, condition)]
    names = {name for frame, _, flawed in lessons for bag in features(arch, told, frame, flawed) for name in bag}
    schedule, default_sizes = _regime(arch, len(pairs), schema.closed, epochs)
    spec = RecurrentSpec(
        arch,
        default_sizes | (sizes or {}),
        int(np.percentile([len(lesson.tokens) for lesson in lessons], 99.9) * 1.25) + 10,
        schema,
        Surface.learn(
            (example.words(example.frame.fillers) for example in aligned[:50_000]), words.entries, schema.grammar
        ),
        words.entries,
        ["", *sorted(names)],
        told=told,
        needs_subject=bool(schema.anchor)
        and all(placeholder_for(schema.anchor) in one.frame.fillers for one in aligned),
    )
    torch.manual_seed(run.seed)
    voice = RecurrentVoice(spec)

    def encode(lesson: Lesson) -> Example:
        return voice.feature_ids(lesson.frame, lesson.flawed), [*words.encode(lesson.tokens), END]

    encoded = [[encode(lesson) if lesson else None for lesson in choice] for choice in choices]
    voice.learn_pairs([example[1] for choice in encoded for example in choice if example])
    weights = [1 - SWAPPED - SHORTENED, SWAPPED, SHORTENED][: len(encoded[0])]

    def epoch(generator: random.Random) -> list[Any]:
        picks = generator.choices(range(len(weights)), weights, k=len(encoded))
        return [choice[pick] or choice[0] for choice, pick in zip(encoded, picks, strict=True)]

    fit(
        "generator",
        voice.network,
        voice.loss,
        epoch,
        list(map(encode, valid_lessons)),
        schedule,
        run,
        lambda e: len(e[1]),
    )
    references, valid_references = (
        [(example.frame, [*words.encode(example.template()), END]) for example in part] for part in (aligned, valid)
    )
    voice.learned_consensus = train_consensus(references, valid_references, run)
    spec.consensus = voice.learned_consensus.sizes
    voice.round_weights()
    return voice, checker


def learn_checker(
    wording: Wording, pairs: Sequence[Pair], valid_pairs: Sequence[Pair], run: Run
) -> tuple[LearnedChecker, Vocabulary, list[Aligned], list[Aligned]]:
    """The checker, the tokens of the texts, and both sets of pairs aligned."""
    schema, lexicon = wording.schema, wording.lexicon
    aligned, valid = (
        [align(schema, schema.frame(record), text) for record, text in part] for part in (pairs, valid_pairs)
    )
    words = _vocabulary(schema, aligned, wording.support.barred)
    finder = train_finder(schema, words, aligned, valid, run) if wording.varied else None
    if finder:  # It is surer than the cues, where it knows the column.
        lexicon = replace(lexicon, cues=[cue for cue in lexicon.cues if cue.column not in finder.slot_ids])
    return LearnedChecker(schema, lexicon, finder), words, aligned, valid


def _read(checker: LearnedChecker, examples: Sequence[Aligned]) -> list[Reading]:
    parts = chunks(examples, 1024)
    return [one for part in parts for one in checker.read([e.frame for e in part], [e.template() for e in part])]


def _is_in_the_items(schema: Schema, condition: Condition) -> bool:
    """Whether a network can see for itself that the condition holds."""
    if condition.column == ACT or condition.test == "given":
        return True
    slot = schema.slots[condition.column]
    return condition.test == "one of" and (slot.worded | slot.familiar).issuperset(condition.values)


def _regime(arch: str, pairs: int, closed: bool, epochs: int | None) -> tuple[Schedule, dict[str, Any]]:
    """Small data gets more passes, smaller batches and more dropout; the examples seen grow as its square root."""
    epochs = epochs or min(60, max(2, round(2050 / pairs**0.5)))
    batch_size = 16 if pairs < 1500 else 32 if pairs < 20_000 else 64
    dropout = 0.3 if pairs < 10_000 else 0.2 if pairs < 30_000 else 0.1
    if arch == "sclstm":
        return Schedule(epochs, batch_size, 8e-3), {"dropout": dropout / 2}
    # Validation loss soon rises on small data, as the model grows sure of itself, while its best texts still improve.
    schedule = Schedule(epochs, batch_size, 3e-3, 0.1, bf16=True, keep_last=True)
    return schedule, {"dropout": dropout, "layers": 1 if closed else 2}


def _vocabulary(schema: Schema, aligned: Sequence[Aligned], barred: set[str]) -> Vocabulary:
    """Rare words are left out, and so are those that no spoken column supports."""
    counts = Counter[str]()
    placeholders = {placeholder_for(key) for key, slot in schema.slots.items() if slot.use == "mixed"}
    for example in aligned:
        familiar = {item.placeholder for item in example.frame.items if item.value and not item.subject}
        tokens = to_tokens(
            example.words(example.frame.fillers.keys() - familiar - {i.predicate for i in example.frame.items})
        )
        counts.update(tokens)
        placeholders.update(example.spans.keys() & example.frame.fillers.keys())
    values = {word for slot in schema.slots.values() for value in slot.familiar for word in phrase(value)}
    barred = (barred - values) | _foreign_codes(schema, counts)
    least = 1 if len(aligned) < 1000 else 2 if len(aligned) < 10_000 else 4
    common = [token for token, count in counts.most_common(MAX_WORDS) if count >= least]
    return Vocabulary(
        [
            "[unknown]",
            "[end]",
            *sorted(placeholders),
            *(t for t in common if not is_placeholder(t) and bare(t) not in barred),
        ]
    )


def _foreign_codes(schema: Schema, counts: Counter[str]) -> set[str]:
    """A paraphrased value in another script than the texts' is a code, even if some texts leave it untranslated."""

    def script(word: str) -> str:
        return unicodedata.name(word[0], "").partition(" ")[0]

    scripts = Counter(script(token) for token, _ in counts.most_common(100) if token[0].isalpha())
    codes = (value for slot in schema.slots.values() if slot.use == "paraphrased" for value in slot.worded)
    usual = max(scripts, key=scripts.__getitem__, default="")
    return {word for code in codes for word in phrase(code) if word[0].isalpha() and script(word) != usual}


def _varied_lessons(
    schema: Schema, checker: LearnedChecker, aligned: Sequence[Aligned], generator: random.Random
) -> list[list[Lesson | None]]:
    """Each pair as it is, with values swapped for placeholders, and with a sentence left out."""
    readings = _read(checker, aligned)
    share = min(1.0, 15_000 / len(aligned))
    short = {
        at: cut
        for at, example in enumerate(aligned)
        if generator.random() < share and (cut := _without_a_sentence(schema, example, generator))
    }
    short_readings = dict(zip(short, _read(checker, list(short.values())), strict=True))
    choices = []
    for at, (example, reading) in enumerate(zip(aligned, readings, strict=True)):
        lesson = _corrected(example, reading)
        is_true = not any(item.loose for item in lesson.frame.items) and not _is_flawed(reading)
        shortened = _of_said_facts(schema, short[at], short_readings[at]) if at in short and is_true else None
        choices.append([lesson, _swapped(schema, example, lesson, generator), shortened])
    return choices


def _corrected(example: Aligned, reading: Reading) -> Lesson:
    """Mark where a text strays from its record. The model puts such faults down to marks it never sees again."""
    items = tuple(
        item._replace(
            loose=status in ("missing", "wrong") or (item.placeholder != "" and item.placeholder not in example.spans)
        )
        for item, status in zip(example.frame.items, reading.statuses, strict=True)
    )
    return Lesson(example.frame._replace(items=items), example.template(), _is_flawed(reading))


def _swapped(schema: Schema, example: Aligned, lesson: Lesson, generator: random.Random) -> Lesson | None:
    """Treat a value or predicate that the text says word for word as new, so that the model learns to copy new ones."""
    items, swapped = list(lesson.frame.items), set()
    for at, item in enumerate(items):
        if item.predicate in example.spans:
            items[at] = item._replace(slot="")
            swapped.add(item.predicate)
        elif item.subject or item.placeholder or item.loose or schema.slots[item.slot].use != "mixed":
            continue
        elif (
            name := placeholder_for(item.slot)
        ) in example.spans.keys() - example.frame.fillers.keys() - swapped and generator.random() < 0.6:
            items[at] = item._replace(value="", placeholder=name)
            swapped.add(name)
    copied = example.frame.fillers.keys() - {item.predicate for item in items} | swapped
    return (
        Lesson(lesson.frame._replace(items=tuple(items)), to_tokens(example.words(copied)), lesson.flawed)
        if swapped
        else None
    )


def _without_a_sentence(schema: Schema, example: Aligned, generator: random.Random) -> Aligned | None:
    """The first sentence stays, since the others may refer to it."""
    words, spaced, _ = example.text
    inside = {at for spans in example.spans.values() for span in spans for at in range(*span)}
    starts = [
        at + 1 for at, word in enumerate(words[:-1]) if word in SENTENCE_ENDS and spaced[at + 1] and at not in inside
    ]
    if not starts:
        return None
    start, end = generator.choice(list(zip(starts, [*starts[1:], len(words)], strict=True)))
    end = generator.choice([end, len(words)])
    text = example.text.replacing(start, end, [], [])
    return align(schema, example.frame, text)


def _is_flawed(reading: Reading) -> bool:
    return "repeated" in reading.statuses or any(
        flaw.kind != "unverified" and not flaw.column for flaw in reading.flaws
    )


def _of_said_facts(schema: Schema, example: Aligned, reading: Reading) -> Lesson | None:
    """A lesson in records with facts missing, which a table whose cells are all filled never gives."""
    pairs = zip(example.frame.items, reading.statuses, strict=True)
    facts = tuple(item.fact for item, status in pairs if status != "missing")
    if not facts or any(flaw.kind != "unverified" for flaw in reading.flaws):
        return None
    frame = schema.frame(Record(facts, example.frame.record.act))
    return Lesson(frame, align(schema, frame, example.text).template(), _is_flawed(reading))
