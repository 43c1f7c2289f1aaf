"""The path for any architecture and device: the model's own forward pass, over transformers' caches."""

import inspect
from collections.abc import Container, Sequence
from typing import Any

import numpy as np
import torch
from torch import Tensor
from torch.nn.utils.rnn import pad_sequence
from transformers import DynamicCache, EncoderDecoderCache
from transformers.modeling_outputs import BaseModelOutput

from beamwright.errors import InputError
from beamwright.models.pretrained.slots import Slots, Tokens, common_length
from beamwright.search import Flags, Floats, Ints


class PlainPath:
    """Each token's keys and values are kept once, and gathered for each call.

    A model with any other kind of state, such as a recurrent one, reads its whole prefix again at each step.
    """

    vocabulary: int | None = None

    def __init__(self, model: Any, precision: str, slots: Slots, sources: Sequence[Tokens]) -> None:
        self._model, self._slots, self._sources = model, slots, sources
        self._autocast = precision == "bf16" and model.dtype == torch.float32
        self._accepted = _accepted(model)
        self._cached, self._padded = _keeps_only_keys_and_values(model), takes_padded_rows(model)
        self._opening = 0  # how many tokens all prompts begin with
        self._memory: list[Tensor] = []  # keys and values by turns, each [slots, heads, size]
        self._cross: list[Tensor] = []  # likewise, each [inputs, heads, tokens, size]

    def read_prompts(self) -> None:
        if not (self._cached or self._sources):
            _refuse_placeholder_readers(self._model)
        if self._sources:
            tokens = pad_sequence([torch.tensor(source) for source in self._sources], True, -1).to(self._model.device)
            self._mask = (tokens >= 0).long()
            with self._precision():
                self._encoded = self._model.get_encoder()(input_ids=tokens.clamp(min=0), attention_mask=self._mask)[0]
        elif self._padded and len(self._slots.prefix_ends) > 1:
            prompts = [row[row >= 0] for row in self._slots.lineage(self._slots.prefix_ends)]
            self._opening = min(common_length(prompts[0], other) for other in prompts[1:])
            if self._opening:
                self._forward(prompts[0][self._opening - 1 : self._opening], self._opening, cached=True)

    def logits(self, rows: Ints, unshifted: bool) -> Tensor:
        slots = self._slots
        lengths, cached = slots.position[rows] + 1, self._cached & ~self._outgrew_angles(rows)
        # A call takes rows that are all cached or not, and of one length unless the model can be told their positions.
        kinds = np.column_stack([cached, lengths * (not self._padded)])
        groups = [np.flatnonzero((kinds == kind).all(1)) for kind in np.unique(kinds, axis=0)]
        unread = np.where(cached, np.where(slots.depth(rows) > 0, 1, lengths - self._opening), lengths)
        logits = torch.cat([self._forward(rows[at], unread[at].max(), bool(cached[at[0]])) for at in groups]).float()
        return logits if len(groups) == 1 else logits[self._tensor(np.concatenate(groups).argsort())]

    def _outgrew_angles(self, rows: Ints) -> Flags:
        """Phi-3 changes its rotary angles at some length, and then drops the keys that it made before."""
        slots, length = self._slots, getattr(self._model.config, "original_max_position_embeddings", np.inf)
        return (slots.prefix_lengths[slots.source[rows]] <= length) & (slots.position[rows] >= length)

    def likeliest(self, scores: Tensor, width: int, softmax: bool) -> tuple[Ints, Floats]:
        if width > scores.shape[1]:
            scores = torch.nn.functional.pad(scores, (0, width - scores.shape[1]), value=-np.inf)
        best, tokens = scores.topk(width)
        return tokens.cpu().numpy(), (best - scores.logsumexp(1, keepdim=True) if softmax else best).cpu().numpy()

    def _forward(self, rows: Ints, unread: int, cached: bool) -> Tensor:
        """Read the last `unread` tokens of each row. The cache has the earlier ones."""
        slots, lineage = self._slots, self._slots.lineage(rows)
        new, past = lineage[:, -unread:], self._tensor(lineage[:, :-unread].clip(min=0))
        sources, prompting = self._tensor(slots.source[rows]), slots.depth(rows[0]) <= 0
        arguments: dict[str, Any] = {"use_cache": cached, "input_ids": self._tensor(slots.token[new])}
        if "logits_to_keep" in self._accepted:
            arguments["logits_to_keep"] = 1
        if self._padded:
            arguments.update(attention_mask=self._tensor(lineage >= 0).long())
            arguments.update(position_ids=self._tensor(slots.position[new] * (new >= 0)))
        if self._sources:
            arguments.update(decoder_input_ids=arguments.pop("input_ids"), attention_mask=self._mask[sources])
            arguments.update(encoder_outputs=BaseModelOutput(self._encoded[sources]))
        if cached:
            # A cache that knows the config drops what slides out of a window, but all of a prompt must be kept.
            config = None if prompting else self._model.config
            own = _cache([kept[past].transpose(1, 2) for kept in self._memory] if past.numel() else [], config)
            cross = _cache([] if prompting else [kept[sources] for kept in self._cross], None)
            arguments["cache"] = EncoderDecoderCache(own, cross) if self._sources else own
        with self._precision():
            logits = self._model(**arguments).logits[:, -1]
        if cached:
            real = self._tensor(new >= 0)
            fresh = [part[:, :, -unread:].transpose(1, 2)[real] for part in _parts(own)]
            _write(self._memory, slots.capacity, self._tensor(new[new >= 0]), fresh)
            if prompting:
                _write(self._cross, len(self._sources), sources, _parts(cross))
        return logits

    def _precision(self) -> torch.autocast:
        return torch.autocast(self._model.device.type, torch.bfloat16, self._autocast)

    def _tensor(self, array: np.ndarray) -> Tensor:
        return torch.from_numpy(array).to(self._model.device)


def takes_padded_rows(model: Any) -> bool:
    """Whether a token's keys and values are the same whatever else is in the call, so that prompts can share them."""
    causal = not model.config.is_encoder_decoder and "position_ids" in _accepted(model)
    return causal and _keeps_only_keys_and_values(model) and not angles_depend_on_length(model)


def angles_depend_on_length(model: Any) -> bool:
    """Such a model sets its rotary angles by the longest text in a call."""
    kinds = str([getattr(module, "rope_type", "") for module in model.modules()])
    return "dynamic" in kinds or "longrope" in kinds


def _refuse_placeholder_readers(model: Any) -> None:
    """XLNet and XLM predict a token that `generate` puts after the text, and read the text in both directions."""
    tokens = torch.zeros(1, 2, dtype=torch.long, device=model.device)
    if model.prepare_inputs_for_generation(tokens)["input_ids"].shape != tokens.shape:
        raise InputError(f"a {type(model).__name__} does not read from left to right, so it cannot be searched")


def _accepted(model: Any) -> Container[str]:
    return inspect.signature(type(model).forward).parameters


def _keeps_only_keys_and_values(model: Any) -> bool:
    stateful = getattr(model, "_is_stateful", False) or not model._supports_default_dynamic_cache()
    if stateful or "cache" not in _accepted(model):
        return False
    kinds = {type(layer).__name__ for layer in DynamicCache(config=model.config).layers}
    return kinds <= {"DynamicLayer", "DynamicSlidingWindowLayer"}


def _cache(parts: list[Tensor], config: Any) -> DynamicCache:
    return DynamicCache(zip(parts[::2], parts[1::2], strict=True), config=config)


def _parts(cache: Any) -> list[Tensor]:
    return [part for layer in cache.layers if layer.keys is not None for part in (layer.keys, layer.values)]


def _write(store: list[Tensor], capacity: int, places: Tensor, parts: list[Tensor]) -> None:
    """Put the parts' rows at `places` of the store, which first grows to `capacity`."""
    if not store:
        store += [part[:0] for part in parts]
    for index, part in enumerate(parts):
        if missing := capacity - len(store[index]):
            store[index] = torch.cat([store[index], part.new_zeros(missing, *part.shape[1:])])
        store[index][places.to(part.device)] = part
