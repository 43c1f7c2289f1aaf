"""Scores of texts against references. docs/evaluation.md defines them."""

from beamwright.metrics.bleu import sentence_bleu
from beamwright.metrics.scoring import DEFAULT_METRICS, METRIC_NAMES, evaluate, sentence_scores

__all__ = ["DEFAULT_METRICS", "METRIC_NAMES", "evaluate", "sentence_bleu", "sentence_scores"]
