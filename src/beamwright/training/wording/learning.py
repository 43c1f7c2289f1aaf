"""From records and their texts to a schema, a lexicon and sentence patterns. No network is trained here."""

from collections import Counter, defaultdict
from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace

import numpy as np

from beamwright.checking.learned.lexicon import Lexicon
from beamwright.generator.pattern_voice import PatternSpec
from beamwright.records import slot_key
from beamwright.text.alignment import align
from beamwright.text.learning import Pair, learn_schema
from beamwright.text.mentions import CURRENCY, phrase
from beamwright.text.schema import FLAGS, Schema, placeholder_for, placeholder_kind
from beamwright.text.spelling import quantity
from beamwright.text.surface import Surface
from beamwright.text.tokens import Words
from beamwright.training.wording import vocabulary
from beamwright.training.wording.claims import learn_claims
from beamwright.training.wording.corpus import Corpus, Example, written
from beamwright.training.wording.grammar import learn_grammar, learn_listing
from beamwright.training.wording.sampling import sample
from beamwright.training.wording.sentences import best_patterns, learn_patterns
from beamwright.training.wording.spoken import copy_mixed, settle_columns
from beamwright.training.wording.support import Support

SAMPLE = 12_000  # pairs that wording is studied on
GRAMMAR_SAMPLE = 3000
# The texts that a network needs to beat patterns: fewer for dialogue acts, whose patterns cannot be combined.
FEWEST_FOR_A_NETWORK, FEWEST_VARIED_ACTS = 1000, 150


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
    if not (varied or corpus.is_repetitive) and copy_mixed(schema):
        schema, corpus = _with_grammar(schema, pairs)
    found = settle_columns(schema, corpus, asked, ignored, varied)
    varied = varied and not found.says_more
    lexicon, barred = learn_claims(schema, corpus, found, varied)
    support = Support(schema, corpus, lexicon, barred)
    texts = (Words(one.words, one.spaced, []) for example in corpus.examples for one in example.sentences)
    surface = Surface.learn(texts, (), schema.grammar)
    patterns = learn_patterns(schema, corpus, lexicon, support, surface) if schema.closed else []
    kept = best_patterns(patterns)
    if varied:
        used = {keys: len(holders) for keys, holders in corpus.holders.items()}
        made = vocabulary.sentences_of(kept, corpus.language)
        lexicon = vocabulary.knowing_usage(lexicon, used, made, barred | support.idle_words(), corpus.language)
    else:
        lexicon = vocabulary.knowing_only(lexicon, vocabulary.sentences_of(patterns, corpus.language), corpus.language)
    lexicon.repeatable, lexicon.values = _repeatable(corpus), _value_words(schema, corpus, lexicon)
    needs = [
        *(one.when for one in lexicon.rules.values()),
        *(one.when for one in lexicon.cues),
        *(one.when for one in kept),
    ]
    conditions = {condition for when in needs for condition in when}
    spec = PatternSpec(replace(schema, conditions=sorted(conditions)), surface, kept, _order(corpus, lexicon))
    if schema.anchor and corpus.is_personal:
        spec.repeatable = [schema.anchor]  # Where no column chooses between 'he' and 'she', the name stands again.
        lexicon.repeatable.add(placeholder_for(schema.anchor))
    return Wording(spec, lexicon, varied, support, found.twins)


def _suits_a_network(schema: Schema, corpus: Corpus) -> bool:
    if len(schema.acts) == 1:
        return len(corpus) >= FEWEST_FOR_A_NETWORK and not corpus.is_repetitive
    return len(corpus) >= (FEWEST_FOR_A_NETWORK if corpus.is_repetitive else FEWEST_VARIED_ACTS)


def _with_grammar(schema: Schema, pairs: Sequence[Pair]) -> tuple[Schema, Corpus]:
    def aligned(some: Sequence[Pair]) -> list:
        return [align(schema, schema.frame(record), text) for record, text in some]

    first = aligned(pairs[:GRAMMAR_SAMPLE])
    listings = {key: learn_listing(key, schema, first) for key, slot in schema.slots.items() if slot.use != "unspoken"}
    for key, listing in listings.items() if schema.closed else ():
        schema.slots[key].listing = listing
    repeats = any(len(one.frame.fillers) > len(set(map(placeholder_kind, one.frame.fillers))) for one in first)
    schema = replace(schema, grammar=learn_grammar(schema, aligned(pairs[:GRAMMAR_SAMPLE]) if repeats else first))
    for key, slot in schema.slots.items():
        is_money = any(map(CURRENCY.match, schema.grammar.units.get(placeholder_for(key), ())))
        amounts = (quantity(one.frame.fillers.get(placeholder_for(key), "")) or 0 for one in first)
        if is_money and schema.grammar.language == "en" and max(map(abs, amounts)) < 1000:
            slot.spelling = replace(slot.spelling, group=",")  # No text could show it.
    language = schema.grammar.known
    examples = [
        Example(one, schema.cells(record), written(one, language))
        for one, (record, _) in zip(aligned(pairs), pairs, strict=True)
    ]
    return schema, Corpus(examples, language)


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
        for at, column in (*found, *((start, cue.column) for start, _, cue in lexicon.cued(words, corpus.language))):
            places[column].append(at / len(words))
    return sorted(places, key=lambda column: np.mean(places[column]))
