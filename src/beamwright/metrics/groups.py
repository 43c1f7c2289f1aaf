"""Candidate texts and their references, laid out flat so that a metric is a few array operations."""

from array import array
from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable, Iterator, Sequence
from functools import cache, cached_property
from itertools import count
from typing import Any, NamedTuple

import numpy as np

from beamwright.errors import InputError
from beamwright.limits import MAX_SCORED_CHARACTERS, MAX_TEXT_PAIRS

Tokeniser = Callable[[Any], Iterable[Hashable]]  # Splits one word. Each distinct word is split only once.


class Tokens(NamedTuple):
    ids: np.ndarray  # (tokens of all texts,)
    lengths: np.ndarray  # (texts,)


def whole_word(word: Hashable) -> tuple[Hashable]:
    return (word,)


def ranges(starts: np.ndarray, sizes: np.ndarray) -> np.ndarray:
    """Every range(start, start + size), joined."""
    return np.arange(sizes.sum()) + np.repeat(starts - (np.cumsum(sizes) - sizes), sizes)


def check_pairs(pairs: int) -> None:
    if pairs > MAX_TEXT_PAIRS:
        raise InputError(f"{pairs:,} pairs of an output and a reference to score; the limit is {MAX_TEXT_PAIRS:,}")


class TextGroups:
    """A pool is one set of references, never empty, and the candidates that are scored against it.

    `texts` holds each pool's references and then its candidates; the arrays hold indices into it. A pair is a
    candidate with one of its references. `weights` says how many records a pool stands for in corpus frequencies.
    """

    def __init__(
        self,
        candidates: Sequence[Sequence[Any]],
        references: Sequence[Sequence[Any]],
        weights: Sequence[int] | None = None,
    ) -> None:
        self.groups = list(zip(candidates, references, strict=True))
        self.texts = [text for own, wanted in self.groups for text in (*wanted, *own)]
        if (longest := max(map(len, self.texts), default=0)) > MAX_SCORED_CHARACTERS:
            raise InputError(f"a text to score may have {MAX_SCORED_CHARACTERS:,} characters; one has {longest:,}")
        self.weights = np.ones(len(references)) if weights is None else np.array(weights, dtype=float)
        self.reference_counts = np.array([len(wanted) for wanted in references], dtype=int)  # (pools,)
        sizes = self.reference_counts + np.array([len(own) for own in candidates], dtype=int)
        self.first_text = np.cumsum(sizes) - sizes  # (pools,)
        self.pool = np.repeat(np.arange(len(sizes)), sizes)  # (texts,)
        self.place = np.arange(len(self.texts)) - self.first_text[self.pool]  # (texts,), counted within the pool
        self.is_reference = self.place < self.reference_counts[self.pool]
        self.candidates = np.flatnonzero(~self.is_reference)
        self.pair_counts = self.reference_counts[self.pool] * ~self.is_reference  # (texts,)
        self.first_pair = np.cumsum(self.pair_counts) - self.pair_counts  # (texts,)
        check_pairs(self.pair_counts.sum())
        self._tokens: dict[Tokeniser, Tokens] = {}

    @cached_property
    def pairs(self) -> tuple[np.ndarray, np.ndarray]:
        """The candidate and the reference of every pair, in the order of the candidates."""
        sizes = self.pair_counts[self.candidates]
        return np.repeat(self.candidates, sizes), ranges(self.first_text[self.pool[self.candidates]], sizes)

    def over_references(self, operation: np.ufunc, values: np.ndarray) -> np.ndarray:
        """Reduce a value per pair to a value per candidate."""
        return operation.reduceat(values, self.first_pair[self.candidates])

    def best_pairs(self, costs: np.ndarray) -> np.ndarray:
        """Each candidate's first pair among those of the least cost."""
        least = np.repeat(self.over_references(np.minimum, costs), self.pair_counts[self.candidates])
        return self.over_references(np.minimum, np.where(costs == least, np.arange(len(costs)), len(costs)))

    def tokens(self, tokeniser: Tokeniser) -> Tokens:
        """All texts (strings, or lists of words) as token numbers. Metrics that share a tokeniser share the work."""
        if tokeniser not in self._tokens:
            numbers: dict[Hashable, int] = defaultdict(count().__next__)

            @cache
            def packed(word: Hashable) -> bytes:
                return array("i", [numbers[token] for token in tokeniser(word)]).tobytes()

            texts = [b"".join(map(packed, text.split() if isinstance(text, str) else text)) for text in self.texts]
            ids = np.frombuffer(b"".join(texts), dtype=np.intc)
            self._tokens[tokeniser] = Tokens(ids, np.array(list(map(len, texts))) // ids.itemsize)
        return self._tokens[tokeniser]

    def parts(self, pairs: int) -> Iterator[TextGroups]:
        """The same candidates in the same order, about `pairs` pairs at a time, for metrics without corpus counts."""
        part, size = [], 0
        for own, wanted in self.groups:
            step = pairs // len(wanted) + 1
            for start in range(0, len(own), step):
                part.append((own[start : start + step], wanted))
                size += len(part[-1][0]) * len(wanted)
                if size >= pairs:
                    yield TextGroups(*zip(*part, strict=True))
                    part, size = [], 0
        if part:
            yield TextGroups(*zip(*part, strict=True))
