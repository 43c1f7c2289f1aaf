"""Tokens for any script that is written with spaces. They record their spacing, so joining them gives the text back."""

import unicodedata
from collections.abc import Iterable, Sequence
from functools import lru_cache
from typing import NamedTuple

import regex

END = 1  # The id of the token that ends a text, and also starts it.
GLUE = "￭"  # on the side of a token that touches its neighbour
SENTENCE_ENDS = frozenset(".!?।॥؟։")
_WORD = regex.compile(r"(\s*)(\p{Nd}+(?:[.,]\p{Nd}+)*|[\p{L}\p{M}\u200c\u200d]+|(?=\S)\X)")
_ACCENTS = regex.compile(r"[\u0300-\u036f\u200c\u200d]")
_LOOKALIKES = str.maketrans("’‘“”–—‐−", "''\"\"----")


class Words(NamedTuple):
    """A text cut into words, numbers and single marks."""

    words: list[str]
    spaced: list[bool]  # whether a space comes before each


def split(text: str) -> Words:
    pairs = _WORD.findall(unicodedata.normalize("NFC", text.replace(GLUE, " ")).strip())
    return Words([word for _, word in pairs], [bool(space) for space, _ in pairs])


@lru_cache(maxsize=1 << 16)
def fold(word: str) -> str:
    """What is left of a word when case, accents and the spelling of a number (4.0, 19.90, 1,200) do not count."""
    if word[0].isdecimal():
        word = regex.sub(r",(?=\d{3}(?!\d))", "", word).replace(",", ".")
        return regex.sub(r"\.00?$|(?<=\.\d)0$", "", word)
    return _ACCENTS.sub("", unicodedata.normalize("NFD", word.casefold())).translate(_LOOKALIKES) or word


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
    return 0 if is_placeholder(word) else 1 if word[0].isdecimal() else 2 if word[0].isalpha() else 3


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
