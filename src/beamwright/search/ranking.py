"""What search asks of a ranker, and how a ranker's scores change an order."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np

from beamwright.search.protocol import Flags, Floats, Ints
from beamwright.search.tree import NONE, Tree


@dataclass(frozen=True)
class Pools:
    """The candidates of a batch of inputs. Arrays have a row per candidate; an input's candidates are adjacent."""

    tree: Tree
    nodes: Ints
    step: int | None  # the steering step, or None at the final choice

    @cached_property
    def sources(self) -> Ints:
        """The index of each candidate's input in the batch."""
        return self.tree.source(self.nodes)

    @cached_property
    def inputs(self) -> list[Any]:
        """Each candidate's record or prompt."""
        return [self.tree.problem.inputs[source] for source in self.sources.tolist()]

    @cached_property
    def tokens(self) -> Ints:
        """[candidates, longest], with the end token, padded with -1."""
        return self.tree.tokens(self.nodes)

    @cached_property
    def texts(self) -> list[str]:
        return self.tree.texts(self.nodes)

    @property
    def lengths(self) -> Ints:
        return self.tree.depth(self.nodes)

    @property
    def log_probs(self) -> Floats:
        return self.tree.log_prob[self.nodes]

    @property
    def cut(self) -> Flags:
        """Which candidates stopped at the horizon or the length limit, before an end token."""
        return ~self.tree.ended[self.nodes]

    def groups(self) -> Iterator[slice]:
        """The rows of each input's pool."""
        starts = np.flatnonzero(np.diff(self.sources, prepend=-1, append=-1)).tolist()
        return (slice(*bounds) for bounds in pairwise(starts))


Ranker = Callable[[Pools], Floats]
"""Gives each candidate a score; higher is better."""


def text_ranker(judge: Callable[[Any, str], float]) -> Ranker:
    """Adapt a plain function of a record (or prompt) and a text."""
    return judging_once(
        lambda pools: np.array([judge(*pair) for pair in zip(pools.inputs, pools.texts, strict=True)], float)
    )


def judging_once(ranker: Ranker) -> Ranker:
    """Remember, for one batch, the scores of a ranker that judges each text on its own."""
    memory: dict[Tree, dict[int, float]] = {}

    def remembering(pools: Pools) -> Floats:
        if pools.tree not in memory:
            memory.clear()
        known, nodes = memory.setdefault(pools.tree, {}), pools.nodes.tolist()
        if new := [node for node in nodes if node not in known]:
            known.update(zip(new, ranker(Pools(pools.tree, np.array(new), pools.step)).tolist(), strict=True))
        return np.array([known[node] for node in nodes])

    return remembering


Order = Callable[[Floats, Floats], Floats]
"""(ranker's scores, model's scores), both [inputs, candidates] with NaN for padding -> what to sort by, highest first.

The model's scores break ties.
"""


def total_order(judged: Floats, likelihood: Floats) -> Floats:
    return judged


def demote_quartile(judged: Floats, likelihood: Floats) -> Floats:
    """The worst quarter of each pool goes last (Hargreaves et al., 2021)."""
    place = np.lexsort((likelihood, judged)).argsort(1)  # 0 is the worst; padding sorts last
    return (place >= np.isfinite(likelihood).sum(1, keepdims=True) // 4).astype(float)


def demote_below_mean(judged: Floats, likelihood: Floats) -> Floats:
    """Candidates over 0.5 below their pool's mean go last, as in that paper's program."""
    return (judged >= np.nanmean(judged, 1, keepdims=True) - 0.5).astype(float)


def penalise(weight: float) -> Order:
    """The model's score plus `weight` times the ranker's."""
    return lambda judged, likelihood: likelihood + weight * judged


class Candidates(NamedTuple):
    """[inputs, candidates], best first and padded with NONE."""

    nodes: Ints
    scores: Floats  # the model's
    judged: Floats  # the ranker's, or 0


def by_score(nodes: Ints, score: Callable[[Ints], Floats]) -> Candidates:
    """Each input's distinct, possible nodes in order of the model's score."""
    nodes = np.sort(nodes, 1)
    nodes[:, 1:][nodes[:, 1:] == nodes[:, :-1]] = NONE
    scores = score(nodes)
    nodes[scores == -np.inf] = NONE
    order = np.argsort(-scores, 1, kind="stable")[:, : (nodes != NONE).sum(1).max()]
    return Candidates(pick(nodes, order), pick(scores, order), np.zeros(order.shape))


def pick(values: np.ndarray, columns: Ints) -> np.ndarray:
    return values[np.arange(len(values))[:, None], columns]


@dataclass(frozen=True)
class Judge:
    """A ranker, and the rule that turns its scores into an order. With no ranker, the model's scores decide."""

    ranker: Ranker | None = None
    order: Order = total_order

    def rank(self, tree: Tree, nodes: Ints, likelihood: Floats, step: int | None) -> tuple[Ints, Floats]:
        """The columns of `nodes` [inputs, candidates] from best to worst, and the ranker's scores."""
        real = tree.log_prob[nodes] > -np.inf
        judged, likelihood = np.full(nodes.shape, np.nan), np.where(real, likelihood, np.nan)
        judged[real] = self.ranker(Pools(tree, nodes[real], step)) if self.ranker and real.any() else 0.0
        return np.lexsort((-likelihood, -self.order(judged, likelihood), ~real)), judged

    def rerank(self, tree: Tree, candidates: Candidates) -> Candidates:
        order, judged = self.rank(tree, candidates.nodes, candidates.scores, None)
        return Candidates(pick(candidates.nodes, order), pick(candidates.scores, order), pick(judged, order))
