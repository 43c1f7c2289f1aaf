"""The sentence patterns behind a model's texts. A network has none, so its faithful texts are cut into sentences."""

import math
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import replace

from beamwright.checking.protocol import ExplainingChecker
from beamwright.errors import InputError
from beamwright.generator.generator import CHUNK, Generator
from beamwright.generator.memory import Memory
from beamwright.generator.options import Options
from beamwright.generator.phrasebook.writing import explicit
from beamwright.generator.searching import chunks
from beamwright.generator.style import avoided_spans
from beamwright.generator.voice import Voice
from beamwright.records import Fact
from beamwright.text.conditions import ACT, Condition
from beamwright.text.mentions import phrase
from beamwright.text.patterns import Pattern, escaped, template_text
from beamwright.text.phrases import sentence_spans
from beamwright.text.schema import DEFAULT_ACT, Frame, Item
from beamwright.text.tokens import bare

STATEMENT = 20.0  # the cost of a fact that is stated plainly
LAST_RESORT = 8.0  # what a pattern of a network's backup costs more than one of its own sentences


def patterns_used(generator: Generator, shapes: Sequence[tuple[Frame, int]], options: Options) -> Counter[Pattern]:
    """How many rows the model says with each pattern, given a frame of each shape and its count of rows."""
    options, memory = options.model_copy(update={"fallback": False}), Memory()
    backup = generator.backup and Generator(generator.backup, checker=generator.checker)
    listed, cut = Counter[Pattern](), Counter[Pattern]()
    failed = []
    for chunk in chunks(shapes, CHUNK):
        fitting = [pair for pair in chunk if generator.voice.fits(pair[0])]
        failed += [pair for pair in chunk if not generator.voice.fits(pair[0])]
        results = generator.speak([frame for frame, _ in fitting], options, memory)
        for (frame, count), result in zip(fitting, results, strict=True):
            tokens = result.candidates[0].tokens
            if generator.voice.patterns and not result.verdict.unsupported:
                listed.update({pattern: count for pattern in generator.voice.chosen(tokens) if pattern.text})
                unsaid = (item for item in frame.items if item.fact in result.verdict.having("missing"))
                listed.update({_statement(generator.voice, item): count for item in unsaid if frame.act == DEFAULT_ACT})
            elif (
                result.verdict.faithful and tokens and not result.cut and not generator.voice.garbled([list(tokens)])[0]
            ):
                cut.update(dict.fromkeys(_sentences(generator, frame, generator.voice.template(tokens)), count))
            else:
                failed.append((frame, count))
    if backup and failed:
        settings = backup.options(**options.model_dump(include={"avoid", "max_chars"}, exclude_defaults=True))
        for pattern, count in patterns_used(backup, failed, settings).items():
            listed[replace(pattern, cost=pattern.cost + LAST_RESORT)] = count
    for pattern, count in cut.items():
        listed[replace(pattern, cost=round(math.log(sum(rows for _, rows in shapes) / count), 2))] = count
    return Counter(dict(listed.most_common()))


def spare_patterns(generator: Generator, frames: Sequence[Frame], options: Options) -> list[Pattern]:
    """The model's best pattern for each fact of these frames alone, so that facts can be said in any company."""
    voice = generator.backup or generator.voice
    schema, best = voice.schema, dict[Pattern, None]()
    alone = [one for one in voice.patterns if one.text and len({*one.columns} - {schema.anchor}) <= 1]
    alone.sort(key=lambda one: (bool(explicit(schema, one).reads - {*one.columns}), len(one.columns), one.cost))
    for frame in frames if alone else ():
        worded = {item.slot for item in frame.items if not item.placeholder}
        usable = [
            one
            for one in alone
            if not schema.bits(one.when) & ~frame.holding and frame.fillers.keys() >= {*one.placeholders}
            if worded.issuperset(one.says)
            if not (
                options.avoid and avoided_spans(schema.grammar.fill(one.template, frame.fillers), options.avoid, frame)
            )
        ]
        for item in frame.items:
            own = (one for one in usable if ({*one.columns} - {schema.anchor} or {schema.anchor}) == {item.slot})
            if item.value not in schema.slots[item.slot].silent and schema.states(frame.record):
                best[next(own, None) or _statement(voice, item)] = None
    return [replace(pattern, cost=pattern.cost + LAST_RESORT * bool(generator.backup)) for pattern in best]


def _statement(voice: Voice, item: Item) -> Pattern:
    """What the model falls back on where it has no sentence: 'Weather: {weather}.'"""
    slot = voice.schema.slots[item.slot]
    if item.placeholder:
        before, after = voice.surface.statement(Fact(slot.name, "\0")).split("\0")
        return Pattern(template_text((before, item.placeholder, after)), cost=STATEMENT)
    when = (Condition(item.slot, "one of", (slot.key(item.fact.value),)),)
    return Pattern(escaped(voice.surface.statement(Fact(slot.name, item.fact.value))), (item.slot,), when, STATEMENT)


def column_order(generator: Generator) -> list[str]:
    return list((generator.backup or generator.voice).order)


def _sentences(generator: Generator, frame: Frame, tokens: list[str]) -> list[Pattern]:
    """A faithful text's sentences, or the whole of it if they do not share its facts out between them."""
    schema = generator.voice.schema
    parts = [tokens[start:end] for start, end in sentence_spans(tokens, schema.grammar.known)]
    facts = {item for item in frame.items if item.value not in schema.slots[item.slot].silent}
    said = [_said(generator, frame, part) for part in parts]
    times = Counter(item for own in said for item in own)
    is_parted = facts <= times.keys() and all(count == 1 or item.slot == schema.anchor for item, count in times.items())
    if not (is_parted and facts and schema.states(frame.record)):
        parts, said = [tokens], [facts]
    return [
        Pattern(
            template_text(generator.voice.surface.template(part)),
            tuple(sorted({item.slot for item in own if not item.placeholder})),
            tuple(sorted(set(_conditions(generator, frame, part, own)))),
            opens=at == 0,
        )
        for at, (part, own) in enumerate(zip(parts, said, strict=True))
        if own or len(parts) == 1
    ]


def _said(generator: Generator, frame: Frame, tokens: list[str]) -> set[Item]:
    text = generator.voice.surface.realise(tokens, frame.fillers, generator.voice.schema.grammar)
    [verdict] = generator.checker.check([frame.record], [text])
    said = {*verdict.having("said"), *verdict.having("repeated")}
    return {item for item in frame.items if (item.placeholder in tokens if item.placeholder else item.fact in said)}


def _conditions(generator: Generator, frame: Frame, tokens: list[str], said: set[Item]) -> Iterator[Condition]:
    """What must hold of any record for the sentence to be as true of it as it is of this one."""
    schema, checker, words = generator.voice.schema, generator.checker, set(map(bare, tokens))
    if not isinstance(checker, ExplainingChecker):
        raise InputError("this model's checker cannot tell under which conditions a sentence is true")
    exact = {item.slot for item in said if item.value and not item.placeholder}
    holding = [one for one in schema.conditions if schema.bits([one]) & frame.holding]
    yield from (one for one in checker.conditions(tokens) if one in holding and (one.other or one.column not in exact))
    yield from [Condition(ACT, "one of", (frame.act,))] * (len(schema.acts) > 1)
    for item in frame.items:
        value = schema.slots[item.slot].key(item.fact.value)
        named = any(word in words and schema.grammar.known.is_content(word) for word in phrase(value))
        if item.value and (named if item.placeholder else item in said):
            yield Condition(item.slot, "one of", (value,))
        elif item in said and not item.placeholder:  # A number's band.
            yield from (one for one in holding if one.column == item.slot and one.values and not one.negated)
