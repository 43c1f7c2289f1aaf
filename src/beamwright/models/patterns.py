"""A model whose tokens are sentence patterns. It proposes those that lead to the cheapest whole text.

Facts are the bits of a number, in the order in which texts say them. Each sentence must say the first fact that is
still unsaid, so a set of sentences has one order, and the cost of finishing a text can be worked out exactly.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from beamwright.search import Ints, Step

END, SKIP, FIRST_PATTERN = 0, 1, 2  # tokens; SKIP leaves a fact unsaid
UNSAID, AGAIN, MISPLACED, SENTENCE = 100.0, 3.0, 1.5, 0.7  # costs, in nats
MOST_STATES = 20_000  # past so many for one record, only the widest next sentences are tried


class Choice(NamedTuple):
    """A pattern that applies to a record."""

    token: int
    facts: int
    cost: float
    opens: bool | None


class Composition:
    """The ways to say one record."""

    def __init__(self, choices: Sequence[Choice], facts: int, repeatable: int = 0, at_once: bool = False) -> None:
        """`repeatable` facts, such as the subject, may be said again. `at_once` allows only one sentence."""
        self.facts, self.repeatable = facts, repeatable
        self.choices = [choice for choice in choices if not at_once or choice.facts & facts == facts]
        self._by_fact: dict[int, list[Choice]] = {}
        self._rest: dict[tuple[int, bool], float] = {}

    def moves(self, said: int, opening: bool) -> list[tuple[float, int, int]]:
        """Each next token, cheapest first, as (the cost of the best text from here on, the token, the facts said)."""
        if not (unsaid := self.facts & ~said):
            return [(0.0, END, said)]
        first = unsaid & -unsaid
        if first not in self._by_fact:
            self._by_fact[first] = [choice for choice in self.choices if choice.facts & first]
        choices = [choice for choice in self._by_fact[first] if not choice.facts & said & ~self.repeatable]
        if len(self._rest) > MOST_STATES:
            choices = sorted(choices, key=lambda choice: -choice.facts.bit_count())[:1]
        moves = [
            (
                choice.cost
                + SENTENCE
                + AGAIN * bool(choice.facts & said)
                + MISPLACED * (choice.opens is not None and choice.opens != opening)
                + self.rest(said | choice.facts, False),
                choice.token,
                said | choice.facts,
            )
            for choice in choices
        ]
        if not moves or min(moves)[0] >= UNSAID:
            moves.append((UNSAID + self.rest(said | first, opening), SKIP, said | first))
        return sorted(moves)

    def unsayable(self) -> int:
        """The facts that the best text leaves unsaid."""
        said, skipped, opening = 0, 0, True
        while self.facts & ~said:
            _, token, after = self.moves(said, opening)[0]
            skipped |= after & ~said if token == SKIP else 0
            said, opening = after, opening and token == SKIP
        return skipped

    def rest(self, said: int, opening: bool) -> float:
        if (said, opening) not in self._rest:
            self._rest[said, opening] = self.moves(said, opening)[0][0]
        return self._rest[said, opening]


class _Row(NamedTuple):
    composition: Composition
    opening: bool
    said_after: dict[int, int]  # by the next token


class PatternDecoder:
    """A token's log-probability falls by what the best text loses by taking it, so the greedy text is the best."""

    row_budget = 1 << 30

    def __init__(self, compositions: Sequence[Composition]) -> None:
        self.compositions, self.rows = compositions, list[_Row]()

    def start(self, width: int) -> Step:
        return self._step([(composition, 0, True) for composition in self.compositions], width)

    def step(self, rows: Ints, tokens: Ints, width: int) -> Step:
        pairs = zip((self.rows[row] for row in rows.tolist()), tokens.tolist(), strict=True)
        return self._step([(r.composition, r.said_after[t], r.opening and t == SKIP) for r, t in pairs], width)

    def release(self, rows: Ints) -> None:
        pass

    def _step(self, states: Sequence[tuple[Composition, int, bool]], width: int) -> Step:
        tokens, log_probs = np.full((len(states), width), SKIP), np.full((len(states), width), -np.inf)
        for at, (composition, said, opening) in enumerate(states):
            moves = composition.moves(said, opening)
            moves = [move for move in moves[:width] if move[0] < moves[0][0] + UNSAID / 2]
            tokens[at, : len(moves)] = [token for _, token, _ in moves]
            log_probs[at, : len(moves)] = [moves[0][0] - cost for cost, _, _ in moves]
            self.rows.append(_Row(composition, opening, {token: after for _, token, after in moves}))
        return Step(np.arange(len(self.rows) - len(states), len(self.rows)), tokens, log_probs, tokens == END)
