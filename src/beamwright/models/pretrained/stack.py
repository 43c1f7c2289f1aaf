"""One transformer, general enough for each family that the kernels run. A row is a token, so nothing is padded."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np
import torch
from numpy import ndarray
from torch import Tensor

from beamwright.models.pretrained import kernels
from beamwright.models.pretrained.linear import Linear, scratch
from beamwright.models.pretrained.simd import FP16
from beamwright.search import Ints

Rotary = Callable[[Tensor, Tensor], tuple[Tensor, Tensor]]  # (a tensor of the wanted type, positions) -> cos and sin


class Norm(NamedTuple):
    gain: ndarray
    bias: ndarray
    epsilon: float
    centre: bool

    def __call__(self, x: ndarray, out: ndarray) -> ndarray:
        kernels.normalise(x, *self, out)
        return out


class HeadNorm(NamedTuple):
    """Of each head's queries and keys."""

    gains: ndarray  # [heads and shared heads, head size]
    epsilon: float


class Embedding(NamedTuple):
    """The tables are the model's own parameters, of any type, so only the rows in use are ever read."""

    tokens: Tensor
    scale: float = 1.0
    positions: Tensor | None = None
    first_position: int = 0
    norm: Norm | None = None

    def __call__(self, tokens: Ints, positions: Ints) -> ndarray:
        x = scratch("states", len(tokens), self.tokens.shape[1])
        states = torch.from_numpy(x).copy_(self.tokens[tokens]).mul_(self.scale)
        if self.positions is not None:
            states += self.positions[positions + self.first_position]
        return self.norm(x, x) if self.norm else x


class Attention(NamedTuple):
    norm: Norm
    inward: Linear  # to queries, keys and values, or only to queries if the others come from an encoder
    outward: Linear
    scale: float
    encoded: Linear | None = None  # from the encoder's output to keys and values
    head_norm: HeadNorm | None = None
    rotary: Rotary | None = None
    window: int | None = None  # how many of the last tokens it sees
    output_norm: Norm | None = None


class FeedForward(NamedTuple):
    norm: Norm
    inward: Linear
    outward: Linear
    activation: int
    gated: Linear | None = None  # what the activations multiply
    output_norm: Norm | None = None


class Layer(NamedTuple):
    attention: Attention
    feed_forward: FeedForward
    cross: Attention | None = None


class Sight(NamedTuple):
    """What rows attend to. See `kernels.attend`."""

    memory: list[ndarray]  # per layer
    slots: Ints
    views: Ints

    def within(self, window: int) -> Sight:
        starts, counts, positions = self.views.T
        hidden = np.maximum(counts - window, 0)
        return self._replace(views=np.column_stack([starts + hidden, counts - hidden, positions]))


@dataclass(frozen=True)
class Stack:
    embed: Embedding
    layers: list[Layer]
    heads: int
    shared_heads: int  # of keys and values
    head_size: int
    final_norm: Norm | None  # With none, norms come after their sublayers, not before.
    distance_bias: ndarray = field(default_factory=lambda: _NO_BIAS)

    def __call__(self, tokens: Ints, slots: Ints, sight: Sight, encoded: Sight | None = None) -> ndarray:
        """The tokens' final states. Their keys and values go to `slots` of the memory."""
        positions = sight.views[:, 2]
        x = self.embed(tokens, positions)
        angles = {
            rotary: [part[0].numpy() for part in rotary(torch.empty(0), torch.from_numpy(positions)[None])]
            for rotary in {layer.attention.rotary for layer in self.layers}
            if rotary
        }
        for index, (attention, feed_forward, cross) in enumerate(self.layers):
            projected = self._enter(attention, x)
            by_head = projected.reshape(len(x), -1, self.head_size)
            if attention.head_norm:
                kernels.normalise_heads(by_head, *attention.head_norm)
            if attention.rotary:
                kernels.rotate(by_head, self.heads + self.shared_heads, *angles[attention.rotary])
            kernels.remember(projected, slots, sight.memory[index])
            seen = sight.within(attention.window) if attention.window else sight
            self._leave(attention, self._attend(projected, seen, index, self.distance_bias, attention.scale), x)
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
        if sublayer.output_norm:
            output = sublayer.outward(inner, "normed")
            x += sublayer.output_norm(output, output)
        else:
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


class Opening(NamedTuple):
    """A prompt's first tokens, with their keys and values."""

    tokens: Ints
    memory: list[ndarray]  # per layer


@dataclass
class PackedModel:
    encoder: Stack | None
    decoder: Stack
    head: Head
    precision: str
    opening: Opening | None = None  # of the last call, since the next one's prompts often begin alike

    @property
    def memory_type(self) -> type:
        return np.float32 if self.precision == "fp32" else FP16

    @property
    def token_bytes(self) -> int:
        """The size of one token's keys and values."""
        stack = self.decoder
        return len(stack.layers) * stack.shared_heads * 2 * stack.head_size * np.dtype(self.memory_type).itemsize


_NO_BIAS: ndarray = np.zeros((1, 1), np.float32)
