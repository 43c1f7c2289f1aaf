"""The sentences of a template, and the phrases in them that conditions can be about."""

from collections.abc import Iterator, Sequence
from functools import lru_cache
from itertools import accumulate, combinations
from typing import NamedTuple

from beamwright.text.languages import Language
from beamwright.text.tokens import GLUE, SENTENCE_ENDS, Span, bare, is_placeholder

Sentence = tuple[str, ...]
"""Bare tokens, without the full stop."""
START, STOP, APART = "⟨", "⟩", "…"
LONGEST = 4
MOST_PAIRED = 12  # placeholders in a sentence whose order is noted
_UNSPACED_ENDS = frozenset("。！？")


class Phrase(NamedTuple):
    key: str
    start: int
    end: int


def sentence_spans(tokens: Sequence[str], language: Language) -> list[Span]:
    """Where each sentence lies, with its full stop."""
    ends = [
        at + 1
        for at, token in enumerate(tokens)
        if token[-1] in SENTENCE_ENDS or token.strip(GLUE) in _UNSPACED_ENDS
        if at and not (token[-1] == "." and tokens[at - 1] in language.abbreviations and at + 1 < len(tokens))
    ]
    ends += [len(tokens)] * (len(tokens) > max(ends, default=0))
    return list(zip([0, *ends], ends, strict=False))


def sentence_of(tokens: Sequence[str]) -> Sentence:
    """A question keeps its mark."""
    words = tuple(map(bare, tokens))
    return words[:-1] if words and words[-1] in SENTENCE_ENDS and words[-1] not in "?？؟" else words


def phrases(sentence: Sentence, language: Language, longest: int = LONGEST) -> Iterator[Phrase]:
    """Runs of words that could claim something, each word with the values around it, and the order of the values."""
    words = (START, *sentence)
    content = [language.is_content(word) for word in words]
    values = [is_placeholder(word) for word in words]
    for start in range(len(words)):
        for end in range(start + 1, min(start + longest, len(words)) + 1):
            # A mark at the edge tells what comes next, not what a value is.
            edged = any(not (values[at] or words[at][0].isalnum()) for at in (start, end - 1))
            valued = any(values[start:end])
            if (any(content[start:end]) and not (edged and valued)) or (valued and not edged and end > start + 1):
                yield Phrase(" ".join(words[start:end]), max(start - 1, 0), end - 1)
    if longest == LONGEST:
        for at, (word, sides) in enumerate(zip(sentence, bindings(sentence), strict=True)):
            if content[at + 1]:
                yield from (Phrase(key, at, at + 1) for key in sides if key != f"{word} {APART} {STOP}")
        places = [at for at, word in enumerate(sentence) if is_placeholder(word)][:MOST_PAIRED]
        for one, other in combinations(places, 2):
            yield Phrase(f"{sentence[one]} {APART} {sentence[other]}", one, other + 1)


@lru_cache(maxsize=16)
def bindings(sentence: Sentence) -> list[tuple[str, str]]:
    """Each word with the nearest value before it, and with the nearest after it."""
    before = accumulate(sentence, _nearest, initial=START)
    after = reversed(list(accumulate(sentence[:0:-1], _nearest, initial=STOP)))
    return [(f"{a} {APART} {word}", f"{word} {APART} {b}") for a, word, b in zip(before, sentence, after, strict=False)]


def _nearest(value: str, word: str) -> str:
    return word if is_placeholder(word) else value
