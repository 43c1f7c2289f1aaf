"""Best-first search with a priority queue per input (Wen et al., 2015, as described by Malviya, 2019)."""

import heapq
from functools import partial
from typing import NamedTuple

import numpy as np

from beamwright.search.protocol import Floats, Ints
from beamwright.search.ranking import Candidates, by_score
from beamwright.search.tree import NONE, Tree

LONG = 40  # Past this many tokens, a prefix's priority falls by as much.


class Expansion(NamedTuple):
    """The nodes expanded in one round, at most one per input, for a trace."""

    nodes: Ints
    priorities: Floats


def priority(tree: Tree, nodes: Ints) -> Floats:
    """Base-10 log-probability less the model's step costs, per token."""
    depth = tree.depth(nodes)
    return (tree.log_prob[nodes] / np.log(10) - tree.cost(nodes)) / (depth + 1e-7) - LONG * (depth > LONG)


def final_score(tree: Tree, nodes: Ints) -> Floats:
    return priority(tree, nodes) - tree.final_cost(nodes) / (tree.depth(nodes) + 1e-7)


def best_first(tree: Tree, width: int, count: int, queue_limit: int, trace: list | None = None) -> Candidates:
    """Pop each input's best prefix and queue its `width` best children, until `count` texts are finished.

    An input whose queue passes `queue_limit` stops early, with its best prefixes if no text is finished.
    """
    queues = [_Queue() for _ in tree.roots]
    active, nodes = queues, tree.roots
    while active:
        if trace is not None:
            trace.append(Expansion(nodes, priority(tree, nodes)))
        children = tree.children(nodes, width)
        families = zip(active, children[:, 0].tolist(), (-priority(tree, children)).tolist(), strict=True)
        popped = []
        for queue, first, costs in families:
            queue.push(first, costs)
            if node := queue.pop_unfinished(tree, count, queue_limit):
                popped.append((queue, node))
        active, nodes = [queue for queue, _ in popped], np.array([node for _, node in popped])
    found = np.full((len(queues), count), NONE)
    for row, queue in zip(found, queues, strict=True):
        best = queue.finished or [queue.pop() for _ in range(count)]
        row[: len(best)] = best
    return by_score(found, partial(final_score, tree))


class _Queue:
    """Siblings come sorted, so only the best of each family waits in the heap. Ties go to the earlier node."""

    def __init__(self) -> None:
        self.heap: list[tuple[float, int, int, list[float]]] = []
        self.finished: list[int] = []
        self.size = 1

    def push(self, first: int, costs: list[float]) -> None:
        heapq.heappush(self.heap, (costs[0], first, 0, costs))
        self.size += len(costs) - 1

    def pop(self) -> int:
        if not self.heap or self.heap[0][0] == np.inf:
            return NONE
        _, node, rank, costs = self.heap[0]
        if rank + 1 < len(costs):
            heapq.heapreplace(self.heap, (costs[rank + 1], node + 1, rank + 1, costs))
        else:
            heapq.heappop(self.heap)
        return node

    def pop_unfinished(self, tree: Tree, count: int, limit: int) -> int:
        while self.size <= limit and len(self.finished) < count and (node := self.pop()):
            if not tree.done[node]:
                return node
            self.finished.append(node)
        return NONE
