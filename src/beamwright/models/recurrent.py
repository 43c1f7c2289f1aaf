"""What the small recurrent generators have in common, and the decoder that search drives them through."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor, nn

from beamwright.layers import rounded_up
from beamwright.search import Flags, Floats, Ints, Step
from beamwright.text.schema import Frame
from beamwright.text.tokens import END

CHUNK = 1024  # rows per pass, so that activations stay in the processor's cache

Features = tuple[tuple[str, ...], ...]
"""A model's input: a bag of features for the act, then one for each fact."""


class Advance(NamedTuple):
    state: Tensor  # [rows, state]
    logits: Tensor  # [rows, vocabulary]
    costs: Tensor | None = None  # [rows, 2]: the step cost and the final cost


class Network(nn.Module, ABC):
    """`inputs` are feature ids [batch, act and facts, features]; `tokens` end with END. Both are padded with 0."""

    @staticmethod
    @abstractmethod
    def features(frame: Frame, flawed: bool = False) -> Features:
        """`flawed` marks a training text that repeats itself or says what its record does not."""

    @abstractmethod
    def loss(self, inputs: Tensor, tokens: Tensor) -> Tensor: ...

    @abstractmethod
    def begin(self, inputs: Tensor) -> tuple[Sequence[Tensor], Tensor]:
        """What `advance` needs of the inputs, and each input's first state."""

    @abstractmethod
    def advance(self, context: Sequence[Tensor], sources: Tensor, state: Tensor, tokens: Tensor) -> Advance: ...

    def unsaid(self, inputs: Tensor, tokens: Tensor) -> dict[int, list[float]]:
        """For a batch of one text: how much of each feature is left at each token, if the network keeps count."""
        return {}


def shifted(tokens: Tensor) -> Tensor:
    """What the decoder reads while it predicts `tokens`."""
    return nn.functional.pad(tokens[:, :-1], (1, 0), value=END)


class RecurrentDecoder:
    """A row is a line of one table of states."""

    row_budget = 10_000  # Reusing rows is cheaper than touching new memory.

    def __init__(self, network: Network, inputs: Tensor, banned: Flags) -> None:
        """`banned` [inputs, first tokens of the vocabulary] holds the placeholders that an input cannot fill."""
        self.network, self.device = network, inputs.device
        self.bans = np.where(banned, -np.inf, 0).astype(np.float32)
        with torch.inference_mode():
            self.context, self.states = network.begin(inputs)
        self.sources = np.arange(len(inputs))
        self.size, self.free = len(inputs), np.zeros(0, np.int64)

    def start(self, width: int) -> Step:
        return self.step(np.arange(len(self.bans)), np.full(len(self.bans), END), width)

    @torch.inference_mode()
    def step(self, rows: Ints, tokens: Ints, width: int) -> Step:
        new = self._allocate(len(rows))
        self.sources[new] = sources = self.sources[rows]
        table = np.stack([sources, rows, tokens, new])
        best, log_probs = np.empty((len(rows), width), np.int64), np.empty((len(rows), width), np.float32)
        costs = np.zeros((len(rows), 2))
        for start in range(0, len(rows), CHUNK):
            part = slice(start, min(start + CHUNK, len(rows)))
            size = part.stop - start
            # Rounding up here, by repeating the last row, spares each product its own padding.
            columns = table[:, part] if size < 16 else table[:, np.arange(rounded_up(size)).clip(max=size - 1) + start]
            source, row, token, target = torch.from_numpy(np.ascontiguousarray(columns)).to(self.device)
            advance = self.network.advance(self.context, source, self.states.index_select(0, row), token)
            self.states.index_copy_(0, target[:size], advance.state[:size])
            scores = advance.logits[:size].log_softmax(1).cpu().numpy()
            scores[:, : self.bans.shape[1]] += self.bans[sources[part]]
            _top(scores, best[part], log_probs[part])
            if advance.costs is not None:
                costs[part] = advance.costs[:size].cpu().numpy()
        return Step(new, best, log_probs, best == END, costs[:, 0], costs[:, 1])

    def release(self, rows: Ints) -> None:
        self.free = np.concatenate([self.free, rows])

    def _allocate(self, count: int) -> Ints:
        reused, self.free = self.free[:count], self.free[count:]
        rows = np.concatenate([reused, np.arange(self.size, self.size + count - len(reused))])
        self.size += count - len(reused)
        if self.size > len(self.states):
            # Untouched pages cost nothing, so grow far ahead.
            states = self.states.new_empty(max(4 * self.size, 256 * len(self.bans)), self.states.shape[1])
            states[: len(self.states)] = self.states
            self.states, self.sources = states, np.resize(self.sources, len(states))
        return rows


def _top(scores: Floats, tokens: Ints, values: Floats) -> None:
    """Fill `tokens` and `values` with each row's best, spoiling `scores`. Repeated argmax is faster than topk."""
    rows = np.arange(len(scores))
    for rank in range(tokens.shape[1]):
        tokens[:, rank] = best = scores.argmax(1)
        values[:, rank] = scores[rows, best]
        scores[rows, best] = -np.inf
