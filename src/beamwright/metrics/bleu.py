"""BLEU (Papineni et al., 2002), equal to sacrebleu's."""

from collections.abc import Hashable, Sequence

import numpy as np

from beamwright.metrics.groups import TextGroups, Tokeniser, whole_word
from beamwright.metrics.ngrams import count_ngrams, ngram_totals, ratio
from beamwright.metrics.tokens import mteval_tokens

ORDERS = 4


def statistics(pools: TextGroups, tokeniser: Tokeniser = mteval_tokens, shorter_wins: bool = True) -> np.ndarray:
    """(candidates, 9): matches and n-grams per order, and the length of the closest reference.

    Of two references that are equally close, the shorter wins, or else the first.
    """
    tokens = pools.tokens(tokeniser)
    matches = np.zeros((ORDERS, len(pools.texts)), dtype=int)
    for counts in count_ngrams(pools, tokens, ORDERS):
        np.add.at(matches[counts.order], counts.text[counts.own], counts.clipped())
    own, wanted = (tokens.lengths[side] for side in pools.pairs)
    closest = wanted[pools.best_pairs(2 * abs(wanted - own) + shorter_wins * (wanted > own))]
    totals = ngram_totals(tokens.lengths[pools.candidates], ORDERS)
    return np.column_stack([matches.T[pools.candidates], totals, closest])


def score(sums: np.ndarray, smooth: bool = True, effective_order: bool = False) -> np.ndarray:
    """(..., 9) -> (...), from 0 to 100.

    Smoothing gives the k-th order without a match 2^-k matches. `effective_order` leaves out the orders that the
    text is too short for, as suits a single sentence.
    """
    matches, totals, wanted = sums[..., :ORDERS], sums[..., ORDERS:-1], sums[..., -1]
    if smooth:
        unmatched = (matches == 0) & (totals > 0) & (matches[..., :1] > 0)
        matches = np.where(unmatched, 0.5 ** np.cumsum(unmatched, axis=-1), matches)
    counted = (totals > 0) | (not effective_order)
    precision = np.prod(ratio(matches, totals), axis=-1, where=counted) ** (1 / np.maximum(counted.sum(axis=-1), 1))
    length = totals[..., 0]
    return 100 * precision * np.exp(np.minimum(1 - ratio(wanted, length), 0)) * (length > 0)


def sentence_bleu(
    candidates: Sequence[Sequence[Hashable]], references: Sequence[Sequence[Hashable]], smooth: bool = False
) -> np.ndarray:
    """BLEU, from 0 to 100, of each list of tokens (words or ids) against one set of references."""
    return score(statistics(TextGroups([candidates], [references]), whole_word), smooth, effective_order=smooth)
