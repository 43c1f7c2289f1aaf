"""A Hugging Face model and its tokenizer, as a source of search problems."""

import copy
import warnings
import zlib
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
import torch

from beamwright.errors import InputError
from beamwright.fitting import has_bf16
from beamwright.limits import MAX_PROMPT_TOKENS, MAX_TOKENS
from beamwright.models.pretrained import simd
from beamwright.models.pretrained.decoder import ROW_BUDGET, Path, PretrainedDecoder
from beamwright.models.pretrained.kernel_path import KernelPath
from beamwright.models.pretrained.loading import load_model, load_tokenizer
from beamwright.models.pretrained.packing import pack, pack_once
from beamwright.models.pretrained.plain_path import PlainPath, takes_padded_rows
from beamwright.models.pretrained.processing import Processing, each_alone
from beamwright.models.pretrained.slots import Slots, Tokens
from beamwright.models.pretrained.stack import PackedModel
from beamwright.models.pretrained.stopping import Stopping
from beamwright.search import FinishedPool, Plan, Problem

Prompt = str | list[dict[str, Any]]  # a text, or the messages of a chat
CAUSAL_HORIZON = 20  # Causal models seldom end a text, so their roll-outs stop early.
DEFAULT_TOKENS = 100
BATCH_INPUTS = 64
KERNEL_BATCH_INPUTS = 32  # More take memory and gain the kernels little.
BATCH_BYTES = 2**30
# Generation settings that would change transformers' text and not ours, with the values at which they do nothing.
UNSUPPORTED = {
    "guidance_scale": 1,
    "penalty_alpha": 0,
    "num_beam_groups": 1,
    "dola_layers": None,
    "constraints": None,
    "force_words_ids": None,
    "token_healing": False,
    "max_time": None,
}


@dataclass(frozen=True)
class Rules:
    """What one search may generate."""

    config: Any  # transformers' GenerationConfig, with its defaults filled in
    max_tokens: int
    stopping: Stopping
    max_length: int | None = None  # of a causal model's prompt and text together
    beam: bool = True
    processing: Processing | None = None  # in place of the config's

    def limit_after(self, prompt: Tokens, place: str) -> int:
        """How many tokens to generate at most."""
        if self.max_length and len(prompt) >= self.max_length:
            raise InputError.at(
                place, f"the input has {len(prompt):,} tokens, and this model ends its texts at {self.max_length:,}"
            )
        return min(self.max_tokens, self.max_length - len(prompt)) if self.max_length else self.max_tokens

    def following(self, plan: Plan) -> Rules:
        return replace(self, max_tokens=plan.max_tokens, beam=plan.method == "beam")

    def policy(self, length_exponent: float | None = None) -> FinishedPool:
        ends = len(self.stopping.end_tokens) + 4 * bool(self.stopping.stops)  # Many tokens may complete a stop string.
        exponent = self.config.length_penalty if length_exponent is None else length_exponent
        return FinishedPool(exponent, self.config.early_stopping, ends)


class Engine(NamedTuple):
    packed: PackedModel | None  # None if the model's own forward pass runs
    precision: str


class LanguageModel:
    def __init__(self, model: Any, tokenizer: Any, precision: str | None = None) -> None:
        """With no `precision`, the model keeps its own. The model itself is never changed."""
        if precision not in (None, "fp32", "bf16", "int8"):
            raise InputError(f"unknown precision {precision!r}: use fp32, bf16 or int8")
        if not model.can_generate():
            raise InputError(f"a {type(model).__name__} cannot generate: load it with a language-modelling head")
        self.model, self.tokenizer = model, tokenizer
        self.asked_precision = precision
        self.horizon = None if model.config.is_encoder_decoder else CAUSAL_HORIZON
        positions = getattr(model.config.get_text_config(), "max_position_embeddings", None) or 0
        self.context = positions if positions > 0 else min(tokenizer.model_max_length, MAX_PROMPT_TOKENS)

    @classmethod
    def load(cls, name: str, device: str, precision: str | None) -> LanguageModel:
        """A model that nobody will change, so one copy of its weights is enough. The default precision is fp32."""
        loaded = cls(load_model(name, "auto"), load_tokenizer(name), precision or "fp32")
        if device == "cpu" and (packed := pack(loaded.model, loaded._kernel_precision())):
            loaded.engine = loaded._warning_of(Engine(packed, packed.precision))
            # Packing has read every weight into memory. Mapped afresh, they stay on disk until they are saved again.
            for read, unread in zip(loaded.model.parameters(), load_model(name, "auto").parameters(), strict=True):
                read.data = unread.data
        else:
            loaded.model.to(device, torch.float32)
        return loaded

    @cached_property
    def engine(self) -> Engine:
        if packed := pack_once(self.model, self._kernel_precision()):
            return self._warning_of(Engine(packed, packed.precision))
        lowered = self._own_precision == "fp32" and self.asked_precision in ("bf16", "int8")
        precision = "bf16" if lowered and has_bf16(str(self.model.device)) else self._own_precision
        return self._warning_of(Engine(None, precision))

    @property
    def _own_precision(self) -> str:
        return {torch.float32: "fp32", torch.bfloat16: "bf16"}.get(self.model.dtype, "fp16")

    def _kernel_precision(self) -> str:
        wanted = self.asked_precision or self._own_precision
        # Without VNNI weights have a bit less, which changes a language model's choices too often.
        return wanted if {"int8": simd.HAS_VNNI, "bf16": simd.HAS_BF16}.get(wanted) else "fp32"

    def _warning_of(self, engine: Engine) -> Engine:
        if self.asked_precision not in (None, engine.precision):
            message = f"no {self.asked_precision} for this model on this processor; using {engine.precision}"
            warnings.warn(message, stacklevel=1)
        return engine

    def rules(
        self,
        max_tokens: int | None = None,
        stop: Sequence[str] = (),
        generation_config: Any = None,
        end_tokens: Sequence[int] | None = None,
        **changes: Any,
    ) -> Rules:
        """The model's generation config, with `changes`. With no `max_tokens`, its length holds up to our limit."""
        if changes:  # With one beam in the config, transformers would warn that settings for beams have no effect.
            changes["num_beams"] = 2
        config, unknown = self.model._prepare_generation_config(generation_config, **changes)
        if unknown:
            raise InputError(f"unknown generation setting {next(iter(unknown))!r}")
        for name, neutral in UNSUPPORTED.items():
            if getattr(config, name, None) not in (None, neutral):
                raise InputError(f"the generation setting {name!r} is not supported: set it to None")
        config.do_sample = False  # Otherwise its temperature and cut-offs would bend the probabilities.
        self.model._prepare_special_tokens(config)
        stops = [*_listed(stop), *_listed(config.stop_strings)]
        if not all(stops):
            raise InputError("a stop string is empty")
        stopping = Stopping(self.tokenizer, _listed(config.eos_token_id) if end_tokens is None else end_tokens, stops)
        own_length = getattr(generation_config, "max_length", None) or self.model.generation_config.max_length
        if max_tokens or not (config.max_new_tokens or own_length):
            return Rules(config, max_tokens or DEFAULT_TOKENS, stopping)
        if self.model.config.is_encoder_decoder:
            return Rules(config, min(config.max_new_tokens or own_length - 1, MAX_TOKENS, self.context), stopping)
        max_length = self.context + 1 if config.max_new_tokens else min(own_length, self.context + 1)
        return Rules(config, min(config.max_new_tokens or MAX_TOKENS, MAX_TOKENS), stopping, max_length)

    def tokens(self, prompt: Prompt, chat: bool = True, place: str = "") -> list[int]:
        """With `chat`, a text is the user's message to a model that has a chat template."""
        if not isinstance(prompt, str | list):
            raise InputError.at(place, f"a prompt is a string or a list of messages, not {prompt!r:.40}")
        if len(str(prompt)) > 100 * self.context:
            raise InputError.at(
                place, f"the prompt has {len(str(prompt)):,} characters; the model reads {self.context:,} tokens"
            )
        if isinstance(prompt, str) and not (chat and prompt and self.tokenizer.chat_template):
            tokens = self.tokenizer(prompt, verbose=False).input_ids
        elif self.tokenizer.chat_template:
            messages = [{"role": "user", "content": prompt}] if isinstance(prompt, str) else prompt
            text = self.tokenizer.apply_chat_template(messages, add_generation_prompt=True, tokenize=False)
            tokens = self.tokenizer(text, add_special_tokens=False, verbose=False).input_ids
        else:
            raise InputError.at(place, "this model has no chat template, so each prompt must be a string")
        openings = (self.model.generation_config.bos_token_id, self.tokenizer.bos_token_id, self.tokenizer.eos_token_id)
        return tokens or [token for token in openings if token is not None][:1]

    def room(self, tokens: Tokens) -> int:
        """How many tokens the model has positions for after this input."""
        if len(tokens) > self.context:
            return 0
        return self.context + (0 if self.model.config.is_encoder_decoder else 1 - len(tokens))

    def check(self, tokens: Tokens, max_tokens: int, place: str) -> None:
        if not 0 < len(tokens) <= self.context:
            raise InputError.at(place, f"the input has {len(tokens):,} tokens; the model reads 1 to {self.context:,}")
        if max(tokens) >= len(self.model.get_input_embeddings().weight):
            raise InputError.at(
                place, "a token is unknown to the model: do the tokenizer and the model belong together?"
            )
        if max_tokens > self.room(tokens):
            raise InputError.at(
                place,
                f"after this input of {len(tokens):,} tokens the model has room for {self.room(tokens):,} more, not "
                f"{max_tokens:,}: shorten the input or lower the maximum number of tokens",
            )

    def batch_size(self, held: int) -> int:
        """How many inputs to search at a time, if each holds about this many tokens in the cache."""
        layers = getattr(self.model.config.get_text_config(decoder=True), "num_hidden_layers", 1)
        width, packed = self.model.get_input_embeddings().weight.shape[1], self.engine.packed
        token_bytes = packed.token_bytes if packed else 8 * layers * width
        return max(1, min(KERNEL_BATCH_INPUTS if packed else BATCH_INPUTS, BATCH_BYTES // (held * token_bytes)))

    def batches(self, tokens: Mapping[int, Tokens], plan: Plan) -> Iterator[list[int]]:
        """The inputs' numbers, in batches of like length."""
        rollouts = plan.width**2 * (plan.steering.horizon or plan.max_tokens // 2) if plan.steering else 0
        order = sorted(tokens, key=lambda index: -len(tokens[index]))
        while order:
            size = self.batch_size(len(tokens[order[0]]) + plan.width * plan.max_tokens + rollouts)
            yield order[:size]
            del order[:size]

    def problem(
        self, inputs: Sequence[Any], tokens: Sequence[Tokens], rules: Rules, openings: Sequence[Tokens] = ()
    ) -> Problem:
        """`openings` are what an encoder-decoder's texts start with, if more than its start token."""
        prefixes, sources = tokens, tokens[:0]
        if self.model.config.is_encoder_decoder:
            prefixes, sources = openings or [[int(rules.config._decoder_start_token_tensor)]] * len(tokens), tokens
        packed, precision = self.engine
        share = not sources and bool(packed or takes_padded_rows(self.model))
        slots = Slots(prefixes, min(2 * ROW_BUDGET, 256 * len(tokens)), share)
        path: Path = KernelPath(packed, slots, sources) if packed else PlainPath(self.model, precision, slots, sources)
        processing = rules.processing or self._processing(rules, tokens, prefixes)
        decoder = PretrainedDecoder(path, slots, rules.stopping, processing, rules.beam)
        seeds = [zlib.crc32(np.array(prompt, np.int64).tobytes()) for prompt in tokens]
        return Problem(
            decoder,
            inputs,
            seeds,
            lambda _, generated: rules.stopping.text(generated),
            lambda _, text: self.spell(text),
        )

    def spell(self, text: str) -> list[int]:
        """The tokens that write a piece of text. Some tokenizers drop or double a space at the very start."""
        before = "a" if text.startswith(" ") else ""
        side = "text_target" if hasattr(self.tokenizer, "spm_target") else "text"  # Marian cuts each language its way.
        given = {side: [before, before + text], "add_special_tokens": False, "split_special_tokens": True}
        pieces = self.tokenizer(**given).input_ids
        return pieces[1][len(pieces[0]) :]

    def _processing(self, rules: Rules, tokens: Sequence[Tokens], prefixes: Sequence[Tokens]) -> Processing | None:
        """transformers' own processors for the generation config."""
        config, device, processors = copy.copy(rules.config), self.model.device, []
        for source, prefix in zip(tokens, prefixes, strict=True):
            config.max_length = len(prefix) + rules.max_tokens
            if config.min_new_tokens is not None:
                config.min_length = len(prefix) + config.min_new_tokens
            given = torch.tensor([source], device=device)
            processors.append(self.model._get_logits_processor(config, len(prefix), given, device=device))
        if not any(processors):
            return None
        return each_alone(processors, [torch.tensor(prefix, device=device) for prefix in prefixes])


def _listed(values: Any) -> list:
    return [] if values is None else [values] if isinstance(values, str | int) else list(values)
