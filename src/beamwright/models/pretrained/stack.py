"""One transformer, general enough to be T5's, BART's, GPT-2's or Llama's. A row is a token, so nothing is padded."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np
import torch
from numpy import ndarray
from torch import Tensor

from beamwright.models.pretrained import kernels
from beamwright.models.pretrained.linear import Linear, scratch
from beamwright.search import Ints


class Norm(NamedTuple):
    gain: ndarray
    bias: ndarray
    epsilon: float
    centre: bool

    def __call__(self, x: ndarray, out: ndarray) -> ndarray:
        kernels.normalise(x, *self, out)
        return out


class Attention(NamedTuple):
    norm: Norm
    inward: Linear  # to queries, keys and values, or only to queries if the others come from an encoder
    outward: Linear
    scale: float
    encoded: Linear | None = None  # from the encoder's output to keys and values


class FeedForward(NamedTuple):
    norm: Norm
    inward: Linear
    outward: Linear
    activation: int
    gated: Linear | None = None  # what the activations multiply


class Layer(NamedTuple):
    attention: Attention
    feed_forward: FeedForward
    cross: Attention | None = None


class Sight(NamedTuple):
    """What rows attend to. See `kernels.attend`."""

    memory: list[ndarray]  # per layer
    slots: Ints
    views: Ints


@dataclass(frozen=True)
class Stack:
    embed: Callable[[Tensor, Tensor], Tensor]  # (tokens, positions) -> [rows, width]
    layers: list[Layer]
    heads: int
    shared_heads: int  # of keys and values
    head_size: int
    final_norm: Norm | None  # With none, norms come after their sublayers, not before.
    rotary: Callable[[Tensor, Tensor], tuple[Tensor, Tensor]] | None = None
    distance_bias: ndarray = field(default_factory=lambda: _NO_BIAS)

    def __call__(self, tokens: Ints, slots: Ints, sight: Sight, encoded: Sight | None = None) -> ndarray:
        """The tokens' final states. Their keys and values go to `slots` of the memory."""
        positions = torch.from_numpy(sight.views[:, 2])
        embedded = self.embed(torch.from_numpy(tokens), positions)
        x = scratch("states", *embedded.shape)
        torch.from_numpy(x).copy_(embedded)
        angles = [part[0].numpy() for part in self.rotary(torch.empty(0), positions[None])] if self.rotary else None
        for index, (attention, feed_forward, cross) in enumerate(self.layers):
            projected = self._enter(attention, x)
            if angles:
                kernels.rotate(projected.reshape(len(x), -1, self.head_size), self.heads + self.shared_heads, *angles)
            kernels.remember(projected, slots, sight.memory[index])
            self._leave(attention, self._attend(projected, sight, index, self.distance_bias, attention.scale), x)
            if cross and encoded:
                self._leave(cross, self._attend(self._enter(cross, x), encoded, index, _NO_BIAS, cross.scale), x)
            normed = self._normed(feed_forward, x)
            inner = feed_forward.inward(normed, "inner", feed_forward.activation)
            if feed_forward.gated:
                feed_forward.gated(normed, inner, kernels.MULTIPLY)
            self._leave(feed_forward, inner, x)
        return self.final_norm(x, x) if self.final_norm else x

    def _normed(self, sublayer: Attention | FeedForward, x: ndarray) -> ndarray:
        return sublayer.norm(x, scratch("normed", *x.shape)) if self.final_norm else x

    def _enter(self, attention: Attention, x: ndarray) -> ndarray:
        return attention.inward(self._normed(attention, x), "inner")

    def _attend(self, queries: ndarray, sight: Sight, layer: int, bias: ndarray, scale: float) -> ndarray:
        mixed = scratch("mixed", len(queries), self.heads * self.head_size)
        kernels.attend(queries, sight.memory[layer], sight.slots, sight.views, bias, scale, mixed)
        return mixed

    def _leave(self, sublayer: Attention | FeedForward, inner: ndarray, x: ndarray) -> None:
        sublayer.outward(inner, x, kernels.ADD)
        if not self.final_norm:
            sublayer.norm(x, x)


class Head(NamedTuple):
    """What all tokens' weights share cancels in the softmax, and would only use up precision, so it is kept apart."""

    linear: Linear
    shared: ndarray  # [width]

    def __call__(self, x: ndarray, unshifted: bool) -> ndarray:
        logits = self.linear(x, "logits")
        if unshifted:
            logits += (x * self.shared).sum(1, keepdims=True)
        return logits


class Network(NamedTuple):
    encoder: Stack | None
    decoder: Stack
    head: Head


_NO_BIAS: ndarray = np.zeros((1, 1), np.float32)
