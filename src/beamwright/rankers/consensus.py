"""Consensus (minimum Bayes risk) choice: prefer the text that samples from the model would give the best BLEU.

Expected n-gram counts stand in for BLEU against each sample (DeNero, Chiang and Knight, 2009), so the cost is linear
in candidates plus samples.
"""

from dataclasses import dataclass

import numpy as np

from beamwright.search import Floats, Ints, Pools, Ranker
from beamwright.search.sampling import sample

SAMPLE_WIDTH = 6  # tokens per prefix that a draw considers; the search's tree must be this wide
_MIX = np.uint64(0x9E3779B97F4A7C15)


@dataclass(frozen=True)
class Consensus:
    """Scores from 0 to 0.1. With `first`, that ranker's score is added, and only its best texts are compared."""

    samples: int = 32
    first: Ranker | None = None
    references: int = 8  # BLEU is expected against this many samples at once
    min_p: float = 0.02

    def __call__(self, pools: Pools) -> Floats:
        tree = pools.tree
        scores = self.first(pools).astype(float) if self.first else np.zeros(len(pools.nodes))
        best = np.full(len(tree.roots), -np.inf)
        np.maximum.at(best, pools.sources, scores)
        tied = scores == best[pools.sources]
        drawn = sample(tree, self.samples, min(SAMPLE_WIDTH, tree.width), min_p=self.min_p)  # [inputs, samples]
        samples = tree.tokens(drawn.ravel()).reshape(*drawn.shape, -1)
        scores[tied] += 0.1 * expected_bleu(pools.tokens[tied], pools.sources[tied], samples, self.references)
        return scores


def expected_bleu(texts: Ints, sources: Ints, samples: Ints, references: int) -> Floats:
    """`texts` [texts, time] against `references` draws from their `samples` [inputs, samples, time]; padded with -1."""
    inputs, count, _ = samples.shape
    sampled = _ngrams(samples.reshape(inputs * count, -1), np.repeat(np.arange(inputs), count))
    known, holders = np.unique(sampled[sampled > 0], return_counts=True)
    grams = _ngrams(texts, sources)
    at = np.searchsorted(known, grams) % len(known)
    matched = np.where(known[at] == grams, (1 - (1 - holders / count) ** references)[at], 0)
    lengths, order = (texts >= 0).sum(1), grams & np.uint64(3)
    log_precision = sum(
        np.log(((matched * (order == n)).sum(1) + 0.1) / (np.maximum(lengths - n, 0) + 0.1)) for n in range(4)
    )
    # The brevity penalty goes by the reference of closest length: weigh each sample by its chance of being that one.
    others = (samples >= 0).sum(2)[sources]  # [texts, samples]
    others = np.take_along_axis(others, np.argsort(np.abs(others - lengths[:, None] + 0.1), 1), 1)
    closest = -np.diff((np.arange(count, -1, -1) / count) ** references)
    return np.exp(log_precision / 4 + np.minimum(0, 1 - others / lengths[:, None]) @ closest)


def _ngrams(texts: Ints, sources: Ints) -> np.ndarray:
    """[texts, n-grams]: a hash of the input, the n-gram and which occurrence of it this is (that makes counts clip).

    The low two bits hold n - 1, and 0 is padding.
    """
    tokens, grams = (texts + 1).astype(np.uint64), []
    state = (sources.astype(np.uint64)[:, None] + np.uint64(1)) * _MIX
    for n in range(min(4, texts.shape[1])):
        state = (state[:, : texts.shape[1] - n] ^ tokens[:, n:]) * _MIX
        state ^= state >> np.uint64(29)
        grams.append(np.where(tokens[:, n:] > 0, state << np.uint64(2) | np.uint64(n), np.uint64(0)))
    ordered = np.sort(np.hstack(grams), 1)
    columns = np.arange(ordered.shape[1], dtype=np.uint64)
    starts = np.maximum.accumulate(np.where(np.diff(ordered, prepend=np.uint64(0)) > 0, columns, np.uint64(0)), 1)
    return np.where(ordered > 0, ordered + ((columns - starts) << np.uint64(2)), np.uint64(0))
