"""The fast path: a packed network at work on one batch, on a CPU."""

from collections.abc import Sequence

import numba
import numpy as np
import torch
from numpy import ndarray
from torch import Tensor

from beamwright.models.pretrained import kernels
from beamwright.models.pretrained.linear import aligned
from beamwright.models.pretrained.simd import FP16
from beamwright.models.pretrained.slots import Slots, Tokens, layout
from beamwright.models.pretrained.stack import Network, Sight, Stack
from beamwright.search import Floats, Ints

PREFILL_ROWS = 2 * kernels.ROW_BLOCK  # More would fall out of the cache between layers.


class Tuned:
    def __init__(self, network: Network, precision: str, slots: Slots, sources: Sequence[Tokens]) -> None:
        self._network, self._slots, self._sources = network, slots, sources
        self.vocabulary: int | None = network.head.linear.outputs
        self._memory_type = np.float32 if precision == "fp32" else FP16
        self._memory = [self._empty(network.decoder, slots.capacity) for _ in network.decoder.layers]
        self._encoded: Sight | None = None  # with a view for each input

    def read_prompts(self) -> None:
        """Fill the memory for all but the last token of each prefix."""
        numba.set_num_threads(min(torch.get_num_threads(), numba.config.NUMBA_NUM_THREADS))  # type: ignore[attr-defined]
        if self._network.encoder:
            self._encode(self._network.encoder)
        slots = self._slots
        every = np.arange(slots.prefix_ends[-1] + 1)
        unread = np.delete(every, slots.prefix_ends)
        for start in range(0, len(unread), PREFILL_ROWS):
            rows = unread[start : start + PREFILL_ROWS]
            self._decode(rows, every, rows - slots.position[rows])

    def logits(self, rows: Ints, unshifted: bool) -> Tensor:
        """[rows, vocabulary and padding], valid until the next call."""
        if self._memory[0].shape[1] < self._slots.capacity:
            for layer, old in enumerate(self._memory):
                self._memory[layer] = self._empty(self._network.decoder, self._slots.capacity)
                self._memory[layer][:, : old.shape[1]] = old
        lineage = self._slots.lineage(rows)
        starts = np.arange(1, len(rows) + 1) * lineage.shape[1] - self._slots.position[rows] - 1
        return torch.from_numpy(self._network.head(self._decode(rows, lineage.ravel(), starts), unshifted))

    def likeliest(self, scores: Tensor, width: int, softmax: bool) -> tuple[Ints, Floats]:
        tokens, best = np.empty((len(scores), width), np.int64), np.empty((len(scores), width), np.float32)
        kernels.likeliest(scores.numpy(), softmax, tokens, best)
        return tokens, best

    def _decode(self, rows: Ints, seen: Ints, starts: Ints) -> ndarray:
        positions, encoded = self._slots.position[rows], self._encoded
        sight = Sight(self._memory, seen, np.column_stack([starts, positions + 1, positions]))
        if encoded:
            encoded = encoded._replace(views=encoded.views[self._slots.source[rows]])
        return self._network.decoder(self._slots.token[rows], rows, sight, encoded)

    def _encode(self, encoder: Stack) -> None:
        decoder, lengths = self._network.decoder, np.array([len(source) for source in self._sources])
        (text, positions), tokens = layout(lengths), np.concatenate(self._sources).astype(np.int64)
        every, starts = np.arange(len(tokens)), lengths.cumsum() - lengths
        memory = [self._empty(decoder, len(tokens)) for _ in decoder.layers]
        # Whole inputs go together. No layer reads another's keys, so one memory serves them all.
        for rows in np.split(every, np.flatnonzero(np.diff(starts[text] // PREFILL_ROWS)) + 1):
            local, shared = rows - rows[0], [self._empty(encoder, len(rows))] * len(encoder.layers)
            views = np.column_stack([local - positions[rows], lengths[text[rows]], positions[rows]])
            states = encoder(tokens[rows], local, Sight(shared, local, views))
            for layer, kept in zip(decoder.layers, memory, strict=True):
                assert layer.cross and layer.cross.encoded
                kernels.remember(layer.cross.encoded(states, "inner"), rows, kept)
        self._encoded = Sight(memory, every, np.column_stack([starts, lengths, 0 * starts]))

    def _empty(self, stack: Stack, capacity: int) -> ndarray:
        return aligned((stack.shared_heads, capacity, 2, stack.head_size), self._memory_type)
