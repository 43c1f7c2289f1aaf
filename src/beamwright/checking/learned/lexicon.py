"""What the learned checker knows of wording, and what that makes of one sentence, whatever its record."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cached_property
from typing import NamedTuple

from beamwright.text.clauses import is_denied, segment_spans
from beamwright.text.conditions import Condition, is_about
from beamwright.text.languages import Language
from beamwright.text.phrases import APART, LONGEST, START, STOP, Sentence, bindings, phrases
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
    denied: bool | None = None  # whether a negation must bear on the words, or must not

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
    always_true: set[Sentence] = field(default_factory=set)  # They only name a column and give its value.

    def ruled(self, sentence: Sentence, language: Language) -> list[Ruled]:
        found = phrases(sentence, language, self._longest) if self.rules and sentence not in self.always_true else ()
        return [Ruled(start, end, self.rules[key]) for key, start, end in found if key in self.rules]

    def cued(self, sentence: Sentence, language: Language) -> list[Cued]:
        words = () if sentence in self.always_true else (START, *sentence)
        return [
            Cued(max(at - 1, 0), at - 1 + len(cue.words), cue)
            for at, word in enumerate(words)
            for cue in self._cues_by_word.get(word, ())
            if words[at : at + len(cue.words)] == cue.words
            if cue.denied is None or cue.denied == is_denied(sentence, at - 1, language)
        ]

    def strange(self, sentence: Sentence, language: Language) -> list[Strange]:
        unknown = {at for at, word in enumerate(sentence) if not (word in self.words or is_placeholder(word))}
        for start, end in segment_spans(sentence, language) if self.beside else ():
            clause = set(sentence[start:end])
            unknown.update(at for at in range(start, end) if self.beside.get(sentence[at], sentence[at]) not in clause)
        unseen = {at for at, context in self.company(sentence, language) if context not in self.contexts}
        misplaced = {at for at, place in surroundings(sentence) if self.owners.get(place, sentence[at]) != sentence[at]}
        # An unknown word is reason enough for the strange company of its neighbours.
        odd = {at for at in unseen | misplaced if unknown.isdisjoint((at - 1, at + 1))}
        return [Strange(at, at in misplaced) for at in sorted(unknown | odd)]

    def company(self, sentence: Sentence, language: Language) -> Iterator[tuple[int, str]]:
        """Each word's place, with each context that it must have had before."""
        padded = (START, *sentence, STOP, STOP)
        sides = bindings(sentence) if self.strict or self.bound else []
        for at, word in enumerate(sentence):
            if self.strict:
                yield at, " ".join(padded[at : at + 3])
            elif is_placeholder(word) or word in language.negators:
                yield at, f"{padded[at]} {word}"
                yield at, f"{word} {padded[at + 2]}"
                if is_placeholder(word) and padded[at] in language.articles and not self.partial:
                    yield at, f"{padded[at - 1]} {APART} {word}"  # An article hides what a value is: 'has a <near>'.
            if word in language.negators and not self.partial:
                yield at, " ".join(padded[at + 1 : at + 4])
            if sides and language.is_content(word):
                for side, binding in zip((f"{APART} {word}", f"{word} {APART}"), sides[at], strict=True):
                    if self.strict or side in self.bound:
                        yield at, binding

    @cached_property
    def _longest(self) -> int:
        return LONGEST if any(APART in key or key.count(" ") > 1 for key in self.rules) else 2

    @cached_property
    def _cues_by_word(self) -> dict[str, list[Cue]]:
        cues: dict[str, list[Cue]] = {}
        for cue in self.cues:
            cues.setdefault(cue.words[0], []).append(cue)
        return cues


def surroundings(sentence: Sentence) -> list[tuple[int, str]]:
    """Each placeholder's place, and its neighbours: 'from _ to'."""
    padded = (START, *sentence, STOP)
    return [(at, f"{padded[at]} _ {padded[at + 2]}") for at, word in enumerate(sentence) if is_placeholder(word)]
