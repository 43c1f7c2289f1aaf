"""A model that says a record in whole sentence patterns. It needs no network, and so no PyTorch."""

import zlib
from collections.abc import Hashable, Sequence
from copy import copy
from dataclasses import dataclass, field
from pathlib import Path
from typing import Self

from pydantic import TypeAdapter

from beamwright.errors import InputError
from beamwright.generator.style import Style, Variety, avoided_spans
from beamwright.generator.voice import Voice
from beamwright.limits import MAX_FACTS
from beamwright.models.patterns import FIRST_PATTERN, SENTENCE, Choice, Composition, PatternDecoder
from beamwright.records import ASKED
from beamwright.search import Plan, Problem, Ranker
from beamwright.text.conditions import ACT, equates, is_about
from beamwright.text.grammar import Template
from beamwright.text.patterns import Pattern
from beamwright.text.schema import Frame, Item, Schema, placeholder_for
from beamwright.text.surface import Surface
from beamwright.text.tokens import to_tokens

CHARACTER = 0.2  # what one costs, in place of a pattern's own cost, where the shortest text is wanted


@dataclass
class PatternSpec:
    """All of the model. The schema's conditions include those of the patterns."""

    schema: Schema
    surface: Surface
    patterns: list[Pattern]
    order: list[str] = field(default_factory=list)  # the slots' keys, as texts bring them up
    repeatable: list[str] = field(default_factory=list)  # slots that several sentences may say, as the subject is


class PatternVoice(Voice):
    kind = identity = "patterns"
    max_tokens = MAX_FACTS + 2
    batch_rows, batch_records = 2_000_000, 256
    exhaustive = writes_templates = True
    style, variety = Style(), Variety(min_p=0.03, temperature=1.5, samples=24, wordings=24)
    says_copied_values = False  # whether a pattern's own words can stand for a value that has a placeholder

    def __init__(self, spec: PatternSpec) -> None:
        self.spec, self.schema, self.surface, self.patterns = spec, spec.schema, spec.surface, spec.patterns
        self.order = spec.order
        self._needs = [self.schema.bits(pattern.when) for pattern in self.patterns]
        self._places = {key: at for at, key in enumerate(dict.fromkeys([spec.schema.anchor, *spec.order]))}

    @classmethod
    def load(cls, folder: Path, device: str | None, precision: str | None) -> Self:
        if precision not in (None, "fp32"):
            raise InputError(f"the precision '{precision}' is for pretrained models")
        return cls(TypeAdapter(PatternSpec).validate_json((folder / "patterns.json").read_bytes()))

    def save(self, folder: Path) -> None:
        (folder / "patterns.json").write_bytes(TypeAdapter(PatternSpec).dump_json(self.spec, exclude_defaults=True))

    def steps(self, effort: str) -> tuple[int, ...]:
        return (0, 1, 2) if effort == "best" else (0,)

    def shape(self, frame: Frame) -> Hashable:
        return frame.shape(), self.schema.states(frame.record)

    def styled(self, style: Style) -> Self:
        voice = copy(self)
        voice.style = style
        return voice

    @property
    def has_consensus(self) -> bool:
        """The cheapest patterns are the most typical already."""
        return True

    def consensus(self, frames: Sequence[Frame]) -> Ranker | None:
        return None

    def problem(self, frames: Sequence[Frame], plan: Plan | None = None) -> Problem:
        return Problem(
            PatternDecoder([self.composition(frame) for frame in frames]),
            [frame.record for frame in frames],
            [zlib.crc32(repr(frame.shape()).encode()) for frame in frames],
            lambda source, tokens: self.schema.grammar.fill(self.wording(tokens), frames[source].fillers),
        )

    def realise(self, frames: Sequence[Frame], tokens: Sequence[list[int]]) -> list[str]:
        pairs = zip(frames, tokens, strict=True)
        return [self.schema.grammar.fill(self.wording(own), frame.fillers) for frame, own in pairs]

    def chosen(self, tokens: Sequence[int]) -> list[Pattern]:
        return [self.patterns[token - FIRST_PATTERN] for token in tokens if token >= FIRST_PATTERN]

    def wording(self, tokens: Sequence[int]) -> Template:
        parts = [""]
        for at, pattern in enumerate(pattern for pattern in self.chosen(tokens) if pattern.text):
            if at:
                parts[-1] = (self.surface.closed(parts[-1]) or self.surface.full_stop) + self.surface.space
            parts[-1] += pattern.template[0]
            parts += pattern.template[1:]
        return tuple(parts)

    def template(self, tokens: Sequence[int]) -> list[str]:
        return [token for pattern in self.chosen(tokens) for token in to_tokens(pattern.words())]

    def fact_bits(self, frame: Frame) -> dict[Item, int]:
        """Each item's bit, in the order in which texts say them. The values of one list share theirs."""
        bits: dict[str | tuple[str, str], int] = {}
        items = sorted(frame.items, key=lambda item: self._places.get(item.slot, len(self._places)))
        return {item: bits.setdefault(item.placeholder or (item.slot, item.value), 1 << len(bits)) for item in items}

    def composition(self, frame: Frame) -> Composition:
        """The patterns that apply to the frame, and which of its facts each says."""
        items = self.fact_bits(frame)
        bits = {item.placeholder: bit for item, bit in items.items() if item.placeholder}
        worded: dict[str, list[tuple[Item, int]]] = {}
        facts = 0
        for item, bit in items.items():
            facts |= 0 if item.value in self.schema.slots[item.slot].silent else bit
            if not item.placeholder or self.says_copied_values:
                worded.setdefault(item.slot, []).append((item, bit))
        states = self.schema.states(frame.record)
        act = 0 if states or facts else 1 << len(items)  # An act with no facts is still to be said.
        choices = [
            Choice(token, said | act, self._cost(pattern), pattern.opens)
            for token, (pattern, needs) in enumerate(zip(self.patterns, self._needs, strict=True), FIRST_PATTERN)
            if not needs & ~frame.holding
            and (said := _said(pattern, bits, worded)) is not None
            and (said or any(condition.column == ACT for condition in pattern.when))
            and not self._is_avoided(pattern, frame)
        ]
        at_once = not states and any(item.value != ASKED for item in items)
        again = sum({bit for item, bit in items.items() if item.slot in self.spec.repeatable})
        return Composition(choices, facts | act, again | bits.get(placeholder_for(self.schema.anchor), 0), at_once)

    def _cost(self, pattern: Pattern) -> float:
        if not self.style.shortest:
            return pattern.cost
        characters = sum(map(len, pattern.template[::2])) + len(self.surface.space) * bool(pattern.text)
        return CHARACTER * characters - SENTENCE

    def _is_avoided(self, pattern: Pattern, frame: Frame) -> bool:
        avoid = self.style.avoid
        return bool(avoid and avoided_spans(self.schema.grammar.fill(pattern.template, frame.fillers), avoid, frame))


def _said(pattern: Pattern, bits: dict[str, int], worded: dict[str, list[tuple[Item, int]]]) -> int | None:
    """The facts that a pattern says, or None if the record lacks one of its columns."""
    said = 0
    for placeholder in pattern.placeholders:
        if placeholder not in bits:
            return None
        said |= bits[placeholder]
    for column in pattern.says:
        own = sum({bit for item, bit in worded.get(column, ()) if is_about(pattern.when, column, item.value)})
        own = own or (bits.get(placeholder_for(column), 0) if equates(pattern.when, column) else 0)
        if not own:
            return None
        said |= own
    return said
