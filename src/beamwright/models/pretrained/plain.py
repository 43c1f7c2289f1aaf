"""The path for any architecture and device: the model's own forward pass, over transformers' caches."""

import inspect
from collections.abc import Sequence
from typing import Any

import numpy as np
import torch
from torch import Tensor
from torch.nn.utils.rnn import pad_sequence
from transformers import DynamicCache, EncoderDecoderCache

from beamwright.models.pretrained.slots import Slots, Tokens
from beamwright.search import Floats, Ints


class Plain:
    """Each token's keys and values are kept once, and gathered for each call.

    A model with any other kind of state, such as a recurrent one, reads its whole prefix again at each step.
    """

    vocabulary: int | None = None

    def __init__(self, model: Any, precision: str, slots: Slots, sources: Sequence[Tokens]) -> None:
        self._model, self._slots, self._sources = model, slots, sources
        self._autocast = precision == "bf16" and model.dtype == torch.float32
        self._accepted = inspect.signature(type(model).forward).parameters
        self._cached = "cache" in self._accepted and _keeps_only_keys_and_values(model)
        self._memory: list[Tensor] = []  # keys and values by turns, each [slots, heads, size]
        self._cross: list[Tensor] = []  # likewise, each [inputs, heads, tokens, size]

    def read_prompts(self) -> None:
        if self._sources:
            tokens = pad_sequence([torch.tensor(source) for source in self._sources], True, -1).to(self._model.device)
            self._mask = (tokens >= 0).long()
            with self._precision():
                self._encoded = self._model.get_encoder()(input_ids=tokens.clamp(min=0), attention_mask=self._mask)[0]

    def logits(self, rows: Ints, unshifted: bool) -> Tensor:
        # Rows of unlike length can share a call only if the model can be told their positions.
        padded = "position_ids" in self._accepted and self._cached and not self._sources
        lengths = self._slots.position[rows] * (not padded)
        groups = [np.flatnonzero(lengths == length) for length in np.unique(lengths)]
        logits = torch.cat([self._forward(rows[group], padded) for group in groups]).float()
        return logits if len(groups) == 1 else logits[self._tensor(np.concatenate(groups).argsort())]

    def likeliest(self, scores: Tensor, width: int, softmax: bool) -> tuple[Ints, Floats]:
        if width > scores.shape[1]:
            scores = torch.nn.functional.pad(scores, (0, width - scores.shape[1]), value=-np.inf)
        best, tokens = scores.topk(width)
        return tokens.cpu().numpy(), (best - scores.logsumexp(1, keepdim=True) if softmax else best).cpu().numpy()

    def _forward(self, rows: Ints, padded: bool) -> Tensor:
        slots, lineage = self._slots, self._slots.lineage(rows)
        first = rows[0] <= slots.prefix_ends[-1]
        new = lineage if first or not self._cached else lineage[:, -1:]
        tokens, sources = self._tensor(slots.token[new]), self._tensor(slots.source[rows])
        arguments: dict[str, Any] = {"use_cache": self._cached, "input_ids": tokens}
        if "logits_to_keep" in self._accepted:
            arguments["logits_to_keep"] = 1
        if padded:
            arguments.update(attention_mask=self._tensor(lineage >= 0).long())
            arguments.update(position_ids=self._tensor(slots.position[new] * (new >= 0)))
        if self._sources:
            arguments.update(decoder_input_ids=arguments.pop("input_ids"), attention_mask=self._mask[sources])
            arguments.update(encoder_outputs=(self._encoded[sources],))
        if self._cached:
            past = self._tensor(lineage[:, :-1].clip(min=0))
            own = _cache([] if first else [kept[past].transpose(1, 2) for kept in self._memory])
            cross = _cache([] if first else [kept[sources] for kept in self._cross])
            arguments["cache"] = EncoderDecoderCache(own, cross) if self._sources else own
        with self._precision():
            logits = self._model(**arguments).logits[:, -1]
        if self._cached:
            real = self._tensor(new >= 0)
            fresh = [part[:, :, -new.shape[1] :].transpose(1, 2)[real] for part in _parts(own)]
            _write(self._memory, slots.capacity, self._tensor(new[new >= 0]), fresh)
            if first:
                _write(self._cross, len(self._sources), sources, _parts(cross))
        return logits

    def _precision(self) -> torch.autocast:
        return torch.autocast(self._model.device.type, torch.bfloat16, self._autocast)

    def _tensor(self, array: np.ndarray) -> Tensor:
        return torch.from_numpy(array).to(self._model.device)


def _keeps_only_keys_and_values(model: Any) -> bool:
    if getattr(model, "_is_stateful", False) or not model._supports_default_dynamic_cache():
        return False
    kinds = {type(layer).__name__ for layer in DynamicCache(config=model.config).layers}
    return kinds <= {"DynamicLayer", "DynamicSlidingWindowLayer"}


def _cache(parts: list[Tensor]) -> DynamicCache:
    return DynamicCache(zip(parts[::2], parts[1::2], strict=True))


def _parts(cache: Any) -> list[Tensor]:
    return [part for layer in cache.layers for part in (layer.keys, layer.values)]


def _write(store: list[Tensor], capacity: int, places: Tensor, parts: list[Tensor]) -> None:
    """Put the parts' rows at `places` of the store, which first grows to `capacity`."""
    if not store:
        store += [part[:0] for part in parts]
    for index, part in enumerate(parts):
        if missing := capacity - len(store[index]):
            store[index] = torch.cat([store[index], part.new_zeros(missing, *part.shape[1:])])
        store[index][places.to(part.device)] = part
