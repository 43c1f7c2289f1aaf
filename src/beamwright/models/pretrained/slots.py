"""Which token each place in a model's cache holds, and what came before it."""

from collections.abc import Sequence

import numpy as np
from numpy import ndarray

from beamwright.models.pretrained.compiling import compiled
from beamwright.search import Ints

Tokens = Sequence[int]


class Slots:
    """A slot is one token, linked to the slot before it. A row of the search is the last slot of its prefix."""

    def __init__(self, prefixes: Sequence[Tokens], spare: int, share: bool) -> None:
        """The prefixes fill the first slots. If they `share`, those that begin alike have the same slots so far.

        Each keeps its last token to itself, and a shared slot's source is the first prefix that has it.
        """
        filled: list[tuple[int, int, int, int]] = []
        known: dict[tuple[int, int], int] = {}  # (parent, token) -> slot
        ends = []
        for source, prefix in enumerate(prefixes):
            parent = -1
            for position, token in enumerate(prefix):
                shared = share and position < len(prefix) - 1
                slot = known.setdefault((parent, token), len(filled)) if shared else len(filled)
                if slot == len(filled):
                    filled.append((source, position, token, parent))
                parent = slot
            ends.append(parent)
        self.source, self.position, self.token, self.parent = np.array(filled, np.int64).T
        self.prefix_ends = np.array(ends)
        self.prefix_lengths = self.position[self.prefix_ends] + 1
        self._free = np.empty(0, np.int64)
        self._grow(spare)

    @property
    def capacity(self) -> int:
        return len(self.token)

    def extend(self, parents: Ints, tokens: Ints) -> Ints:
        if len(parents) > len(self._free):
            self._grow(max(len(parents), self.capacity))
        new, self._free = self._free[: len(parents)], self._free[len(parents) :]
        self.parent[new], self.token[new] = parents, tokens
        self.source[new], self.position[new] = self.source[parents], self.position[parents] + 1
        return new

    def depth(self, slots: Ints) -> Ints:
        """How many tokens have been generated up to each slot."""
        return self.position[slots] + 1 - self.prefix_lengths[self.source[slots]]

    def release(self, slots: Ints) -> None:
        self._free = np.concatenate([np.sort(slots), self._free])

    def lineage(self, slots: Ints) -> Ints:
        """[slots, longest]: each prefix's slots in order, padded on the left with -1."""
        return _walk(self.parent, slots, self.position[slots].max() + 1)

    def _grow(self, extra: int) -> None:
        self._free = np.concatenate([self._free, np.arange(self.capacity, self.capacity + extra)])
        self.source, self.position, self.token, self.parent = (
            np.pad(column, (0, extra)) for column in (self.source, self.position, self.token, self.parent)
        )


def common_length(one: Ints, other: Ints) -> int:
    """For how many tokens two texts begin alike."""
    length = min(len(one), len(other))
    return int(np.cumprod(one[:length] == other[:length]).sum())


def layout(lengths: Ints) -> tuple[Ints, Ints]:
    """For texts of these lengths laid end to end: each token's text, and its position there."""
    text = np.repeat(np.arange(len(lengths)), lengths)
    return text, np.arange(len(text)) - (lengths.cumsum() - lengths)[text]


@compiled
def _walk(parent: ndarray, slots: ndarray, longest: int) -> ndarray:
    table = np.empty((len(slots), longest), np.int64)
    for row, slot in enumerate(slots):
        for column in range(longest - 1, -1, -1):
            table[row, column] = slot
            slot = parent[slot] if slot >= 0 else -1
    return table
