"""Beam search: expand, rank, prune. Steering is another way to rank (Hargreaves, Vlachos and Emerson, 2021)."""

from collections.abc import Container
from dataclasses import dataclass
from functools import partial
from typing import NamedTuple

import numpy as np

from beamwright.search.policy import Policy
from beamwright.search.protocol import Floats, Ints
from beamwright.search.ranking import Candidates, Judge, by_score, pick
from beamwright.search.tree import NONE, Tree


@dataclass(frozen=True)
class Steering:
    """At each of `steps` (from 0), rank the candidates by what the judge makes of their greedy roll-outs."""

    steps: Container[int]
    judge: Judge
    horizon: int | None = None  # tokens per roll-out; None runs to the end
    keep_rollouts: bool = True  # whether finished roll-outs join the final candidates


class BeamStep(NamedTuple):
    """One step, for a trace. Arrays are [inputs still searching, ...], and candidates stand best first."""

    step: int
    sources: Ints
    candidates: Ints
    kept: Ints
    rollouts: Ints | None
    judged: Floats | None


def beam_search(
    tree: Tree,
    size: int,
    policy: Policy,
    steering: Steering | None = None,
    margin: float | None = None,
    trace: list | None = None,
) -> Candidates:
    """Search every input of the tree at once.

    A candidate is dropped if it would need `margin` more log-probability to score as well as the best one or a
    finished one (Freitag and Al-Onaizan, 2017).
    """
    finished = np.full((len(tree.roots), size), NONE)
    beam, sources = finished.copy(), np.arange(len(tree.roots))
    beam[:, 0] = tree.roots
    spare = []
    for step in range(tree.max_tokens):
        candidates = tree.children(beam, policy.proposals(size)).reshape(len(beam), -1)
        if margin is not None:
            scores = policy.score(tree, candidates)
            # Under some policies `finished` holds live prefixes too, and those outscore all their children.
            best = np.where(tree.done[finished[sources, 0]], finished[sources, 0], NONE)
            leader = np.maximum(scores.max(1), policy.score(tree, best))[:, None]
            candidates = np.where(scores < leader - margin / (step + 1) ** policy.length_exponent, NONE, candidates)
        rollouts = judged = None
        if steering and step in steering.steps:
            rollouts = tree.roll_out(candidates, steering.horizon)
            order, judged = steering.judge.rank(tree, rollouts, tree.log_prob[rollouts], step)
            rollouts, judged = pick(rollouts, order), pick(judged, order)
            if steering.keep_rollouts:
                spare.append(np.full((len(finished), rollouts.shape[1]), NONE))
                spare[-1][sources] = np.where(tree.done[rollouts], rollouts, NONE)
        else:
            order = np.argsort(-policy.score(tree, candidates), 1, kind="stable")
        candidates = pick(candidates, order)
        beam, finished[sources] = policy.prune(tree, candidates, finished[sources])
        if trace is not None:
            trace.append(BeamStep(step, sources, candidates, beam, rollouts, judged))
        searching = ~policy.settled(tree, beam, finished[sources])
        beam, sources = beam[searching], sources[searching]
        if not len(sources):
            break
        tree.forget_all_but(beam)
    return by_score(np.hstack([finished, *spare]), partial(policy.score, tree))
