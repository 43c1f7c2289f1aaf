"""Tokens for any script. They record their spacing, so joining them gives the text back."""

import unicodedata
from collections.abc import Iterable, Sequence
from functools import lru_cache
from typing import NamedTuple

import regex

END = 1  # The id of the token that ends a text, and also starts it.
GLUE = "￭"  # on the side of a token that touches its neighbour
SENTENCE_ENDS = frozenset(".!?।॥؟։。！？۔")
UNSPACED = r"\p{Han}\p{Hiragana}\p{Katakana}ー\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}"  # Here each character is a word.
_WORD = regex.compile(
    rf"(?V1)(\s*)(\p{{Nd}}+(?:[.,]\p{{Nd}}+)*|[[\p{{L}}\p{{M}}\u200c\u200d]--[{UNSPACED}]]+|(?=\S)\X)"
)
_ACCENTS = regex.compile(r"[\u0300-\u036f\u05b0-\u05bd\u064b-\u0652\u200c\u200d]")
_LOOKALIKES = str.maketrans("’‘“”–—‐−", "''\"\"----")


Span = tuple[int, int]


class Words(NamedTuple):
    """A text cut into words, numbers and single marks."""

    words: list[str]
    spaced: list[bool]  # whether a space comes before each
    spans: list[Span]  # each one's characters in the text

    def replacing(self, start: int, end: int, words: Sequence[str], spaced: Sequence[bool]) -> Words:
        """The new words all stand for the characters of those that they replace."""
        edge = self.spans[start - 1][1] if start else 0
        span = (self.spans[start][0], self.spans[end - 1][1]) if end > start else (edge, edge)
        return Words(
            [*self.words[:start], *words, *self.words[end:]],
            [*self.spaced[:start], *spaced, *self.spaced[end:]],
            [*self.spans[:start], *[span] * len(words), *self.spans[end:]],
        )


def split(text: str) -> Words:
    pairs, spans, end = _WORD.findall(text.replace(GLUE, " ").rstrip()), [], 0
    for space, word in pairs:
        spans.append((end + len(space), end := end + len(space) + len(word)))
    words = [word for _, word in pairs]
    if not unicodedata.is_normalized("NFC", text):
        words = [unicodedata.normalize("NFC", word) for word in words]
    return Words(words, [bool(at and space) for at, (space, _) in enumerate(pairs)], spans)


@lru_cache(maxsize=1 << 16)
def fold(word: str) -> str:
    """What is left of a word when case, accents and the spelling of a number (4.0, 19.90, 1,200) do not count."""
    if word[-1].isdecimal():
        word = regex.sub(r",(?=\d{3}(?!\d))", "", word).replace(",", ".")
        return regex.sub(r"\.00?$|(?<=\.\d)0$", "", word)
    return _ACCENTS.sub("", unicodedata.normalize("NFD", word.casefold())).translate(_LOOKALIKES) or word


@lru_cache(maxsize=1 << 16)
def bare(token: str) -> str:
    """A model's token as checkers compare it: folded, and without its spacing."""
    return token if is_placeholder(token) else fold(token.strip(GLUE) or token)


def is_placeholder(token: str) -> bool:
    """No text can spell one, because `split` parts '<' from what follows it."""
    return len(token) > 2 and token[0] == "<" and token[-1] == ">"


def to_tokens(text: Words) -> list[str]:
    """Lower-case the words and mark each missing space, on the neighbour that loses least by it."""
    tokens = [word if is_placeholder(word) else word.lower() for word in text.words]
    for at in reversed([at for at, spaced in enumerate(text.spaced) if at and not spaced]):
        left, right = _stickiness(text.words[at - 1]), _stickiness(text.words[at])
        if left == right == 0:
            tokens.insert(at, GLUE)
        elif right >= left:
            tokens[at] = GLUE + tokens[at]
        else:
            tokens[at - 1] += GLUE
    return tokens


def _stickiness(word: str) -> int:
    return 0 if is_placeholder(word) else 1 if word[-1].isdecimal() else 2 if word[0].isalpha() else 3


def ends_sentence(token: str) -> bool:
    return token.removeprefix(GLUE) in SENTENCE_ENDS


def join(tokens: Sequence[str], words: Sequence[str]) -> str:
    """Put `words` together with the spacing that `tokens` record."""
    parts, glued = [], True
    for token, word in zip(tokens, words, strict=True):
        parts.append(word if glued or token[0] == GLUE else " " + word)
        glued = token[-1] == GLUE
    return "".join(parts)


class Vocabulary:
    """Strings and their ids. Id 0 stands for any string that is not listed."""

    def __init__(self, entries: Iterable[str]) -> None:
        self.entries = list(entries)
        self.ids = {entry: index for index, entry in enumerate(self.entries)}

    def __len__(self) -> int:
        return len(self.entries)

    def encode(self, strings: Iterable[str]) -> list[int]:
        return [self.ids.get(string, 0) for string in strings]
