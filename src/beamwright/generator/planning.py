"""From options to a search plan."""

import inspect
from collections.abc import Callable, Mapping, Sequence
from typing import TYPE_CHECKING, Any

from beamwright.checking.protocol import Checker, fact_ranker
from beamwright.errors import InputError
from beamwright.generator.options import Options
from beamwright.generator.voice import Voice
from beamwright.rankers.consensus import SAMPLE_WIDTH, breaking_ties, sampled_consensus
from beamwright.rankers.kinds import TRAINED
from beamwright.search import Judge, Plan, Policy, Ranker, Steering, text_ranker
from beamwright.search.ranking import demote_below_mean, demote_quartile, penalise, total_order
from beamwright.text.schema import Frame

if TYPE_CHECKING:
    from beamwright.rankers.trained import TrainedRanker


def choose_ranker(
    options: Options, voice: Voice, checker: Checker, trained: Mapping[str, TrainedRanker], frames: Sequence[Frame]
) -> Ranker | None:
    match options.ranker:
        case "none":
            return None
        case "facts":
            facts, flaws = fact_ranker(checker, frames, voice.words), voice.flaws()
            return (lambda pools: facts(pools) - flaws(pools)) if flaws else facts
        case "slots" if options.keywords:
            from beamwright.metrics.slot_errors import SlotKeywords  # The metrics are slow to import.
            from beamwright.rankers.slots import slot_error_ranker

            return slot_error_ranker(SlotKeywords.read(options.keywords), voice.template)
        case "slots":
            raise InputError("the ranker 'slots' needs a keyword file, and a model that writes placeholders")
        case str(name) if name in trained:
            return trained[name].ranker(frames)
        case str(name) if name in TRAINED:
            raise InputError(f"this model has no {name} ranker: train one with 'beamwright train-ranker'")
        case str(name):
            raise InputError(f"unknown ranker '{name}'")
        case function:
            return as_ranker(function)


def as_ranker(function: Callable[..., Any]) -> Ranker:
    """A function of one argument takes pools; one of two takes a record and a text."""
    parameters = inspect.signature(function).parameters.values()
    return text_ranker(function) if sum(p.default is p.empty for p in parameters) == 2 else function


def make_plan(
    options: Options, ranker: Ranker | None, policy: Policy, max_tokens: int, learned: Ranker | None = None
) -> Plan:
    consensus = sampled_consensus(options.samples) if options.samples else learned
    orders = {"total": total_order, "quartile": demote_quartile, "threshold": demote_below_mean}
    judge = Judge(ranker, orders.get(options.order, penalise(options.penalty)))
    final = Judge(breaking_ties(ranker, consensus)) if consensus else judge
    steering = Steering(frozenset(options.steps), judge, options.horizon, options.keep_rollouts)
    return Plan(
        "beam" if options.search == "steered" else options.search,
        options.beam,
        options.max_tokens or max_tokens,
        policy,
        steering if options.search == "steered" else None,
        options.margin,
        options.overgenerate,
        options.queue_limit,
        options.top_p,
        final if options.final and final.ranker else None,
        SAMPLE_WIDTH if options.samples else 1,
    )


def rows_per_record(options: Options, max_tokens: int) -> int:
    """A rough count of the model's rows that one record costs, for sizing batches."""
    length = min(options.max_tokens or max_tokens, max_tokens) // 2 + 1
    rollouts = len(options.steps) * options.beam**2 * min(options.horizon or length, length) // 3
    searching = {
        "greedy": length,
        "beam": options.beam * length,
        "steered": options.beam * length + rollouts,
    }.get(options.search, options.overgenerate * length // 2)
    return searching + options.samples * length // 2
