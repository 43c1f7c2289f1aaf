"""Teaching a pretrained model to turn records into texts."""

from collections.abc import Sequence
from functools import partial
from typing import Any

import torch
from torch import Tensor
from torch.nn.utils.rnn import pad_sequence

from beamwright.errors import InputError
from beamwright.fitting import Run, Schedule, fit
from beamwright.models.pretrained.linearise import Speller, linearise
from beamwright.models.pretrained.model import LanguageModel
from beamwright.text.learning import Pair

IGNORED = -100  # The label that transformers leaves out of the loss.
MOST_UNSPELLABLE = 0.01  # of the texts' words, apart from those that come from their records
Example = tuple[list[int], list[int]]  # The tokens of a record and of one of its texts.


def schedule_for(model: LanguageModel, texts: int, epochs: int | None) -> Schedule:
    rate = 6e-4 if "t5" in model.model.config.model_type else 1e-4  # T5's weights are far larger than others'.
    return Schedule(epochs or max(2, min(10, 4000 // texts)), 16, rate, bf16=True)


def record_tokens(model: LanguageModel, linearised: str) -> list[int]:
    text = linearised if model.model.config.is_encoder_decoder else linearised + "\n"
    return model.tokenizer(text, split_special_tokens=True, verbose=False).input_ids


def finetune(model: LanguageModel, pairs: Sequence[Pair], valid: Sequence[Pair], schedule: Schedule, run: Run) -> int:
    """Train the model in place, and return the number of tokens in the longest text."""
    network, examples = model.model, _examples(model, pairs)
    # Frozen embeddings keep the words that the training texts lack usable, and save a tenth of the work.
    network.get_input_embeddings().requires_grad_(False)
    network.get_output_embeddings().requires_grad_(False)
    if run.device == "cpu":  # The fused attention's backward pass is slow on short texts.
        for part in filter(lambda part: hasattr(part, "set_attn_implementation"), network.modules()):
            part.set_attn_implementation("eager")
    loss = partial(_loss, network)
    fit("generator", network, loss, lambda _: examples, _examples(model, valid), schedule, run, _length)
    # The base's rules, such as no repeated n-grams, were for another task.
    start = network.generation_config.decoder_start_token_id
    tokens = {name: getattr(model.tokenizer, name) for name in ("bos_token_id", "eos_token_id", "pad_token_id")}
    network.generation_config = type(network.generation_config)(decoder_start_token_id=start, **tokens)
    return max(len(target) for _, target in examples)


def _examples(model: LanguageModel, pairs: Sequence[Pair]) -> list[Example]:
    tokenizer, examples = model.tokenizer, []
    speller, lost, words = Speller(tokenizer), list[str](), 0
    for record, text in pairs:
        source = record_tokens(model, speller.respell(linearise(record), copied := dict[str, str]()))
        respelled = speller.respell(text, changed := dict(copied))
        target = tokenizer(respelled, add_special_tokens=False, split_special_tokens=True, verbose=False).input_ids
        model.check(source, len(target) + 2, f"{record!s:.40}...")
        examples.append((source, [*target, tokenizer.eos_token_id]))
        lost += list(changed.values())[len(copied) :]
        words += len(text.split())
    if len(lost) > MOST_UNSPELLABLE * words:
        raise InputError(f"this base model cannot spell the texts' words, such as '{lost[0]}': use a multilingual one")
    return examples


def _length(example: Example) -> int:
    return len(example[0]) + len(example[1])


def _loss(network: Any, batch: list[Example]) -> Tensor:
    network.eval()  # Dropout is slow on a CPU, and so few epochs do not overfit.
    if not network.config.is_encoder_decoder:
        batch = [(source + target, [IGNORED] * len(source) + target) for source, target in batch]
    inputs, labels = (
        pad_sequence([torch.tensor(tokens) for tokens in side], True, IGNORED).to(network.device)
        for side in zip(*batch, strict=True)
    )
    return network(inputs.clamp(min=0), attention_mask=inputs != IGNORED, labels=labels, use_cache=False).loss
