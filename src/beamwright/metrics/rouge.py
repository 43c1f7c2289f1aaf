"""ROUGE-L (Lin, 2004) as the E2E challenge scored it: the best precision and the best recall over the references."""

import numpy as np

from beamwright.metrics.groups import TextGroups
from beamwright.metrics.ngrams import f_measure, ratio
from beamwright.metrics.tokens import treebank_tokens

_BETA = 1.2


def _common_lengths(candidate: list[int], references: list[list[int]]) -> list[int]:
    """Longest common subsequences, with one bit per token of the candidate (Hyyrö, 2004)."""
    places: dict[int, int] = {}
    for place, token in enumerate(candidate):
        places[token] = places.get(token, 0) | 1 << place
    everything = (1 << len(candidate)) - 1
    lengths = []
    for reference in references:
        unmatched = everything
        for mask in filter(None, map(places.get, reference)):
            matched = unmatched & mask
            unmatched = (unmatched + matched) | (unmatched - matched)
        lengths.append(len(candidate) - (unmatched & everything).bit_count())
    return lengths


def scores(pools: TextGroups) -> np.ndarray:
    """(candidates,), from 0 to 100."""
    tokens = pools.tokens(treebank_tokens)
    bounds = [0, *np.cumsum(tokens.lengths).tolist()]
    common = []
    for first, (candidates, references) in zip(pools.first_text.tolist(), pools.groups, strict=True):
        texts = [
            tokens.ids[bounds[text] : bounds[text + 1]].tolist()
            for text in range(first, first + len(references) + len(candidates))
        ]
        for candidate in texts[len(references) :]:
            common += _common_lengths(candidate, texts[: len(references)])
    shares = (ratio(np.array(common), tokens.lengths[side]) for side in pools.pairs)
    precision, recall = (pools.over_references(np.maximum, share) for share in shares)
    return 100 * f_measure(precision, recall, _BETA)
