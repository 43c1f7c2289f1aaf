"""Constraints on what a text holds, kept by offering search only the tokens that they allow."""

from collections.abc import Sequence
from itertools import islice
from typing import NamedTuple

import numpy as np

from beamwright.search.protocol import Constraint, Decoder, Ints, Step

WANTED_WIDTH = 8  # children of a node that are kept for the tokens its constraint wants
SPARE_WIDTH = 16  # further likely tokens, to stand in for forbidden ones


class _Prefix(NamedTuple):
    constraint: Constraint
    room: int  # how many more tokens it may have


class _Child(NamedTuple):
    column: int  # in the model's step
    need: int
    prefix: _Prefix


class ConstrainedDecoder:
    """A decoder whose texts can end only if they meet their inputs' constraints.

    Each row offers its likeliest allowed tokens. Up to `wanted_width` of its columns go to tokens that the constraint
    wants, however unlikely; those need a `ScoringDecoder`.
    """

    def __init__(self, decoder: Decoder, constraints: Sequence[Constraint], max_tokens: int, wanted_width: int) -> None:
        self._decoder, self._wanted_width = decoder, wanted_width
        self._roots = [_Prefix(constraint, max_tokens) for constraint in constraints]
        self.row_budget = decoder.row_budget
        # A model may give one row to several prefixes, so search gets rows of ours.
        self._model_rows: list[int] = []
        self._offered: dict[int, dict[int, _Prefix]] = {}  # our row -> token -> the prefix that it makes

    def start(self, width: int) -> Step:
        step = self._decoder.start(self._asked(width), *self._wanted(self._roots))
        return self._filtered(step, self._roots, width)

    def step(self, rows: Ints, tokens: Ints, width: int) -> Step:
        prefixes = [self._offered[row][token] for row, token in zip(rows.tolist(), tokens.tolist(), strict=True)]
        step = self._decoder.step(self._of_model(rows), tokens, self._asked(width), *self._wanted(prefixes))
        return self._filtered(step, prefixes, width)

    def release(self, rows: Ints) -> None:
        self._decoder.release(self._of_model(rows))
        for row in rows.tolist():
            del self._offered[row]

    def _of_model(self, rows: Ints) -> Ints:
        return np.array([self._model_rows[row] for row in rows.tolist()], np.int64)

    def _asked(self, width: int) -> int:
        return width - self._wanted_width + SPARE_WIDTH

    def _wanted(self, prefixes: Sequence[_Prefix]) -> tuple[Ints, ...]:
        """The further argument of a `ScoringDecoder`, if any prefix wants a token."""
        lists = [prefix.constraint.wanted for prefix in prefixes]
        if not (longest := max(map(len, lists))):
            return ()
        return (np.array([[*wanted, *[0] * (longest - len(wanted))] for wanted in lists]),)

    def _filtered(self, step: Step, prefixes: Sequence[_Prefix], width: int) -> Step:
        rows = np.arange(len(prefixes)) + len(self._model_rows)
        self._model_rows += step.rows.tolist()
        columns, needs = np.zeros((2, len(rows), width), np.int64)
        offered = np.zeros((len(rows), width), bool)
        choices = zip(prefixes, step.tokens.tolist(), step.log_probs.tolist(), step.ends.tolist(), strict=True)
        for at, (prefix, tokens, log_probs, ends) in enumerate(choices):
            children = self._children(prefix, tokens, log_probs, ends, width)
            self._offered[int(rows[at])] = {tokens[child.column]: child.prefix for child in children}
            columns[at, : len(children)] = [child.column for child in children]
            needs[at, : len(children)] = [child.need for child in children]
            offered[at, : len(children)] = True
        return step._replace(
            rows=rows,
            tokens=np.take_along_axis(step.tokens, columns, 1),
            log_probs=np.where(offered, np.take_along_axis(step.log_probs, columns, 1), -np.inf),
            ends=np.take_along_axis(step.ends, columns, 1),
            needs=needs,
        )

    def _children(
        self, prefix: _Prefix, tokens: list[int], log_probs: list[float], ends: list[bool], width: int
    ) -> list[_Child]:
        """One row's allowed children, likeliest first."""

        def allowed(column: int) -> _Child | None:
            after = prefix.constraint.after(tokens[column]) if log_probs[column] > -np.inf else None
            if after is None:
                return None
            if ends[column] or prefix.room == 1:
                return _Child(column, 0, _Prefix(after, 0)) if after.met else None
            return _Child(column, after.need, _Prefix(after, prefix.room - 1)) if after.need < prefix.room else None

        asked = self._asked(width)
        likeliest = list(islice(filter(None, map(allowed, range(asked))), width - self._wanted_width))
        taken = {tokens[child.column] for child in likeliest}
        others = [at for at in range(asked, asked + len(prefix.constraint.wanted)) if tokens[at] not in taken]
        wanted = sorted(filter(None, map(allowed, others)), key=lambda child: (child.need, -log_probs[child.column]))
        return sorted([*likeliest, *wanted[: self._wanted_width]], key=lambda child: -log_probs[child.column])
