"""The tagger's opinion of each word and each fact, gathered from the parts in which it read them."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import islice
from typing import TYPE_CHECKING, NamedTuple

import numpy as np
import regex

from beamwright.checking.entailment.encoding import Encoded, Tag, encode
from beamwright.checking.entailment.parts import Parted, part
from beamwright.records import Fact
from beamwright.text.tokens import Span

if TYPE_CHECKING:
    from beamwright.checking.entailment.model import Model, Tags

WORD = regex.compile(r"[\p{L}\p{M}\p{N}\p{S}]+(?:[.,:'’][\p{L}\p{N}]+)*")
_ABSENT = np.eye(len(Tag))[Tag.ABSENT]


class Opinion(NamedTuple):
    """The probability of each tag."""

    words: dict[Span, np.ndarray]
    facts: dict[Fact, np.ndarray]  # less those that found no room beside the text


def doubt(tags: np.ndarray) -> float:
    return 1 - tags[Tag.SUPPORTED]


def opinions(model: Model, pairs: Sequence[tuple[Sequence[Fact], str]]) -> Iterator[Opinion]:
    texts = [(text, part(model.tokenizer, facts, text)) for facts, text in pairs]
    rows = [encode(model.tokenizer, one.facts, text[slice(*one.passage)]) for text, own in texts for one in own.parts]
    results = zip(rows, model.tag(rows), strict=True)
    for text, parted in texts:
        yield _gathered(text, parted, islice(results, len(parted.parts)), model.tokenizer.token_to_id("[UNK]"))


def _gathered(text: str, parted: Parted, results: Iterable[tuple[Encoded, Tags]], unknown: int | None) -> Opinion:
    characters = np.tile(_ABSENT, (len(text), 1))  # What the tokenizer drops has nothing to support it.
    readings = {piece: [_ABSENT] for piece in parted.unmentioned}
    for (pieces, (offset, _)), (row, tags) in zip(parted.parts, results, strict=True):
        for at, (start, end) in row.words.items():
            place = slice(offset + start, offset + end)
            # To the model, all characters that it does not know are the same.
            known = row.tokens[at] != unknown or any(text[place].strip() in str(piece) for piece in pieces)
            characters[place] = tags.words[at] if known else _ABSENT
        for piece, positions in zip(pieces, row.facts, strict=True):
            readings.setdefault(piece, []).append(tags.facts[positions].mean(0))
    # A piece is said if any passage says it, and a fact if all its pieces are.
    best = {piece: max(own, key=lambda tags: tags[Tag.SUPPORTED] - tags[Tag.ABSENT]) for piece, own in readings.items()}
    facts = {
        fact: max((best[piece] for piece in pieces), key=doubt)
        for fact, pieces in parted.pieces.items()
        if all(piece in best for piece in pieces)
    }
    return Opinion({word.span(): characters[slice(*word.span())].mean(0) for word in WORD.finditer(text)}, facts)
