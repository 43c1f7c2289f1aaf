"""A record and a text as the one sequence of tokens that the tagger reads."""

from collections.abc import Sequence
from enum import IntEnum
from typing import NamedTuple

import numpy as np
import regex
from tokenizers import Tokenizer

from beamwright.records import Fact
from beamwright.text.tokens import Span

MAX_TOKENS = 384
ROLES = 4  # a token is of the record or of the text, and the other has its like or has not
STEM = 5  # letters by which two tokens count as alike
_WORD_BREAK = regex.compile(r"(?<=\p{L}\p{Ll})(?=\p{Lu})|(?<=\d)(?=\p{Lu}\p{Ll}{2})|[_/]|\.(?=\D)")
_TRUTHS = {"true": "yes", "false": "no"}


class Tag(IntEnum):
    """What one side makes of a word or a fact of the other, in the order of the base's classes."""

    WRONG = 0
    SUPPORTED = 1
    ABSENT = 2


class Encoded(NamedTuple):
    tokens: list[int]
    roles: list[int]
    facts: list[list[int]]  # the positions of each fact's tokens
    words: dict[int, Span]  # for each position of the text, its characters


class Batch(NamedTuple):
    """Each is [rows, tokens]."""

    tokens: np.ndarray
    roles: np.ndarray
    real: np.ndarray


def slot_words(slot: str) -> str:
    """'engine.fuelType' is 'engine fuel type'."""
    return " ".join(_WORD_BREAK.sub(" ", slot).lower().split())


def value_words(value: str) -> str:
    return _TRUTHS.get(value.lower()) or " ".join(value.replace("_", " ").strip('"').split())


def linearise(facts: Sequence[Fact]) -> tuple[str, list[Span]]:
    """'name: Aromi; food: Thai, Lao;' or 'Aromi - food: Thai;', and where each fact is in that."""
    line, spans, last = "", [], None
    for fact in facts:
        heading = slot_words(fact.slot)
        if fact.subject is not None:
            heading = f"{value_words(fact.subject)} - {heading}"
        listed, last = heading == last, heading
        line = f"{line[:-1]}, " if listed else f"{line} ".lstrip()
        written = value_words(fact.value) if listed else f"{heading}: {value_words(fact.value)}"
        spans.append((len(line), len(line) + len(written) + 1))
        line += f"{written};"
    return line, spans


def encode(tokenizer: Tokenizer, facts: Sequence[Fact], text: str) -> Encoded:
    line, spans = linearise(facts)
    pair = tokenizer.encode(line, text)
    sides, offsets = pair.sequence_ids, pair.offsets
    stems = [token.lstrip("▁").lower()[:STEM] for token in pair.tokens]
    present = {(side, stem) for side, stem in zip(sides, stems, strict=True) if stem.isalnum()}
    roles = [
        0 if side is None else 2 * side + ((1 - side, stem) in present) for side, stem in zip(sides, stems, strict=True)
    ]
    ends = [(at, offsets[at][1]) for at, side in enumerate(sides) if side == 0]
    positions = [[at for at, last in ends if start < last <= end] for start, end in spans]
    return Encoded(pair.ids, roles, positions, {at: offsets[at] for at, side in enumerate(sides) if side == 1})


def pad(rows: Sequence[Encoded], multiple: int = 1) -> Batch:
    length = -(-max(len(row.tokens) for row in rows) // multiple) * multiple
    tokens, roles = np.zeros((2, len(rows), length), np.int64)
    for at, row in enumerate(rows):
        tokens[at, : len(row.tokens)], roles[at, : len(row.roles)] = row.tokens, row.roles
    return Batch(tokens, roles, np.arange(length) < np.array([[len(row.tokens)] for row in rows]))
