"""Phrases that a text must hold, and phrases that it must not, as a constraint on search."""

from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, partial
from typing import NamedTuple

from beamwright.errors import InputError
from beamwright.limits import MAX_PHRASES, MAX_VALUE_CHARACTERS
from beamwright.search import Problem
from beamwright.text.mentions import find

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
    return replace(problem, constraints=[_Prefix(own, (), (), tuple(own.spellings), True) for own in demands])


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


@dataclass
class _Prefix:
    """A `Constraint`. Most prefixes are dropped as soon as they are offered, so their texts are read only if needed."""

    demands: _Demands
    tokens: Tokens
    underway: tuple[_Underway, ...]  # the spellings that the last tokens have begun
    missing_before: tuple[str, ...]  # the last token
    unchanged: bool  # that token neither ends a spelling nor can lengthen a phrase's last word

    @cached_property
    def text(self) -> str:
        return self.demands.render(list(self.tokens))

    @cached_property
    def _first_ends(self) -> dict[str, int]:
        """Where the text's first mention of each required phrase ends."""
        return {phrase: spans[0][1] for phrase in self.demands.spellings if (spans := find(self.text, phrase))}

    @cached_property
    def missing(self) -> tuple[str, ...]:
        return tuple(phrase for phrase in self.demands.spellings if phrase not in self._first_ends)

    @property
    def met(self) -> bool:
        return not self.missing

    @cached_property
    def need(self) -> int:
        missing = self.missing_before if self.unchanged else self.missing
        lengths = {phrase: len(self.demands.spellings[phrase].after_word) for phrase in missing}
        done = (lengths[phrase] - len(rest) for phrase, rest in self.underway if phrase in lengths)
        return sum(lengths.values()) - max([0, *done])

    @cached_property
    def wanted(self) -> list[int]:
        # However much the model would lengthen the last phrase, there must be one way on that leaves it whole.
        return list(self._ways_on) or list(self.demands.full_stop if self._may_be_undone else ())

    def after(self, token: int) -> "_Prefix | None":
        ways = self._ways_on.get(token, ())
        underway = tuple(way for way in ways if way.rest)
        unchanged = len(underway) == len(ways) and not self._may_be_undone
        child = _Prefix(self.demands, (*self.tokens, token), underway, self.missing, unchanged)
        return None if any(find(child.text, phrase) for phrase in self.demands.avoided) else child

    @cached_property
    def _may_be_undone(self) -> bool:
        """A phrase ends in the last word, which may yet grow, as 'C' into 'C++'."""
        return any(" " not in self.text[end:] for end in self._first_ends.values())

    @cached_property
    def _ways_on(self) -> dict[int, list[_Underway]]:
        """For each token that begins or continues a missing phrase, what is then left to write."""
        ways = [way for way in self.underway if way.phrase in self.missing]
        for phrase in self.missing:
            spellings, last = self.demands.spellings[phrase], self.text[-1:]
            ways.append(_Underway(phrase, spellings.after_word))
            if last in ".!?:":
                ways.append(_Underway(phrase, spellings.after_sentence))
            if not last or find(last + phrase, phrase):
                ways += [_Underway(phrase, tokens) for tokens in spellings.opening]
        by_token: dict[int, list[_Underway]] = {}
        for phrase, tokens in ways:
            by_token.setdefault(tokens[0], []).append(_Underway(phrase, tokens[1:]))
        return by_token
