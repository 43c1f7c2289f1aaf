"""Cuts a record and a text that are too long for one pass into parts, each a passage with the facts that it may say."""

import textwrap
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import NamedTuple

import regex
from tokenizers import Tokenizer

from beamwright.checking.entailment.encoding import STEM, linearise
from beamwright.records import Fact
from beamwright.text.sentences import sentence_spans
from beamwright.text.tokens import Span

PART_TOKENS, PASSAGE_TOKENS = 256, 72  # The tagger was trained on no more than a part.
VALUE_CHARACTERS = 200  # A longer value is read as a list of pieces.
_SPECIAL_TOKENS = 3


class Part(NamedTuple):
    facts: list[Fact]
    passage: Span


class Parted(NamedTuple):
    pieces: dict[Fact, list[Fact]]  # what stands for each fact of the record in the parts
    parts: list[Part]
    unmentioned: set[Fact]  # pieces that share no word with the text. Others that are in no part found no room.


def part(tokenizer: Tokenizer, facts: Sequence[Fact], text: str) -> Parted:
    tokens = tokenizer.encode(text, add_special_tokens=False).offsets

    def size(facts: Sequence[Fact]) -> int:
        return len(tokenizer.encode(linearise(facts)[0], add_special_tokens=False))

    if size(facts) + len(tokens) + _SPECIAL_TOKENS <= PART_TOKENS:
        return Parted({fact: [fact] for fact in facts}, [Part(list(facts), (0, len(text)))], set())
    pieces = {
        fact: [replace(fact, value=piece) for piece in textwrap.wrap(fact.value, VALUE_CHARACTERS) or [fact.value]]
        for fact in facts
    }
    stems = {piece: _stems(linearise([piece])[0]) for own in pieces.values() for piece in own}
    sizes = {piece: size([piece]) for piece in stems}
    spread = Counter(stem for own in stems.values() for stem in own)
    passages = list(_passages(text, tokens))
    overlaps = [
        {piece: sum(1 / spread[stem] for stem in own & said) / len(own or [""]) ** 0.5 for piece, own in stems.items()}
        for said in (_stems(text[start:end]) for (start, end), _ in passages)
    ]
    best = {piece: max(overlap[piece] for overlap in overlaps) for piece in stems}
    parts, first = [], next(iter(stems), None)
    for (span, length), overlap in zip(passages, overlaps, strict=True):
        room, chosen = PART_TOKENS - _SPECIAL_TOKENS - length, set()
        # The first fact often names the subject. Facts that are nowhere said word for word may be said in other words.
        for piece in sorted(stems, key=lambda one: (one is not first, -overlap[one], best[one])):
            if sizes[piece] <= room:
                room -= sizes[piece]
                chosen.add(piece)
        parts.append(Part([piece for piece in stems if piece in chosen], span))
    return Parted(pieces, parts, {piece for piece in stems if not best[piece]})


def _stems(text: str) -> set[str]:
    return {word[:STEM] for word in regex.findall(r"\p{L}+|\d+", text.lower())}


def _passages(text: str, tokens: Sequence[Span]) -> Iterator[tuple[Span, int]]:
    """Stretches that cover the text, and their sizes. They end with a sentence, or failing that with a word."""
    sentence_ends = {end for _, end in sentence_spans(text)}
    start = done = 0
    while len(tokens) - done > PASSAGE_TOKENS:
        counts = range(PASSAGE_TOKENS, 0, -1)
        ends = {count: tokens[done + count - 1][1] for count in counts}
        count = max(counts, key=lambda count: (ends[count] in sentence_ends, text[ends[count] :][:1].isspace()))
        yield (start, ends[count]), count
        start, done = ends[count], done + count
    yield (start, len(text)), len(tokens) - done
