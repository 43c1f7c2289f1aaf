"""Finding where a text says a value word for word."""

from collections.abc import Callable, Sequence
from functools import lru_cache
from typing import NamedTuple

from beamwright.text.tokens import Words, fold, split

Phrase = tuple[str, ...]
Span = tuple[int, int]


class Wanted(NamedTuple):
    """A value to look for: its spellings, best first, and the name of its slot."""

    slot: str
    spellings: tuple[Phrase, ...]


class Searchable:
    """A text's folded words, less the hyphens between words: 'city-centre' says 'city centre'."""

    def __init__(self, text: Words) -> None:
        words, spaced = text
        self.positions = [
            at
            for at, word in enumerate(words)
            if not (
                word == "-" and 0 < at < len(words) - 1 and words[at + 1][0].isalpha() and not any(spaced[at : at + 2])
            )
        ]
        self.keys = tuple(fold(words[at]) for at in self.positions)

    def find(self, phrase: Phrase) -> list[Span]:
        keys, size = self.keys, len(phrase)
        if not phrase or phrase[0] not in keys:
            return []
        return [(at, at + size) for at, key in enumerate(keys) if key == phrase[0] and keys[at : at + size] == phrase]

    def around(self, span: Span) -> tuple[str, str]:
        """The words on either side of a span."""
        return (
            f"{' '.join(self.keys[max(span[0] - 1, 0) : span[0]])} _",
            f"_ {' '.join(self.keys[span[1] : span[1] + 1])}",
        )

    def in_words(self, span: Span) -> Span:
        return self.positions[span[0]], self.positions[span[1] - 1] + 1


@lru_cache(maxsize=1 << 14)
def phrase(value: str) -> Phrase:
    return Searchable(split(value)).keys


def locate(
    text: Searchable,
    wanted: Sequence[Wanted],
    fit: Callable[[str, tuple[str, str]], float],
    everyday: Callable[[Phrase], bool],
) -> list[list[Span]]:
    """The spans that say each value, none overlapping.

    Longer values choose first, so one value inside another is not taken for a mention. Where a word could be either of
    two values, or one value could be either of two words, `fit(slot, neighbours)` decides. Further mentions count too,
    unless the value is an `everyday` word.
    """
    options = [
        (rank > 0, span[0] - span[1], -fit(value.slot, text.around(span)), index, span)
        for index, value in enumerate(wanted)
        for rank, spelling in enumerate(value.spellings)
        for span in text.find(spelling)
    ]
    options.sort(key=lambda option: (option[1], option[0], *option[2:]))
    spans: list[list[Span]] = [[] for _ in wanted]
    taken: set[int] = set()
    # Each length is settled before the next: first mentions, then further ones.
    for size in dict.fromkeys(option[1] for option in options):
        for again in (False, True):
            for _, length, _, index, span in options:
                if length != size or bool(spans[index]) != again or not taken.isdisjoint(range(*span)):
                    continue
                if not (again and everyday(text.keys[slice(*span)])):
                    spans[index].append(span)
                    taken.update(range(*span))
    return spans


def substitute(text: Words, placeholders: dict[Span, str]) -> Words:
    """Put one placeholder in the place of each span of words."""
    words, spaced = list(text.words), list(text.spaced)
    for (start, end), placeholder in sorted(placeholders.items(), reverse=True):
        words[start:end] = [placeholder]
        del spaced[start + 1 : end]
    return Words(words, spaced)
