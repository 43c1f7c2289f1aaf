"""From records and their texts to a schema, a lexicon and sentence patterns. No network is trained here."""

from collections import Counter, defaultdict
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np

from beamwright.checking.learned.lexicon import Cue, Lexicon, Rule
from beamwright.errors import InputError
from beamwright.generator.pattern_voice import PatternSpec
from beamwright.records import slot_key
from beamwright.text.alignment import align
from beamwright.text.conditions import ACT, Condition
from beamwright.text.languages import answers
from beamwright.text.learning import FEW_VALUES, Pair, learn_schema
from beamwright.text.mentions import phrase
from beamwright.text.phrases import LONGEST
from beamwright.text.schema import FLAGS, NON_VALUES, Schema, Slot, placeholder_kind, readable
from beamwright.text.spelling import quantity
from beamwright.text.surface import Surface
from beamwright.text.tokens import Words, fold
from beamwright.training.wording import cues, rules, vocabulary
from beamwright.training.wording.columns import explanations, is_named_by
from beamwright.training.wording.corpus import Corpus, Example, words_of, written
from beamwright.training.wording.dimensions import GIVEN, OTHER, Dimension, dimensions
from beamwright.training.wording.grammar import learn_grammar, learn_listing
from beamwright.training.wording.sampling import sample
from beamwright.training.wording.sentences import best_patterns, is_name, learn_patterns
from beamwright.training.wording.support import Support

SAMPLE = 12_000  # pairs that wording is studied on
# The texts that a network needs to beat patterns: fewer for dialogue acts, whose patterns cannot be combined.
FEWEST_FOR_A_NETWORK, FEWEST_VARIED_ACTS = 1000, 150
OFTEN_COPIED = 0.4
TAKEN_UP = 0.2  # the share of a title's words that are in its own text, beyond those in any text
COVERED, COVERED_IF_SAYING_MORE = 0.5, 0.85  # the share of its texts that a column's cues must cover


@dataclass
class Wording:
    """What training texts show. `spec` has the schema, and is a whole model."""

    spec: PatternSpec
    lexicon: Lexicon
    varied: bool  # The texts vary so freely that a network says them better than their own sentences do.
    support: Support
    twins: list[tuple[str, str]]

    @property
    def schema(self) -> Schema:
        return self.spec.schema


def learn_wording(
    pairs: Sequence[Pair],
    speak: Collection[str] = (),
    ignore: Collection[str] = (),
    copy: Collection[str] = (),
    patterns_only: bool = False,
) -> Wording:
    """`speak`, if given, lists all the spoken slots; `ignore` unspoken ones; `copy` ones always copied."""
    schema = learn_schema(pairs, speak, ignore, copy)
    asked = {slot_key(name) for name in speak}
    ignored = {slot_key(name) for name in ignore} | (schema.slots.keys() - asked if asked else set())
    pairs = sample(schema, pairs, SAMPLE)
    schema, corpus = _with_grammar(schema, pairs)
    varied = not schema.closed or (_suits_a_network(schema, corpus) and not patterns_only)
    if not (varied or corpus.is_repetitive) and _copy_mixed(schema):
        schema, corpus = _with_grammar(schema, pairs)
    candidates = dimensions(schema, corpus) if schema.closed else []
    used, twins = explanations(schema, corpus, candidates, ignored, asked)
    ignored |= {column for pair in twins for column in pair}
    limits = rules.sure_limits(corpus, used, varied)
    said = {one: cues.wordings(schema, corpus, one, limits) for one in used if one.kind != "count"}
    said |= _unproven(schema, corpus, candidates, said, asked)
    says_more = Support(schema, corpus, Lexicon(cues=_cues(schema, said, everything=True)), ()).says_more
    least = COVERED_IF_SAYING_MORE if says_more else 0.0 if varied else COVERED if corpus.is_repetitive else COVERED / 2
    for dimension, own in said.items():
        if len(dimension.columns) == 1 and dimension.columns[0] in schema.slots.keys() - ignored:
            if (own.cues or varied) and (own.covered >= least or dimension.columns[0] in asked):
                _paraphrase(schema, corpus, dimension, own)
    _settle_columns(schema, corpus, asked, ignored)
    varied = varied and not (says_more and schema.closed)
    if says_more and schema.closed:
        schema.anchor = _title(schema, corpus, ignored)

    said = {one: own for one, own in said.items() if _is_spoken(schema, one)}
    near = {one: cues.phrases_near(schema, corpus, one, own) for one, own in said.items() if one.kind != "presence"}
    limits |= {} if varied else rules.cautious_limits(schema, corpus, near, limits)
    limits, barred = _usable(schema, corpus, limits, said, says_more)
    lexicon = Lexicon(rules.one_sided_rules(schema, corpus, candidates) | rules.as_rules(limits), _cues(schema, said))
    lexicon.rules |= {
        " ".join(cue.words): Rule(cue.when) for cue in lexicon.cues if len(cue.words) <= LONGEST and not varied
    }
    lexicon.rules |= _value_rules(schema, corpus)
    barred |= set() if varied or corpus.is_repetitive else _literal_values(schema, corpus, lexicon)
    barred |= _row_words(schema, corpus, lexicon) | _stray_numbers(schema, corpus, lexicon)
    support = Support(schema, corpus, lexicon, barred)
    texts = (Words(one.words, one.spaced, []) for example in corpus.examples for one in example.sentences)
    surface = Surface.learn(texts, (), schema.grammar)
    patterns = learn_patterns(schema, corpus, lexicon, support, surface) if schema.closed else []
    kept = best_patterns(patterns)
    made = vocabulary.sentences_of(kept if varied else patterns, corpus.language)
    if varied:
        counts = {keys: len(holders) for keys, holders in corpus.holders.items()}
        lexicon = vocabulary.knowing_usage(lexicon, counts, made, barred | support.idle_words(), corpus.language)
    else:
        lexicon = vocabulary.knowing_only(lexicon, made, corpus.language)
        lexicon.rules = {key: rule for key, rule in lexicon.rules.items() if lexicon.words.issuperset(_plain(key))}
    lexicon.repeatable = _repeatable(corpus)
    lexicon.values = _value_words(schema, corpus, lexicon)
    needed = [
        *(rule.when for rule in lexicon.rules.values()),
        *(cue.when for cue in lexicon.cues),
        *(one.when for one in kept),
    ]
    schema = replace(schema, conditions=sorted({condition for when in needed for condition in when}))
    return Wording(PatternSpec(schema, surface, kept, _order(corpus, lexicon)), lexicon, varied, support, twins)


def _plain(key: str) -> list[str]:
    return [word for word in words_of(key) if word[0].isalnum()]


def _suits_a_network(schema: Schema, corpus: Corpus) -> bool:
    if len(schema.acts) == 1:
        return len(corpus) >= FEWEST_FOR_A_NETWORK and not corpus.is_repetitive
    return len(corpus) >= (FEWEST_FOR_A_NETWORK if corpus.is_repetitive else FEWEST_VARIED_ACTS)


def _copy_mixed(schema: Schema) -> bool:
    """A few varied texts cannot teach words for each value, so a column that they often copy is always copied."""
    mixed = [slot for slot in schema.slots.values() if slot.use == "mixed" and slot.copy_rate > OFTEN_COPIED]
    for slot in mixed:
        special = slot.worded & {*FLAGS, *NON_VALUES}
        slot.use, slot.worded, slot.familiar, slot.listing = "copied", special, slot.worded - special, None
    return bool(mixed)


def _with_grammar(schema: Schema, pairs: Sequence[Pair]) -> tuple[Schema, Corpus]:
    def aligned(some: Sequence[Pair]) -> list:
        return [align(schema, schema.frame(record), text) for record, text in some]

    first = aligned(pairs[:3000])
    listings = {key: learn_listing(key, schema, first) for key, slot in schema.slots.items() if slot.use != "unspoken"}
    for key, listing in listings.items() if schema.closed else ():
        schema.slots[key].listing = listing
    repeats = any(len(one.frame.fillers) > len(set(map(placeholder_kind, one.frame.fillers))) for one in first)
    schema = replace(schema, grammar=learn_grammar(schema, aligned(pairs[:3000]) if repeats else first))
    language = schema.grammar.known
    examples = [
        Example(one, schema.cells(record), written(one, language))
        for one, (record, _) in zip(aligned(pairs), pairs, strict=True)
    ]
    return schema, Corpus(examples, language)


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
    found = [
        any(is_named_by(word, [readable(name)]) for sentence in example.sentences for word in sentence.keys)
        for example in corpus.examples[:100]
        if answers().get(example.cells.get(key, ("",))[0]) == "yes"
    ]
    return sum(found) > 0.6 * len(found)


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


def _settle_columns(schema: Schema, corpus: Corpus, asked: Collection[str], ignored: Collection[str]) -> None:
    """Columns that were asked for are spoken somehow, and nothing is kept of those that are not spoken."""
    for key, slot in schema.slots.items():
        values = {value for one in corpus.examples for value in one.cells.get(key, ())}
        if slot.use == "unspoken" and key in asked and key not in ignored:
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


def _is_spoken(schema: Schema, dimension: Dimension) -> bool:
    columns = (column for column in dimension.columns if column != ACT)
    return not dimension.is_margin and all(schema.slots[column].use != "unspoken" for column in columns)


def _cues(schema: Schema, said: Mapping[Dimension, cues.Wordings], everything: bool = False) -> list[Cue]:
    """Those of the values that are not copied."""
    found = []
    for dimension, own in said.items():
        slot = schema.slots.get(dimension.columns[0])
        if slot is None or len(dimension.columns) > 1 or (dimension.kind == "presence" and len(slot.worded) > 1):
            continue
        for words, allowed in own.cues.items():
            worded = (
                slot.worded.issuperset(dimension.values[at] for at in allowed)
                if dimension.values
                else slot.use != "copied"
            )
            if (worded and slot.use != "unspoken" and (dimension.kind != "presence" or slot.use == "paraphrased")) or (
                everything and slot.use != "copied"
            ):
                found.append(Cue(words, dimension.columns[0], dimension.conditions(allowed)))
    return found


def _usable(
    schema: Schema, corpus: Corpus, limits: rules.Limits, said: Mapping[Dimension, cues.Wordings], says_more: bool
) -> tuple[rules.Limits, set[str]]:
    """The limits that a record can be tested for, and the words whose limits it cannot be."""
    usable: rules.Limits = defaultdict(list)
    barred = set()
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
                not _is_spoken(schema, dimension)
                or guessed
                or (dimension.kind == "presence" and GIVEN not in limit.allowed)
            ):
                is_plain = dimension.is_margin and key in corpus.language.comparatives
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
        if corpus.language.is_content(word) and word not in lexicon.rules
    }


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


def _value_words(schema: Schema, corpus: Corpus, lexicon: Lexicon) -> dict[str, str]:
    """The common values of copied columns, by the one word that each is."""
    counts = Counter((key, value) for one in corpus.examples for key, own in one.cells.items() for value in own)
    return {
        words[0]: f"{key}[{value}]"
        for (key, value), count in counts.items()
        if count >= 5 and key in schema.slots and schema.slots[key].use == "copied" and value not in FLAGS
        if len(words := phrase(value)) == 1 and words[0].isalpha() and words[0] not in lexicon.words
    }


def _repeatable(corpus: Corpus) -> set[str]:
    said, again = Counter[str](), Counter[str]()
    for example in corpus.examples:
        for name, spans in example.aligned.spans.items():
            said[placeholder_kind(name)] += 1
            again[placeholder_kind(name)] += len(spans) > 1
    return {kind for kind in said if again[kind] >= 0.04 * said[kind]}


def _order(corpus: Corpus, lexicon: Lexicon) -> list[str]:
    """The columns by where texts bring them up."""
    places: defaultdict[str, list[float]] = defaultdict(list)
    for example in corpus.examples[:1000]:
        words = tuple(word for sentence in example.sentences for word in sentence.keys)
        found = [(at, placeholder_kind(word)[1:-1]) for at, word in enumerate(words) if word in example.aligned.spans]
        for at, column in (*found, *((start, cue.column) for start, _, cue in lexicon.cued(words))):
            places[column].append(at / len(words))
    return sorted(places, key=lambda column: np.mean(places[column]))
