"""The lexicon's rules and cues, and the words that no record can be tested for."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping

import numpy as np

from beamwright.checking.learned.lexicon import Cue, Lexicon, Rule
from beamwright.text.conditions import ACT, Condition
from beamwright.text.languages import answers
from beamwright.text.mentions import phrase
from beamwright.text.phrases import LONGEST
from beamwright.text.schema import Schema, Slot
from beamwright.training.wording import cues, rules
from beamwright.training.wording.choices import limit_choices
from beamwright.training.wording.columns import is_named_by
from beamwright.training.wording.corpus import Corpus
from beamwright.training.wording.dimensions import EQUAL, GIVEN, Dimension
from beamwright.training.wording.spoken import Dependences, is_spoken


def learn_claims(schema: Schema, corpus: Corpus, found: Dependences, varied: bool) -> tuple[Lexicon, set[str]]:
    """A lexicon that knows no words yet, and the words that are barred from it."""
    limits, lexicon = found.limits, Lexicon(cues=[*_cues(schema, found.said), *_for_equal_values(corpus, found.said)])
    if not varied:
        worded = {one: own for one, own in found.said.items() if one.kind != "presence"}
        near = {one: cues.phrases_near(schema, corpus, one, own) for one, own in worded.items()}
        limits = limits | rules.cautious_limits(schema, corpus, near, limits)
    limits, barred = _usable(schema, corpus, limits, found.said, found.says_more)
    lexicon.rules = rules.one_sided_rules(schema, corpus, found.candidates) | rules.as_rules(limits)
    if not varied:
        for cue in (cue for cue in lexicon.cues if len(cue.words) <= LONGEST and cue.denied is None):
            known = lexicon.rules.get(key := " ".join(cue.words), Rule(()))
            others = [one for one in known.when if known.sure and one.column != cue.column]
            lexicon.rules[key] = Rule(tuple(dict.fromkeys([*cue.when, *others])))
        barred |= limit_choices(schema, corpus, lexicon, found.candidates)
        lexicon.cues = [cue for cue in lexicon.cues if barred.isdisjoint(cue.words)]
    lexicon.rules |= _value_rules(schema, corpus)
    barred |= _row_words(schema, corpus, lexicon) | _stray_numbers(schema, corpus, lexicon)
    ruled = (
        {word for cue in lexicon.cues for word in cue.words} | corpus.language.comparatives | corpus.language.neutral
    )
    barred |= set(filter(corpus.language.is_content, found.private - ruled - lexicon.rules.keys()))
    if not (varied or corpus.is_repetitive):
        barred |= _literal_values(schema, corpus, lexicon)
    return lexicon, barred


def _cues(schema: Schema, said: Mapping[Dimension, cues.Wordings]) -> list[Cue]:
    by_name = [
        Cue((own.name,), dimension.columns[0], dimension.conditions([outcome]), answers()[value] == "no")
        for dimension, own in said.items()
        for outcome, value in enumerate(dimension.values)
        if own.name and value and outcome not in own.silent
    ]
    return by_name + [
        Cue(words, dimension.columns[0], dimension.conditions(allowed))
        for dimension, own in said.items()
        for words, allowed in own.cues.items()
        if len(dimension.columns) == 1 and dimension.columns != (ACT,)
        if _is_worded(schema.slots[dimension.columns[0]], dimension, allowed)
    ]


def _for_equal_values(corpus: Corpus, said: Mapping[Dimension, cues.Wordings]) -> Iterator[Cue]:
    """'unchanged at $5' says two columns with one number: the words stand for the column that texts then leave out."""
    for dimension, own in ((one, own) for one, own in said.items() if one.kind == "comparison"):
        for words in (words for words, allowed in own.cues.items() if allowed == {EQUAL}):
            texts = [corpus.examples[at] for at in np.flatnonzero(dimension.outcomes == EQUAL).tolist()]
            texts = [one for one in texts if any(cues.find(words, sentence.keys) for sentence in one.sentences)]
            for column in dimension.columns:
                if 2 * sum(column in one.said_by_equals for one in texts) > len(texts):
                    yield Cue(words, column, dimension.conditions({EQUAL}))


def _is_worded(slot: Slot, dimension: Dimension, outcomes: frozenset[int]) -> bool:
    """Whether these outcomes are said in the texts' own words, and not through a placeholder."""
    if dimension.kind == "presence":
        return slot.use == "paraphrased" and len(slot.worded) == 1
    if dimension.kind == "band":
        ends = {end for at in outcomes for end in dimension.bands[at]}
        return slot.use == "banded" or ends <= slot.worded  # 'sold out', for a stock of 0
    return slot.worded.issuperset(dimension.values[at] for at in outcomes)


def _usable(
    schema: Schema, corpus: Corpus, limits: rules.Limits, said: Mapping[Dimension, cues.Wordings], says_more: bool
) -> tuple[rules.Limits, set[str]]:
    """The limits that a record can be tested for, and the words whose limits it cannot be."""
    usable: rules.Limits = defaultdict(list)
    barred, copied = set(), {key for key, slot in schema.slots.items() if slot.use == "copied"}
    for key, own in limits.items():
        for limit in own:
            dimension, is_word = limit.dimension, " " not in key
            guessed = (
                says_more
                and dimension.kind == "value"
                and dimension.columns != (ACT,)
                and schema.slots[dimension.columns[0]].use == "copied"
            )
            if (
                not is_spoken(schema, dimension)
                or guessed
                or (dimension.kind == "presence" and GIVEN not in limit.allowed)
            ):
                is_plain = dimension.is_margin and key in corpus.language.comparatives
                is_plain |= dimension.kind == "presence" and key in copied  # 'born', only where there is no death
                barred.update([key] * (is_word and limit.sure and not is_plain))
            elif not (dimension in said and limit.allowed <= said[dimension].silent and not is_word):
                usable[key].append(limit)
    return usable, barred


def _value_rules(schema: Schema, corpus: Corpus) -> dict[str, Rule]:
    """'restaurant' claims a type, however often texts use it for a record that has none."""
    found = {}
    for key, slot in schema.slots.items():
        for value in slot.familiar if slot.use == "copied" and schema.closed else ():
            word = " ".join(phrase(value))
            if word.isalpha() and len(word) > 2 and 0 < corpus.word_counts[word] < 0.4 * len(corpus):
                found[word] = Rule((Condition(key, "given"),))
    return found


def _row_words(schema: Schema, corpus: Corpus, lexicon: Lexicon) -> set[str]:
    """Words that texts take from their own rows' cells, outside any placeholder: inflected names, private values."""
    taken, cued = Counter[str](), {word for cue in lexicon.cues for word in cue.words}
    for example in corpus.examples if schema.closed else ():
        own = [
            word
            for key, values in example.cells.items()
            if key != ACT and schema.slots[key].use in ("copied", "unspoken")
            for value in values
            if value not in schema.slots[key].worded
            for word in phrase(value[:300])
        ]
        stems = {word[:4] for word in own}
        words = {word for sentence in example.sentences for word in sentence.keys if word[:4] in stems}
        taken.update(word for word in words if word in own or is_named_by(word, own))
    counts = corpus.word_counts
    return {
        word
        for word, count in taken.items()
        if count >= 0.8 * counts[word] and counts[word] < 0.6 * len(corpus) and word not in cued
        if corpus.language.is_content(word) and not _is_for_named_values(lexicon.rules.get(word))
    }


def _is_for_named_values(rule: Rule | None) -> bool:
    """A rule that only excludes some values would let one row's word into the texts of all new rows."""
    return rule is not None and any(not one.negated and one.test not in ("given", "several") for one in rule.when)


def _literal_values(schema: Schema, corpus: Corpus, lexicon: Lexicon) -> set[str]:
    """Outside a placeholder, the word of a copied value ('cheap') states it for every record."""
    slots = [slot for slot in schema.slots.values() if slot.use == "copied"]
    words = {word for slot in slots for value in slot.familiar for word in phrase(value)}
    words -= {word for cue in lexicon.cues for word in cue.words} | corpus.language.neutral
    return {word for word in words if corpus.language.is_content(word) and corpus.word_counts[word] < 0.6 * len(corpus)}


def _stray_numbers(schema: Schema, corpus: Corpus, lexicon: Lexicon) -> set[str]:
    """Numbers that are no value's and that do not keep company with a column, as the 5 of 'out of 5' does."""
    beside: defaultdict[str, Counter[str]] = defaultdict(Counter)
    for example in corpus.examples:
        numbers = {word for sentence in example.sentences for word in sentence.keys if word[-1].isdecimal()}
        for key in {key for item in example.aligned.frame.items for key in (item.slot, f"{item.slot}={item.value}")}:
            beside[key].update(["", *numbers])
    known = {word for counts in beside.values() for word, count in counts.items() if count >= max(2, 0.15 * counts[""])}
    known.update(*(phrase(value) for slot in schema.slots.values() for value in slot.worded))
    known.update(word for cue in lexicon.cues for word in cue.words)
    return {word for word in corpus.word_counts if word[-1].isdecimal()} - known
