"""CIDEr-D (Vedantam et al., 2015). Rarity is counted over the records, so a single record scores zero."""

import numpy as np

from beamwright.metrics.groups import TextGroups
from beamwright.metrics.ngrams import count_ngrams, ratio
from beamwright.metrics.tokens import treebank_tokens

ORDERS = 4
_SIGMA = 6


def scores(pools: TextGroups) -> np.ndarray:
    """(candidates,), from 0 to 10."""
    tokens = pools.tokens(treebank_tokens)
    own, wanted = pools.pairs
    squares = np.zeros((ORDERS, len(pools.texts)))
    products = np.zeros((ORDERS, len(own)))
    for counts in count_ngrams(pools, tokens, ORDERS):
        runs = counts.runs
        records = np.bincount(counts.gram[runs], counts.in_reference[runs] * pools.weights[counts.pool[runs]])
        weight = counts.count * np.log(pools.weights.sum() / np.maximum(records, 1))[counts.gram]
        np.add.at(squares[counts.order], counts.text, weight**2)
        for pair, mine, theirs in counts.shared():
            np.add.at(products[counts.order], pair, np.minimum(weight[mine], weight[theirs]) * weight[theirs])
    cosine = sum(ratio(products[n], np.sqrt(squares[n, own] * squares[n, wanted])) for n in range(ORDERS)) / ORDERS
    penalty = np.exp(-((tokens.lengths[own] - tokens.lengths[wanted]) ** 2) / (2 * _SIGMA**2))
    return 10 * pools.over_references(np.add, cosine * penalty) / pools.pair_counts[pools.candidates]
