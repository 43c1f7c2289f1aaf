"""NIST (Doddington, 2002) as mteval-v13a computes it, with any number of references per record."""

import numpy as np

from beamwright.metrics.groups import TextGroups
from beamwright.metrics.ngrams import count_ngrams, ngram_totals, ratio
from beamwright.metrics.tokens import mteval_tokens

ORDERS = 5
_BETA = np.log(2) / np.log(1.5) ** 2  # Halves the score at two thirds of the references' length.


def statistics(pools: TextGroups) -> np.ndarray:
    """(candidates, 13): matched information and n-grams per order; reference tokens, references, and 1."""
    tokens = pools.tokens(mteval_tokens)
    reference_tokens = np.bincount(pools.pool, tokens.lengths * pools.is_reference)  # (pools,)
    information = np.zeros((ORDERS, len(pools.texts)))
    for counts in count_ngrams(pools, tokens, ORDERS):
        if counts.order == 0:
            frequency = np.array([reference_tokens @ pools.weights])
        prefix_frequency = frequency[counts.prefixes]
        frequency = np.bincount(counts.gram, counts.count * counts.in_reference * pools.weights[counts.pool])
        bits = np.log2(np.maximum(ratio(prefix_frequency, frequency), 1))
        np.add.at(information[counts.order], counts.text[counts.own], counts.clipped() * bits[counts.gram[counts.own]])
    pool = pools.pool[pools.candidates]
    totals = ngram_totals(tokens.lengths[pools.candidates], ORDERS)
    sizes = [reference_tokens[pool], pools.reference_counts[pool], np.ones(len(pool))]
    return np.column_stack([information.T[pools.candidates], totals, *sizes])


def score(sums: np.ndarray) -> np.ndarray:
    information, totals = sums[..., :ORDERS], sums[..., ORDERS:-3]
    reference_tokens, references, records = np.moveaxis(sums[..., -3:], -1, 0)
    length_ratio = np.clip(ratio(totals[..., 0], reference_tokens * records / references), 1e-9, 1)
    return ratio(information, totals).sum(axis=-1) * np.exp(-_BETA * np.log(length_ratio) ** 2)
