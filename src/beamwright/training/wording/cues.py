"""The words with which texts say each outcome of a dimension, and the values that need no words."""

from collections import Counter
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from beamwright.search import Flags
from beamwright.text.clauses import MARKS, is_denied
from beamwright.text.languages import answers
from beamwright.text.phrases import APART, START, STOP, Sentence
from beamwright.text.schema import FLAGS, Schema, placeholder_for, readable
from beamwright.text.tokens import Span, is_placeholder
from beamwright.training.wording.columns import NOTABLE, is_named_by
from beamwright.training.wording.corpus import MANY_TEXTS, Corpus, Group
from beamwright.training.wording.dimensions import EQUAL, GIVEN, OTHER, Dimension
from beamwright.training.wording.evidence import counts_in, evidence, supported
from beamwright.training.wording.rules import LEAST_RATE, Limits, group_limits

HANDFUL = 12  # texts, of which one may have to show how a value is said
VARIED_EVIDENCE = 20.0  # nats, for a cue among many varied texts that has no rule
PURE, NAMED_PURE = 0.8, 0.6  # the share of a cue's texts that must have its outcomes


class Wordings(NamedTuple):
    """How one dimension is said."""

    cues: dict[Sentence, frozenset[int]]  # with the outcomes that each says
    silent: frozenset[int]
    covered: float  # the share of the texts with other outcomes that hold a cue
    name: str = ""  # the column's own word, if it says yes, or with a negation no


class _Candidate(NamedTuple):
    unsure: bool
    breadth: int
    weakness: float
    at: int
    allowed: frozenset[int]
    words: Sentence
    has_own_word: bool


def wordings(schema: Schema, corpus: Corpus, dimension: Dimension, limits: Limits) -> Wordings:
    """Cover the texts with phrases, the surest and most exact first."""
    totals, outcomes = dimension.totals(), dimension.outcomes
    covered, own_words = np.zeros(len(corpus), bool), np.zeros(len(corpus), bool)
    cues: dict[Sentence, frozenset[int]] = {}
    name = _affirmed_or_denied(schema, corpus, dimension)
    for at, example in enumerate(corpus.examples) if name else ():
        covered[at] = own_words[at] = any(name in sentence.keys for sentence in example.sentences)
    for one in sorted(_candidates(schema, corpus, dimension, limits), key=lambda one: (not one.has_own_word, *one[:4])):
        holders = corpus.groups[one.at].holders
        holders = holders[np.isin(outcomes[holders], list(one.allowed))]
        if (~covered[holders]).sum() >= max(1, (0.7 if one.unsure else 0.4) * len(holders)):
            cues[one.words], covered[holders] = one.allowed, True
            own_words[holders] |= one.has_own_word or (not one.unsure and not _is_left_by_omission(corpus, one.words))
    lengths = np.array([sum(len(sentence.keys) for sentence in one.sentences) for one in corpus.examples])
    silent = frozenset(
        outcome
        for outcome in np.flatnonzero(totals).tolist()
        if own_words.any() and any(own_words[texts].mean() < 0.2 for texts in _showing(corpus, dimension, outcome))
        if _may_be_silent(corpus, dimension, outcome, lengths[outcomes == outcome], lengths[own_words])
    )
    cues = {words: allowed for words, allowed in cues.items() if not allowed <= silent}
    spoken = (outcomes >= 0) & ~np.isin(outcomes, list(silent))
    return Wordings(cues, silent, float(covered[spoken].mean()) if spoken.any() else 0.0, name)


def _is_left_by_omission(corpus: Corpus, words: Sentence) -> bool:
    """Whether other texts have these words with more between them. 'is in stock' is no rest of 'is out of stock'."""

    joints = {*MARKS, *corpus.language.conjunctions}  # A list that is shorter has other joints.

    def holds_apart(keys: Sentence) -> bool:
        rest = iter((START, *keys, STOP))
        return all(word in rest for word in words if word not in joints) and not find(words, (*keys, STOP))

    return not corpus.is_repetitive or any(map(holds_apart, corpus.holders))


def _showing(corpus: Corpus, dimension: Dimension, outcome: int) -> Iterator[Flags]:
    """Sets of texts that show whether an outcome needs words.

    Texts that list features say 'none of them' only where no other is listed, so a no is also seen beside each yes.
    """
    yield (texts := dimension.outcomes == outcome)
    if corpus.is_repetitive and dimension.values and answers().get(dimension.values[outcome]) == "no":
        yield from (texts & other for other in corpus.affirmed.values() if (texts & other).sum() >= 3)


def _affirmed_or_denied(schema: Schema, corpus: Corpus, dimension: Dimension) -> str:
    """The word of a column's name that texts deny just where its value is no: 'has wifi', 'has no wifi'."""
    meanings = [answers().get(value) for value in dimension.values]
    if set(meanings[1:]) != {"yes", "no"} or not corpus.language.negators or len(corpus) > MANY_TEXTS * 2:
        return ""
    header = [readable(schema.slots[dimension.columns[0]].name)]
    for word in (word for word, _ in corpus.word_counts.most_common() if is_named_by(word, header)):
        agrees = [
            meanings[outcome] == ("no" if is_denied(one.keys, one.keys.index(word), corpus.language) else "yes")
            for example, outcome in zip(corpus.examples, dimension.outcomes.tolist(), strict=True)
            for one in example.sentences
            if word in one.keys and outcome >= 0
        ]
        if corpus.language.is_content(word) and sum(agrees) >= max(0.9 * len(agrees), min(4, len(corpus) / 4)):
            return word
    return ""


def _may_be_silent(
    corpus: Corpus, dimension: Dimension, outcome: int, lengths: np.ndarray, worded_lengths: np.ndarray
) -> bool:
    """Texts often mention a feature only where it is there."""
    value = answers().get(dimension.values[outcome], dimension.values[outcome]) if dimension.values else None
    if dimension.kind == "comparison" and outcome == EQUAL:  # One number then says both, and that is a claim.
        equal = (corpus.examples[at] for at in np.flatnonzero(dimension.outcomes == EQUAL).tolist())
        if any(one.said_by_equals.intersection(dimension.columns) for one in equal):
            return False
    if dimension.kind == "presence" or value in ("no", "none"):
        return outcome != GIVEN or dimension.kind != "presence"
    return (
        corpus.is_repetitive
        and value not in ("yes", OTHER)
        and len(lengths) >= 4
        and lengths.mean() <= worded_lengths.mean() - 1
    )


def _candidates(schema: Schema, corpus: Corpus, dimension: Dimension, limits: Limits) -> list[_Candidate]:
    totals, language, found = dimension.totals(), corpus.language, []
    table, fewest = counts_in(corpus.groups, dimension), 2 if len(corpus) > HANDFUL else 1
    least = (
        -np.inf if len(corpus) <= 100 else NOTABLE if corpus.is_repetitive else min(VARIED_EVIDENCE, len(corpus) / 100)
    )
    scores = evidence(table, totals)
    header = [readable(slot.name) for column in dimension.columns if (slot := schema.slots.get(column))]
    for at in np.flatnonzero(table.sum(1) >= NAMED_PURE * np.array([len(g.holders) for g in corpus.groups])).tolist():
        group, counts = corpus.groups[at], table[at]
        if named := _naming(schema, dimension, group, counts):
            found += [
                _Candidate(False, 1, -scores[at], at, frozenset({outcome}), (word,), True) for word, outcome in named
            ]
            continue
        limited = [
            limit
            for limit in group_limits(group, limits)
            if limit.dimension.kind != "presence" or limit.dimension is dimension
        ]
        sure = any(limit.dimension is dimension for limit in limited)
        # 'free of nuts and gluten' says two columns, though one of them explains it well enough.
        sharing = [run for run in group.runs if limited and not sure and _names_a_flag(dimension, header, run)]
        if not group.runs or (not sure and ((limited and not sharing) or counts.sum() < fewest)):
            continue
        allowed = supported(counts, totals, LEAST_RATE, dimension.kind == "band")
        if len(allowed) == np.count_nonzero(totals) or counts[list(allowed)].sum() < PURE * counts.sum():
            continue
        if dimension.kind == "presence" and GIVEN not in allowed:
            continue
        words = min(sharing, key=len) if sharing else _cue_words(corpus, group)
        has_own_word = bool(group.words) or not language.negators.isdisjoint(words)
        in_header = any(is_named_by(word, header) for word in words)
        is_number = group.is_number and placeholder_for(dimension.columns[0]) in corpus.word_counts
        is_likely = in_header or (has_own_word and not is_number and counts.sum() > (1 if corpus.is_repetitive else 3))
        is_plain = in_header and counts.max() == counts.sum() and len(corpus) <= 1000
        if sure or (len(allowed) == 1 and is_likely and (scores[at] >= least or is_plain)):
            found.append(_Candidate(not sure, len(allowed), -scores[at], at, allowed, words, has_own_word))
    return found


def _names_a_flag(dimension: Dimension, header: list[str], run: Sentence) -> bool:
    is_flag = {answers().get(value) for value in dimension.values[1:]} == {"yes", "no"}
    return is_flag and any(is_named_by(word, header) for word in run)


def _naming(schema: Schema, dimension: Dimension, group: Group, counts: np.ndarray) -> list[tuple[str, int]]:
    """The group's words that are a value's own ('sunny' for 'sun'), each with that value's outcome."""
    outcome = int(counts.argmax())
    value = dimension.values[outcome] if dimension.values else OTHER
    if not value or value in FLAGS or " " in value or counts[outcome] < NAMED_PURE * len(group.holders):
        return []
    others = [one for one in dimension.values if one != value]
    others += [one for key, slot in schema.slots.items() if key not in dimension.columns for one in slot.worded]
    return [(word, outcome) for word in group.words if is_named_by(word, [value]) and not is_named_by(word, others)]


def _cue_words(corpus: Corpus, group: Group) -> Sentence:
    """From the first to the last of the words that only these texts have; failing those, the shortest telling run."""
    own = set(group.words) - corpus.language.negators
    for sentence in corpus.examples[group.holders[0]].sentences if own else ():
        if places := [at for at, word in enumerate(sentence.keys) if word in own]:
            words = sentence.keys[places[0] : places[-1] + 1]
            holding = (any(find(words, one.keys) for one in corpus.examples[at].sentences) for at in group.holders[:20])
            return words if all(holding) and not any(map(is_placeholder, words)) else (max(sorted(own), key=len),)
    content = corpus.language.is_content
    return min(group.runs, key=lambda run: (any(map(is_placeholder, run)), -min(2, sum(map(content, run))), len(run)))


def find(words: Sentence, sentence: Sentence) -> list[Span]:
    padded = (START, *sentence)
    starts = (at for at, word in enumerate(padded) if word == words[0] and padded[at : at + len(words)] == words)
    return [(max(at - 1, 0), at - 1 + len(words)) for at in starts]


def phrases_near(schema: Schema, corpus: Corpus, dimension: Dimension, said: Wordings) -> Counter[str]:
    """In how many texts each phrase stands where the dimension is being worded, or may be."""
    copied = {
        placeholder_for(key) for key in dimension.columns if key in schema.slots and schema.slots[key].use == "copied"
    }
    cued = {
        keys: [span for words in (*said.cues, (said.name,)) for span in find(words, keys)] for keys in corpus.holders
    }
    situations = Counter[tuple[Sentence, bool]]()
    for example, outcome in zip(corpus.examples, dimension.outcomes.tolist(), strict=True):
        if outcome >= 0:
            has_cue = any(cued[sentence.keys] for sentence in example.sentences) or outcome in said.silent
            situations.update({(sentence.keys, has_cue) for sentence in example.sentences})
    near = Counter[str]()
    for (keys, has_cue), count in situations.items():
        if copied:
            spans = [(0, len(keys))] if cued[keys] or not (has_cue or copied.isdisjoint(keys)) else []
        elif has_cue:
            spans = [(a, b) for a, b in corpus.clauses[keys] if any(start < b and a < end for start, end in cued[keys])]
        else:
            spans = [(0, len(keys))]
        free = [
            one
            for one in corpus.phrases[keys]
            if not any(
                (one.start <= a and b <= one.end and one.end - one.start > b - a)
                or (APART in one.key and a <= one.start < b)
                for a, b in cued[keys]
            )
        ]
        inside = {one.key for one in free if any(a <= one.start and one.end <= b for a, b in spans)}
        near.update(dict.fromkeys(inside, count))
    return near
