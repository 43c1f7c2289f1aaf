"""A second look at words that texts choose between: 'high' or 'normal', 'vegan' or 'vegetarian'.

If some test of the row parts a word's texts from its rivals', the word is taken to need it. Little evidence is asked:
a synonym that is limited by chance leaves its rivals to say the same.
"""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from beamwright.checking.learned.lexicon import Lexicon, Rule
from beamwright.search import Flags
from beamwright.text.conditions import ACT, Condition
from beamwright.text.mentions import CURRENCY
from beamwright.text.phrases import START, STOP, Sentence
from beamwright.text.schema import Schema, placeholder_column
from beamwright.training.wording.corpus import Corpus, placeholders
from beamwright.training.wording.dimensions import UNDEFINED, Dimension
from beamwright.training.wording.evidence import gain
from beamwright.training.wording.spoken import is_spoken

ENOUGH = 4.0  # nats, for the columns of the word's own sentence. For others, the log of their number is added.
BEST_BORDER = 2.0  # nats more for an unspoken number: one of its many borders fits by chance, and that bars the word
STRAY_RATE = 0.15  # of its usual rate: so often a word may stand where a test fails
MOST_TEXTS, MOST_BORDERS, MOST_OUTCOMES, MOST_TESTS_A_WORD = 1000, 40, 12, 3


class Test(NamedTuple):
    dimension: Dimension
    passes: Flags  # [texts]
    outcomes: frozenset[int] = frozenset()  # that pass; none for a number, which passes on one side of a border
    upwards: bool = False


class Choice(NamedTuple):
    word: str
    places: list[tuple[Sentence, int]]
    offered: Flags  # [texts]: those that could have had the word


def limit_choices(schema: Schema, corpus: Corpus, lexicon: Lexicon, candidates: Sequence[Dimension]) -> set[str]:
    """Add to the lexicon's rules. Returns the phrases that depend on a column which is not spoken."""
    size = min(len(corpus), MOST_TEXTS)
    if not (tests := [test for dimension in candidates for test in _tests(dimension, size)]):
        return set()
    passing = np.array([test.passes for test in tests], np.float32)  # [tests, texts]
    known = np.array([test.dimension.outcomes[:size] != UNDEFINED for test in tests], np.float32)
    unspoken_numbers = np.array([not (test.outcomes or is_spoken(schema, test.dimension)) for test in tests])
    further = ENOUGH + np.log(len(candidates)) + BEST_BORDER * unspoken_numbers
    holders = {key: group.holders for group in corpus.groups for key in group.keys}
    barred: set[str] = set()
    for word, places, offered in _choices(corpus, lexicon, size):
        texts = {text for keys, _ in places for text in corpus.holders[keys]}
        chose, near = _among(texts, size), {placeholder_column(one) for keys, _ in places for one in placeholders(keys)}
        enough = np.where([near.issuperset(test.dimension.columns) for test in tests], ENOUGH, further)
        around = {one.key for keys, at in places for one in corpus.phrases[keys] if one.start <= at < one.end}
        own = sorted(key for key in around if key in holders and texts.issuperset(holders[key].tolist()))
        when = {
            one
            for key in own
            if key in lexicon.rules and len(holders[key]) == len(texts)
            for one in lexicon.rules[key].when
            if not one.other or near.issuperset((one.column, one.other))  # Two numbers far apart may agree by chance.
        }
        for _ in range(MOST_TESTS_A_WORD if own else 0):
            offered = offered & [all(one.holds(example.cells) for one in when) for example in corpus.examples[:size]]
            margins = _evidence(passing, known, chose & offered, offered) - enough
            if margins.max() <= 0:
                break
            test = tests[int(margins.argmax())]
            if not is_spoken(schema, test.dimension):
                barred.update([word] if word in own else own)
                break
            when.update(needed := _conditions(corpus, test, chose & offered))
            for key in own:
                rule = lexicon.rules.get(key, Rule((), sure=False))
                lexicon.rules[key] = Rule((*rule.when, *needed), rule.sure)
    return barred


def _evidence(passing: np.ndarray, known: np.ndarray, chose: Flags, offered: Flags) -> np.ndarray:
    """For each test, how strongly the word keeps to the texts that pass it."""
    inside, everywhere = (side @ np.array([chose, offered], np.float32).T for side in (passing, known))
    counts, totals = np.stack([inside, everywhere - inside]).astype(float).T  # each [tests, inside and outside]
    rates = counts / np.maximum(totals, 1)
    return np.where(rates[:, 1] <= STRAY_RATE * rates[:, 0], gain(counts, totals), 0)


def _tests(dimension: Dimension, size: int) -> Iterator[Test]:
    outcomes = dimension.outcomes[:size]
    if dimension.kind == "band" and dimension.numbers is not None and not dimension.is_margin:
        numbers = dimension.numbers[:size]
        distinct = np.unique(numbers[np.isfinite(numbers)])
        for border in distinct[:-1][:: 1 + len(distinct) // MOST_BORDERS]:
            yield from (Test(dimension, numbers <= border), Test(dimension, numbers > border, upwards=True))
    elif dimension.kind in ("value", "comparison") and dimension.size <= MOST_OUTCOMES and dimension.columns != (ACT,):
        every = frozenset(range(3) if dimension.kind == "comparison" else np.flatnonzero(dimension.totals()).tolist())
        for allowed in sorted({own for one in every for own in (frozenset({one}), every - {one})}, key=len):
            yield Test(dimension, np.isin(outcomes, list(allowed)), allowed)


def _conditions(corpus: Corpus, test: Test, chose: Flags) -> tuple[Condition, ...]:
    """A number is allowed only as far as texts have the word for it."""
    if test.dimension.numbers is None:
        return test.dimension.conditions(test.outcomes)
    (column,), texts = test.dimension.columns, np.flatnonzero(chose & test.passes).tolist()
    last = (min if test.upwards else max)(texts, key=test.dimension.numbers.__getitem__)
    return (Condition(column, "at least" if test.upwards else "at most", corpus.examples[last].cells[column]),)


def _choices(corpus: Corpus, lexicon: Lexicon, size: int) -> Iterator[Choice]:
    """The words that have rivals between the same neighbours, and the cues, whose rival is any other wording."""
    by_neighbours: defaultdict[Sentence, defaultdict[str, list[tuple[Sentence, int]]]] = defaultdict(
        lambda: defaultdict(list)
    )
    by_neighbours_alone: defaultdict[Sentence, list[Sentence]] = defaultdict(list)  # To leave 'very' out is a choice.
    cued: defaultdict[str, list[tuple[Sentence, int]]] = defaultdict(list)
    cue_words = {
        word for cue in lexicon.cues if cue.denied is None for word in cue.words if corpus.language.is_content(word)
    }
    for keys in corpus.holders:
        padded = (START, START, *keys, STOP)
        for at, word in enumerate(keys):
            by_neighbours_alone[padded[at : at + 3]].append(keys)
            if (word[0].isalpha() or CURRENCY.match(word)) and word not in corpus.language.articles:
                by_neighbours[(*padded[at : at + 2], padded[at + 3])][word].append((keys, at))
            if word in cue_words and word in lexicon.rules and corpus.is_repetitive:
                cued[word].append((keys, at))
    for neighbours, rivals in by_neighbours.items():
        without = by_neighbours_alone[neighbours] if any(map(corpus.language.is_content, rivals)) else []
        if len(rivals) > 1 or without:
            sentences = [*without, *(keys for own in rivals.values() for keys, _ in own)]
            offered = _among({text for keys in sentences for text in corpus.holders[keys]}, size)
            yield from (Choice(word, places, offered) for word, places in rivals.items())
    yield from (Choice(word, places, np.ones(size, bool)) for word, places in cued.items())


def _among(texts: set[int], size: int) -> Flags:
    return np.isin(np.arange(size), list(texts))
