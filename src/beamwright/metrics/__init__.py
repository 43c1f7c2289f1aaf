"""Scores of texts against references. docs/evaluation.md defines them."""

from beamwright.metrics.bleu import sentence_bleu
from beamwright.metrics.scoring import DEFAULT_METRICS, METRIC_NAMES, evaluate, sentence_scores
from beamwright.metrics.significance import Comparison, compare
from beamwright.metrics.webnlg import compare_webnlg, evaluate_webnlg

__all__ = [
    "DEFAULT_METRICS",
    "METRIC_NAMES",
    "Comparison",
    "compare",
    "compare_webnlg",
    "evaluate",
    "evaluate_webnlg",
    "sentence_bleu",
    "sentence_scores",
]
