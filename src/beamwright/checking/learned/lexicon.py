"""What the learned checker knows of wording, and what that makes of one sentence, whatever its record."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cached_property
from typing import NamedTuple

from beamwright.text.conditions import Condition, is_about
from beamwright.text.languages import Language
from beamwright.text.phrases import APART, LONGEST, START, STOP, Sentence, bindings, phrases
from beamwright.text.reduction import segment_spans
from beamwright.text.tokens import is_placeholder


@dataclass(frozen=True)
class Rule:
    """A phrase may be used only where these conditions hold."""

    when: tuple[Condition, ...]
    sure: bool = True  # False if the phrase is too rare to know it false elsewhere


@dataclass(frozen=True)
class Cue:
    """Words that say a column without its value, as 'plugs into the mains' says that a kettle is not cordless."""

    words: Sentence
    column: str
    when: tuple[Condition, ...]

    def says(self, column: str, value: str) -> bool:
        """Whether it is about this one of a record's values, given that its conditions hold."""
        return column == self.column and is_about(self.when, column, value)


class Ruled(NamedTuple):
    start: int
    end: int
    rule: Rule


class Cued(NamedTuple):
    start: int
    end: int
    cue: Cue


class Strange(NamedTuple):
    """A word that training never had, or never had in such company."""

    at: int
    misplaced: bool  # It is a value, in words that belong to another column.


@dataclass
class Lexicon:
    rules: dict[str, Rule] = field(default_factory=dict)  # by phrase
    cues: list[Cue] = field(default_factory=list)
    words: set[str] = field(default_factory=set)  # all that are accounted for
    contexts: set[str] = field(default_factory=set)
    strict: bool = False  # The texts vary so little that every word must be in company that it has had before.
    partial: bool = False  # `words` lacks those that the mention network reads.
    bound: set[str] = field(default_factory=set)  # 'fat …' or '… fat': that side always has the same value
    beside: dict[str, str] = field(default_factory=dict)  # word -> the placeholder that its clause must hold
    owners: dict[str, str] = field(default_factory=dict)  # 'from _ to' -> the one placeholder that stands there
    repeatable: set[str] = field(default_factory=set)  # kinds of placeholder that good texts say more than once
    values: dict[str, str] = field(default_factory=dict)  # word -> the fact that it is a value of

    def ruled(self, sentence: Sentence, language: Language) -> list[Ruled]:
        found = phrases(sentence, language, self._longest) if self.rules else ()
        return [Ruled(start, end, self.rules[key]) for key, start, end in found if key in self.rules]

    def cued(self, sentence: Sentence) -> list[Cued]:
        words = (START, *sentence)
        return [
            Cued(max(at - 1, 0), at - 1 + len(cue.words), cue)
            for at, word in enumerate(words)
            for cue in self._cues_by_word.get(word, ())
            if words[at : at + len(cue.words)] == cue.words
        ]

    def strange(self, sentence: Sentence, language: Language) -> list[Strange]:
        unknown = {at for at, word in enumerate(sentence) if not (word in self.words or is_placeholder(word))}
        for start, end in segment_spans(sentence, language) if self.beside else ():
            clause = sentence[start:end]
            unknown.update(at for at, word in enumerate(clause, start) if self.beside.get(word, word) not in clause)
        found = [Strange(at, False) for at in unknown]
        for at, word in enumerate(sentence):
            if unknown.isdisjoint((at - 1, at, at + 1)) or (word in language.negators and at not in unknown):
                misplaced = is_placeholder(word) and self.owners.get(surroundings(sentence, at), word) != word
                if misplaced or not self.contexts.issuperset(self.contexts_of(sentence, at, language)):
                    found.append(Strange(at, misplaced))
        return sorted(found)

    def contexts_of(self, sentence: Sentence, at: int, language: Language) -> Iterator[str]:
        """The company that a word must have had before."""
        word, padded = sentence[at], (START, *sentence, STOP, STOP)
        if self.strict:
            yield " ".join(padded[at : at + 3])
        elif is_placeholder(word) or word in language.negators:
            yield from (" ".join(padded[start : start + 2]) for start in (at, at + 1))
        if word in language.negators and not self.partial:
            yield " ".join(padded[at + 1 : at + 4])
        before, after = f"{APART} {word}" in self.bound, f"{word} {APART}" in self.bound
        if before or after or (self.strict and language.is_content(word)):
            sides = zip(bindings(sentence, at), (before, after), strict=True)
            yield from (binding for binding, bound in sides if bound or self.strict)

    @cached_property
    def _longest(self) -> int:
        return LONGEST if any(APART in key or key.count(" ") > 1 for key in self.rules) else 2

    @cached_property
    def _cues_by_word(self) -> dict[str, list[Cue]]:
        cues: dict[str, list[Cue]] = {}
        for cue in self.cues:
            cues.setdefault(cue.words[0], []).append(cue)
        return cues


def surroundings(sentence: Sentence, at: int) -> str:
    padded = (START, *sentence, STOP)
    return f"{padded[at]} _ {padded[at + 2]}"
