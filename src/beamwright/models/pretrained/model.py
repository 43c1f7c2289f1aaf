"""A Hugging Face model and its tokenizer, as a source of search problems."""

import copy
import warnings
import zlib
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import torch

from beamwright.errors import InputError
from beamwright.limits import MAX_PROMPT_TOKENS
from beamwright.models.pretrained import simd
from beamwright.models.pretrained.decoder import ROW_BUDGET, Path, PretrainedDecoder, Processor
from beamwright.models.pretrained.families import tuned_network
from beamwright.models.pretrained.plain import Plain
from beamwright.models.pretrained.slots import Slots, Tokens
from beamwright.models.pretrained.stopping import Stopping
from beamwright.models.pretrained.tuned import Tuned
from beamwright.search import FinishedPool, Problem
from beamwright.training import has_bf16

Prompt = str | list[dict[str, Any]]  # a text, or the messages of a chat
BATCH_INPUTS = 64
BATCH_TOKENS = 8192


@dataclass(frozen=True)
class Rules:
    """What one search may generate."""

    config: Any  # transformers' GenerationConfig, with its defaults filled in
    max_tokens: int
    stopping: Stopping
    beam: bool = True
    processors: Sequence[Processor] = ()  # the user's own

    @property
    def policy(self) -> FinishedPool:
        ends = len(self.stopping.end_tokens) + 4 * bool(self.stopping.stops)  # Many tokens may complete a stop string.
        return FinishedPool(self.config.length_penalty, self.config.early_stopping, ends)


class LanguageModel:
    def __init__(self, model: Any, tokenizer: Any, precision: str | None = None) -> None:
        """With no `precision`, the model keeps its own. The model itself is never changed."""
        if precision not in (None, "fp32", "bf16", "int8"):
            raise InputError(f"unknown precision {precision!r}: use fp32, bf16 or int8")
        if not model.can_generate():
            raise InputError(f"a {type(model).__name__} cannot generate: load it with a language-modelling head")
        self.model, self.tokenizer = model, tokenizer
        wanted = precision or ("bf16" if model.dtype == torch.bfloat16 else "fp32")
        self.precision = wanted if {"int8": simd.HAS_INT8, "bf16": simd.HAS_BF16}.get(wanted) else "fp32"
        self.network = tuned_network(model, self.precision)
        if not self.network:
            self.precision = "bf16" if wanted != "fp32" and has_bf16(model.device.type) else "fp32"
        if precision and self.precision != precision:
            warnings.warn(f"no {precision} for this model on this processor; using {self.precision}", stacklevel=2)
        positions = getattr(model.config.get_text_config(), "max_position_embeddings", None) or 0
        self.context = positions if positions > 0 else min(tokenizer.model_max_length, MAX_PROMPT_TOKENS)

    def rules(
        self, max_tokens: int | None = None, stop: Sequence[str] = (), beam: bool = True, **changes: Any
    ) -> Rules:
        """The model's generation config, with `changes`."""
        config, unknown = self.model._prepare_generation_config(changes.pop("generation_config", None), **changes)
        if unknown:
            raise InputError(f"unknown generation setting {next(iter(unknown))!r}")
        config.do_sample = False  # Otherwise its temperature and cut-offs would bend the probabilities.
        self.model._prepare_special_tokens(config)
        own_length = self.model.config.is_encoder_decoder and self.model.generation_config.max_length
        max_tokens = max_tokens or config.max_new_tokens or (own_length or 101) - 1
        stops = [*_listed(stop), *_listed(config.stop_strings)]
        if not all(stops):
            raise InputError("a stop string is empty")
        return Rules(config, max_tokens, Stopping(self.tokenizer, _listed(config.eos_token_id), stops), beam)

    def tokens(self, prompt: Prompt, chat: bool = True) -> list[int]:
        """With `chat`, a text is the user's message to a model that has a chat template."""
        if len(str(prompt)) > 100 * self.context:
            raise InputError(f"the prompt has {len(str(prompt)):,} characters; the model reads {self.context:,} tokens")
        if isinstance(prompt, str) and not (chat and prompt and self.tokenizer.chat_template):
            tokens = self.tokenizer(prompt, verbose=False).input_ids
        elif self.tokenizer.chat_template:
            messages = [{"role": "user", "content": prompt}] if isinstance(prompt, str) else prompt
            text = self.tokenizer.apply_chat_template(messages, add_generation_prompt=True, tokenize=False)
            tokens = self.tokenizer(text, add_special_tokens=False, verbose=False).input_ids
        else:
            raise InputError("this model has no chat template, so each prompt must be a string")
        openings = (self.model.generation_config.bos_token_id, self.tokenizer.bos_token_id, self.tokenizer.eos_token_id)
        return tokens or [token for token in openings if token is not None][:1]

    def check(self, tokens: Tokens, max_tokens: int) -> None:
        """Refuse what the model has no positions for."""
        if not 0 < len(tokens) <= self.context:
            raise InputError(f"the input has {len(tokens):,} tokens; the model reads 1 to {self.context:,}")
        room = self.context + (0 if self.model.config.is_encoder_decoder else 1 - len(tokens))
        if max_tokens > room:
            raise InputError(
                f"the model has room for {room:,} tokens after this input of {len(tokens):,}, not for {max_tokens:,}: "
                "shorten the input or lower the maximum number of tokens"
            )

    def problem(
        self, inputs: Sequence[Any], tokens: Sequence[Tokens], rules: Rules, openings: Sequence[Tokens] = ()
    ) -> Problem:
        """`openings` are what an encoder-decoder's texts start with, if more than its start token."""
        prefixes, sources = tokens, tokens[:0]
        if self.model.config.is_encoder_decoder:
            prefixes, sources = openings or [[int(rules.config._decoder_start_token_tensor)]] * len(tokens), tokens
        slots = Slots(prefixes, spare=min(2 * ROW_BUDGET, 256 * len(tokens)))
        path: Path
        if self.network:
            path = Tuned(self.network, self.precision, slots, sources)
        else:
            path = Plain(self.model, self.precision, slots, sources)
        processors = [self.processors(rules, *pair) for pair in zip(tokens, map(len, prefixes), strict=True)]
        decoder = PretrainedDecoder(path, slots, rules.stopping, processors if any(processors) else [], rules.beam)
        seeds = [zlib.crc32(np.array(prompt, np.int64).tobytes()) for prompt in tokens]
        return Problem(decoder, inputs, seeds, lambda _, generated: rules.stopping.text(generated))

    def processors(self, rules: Rules, tokens: Tokens, prefix_length: int) -> Any:
        """transformers' own, built for one input so that its neighbours' padding does not count."""
        config, device = copy.copy(rules.config), self.model.device
        config.max_length = prefix_length + rules.max_tokens
        source = torch.tensor([tokens], device=device)
        return self.model._get_logits_processor(config, prefix_length, source, None, list(rules.processors), device)


def batches(tokens: Sequence[Tokens]) -> Iterator[list[int]]:
    """The inputs' indices, in batches of like length."""
    batch: list[int] = []
    for index in sorted(range(len(tokens)), key=lambda index: len(tokens[index])):
        if len(batch) >= min(BATCH_INPUTS, max(BATCH_TOKENS // len(tokens[index]), 1)):
            yield batch
            batch = []
        batch.append(index)
    if batch:
        yield batch


def _listed(values: Any) -> list:
    return [] if values is None else [values] if isinstance(values, str | int) else list(values)
