"""Words that always claim something: numbers, currencies, names, weekdays and genders.

Where texts put one of several in the same place, the choice is no matter of style. So such a word is supported only if
its conditions decide the choice.
"""

from collections import defaultdict
from collections.abc import Collection, Iterator
from functools import cache
from typing import NamedTuple

from beamwright.text.conditions import Condition
from beamwright.text.grammar import locale
from beamwright.text.mentions import CURRENCY
from beamwright.text.phrases import START, Sentence
from beamwright.text.spelling import NUMBER_WORDS
from beamwright.text.tokens import fold, is_placeholder
from beamwright.training.wording.corpus import Corpus

DECIDED = 0.8  # the share of the texts that meet a word's conditions, and have its place, which must choose it


class Place(NamedTuple):
    kind: str
    after: tuple[str, ...] = ()  # the nearest value before it, and the nearest word that is no article


class Specifics:
    def __init__(self, corpus: Corpus) -> None:
        self.corpus, self.language = corpus, corpus.language
        self._names = _calendar_words(self.language.code) | _names(corpus)
        self._places = {keys: dict(self._find(keys)) for keys in corpus.holders}
        self._choices: defaultdict[Place, defaultdict[int, set[str]]] = defaultdict(lambda: defaultdict(set))
        for keys, places in self._places.items():
            for at, place in places.items():
                for text in corpus.holders[keys]:
                    self._choices[place][text].add(self._choice(keys[at]))
        self._is_decided = cache(self._decided)

    def is_guess(self, keys: Sentence, at: int, conditions: Collection[Condition]) -> bool:
        place = self._places[keys].get(at)
        return place is not None and not self._is_decided(place, self._choice(keys[at]), frozenset(conditions))

    def _decided(self, place: Place, choice: str, conditions: frozenset[Condition]) -> bool:
        examples = self.corpus.examples
        chose = [
            choice in chosen
            for text, chosen in self._choices[place].items()
            if all(one.holds(examples[text].cells) for one in conditions)
        ]
        return sum(chose) >= DECIDED * len(chose)

    def _choice(self, word: str) -> str:
        return _GENDERS.get(word, word) if self.language.code == "en" else word

    def _find(self, keys: Sentence) -> Iterator[tuple[int, Place]]:
        value = previous = START
        for at, word in enumerate(keys):
            if word in self.language.gendered and self.language.impersonal.isdisjoint(keys[at : at + 4]):
                yield at, Place("gender", () if self.language.code == "en" else (value, previous))
            elif word[-1].isdecimal() or word in NUMBER_WORDS:
                yield at, Place("number", (value, previous))
            elif CURRENCY.match(word):
                yield at, Place("currency", (value, previous))
            elif word in self._names:
                yield at, Place("name", (value, previous))
            value = word if is_placeholder(word) else value
            previous = previous if word in self.language.articles else word


_GENDERS = {"his": "he", "him": "he", "her": "she", "hers": "she"}


def _names(corpus: Corpus) -> set[str]:
    """The words that have a capital inside a sentence. In German every noun has."""
    sentences = {one.keys: one for example in corpus.examples for one in example.sentences}.values()
    inside = [(key, word) for one in sentences for key, word in zip(one.keys[1:], one.words[1:], strict=False)]
    names = {key for key, word in inside if word[0].isupper()} - {key for key, word in inside if word[0].islower()}
    return set() if corpus.language.code == "de" else set(filter(corpus.language.is_content, names))


def _calendar_words(code: str) -> set[str]:
    known = locale(code)
    return {fold(name) for names in (known.days, known.months) for name in names["format"]["wide"].values()} - {"may"}
