"""The checker that needs no training and no model: it looks for a record's values in a text."""

import calendar
import unicodedata
from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Sequence
from functools import lru_cache
from typing import NamedTuple

import regex

from beamwright.checking.verdict import Status, Unsupported, Verdict
from beamwright.records import Fact, Record
from beamwright.search import Ranker, text_ranker
from beamwright.text.schema import FLAGS, NON_VALUES, Frame, Schema, entity_text, value_key
from beamwright.text.tokens import Vocabulary

REPEAT = 5  # words in a row that a text should not say twice
_INITIAL_DOT = regex.compile(r"\.(?<=\b\p{Lu}\.)(?=\p{Lu}\b)")  # 'A.C.' is 'AC'.
_UNSPACED = r"\p{Han}\p{Hiragana}\p{Katakana}\p{Thai}"
_WORD = regex.compile(rf"(?V1)(?<!\w)[-−]?\d+(?:[.,]\d+)*|[{_UNSPACED}]|[[\p{{L}}\p{{M}}\p{{N}}]--[{_UNSPACED}]]+|\n")


@lru_cache(maxsize=1 << 16)
def _folded(word: str) -> str:
    """'1,200.50' is '1200.5', and '07' is '7'."""
    word = word.replace("−", "-")
    if not word.lstrip("-")[0].isdecimal():
        return word
    return regex.sub(r"(?<=\.\d*[1-9])0+$|\.0+$|^0(?=\d$)", "", regex.sub(r",(?=\d{3}(?!\d))", "", word))


def words(text: str) -> str:
    """Words in lower case, each between spaces of its own, so that `in` and `count` find whole phrases."""
    text = _INITIAL_DOT.sub("", unicodedata.normalize("NFKC", text)).casefold()
    return "".join(f" {_folded(word)} " for word in _WORD.findall(text))


_phrase = lru_cache(maxsize=1 << 14)(words)


def repetitions(text: str, phrases: Iterable[str] = ()) -> int:
    """How many stretches of `REPEAT` words the text says again. Each of `phrases` counts as one word."""
    return _repetitions(_mentions(words(text), map(_phrase, phrases))[1])


def _repetitions(spaced: str) -> int:
    said = spaced[1:-1].split("  ")
    grams = list(zip(*(said[start:] for start in range(REPEAT)), strict=False))
    return -((len(set(grams)) - len(grams)) // REPEAT)


def _mentions(spaced: str, phrases: Iterable[str]) -> tuple[dict[str, int], str]:
    """How often each phrase is said outside any longer one, and the text with one word in the place of each."""
    counts = {}
    for number, phrase in enumerate(sorted(set(phrases) - {""}, key=lambda phrase: (-len(phrase), phrase))):
        counts[phrase] = spaced.count(phrase)
        spaced = spaced.replace(phrase, f" <{number}> ")
    return counts, spaced


def missing(text: str, phrases: Iterable[str]) -> list[str]:
    """The phrases that the text lacks. Case and punctuation do not count, except in a phrase that has no words."""
    spaced = words(text)
    return [phrase for phrase in phrases if (_phrase(phrase) not in spaced if _phrase(phrase) else phrase not in text)]


class _Reading(NamedTuple):
    absent: set[str]
    unsure: set[str]
    counts: dict[str, int]
    added: list[str]
    repetitions: int


class Coverage:
    """Checks that a text holds a record's values. It cannot tell whether it relates them rightly."""

    def __init__(self, frame: Frame, optional: Collection[str] = ()) -> None:
        """`optional` words may be left off the end of an entity's name."""
        self._facts = facts = frame.record.facts
        self._optional = optional
        self._names = {name: _phrase(entity_text(name)) for f in facts if f.subject for name in (f.subject, f.value)}
        self._entities = set(self._names)
        self._names |= {fact.value: _phrase(fact.value) for fact in facts if not fact.subject}
        # The others, such as 'yes', are said in the model's own words.
        self._copied = {item.fact.value for item in frame.items if item.placeholder} | {fact.subject for fact in facts}
        self._wanted = Counter(item.fact.value for item in frame.items if item.placeholder and not item.subject)
        self._numbers = {number.lstrip("-") for number in words(str(frame.record)).split()}

    def score(self, text: str) -> float:
        reading = self._read(text)
        return -len(reading.absent) - len(reading.added) - 0.5 * reading.repetitions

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
            repeated = fact.subject and reading.counts.get(self._names[fact.value], 0) > uses[fact.value]
            return "repeated" if repeated else "said"

        added = [Unsupported(max(text.find(n), 0), max(text.find(n), 0) + len(n), n, "added") for n in reading.added]
        wording = [Unsupported(0, len(text), text, "unverified", "the wording")] if text else []
        return Verdict(tuple((fact, status(fact)) for fact in self._facts), (*added, *wording))

    def _read(self, text: str) -> _Reading:
        spaced = words(text)
        counts, rest = _mentions(spaced, self._names.values())
        unfound = {
            name
            for name, phrase in self._names.items()
            if (counts[phrase] < max(self._wanted[name], 1) if phrase else name not in text)
            and not self._said_otherwise(name, spaced)
        }
        unsure = {name for name in unfound if name not in self._copied or self._said_loosely(name, spaced)}
        numbers = (word.lstrip("-") for word in rest.split())
        added = [word for word in dict.fromkeys(numbers) if word[0].isdecimal() and word not in self._numbers]
        return _Reading(unfound - unsure, unsure, counts, added, _repetitions(rest))

    def _said_loosely(self, name: str, spaced: str) -> bool:
        """A long entity, most of whose words are there, may have been put in other words."""
        parts = self._names[name].split()
        found = sum(f" {part} " in spaced for part in parts)
        return name in self._entities and found >= max(3, 0.8 * len(parts)) and self._names[name] not in spaced

    def _said_otherwise(self, name: str, spaced: str) -> bool:
        """A date with its month's name, an entity less an optional word, or 'Abilene, Texas' in its parts."""
        if date := regex.fullmatch(r"(\d{4})-(0[1-9]|1[0-2])-(\d\d)", name):
            months = (calendar.month_name[int(date[2])], calendar.month_abbr[int(date[2])], date[2])
            return all(_phrase(part) in spaced for part in date.group(1, 3)) and any(
                _phrase(m) in spaced for m in months
            )
        if name not in self._entities:
            return False
        stem, last = _split_last(self._names[name])
        parts = entity_text(name).split(", ")
        return bool(stem and last in self._optional and stem in spaced) or (
            len(parts) > 1 and all(_phrase(part) in spaced for part in parts)
        )


def optional_words(pairs: Sequence[tuple[Record, str]]) -> set[str]:
    """The words that texts often leave off the ends of several entities' names, as in 'Spanish language'."""
    kept, dropped = Counter[str](), defaultdict[str, list[str]](list)
    for record, text in pairs:
        spaced = words(text)
        for name in {fact.value for fact in record.facts if fact.subject}:
            stem, last = _split_last(_phrase(entity_text(name)))
            if stem and stem in spaced and last.isalpha() and name[-1:].islower() and last in name:
                kept[last] += f"{stem} {last} " in spaced
                dropped[last] += [stem] * (f"{stem} {last} " not in spaced)
    return {word for word, stems in dropped.items() if len(set(stems)) >= 3 and len(stems) >= kept[word] / 2}


def _split_last(phrase: str) -> tuple[str, str]:
    stem, _, last = phrase[:-1].rpartition(" ")
    return stem, last


class ValueChecker:
    """Finds values that are missing and numbers that are added. All else is unverified."""

    finalists = 1

    def __init__(self, schema: Schema, optional: Collection[str] = ()) -> None:
        self.schema, self.optional = schema, optional

    @classmethod
    def load(cls, folder: None, schema: Schema, device: str | None) -> "ValueChecker":
        return cls(schema)

    def check(self, records: Sequence[Record], texts: Sequence[str]) -> list[Verdict]:
        pairs = zip(records, texts, strict=True)
        return [Coverage(self.schema.frame(record), self.optional).verdict(text) for record, text in pairs]

    def ranker(self, frames: Sequence[Frame], words: Vocabulary | None) -> Ranker:
        checks = {frame.record: Coverage(frame, self.optional) for frame in frames}
        return text_ranker(lambda record, text: checks[record].score(text))
