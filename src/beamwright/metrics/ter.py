"""TER (Snover et al., 2006), equal to sacrebleu's default: lower-cased, split at spaces. Lower is better."""

from collections import Counter

import numpy as np
from sacrebleu.metrics.lib_ter import translation_edit_rate

from beamwright.metrics.groups import TextGroups
from beamwright.metrics.ngrams import ratio
from beamwright.metrics.tokens import composed


def _fewest_edits(words: list[str], references: list[list[str]]) -> int:
    # A shift keeps the bag of words, so the bags' difference bounds the edits and rules out most references.
    bag = Counter(words)
    bounds = [(max(len(words), len(wanted)) - (bag & Counter(wanted)).total(), wanted) for wanted in references]
    fewest = len(words) + len(references[0])
    for bound, wanted in sorted(bounds):
        if bound < fewest:
            fewest = min(fewest, translation_edit_rate(words, wanted)[0])
    return fewest


def statistics(pools: TextGroups) -> np.ndarray:
    """(candidates, 2): edits to the nearest reference, and the references' mean length."""
    rows = []
    for group in pools.groups:
        candidates, references = ([composed(text).lower().split() for text in texts] for texts in group)
        mean_length = sum(map(len, references)) / len(references)
        rows += [(_fewest_edits(words, references), mean_length) for words in candidates]
    return np.array(rows)


def score(sums: np.ndarray) -> np.ndarray:
    return 100 * ratio(sums[..., 0], sums[..., 1])
