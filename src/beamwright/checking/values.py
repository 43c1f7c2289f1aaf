"""The checker that needs no training and no model: it looks for a record's values, and applies the exact rules."""

from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Sequence
from functools import lru_cache
from typing import NamedTuple

import regex

from beamwright.checking.exact import ExactRules, Findings
from beamwright.checking.verdict import Status, Unsupported, Verdict
from beamwright.records import Fact, Record
from beamwright.search import Ranker, text_ranker
from beamwright.text.mentions import Phrase, Searchable
from beamwright.text.schema import FLAGS, NON_VALUES, Frame, Schema, entity_text, value_key
from beamwright.text.tokens import Vocabulary, split

REPEAT = 5  # words in a row that a text should not say twice
MOST = 0.8  # of a long entity's words: with these in the text, it may have been put in other words
_INITIAL_DOT = regex.compile(r"\.(?<=\b\p{Lu}\.)(?=\p{Lu}\b)")  # 'A.C.' is 'AC'.
_PUNCTUATION = regex.compile(r"(?!(?<=\d)[.,]\d|[-−–]\p{Sc}?\d|(?<=\w)#)\p{P}")


def _searchable(text: str, values: Sequence[Phrase] = ()) -> Searchable:
    """Punctuation does not count here: a model that writes freely often changes it."""
    return Searchable(split(_PUNCTUATION.sub(" ", _INITIAL_DOT.sub("", text))), values)


@lru_cache(maxsize=1 << 14)
def words(text: str) -> Phrase:
    return _searchable(text).keys


def missing(text: str, phrases: Iterable[str]) -> list[str]:
    """The phrases that the text lacks. Case and punctuation do not count, except in a phrase that has no words."""
    wanted = {phrase: words(phrase) for phrase in phrases}
    searchable = _searchable(text, list(wanted.values()))
    return [phrase for phrase, keys in wanted.items() if not (searchable.find(keys) if keys else phrase in text)]


def repetitions(text: str, phrases: Iterable[str] = ()) -> int:
    """How many stretches of `REPEAT` words the text says again. Each of `phrases` counts as one word."""
    return _mentions(_searchable(text), map(words, phrases))[1]


def _mentions(text: Searchable, phrases: Iterable[Phrase]) -> tuple[Counter[Phrase], int]:
    """How often each phrase is said outside any longer one, and the text's repetitions."""
    counts, starts, taken = Counter[Phrase](), dict[int, Phrase](), set[int]()
    for phrase in sorted(set(phrases), key=lambda phrase: (-len(phrase), phrase)):
        for start, end in text.find(phrase):
            if taken.isdisjoint(range(start, end)):
                counts[phrase] += 1
                starts[start] = phrase
                taken.update(range(start, end))
    said = [starts.get(at, key) for at, key in enumerate(text.keys) if at in starts or at not in taken]
    grams = list(zip(*(said[start:] for start in range(REPEAT)), strict=False))
    return counts, -((len(set(grams)) - len(grams)) // REPEAT)


class _Reading(NamedTuple):
    absent: set[str]
    unsure: set[str]
    counts: Counter[Phrase]
    exact: Findings
    repetitions: int


class Coverage:
    """Checks that a text holds a record's values. It cannot tell whether it relates them rightly."""

    def __init__(self, frame: Frame, optional: Collection[str] = (), schema: Schema | None = None) -> None:
        """`optional` words may be left off the end of an entity's name."""
        self._facts = facts = frame.record.facts
        self._optional = optional
        self._rules = ExactRules(facts, schema or Schema())
        self._names = {name: words(entity_text(name)) for f in facts if f.subject for name in (f.subject, f.value)}
        self._entities = set(self._names)
        self._names |= {fact.value: words(fact.value) for fact in facts if not fact.subject}
        # The others, such as 'yes', are said in the model's own words.
        self._copied = {item.fact.value for item in frame.items if item.placeholder} | {fact.subject for fact in facts}
        self._copied -= {fact.value for fact in facts if value_key(fact.value) in FLAGS}
        self._wanted = Counter(item.fact.value for item in frame.items if item.placeholder and not item.subject)

    def score(self, text: str) -> float:
        reading = self._read(text)
        false = sum(span.kind != "unverified" for span in reading.exact.unsupported)
        return -len(reading.absent) - false - 0.5 * reading.repetitions

    def absent(self, text: str) -> set[str]:
        """The subjects and values that the text leaves out."""
        return self._read(text).absent

    def verdict(self, text: str) -> Verdict:
        reading = self._read(text)
        uses = Counter(name for fact in self._facts for name in (fact.subject, fact.value))

        def status(fact: Fact) -> Status:
            if reading.absent & {fact.subject, fact.value}:
                return "missing"
            if reading.unsure & {fact.subject, fact.value} or value_key(fact.value) in (*FLAGS, *NON_VALUES):
                return "unverified"
            repeated = fact.subject and reading.counts[self._names[fact.value]] > uses[fact.value]
            return "repeated" if repeated else "said"

        false = [span for span in reading.exact.unsupported if span.kind != "unverified"]
        wording = [Unsupported(0, len(text), text, "unverified", "the wording")] if text else []
        return Verdict(tuple((fact, status(fact)) for fact in self._facts), (*false, *wording))

    def _read(self, text: str) -> _Reading:
        searchable, exact = _searchable(text, list(self._names.values())), self._rules.read(text)
        counts, repeated = _mentions(searchable, self._names.values())
        respelled = {fact.value for fact in exact.stated if not counts[self._names[fact.value]]}
        unfound = {
            name
            for name, phrase in self._names.items()
            if (counts[phrase] < max(self._wanted[name], 1) if phrase else name not in text)
            and not (name in respelled or self._said_in_short(name, searchable))
        }
        unsure = {name for name in unfound if name not in self._copied or self._said_loosely(name, searchable)}
        return _Reading(unfound - unsure, unsure, counts, exact, repeated)

    def _said_loosely(self, name: str, text: Searchable) -> bool:
        phrase = self._names[name]
        found = sum(word in text.keys for word in phrase)
        return name in self._entities and found >= max(3, MOST * len(phrase)) and not text.find(phrase)

    def _said_in_short(self, name: str, text: Searchable) -> bool:
        """An entity less an optional word, or 'Abilene, Texas' in its parts."""
        if name not in self._entities or not (phrase := self._names[name]):
            return False
        parts = entity_text(name).split(", ")
        shortened = phrase[-1] in self._optional and text.find(phrase[:-1])
        return bool(shortened) or (len(parts) > 1 and all(text.find(words(part)) for part in parts))


def optional_words(pairs: Sequence[tuple[Record, str]]) -> set[str]:
    """The words that texts often leave off the ends of several entities' names, as in 'Spanish language'."""
    kept, dropped = Counter[str](), defaultdict[str, list[Phrase]](list)
    for record, text in pairs:
        searchable = _searchable(text)
        for name in {fact.value for fact in record.facts if fact.subject}:
            phrase = words(entity_text(name))
            if searchable.find(phrase[:-1]) and (last := phrase[-1]).isalpha() and name[-1].islower() and last in name:
                if searchable.find(phrase):
                    kept[last] += 1
                else:
                    dropped[last].append(phrase[:-1])
    return {word for word, stems in dropped.items() if len(set(stems)) >= 3 and len(stems) >= kept[word] / 2}


class ValueChecker:
    """Finds values that are missing and numbers that are false. All else is unverified."""

    finalists = 1

    def __init__(self, schema: Schema, optional: Collection[str] = ()) -> None:
        self.schema, self.optional = schema, optional

    @classmethod
    def load(cls, folder: None, schema: Schema, device: str | None) -> ValueChecker:
        return cls(schema)

    def check(self, records: Sequence[Record], texts: Sequence[str]) -> list[Verdict]:
        pairs = zip(records, texts, strict=True)
        return [Coverage(self.schema.frame(record), self.optional, self.schema).verdict(text) for record, text in pairs]

    def ranker(self, frames: Sequence[Frame], words: Vocabulary | None) -> Ranker:
        checks = {frame.record: Coverage(frame, self.optional, self.schema) for frame in frames}
        return text_ranker(lambda record, text: checks[record].score(text))
