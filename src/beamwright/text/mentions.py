"""Finding where a text says a value word for word."""

from collections.abc import Callable, Sequence
from functools import lru_cache
from typing import NamedTuple

import regex

from beamwright.text.tokens import Span, Words, fold, split

Phrase = tuple[str, ...]
REACH = 3  # words on each side that tell whose a mention is
LONGEST_PREFIX, LONGEST_PARTICLE = 3, 6
_PREFIXING, _SUFFIXING = regex.compile(r"[\p{Hebrew}\p{Arabic}]"), regex.compile(r"\p{Hangul}")
CURRENCY = regex.compile(r"\p{Sc}")


class Wanted(NamedTuple):
    """A value to look for: its spellings, best first, and the name of its slot."""

    slot: str
    spellings: tuple[Phrase, ...]


class Searchable:
    """A text's folded words, less the hyphens between words: 'city-centre' says 'city centre'.

    `text` is the text with signs joined to their numbers, and with words cut where one of `values` is part of them.
    """

    def __init__(self, text: Words, values: Sequence[Phrase] = ()) -> None:
        self.text = text = _cut_joined(_signed(text), values)
        words, spaced, _ = text
        self.positions = [
            at
            for at, word in enumerate(words)
            if not (
                word == "-" and 0 < at < len(words) - 1 and words[at + 1][0].isalpha() and not any(spaced[at : at + 2])
            )
        ]
        self.keys = tuple([fold(words[at]) for at in self.positions])

    def find(self, phrase: Phrase) -> list[Span]:
        keys, size = self.keys, len(phrase)
        if not phrase or phrase[0] not in keys:
            return []
        starts = (at for at, key in enumerate(keys) if key == phrase[0] and keys[at : at + size] == phrase)
        return [(at, at + size) for at in starts if not self._runs_on(at + size)]

    def _runs_on(self, end: int) -> bool:
        """'C' is not said by 'C++'."""
        marked = self.keys[end : end + 1] in (("+",), ("#",)) and not self.text.spaced[self.positions[end]]
        return marked and not self.keys[end - 1][-1].isdecimal()

    def around(self, span: Span) -> list[str]:
        """The words near a span, each with its place: 'of _' is just before it, and '_ . sugar' is second after it."""
        before, after = self.keys[max(span[0] - REACH, 0) : span[0]][::-1], self.keys[span[1] : span[1] + REACH]
        return [f"{word} {'. ' * gap}_" for gap, word in enumerate(before)] + [
            f"_ {'. ' * gap}{word}" for gap, word in enumerate(after)
        ]

    def in_words(self, span: Span) -> Span:
        return self.positions[span[0]], self.positions[span[1] - 1] + 1


@lru_cache(maxsize=1 << 14)
def phrase(value: str) -> Phrase:
    return Searchable(split(value)).keys


def find(text: str, value: str) -> list[Span]:
    """The characters of each place where a text says a value, whatever its case, accents or spelling of numbers."""
    searchable = Searchable(split(text), [phrase(value)])
    spans = searchable.text.spans
    found = map(searchable.in_words, searchable.find(phrase(value)))
    return [(min(spans[start:end])[0], spans[end - 1][1]) for start, end in found]


def _signed(text: Words) -> Words:
    """'-40' is one word, and '-$40' is '$' and '-40'. A hyphen that touches a word or a number is no sign."""
    for at in reversed([at for at, word in enumerate(text.words) if word in ("-", "−", "–")]):
        words, spaced, _ = text
        number = at + 2 if words[at + 1 : at + 2] and CURRENCY.match(words[at + 1]) else at + 1
        before = words[at - 1] if at and not spaced[at] else " "
        joins = before[-1].isdecimal() or before in "%)" or (before[-1].isalpha() and not _is_unspaced(before))
        if number < len(words) and words[number][0].isdecimal() and not (joins or any(spaced[at + 1 : number + 1])):
            signed = [*words[at + 1 : number], "-" + words[number]]
            text = text.replacing(at, number + 1, signed, [spaced[at], False][: len(signed)])
    return text


def _is_unspaced(word: str) -> bool:
    return len(split(word * 2).words) > 1


def _cut_joined(text: Words, values: Sequence[Phrase]) -> Words:
    """Part a value from the prefix (Hebrew, Arabic) or the particle (Korean) that is written as one word with it."""
    for value in sorted((one for one in values if one and not (one[0].isascii() and one[-1].isascii())), key=_size):
        for at in reversed(range(len(text.words))):
            word = text.words[at]
            cuts = [*range(1, LONGEST_PREFIX + 1)] if _PREFIXING.match(word) else []
            cuts = [cut for cut in cuts if cut < len(word) - 1 and fold(word[cut:]) == value[0]]
            if _SUFFIXING.match(word):
                ends = range(max(1, len(word) - LONGEST_PARTICLE), len(word))
                cuts = [cut for cut in ends if fold(word[:cut]) == value[-1]]
            if cuts and not any(fold(word) in other for other in values):
                start, end = text.spans[at]
                text = text.replacing(at, at + 1, [word[: cuts[0]], word[cuts[0] :]], [text.spaced[at], False])
                text.spans[at : at + 2] = [(start, min(start + cuts[0], end)), (min(start + cuts[0], end), end)]
    return text


def _size(value: Phrase) -> int:
    return -sum(map(len, value))


def locate(
    text: Searchable,
    wanted: Sequence[Wanted],
    fit: Callable[[str, list[str]], float],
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
    for (start, end), placeholder in sorted(placeholders.items(), reverse=True):
        text = text.replacing(start, end, [placeholder], text.spaced[start : start + 1])
    return text
