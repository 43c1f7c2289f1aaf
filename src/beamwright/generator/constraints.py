"""Phrases that a text must hold, and phrases that it must not, as a constraint on search."""

from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, lru_cache, partial
from typing import NamedTuple

from beamwright.errors import InputError
from beamwright.limits import MAX_PHRASES, MAX_VALUE_CHARACTERS
from beamwright.search import Problem
from beamwright.text.mentions import find
from beamwright.text.mentions import phrase as words_of

Tokens = tuple[int, ...]


class Phrases(NamedTuple):
    """What is asked of one text. The value matcher decides whether a text holds a phrase."""

    required: Collection[str] = ()
    avoided: Collection[str] = ()


def constrained(problem: Problem, phrases: Sequence[Phrases]) -> Problem:
    """The problem, held to one `Phrases` for each input. Required phrases need beam search, and `problem.spell`."""
    if not any(map(any, phrases)):
        return problem
    demands = [_demands(problem, source, own) for source, own in enumerate(phrases)]
    return replace(problem, constraints=[_Prefix(own, (), _Reading(0, tuple(own.spellings), ())) for own in demands])


class _Spellings(NamedTuple):
    """The tokens that write a phrase."""

    after_word: Tokens
    after_sentence: Tokens  # with a capital
    opening: tuple[Tokens, ...]  # with no space before them, as they are and with a capital


class _Underway(NamedTuple):
    phrase: str
    rest: Tokens


@dataclass(frozen=True)
class _Demands:
    render: Callable[[list[int]], str]
    spellings: dict[str, _Spellings]  # of the required phrases
    avoided: Collection[str]
    full_stop: Tokens


def _demands(problem: Problem, source: int, phrases: Phrases) -> _Demands:
    _check(phrases)
    render = partial(problem.render, source)
    if not phrases.required:
        return _Demands(render, {}, phrases.avoided, ())
    if (spell := problem.spell) is None:
        raise InputError("this kind of model cannot be made to write a phrase")

    def tokens(text: str) -> Tokens:
        return tuple(spell(source, text))

    spellings = {}
    for phrase in map(str.strip, phrases.required):
        capital = phrase[0].upper() + phrase[1:] if phrase.split()[0].islower() else phrase
        spellings[phrase] = _Spellings(tokens(f" {phrase}"), tokens(f" {capital}"), (tokens(phrase), tokens(capital)))
        if not find(render(list(spellings[phrase].after_word)), phrase):
            raise InputError(f"the model cannot write the required phrase {phrase!r}")
    return _Demands(render, spellings, phrases.avoided, tokens(" a.")[-1:])


def _check(phrases: Phrases) -> None:
    for kind, listed in phrases._asdict().items():
        if len(listed) > MAX_PHRASES:
            raise InputError(f"there are {len(listed):,} {kind} phrases; the limit is {MAX_PHRASES}")
        for phrase in listed:
            if not (isinstance(phrase, str) and phrase.strip() and len(phrase) <= MAX_VALUE_CHARACTERS):
                raise InputError(f"{kind} phrases have 1 to {MAX_VALUE_CHARACTERS:,} characters, unlike {phrase!r:.40}")
    for required in phrases.required:
        for avoided in phrases.avoided:
            if find(required, avoided):
                raise InputError(f"the required phrase {required!r} holds the avoided phrase {avoided!r}")


class _Reading(NamedTuple):
    """What a prefix's text holds of the required phrases."""

    length: int  # in characters
    missing: tuple[str, ...]
    fresh: tuple[str, ...]  # these end in the last word, which may yet grow, as 'C' into 'C++'


@dataclass
class _Prefix:
    """A `Constraint`. Most prefixes are dropped as soon as they are offered, so their texts are read only if needed."""

    demands: _Demands
    tokens: Tokens
    before: _Reading  # of the text without the last token
    underway: tuple[_Underway, ...] = ()  # the spellings that the last tokens have begun
    completing: bool = False  # the last token ends a spelling

    @property
    def met(self) -> bool:
        if self._reading.missing or any(find(self._text, avoided) for avoided in self.demands.avoided):
            return False
        return all(find(self._text, required) for required in self.demands.spellings)

    @cached_property
    def need(self) -> int:
        reading = self._reading if self.completing or self.before.fresh else self.before
        lengths = {missing: len(self.demands.spellings[missing].after_word) for missing in reading.missing}
        written = (lengths[way.phrase] - len(way.rest) for way in self.underway if way.phrase in lengths)
        return sum(lengths.values()) - max([0, *written])

    @cached_property
    def wanted(self) -> list[int]:
        # However much the model would lengthen the last phrase, there must be one way on that leaves it whole.
        return list(self._ways_on) or list(self.demands.full_stop if self._reading.fresh else ())

    def after(self, token: int) -> _Prefix | None:
        ways = self._ways_on.get(token, ())
        underway = tuple(way for way in ways if way.rest)
        child = _Prefix(self.demands, (*self.tokens, token), self._reading, underway, len(underway) < len(ways))
        return None if any(map(child._after_mention, self.demands.avoided)) else child

    @cached_property
    def _text(self) -> str:
        return self.demands.render(list(self.tokens))

    @cached_property
    def _reading(self) -> _Reading:
        rests = {one: self._after_mention(one) for one in (*self.before.missing, *self.before.fresh)}
        missing = tuple(one for one, rest in rests.items() if not rest)
        fresh = tuple(one for one, rest in rests.items() if rest and " " not in rest[0])
        return _Reading(len(self._text), missing, fresh)

    def _after_mention(self, wanted: str) -> tuple[str, ...]:
        """What follows each mention among the words that the last token could have made part of one."""
        start = self.before.length
        for _ in range(len(words_of(wanted)) + 1):
            start = max(self._text.rfind(" ", 0, start), 0)
        return _after_each(self._text[start:], wanted)

    @cached_property
    def _ways_on(self) -> dict[int, list[_Underway]]:
        """For each token that begins or continues a missing phrase, what is then left to write."""
        ways = [way for way in self.underway if way.phrase in self._reading.missing]
        for missing in self._reading.missing:
            spellings, last = self.demands.spellings[missing], self._text[-1:]
            ways.append(_Underway(missing, spellings.after_word))
            if last in ".!?:":
                ways.append(_Underway(missing, spellings.after_sentence))
            if _after_each(last + missing, missing):
                ways += [_Underway(missing, tokens) for tokens in spellings.opening]
        by_token: dict[int, list[_Underway]] = {}
        for way in ways:
            by_token.setdefault(way.rest[0], []).append(_Underway(way.phrase, way.rest[1:]))
        return by_token


@lru_cache(maxsize=1 << 16)  # A beam's texts often end alike.
def _after_each(text: str, wanted: str) -> tuple[str, ...]:
    return tuple(text[end:] for _, end in find(text, wanted))
