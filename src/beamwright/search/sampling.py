"""Ancestral sampling down the prefix tree: draws that share a prefix share its rows."""

import numpy as np

from beamwright.search.protocol import Floats, Ints
from beamwright.search.tree import Tree


def sample(
    tree: Tree, count: int, top_k: int, top_p: float = 1.0, min_p: float = 0.0, temperature: float = 1.0
) -> Ints:
    """[inputs, count] leaves.

    Each token is drawn from the `top_k` likeliest, within the nucleus of mass `top_p` (Holtzman et al., 2020), and from
    those of probability `min_p` or more. The likeliest token is always allowed, and what is allowed is renormalised.
    A `temperature` above 1 evens out the odds between the allowed tokens.
    """
    leaves = np.repeat(tree.roots, count)
    seeds = _scramble(np.array(tree.problem.seeds, np.uint64))
    streams = (seeds[:, None] + np.arange(count, dtype=np.uint64)).ravel()
    live = np.arange(len(leaves))
    while len(live):
        nodes = leaves[live]
        children = tree.children(nodes, top_k)  # [live, top_k]
        probs = np.exp(tree.log_prob[children] - tree.log_prob[nodes, None])
        probs /= np.maximum(probs.sum(1, keepdims=True), 1)  # A model of patterns gives odds against its best token.
        allowed = (probs.cumsum(1) - probs < top_p) & (probs >= min_p)
        allowed[:, 0] = True
        mass = (probs ** (1 / temperature) * allowed).cumsum(1)
        streams[live] = _scramble(streams[live])
        drawn = children[:, 0] + (mass < _uniform(streams[live])[:, None] * mass[:, -1:]).sum(1)
        leaves[live] = drawn
        live = live[~tree.done[drawn]]
    return leaves.reshape(-1, count)


def _scramble(state: np.ndarray) -> np.ndarray:
    """One SplitMix64 step. NumPy's generators cannot advance thousands of separate streams in one call."""
    state = state + np.uint64(0x9E3779B97F4A7C15)
    state = (state ^ (state >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    state = (state ^ (state >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    return state ^ (state >> np.uint64(31))


def _uniform(state: np.ndarray) -> Floats:
    return (state >> np.uint64(11)) / 2.0**53
