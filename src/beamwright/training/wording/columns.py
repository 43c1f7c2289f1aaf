"""Which dimensions the wording depends on. Where several would explain the same words, one gets the credit."""

from collections.abc import Collection, Iterable, Sequence
from dataclasses import replace
from os.path import commonprefix
from typing import NamedTuple

import numpy as np

from beamwright.text.conditions import ACT
from beamwright.text.mentions import phrase
from beamwright.text.schema import FLAGS, Schema, placeholder_for, readable
from beamwright.training.wording.bands import banded
from beamwright.training.wording.corpus import Corpus, Group
from beamwright.training.wording.dimensions import GIVEN, Dimension
from beamwright.training.wording.evidence import beyond_chance, counts_in, evidence, sure_evidence

NOTABLE = 1.5  # nats
CLEAR, SUSPECT = 3.5, 2.0  # deviations from chance, for a dependence that is spread over many rare phrases
NEARLY = 0.7  # A dimension explains a phrase if it has this share of the evidence that the best one has.
AS_WELL = 0.9
# What a dimension's evidence is multiplied by, so that it wins against one that it merely goes with.
SPOKEN, MARGIN, NAMED, SILENT_WHEN_EMPTY, IGNORED, FOLLOWING = 1.3, 1.2, 1.15, 1.05, 0.8, 0.5


class Explanations(NamedTuple):
    used: list[Dimension]
    suspected: list[Dimension]  # too weakly shown to be spoken, and too strongly for their words to be trusted
    twins: list[tuple[str, str]]  # columns that explain the same words equally well


def explanations(
    schema: Schema, corpus: Corpus, candidates: Sequence[Dimension], ignored: Collection[str], asked: Collection[str]
) -> Explanations:
    """`ignored` columns may explain words, but are never spoken; `asked` ones are spoken if they can be."""
    groups = [group for group in corpus.groups if len(group.holders) > 1]
    sure = sure_evidence(len(groups), len(candidates))
    spoken = {ACT, *asked, *(key for key, slot in schema.slots.items() if slot.use != "unspoken")}
    numbers = [group.is_number for group in groups]
    rough = {one: _evidence(groups, numbers, one, spoken) for one in candidates}
    worded = [group for group in groups if not group.is_number]
    fine = {
        one: banded(one, worded, corpus) if one.kind == "band" and found.max(initial=0) > NOTABLE else one
        for one, found in rough.items()
    }
    scores = {
        one: found if fine[one] is one else _evidence(groups, numbers, fine[one], spoken)
        for one, found in rough.items()
    }
    scores = {one: np.maximum(found, 0) for one, found in scores.items() if one.kind != "band" or fine[one].bands}
    best = np.max([np.zeros(len(groups)), *scores.values()], 0)
    followers = {key for key in schema.slots.keys() - spoken if _follows(corpus, key, spoken)}
    weights = {one: _weight(schema, one, groups, scores[one], spoken, ignored, followers) for one in scores}
    unexplained = np.ones(len(groups), bool)
    used: list[Dimension] = []
    suspected: list[Dimension] = []
    twins: list[tuple[str, str]] = []
    # That a copied value or an act is there explains much wording, and needs no test.
    given = [one for one in scores if one.columns == (ACT,) or (one.kind == "presence" and one.columns[0] in spoken)]
    while scores:
        totals = {one: weights[one] * found[unexplained].sum() for one, found in scores.items()}
        chosen = given.pop() if given else max(totals, key=totals.__getitem__)
        own = scores.pop(chosen)
        is_given = chosen.kind == "presence" and any(one.columns == chosen.columns for one in used)
        if not totals[chosen] and not is_given:
            continue
        left = [group for group, keep in zip(groups, unexplained, strict=True) if keep]
        proven = is_given or rough[chosen][unexplained].max() >= sure
        deviations = np.inf if proven else beyond_chance(left, chosen) if corpus.is_small else 0.0
        if deviations < _enough(corpus, chosen, spoken):
            suspected += [fine[chosen]] * (deviations > SUSPECT)
            continue
        if not spoken.issuperset(chosen.columns) and len(chosen.columns) == 1 and not is_given:
            equal = (one for one in scores if np.allclose(weights[one] * scores[one], weights[chosen] * own))
            twins += [(chosen.columns[0], one.columns[0]) for one in equal if one.columns != chosen.columns]
        if chosen.kind == "presence" and chosen.columns[0] in spoken:
            # Words that go with an empty cell may have a cause that explains them as well: 'declined', with no rate.
            rivalled = np.max([np.zeros(len(groups)), *scores.values()], 0) > AS_WELL * own
            own = np.where(rivalled & (counts_in(groups, chosen)[:, GIVEN] == 0), 0, own)
        unexplained &= own < np.maximum(NOTABLE, NEARLY * best)
        used.append(fine[chosen])
        given += [one for one in scores if (one.kind, one.columns) == ("presence", chosen.columns) and one not in given]
    return Explanations(used, suspected, twins)


def _follows(corpus: Corpus, column: str, spoken: Collection[str]) -> bool:
    """Whether a spoken column's values, which each recur, decide this one's, as a place decides the points."""
    cells = [example.cells for example in corpus.examples[:1000]]
    for other in set(spoken) - {ACT}:
        pairs = {(one.get(other), one.get(column)) for one in cells}
        if len(pairs) == len({cause for cause, _ in pairs}) <= len(cells) / 3:
            return True
    return False


def _enough(corpus: Corpus, dimension: Dimension, spoken: Collection[str]) -> float:
    """To be wrong about columns that are spoken anyway only makes wording more cautious, so there less is asked."""
    if dimension.is_margin or not all(column in spoken for column in dimension.columns):
        return CLEAR
    if dimension.kind != "comparison":
        return SUSPECT
    names = set(map(placeholder_for, dimension.columns))
    compared = any(names <= {*keys} and not corpus.language.comparatives.isdisjoint(keys) for keys in corpus.holders)
    return -np.inf if compared else SUSPECT / 2


def _evidence(
    groups: Sequence[Group], numbers: Sequence[bool], dimension: Dimension, spoken: Collection[str]
) -> np.ndarray:
    """A column that may not be spoken at all gets the credit for its empty cells too."""
    if dimension.kind == "value" and dimension.columns[0] not in spoken:
        dimension = replace(dimension, outcomes=dimension.outcomes + 1, size=dimension.size + 1)
    found = evidence(counts_in(groups, dimension), dimension.totals())
    # A number that is worked out from a column, as an age is from a year, tells of no band.
    return np.where(numbers, 0, found) if dimension.kind == "band" else found


def _weight(
    schema: Schema,
    dimension: Dimension,
    groups: Sequence[Group],
    scores: np.ndarray,
    spoken: Collection[str],
    ignored: Collection[str],
    followers: Collection[str],
) -> float:
    if all(column in spoken for column in dimension.columns):
        return MARGIN if dimension.is_margin else SPOKEN
    if any(column in ignored for column in dimension.columns):
        return IGNORED
    telling = [group for group, score in zip(groups, scores, strict=True) if score > max(NOTABLE, scores.max() / 3)]
    words = {word for group in telling for run in group.runs for word in run}
    names = [*(readable(schema.slots[column].name) for column in dimension.columns), *dimension.values]
    named = any(is_named_by(word, [name for name in names if name not in FLAGS]) for word in words)
    if not named and any(column in followers for column in dimension.columns):
        return FOLLOWING
    # A twin that says 'unrated' where this one is empty has a value that no words stand for.
    table = counts_in([group for group in telling if group.words], dimension)
    worded = (table > 0.3 * table.sum(1, keepdims=True)).any(0).sum()
    return NAMED**named * SILENT_WHEN_EMPTY ** (worded >= np.count_nonzero(dimension.totals()))


def is_named_by(word: str, names: Iterable[str]) -> bool:
    """Whether the word is one of a name's, or of the same stem: 'sunny' for 'sun', 'rate' for 'rating'."""
    for part in (part for name in names for part in phrase(name) if part[0].isalpha()):
        shared = len(commonprefix([word, part]))
        if (word == part and not (part.isascii() and shared < 3)) or shared >= max(3, min(len(word), len(part)) - 1):
            if shared == len(part) or shared >= len(word) - 1 or shared > 4:
                return True
    return False
