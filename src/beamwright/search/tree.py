"""The prefix tree that every search walks, so that no prefix is computed twice."""

import numpy as np

from beamwright.search.constraints import WANTED_WIDTH, ConstrainedDecoder
from beamwright.search.protocol import Flags, Floats, Ints, Problem, Step

NONE = 0  # The node that pads arrays of nodes: impossible, and done.


class Tree:
    """Prefixes of a batch of inputs, in flat arrays.

    Running the model on a node opens a *branch*: a row of the model and its `width` likeliest children. Child `rank`
    of branch `b` is node `b * width + rank`. Branch 0 holds NONE, and each root has a branch to itself.
    Under constraints the children are the likeliest that are allowed, and further ones hold the tokens that are wanted.
    """

    def __init__(self, problem: Problem, width: int, max_tokens: int) -> None:
        self.requiring = any(constraint.need for constraint in problem.constraints)
        wanted_width = WANTED_WIDTH if self.requiring else 0
        width += wanted_width
        self.problem, self.width, self.max_tokens = problem, width, max_tokens
        self._decoder = problem.decoder
        if problem.constraints:
            self._decoder = ConstrainedDecoder(problem.decoder, problem.constraints, max_tokens, wanted_width)
        inputs = len(problem.inputs)
        self.size = inputs + 1
        self.roots = np.arange(1, self.size) * width
        self.rows_computed = 0
        self._ranks = np.arange(width)
        self._held, self._budget = 0, problem.decoder.row_budget
        # Per branch. Depth and cost are those of its children.
        self._stem = np.zeros(self.size, np.int64)
        self._source = np.arange(-1, inputs)
        self._depth = np.zeros(self.size, np.int64)
        self._row = np.full(self.size, -1)
        self._cost = np.zeros(self.size)
        self._final_cost = np.zeros(self.size)
        # Per node.
        self.token = np.full(self.size * width, -1, np.int32)
        self.log_prob = np.full(self.size * width, -np.inf)
        self.ended = np.zeros(self.size * width, bool)
        self.done = np.ones(self.size * width, bool)  # ended, impossible or at the length limit
        self.need = np.zeros(self.size * width, np.int32)  # tokens that its constraint still takes
        self._branch = np.zeros(self.size * width, np.int32)
        self.log_prob[self.roots], self.done[self.roots] = 0.0, False
        self._open(self.roots, self._decoder.start(width))

    def parent(self, nodes: Ints) -> Ints:
        return self._stem[nodes // self.width]

    def source(self, nodes: Ints) -> Ints:
        """The index of each node's input."""
        return self._source[nodes // self.width]

    def depth(self, nodes: Ints) -> Ints:
        """The number of tokens, the end token included."""
        return self._depth[nodes // self.width]

    def cost(self, nodes: Ints) -> Floats:
        """The model's step costs so far."""
        return self._cost[nodes // self.width]

    def final_cost(self, nodes: Ints) -> Floats:
        return self._final_cost[nodes // self.width] * self.ended[nodes]

    def row(self, nodes: Ints) -> Ints:
        """The model's row that proposed each node's token."""
        return self._row[nodes // self.width]

    def best_child(self, nodes: Ints) -> Ints:
        """The likeliest child of each node, none of which may be done. Its siblings follow it in order."""
        new = nodes[self._branch[nodes] == 0]
        if len(new):
            new = np.unique(new)
            self._open(new, self._decoder.step(self.row(new), self.token[new], self.width))
        return self._branch[nodes].astype(np.int64) * self.width

    def children(self, nodes: Ints, count: int) -> Ints:
        """[..., count]. A node that is done is its own only child."""
        children = np.full((*nodes.shape, count), NONE)
        children[..., 0] = nodes
        live = ~self.done[nodes]
        children[live] = self.best_child(nodes[live])[:, None] + self._ranks[:count]
        return children

    def roll_out(self, nodes: Ints, horizon: int | None = None) -> Ints:
        """Follow the likeliest token from each node to the end, or for `horizon` tokens."""
        leaves = nodes.flatten()
        live = np.flatnonzero(~self.done[leaves])
        for _ in range(horizon or self.max_tokens):
            if not len(live):
                break
            leaves[live] = reached = self.best_child(leaves[live])
            live = live[~self.done[reached]]
        return leaves.reshape(nodes.shape)

    def paths(self, nodes: Ints) -> Ints:
        """[nodes, longest]: the node at each position of each prefix, padded with NONE."""
        depths = self.depth(nodes)
        paths = np.full((len(nodes), depths.max(initial=0)), NONE)
        for position in reversed(range(paths.shape[1])):
            reached = depths > position
            paths[:, position] = np.where(reached, nodes, NONE)
            nodes = np.where(reached, self.parent(nodes), nodes)
        return paths

    def tokens(self, nodes: Ints) -> Ints:
        """[nodes, longest], padded with -1."""
        return self.token[self.paths(nodes)]

    def texts(self, nodes: Ints) -> list[str]:
        rows = zip(self.source(nodes).tolist(), self.tokens(nodes).tolist(), self.depth(nodes).tolist(), strict=True)
        return [self.problem.render(source, tokens[:length]) for source, tokens, length in rows]

    def forget_all_but(self, nodes: Ints) -> None:
        """If the model is over its budget, release the rows that lie neither above nor below these nodes."""
        if self._held <= self._budget:
            return
        nodes = nodes[~self.done[nodes]]
        keep: Flags = np.zeros(self.size, bool)
        keep[0] = keep[self._branch[self.roots]] = True
        above = nodes // self.width
        while len(above := above[~keep[above]]):
            keep[above] = True
            above = self._stem[above] // self.width
        below = self._branch[nodes]
        while len(below := below[below > 0]):
            keep[below] = True
            below = self._branch.reshape(-1, self.width)[below].ravel()
        dropped = np.flatnonzero(~keep & (self._row[: self.size] >= 0))
        self._decoder.release(self._row[dropped])
        self._row[dropped], self._branch[self._stem[dropped]] = -1, 0
        self._held -= len(dropped)
        self._budget = max(self._budget, self._held * 3 // 2)

    def _open(self, nodes: Ints, step: Step) -> None:
        branches = slice(self.size, self.size + len(nodes))
        if branches.stop > len(self._stem):
            self._grow(max(2 * branches.stop, 256))
        above = nodes // self.width
        depth = self._depth[above] + 1
        self._stem[branches], self._row[branches] = nodes, step.rows
        self._source[branches], self._depth[branches] = self._source[above], depth
        self._cost[branches], self._final_cost[branches] = self._cost[above] + step.step_cost, step.final_cost
        children = slice(branches.start * self.width, branches.stop * self.width)
        self.token[children], self.ended[children] = step.tokens.ravel(), step.ends.ravel()
        self.log_prob[children] = (self.log_prob[nodes, None] + step.log_probs).ravel()
        self.done[children] = (step.ends | (step.log_probs == -np.inf) | (depth >= self.max_tokens)[:, None]).ravel()
        if step.needs is not None:
            self.need[children] = step.needs.ravel()
        self._branch[nodes] = np.arange(branches.start, branches.stop)
        self.size = branches.stop
        self.rows_computed += len(nodes)
        self._held += len(nodes)

    def _grow(self, branches: int) -> None:
        per_branch = ("_stem", "_source", "_depth", "_row", "_cost", "_final_cost")
        for name in (*per_branch, "token", "log_prob", "ended", "done", "need", "_branch"):
            old = getattr(self, name)
            new = np.zeros(branches if name in per_branch else branches * self.width, old.dtype)
            new[: len(old)] = old
            setattr(self, name, new)
