"""How the texts name their subject and which verbs follow it: what shortening a sentence needs to know."""

from collections import Counter
from itertools import pairwise

from beamwright.text.reduction import Reducer, Word, Wording, plain_words
from beamwright.text.schema import Schema, placeholder_for
from beamwright.text.tokens import is_placeholder
from beamwright.training.wording.corpus import Corpus


def learn_reducer(schema: Schema, corpus: Corpus) -> Reducer:
    language, subject = corpus.language, placeholder_for(schema.anchor) if schema.anchor else ""
    verbs, openers, namings = Counter[str](), Counter[str](), Counter[Wording]()
    for example in corpus.examples:
        for keys, words, spaced in example.sentences:
            named = keys.index(subject) + 1 if subject in keys[:3] else 0
            size = named or (keys[0] in (*language.pronouns, *language.gendered))
            following = [key for key in keys[size : size + 2] if key not in language.fillers]
            is_verb = following and (following[0] in language.verbs or language.is_content(following[0]))
            is_verb = is_verb and following[0] not in language.negators
            if size and is_verb and language.prepositions.isdisjoint(keys[:size]) and keys[0] not in ("his", "her"):
                verbs[following[0]] += language.articles != frozenset() or language.verbs != frozenset()
            openers[keys[0]] += bool(size and is_verb and not named)
            if named and is_verb and language.prepositions.isdisjoint(keys[:named]):
                named += language.verb_last and keys[named] in language.fillers
                columns = ["" if key != subject else schema.anchor for key in keys[:named]]
                if sum(map(is_placeholder, keys[:named])) == 1:
                    opening = map(Word, words[:named], [False, *spaced[1:named]], keys[:named], columns, strict=True)
                    namings[tuple(opening)] += 1
    pronoun = max(language.pronouns, key=openers.__getitem__, default="")
    usual = {word for word, uses in verbs.items() if uses > 0.01 * len(corpus)}
    participles = {word for word in verbs if word.endswith("ing") or word in ("still", "now", "only")}
    return Reducer(
        language,
        subject,
        namings.most_common(1)[0][0] if namings else _bare_name(schema, corpus),
        () if language.drops_subjects else plain_words(pronoun) if pronoun and not corpus.is_personal else None,
        language.verbs | (usual - participles) | _actions(corpus),
        frozenset(schema.grammar.units),
        any(any(one.spaced[1:]) for one in corpus.examples[0].sentences),
        frozenset(keys[-1] for keys in corpus.holders),
    )


def _actions(corpus: Corpus) -> set[str]:
    """The common verbs that open a later clause, as in 'and loves children', and never follow a value as its noun."""
    opening = {keys[start] for keys, spans in corpus.clauses.items() for start, end in spans[1:] if end > start + 1}
    nouns = {word for keys in corpus.holders for before, word in pairwise(keys[1:]) if is_placeholder(before)}
    return (opening & corpus.language.actions) - nouns


def _bare_name(schema: Schema, corpus: Corpus) -> Wording:
    """The name alone, if it is a person's or most English texts open with it."""
    name = placeholder_for(schema.anchor)
    opening = sum(example.sentences[0].keys[0] == name for example in corpus.examples if example.sentences)
    stands_alone = schema.anchor and corpus.language.code == "en" and (corpus.is_personal or 2 * opening > len(corpus))
    return (Word(name, False, name, schema.anchor),) if stands_alone else ()
