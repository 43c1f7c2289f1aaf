"""Which columns a model speaks, and how: beyond those that are copied, the ones that the wording depends on."""

from collections import Counter
from collections.abc import Collection, Iterator, Mapping, Sequence
from typing import NamedTuple

import numpy as np

from beamwright.checking.learned.lexicon import Cue, Lexicon
from beamwright.errors import InputError
from beamwright.records import ASKED
from beamwright.text.conditions import ACT
from beamwright.text.languages import answers
from beamwright.text.learning import FEW_VALUES
from beamwright.text.mentions import phrase
from beamwright.text.phrases import Sentence
from beamwright.text.schema import FLAGS, NON_VALUES, Schema, Slot, readable
from beamwright.text.spelling import quantity
from beamwright.text.tokens import fold
from beamwright.training.wording import cues, rules
from beamwright.training.wording.columns import explanations, is_named_by
from beamwright.training.wording.corpus import Corpus
from beamwright.training.wording.dimensions import OTHER, Dimension, dimensions
from beamwright.training.wording.headers import is_name
from beamwright.training.wording.support import Support

OFTEN_COPIED = 0.4
TAKEN_UP = 0.2  # the share of a title's words that are in its own text, beyond those in any text
# The share of a column's texts that its cues must cover, by the kind of texts.
COVERED_IF_REPETITIVE, COVERED_IF_SAYING_MORE, COVERED = 0.5, 0.85, 0.25


class Dependences(NamedTuple):
    candidates: list[Dimension]
    said: dict[Dimension, cues.Wordings]  # how each spoken dimension that matters is worded
    limits: rules.Limits
    private: set[str]  # words that go with a dimension that is not spoken
    says_more: bool  # The texts say much that no column holds.
    twins: list[tuple[str, str]]


def settle_columns(schema: Schema, corpus: Corpus, asked: set[str], ignored: set[str], varied: bool) -> Dependences:
    """Change the schema's slots to what the texts show. Nothing is kept of a column that is not spoken."""
    candidates = dimensions(schema, corpus) if schema.closed else []
    used, suspected, twins = explanations(schema, corpus, candidates, ignored, asked)
    ignored = ignored.union(*twins)
    further = [one for one in candidates if one.kind == "comparison" and one not in used and is_spoken(schema, one)]
    limits = rules.sure_limits(corpus, used, [] if varied else further, varied)
    said = {one: cues.wordings(schema, corpus, one, limits) for one in used if one.kind != "count"}
    said |= _unproven(schema, corpus, candidates, said, asked) | dict(_constant(schema, corpus))
    possible = [
        Cue(words, one.columns[0], ())
        for one, own in said.items()
        if one.columns[0] in schema.slots and schema.slots[one.columns[0]].use != "copied"
        for words in (*own.cues, (own.name,))
    ]
    says_more = schema.closed and Support(schema, corpus, Lexicon(cues=possible), ()).says_more
    least = COVERED_IF_SAYING_MORE if says_more else COVERED_IF_REPETITIVE if corpus.is_repetitive else COVERED
    for dimension, own in said.items():
        (column, *others), left_to_a_network = dimension.columns, varied and not says_more
        if not others and column in schema.slots.keys() - ignored:
            is_wanted = column in asked or (
                corpus.is_repetitive and _is_named_when_yes(corpus, column, schema.slots[column].name)
            )
            if left_to_a_network or ((own.cues or own.name) and (own.covered >= least or is_wanted)):
                _paraphrase(schema, corpus, dimension, own)
    if says_more:
        schema.anchor = _title(schema, corpus, ignored)
    _settle_others(schema, corpus, asked, ignored)
    said |= {one: cues.wordings(schema, corpus, one, limits) for one in suspected if not is_spoken(schema, one)}
    spoken = {one: own for one, own in said.items() if is_spoken(schema, one)}
    private = {word for one in said.keys() - spoken.keys() for words in said[one].cues for word in words}
    private = {word for word in private if corpus.word_counts[word] < len(corpus) / 2 and corpus.is_repetitive}
    return Dependences(candidates, spoken, limits, private, says_more, twins)


def copy_mixed(schema: Schema) -> bool:
    """A few varied texts cannot teach words for each value, so a column that they often copy is always copied."""
    mixed = [slot for slot in schema.slots.values() if slot.use == "mixed" and slot.copy_rate > OFTEN_COPIED]
    for slot in mixed:
        special = slot.worded & {*FLAGS, *NON_VALUES}
        slot.use, slot.worded, slot.familiar, slot.listing = "copied", special, slot.worded - special, None
    return bool(mixed)


def is_spoken(schema: Schema, dimension: Dimension) -> bool:
    columns = (column for column in dimension.columns if column != ACT)
    return not dimension.is_margin and all(schema.slots[column].use != "unspoken" for column in columns)


def _unproven(
    schema: Schema,
    corpus: Corpus,
    candidates: Sequence[Dimension],
    said: Mapping[Dimension, cues.Wordings],
    asked: Collection[str],
) -> dict[Dimension, cues.Wordings]:
    """Columns that are spoken, though the texts are too few to prove that their wording goes with their values."""
    proven = {one.columns for one in said if one.kind != "presence"}
    slots = schema.slots
    wanted = {
        key
        for key, slot in slots.items()
        if slot.worded or (slot.use == "unspoken" and (key in asked or _is_named(corpus, key, slot.name)))
    }
    unproven = (one for one in candidates if one.kind == "value" and one.columns not in proven)
    return {one: cues.wordings(schema, corpus, one, {}) for one in unproven if one.columns[0] in wanted}


def _constant(schema: Schema, corpus: Corpus) -> Iterator[tuple[Dimension, cues.Wordings]]:
    """If every row has wifi, nothing in the counts ties 'has wifi' to its column, but the column's name does."""
    for key, slot in schema.slots.items():
        values = {example.cells.get(key) for example in corpus.examples}
        (value, *several) = next(iter(values)) or ("",)
        if slot.use == "unspoken" and len(values) == 1 and not several and value:
            names = [readable(slot.name)] if value in answers() else [value]
            words = filter(corpus.language.is_content, corpus.word_counts)
            named: dict[Sentence, frozenset[int]] = {
                (word,): frozenset({1}) for word in words if is_named_by(word, names)
            }
            if sum(corpus.word_counts[word] for (word,) in named) > COVERED * len(corpus):
                outcomes = np.ones(len(corpus), int)
                yield Dimension("value", (key,), outcomes, 2, [OTHER, value]), cues.Wordings(named, frozenset(), 1.0)


def _is_named(corpus: Corpus, key: str, name: str) -> bool:
    """Whether most texts have a word of the same stem as the column's value, as 'sunny' is for 'sun'."""
    found = [
        any(is_named_by(word, example.cells[key]) for sentence in example.sentences for word in sentence.keys)
        for example in corpus.examples[:100]
        if key in example.cells
    ]
    values = {example.cells.get(key) for example in corpus.examples[:100]}
    return (len(values) <= FEW_VALUES and sum(found) > 0.6 * len(found)) or _is_named_when_yes(corpus, key, name)


def _is_named_when_yes(corpus: Corpus, key: str, name: str) -> bool:
    """Whether a column of yes and no has its own name in the texts: often beside a yes, or only there."""
    named: dict[str | None, list[bool]] = {"yes": [], "no": [], None: []}
    for example in corpus.examples[:100]:
        words = (word for sentence in example.sentences for word in sentence.keys)
        answer = answers().get(example.cells.get(key, ("",))[0])
        named[answer].append(any(is_named_by(word, [readable(name)]) for word in words))
    return sum(named["yes"]) > 0.6 * len(named["yes"]) or sum(named["yes"]) > 2 + 4 * sum(named["no"])


def _paraphrase(schema: Schema, corpus: Corpus, dimension: Dimension, said: cues.Wordings) -> None:
    """Make a column one that the model says in the texts' own words."""
    key = dimension.columns[0]
    slot, values = schema.slots[key], Counter(value for one in corpus.examples for value in one.cells.get(key, ()))
    if dimension.kind == "band" and slot.use == "unspoken":
        slot.use = "banded"
        for allowed in {*said.cues.values()}:
            low, high = dimension.bands[min(allowed)][0], dimension.bands[max(allowed)][1]
            ends = (
                quantity(low) if min(allowed) else None,
                quantity(high) if max(allowed) < dimension.size - 1 else None,
            )
            slot.bands.append(ends)
        slot.bands.sort(key=str)
        slot.silent = {""} if said.silent else set()
        if said.silent:
            slot.bands = [(None, None)]
    elif slot.use == "unspoken" and (dimension.kind == "value" or len(values) == 1):
        slot.use, slot.worded = "paraphrased", set(dimension.values or values) - {OTHER}
    if dimension.kind == "value":
        is_pronoun = said.cues and all(not corpus.language.gendered.isdisjoint(words) for words in said.cues)
        slot.silent = slot.worded & ({*slot.worded} if is_pronoun else {dimension.values[at] for at in said.silent})


def _settle_others(schema: Schema, corpus: Corpus, asked: Collection[str], ignored: Collection[str]) -> None:
    """Columns that were asked for are spoken somehow, and nothing is kept of those that are not spoken."""
    for key, slot in schema.slots.items():
        values = {value for one in corpus.examples for value in one.cells.get(key, ())}
        if slot.use == "unspoken" and (key in asked or ASKED in values) and key not in ignored:
            slot.use, slot.worded = ("copied", set()) if len(values) > FEW_VALUES else ("paraphrased", values)
        if slot.use == "unspoken":
            schema.slots[key] = Slot(slot.name, "unspoken", 0.0)
        slot.shown = {value: shown for value, shown in slot.shown.items() if value in slot.worded | slot.familiar}
    if all(slot.use == "unspoken" for slot in schema.slots.values()):
        raise InputError("the texts express none of the columns: is the right column taken for the text?")


def _title(schema: Schema, corpus: Corpus, ignored: Collection[str]) -> str:
    """In a catalogue, the column that names each row. It is spoken if the texts take up many of its words."""
    examples = corpus.examples[:500]
    texts = [set(map(fold, example.aligned.text.words)) for example in examples]
    for key, slot in schema.slots.items():
        if key in ignored or not is_name(slot):
            continue
        names = [set(phrase(" ".join(example.cells.get(key, ())))) for example in examples]
        own, others = (sum(len(a & b) for a, b in zip(names, texts[shift:], strict=False)) for shift in (0, 1))
        if slot.use == "copied" or own - others > TAKEN_UP * sum(map(len, names)):
            slot.use = "copied"
            return key
    return schema.anchor if corpus.language.code != "en" else ""
