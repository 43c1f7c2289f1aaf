"""Steering a Hugging Face model that is already loaded."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import torch
from torch import Tensor

from beamwright.errors import InputError, import_extra
from beamwright.generator.generator import Generator
from beamwright.generator.options import resolve
from beamwright.generator.planning import make_plan
from beamwright.generator.pretrained_voice import PretrainedVoice
from beamwright.limits import MAX_BEAM, MAX_TOKENS
from beamwright.models.pretrained.model import LanguageModel, Prompt, Rules
from beamwright.rankers.coverage import covering
from beamwright.search import Hypothesis, Judge, Plan, Problem, Steering, search, text_ranker

transformers = import_extra("transformers", "hf")
TextRanker = Callable[[Any, str], float]
EVERY = 5


class Completion(NamedTuple):
    text: str
    best: list[Hypothesis]  # the `n_best` texts, with their tokens and scores


@dataclass(frozen=True)
class Lookahead:
    ranker: TextRanker | Judge | None
    every: int
    horizon: int | None
    margin: float | None

    def plan(self, model: LanguageModel, rules: Rules, beam: int) -> Plan:
        limits = {"beam": (beam, MAX_BEAM), "max_tokens": (rules.max_tokens, MAX_TOKENS)}
        limits |= {"every": (self.every, MAX_TOKENS), "horizon": (self.horizon or 1, MAX_TOKENS)}
        for name, (value, limit) in limits.items():
            if not 1 <= value <= limit:
                raise InputError(f"{name} must be from 1 to {limit:,}, not {value}")
        if self.margin is not None and not self.margin > 0:
            raise InputError(f"margin must be above 0, not {self.margin}")
        plan = Plan("beam" if rules.beam else "greedy", beam, rules.max_tokens, rules.policy(), margin=self.margin)
        if self.ranker is None:
            return plan
        judge = self.ranker if isinstance(self.ranker, Judge) else Judge(text_ranker(self.ranker))
        steps = range(self.every - 1, rules.max_tokens, self.every)
        return replace(plan, steering=Steering(steps, judge, self.horizon or model.horizon), final=judge)


def steer(
    model: Any,
    tokenizer: Any,
    prompts: Prompt | Sequence[Prompt],
    ranker: TextRanker | Judge | None = None,
    *,
    beam: int = 3,
    max_tokens: int | None = None,
    stop: str | Sequence[str] = (),
    every: int = EVERY,
    horizon: int | None = None,
    margin: float | None = None,
    n_best: int = 1,
    precision: str | None = None,
    chat: bool = True,
    **generation: Any,
) -> list[Completion]:
    """One completion per prompt, steered towards texts for which `ranker(prompt, text)` is high.

    Once in `every` tokens, each candidate is rolled out for `horizon` tokens and judged. With no ranker this is
    transformers' beam search, or its greedy search at a beam of 1. Further keywords change the generation config.
    """
    if twice := {"num_beams": "beam", "num_return_sequences": "n_best", "max_length": "max_tokens"}.keys() & generation:
        raise InputError(f"use beam, n_best and max_tokens, not {twice.pop()}")
    if generation.get("do_sample"):
        raise InputError("steer searches, and does not sample: leave do_sample out")
    if n_best < 1:
        raise InputError(f"n_best must be at least 1, not {n_best}")
    one = isinstance(prompts, str) or (len(prompts) and isinstance(next(iter(prompts)), dict))
    inputs: list[Any] = [prompts] if one else list(prompts)
    language_model = LanguageModel(model, tokenizer, precision)
    rules = language_model.rules(max_tokens, stop, beam > 1 or ranker is not None, **generation)
    plan = Lookahead(ranker, every, horizon, margin).plan(language_model, rules, beam)
    places = [f"prompt {number + 1}" for number in range(len(inputs))]
    return _completions(language_model, inputs, places, rules, plan, n_best, chat)


def complete(
    generator: Generator,
    prompts: Sequence[str],
    places: Sequence[str],
    require: Sequence[str],
    stop: Sequence[str],
    given: dict[str, Any],
) -> list[Completion]:
    """`steer` under the command's options. Its ranker 'facts' wants the required phrases and no repetition."""
    if not isinstance(generator.voice, PretrainedVoice):
        raise InputError("prompts need a Hugging Face model: name one with --model")
    model = generator.voice.model
    rules = model.rules(given.get("max_tokens"), stop)
    options = resolve(
        given, {"steps": range(EVERY - 1, rules.max_tokens, EVERY), "horizon": model.horizon, "fallback": False}
    )
    if options.fallback or options.greedy_first or options.ranker not in ("facts", "none"):
        raise InputError("prompts take the ranker facts or none, and no --fallback, --greedy-first or --effort fast")
    if require and options.ranker == "none":
        raise InputError("--require has no effect without the ranker 'facts'")
    ranker = text_ranker(covering(require)) if options.ranker == "facts" else None
    plan = make_plan(options, ranker, rules.policy(options.length_exponent), rules.max_tokens)
    return _completions(model, prompts, places, rules.following(plan), plan, options.n_best, seed=options.seed)


def _completions(
    model: LanguageModel,
    prompts: Sequence[Prompt],
    places: Sequence[str],
    rules: Rules,
    plan: Plan,
    count: int,
    chat: bool = True,
    seed: int = 0,
) -> list[Completion]:
    tokens = []
    for prompt, place in zip(prompts, places, strict=True):
        tokens.append(model.tokens(prompt, chat, place))
        model.check(tokens[-1], rules.max_tokens, place)
    found: dict[int, list[Hypothesis]] = {}
    for batch in model.batches(tokens, plan):
        problem = model.problem([prompts[at] for at in batch], [tokens[at] for at in batch], rules)
        problem = replace(problem, seeds=[own + (seed << 32) for own in problem.seeds])
        found.update(zip(batch, _best(problem, plan, count), strict=True))
    return [Completion(found[at][0].text, found[at]) for at in range(len(prompts))]


def custom_generate(
    tokenizer: Any,
    ranker: TextRanker | Judge | None = None,
    *,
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
        logits_processor: list,
        stopping_criteria: list,
        generation_config: Any,
        inputs_tensor: Tensor,
        **model_kwargs: Any,
    ) -> Any:
        config, language_model = generation_config, LanguageModel(model, tokenizer, precision)
        _refuse_unsupported(inputs_tensor, logits_processor, stopping_criteria, model_kwargs)
        copies = len(input_ids) // len(inputs_tensor)  # `generate` has repeated each input for each beam.
        given, mask = input_ids[::copies], model_kwargs.get("attention_mask")
        mask = torch.ones_like(inputs_tensor) if mask is None else mask[::copies]
        tokens = [row[real.bool()].tolist() for row, real in zip(inputs_tensor, mask, strict=True)]
        max_tokens, beam = config.max_length - given.shape[1], config.num_beams
        for number, prompt in enumerate(tokens, 1):
            language_model.check(prompt, max_tokens, f"input {number}")
        built_in = set(
            map(type, model._get_logits_processor(config, given.shape[1], inputs_tensor, device=model.device))
        )
        rules = language_model.rules(max_tokens, stop, beam > 1 or ranker is not None, generation_config=config)
        if config.min_new_tokens:
            rules.config.min_length = 0  # `generate` has made it from the padded length.
        rules = replace(rules, processors=[own for own in logits_processor if type(own) not in built_in])
        prompts = tokenizer.decode(tokens, skip_special_tokens=True)
        problem = language_model.problem(prompts, tokens, rules, given.tolist())
        plan = Lookahead(ranker, every, horizon, margin).plan(language_model, rules, beam)
        return _as_generate_returns(model, config, given, _best(problem, plan, config.num_return_sequences))

    return decode


def _best(problem: Problem, plan: Plan, count: int) -> list[list[Hypothesis]]:
    found = search(problem, plan).best(count)
    if not all(found):
        raise InputError(f"the generation settings forbid every text for {problem.inputs[found.index([])]!r:.60}")
    return found


def _refuse_unsupported(inputs: Tensor, processors: list, criteria: list, model_kwargs: dict[str, Any]) -> None:
    known = (transformers.MaxLengthCriteria, transformers.EosTokenCriteria)
    if not all(isinstance(criterion, known) for criterion in criteria):
        raise InputError("custom_generate takes stop strings (stop=...), but no other stopping criteria")
    if any(isinstance(processor, transformers.PrefixConstrainedLogitsProcessor) for processor in processors):
        raise InputError("custom_generate does not take prefix_allowed_tokens_fn: use a logits processor")
    understood = {"attention_mask", "position_ids", "decoder_attention_mask"}
    others = [name for name, value in model_kwargs.items() if isinstance(value, Tensor) and name not in understood]
    if inputs.is_floating_point() or others:
        raise InputError(f"custom_generate takes token ids and their mask, not {(others or ['features'])[0]}")


def _as_generate_returns(model: Any, config: Any, given: Tensor, found: list[list[Hypothesis]]) -> Any:
    count = config.num_return_sequences
    chosen = [(best + best[-1:] * count)[rank] for best in found for rank in range(count)]
    padding = 0 if config._pad_token_tensor is None else int(config._pad_token_tensor)
    generated = torch.nn.utils.rnn.pad_sequence([given.new_tensor(each.tokens) for each in chosen], True, padding)
    sequences = torch.hstack([given.repeat_interleave(count, 0), generated])
    if not config.return_dict_in_generate:
        return sequences
    side = "EncoderDecoder" if model.config.is_encoder_decoder else "DecoderOnly"
    output = getattr(transformers.generation, f"GenerateBeam{side}Output")
    return output(sequences=sequences, sequences_scores=torch.tensor([each.score for each in chosen]))
