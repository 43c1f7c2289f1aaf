"""The final choice of a search: its best texts, and why each came behind the winner."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from beamwright.generator.options import Options
from beamwright.rankers.consensus import TIE_BREAK
from beamwright.report.prefixes import Prefixes
from beamwright.report.reasons import Scored, own_flaws, why_behind
from beamwright.search import BeamStep, Pools, Ranker
from beamwright.search.ranking import Candidates

MOST_FINALISTS = 5


class Finalist(NamedTuple):
    scored: Scored
    reason: str  # why it lost; "" for the winner
    rolled_out_at: int | None  # the steering step that found it, if the beam itself never reached it


def finalists(
    prefixes: Prefixes, candidates: Candidates, steps: Sequence[BeamStep], options: Options, ranker: Ranker | None
) -> list[Finalist]:
    """The winner, then the other distinct texts in the search's order."""
    nodes = prefixes.possible(candidates.nodes[prefixes.source])
    likelihood, judged = (scores[prefixes.source, : len(nodes)] for scores in (candidates.scores, candidates.judged))
    ranked = judged
    if options.consensus:  # The search kept only the sum of the ranker's score and the tie-break.
        ranked = ranker(Pools(prefixes.tree, np.array(nodes), None)) if ranker else np.zeros(len(nodes))
    typical = (judged - ranked) / TIE_BREAK

    won_at, distinct = nodes.index(prefixes.winner), dict[str, int]()
    for at in (won_at, *range(len(nodes))):
        if len(distinct) < MOST_FINALISTS:
            distinct.setdefault(prefixes.text(nodes[at]), at)
    places = list(distinct.values())
    scored = [
        Scored(whole, float(ranked[at]), float(likelihood[at]), float(typical[at]))
        for at, whole in zip(places, prefixes.checked([nodes[at] for at in places]), strict=True)
    ]

    def reason(at: int, loser: Scored) -> str:
        if options.variety and options.search == "sample" and at != won_at and not loser.ranker:
            return "is flawless too, but --variety picks among such texts by the record's content"
        if at < won_at:  # The search put it first, but the check of the finished text sees more than the ranker.
            return own_flaws(loser.whole, scored[0].whole) or "did worse in the check of the finished texts"
        return why_behind(loser, scored[0], options) if at > won_at else ""

    found_at = _found_by_rollouts(steps)
    return [Finalist(one, reason(at, one), found_at.get(nodes[at])) for at, one in zip(places, scored, strict=True)]


def _found_by_rollouts(steps: Sequence[BeamStep]) -> dict[int, int]:
    """The texts that the beam itself never reached, with the first step that rolled out each."""
    reached = {node for step in steps for node in step.candidates[: len(step.kept)].tolist()}
    rollouts = ((step.step, step.rollouts.tolist()) for step in reversed(steps) if step.rollouts is not None)
    return {node: number for number, nodes in rollouts for node in nodes if node not in reached}
