"""chrF (Popović, 2015), equal to sacrebleu's default: characters without spaces, case kept, the best reference."""

import numpy as np

from beamwright.metrics.groups import TextGroups, Tokens
from beamwright.metrics.ngrams import count_ngrams, f_measure, ngram_totals, ratio
from beamwright.metrics.tokens import composed

ORDERS = 6
_BETA = 2


def statistics(pools: TextGroups) -> np.ndarray:
    """(candidates, 18): per order, the matches, the candidate's n-grams and the reference's."""
    return np.concatenate([_statistics(part) for part in pools.parts(pairs=500)])


def _statistics(pools: TextGroups) -> np.ndarray:
    texts = ["".join(composed(text).split()) for text in pools.texts]
    characters = np.frombuffer("".join(texts).encode("utf-32-le", "surrogatepass"), dtype="<u4")
    tokens = Tokens(characters, np.array([len(text) for text in texts]))
    own, wanted = (ngram_totals(tokens.lengths[side], ORDERS) for side in pools.pairs)
    matches = np.zeros((ORDERS, len(own)), dtype=int)
    for counts in count_ngrams(pools, tokens, ORDERS):
        for pair, mine, theirs in counts.shared():
            np.add.at(matches[counts.order], pair, np.minimum(counts.count[mine], counts.count[theirs]))
    per_pair = np.column_stack([matches.T, own * (wanted > 0), wanted])
    return per_pair[pools.best_pairs(-score(per_pair))]


def score(sums: np.ndarray) -> np.ndarray:
    matches, own, wanted = np.split(sums, 3, axis=-1)
    orders = ((own > 0) & (wanted > 0)).sum(axis=-1)
    precision, recall = (ratio(ratio(matches, side).sum(axis=-1), orders) for side in (own, wanted))
    return 100 * f_measure(precision, recall, _BETA)
