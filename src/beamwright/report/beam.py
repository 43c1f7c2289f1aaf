"""A beam search as strips of a tree, each ending where the search was steered."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from beamwright.generator.options import Options
from beamwright.report.prefixes import Prefixes
from beamwright.report.reasons import Scored, why_behind
from beamwright.search import BeamStep

STRIP_STEPS = 8
MOST_HYPOTHESES = 12  # drawn at one step, beside the winner
MOST_ROLLOUTS = 30  # listed at one step, beside the winner


class Twig(NamedTuple):
    word: str  # "" for a finished text that only keeps its place
    log_prob: float
    parent: int | None  # its place in the column before, if it is drawn there
    winning: bool


class Column(NamedTuple):
    step: int
    twigs: list[Twig]


class Rollout(NamedTuple):
    fate: str  # winner, kept, finished or dropped
    parts: tuple[str, str, str]  # the hypothesis, the token that is proposed, and the roll-out
    scored: Scored
    likeliest: int  # the candidate's place, from 1, had the search not been steered
    reason: str  # why the hypothesis left the beam, if it did


class Strip(NamedTuple):
    columns: list[Column]  # The first repeats the last of the strip before.
    rollouts: list[Rollout]
    unlisted: int


def own_steps(trace: Sequence[BeamStep], source: int) -> Iterator[BeamStep]:
    """The trace of one input, with 1-dimensional arrays."""
    for step, sources, candidates, kept, rollouts, judged in trace:
        for at in np.flatnonzero(sources == source):
            steering = (None, None) if rollouts is None or judged is None else (rollouts[at], judged[at])
            yield BeamStep(step, sources[at : at + 1], candidates[at], kept[at], *steering)


def strips(prefixes: Prefixes, steps: Sequence[BeamStep], options: Options) -> Iterator[Strip]:
    before = [prefixes.root]
    columns = [Column(-1, [Twig("start", 0.0, None, True)])]
    for step in steps:
        nodes = [
            node for at, node in enumerate(_fates(prefixes, step)) if at < MOST_HYPOTHESES or node in prefixes.winning
        ]
        columns.append(Column(step.step, [_twig(prefixes, node, before) for node in nodes]))
        before = nodes
        if step.rollouts is not None or len(columns) > STRIP_STEPS or step is steps[-1]:
            yield Strip(columns, *_rollouts(prefixes, step, options))
            columns = columns[-1:]


def _fates(prefixes: Prefixes, step: BeamStep) -> dict[int, str]:
    """The candidates that were not dropped. Some policies move a finished text out of the beam."""
    kept, done = set(step.kept.tolist()), prefixes.tree.done
    return {
        node: "kept" if node in kept else "finished"
        for at, node in enumerate(prefixes.possible(step.candidates))
        if node in kept or (at < len(step.kept) and done[node])
    }


def _twig(prefixes: Prefixes, node: int, before: list[int]) -> Twig:
    parent = node if node in before else prefixes.parent(node)
    return Twig(
        "" if parent == node else prefixes.word(node),
        float(prefixes.tree.log_prob[node]),
        before.index(parent) if parent in before else None,
        node in prefixes.winning,
    )


def _rollouts(prefixes: Prefixes, step: BeamStep, options: Options) -> tuple[list[Rollout], int]:
    if step.rollouts is None or step.judged is None:
        return [], 0
    real = np.flatnonzero(prefixes.tree.log_prob[step.rollouts] > -np.inf)
    listed = real[(real < MOST_ROLLOUTS) | (step.rollouts[real] == prefixes.winner)]
    likelihood = prefixes.voice.policy(options.length_exponent).score(prefixes.tree, step.candidates)
    places = np.argsort(-likelihood, kind="stable").argsort() + 1
    steering = options.model_copy(update={"consensus": 0})  # It has a say only in the final choice.
    fates, rows, last_kept = _fates(prefixes, step), [], None
    for at, whole in zip(listed, prefixes.checked(step.rollouts[listed].tolist()), strict=True):
        node, leaf = int(step.candidates[at]), int(step.rollouts[at])
        scored, fate = Scored(whole, float(step.judged[at]), whole.log_prob), fates.get(node, "dropped")
        if fate != "dropped":
            last_kept = scored
        reason = why_behind(scored, last_kept, steering) if last_kept and fate == "dropped" else ""
        won = prefixes.text(leaf) == prefixes.text(prefixes.winner) and not whole.cut
        parts = prefixes.around(node, leaf, whole.text)
        rows.append(Rollout("winner" if won else fate, parts, scored, int(places[at]), reason))
    return rows, len(real) - len(listed)
