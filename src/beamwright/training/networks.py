"""Training a model that is a network: one of our own, or a pretrained one."""

import hashlib
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from beamwright.checking.learned.checker import LearnedChecker
from beamwright.fitting import Run, chosen_device
from beamwright.generator.generator import Generator
from beamwright.generator.pattern_voice import PatternVoice
from beamwright.records import Fact, Record
from beamwright.text.conditions import ACT
from beamwright.text.learning import Pair
from beamwright.text.patterns import Pattern
from beamwright.text.schema import Frame, Schema, placeholder_kind
from beamwright.text.tokens import to_tokens
from beamwright.training.recurrent import train_recurrent
from beamwright.training.self_training import self_train
from beamwright.training.validation import Validation
from beamwright.training.wording.learning import Wording
from beamwright.training.wording.sampling import sample

MOST_TEXTS = 100_000  # for a small model, whose training would otherwise need gigabytes more


def new_run(seed: int, device: str | None, output: Path | None, verbose: bool, settings: tuple) -> Run:
    return Run(seed, chosen_device(device), output and output / ".training" / _fingerprint(settings), verbose)


def train_network(
    wording: Wording,
    pairs: Sequence[Pair],
    valid_pairs: Sequence[Pair],
    run: Run,
    arch: str,
    epochs: int | None,
    **recipe: Any,
) -> Generator:
    pairs = sample(wording.schema, pairs, MOST_TEXTS)
    voice, checker = train_recurrent(wording, pairs, valid_pairs, run, arch, epochs, **recipe)
    patterns = _confirmed(checker, wording.spec.patterns)
    backup = PatternVoice(replace(wording.spec, patterns=patterns)) if patterns else None
    generator, validation = Generator(voice, checker=checker, backup=backup), Validation(valid_pairs)
    if arch == "seq2seq" and wording.schema.closed and recipe.get("vary", True):
        self_train(generator, voice, pairs, validation, run)
    generator.defaults = validation.defaults(generator)
    return generator


def _confirmed(checker: LearnedChecker, patterns: Sequence[Pattern]) -> list[Pattern]:
    """The patterns that, to the checker, say just what their cues suggest."""
    frames = [_frame_for(checker.schema, pattern) for pattern in patterns]
    readings = checker.read(frames, [to_tokens(pattern.words()) for pattern in patterns], own=True)
    return [pattern for pattern, reading in zip(patterns, readings, strict=True) if not reading.cost]


def _frame_for(schema: Schema, pattern: Pattern) -> Frame:
    """A record of the pattern's columns, taken to meet its conditions."""
    values = {one.column: one.values[0] for one in pattern.when if one.test == "one of" and not one.negated}
    facts = [Fact(placeholder_kind(name)[1:-1], f"value {at}") for at, name in enumerate(set(pattern.placeholders))]
    facts += [Fact(column, values[column]) for column in pattern.says if column in values]
    frame = schema.frame(Record(tuple(facts), schema.acts[values.get(ACT, next(iter(schema.acts)))]))
    return frame._replace(holding=frame.holding | schema.bits(pattern.when))


def _fingerprint(settings: tuple) -> str:
    """A run resumes only from checkpoints of the same data and settings."""
    digest = hashlib.sha256()
    for part in settings:
        for item in part if isinstance(part, list) else [part]:
            digest.update(repr(item).encode())
        digest.update(b"\0")
    return digest.hexdigest()[:16]
