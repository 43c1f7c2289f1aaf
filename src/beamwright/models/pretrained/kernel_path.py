"""The fast path: a packed model at work on one batch, in our own kernels on a CPU."""

from collections.abc import Sequence

import numpy as np
import torch
from numpy import ndarray
from torch import Tensor

from beamwright.models.pretrained import kernels
from beamwright.models.pretrained.linear import aligned
from beamwright.models.pretrained.slots import Slots, Tokens, common_length, layout
from beamwright.models.pretrained.stack import Opening, PackedModel, Sight, Stack
from beamwright.search import Floats, Ints

PREFILL_ROWS = kernels.ROW_BLOCK  # More would fall out of the cache between layers.
KEPT_TOKENS = 4096  # of a prompt, whose keys and values wait for the next call


class KernelPath:
    def __init__(self, model: PackedModel, slots: Slots, sources: Sequence[Tokens]) -> None:
        self._model, self._slots, self._sources = model, slots, sources
        self.vocabulary: int | None = model.head.linear.outputs
        self._memory = [self._empty(model.decoder, slots.capacity) for _ in model.decoder.layers]
        self._encoded: Sight | None = None  # with a view for each input

    def read_prompts(self) -> None:
        """Fill the memory for all but the last token of each prefix."""
        slots, encoder = self._slots, self._model.encoder
        # The first prefix fills the first slots, so what the others share with it lies there.
        first = slots.token[: min(slots.prefix_ends[0], KEPT_TOKENS)]
        if encoder:
            self._encode(encoder)
        recalled = self._recall(first)
        seen, starts = self._lineages(slots.prefix_ends)
        unread = np.delete(np.arange(slots.prefix_ends[-1] + 1), slots.prefix_ends)[recalled:]
        for start in range(0, len(unread), PREFILL_ROWS):
            rows = unread[start : start + PREFILL_ROWS]
            self._decode(rows, seen, starts[slots.source[rows]])
        if not encoder and recalled < len(first):
            self._model.opening = Opening(first.copy(), [layer[:, : len(first)].copy() for layer in self._memory])

    def logits(self, rows: Ints, unshifted: bool) -> Tensor:
        """[rows, vocabulary and padding], valid until the next call."""
        if self._memory[0].shape[1] < self._slots.capacity:
            for layer, old in enumerate(self._memory):
                self._memory[layer] = self._empty(self._model.decoder, self._slots.capacity)
                self._memory[layer][:, : old.shape[1]] = old
        return torch.from_numpy(self._model.head(self._decode(rows, *self._lineages(rows)), unshifted))

    def likeliest(self, scores: Tensor, width: int, softmax: bool) -> tuple[Ints, Floats]:
        tokens, best = np.empty((len(scores), width), np.int64), np.empty((len(scores), width), np.float32)
        kernels.likeliest(scores.numpy(), softmax, tokens, best)
        return tokens, best

    def _recall(self, tokens: Ints) -> int:
        """Fill the first slots from an earlier call, as far as its prompt began with these tokens."""
        if (opening := self._model.opening) is None:
            return 0
        count = common_length(opening.tokens, tokens)
        for layer, kept in zip(self._memory, opening.memory, strict=True):
            layer[:, :count] = kept[:, :count]
        return count

    def _lineages(self, rows: Ints) -> tuple[Ints, Ints]:
        """The slots of the rows' prefixes in one array, and where each prefix starts in it."""
        lineage = self._slots.lineage(rows)
        return lineage.ravel(), np.arange(1, len(rows) + 1) * lineage.shape[1] - self._slots.position[rows] - 1

    def _decode(self, rows: Ints, seen: Ints, starts: Ints) -> ndarray:
        positions, encoded = self._slots.position[rows], self._encoded
        sight = Sight(self._memory, seen, np.column_stack([starts, positions + 1, positions]))
        if encoded:
            encoded = encoded._replace(views=encoded.views[self._slots.source[rows]])
        return self._model.decoder(self._slots.token[rows], rows, sight, encoded)

    def _encode(self, encoder: Stack) -> None:
        decoder, lengths = self._model.decoder, np.array([len(source) for source in self._sources])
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
        return aligned((stack.shared_heads, capacity, 2, stack.head_size), self._model.memory_type)
