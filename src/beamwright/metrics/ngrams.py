"""N-gram counts of a whole corpus by sorting. BLEU, NIST, CIDEr and chrF differ only in how they weigh them."""

from collections.abc import Iterator

import numpy as np

from beamwright.metrics.groups import TextGroups, Tokens, ranges

_PART = 1 << 17  # Array elements worked on at once, which bounds memory.


def _changes(values: np.ndarray) -> np.ndarray:
    return np.concatenate(([True], values[1:] != values[:-1]))


def _stable_order(keys: np.ndarray) -> np.ndarray:
    bits = len(keys).bit_length()
    if int(keys.max()).bit_length() + bits > 63:
        return np.argsort(keys, kind="stable")
    # A plain sort, with each key's index in its low bits, is several times faster than a stable argsort.
    return np.sort(keys << bits | np.arange(len(keys))) & ((1 << bits) - 1)


class Counts:
    """One entry per n-gram and text that holds it, sorted by n-gram and then text.

    So the entries of one n-gram in one pool form a run, with those of the references at its start.
    """

    def __init__(
        self, pools: TextGroups, order: int, prefixes: np.ndarray, gram: np.ndarray, text: np.ndarray, count: np.ndarray
    ) -> None:
        self.pools = pools
        self.order = order  # 0 for unigrams
        self.prefixes = prefixes  # (n-grams,): its number, without the last token, in the order before
        self.gram, self.text, self.count = gram, text, count  # (entries,)
        self.pool = pools.pool[text]
        self.in_reference = pools.is_reference[text]
        self.own = np.flatnonzero(~self.in_reference)  # The candidates' entries.
        starts_run = _changes(gram) | _changes(self.pool)
        self.runs = np.flatnonzero(starts_run)
        self._own_run = np.cumsum(starts_run)[self.own] - 1

    def clipped(self) -> np.ndarray:
        """The counts of `own`, each cut to the most that one of its references holds."""
        most = np.maximum.reduceat(self.count * self.in_reference, self.runs)
        return np.minimum(self.count[self.own], most[self._own_run])

    def shared(self) -> Iterator[tuple[np.ndarray, np.ndarray, np.ndarray]]:
        """Wherever a pair has an n-gram in common: the pair, the candidate's entry and the reference's entry."""
        sizes = np.add.reduceat(self.in_reference, self.runs, dtype=int)[self._own_run]
        for part in np.array_split(np.arange(len(sizes)), sizes.sum() // _PART + 1):
            own = np.repeat(self.own[part], sizes[part])
            wanted = ranges(self.runs[self._own_run[part]], sizes[part])
            yield self.pools.first_pair[self.text[own]] + self.pools.place[self.text[wanted]], own, wanted


def count_ngrams(pools: TextGroups, tokens: Tokens, orders: int) -> Iterator[Counts]:
    """Yield orders 0, 1, ... for the n-grams that start with some of the tokens, then again for the next tokens."""
    ends = np.cumsum(tokens.lengths)
    vocabulary = int(tokens.ids.max(initial=0)) + 1
    parts = min(len(tokens.ids) // _PART + 1, 256)
    part_of = (tokens.ids % parts).astype(np.uint8)
    for part in range(parts):
        position = np.flatnonzero(part_of == part)
        text = np.searchsorted(ends, position, side="right")
        gram = np.zeros_like(position)
        for order in range(orders):
            fits = np.flatnonzero(position + order < ends[text])
            if not len(fits):
                break
            keys = gram[fits] * vocabulary + tokens.ids[position[fits] + order]
            ranking = _stable_order(keys)
            keys, kept = keys[ranking], fits[ranking]
            position, text = position[kept], text[kept]
            starts_gram = _changes(keys)
            gram = np.cumsum(starts_gram) - 1
            entries = np.flatnonzero(starts_gram | _changes(text))
            count = np.diff(entries, append=len(keys))
            yield Counts(pools, order, keys[starts_gram] // vocabulary, gram[entries], text[entries], count)


def ngram_totals(lengths: np.ndarray, orders: int) -> np.ndarray:
    """(texts, orders): how many n-grams a text of each length holds."""
    return np.maximum(lengths[:, None] - np.arange(orders), 0)


def ratio(above: np.ndarray, below: np.ndarray) -> np.ndarray:
    """Division in which nothing out of nothing is zero."""
    return above / np.where(below == 0, 1, below)


def f_measure(precision: np.ndarray, recall: np.ndarray, beta: float) -> np.ndarray:
    return ratio((1 + beta**2) * precision * recall, beta**2 * precision + recall)
