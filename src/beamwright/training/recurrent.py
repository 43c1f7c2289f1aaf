"""Training a recurrent voice: the checker first, then the generator on what the checker makes of the texts."""

import random
import unicodedata
from collections import Counter
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
import torch

from beamwright.checking.learned.checker import FactChecker, bare
from beamwright.checking.verdict import Verdict
from beamwright.fitting import Run, Schedule, fit
from beamwright.generator.recurrent_voice import ARCHITECTURES, Example, RecurrentSpec, RecurrentVoice
from beamwright.rankers.learned_consensus import train_consensus
from beamwright.records import Record
from beamwright.text.alignment import Aligned, align
from beamwright.text.learning import Pair
from beamwright.text.mentions import phrase
from beamwright.text.schema import Frame, Schema, placeholder_for
from beamwright.text.surface import Surface
from beamwright.text.tokens import END, SENTENCE_ENDS, Vocabulary, is_placeholder, to_tokens
from beamwright.training.checker import check_all, train_checker, value_words

MAX_WORDS = 8000
SWAPPED, SHORTENED = 0.15, 0.1  # the share of each epoch that is varied in these ways


class Lesson(NamedTuple):
    frame: Frame
    tokens: list[str]
    flawed: bool = False


def train_recurrent(
    schema: Schema,
    pairs: Sequence[Pair],
    valid_pairs: Sequence[Pair],
    run: Run,
    arch: str = "seq2seq",
    epochs: int | None = None,
    sizes: dict[str, Any] | None = None,
    vary: bool = True,
) -> RecurrentVoice:
    """With `vary` off, the generator learns from the pairs just as they are, as in the papers."""
    if arch == "sclstm":  # It has no input for hints, and without them more records share a shape.
        for slot in schema.slots.values():
            slot.familiar.clear()
    checker, aligned, valid = learn_checker(schema, pairs, valid_pairs, run)
    words = checker.words
    if vary:
        choices = _varied_lessons(schema, checker, aligned, random.Random(run.seed))
        valid_lessons = list(map(_corrected, valid, check_all(checker, valid)))
    else:
        choices = [[Lesson(example.frame, example.template())] for example in aligned]
        valid_lessons = [Lesson(example.frame, example.template()) for example in valid]
    lessons = [lesson for choice in choices for lesson in choice if lesson]
    features = Counter(
        name for frame, _, flawed in lessons for bag in ARCHITECTURES[arch].features(frame, flawed) for name in bag
    )
    schedule, default_sizes = _regime(arch, len(pairs), schema.closed, epochs)
    description = RecurrentSpec(
        arch,
        default_sizes | (sizes or {}),
        int(np.percentile([len(lesson.tokens) for lesson in lessons], 99.9) * 1.25) + 10,
        schema,
        Surface.learn((example.words(example.frame.fillers) for example in aligned[:50_000]), words.entries),
        checker.lexicon,
        words.entries,
        ["", *sorted(features)],
    )
    torch.manual_seed(run.seed)
    voice = RecurrentVoice(description, checker)

    def encode(lesson: Lesson) -> Example:
        return voice.feature_ids(lesson.frame, lesson.flawed), [*words.encode(lesson.tokens), END]

    encoded = [[encode(lesson) if lesson else None for lesson in choice] for choice in choices]
    checker.learn_pairs([example[1] for choice in encoded for example in choice if example])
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
    voice.forecast = train_consensus(references, valid_references, run)
    description.forecast = voice.forecast.sizes
    voice.round_weights()
    return voice


def learn_checker(
    schema: Schema, pairs: Sequence[Pair], valid_pairs: Sequence[Pair], run: Run
) -> tuple[FactChecker, list[Aligned], list[Aligned]]:
    """The checker, and both sets of pairs aligned."""
    aligned, valid = (
        [align(schema, schema.frame(record), text) for record, text in part] for part in (pairs, valid_pairs)
    )
    return train_checker(schema, _vocabulary(schema, pairs, aligned), aligned, valid, run), aligned, valid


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


def _vocabulary(schema: Schema, pairs: Sequence[Pair], aligned: Sequence[Aligned]) -> Vocabulary:
    """Rare words are left out, and so are the words of unspoken columns that a few texts let slip."""
    counts, unspoken = Counter[str](), []
    placeholders = {placeholder_for(key) for key, slot in schema.slots.items() if slot.use == "mixed"}
    for (record, _), example in zip(pairs, aligned, strict=True):
        familiar = {item.placeholder for item in example.frame.items if item.value and not item.subject}
        tokens = to_tokens(
            example.words(example.frame.fillers.keys() - familiar - {i.predicate for i in example.frame.items})
        )
        counts.update(tokens)
        placeholders.update(example.spans.keys() & example.frame.fillers.keys())
        hidden = set(record.facts) - set(example.frame.record.facts)
        values = {bare(word) for fact in hidden for word in phrase(fact.value[:300])}
        values -= (
            {bare(word) for fact in example.frame.record.facts for word in phrase(fact.value)} if hidden else values
        )
        unspoken.append((set(map(bare, tokens)), values))
    barred = value_words(unspoken) | _foreign_codes(schema, counts)
    least = 1 if len(pairs) < 1000 else 2 if len(pairs) < 10_000 else 4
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
    schema: Schema, checker: FactChecker, aligned: Sequence[Aligned], generator: random.Random
) -> list[list[Lesson | None]]:
    """Each pair as it is, with values swapped for placeholders, and with a sentence left out."""
    verdicts = check_all(checker, aligned)
    share = min(1.0, 15_000 / len(aligned))
    short = {
        at: cut
        for at, example in enumerate(aligned)
        if generator.random() < share and (cut := _without_a_sentence(schema, example, generator))
    }
    short_verdicts = dict(zip(short, check_all(checker, list(short.values())), strict=True))
    choices = []
    for at, (example, verdict) in enumerate(zip(aligned, verdicts, strict=True)):
        lesson = _corrected(example, verdict)
        shortened = _of_said_facts(schema, short[at], short_verdicts[at]) if at in short and verdict.faithful else None
        choices.append([lesson, _swapped(schema, example, lesson, generator), shortened])
    return choices


def _corrected(example: Aligned, verdict: Verdict) -> Lesson:
    """Mark where a text strays from its record. The model puts such faults down to marks it never sees again."""
    items = tuple(
        item._replace(
            loose=status in ("missing", "wrong") or (item.placeholder != "" and item.placeholder not in example.spans)
        )
        for item, (_, status) in zip(example.frame.items, verdict.facts, strict=True)
    )
    return Lesson(
        example.frame._replace(items=items), example.template(), bool(verdict.added or verdict.having("repeated"))
    )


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


def _of_said_facts(schema: Schema, example: Aligned, verdict: Verdict) -> Lesson | None:
    """A lesson in records with facts missing, which a table whose cells are all filled never gives."""
    facts = tuple(fact for fact, status in verdict.facts if status != "missing")
    if not facts or verdict.having("wrong") or verdict.added or (verdict.having("implied") and not schema.closed):
        return None
    frame = schema.frame(Record(facts, example.frame.record.act))
    return Lesson(frame, align(schema, frame, example.text).template(), bool(verdict.having("repeated")))
