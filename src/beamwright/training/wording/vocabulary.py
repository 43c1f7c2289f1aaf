"""The words that the checker accounts for, and the company that they keep."""

from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Mapping
from dataclasses import replace

from beamwright.checking.learned.lexicon import Lexicon, surroundings
from beamwright.text.languages import Language
from beamwright.text.patterns import Pattern
from beamwright.text.phrases import APART, Sentence, bindings, sentence_of, sentence_spans
from beamwright.text.tokens import GLUE, to_tokens
from beamwright.training.wording.corpus import words_of

BOUND, FEWEST_BOUND = 0.95, 10  # the share, and the number, of a word's uses that show it to belong to one value
OWNED, FEWEST_OWNED = 0.99, 20


def sentences_of(patterns: Iterable[Pattern], language: Language) -> list[Sentence]:
    templates = ([token for token in to_tokens(pattern.words()) if token != GLUE] for pattern in patterns)
    return [sentence_of(tokens[a:b]) for tokens in templates for a, b in sentence_spans(tokens, language)]


def knowing_only(lexicon: Lexicon, sentences: Collection[Sentence], language: Language) -> Lexicon:
    """A lexicon that accounts for these sentences, and for others only so far as they are made of the same pieces."""
    lexicon = replace(lexicon, strict=True, words={word for sentence in sentences for word in sentence})
    unknown = {
        key for key in lexicon.rules for word in words_of(key) if word[0].isalnum() and word not in lexicon.words
    }
    lexicon.rules = {key: rule for key, rule in lexicon.rules.items() if key not in unknown}
    lexicon.contexts = set(_contexts(lexicon, dict.fromkeys(sentences, 1), language))
    lexicon.owners = {
        place: next(iter(names)) for place, names in _places(dict.fromkeys(sentences, 1)).items() if len(names) == 1
    }
    return lexicon


def knowing_usage(
    lexicon: Lexicon,
    used: Mapping[Sentence, int],
    made: Collection[Sentence],
    barred: Collection[str],
    language: Language,
) -> Lexicon:
    """A lexicon for texts that vary freely, from how often they `used` each sentence, and those `made` from them."""
    total = sum(used.values())
    fewest = 1 + total // 15_000
    words, sides = Counter[str](), defaultdict[str, Counter[str]](Counter)
    for sentence, count in used.items():
        for at, word in enumerate(sentence):
            words[word] += count
            if language.is_content(word) and total < 15_000:
                before, after = bindings(sentence)[at]
                sides[f"{APART} {word}"][before] += count
                sides[f"{word} {APART}"][after] += count
    known = {word for word, count in words.items() if count >= min(fewest, 2) and word not in barred}
    lexicon = replace(lexicon, words=known.union(language.small_words, *made), bound=set())
    for side, found in sides.items():
        binding, count = found.most_common(1)[0]
        if "<" in binding and count >= max(FEWEST_BOUND, BOUND * found.total()):
            lexicon.bound.add(side)
    counts = {**used, **dict.fromkeys(made, fewest)}
    lexicon.contexts = {context for context, count in _contexts(lexicon, counts, language).items() if count >= fewest}
    ours = _places(dict.fromkeys(made, 1))
    for place, names in _places(used).items():
        name, count = names.most_common(1)[0]
        if count >= max(FEWEST_OWNED, OWNED * names.total()) and ours[place].keys() <= {name}:
            lexicon.owners[place] = name
    return lexicon


def _contexts(lexicon: Lexicon, sentences: Mapping[Sentence, int], language: Language) -> Counter[str]:
    contexts = Counter[str]()
    for sentence, count in sentences.items():
        for _, context in lexicon.company(sentence, language):
            contexts[context] += count
    return contexts


def _places(sentences: Mapping[Sentence, int]) -> defaultdict[str, Counter[str]]:
    places: defaultdict[str, Counter[str]] = defaultdict(Counter)
    for sentence, count in sentences.items():
        for at, place in surroundings(sentence):
            places[place][sentence[at]] += count
    return places
