"""Whether one system's lead over another could be chance: the paired permutation test."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np

from beamwright.errors import InputError
from beamwright.metrics.scoring import METRICS, checked_references, metric_names, output_statistics

TRIALS = 10_000
_DRAWS_AT_ONCE = 1 << 21


@dataclass(frozen=True)
class Comparison:
    """Two scores, and how often exchanging the systems' outputs at random sets them at least this far apart."""

    a: float
    b: float
    p_value: float


def permutation_test(
    statistics: np.ndarray, score: Callable[[np.ndarray], np.ndarray], trials: int = TRIALS, seed: int = 0
) -> Comparison:
    """The two-sided test for any score of summed statistics. `statistics` is (2 systems, records, k)."""
    if trials < 1:
        raise InputError(f"a permutation test needs at least one trial, not {trials}")
    a, b = statistics
    sums_a, sums_b = a.sum(axis=0), b.sum(axis=0)
    score_a, score_b = float(score(sums_a)), float(score(sums_b))
    changes = (b - a)[(a != b).any(axis=1)].astype(float)  # Exchanging equal rows changes nothing.
    random = np.random.default_rng(seed)
    batch = max(1, _DRAWS_AT_ONCE // max(len(changes), 100))
    as_far = 0
    for done in range(0, trials, batch):
        exchanged = random.integers(2, size=(min(batch, trials - done), len(changes)), dtype=bool)
        moved = exchanged.astype(float) @ changes  # (batch, k)
        # Sums that should return to zero must do so exactly, and rounding must not break a tie.
        gaps = abs(score((sums_a + moved).round(9)) - score((sums_b - moved).round(9)))
        as_far += int((gaps >= abs(score_a - score_b) - 1e-6).sum())
    return Comparison(score_a, score_b, (as_far + 1) / (trials + 1))


def compare(
    a: Sequence[str],
    b: Sequence[str],
    references: Sequence[Sequence[str]],
    metrics: Sequence[str] = ("bleu",),
    trials: int = TRIALS,
    seed: int = 0,
) -> dict[str, Comparison]:
    """Test two systems' outputs for the same records, metric by metric."""
    names = metric_names(metrics)
    if "meteor" in names:
        raise InputError(f"METEOR cannot be tested for significance; choose from {', '.join(METRICS)}")
    chosen = {name: METRICS[name] for name in names}
    statistics = output_statistics([a, b], checked_references([a, b], references), chosen)
    return {name: permutation_test(statistics[name], METRICS[name].score, trials, seed) for name in names}
