"""Steering a Hugging Face model that is already loaded."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

from beamwright.errors import InputError
from beamwright.generator.constraints import Phrases, constrained
from beamwright.generator.generator import Generator
from beamwright.generator.options import Options, resolve
from beamwright.generator.planning import make_plan
from beamwright.limits import MAX_TOKENS
from beamwright.models.pretrained.model import LanguageModel, Prompt, Rules
from beamwright.rankers.coverage import PromptPhrases, phrases_for, unrepetitive
from beamwright.search import Hypothesis, Judge, Plan, Problem, search, text_ranker

TextRanker = Callable[[Any, str], float]
EVERY = 5
REQUIRING_HORIZON = 2  # Required phrases widen the beam, so each candidate gets less of a roll-out.
REQUIRING_EXPONENT = 0.5  # At 1, a text runs on to spread the cost of its phrases over more tokens.


class Completion(NamedTuple):
    text: str
    best: list[Hypothesis]  # the `n_best` texts, with their tokens and scores


@dataclass(frozen=True)
class Request:
    """How to search for the texts of any prompts."""

    options: Options
    ranker: TextRanker | Judge | None
    require: PromptPhrases = ()
    avoid: PromptPhrases = ()

    def plan(self, model: LanguageModel, rules: Rules) -> Plan:
        options, ranker = self.options, self.ranker
        if options.horizon is None:
            options = options.model_copy(update={"horizon": REQUIRING_HORIZON if self.require else model.horizon})
        policy = rules.policy(options.length_exponent)
        if not isinstance(ranker, Judge):
            return make_plan(options, ranker and text_ranker(ranker), policy, rules.max_tokens)
        plan = make_plan(options, None, policy, rules.max_tokens)
        return replace(plan, steering=plan.steering and replace(plan.steering, judge=ranker), final=ranker)

    def best(self, problem: Problem, plan: Plan) -> list[list[Hypothesis]]:
        phrases = [Phrases(phrases_for(self.require, one), phrases_for(self.avoid, one)) for one in problem.inputs]
        problem = replace(problem, seeds=[own + (self.options.seed << 32) for own in problem.seeds])
        found = search(constrained(problem, phrases), plan).best(self.options.n_best)
        for prompt, own, best in zip(problem.inputs, phrases, found, strict=True):
            if not best and own.required:
                raise InputError(
                    f"no text of {plan.max_tokens} tokens can hold the required phrases for {prompt!r:.60}: "
                    "allow more tokens, or see that no stop string or generation setting forbids them"
                )
            if not best:
                raise InputError(f"the settings forbid every text for {prompt!r:.60}")
        return found


def request(
    ranker: TextRanker | Judge | None,
    require: PromptPhrases = (),
    avoid: PromptPhrases = (),
    every: int = EVERY,
    beam: int = 3,
    **given: Any,
) -> Request:
    """The request that `steer`'s arguments make. Like transformers, it searches greedily at a beam of 1."""
    if not 1 <= every <= MAX_TOKENS:
        raise InputError(f"the option 'every' must be from 1 to {MAX_TOKENS:,}, not {every}")
    options = resolve({"beam": beam, "steps": _steps(every), **given}, {})
    method = "steered" if ranker else "beam" if beam > 1 or require else "greedy"
    return Request(options.model_copy(update={"search": method}), ranker, require, avoid)


def steer(
    model: Any,
    tokenizer: Any,
    prompts: Prompt | Sequence[Prompt],
    ranker: TextRanker | Judge | None = None,
    *,
    require: PromptPhrases = (),
    avoid: PromptPhrases = (),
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
    transformers' beam search, or its greedy search at a beam of 1. Every text holds the phrases of `require` and none
    of `avoid`. Further keywords change the generation config.
    """
    if twice := {"num_beams": "beam", "num_return_sequences": "n_best", "max_length": "max_tokens"}.keys() & generation:
        raise InputError(f"use beam, n_best and max_tokens, not {twice.pop()}")
    if generation.get("do_sample"):
        raise InputError("steer searches, and does not sample: leave do_sample out")
    one = isinstance(prompts, str) or (len(prompts) and isinstance(next(iter(prompts)), dict))
    inputs: list[Any] = [prompts] if one else list(prompts)
    max_tokens = generation.get("max_new_tokens") if max_tokens is None else max_tokens
    given = {"max_tokens": max_tokens, "horizon": horizon, "margin": margin, "n_best": n_best}
    asked = request(ranker, require, avoid, every, beam, **given)
    language_model = LanguageModel(model, tokenizer, precision)
    if require:
        generation.setdefault("length_penalty", REQUIRING_EXPONENT)
    rules = language_model.rules(asked.options.max_tokens, stop, **generation)
    return completions(language_model, rules, asked, inputs, chat=chat)


def complete(
    generator: Generator,
    prompts: Sequence[str],
    places: Sequence[str],
    require: Sequence[str],
    stop: Sequence[str],
    given: Mapping[str, Any],
) -> list[Completion]:
    """`steer` under the command's options. Its ranker 'facts' wants no repetition."""
    model = generator.voice.language_model()
    defaults = {"steps": _steps(EVERY), "fallback": False, "length_exponent": REQUIRING_EXPONENT if require else None}
    options = resolve(given, defaults)
    if options.fallback or options.greedy_first or options.checker or options.ranker not in ("facts", "none"):
        raise InputError(
            "prompts take the ranker facts or none, and no --checker, --fallback, --greedy-first or --effort fast"
        )
    if options.variety or options.max_chars:
        raise InputError("--variety and --max-chars go with records, not with --prompts")
    asked = Request(options, unrepetitive(require) if options.ranker == "facts" else None, require, options.avoid)
    return completions(model, model.rules(options.max_tokens, stop), asked, prompts, places)


def _steps(every: int) -> range:
    return range(every - 1, MAX_TOKENS, every)


def completions(
    model: LanguageModel,
    rules: Rules,
    asked: Request,
    prompts: Sequence[Prompt],
    places: Sequence[str] = (),
    chat: bool = True,
) -> list[Completion]:
    """`places` name the prompts in errors."""
    places = places or [f"prompt {number + 1}" for number in range(len(prompts))]
    tokens = [model.tokens(prompt, chat, place) for prompt, place in zip(prompts, places, strict=True)]
    by_limit: dict[int, dict[int, list[int]]] = {}
    for at, (own, place) in enumerate(zip(tokens, places, strict=True)):
        limit = rules.limit_after(own, place)
        model.check(own, limit, place)
        by_limit.setdefault(limit, {})[at] = own
    found: dict[int, list[Hypothesis]] = {}
    for limit, alike in by_limit.items():
        plan = asked.plan(model, replace(rules, max_tokens=limit))
        for batch in model.batches(alike, plan):
            problem = model.problem([prompts[at] for at in batch], [tokens[at] for at in batch], rules.following(plan))
            found.update(zip(batch, asked.best(problem, plan), strict=True))
    return [Completion(found[at][0].text, found[at]) for at in range(len(prompts))]
