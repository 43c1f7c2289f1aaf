"""Training texts as sentences with placeholders, and which texts hold each phrase."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from functools import cached_property
from typing import NamedTuple

import numpy as np

from beamwright.records import slot_key
from beamwright.search import Flags, Ints
from beamwright.text.alignment import Aligned
from beamwright.text.clauses import segment_spans
from beamwright.text.conditions import Cells
from beamwright.text.languages import Language, answers
from beamwright.text.phrases import APART, LONGEST, Phrase, Sentence, phrases, sentence_of, sentence_spans
from beamwright.text.tokens import GLUE, Span, is_placeholder, to_tokens

REPETITIVE = 0.8  # the share of clauses that recur, in texts that were written from a few patterns
MANY_TEXTS = 2500  # Of more varied texts than this, only words and pairs of words are studied.
FEW_TEXTS = 400  # Of no more than this, even the phrases of a single text are.


class Written(NamedTuple):
    """A sentence as one text has it."""

    keys: Sentence
    words: list[str]  # in their own case, and with the full stop
    spaced: list[bool]


class Example(NamedTuple):
    aligned: Aligned
    cells: Cells  # of all columns, spoken or not
    sentences: list[Written]

    @property
    def is_whole(self) -> bool:
        """Whether every copied value is in the text."""
        return all(slot_key(fact.slot) in self.said_by_equals for fact in self.aligned.unsaid)

    @property
    def said_by_equals(self) -> set[str]:
        """The columns that the text leaves out, though it has their value for another column."""
        items, unsaid = self.aligned.frame.items, self.aligned.unsaid
        said = {self.cells[item.slot] for item in items if unsaid and item.placeholder in self.aligned.spans}
        return {item.slot for item in items if item.fact in unsaid and self.cells[item.slot] in said}


class Group(NamedTuple):
    """Phrases that the same texts hold, so that no evidence tells them apart."""

    keys: list[str]
    holders: Ints

    @property
    def words(self) -> list[str]:
        """The phrases that are single words."""
        return [key for key in self.keys if " " not in key]

    @property
    def is_number(self) -> bool:
        return all(any(word[-1].isdecimal() for word in words_of(key)) for key in self.words or self.keys)

    @property
    def runs(self) -> list[Sentence]:
        """The phrases that are runs of words."""
        return [words_of(key) for key in self.keys if APART not in key]


def words_of(key: str) -> Sentence:
    words: list[str] = []
    for word in key.split(" "):  # '<name 2>' is one word.
        words += [f"{words.pop()} {word}"] if word[:-1].isalnum() and word[-1] == ">" else [word]
    return tuple(words)


def written(aligned: Aligned, language: Language) -> list[Written]:
    text = aligned.delexicalised()
    tokens = [token for token in to_tokens(text) if token != GLUE]
    spans = sentence_spans(tokens, language)
    found = (Written(sentence_of(tokens[a:b]), text.words[a:b], text.spaced[a:b]) for a, b in spans)
    return [sentence for sentence in found if sentence.keys]


class Corpus:
    def __init__(self, examples: Sequence[Example], language: Language) -> None:
        self.examples, self.language = examples, language
        self.holders: defaultdict[Sentence, list[int]] = defaultdict(list)
        for at, example in enumerate(examples):
            for keys in dict.fromkeys(sentence.keys for sentence in example.sentences):
                self.holders[keys].append(at)
        self.clauses: dict[Sentence, list[Span]] = {keys: segment_spans(keys, language) for keys in self.holders}

    def __len__(self) -> int:
        return len(self.examples)

    @cached_property
    def clause_counts(self) -> Counter[Sentence]:
        counts = Counter[Sentence]()
        for keys, spans in self.clauses.items():
            for start, end in spans:
                counts[keys[start:end]] += len(self.holders[keys])
        return counts

    @cached_property
    def word_counts(self) -> Counter[str]:
        """How many texts hold each word."""
        return Counter(word for one in self.examples for word in {w for s in one.sentences for w in s.keys})

    @cached_property
    def is_repetitive(self) -> bool:
        counts = Counter[Sentence]()
        for clause, count in self.clause_counts.items():  # Clauses that differ only in a number are one.
            counts[tuple("0" if word[-1].isdecimal() else word for word in clause)] += count
        weights = [(count, count * len(clause)) for clause, count in counts.items()]
        return sum(words for count, words in weights if count > 1) >= REPETITIVE * sum(words for _, words in weights)

    @cached_property
    def affirmed(self) -> dict[str, Flags]:
        """For each column that ever says yes, the texts in whose row it does."""
        found: defaultdict[str, Flags] = defaultdict(lambda: np.zeros(len(self), bool))
        for at, example in enumerate(self.examples):
            for key in (key for key, values in example.cells.items() if answers().get(values[0]) == "yes"):
                found[key][at] = True
        return dict(found)

    @cached_property
    def is_personal(self) -> bool:
        """Whether no one pronoun stands for every row's subject, as 'it' does, or 'il' for each French flat."""
        language = self.language
        openers = {keys[0] for keys in self.holders if language.impersonal.isdisjoint(keys[:4])} & language.gendered
        return len(openers) > 1 or not openers.issubset(language.pronouns)

    @property
    def is_small(self) -> bool:
        return len(self) <= FEW_TEXTS

    @cached_property
    def phrases(self) -> dict[Sentence, list[Phrase]]:
        longest = LONGEST if len(self.holders) <= MANY_TEXTS else 2
        return {keys: list(phrases(keys, self.language, longest)) for keys in self.holders}

    @cached_property
    def groups(self) -> list[Group]:
        """Without the phrases that all texts hold, which depend on nothing."""
        holders: defaultdict[str, list[int]] = defaultdict(list)
        for keys, found in self.phrases.items():
            for key in dict.fromkeys(phrase.key for phrase in found):
                holders[key] += self.holders[keys]
        fewest = 1 if self.is_small else 2 if self.is_repetitive else max(3, len(self) // 1500)
        grouped: defaultdict[tuple[int, ...], list[str]] = defaultdict(list)
        for key, texts in holders.items():
            if len(texts) >= fewest and fewest <= len(distinct := set(texts)) < len(self):
                grouped[tuple(sorted(distinct))].append(key)
        return [Group(keys, np.array(texts)) for texts, keys in grouped.items()]


def placeholders(words: Sequence[str]) -> frozenset[str]:
    return frozenset(filter(is_placeholder, words))
