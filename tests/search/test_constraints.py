import re
from dataclasses import replace

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from markov import Markov, all_texts, log_prob, random_tables

from beamwright import InputError
from beamwright.generator.constraints import Phrases, constrained
from beamwright.search import FinishedPool, Judge, KeepSlots, Plan, Steering, search, text_ranker
from beamwright.text.mentions import find

PIECES = [".", " C", " red", " wine", "++"]
SHORT = Judge(text_ranker(lambda _, text: -len(text)))
seeds = st.integers(0, 10**6)
policies = st.sampled_from([KeepSlots(), FinishedPool(0.0)])
demands = st.sampled_from(
    [
        Phrases(["C"]),
        Phrases(["C++", "red"]),
        Phrases(["C", "C++"]),
        Phrases(["red wine", "C"]),
        Phrases(["wine"], ["red wine"]),
        Phrases([], ["red", "C++"]),
    ]
)


def render(_, tokens):
    return "".join(PIECES[token] for token in tokens)


def spell(_, text):
    pieces = [piece.strip().lower() for piece in PIECES]
    return [pieces.index(word) for word in re.findall(r"\.|c|red|wine|\+\+", text.lower())]


def found(tables, phrases, plan, budget=10**9):
    problem = replace(Markov(tables, budget).problem(), render=render, spell=spell)
    return search(constrained(problem, phrases), plan).best(1000)


def obeys(text, phrases):
    return all(find(text, one) for one in phrases.required) and not any(find(text, one) for one in phrases.avoided)


@settings(max_examples=12)
@given(seeds, demands, policies)
def test_a_beam_that_holds_everything_is_brute_force(seed, phrases, policy):
    (table,) = tables = random_tables(seed, 1, len(PIECES))
    (best,) = found(tables, [phrases], Plan("beam", 400, 4, policy))
    every = [text for text in all_texts(table, 4) if obeys(render(0, text), phrases)]
    # An avoided phrase is stopped as it is written, though a later token might have made another word of it.
    avoiding = Phrases(avoided=phrases.avoided)
    every = [text for text in every if all(obeys(render(0, text[:end]), avoiding) for end in range(len(text)))]
    assert {tuple(one.tokens) for one in best} == set(every)
    assert best[0].log_prob == pytest.approx(max(log_prob(table, text) for text in every))


@settings(max_examples=25)
@given(seeds, st.lists(demands, min_size=2, max_size=2), policies, st.integers(1, 3), st.integers(3, 8), st.booleans())
def test_any_beam_obeys_and_ignores_its_neighbours(seed, phrases, policy, size, limit, steered):
    tables = random_tables(seed, 2, len(PIECES))
    plan = Plan("beam", size, limit, policy, Steering({0, 2}, SHORT) if steered else None, margin=0.5)
    together = found(tables, phrases, plan, budget=1)
    for table, own, best in zip(tables, phrases, together, strict=True):
        assert best and all(obeys(one.text, own) for one in best)
        assert best == found([table], [own], plan)[0]


def test_a_phrase_goes_where_it_is_likeliest():
    #         .     C    red   wine  ++
    table = [
        [0.0, 0.98, 0.01, 0.01, 0.0],
        [0.9, 0.0, 0.099, 0.001, 0.0],
        [0.1, 0.0, 0.0, 0.9, 0.0],
        [1.0, 0.0, 0.0, 0.0, 0.0],
        [1.0, 0.0, 0.0, 0.0, 0.0],
    ]
    assert found([table], [Phrases(["wine"])], Plan("beam", 1, 9))[0][0].text == " C red wine."


@pytest.mark.parametrize("method", ["greedy", "beam", "best-first", "sample"])
def test_every_search_avoids_and_only_a_beam_requires(method):
    tables, plan = random_tables(1, 5, len(PIECES)), Plan(method, max_tokens=6)
    assert any("red" in best[0].text for best in found(tables, [Phrases()] * 5, plan))
    for best in found(tables, [Phrases(avoided=["RED"])] * 5, plan):
        assert best and not any(find(one.text, "red") for one in best)
    if method != "beam":
        with pytest.raises(InputError, match="need a beam search"):
            found(tables, [Phrases(["red"])] * 5, plan)


@pytest.mark.parametrize(
    ("phrases", "message"),
    [
        (Phrases(["red wine"], ["wine"]), "holds the avoided phrase"),
        (Phrases([" "]), "1 to 1,000 characters"),
        (Phrases([], ["x"] * 101), "the limit is 100"),
        (Phrases(["red rum"]), "cannot write"),
    ],
)
def test_impossible_phrases_are_refused(phrases, message):
    with pytest.raises(InputError, match=message):
        found(random_tables(0, 1, len(PIECES)), [phrases], Plan())
