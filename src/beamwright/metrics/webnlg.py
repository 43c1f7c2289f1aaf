"""The WebNLG 2017 challenge's BLEU: multi-bleu on ASCII text, against the first three references only."""

import re
from collections.abc import Sequence
from functools import partial

import numpy as np
from anyascii import anyascii

from beamwright.errors import InputError
from beamwright.metrics import bleu
from beamwright.metrics.scoring import Metric, checked_references, output_statistics
from beamwright.metrics.significance import TRIALS, Comparison, permutation_test
from beamwright.metrics.tokens import composed
from beamwright.records import Row

_TOKEN = re.compile(r"\w+|[^\w\s]")
_REFERENCES = 3
_SEEN = {
    "Airport",
    "Astronaut",
    "Building",
    "City",
    "ComicsCharacter",
    "Food",
    "Monument",
    "SportsTeam",
    "University",
    "WrittenWork",
}


def seen_entries(rows: Sequence[Row]) -> list[bool] | None:
    """Which rows are of a category in the 2017 training data. None unless all are triples with a category."""
    if all("category" in row.columns and any(fact.subject for fact in row.record.facts) for row in rows):
        return [str(row.columns["category"]) in _SEEN for row in rows]
    return None


def webnlg_tokens(text: str) -> list[str]:
    # The organisers' table of ASCII forms differs from anyascii's in one character of the 2017 texts.
    return _TOKEN.findall(anyascii(composed(text).replace("→", "-")).lower())


_BLEU = Metric(partial(bleu.statistics, tokeniser=webnlg_tokens), partial(bleu.score, smooth=False))


def _statistics(systems: Sequence[Sequence[str]], references: Sequence[Sequence[str]]) -> np.ndarray:
    # A missing reference is an empty line in the challenge's files, which multi-bleu takes as one of length 0.
    padded = [(*texts, "", "")[:_REFERENCES] for texts in checked_references(systems, references)]
    return output_statistics(systems, padded, {"bleu": _BLEU})["bleu"]


def evaluate_webnlg(
    outputs: Sequence[str], references: Sequence[Sequence[str]], seen: Sequence[bool] | None = None
) -> dict[str, float]:
    """`bleu` from 0 to 100. Given which entries are of a seen category, also `bleu_seen` and `bleu_unseen`."""
    (statistics,) = _statistics([outputs], references)
    parts = {"bleu": statistics}
    if seen is not None:
        if len(seen) != len(outputs):
            raise InputError(f"{len(outputs):,} outputs but {len(seen):,} marks of seen or unseen")
        marks = np.array(seen, dtype=bool)
        parts |= {"bleu_seen": statistics[marks], "bleu_unseen": statistics[~marks]}
    return {name: float(_BLEU.score(rows.sum(axis=0))) for name, rows in parts.items() if len(rows)}


def compare_webnlg(
    a: Sequence[str], b: Sequence[str], references: Sequence[Sequence[str]], trials: int = TRIALS, seed: int = 0
) -> dict[str, Comparison]:
    """The paired permutation test on the challenge's BLEU."""
    return {"bleu": permutation_test(_statistics([a, b], references), _BLEU.score, trials, seed)}
