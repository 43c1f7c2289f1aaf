"""Beam search: expand, rank, prune. Steering is another way to rank (Hargreaves, Vlachos and Emerson, 2021)."""

from collections.abc import Container
from dataclasses import dataclass
from functools import partial
from typing import NamedTuple

import numpy as np

from beamwright.search.policy import Policy
from beamwright.search.protocol import Flags, Floats, Ints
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

    A prefix that has written more of what a constraint requires has paid for it. So it competes only with those that
    need as little (after Hokamp and Liu, 2017), and the beam holds up to `size` prefixes for each need.
    """
    finished = np.full((len(tree.roots), size), NONE)
    beam, sources = finished.copy(), np.arange(len(tree.roots))
    beam[:, 0] = tree.roots
    proposals = tree.width if tree.requiring else policy.proposals(size)
    spare = []
    for step in range(tree.max_tokens):
        candidates = tree.children(beam, proposals).reshape(len(beam), -1)
        if margin is not None:
            gap = margin / (step + 1) ** policy.length_exponent
            candidates = np.where(_behind(tree, policy, candidates, finished[sources, 0], gap), NONE, candidates)
        rollouts = judged = None
        if steering and step in steering.steps:
            if tree.requiring:
                candidates = _shortlist(tree, policy, candidates, 2 * size)
            rollouts = tree.roll_out(candidates, steering.horizon)
            order, judged = steering.judge.rank(tree, rollouts, tree.log_prob[rollouts], step)
            rollouts, judged = pick(rollouts, order), pick(judged, order)
            if steering.keep_rollouts:
                spare.append(np.full((len(finished), rollouts.shape[1]), NONE))
                spare[-1][sources] = np.where(tree.done[rollouts], rollouts, NONE)
        else:
            order = np.argsort(-policy.score(tree, candidates), 1, kind="stable")
        candidates = pick(candidates, order)
        meeting = _only(candidates, tree.need[candidates] == 0, size) if tree.requiring else candidates
        beam, finished[sources] = policy.prune(tree, meeting, finished[sources])
        searching = ~policy.settled(tree, beam, finished[sources])
        if tree.requiring:
            needy = _needy(tree, policy, candidates, beam, finished[sources])
            beam, searching = np.hstack([beam, needy]), searching | (needy != NONE).any(1)
        if trace is not None:
            trace.append(BeamStep(step, sources, candidates, beam, rollouts, judged))
        beam, sources = beam[searching], sources[searching]
        if not len(sources):
            break
        tree.forget_all_but(beam)
    return by_score(np.hstack([finished, *spare]), partial(policy.score, tree))


def _behind(tree: Tree, policy: Policy, candidates: Ints, best: Ints, gap: float) -> Flags:
    """Which candidates score `gap` below the best finished text, or below a candidate that needs no more."""
    scores, needs = policy.score(tree, candidates), tree.need[candidates]
    # Under some policies the finished texts include live prefixes, and those outscore all their children.
    behind = scores < policy.score(tree, np.where(tree.done[best], best, NONE))[:, None] - gap
    for need in np.unique(needs):
        leader = np.where(needs <= need, scores, -np.inf).max(1, keepdims=True)
        behind |= (needs == need) & (scores < leader - gap)
    return behind


def _shortlist(tree: Tree, policy: Policy, candidates: Ints, count: int) -> Ints:
    """The likeliest candidates of each need, since rolling them all out would cost too much."""
    ranked = pick(candidates, np.argsort(-policy.score(tree, candidates), 1, kind="stable"))
    return _only(ranked, _first_of_each_need(tree, ranked, count), count)


def _needy(tree: Tree, policy: Policy, ranked: Ints, beam: Ints, finished: Ints) -> Ints:
    """The best candidates of each need above 0, unless a whole beam needs less and scores better."""
    size, needs, scores = finished.shape[1], tree.need[ranked], policy.score(tree, ranked)
    kept = _first_of_each_need(tree, ranked, size) & (needs > 0)
    kept &= scores > policy.score(tree, finished).min(1, keepdims=True)
    leaders = policy.score(tree, beam)  # [inputs, size]: the best scores at the lesser needs
    for need in np.unique(needs[kept]):
        kept &= (needs != need) | (scores > leaders.min(1, keepdims=True))
        leaders = np.sort(np.hstack([leaders, np.where(kept & (needs == need), scores, -np.inf)]))[:, -size:]
    return _only(ranked, kept)


def _first_of_each_need(tree: Tree, ranked: Ints, count: int) -> Flags:
    needs, possible, first = tree.need[ranked], tree.log_prob[ranked] > -np.inf, np.zeros(ranked.shape, bool)
    for need in np.unique(needs):
        alike = possible & (needs == need)
        first |= alike & (alike.cumsum(1) <= count)
    return first


def _only(nodes: Ints, kept: Flags, columns: int = 0) -> Ints:
    """The kept nodes in their order, padded with NONE to at least so many columns."""
    order = np.argsort(~kept, 1, kind="stable")[:, : max(kept.sum(1).max(), columns)]
    return pick(np.where(kept, nodes, NONE), order)
