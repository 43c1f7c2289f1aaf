"""What is known of a language beforehand: its small words, and how it says yes and no."""

import tomllib
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass, field
from functools import cache, cached_property
from pathlib import Path

import regex

from beamwright.text.tokens import fold, split

_LISTS = tomllib.loads(Path(__file__).with_suffix(".toml").read_text("utf-8"))
_ORDERED = ("yes", "no", "pronouns", "conjunctions", "participles")  # The first of each is the one to write.
FEWEST_SMALL_WORDS = 0.12  # the share of a text's words that its language's lists hold, at least


@dataclass(frozen=True)
class Language:
    """Sets hold folded words. They are all empty for a language that is not listed."""

    code: str = ""
    script: str = ""  # one that no other listed language uses
    articles: frozenset[str] = frozenset()
    prepositions: frozenset[str] = frozenset()
    of: frozenset[str] = frozenset()  # prepositions that tie two nouns, so that neither stands without the other
    conjunctions: tuple[str, ...] = ()
    alternatives: frozenset[str] = frozenset()
    relatives: frozenset[str] = frozenset()
    verbs: frozenset[str] = frozenset()
    actions: frozenset[str] = frozenset()  # other common verbs, which do claim something
    copulas: frozenset[str] = frozenset()
    impersonal: frozenset[str] = frozenset()  # After one of these a pronoun stands for nothing: 'il y a'.
    pronouns: tuple[str, ...] = ()
    pointers: frozenset[str] = frozenset()  # They stand for what the sentence before has said: 'That is more than'.
    gendered: frozenset[str] = frozenset()
    fillers: frozenset[str] = frozenset()  # the other small words
    negators: frozenset[str] = frozenset()
    comparatives: frozenset[str] = frozenset()  # words that claim an order of two values
    neutral: frozenset[str] = frozenset()  # words that lead to a value and claim nothing themselves
    abbreviations: frozenset[str] = frozenset()  # A full stop after one ends no sentence.
    yes: tuple[str, ...] = ()
    no: tuple[str, ...] = ()
    having: frozenset[str] = frozenset()  # 'with'
    has: str = ""  # the verb that can take its place
    pairing: frozenset[str] = frozenset()  # 'between': the next 'and' joins two halves of one phrase
    participles: tuple[str, ...] = ()  # their endings
    introduces: str = ""  # what comes before a name in a sentence that says nothing else
    finals: dict[str, str] = field(default_factory=dict, hash=False)  # a clause's last word, as it ends a sentence
    drops_subjects: bool = False  # a sentence is whole without its subject
    verb_last: bool = False
    adjectives_follow: bool = False

    @cached_property
    def small_words(self) -> frozenset[str]:
        """Words that claim nothing."""
        lists = (self.articles, self.prepositions, self.of, self.relatives, self.verbs, self.fillers)
        words = frozenset(map(fold, (*self.conjunctions, *self.pronouns))).union(*lists)
        return words - self.negators - self.gendered

    def is_content(self, word: str) -> bool:
        """For a folded word. Placeholders and marks are not."""
        return word[0].isalnum() and word not in self.small_words


@cache
def language(code: str) -> Language:
    fields = dict(_LISTS.get(code, {}))
    for name, words in fields.items():
        if isinstance(words, str) and name not in ("script", "introduces", "has"):
            fields[name] = tuple(words.split()) if name in _ORDERED else frozenset(map(fold, words.split()))
    return Language(code, **fields)


def detect(texts: Iterable[str]) -> str:
    """The code of the texts' language, or "". Give them without their values."""
    text = " ".join(texts)
    letters = len(regex.findall(r"\p{L}", text))
    for code, lists in _LISTS.items():
        if "script" in lists and len(regex.findall(rf"\p{{{lists['script']}}}", text)) > 0.15 * letters:
            return code
    words = Counter(fold(word) for word in split(text).words if word.isalpha())
    shares = {code: sum(words[word] for word in language(code).small_words) for code in _LISTS}
    best = max(shares, key=shares.__getitem__)
    return best if shares[best] > FEWEST_SMALL_WORDS * words.total() else ""


@cache
def answers() -> dict[str, str]:
    """'yes' or 'no', for each language's words for them."""
    found = {word: answer for code in _LISTS for answer in ("yes", "no") for word in getattr(language(code), answer)}
    return found | {"1": "yes", "0": "no"}
