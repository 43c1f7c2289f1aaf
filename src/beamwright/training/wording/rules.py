"""The conditions that each phrase needs.

A frequent phrase gets them only on strong evidence. A rare one that stands where some dimension is being worded is
allowed only for the outcomes that it was seen with, since nothing shows that it is true of the others.
"""

from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

import numpy as np

from beamwright.checking.learned.lexicon import Rule
from beamwright.search import Flags, Ints
from beamwright.text.conditions import Condition
from beamwright.text.phrases import APART, Sentence
from beamwright.text.schema import Schema, placeholder_for, readable
from beamwright.training.wording.columns import NOTABLE
from beamwright.training.wording.corpus import Corpus, Group, placeholders, words_of
from beamwright.training.wording.dimensions import ABOVE, BELOW, EQUAL, GIVEN, UNDEFINED, Dimension, are_named_alike
from beamwright.training.wording.evidence import counts_in, evidence, gain, supported, sure_evidence

# The least share of its usual rate at which a phrase counts as used on purpose. People's texts vary more.
LEAST_RATE, LEAST_VARIED_RATE = 0.3, 0.08
NARROWING = 4.0  # nats
MOST_STRAYS, MOST_VARIED_STRAYS = 0.2, 0.04  # the share of a phrase's texts that may break its rule


class Limit(NamedTuple):
    dimension: Dimension
    allowed: frozenset[int]
    sure: bool


Limits = dict[str, list[Limit]]
"""By phrase."""


def sure_limits(corpus: Corpus, used: Sequence[Dimension], further: Sequence[Dimension], varied: bool) -> Limits:
    """Each phrase is limited by the dimension that explains it best, then by the next, among the records left.

    `further` dimensions explain no phrase best, but may narrow one: the winner of three is ahead of both others.
    """
    if not used or not (groups := corpus.groups):
        return {}
    sure, limits = sure_evidence(len(groups), len(used)), dict[str, list[Limit]]()
    scores = np.array([evidence(counts_in(groups, one), one.totals()) for one in (*used, *further)]).T
    filled: defaultdict[str, Flags] = defaultdict(lambda: np.zeros(len(corpus), bool))
    for at, example in enumerate(corpus.examples):
        for name in example.aligned.frame.fillers:
            filled[name][at] = True
    for group, own in zip(groups, scores, strict=True):
        likely = [used[at] for at in np.flatnonzero(own[: len(used)] > sure).tolist()]
        narrowing = [(*used, *further)[at] for at in np.flatnonzero(own > NOTABLE).tolist()] if likely else []
        by_values: defaultdict[frozenset[str], list[str]] = defaultdict(list)
        for key in group.keys if likely else ():
            by_values[placeholders(words_of(key))].append(key)
        for names, keys in by_values.items():
            possible = np.logical_and.reduce([np.ones(len(corpus), bool), *(filled[name] for name in names)])
            own_values = [one for one in likely if one.kind == "value" and placeholder_for(one.columns[0]) in names]
            found = _limits(
                group.holders, possible, [one for one in likely if not (varied and one in own_values)], sure, varied
            )
            found += _narrowed(group.holders, possible, found, narrowing) if found and not varied else []
            for key in keys if found else ():
                if kept := [one for one in found if varied or not _has_another_sense(corpus, key, group, one)]:
                    limits[key] = kept
    return limits


def _has_another_sense(corpus: Corpus, key: str, group: Group, limit: Limit) -> bool:
    """Whether the texts that break a limit are no mistakes, but have the phrase in a clause where it often does."""
    outcomes = limit.dimension.outcomes[group.holders]
    strays = group.holders[~np.isin(outcomes, [*limit.allowed, *[UNDEFINED] * (limit.dimension.kind == "band")])]
    clauses = Counter[Sentence]()
    for sentence in (one.keys for at in (strays if len(strays) >= 2 else ()) for one in corpus.examples[at].sentences):
        starts = [phrase.start for phrase in corpus.phrases[sentence] if phrase.key == key]
        clauses.update(sentence[a:b] for a, b in corpus.clauses[sentence] if any(a <= start < b for start in starts))
    expected = 1 - limit.dimension.totals()[list(limit.allowed)].sum() / len(corpus)
    return any(count >= max(2, 0.4 * expected * corpus.clause_counts[clause]) for clause, count in clauses.items())


def _limits(holders: Ints, possible: Flags, likely: list[Dimension], sure: float, varied: bool) -> list[Limit]:
    # An empty cell is no reason for any words, so it is the last explanation.
    found, likely = [], sorted(likely, key=lambda one: one.kind == "presence" and not one.totals(holders)[GIVEN])
    while likely and len(holders := holders[possible[holders]]):
        tables = [(one.totals(holders), one.totals(possible)) for one in likely]
        scores = [float(evidence(*table)) for table in tables]
        best = next(at for at, score in enumerate(scores) if score >= 0.97 * max(scores) or score == max(scores))
        if scores[best] < sure:
            break
        dimension, (counts, totals) = likely.pop(best), tables[best]
        allowed = supported(counts, totals, LEAST_VARIED_RATE if varied else LEAST_RATE, dimension.kind == "band")
        strays = 1 - counts[list(allowed)].sum() / (counts.sum() if dimension.kind == "band" else len(holders))
        if len(allowed) < np.count_nonzero(totals) and strays <= (
            MOST_VARIED_STRAYS if varied and dimension.kind in ("presence", "value") else MOST_STRAYS
        ):
            found.append(Limit(dimension, allowed, True))
            possible = possible & np.isin(dimension.outcomes, list(allowed))
        if varied:  # Its columns go together in ways that new records need not follow.
            break
    return found


def _narrowed(holders: Ints, possible: Flags, found: list[Limit], others: list[Dimension]) -> Iterator[Limit]:
    """Comparisons that a phrase never breaks. It claims something already, so less evidence is asked."""
    others = [one for one in others if one.kind == "comparison" and all(one is not own.dimension for own in found)]
    for limit in found:
        possible = possible & np.isin(limit.dimension.outcomes, list(limit.allowed))
    while others and len(holders := holders[possible[holders]]):
        tables = [(one.totals(holders), one.totals(possible)) for one in others]
        best = int(np.argmax([evidence(*table) for table in tables]))
        dimension, (counts, totals) = others.pop(best), tables[best]
        if evidence(counts, totals) < NARROWING:
            return
        allowed = supported(counts, totals, LEAST_RATE)
        if not allowed.issuperset((BELOW, ABOVE)) and counts[list(allowed)].sum() >= (1 - MOST_STRAYS) * len(holders):
            yield Limit(dimension, allowed, True)
            possible = possible & np.isin(dimension.outcomes, list(allowed))


def cautious_limits(
    schema: Schema, corpus: Corpus, worded_in: Mapping[Dimension, Counter[str]], limits: Limits
) -> Limits:
    """`worded_in` counts, for each dimension, the texts in which each phrase stands where it is being worded."""
    found: Limits = defaultdict(list)
    names = {word for slot in schema.slots.values() for word in readable(slot.name).split()}
    for dimension, near in worded_in.items():
        totals = dimension.totals()
        for group, counts in zip(corpus.groups, counts_in(corpus.groups, dimension), strict=True):
            keys = [key for key in group.keys if 2 * near[key] >= len(group.holders) and key not in limits]
            if not corpus.is_repetitive:  # Nearly every run of words is rare here; it is single words that claim.
                keys = [key for key in keys if " " not in key and key not in corpus.language.neutral | names]
            if keys and counts.sum() and not _is_neutral(dimension, counts, totals):
                allowed = supported(counts, totals, LEAST_RATE, dimension.kind == "band")
                for key in keys if len(allowed) < np.count_nonzero(totals) else ():
                    found[key].append(Limit(dimension, allowed, False))
    return found


def _is_neutral(dimension: Dimension, counts: Ints, totals: Ints) -> bool:
    """Whether a phrase is spread over the outcomes as widely as chance would spread it."""
    if counts.sum() - counts.max() < 2 or (dimension.kind == "comparison" and not (counts[BELOW] and counts[ABOVE])):
        return False
    freedom = np.count_nonzero(totals) - 1
    return bool(2 * gain(counts, totals) < freedom + 2 * np.sqrt(2 * freedom))


def one_sided_rules(schema: Schema, corpus: Corpus, candidates: Sequence[Dimension]) -> dict[str, Rule]:
    """If every price in training fell, nothing shows which words say so: no sentence of both may meet one that rose."""
    rules: dict[str, Rule] = {}
    for dimension in (one for one in candidates if one.kind == "comparison"):
        totals, (one, other) = dimension.totals(), dimension.columns
        usual = max((BELOW, ABOVE), key=totals.__getitem__)
        if totals[BELOW + ABOVE - usual] >= 2 or "unspoken" in (schema.slots[one].use, schema.slots[other].use):
            continue
        names = placeholder_for(one), placeholder_for(other)
        allowed = {usual, EQUAL} if totals[EQUAL] >= 2 else {usual}
        both = [keys for keys in corpus.holders if placeholders(keys).issuperset(names)]
        claims = corpus.language.comparatives.intersection(word for keys in both for word in keys)
        rules |= dict.fromkeys(claims, Rule(dimension.conditions(allowed), sure=False))
        if both and (claims or are_named_alike(schema, one, other)):
            (contrary,) = dimension.conditions({BELOW, EQUAL, ABOVE} - allowed)
            rule = Rule((Condition(one, contrary.test, other=other, negated=True),), sure=False)
            rules |= {f"{first} {APART} {second}": rule for first, second in (names, names[::-1])}
    return rules


def as_rules(limits: Limits) -> dict[str, Rule]:
    """Without what a shorter phrase inside each one requires already."""
    rules = {}
    for key, own in limits.items():
        words = words_of(key)
        inner = {" ".join(words[a:b]) for a in range(len(words)) for b in range(a + 1, len(words) + 1)} - {key}
        known = [limit for part in inner for limit in limits.get(part, ())]
        new = [a for a in own if not any(a.dimension is b.dimension and b.allowed <= a.allowed for b in known)]
        if when := tuple(condition for limit in new for condition in limit.dimension.conditions(limit.allowed)):
            rules[key] = Rule(when, all(limit.sure for limit in new))
    return rules


def group_limits(group: Group, limits: Limits) -> list[Limit]:
    return [limit for key in group.keys for limit in limits.get(key, ())]
