"""Where a number's wording changes: 'poorly' up to 2.4, 'average' from 2.5."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np

from beamwright.search import Floats, Ints
from beamwright.training.wording.corpus import Corpus, Group
from beamwright.training.wording.dimensions import UNDEFINED, Dimension
from beamwright.training.wording.evidence import counts_in, gain

MOST_WORDINGS = 40
NARROWER = 10.0  # nats, for a phrase that parts the numbers of another
DOUBT, NOISY_DOUBT = 2.0, 7.0  # A border may lie anywhere that fits the texts within so many nats of the best place.


def banded(dimension: Dimension, groups: Sequence[Group], corpus: Corpus) -> Dimension:
    """The dimension with the bands that the texts show. Numbers near an uncertain border are in none."""
    numbers = dimension.numbers
    assert numbers is not None
    texts = np.flatnonzero(np.isfinite(numbers))
    distinct, first, places = np.unique(numbers[texts], return_index=True, return_inverse=True)
    wordings = _wordings(dimension, groups, len(corpus))[texts]
    table = np.zeros((len(distinct), wordings.max() + 1))  # [numbers, wordings]
    np.add.at(table, (places, wordings), 1)
    bands = list(_bands(table, 0, len(table), DOUBT))
    if _has_strays(table, bands):
        bands = list(_bands(table, 0, len(table), NOISY_DOUBT if len(texts) > 100 else 2 * DOUBT))
    outcomes = np.full(len(corpus), UNDEFINED)
    for at, (start, end) in enumerate(bands):
        outcomes[texts[(places >= start) & (places < end)]] = at
    cells = [corpus.examples[text].cells[dimension.columns[0]][0] for text in texts[first]]
    edges = [(cells[start], cells[end - 1]) for start, end in bands]
    return replace(dimension, outcomes=outcomes, size=len(bands), bands=edges)


def _wordings(dimension: Dimension, groups: Sequence[Group], texts: int) -> Ints:
    """For each text, which of the phrases that tell most of the number it holds; 0 for none."""
    gains = gain(counts_in(groups, dimension), dimension.totals())
    wordings, count = np.zeros(texts, int), 0
    for at in np.argsort(-gains, kind="stable"):
        holders = groups[at].holders
        new = holders[wordings[holders] == 0]
        if len(new) >= max(2, 0.7 * len(holders)) and count < MOST_WORDINGS and gains[at] > min(4, 0.5 * len(new)):
            wordings[new] = count = count + 1
        elif gains[at] > NARROWER and count < MOST_WORDINGS and (wordings[holders] == wordings[holders[0]]).all():
            if gain(dimension.totals(holders), dimension.totals(wordings == wordings[holders[0]])) > NARROWER:
                wordings[holders] = count = count + 1  # 'very good', within 'good'
    return wordings


def _bands(
    table: Floats, start: int, end: int, doubt: float, whole: tuple[int, int] | None = None
) -> Iterator[tuple[int, int]]:
    """Split the numbers in two where that tells most of their wording, and so on, while it tells enough."""
    low, high = whole or (start, end)  # less the numbers that are in doubt
    below = table[start:end].cumsum(0)[:-1]
    total = table[start:end].sum(0)
    gains = _fit(below) + _fit(total - below) - _fit(total)
    if not len(gains) or gains.max() < np.log(total.sum()) + 0.7 * np.count_nonzero(total) + 1:
        yield from [(low, high)] * (low < high)
        return
    borders = start + 1 + np.flatnonzero(gains > gains.max() - doubt)
    best = start + 1 + int(gains.argmax())
    # Of two equally good borders far apart, each is a real one.
    runs = np.split(borders, np.flatnonzero(np.diff(borders) > 1) + 1)
    likely = next(run for run in runs if best in run)
    yield from _bands(table, start, best, doubt, (low, min(high, int(likely[0]))))
    yield from _bands(table, best, end, doubt, (max(low, int(likely[-1])), high))


def _fit(counts: Floats) -> Floats:
    """The log-likelihood of wordings [..., wordings] at their own rates."""
    return (counts * np.log(np.maximum(counts, 1e-9) / np.maximum(counts.sum(-1, keepdims=True), 1e-9))).sum(-1)


def _has_strays(table: Floats, bands: Sequence[tuple[int, int]]) -> bool:
    """Whether some texts use a wording far from its band, so that one at a border may be a mistake too."""
    counts = np.array([table[start:end, 1:].sum(0) for start, end in bands])
    return bool(len(bands) > 1 and ((counts > 0) & (counts < 0.2 * counts.max(0))).any())
