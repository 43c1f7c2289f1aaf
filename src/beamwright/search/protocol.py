"""What search asks of a model."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple, Protocol

import numpy as np
from numpy.typing import NDArray

Ints = NDArray[np.integer]
Floats = NDArray[np.floating]
Flags = NDArray[np.bool_]


class Step(NamedTuple):
    """New rows, and the likeliest tokens after each, best first. A forbidden token has log-probability -inf."""

    rows: Ints  # [rows]
    tokens: Ints  # [rows, width]
    log_probs: Floats  # [rows, width]
    ends: Flags  # [rows, width]: the token ends the text
    step_cost: Floats | float = 0.0  # [rows]: paid for taking any token after this row
    final_cost: Floats | float = 0.0  # [rows]: paid for ending the text after this row
    needs: Ints | None = None  # [rows, width]: each token's `Constraint.need`, which is not the model's to give


class Decoder(Protocol):
    """A model at work on one batch of inputs.

    A row is a handle on the model's state after some prefix. Stepping a row leaves it as it was and makes a new one,
    so to fork a row is to step it twice.
    """

    @property
    def row_budget(self) -> int:
        """How many rows may be held before search looks for some to release."""

    def start(self, width: int) -> Step:
        """Make one row per input, for the empty prefix."""

    def step(self, rows: Ints, tokens: Ints, width: int) -> Step:
        """Extend each row by its token. The rows may come from any inputs and depths, and may repeat."""

    def release(self, rows: Ints) -> None:
        """Neither these rows nor any row made from them will be stepped again."""


class ScoringDecoder(Decoder, Protocol):
    """A decoder that also scores the tokens it is asked for, [rows, count]. They follow its `width` likeliest."""

    def start(self, width: int, asked: Ints | None = None) -> Step: ...

    def step(self, rows: Ints, tokens: Ints, width: int, asked: Ints | None = None) -> Step: ...


class Constraint(Protocol):
    """What is still asked of a text after some prefix. Like a row, it never changes."""

    def after(self, token: int) -> Constraint | None:
        """None if the token is forbidden."""

    @property
    def met(self) -> bool:
        """Whether the text may end here."""

    @property
    def need(self) -> int:
        """In how many more tokens it can surely be met."""

    @property
    def wanted(self) -> Sequence[int]:
        """Distinct tokens to try besides the likeliest. While there is a need, one of them must lessen it."""


@dataclass(frozen=True)
class Problem:
    """A decoder, and what rankers and samplers need to know of its inputs."""

    decoder: Decoder
    inputs: Sequence[Any]  # records or prompts: search only hands them on
    seeds: Sequence[int]  # one per input, taken from its content so that its neighbours do not matter
    render: Callable[[int, list[int]], str]  # (index of the input, token ids) -> text
    spell: Callable[[int, str], list[int]] | None = None  # the reverse, where the decoder is a ScoringDecoder
    constraints: Sequence[Constraint] = ()  # one per input, or none
