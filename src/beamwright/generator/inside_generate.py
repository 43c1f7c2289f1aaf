"""Beamwright's search as a decoding method of transformers' `generate`."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import Any

import torch
from torch import Tensor

from beamwright.errors import InputError, import_extra
from beamwright.generator.prompts import EVERY, TextRanker, request
from beamwright.limits import MAX_TOKENS
from beamwright.models.pretrained.model import LanguageModel
from beamwright.models.pretrained.processing import as_one_batch
from beamwright.rankers.coverage import PromptPhrases
from beamwright.search import Hypothesis, Judge

transformers = import_extra("transformers", "hf")


def custom_generate(
    tokenizer: Any,
    ranker: TextRanker | Judge | None = None,
    *,
    require: PromptPhrases = (),
    avoid: PromptPhrases = (),
    stop: str | Sequence[str] = (),
    every: int = EVERY,
    horizon: int | None = None,
    margin: float | None = None,
    precision: str | None = None,
) -> Callable[..., Any]:
    """`steer` as a value for `model.generate(..., custom_generate=...)`. The ranker's prompt is the decoded input."""

    def decode(
        model: Any,
        input_ids: Tensor,
        logits_processor: Any,
        stopping_criteria: list,
        generation_config: Any,
        inputs_tensor: Tensor,
        **model_kwargs: Any,
    ) -> Any:
        config, language_model = generation_config, LanguageModel(model, tokenizer, precision)
        _refuse_unsupported(config, inputs_tensor, logits_processor, model_kwargs)
        copies = len(input_ids) // len(inputs_tensor)  # `generate` has repeated each input for each beam.
        given, mask = input_ids[::copies], model_kwargs.get("attention_mask")
        mask = torch.ones_like(inputs_tensor) if mask is None else mask[::copies]
        tokens = [row[real.bool()].tolist() for row, real in zip(inputs_tensor, mask, strict=True)]
        max_length, end_tokens = _stopping(config, stopping_criteria)
        max_tokens = max_length - given.shape[1]
        if config.max_new_tokens and config.max_new_tokens == model.generation_config.max_new_tokens:
            max_tokens = min(max_tokens, MAX_TOKENS)  # The caller did not ask for so many.
        for number, prompt in enumerate(tokens, 1):
            language_model.check(prompt, max_tokens, f"input {number}")

        options = {"max_tokens": max_tokens, "n_best": config.num_return_sequences}
        asked = request(ranker, require, avoid, every, config.num_beams, horizon=horizon, margin=margin, **options)
        rules = language_model.rules(max_tokens, stop, config, end_tokens)
        plan = asked.plan(language_model, rules)
        processing = as_one_batch(logits_processor, input_ids, copies, _padding(config)) if logits_processor else None
        rules = replace(rules.following(plan), processing=processing)
        prompts = tokenizer.decode(tokens, skip_special_tokens=True)
        problem = language_model.problem(prompts, tokens, rules, given.tolist())
        return _as_generate_returns(model, config, given, asked.best(problem, plan))

    return decode


def _refuse_unsupported(config: Any, inputs: Tensor, processors: list, model_kwargs: dict[str, Any]) -> None:
    if config.do_sample:
        raise InputError("custom_generate searches, and does not sample: pass do_sample=False")
    if any(isinstance(processor, transformers.PrefixConstrainedLogitsProcessor) for processor in processors):
        raise InputError("custom_generate does not take prefix_allowed_tokens_fn: use a logits processor")
    if inputs.is_floating_point() or (inputs < 0).any():
        raise InputError("custom_generate takes token ids and their mask, not features or encoder outputs")
    tensors = {name: value for name, value in model_kwargs.items() if isinstance(value, Tensor)}
    mask = tensors.pop("attention_mask", None)
    for name, value in tensors.items():
        if not _is_usual(name, value, torch.ones_like(value) if mask is None else mask):
            raise InputError(f"custom_generate takes token ids and their mask, not {name}")


def _is_usual(name: str, value: Tensor, mask: Tensor) -> bool:
    """Whether the model would compute the same without this argument."""
    if name == "position_ids":
        return bool(((value == mask.cumsum(-1) - 1) | (mask == 0)).all())
    return name == "decoder_attention_mask" and bool(value.all())


def _stopping(config: Any, criteria: list) -> tuple[int, list[int]]:
    """The length and the end tokens. A caller's criteria have taken the place of the config's."""
    lengths, end_tokens = [config.max_length] if config.num_beams > 1 else [], []
    for criterion in criteria:
        if type(criterion) is transformers.MaxLengthCriteria:
            lengths.append(criterion.max_length)
        elif type(criterion) is transformers.EosTokenCriteria:
            end_tokens += criterion.eos_token_id.flatten().tolist()
        else:
            raise InputError(f"custom_generate takes stop strings (stop=...), but no {type(criterion).__name__}")
    return min(lengths), end_tokens


def _padding(config: Any) -> int:
    return 0 if config._pad_token_tensor is None else int(config._pad_token_tensor)


def _as_generate_returns(model: Any, config: Any, given: Tensor, found: list[list[Hypothesis]]) -> Any:
    count = config.num_return_sequences
    chosen = [(best + best[-1:] * count)[rank] for best in found for rank in range(count)]
    rows = [given.new_tensor(each.tokens) for each in chosen]
    generated = torch.nn.utils.rnn.pad_sequence(rows, True, _padding(config))
    sequences = torch.hstack([given.repeat_interleave(count, 0), generated])
    if not config.return_dict_in_generate:
        return sequences
    side = "EncoderDecoder" if model.config.is_encoder_decoder else "DecoderOnly"
    output = getattr(transformers.generation, f"GenerateBeam{side}Output")
    return output(sequences=sequences, sequences_scores=torch.tensor([each.score for each in chosen]))
