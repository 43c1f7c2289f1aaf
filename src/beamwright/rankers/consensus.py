"""Consensus (minimum Bayes risk) choice: prefer the text with the best expected BLEU against other texts for its input.

The chance that a reference holds each n-gram stands in for BLEU against each sample (after DeNero, Chiang and Knight,
2009), so the cost is linear in candidates plus samples.
"""

import numpy as np

from beamwright.search import Flags, Floats, Ints, Pools, Ranker
from beamwright.search.sampling import sample

SAMPLE_WIDTH = 6  # tokens per prefix that a draw considers; the search's tree must be this wide
MIN_P = 0.02  # less likely tokens are not drawn
TIE_BREAK = 0.1  # the weight of consensus beside the ranker
_MIX = np.uint64(0x9E3779B97F4A7C15)


def breaking_ties(first: Ranker | None, second: Ranker) -> Ranker:
    """Add a tenth of `second`, which scores from 0 to 1, for the texts that `first` ranks best in their pool."""

    def rank(pools: Pools) -> Floats:
        scores = first(pools).astype(float) if first else np.zeros(len(pools.nodes))
        best = np.full(len(pools.tree.roots), -np.inf)
        np.maximum.at(best, pools.sources, scores)
        tied = scores == best[pools.sources]
        scores[tied] += TIE_BREAK * second(Pools(pools.tree, pools.nodes[tied], pools.step))
        return scores

    return rank


def sampled_consensus(count: int, references: float = 8) -> Ranker:
    """Expected BLEU against `references` texts at once, estimated from `count` samples of any model."""

    def rank(pools: Pools) -> Floats:
        tree = pools.tree
        drawn = sample(tree, count, min(SAMPLE_WIDTH, tree.width), min_p=MIN_P).ravel()
        sampled = ngrams(tree.tokens(drawn), tree.source(drawn))
        known, holders = np.unique(sampled[sampled > 0], return_counts=True)
        grams = ngrams(pools.tokens, pools.sources)
        at, found = look_up(known, grams)
        lengths = tree.depth(drawn).reshape(-1, count)[pools.sources]
        return expected_bleu(grams, found * holders[at] / count, pools.lengths, lengths, references)

    return rank


def look_up(known: np.ndarray, grams: np.ndarray) -> tuple[Ints, Flags]:
    """Where each of `grams` stands in the sorted `known`, and whether it is there."""
    at = np.searchsorted(known, grams) % len(known)
    return at, known[at] == grams


def expected_bleu(grams: np.ndarray, chances: Floats, lengths: Ints, others: np.ndarray, references: float) -> Floats:
    """From each text's `grams`, the `chances` that one reference holds them, and likely lengths [texts, any] of one."""
    matched, order = 1 - (1 - chances) ** references, grams & np.uint64(3)
    log_precision = sum(
        np.log(((matched * (order == n)).sum(1) + 0.1) / (np.maximum(lengths - n, 0) + 0.1)) for n in range(4)
    )
    # The brevity penalty goes by the reference of closest length: weigh each length by its chance of being that one.
    others = np.take_along_axis(others, np.argsort(np.abs(others - lengths[:, None] + 0.1), 1), 1)
    closest = -np.diff(np.linspace(1, 0, others.shape[1] + 1) ** references)
    return np.exp(log_precision / 4 + np.minimum(0, 1 - others / lengths[:, None]) @ closest)


def ngrams(texts: Ints, sources: Ints) -> np.ndarray:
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
