"""The search over sentence patterns, against brute force."""

from itertools import combinations

import pytest
from hypothesis import given
from hypothesis import strategies as st

from beamwright.models.patterns import FIRST_PATTERN, SENTENCE, Choice, Composition, PatternDecoder
from beamwright.search import Plan, Problem, search

FACTS = 0b11111
sentences = st.lists(st.tuples(st.integers(1, FACTS), st.floats(0, 9)), min_size=1, max_size=9)


@given(sentences, st.sampled_from(["greedy", "beam"]))
def test_the_cheapest_patterns_that_say_each_fact_once_are_found(drawn, method):
    singles = [(1 << fact, 10.0) for fact in range(FACTS.bit_length())]
    choices = [Choice(token, *one, None) for token, one in enumerate([*drawn, *singles], FIRST_PATTERN)]
    subsets = (chosen for size in range(1, 6) for chosen in combinations(choices, size))
    covers = [chosen for chosen in subsets if is_cover(chosen)]
    problem = Problem(PatternDecoder([Composition(choices, FACTS)]), [None], [0], lambda _, tokens: str(tokens))
    ((best,),) = search(problem, Plan(method, 3, 10)).best(1)
    found = [choices[token - FIRST_PATTERN] for token in best.tokens if token >= FIRST_PATTERN]
    assert is_cover(found) and cost(found) == pytest.approx(min(map(cost, covers)))


def is_cover(chosen):
    return (
        sum(one.facts.bit_count() for one in chosen) == FACTS.bit_count() and sum(one.facts for one in chosen) == FACTS
    )


def cost(chosen):
    return sum(one.cost + SENTENCE for one in chosen)
