"""How strongly the texts show that a phrase depends on a dimension, and on which of its outcomes."""

from collections.abc import Sequence

import numpy as np

from beamwright.search import Floats, Ints
from beamwright.training.wording.corpus import Group
from beamwright.training.wording.dimensions import Dimension

SHUFFLES, SQUARES_STRAY = 200, 1.5


def gain(counts: np.ndarray, totals: np.ndarray) -> Floats:
    """The log-likelihood, in nats, won by giving a phrase its own rate in each outcome [..., outcomes]."""
    return _log_likelihood(counts, totals).sum(-1) - _log_likelihood(counts.sum(-1), totals.sum(-1))


def _log_likelihood(counts: np.ndarray, totals: np.ndarray) -> Floats:
    rate = np.clip(counts / np.maximum(totals, 1), 1e-9, 1 - 1e-9)
    return counts * np.log(rate) + (totals - counts) * np.log1p(-rate)


def evidence(counts: np.ndarray, totals: np.ndarray) -> Floats:
    """`gain`, less what chance would give so many outcomes."""
    freedom = np.maximum(np.count_nonzero(totals, axis=-1) - 1, 0)
    return gain(counts, totals) - 0.7 * freedom - np.sqrt(freedom)


def sure_evidence(groups: int, dimensions: int) -> float:
    """More than chance gives in so many trials."""
    return max(6.0, float(np.log(max(groups * dimensions, 1))))


def counts_in(groups: Sequence[Group], dimension: Dimension, outcomes: Ints | None = None) -> Ints:
    """[groups, outcomes]: how many of each group's texts have each outcome."""
    if not groups:
        return np.zeros((0, dimension.size), int)
    outcomes, width = dimension.outcomes if outcomes is None else outcomes, dimension.size + 1
    rows = np.repeat(np.arange(len(groups)), [len(group.holders) for group in groups])
    cells = rows * width + outcomes[np.concatenate([group.holders for group in groups])] + 1
    return np.bincount(cells, minlength=len(groups) * width).reshape(-1, width)[:, 1:]


def beyond_chance(groups: Sequence[Group], dimension: Dimension) -> float:
    """By how many deviations the phrases together tell more of the outcomes than of the same outcomes shuffled."""
    groups, generator = [group for group in groups if len(group.holders) > 1], np.random.default_rng(0)
    defined = np.flatnonzero(dimension.outcomes >= 0)
    held = np.zeros((len(groups), len(dimension.outcomes)), np.float32)
    for row, group in zip(held, groups, strict=True):
        row[group.holders] = 1
    real = dimension.outcomes[defined]
    outcomes = np.stack([real, *(generator.permutation(real) for _ in range(SHUFFLES))])  # [1 + shuffles, texts]
    counts = held[:, defined] @ np.eye(dimension.size, dtype=np.float32)[outcomes]  # [1 + shuffles, groups, outcomes]
    gains = gain(counts.astype(float), dimension.totals())
    # Squares show a few telling phrases among many idle ones, but by chance they also stray further.
    return max(_deviations(gains.sum(1)), _deviations(np.square(gains).sum(1)) / SQUARES_STRAY)


def _deviations(real_and_shuffled: Floats) -> float:
    real, *shuffled = real_and_shuffled
    return float((real - np.mean(shuffled)) / (np.std(shuffled) + 1e-6))


def supported(counts: Ints, totals: Ints, least_rate: float, ordered: bool = False) -> frozenset[int]:
    """The outcomes in which a phrase is used on purpose: nearly as often as where it is most at home.

    Where it is much rarer, it is taken for the mistakes of a few texts.
    """
    expected = totals * counts.sum() / max(int(totals.sum()), 1)
    home = int(np.argmax(np.where(counts > 0, counts * np.log((counts + 1e-9) / (expected + 1e-9)), -np.inf)))
    used = counts >= np.maximum(2, least_rate * totals * counts[home] / max(int(totals[home]), 1))
    used[home] = True
    if ordered:
        return frozenset(range(int(used.argmax()), len(used) - int(used[::-1].argmax())))
    return frozenset(np.flatnonzero(used).tolist())
