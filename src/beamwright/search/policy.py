"""How a beam's hypotheses finish, when it stops, and how their length counts."""

from dataclasses import dataclass
from typing import Literal, Protocol

import numpy as np

from beamwright.search.protocol import Flags, Floats, Ints
from beamwright.search.ranking import pick
from beamwright.search.tree import NONE, Tree


class Policy(Protocol):
    """Arrays of nodes are [inputs, hypotheses], padded with NONE."""

    @property
    def length_exponent(self) -> float: ...

    def proposals(self, beam: int) -> int:
        """How many tokens each hypothesis proposes."""

    def score(self, tree: Tree, nodes: Ints) -> Floats: ...

    def prune(self, tree: Tree, ranked: Ints, finished: Ints) -> tuple[Ints, Ints]:
        """The next beam, and the texts to return if search ends here. Both have the shape of `finished`."""

    def settled(self, tree: Tree, beam: Ints, finished: Ints) -> Flags:
        """Which inputs need no more steps."""


@dataclass(frozen=True)
class KeepSlots:
    """Finished hypotheses stay in the beam, and length counts the start and end tokens (Hargreaves et al., 2021)."""

    length_exponent: float = 0.0

    def proposals(self, beam: int) -> int:
        return beam

    def score(self, tree: Tree, nodes: Ints) -> Floats:
        return tree.log_prob[nodes] / (tree.depth(nodes) + 1.0) ** self.length_exponent

    def prune(self, tree: Tree, ranked: Ints, finished: Ints) -> tuple[Ints, Ints]:
        beam = ranked[:, : finished.shape[1]]
        return beam, beam

    def settled(self, tree: Tree, beam: Ints, finished: Ints) -> Flags:
        return np.all(tree.done[beam], axis=1)


@dataclass(frozen=True)
class FinishedPool:
    """Finished hypotheses leave the beam for a pool, and length counts generated tokens, as in transformers."""

    length_exponent: float = 1.0
    early_stopping: bool | Literal["never"] = False
    end_tokens: int = 1

    def proposals(self, beam: int) -> int:
        return beam + self.end_tokens

    def score(self, tree: Tree, nodes: Ints) -> Floats:
        return tree.log_prob[nodes] / np.maximum(tree.depth(nodes), 1.0) ** self.length_exponent

    def prune(self, tree: Tree, ranked: Ints, finished: Ints) -> tuple[Ints, Ints]:
        size, done = finished.shape[1], tree.done[ranked]
        # Only an ending that would have made the beam joins the pool.
        pool = np.hstack([finished, np.where(done, ranked, NONE)[:, :size]])
        best = np.argsort(-self.score(tree, pool), 1, kind="stable")[:, :size]
        return pick(np.where(done, NONE, ranked), np.argsort(done, 1, kind="stable")[:, :size]), pick(pool, best)

    def settled(self, tree: Tree, beam: Ints, finished: Ints) -> Flags:
        worst = self.score(tree, finished[:, -1])  # -inf until the pool is full
        hope = self.score(tree, beam).max(1)
        if self.early_stopping == "never" and self.length_exponent > 0:
            hope = tree.log_prob[beam].max(1) / tree.max_tokens**self.length_exponent
        return (hope <= worst) | ((worst > -np.inf) & (self.early_stopping is True))
