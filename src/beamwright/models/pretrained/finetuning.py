"""Teaching a pretrained model to turn records into texts."""

from collections.abc import Sequence
from functools import partial
from typing import Any

import torch
from torch import Tensor, nn
from torch.nn.utils.rnn import pad_sequence

from beamwright.models.pretrained.linearise import Speller, linearise
from beamwright.records import Record, Row
from beamwright.training import Run, Schedule, fit

SCHEDULE = Schedule(epochs=2, batch_size=16, learning_rate=6e-4, bf16=True)
IGNORED = -100  # The label that transformers leaves out of the loss.
Example = tuple[list[int], list[int]]  # The tokens of a record and of one of its texts.


def record_tokens(model: Any, tokenizer: Any, speller: Speller, record: Record, originals: dict[str, str]) -> list[int]:
    text = speller.respell(linearise(record), originals) + ("" if model.config.is_encoder_decoder else "\n")
    return tokenizer(text, split_special_tokens=True, verbose=False).input_ids


def finetune(
    model: Any, tokenizer: Any, train: Sequence[Row], valid: Sequence[Row], schedule: Schedule, run: Run
) -> float:
    """Train `model` in place, and return its validation loss."""
    examples, valid_examples = _examples(model, tokenizer, train), _examples(model, tokenizer, valid)
    # Frozen embeddings keep the words that the training texts lack usable, and save a tenth of the work.
    model.get_input_embeddings().requires_grad_(False)
    model.get_output_embeddings().requires_grad_(False)
    if run.device == "cpu":  # The fused attention's backward pass is slow on short texts.
        for part in filter(lambda part: hasattr(part, "set_attn_implementation"), model.modules()):
            part.set_attn_implementation("eager")
    loss = partial(_loss, model)
    return fit("generator", model, loss, lambda _: examples, valid_examples, schedule, run, lambda e: len(e[0] + e[1]))


def _examples(model: Any, tokenizer: Any, rows: Sequence[Row]) -> list[Example]:
    speller, examples = Speller(tokenizer), []
    for row in rows:
        originals: dict[str, str] = {}
        source = record_tokens(model, tokenizer, speller, row.record, originals)
        for reference in row.references:
            text = speller.respell(reference, dict(originals))
            target = tokenizer(text, add_special_tokens=False, split_special_tokens=True, verbose=False).input_ids
            examples.append((source, [*target, tokenizer.eos_token_id]))
    return examples


def _loss(model: nn.Module, batch: list[Example]) -> Tensor:
    model.eval()  # Dropout is slow on a CPU, and so few epochs do not overfit.
    if not model.config.is_encoder_decoder:
        batch = [(source + target, [IGNORED] * len(source) + target) for source, target in batch]
    inputs, labels = (
        pad_sequence([torch.tensor(tokens) for tokens in side], True, IGNORED).to(model.device)
        for side in zip(*batch, strict=True)
    )
    return model(inputs.clamp(min=0), attention_mask=inputs != IGNORED, labels=labels, use_cache=False).loss
