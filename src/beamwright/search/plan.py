"""A whole search: one way to find candidates, then the final choice among them."""

from dataclasses import dataclass, field
from functools import partial
from typing import Literal, NamedTuple

import numpy as np

from beamwright.errors import InputError
from beamwright.search.beam import Steering, beam_search
from beamwright.search.best_first import best_first, final_score
from beamwright.search.policy import KeepSlots, Policy
from beamwright.search.protocol import Problem
from beamwright.search.ranking import Candidates, Judge, by_score
from beamwright.search.sampling import sample
from beamwright.search.tree import NONE, Tree


@dataclass(frozen=True)
class Plan:
    method: Literal["greedy", "beam", "best-first", "sample"] = "beam"
    width: int = 3  # the beam's size, or how many of the likeliest tokens best-first and sampling consider
    max_tokens: int = 100
    policy: Policy = field(default_factory=KeepSlots)
    steering: Steering | None = None
    margin: float | None = None
    count: int = 20  # texts that best-first and sampling over-generate
    queue_limit: int = 10_000
    top_p: float = 1.0
    final: Judge | None = None
    ranker_width: int = 1  # tokens per prefix that a ranker needs, if it samples the model
    min_p: float = 0.0  # for sampling, as is the next
    temperature: float = 1.0


class Hypothesis(NamedTuple):
    text: str
    tokens: list[int]
    log_prob: float
    score: float  # the search's own: the log-probability, normalised for length
    judged: float  # the final ranker's
    cut: bool  # stopped at the length limit


class Found(NamedTuple):
    tree: Tree
    candidates: Candidates

    def best(self, count: int) -> list[list[Hypothesis]]:
        """Each input's best `count` distinct texts."""
        tree, (nodes, scores, judged) = self
        chosen: list[dict[str, Hypothesis]] = [{} for _ in nodes]
        for start in range(0, nodes.shape[1], count):
            wanting = np.array([len(texts) < count for texts in chosen])
            if not wanting.any():
                break
            sources, columns = np.nonzero((nodes[:, start : start + count] != NONE) & wanting[:, None])
            at = (sources, columns + start)
            fields = (tree.log_prob[nodes[at]], scores[at], judged[at], ~tree.ended[nodes[at]])
            rows = zip(sources.tolist(), tree.tokens(nodes[at]).tolist(), *(f.tolist() for f in fields), strict=True)
            for source, padded, *rest in rows:
                tokens = [token for token in padded if token >= 0]
                text = tree.problem.render(source, tokens)
                chosen[source].setdefault(text, Hypothesis(text, tokens, *rest))
        return [list(texts.values())[:count] for texts in chosen]


def search(problem: Problem, plan: Plan, trace: list | None = None) -> Found:
    """Run a plan. `trace`, if given, collects a BeamStep or an Expansion for each step."""
    width = {"greedy": 1, "beam": plan.policy.proposals(plan.width)}.get(plan.method, plan.width)
    tree = Tree(problem, max(width, plan.ranker_width), plan.max_tokens)
    if tree.requiring and plan.method != "beam":
        raise InputError("required phrases need a beam search")
    match plan.method:
        case "greedy":
            candidates = by_score(tree.roll_out(tree.roots[:, None]), partial(plan.policy.score, tree))
        case "beam":
            candidates = beam_search(tree, plan.width, plan.policy, plan.steering, plan.margin, trace)
        case "best-first":
            candidates = best_first(tree, plan.width, plan.count, plan.queue_limit, trace)
        case "sample":
            candidates = by_score(
                sample(tree, plan.count, plan.width, plan.top_p, plan.min_p, plan.temperature),
                partial(final_score, tree),
            )
    return Found(tree, plan.final.rerank(tree, candidates) if plan.final else candidates)
