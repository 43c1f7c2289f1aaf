"""What an editor asks of wording, beyond its facts."""

from collections.abc import Collection
from functools import lru_cache
from typing import NamedTuple

from beamwright.text.mentions import find, phrase
from beamwright.text.schema import Frame
from beamwright.text.tokens import Span, fold


class Style(NamedTuple):
    avoid: tuple[str, ...] = ()
    shortest: bool = False


class Variety(NamedTuple):
    """How a kind of model is sampled for varied wording. One unlikely token can derail a network, so none is drawn."""

    min_p: float = 0.005
    temperature: float = 2.5
    samples: int = 96
    wordings: int = 8  # that the rows of one shape choose from


def avoided_spans(text: str, avoid: tuple[str, ...], frame: Frame) -> list[Span]:
    """Where the text holds an avoided phrase, outside any value that it copies."""
    if not may_hold(text, avoid):
        return []
    own = masked(text, holding_values(avoid, frame), avoid)
    return sorted(span for one in avoid for span in find(own, one))


def may_hold(text: str, avoid: tuple[str, ...]) -> bool:
    """A quick test that misses no mention."""
    return bool(avoid) and any(map(fold.__wrapped__(f"{text} ").__contains__, _telling_words(avoid)))


def holding_values(avoid: tuple[str, ...], frame: Frame) -> tuple[str, ...]:
    """The copied values that have a part in an avoided phrase."""
    words = _words(avoid)
    return tuple(value for value in frame.fillers.values() if not words.isdisjoint(phrase(value))) if avoid else ()


def masked(text: str, values: Collection[str], avoid: tuple[str, ...]) -> str:
    """The text, of the same length, without the avoided phrases that lie inside these values."""
    for value in values:
        if any(find(value, one) for one in avoid):
            mentions = find(text, value)
            exact = [span for span in mentions if text[slice(*span)] == value]
            # A name may be copied again, but a common word that comes again is the wording's own.
            for start, end in exact if exact and not value.islower() else (exact or mentions)[:1]:
                text = text[:start] + "_" * (end - start) + text[end:]
    return text


@lru_cache(maxsize=16)
def _words(avoid: tuple[str, ...]) -> frozenset[str]:
    return frozenset(word for one in avoid for word in phrase(one))


@lru_cache(maxsize=16)
def _telling_words(avoid: tuple[str, ...]) -> list[str]:
    """Each phrase's longest word. A number has several spellings, so it tells nothing."""
    return [max(filter(str.isalpha, phrase(one)), key=len, default="") for one in avoid]
