from itertools import product

import pytest

from beamwright.errors import InputError
from beamwright.metrics import DEFAULT_METRICS, Comparison, compare, evaluate

REFERENCES = [[f"the {place} is by the river"] for place in ("pub", "inn", "bar", "mill", "café")]
A = ["the pub is by the river", "the inn is by the river", "the bar is by a river", "the mill is by the river", ""]
B = ["the pub is by the", "", "the bar is by the river", "a mill is by it", "the café"]


@pytest.mark.parametrize("metric", [*DEFAULT_METRICS, "ter"])
def test_p_value_is_that_of_trying_every_exchange(metric):
    def gap(sides):
        pairs = [pair[::side] for pair, side in zip(zip(A, B, strict=True), sides, strict=True)]
        first, second = (evaluate(outputs, REFERENCES, [metric])[metric] for outputs in zip(*pairs, strict=True))
        return abs(first - second)

    gaps = [gap(sides) for sides in product((1, -1), repeat=len(A))]
    found = compare(A, B, REFERENCES, [metric])[metric]
    assert abs(found.a - found.b) == pytest.approx(gaps[0])
    assert found.p_value == pytest.approx(sum(gap >= gaps[0] - 1e-9 for gap in gaps) / len(gaps), abs=0.02)


def test_equal_systems_do_not_differ():
    score = evaluate(A, REFERENCES)["bleu"]
    assert compare(A, A, REFERENCES) == {"bleu": Comparison(score, score, 1)}


def test_a_clear_lead_gets_the_least_p_value():
    assert compare(A[:1] * 50, B[:1] * 50, REFERENCES[:1] * 50, trials=999)["bleu"].p_value == 0.001


def test_the_seed_decides():
    assert compare(A, B, REFERENCES, seed=1) == compare(A, B, REFERENCES, seed=1) != compare(A, B, REFERENCES, seed=2)


def test_counts_must_match():
    with pytest.raises(InputError, match="4 outputs but references for 5"):
        compare(A, B[:4], REFERENCES)
