"""From options to a search plan."""

import inspect
from collections.abc import Callable
from typing import Any

from beamwright.generator.options import Options
from beamwright.rankers.consensus import SAMPLE_WIDTH, breaking_ties, sampled_consensus
from beamwright.search import Judge, Plan, Policy, Ranker, Steering, text_ranker
from beamwright.search.ranking import demote_below_mean, demote_quartile, penalise, total_order


def as_ranker(function: Callable[..., Any]) -> Ranker:
    """A function of one argument takes pools; one of two takes a record and a text."""
    parameters = inspect.signature(function).parameters.values()
    return text_ranker(function) if sum(p.default is p.empty for p in parameters) == 2 else function


def make_plan(
    options: Options, ranker: Ranker | None, policy: Policy, max_tokens: int, forecast: Ranker | None = None
) -> Plan:
    consensus = sampled_consensus(options.samples) if options.samples else forecast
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
