"""The metrics by name: scores of a corpus, and of each candidate."""

from collections.abc import Callable, Sequence, Sized
from dataclasses import dataclass

import numpy as np

from beamwright.errors import InputError
from beamwright.metrics import bleu, chrf, cider, nist, rouge, ter
from beamwright.metrics.groups import TextGroups, check_pairs
from beamwright.metrics.meteor import meteor


@dataclass(frozen=True)
class Metric:
    """Statistics per candidate, and the score of any sum of them: one text's, a corpus's or a shuffled corpus's."""

    statistics: Callable[[TextGroups], np.ndarray]  # (candidates, k)
    score: Callable[[np.ndarray], np.ndarray]  # (..., k) -> (...)


def _mean_of(scores: Callable[[TextGroups], np.ndarray]) -> Metric:
    return Metric(
        lambda pools: np.column_stack([scores(pools), np.ones(len(pools.candidates))]),
        lambda sums: sums[..., 0] / sums[..., 1],
    )


METRICS = {
    "bleu": Metric(bleu.statistics, bleu.score),
    "nist": Metric(nist.statistics, nist.score),
    "rouge_l": _mean_of(rouge.scores),
    "cider": _mean_of(cider.scores),
    "chrf": Metric(chrf.statistics, chrf.score),
    "ter": Metric(ter.statistics, ter.score),
}
METRIC_NAMES = (*METRICS, "meteor")  # METEOR's statistics stay inside its Java program.
DEFAULT_METRICS = ("bleu", "nist", "rouge_l", "cider", "chrf")  # TER takes a hundred times as long as these together.


def metric_names(names: Sequence[str] | str) -> list[str]:
    """The keys for names as people write them: "BLEU, ROUGE-L" gives bleu and rouge_l."""
    written = (names if isinstance(names, str) else " ".join(names)).replace(",", " ").split()
    keys = [name.lower().replace("-", "_") for name in written]
    for name, key in zip(written or [""], keys or [""], strict=True):
        if key not in METRIC_NAMES:
            raise InputError(f"no metric is called {name!r}; choose from {', '.join(METRIC_NAMES)}")
    return list(dict.fromkeys(keys))


def checked_references(systems: Sequence[Sized], references: Sequence[Sequence[str]]) -> list[tuple[str, ...]]:
    """One set of references for each output of the systems, without the blank ones. A bare string is a set of one."""
    for outputs in systems:
        if len(outputs) != len(references):
            raise InputError(f"{len(outputs):,} outputs but references for {len(references):,} records")
    if not len(references):
        raise InputError("there are no outputs to score")
    check_pairs(sum(1 if isinstance(texts, str) else len(texts) for texts in references))
    kept = [tuple(filter(str.strip, [texts] if isinstance(texts, str) else texts)) for texts in references]
    if () in kept:
        raise InputError(f"record {kept.index(()) + 1} has no reference text")
    return kept


def output_statistics(
    systems: Sequence[Sequence[str]], references: Sequence[tuple[str, ...]], metrics: dict[str, Metric]
) -> dict[str, np.ndarray]:
    """(systems, records, k) for each metric. Nothing is counted twice: neither equal references nor equal outputs."""
    records: dict[tuple[str, ...], list[int]] = {}
    for record, texts in enumerate(references):
        records.setdefault(texts, []).append(record)
    candidates, rows, taken = [], [[0] * len(references) for _ in systems], 0
    for members in records.values():
        row_of: dict[str, int] = {}
        for outputs, own_rows in zip(systems, rows, strict=True):
            for record in members:
                own_rows[record] = row_of.setdefault(outputs[record], taken + len(row_of))
        candidates.append(list(row_of))
        taken += len(row_of)
    pools = TextGroups(candidates, list(records), [len(members) for members in records.values()])
    return {name: metric.statistics(pools)[np.array(rows)] for name, metric in metrics.items()}


def evaluate(
    outputs: Sequence[str], references: Sequence[Sequence[str]], metrics: Sequence[str] = DEFAULT_METRICS
) -> dict[str, float]:
    """Corpus scores of one output per record against that record's references, under the E2E challenge's rules."""
    names = metric_names(metrics)
    checked = checked_references([outputs], references)
    statistics = output_statistics([outputs], checked, {name: METRICS[name] for name in names if name in METRICS})
    scores = {name: float(METRICS[name].score(rows[0].sum(axis=0))) for name, rows in statistics.items()}
    if "meteor" in names:
        scores["meteor"] = meteor(outputs, checked)[0]
    return {name: scores[name] for name in names}


def sentence_scores(
    metric: str, candidates: Sequence[Sequence[str]], references: Sequence[Sequence[str]]
) -> list[np.ndarray]:
    """For each record, the scores of its candidates. Higher is always better, so TER is negated. BLEU is unsmoothed.

    Give all records in one call: NIST and CIDEr weigh an n-gram by its rarity among all their references.
    """
    (name,) = metric_names([metric])
    references = checked_references([candidates], references)
    if not any(map(len, candidates)):
        scores = np.zeros(0)
    elif name == "meteor":
        repeated = [wanted for own, wanted in zip(candidates, references, strict=True) for _ in own]
        scores = np.array(meteor([text for own in candidates for text in own], repeated)[1])
    else:
        statistics = METRICS[name].statistics(TextGroups(candidates, references))
        scores = bleu.score(statistics, smooth=False) if name == "bleu" else METRICS[name].score(statistics)
    return np.split(-scores if name == "ter" else scores, np.cumsum([len(own) for own in candidates])[:-1])
