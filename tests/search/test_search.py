from collections import Counter

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from markov import END, Markov, all_texts, greedy, log_prob, plain_beam, plain_best_first, random_tables

from beamwright.rankers.consensus import sampled_consensus
from beamwright.search import FinishedPool, Judge, KeepSlots, Plan, Steering, search, text_ranker
from beamwright.search.ranking import demote_below_mean, demote_quartile

seeds = st.integers(0, 10**6)


def found(model, plan, count=1000):
    return [[tuple(h.tokens) for h in best] for best in search(model.problem(), plan).best(count)]


def scores(table, texts):
    """Texts with the same transitions in another order tie, so tests compare scores."""
    return pytest.approx([log_prob(table, text) for text in texts])


def count_of_b(tokens):
    return tokens.count(2)


B_JUDGE = Judge(text_ranker(lambda _, text: text.count("b")))


@given(seeds, st.sampled_from([KeepSlots(), FinishedPool(0.0)]))
def test_a_beam_that_holds_everything_is_brute_force(seed, policy):
    tables = random_tables(seed, size=3)
    for table, texts in zip(tables, found(Markov(tables), Plan("beam", 40, 4, policy)), strict=True):
        every = sorted(all_texts(table, 4), key=lambda text: -log_prob(table, text))
        assert set(texts) == set(every)
        assert [log_prob(table, text) for text in texts] == scores(table, every)


@given(seeds)
def test_greedy(seed):
    tables = random_tables(seed)
    assert found(Markov(tables), Plan("greedy", max_tokens=7)) == [[greedy(table, 7)] for table in tables]


@given(seeds, st.integers(1, 5), st.sampled_from([0, 0.65, 2]), st.sampled_from([1, 10**9]))
def test_beam_matches_a_plain_search(seed, size, exponent, budget):
    tables = random_tables(seed, size=7)
    plan = Plan("beam", size, 4, KeepSlots(exponent))
    for table, texts in zip(tables, found(Markov(tables, budget), plan), strict=True):
        assert [log_prob(table, text) for text in texts] == scores(table, plain_beam(table, size, 4, exponent)[0])


@given(seeds, st.integers(1, 4), st.sets(st.integers(0, 3)), st.booleans(), st.sampled_from([1, 10**9]))
def test_steering_matches_a_plain_search(seed, size, steps, keep_rollouts, budget):
    tables = random_tables(seed, size=7)
    plan = Plan("beam", size, 4, steering=Steering(steps, B_JUDGE, None, keep_rollouts), final=B_JUDGE)
    for table, texts in zip(tables, found(Markov(tables, budget), plan), strict=True):
        beam, rollouts = plain_beam(table, size, 4, 0, steps, count_of_b)
        expected = {*beam, *rollouts} if keep_rollouts else beam
        expected = sorted(expected, key=lambda text: (count_of_b(text), log_prob(table, text)), reverse=True)
        assert [log_prob(table, text) for text in texts] == scores(table, expected)


def test_steering_saves_a_prefix_that_reranking_never_sees():
    #         .    a    b    c    d    e
    table = [
        [0.0, 0.6, 0.4, 0.0, 0.0, 0.0],
        [0.0, 0.0, 0.0, 0.55, 0.45, 0.0],
        [0.0, 0.0, 0.0, 0.6, 0.0, 0.4],
        [1.0, 0, 0, 0, 0, 0],
        [1.0, 0, 0, 0, 0, 0],
        [1.0, 0, 0, 0, 0, 0],
    ]
    wants_e = Judge(text_ranker(lambda _, text: "e" in text))
    reranked = search(Markov([table]).problem(), Plan("beam", 2, final=wants_e))
    steering = Steering({1}, wants_e, keep_rollouts=False)
    steered = search(Markov([table]).problem(), Plan("beam", 2, steering=steering, final=wants_e))
    assert [h.text for h in reranked.best(2)[0]] == ["ac.", "ad."]
    assert [h.text for h in steered.best(2)[0]] == ["be.", "ac."]
    assert steered.best(1)[0][0].log_prob == pytest.approx(np.log(0.16))


@given(seeds)
def test_no_prefix_is_computed_twice_and_none_passes_the_end(seed):
    model = Markov(random_tables(seed))
    plan = Plan("beam", 3, 8, steering=Steering({0, 1, 3, 5}, B_JUDGE), final=Judge(sampled_consensus(8)))
    result = search(model.problem(), plan)
    assert len(model.prefixes) == len(set(model.prefixes)) == result.tree.rows_computed
    for hypothesis in (h for best in result.best(100) for h in best):
        assert END not in hypothesis.tokens[:-1]
        assert hypothesis.cut == (hypothesis.tokens[-1] != END)
        assert not hypothesis.cut or len(hypothesis.tokens) == 8


def test_rows_are_released_under_a_budget():
    model = Markov(random_tables(1, 5, 8) * [0.01, 1, 1, 1, 1, 1, 1, 1], row_budget=1)
    search(model.problem(), Plan("beam", 4, 30))
    assert len(model.released) > len(model.prefixes) / 3


def test_a_horizon_cuts_rollouts_and_keeps_them_from_the_final_choice():
    seen = []

    def ranker(pools):
        seen.extend(zip(pools.texts, pools.cut, strict=True))
        return np.zeros(len(pools.nodes))

    model = Markov([[[0, 1, 0, 0], [0, 0, 1, 0], [0, 0, 0, 1], [1, 0, 0, 0]]])
    assert found(model, Plan("beam", 2, steering=Steering({0}, Judge(ranker), horizon=1))) == [[(1, 2, 3, END)]]
    assert seen == [("ab", True)]


@given(seeds, st.integers(1, 4), st.integers(1, 6), st.sampled_from([12, 10_000]))
def test_best_first_matches_the_one_at_a_time_queue(seed, width, count, queue_limit):
    tables, costs = random_tables(seed, size=6), np.random.default_rng(seed).random((2, 6)) / 5
    plan = Plan("best-first", width, 4, count=count, queue_limit=queue_limit)
    for table, best in zip(tables, search(Markov(tables, costs=costs).problem(), plan).best(99), strict=True):
        expected = plain_best_first(table, costs, width, count, 4, queue_limit)
        assert [h.score for h in best] == pytest.approx([score for score, _ in expected])


def test_samples_follow_the_renormalised_top_tokens():
    from beamwright.search import Tree
    from beamwright.search.sampling import sample

    table = [[0, 0.5, 0.3, 0.2], *[[1, 0, 0, 0]] * 3]
    for settings, expected in [((3,), [0.5, 0.3, 0.2]), ((2,), [0.625, 0.375, 0]), ((3, 0.7), [0.625, 0.375, 0])]:
        tree = Tree(Markov([table]).problem(), 3, 5)
        counts = Counter(tree.texts(sample(tree, 8000, *settings)[0]))
        assert [counts[text] / 8000 for text in ("a.", "b.", "c.")] == pytest.approx(expected, abs=0.02)


@given(seeds, st.sampled_from(["beam", "best-first", "sample"]))
def test_an_input_gets_the_same_texts_alone_and_in_a_batch(seed, method):
    tables = random_tables(seed, 4)
    plan = Plan(method, 3, 6, steering=Steering({1, 3}, B_JUDGE), count=5, final=Judge(sampled_consensus(8)))
    together = search(Markov(tables).problem([5, 6, 7, 8]), plan).best(3)
    alone = search(Markov(tables[2:3]).problem([7]), plan).best(3)
    assert [h.text for h in together[2]] == [h.text for h in alone[0]]


def test_orders():
    judged = np.array([[0.9, -1.0, 0.2, 0.5, np.nan]])
    likelihood = np.array([[-4.0, -1.0, -2.0, -3.0, np.nan]])
    assert demote_quartile(judged, likelihood)[0, :4].tolist() == [1, 0, 1, 1]
    assert demote_below_mean(judged, likelihood)[0, :4].tolist() == [1, 0, 1, 1]
    assert demote_below_mean(judged / 10, likelihood)[0, :4].tolist() == [1, 1, 1, 1]


def test_consensus_against_one_sure_sample_is_bleu():
    """Every sample is 'abcd.', since the other tokens are too unlikely to be drawn."""
    table = np.full((5, 5), 0.0025) + 0.9875 * np.roll(np.eye(5), 1, 1)
    plan = Plan("beam", 100, 5, final=Judge(sampled_consensus(4)))
    judged = {h.text: h.judged for h in search(Markov([table]).problem(), plan).best(100)[0]}
    assert judged["abcd."] == pytest.approx(1)
    assert judged["bcd."] == pytest.approx(np.exp(1 - 5 / 4))
    assert judged["abab."] == pytest.approx((3.1 / 5.1 * 1.1 / 4.1 * 0.1 / 3.1 * 0.1 / 2.1) ** 0.25)
