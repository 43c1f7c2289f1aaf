"""From a model's tokens to a sentence: casing, spacing, articles, and values as the user wrote them."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from itertools import pairwise

import regex

from beamwright.records import ASKED, Fact
from beamwright.text.schema import entity_text, readable
from beamwright.text.tokens import GLUE, SENTENCE_ENDS, Words, ends_sentence, is_placeholder, join

_VOWEL_SOUND = regex.compile(
    r"""(?x)
    8 | 1[18](?:\d{3})*(?!\d)                                        # eight, eleven, eighteen thousand
    | [AEFHILMNORSX](?:\p{Lu}{0,2}|[^\P{Lu}AEIOU]{2}\p{Lu}*)(?!\p{L})  # initials: an LED, an HDMI
    | [aefhilmnorsx](?!\p{L})
    | (?i: h(?:our|eir|onest|ono)
         | (?!eu|ewe|one\b|once|u[^aeioun][aeiou]|uni(?![nmd])|u[ks]|u[^aeiou]?\b)[aeiouàáâäéèêíóöü])
    """
)


@dataclass
class Surface:
    cased: dict[str, str] = field(default_factory=dict)  # words that are not usually in lower case
    capitals: bool = True  # sentences start with one
    a_an: bool = False  # the texts choose between 'a' and 'an' by the next sound
    full_stop: str = "."

    @classmethod
    def learn(cls, texts: Iterable[Words], vocabulary: Iterable[str]) -> "Surface":
        known = {token.strip(GLUE) for token in vocabulary}
        forms: defaultdict[str, Counter[str]] = defaultdict(Counter)
        capitals, stops, articles = Counter[bool](), Counter({".": 1}), Counter[tuple[str, bool]]()
        for words, _, _ in texts:
            stops.update(SENTENCE_ENDS.intersection(words[-1:]) - {"?", "!"})
            for before, word in pairwise([".", *words]):
                if is_placeholder(word):
                    continue
                if before not in SENTENCE_ENDS:
                    forms[word.lower()][word] += 1
                elif word[0].lower() != word[0].upper():
                    capitals[word[0].isupper()] += 1
                if before in ("a", "an"):
                    articles[before, bool(_VOWEL_SOUND.match(word))] += 1
        usual = {word: counts.most_common(1)[0][0] for word, counts in forms.items() if word in known}
        english = articles["a", False] > 0 and articles["a", False] + articles["an", True] >= 0.95 * articles.total()
        cased = {word: form for word, form in usual.items() if form != word}
        english = english and (articles["an", True] > 0 or "the" in forms or "with" in forms or "is" in forms)
        return cls(cased, capitals[True] >= capitals[False], english, stops.most_common(1)[0][0])

    def realise(self, tokens: Sequence[str], fillers: dict[str, str]) -> str:
        tokens = _without_echoes(tokens, fillers)
        words = [fillers.get(token) or self.cased.get(bare := token.strip(GLUE), bare) for token in tokens]
        for at, token in enumerate(tokens):
            if token in fillers:
                continue
            if token == GLUE + "." and at and words[at - 1].endswith(".") and tokens[at - 1] in fillers:
                words[at] = ""  # 'Acme Inc.' ends its sentence itself.
            if self.a_an and token in ("a", "an") and at + 1 < len(tokens) and tokens[at + 1] in fillers:
                words[at] = "an" if _VOWEL_SOUND.match(words[at + 1]) else "a"
            if self.capitals and (at == 0 or ends_sentence(tokens[at - 1])):
                words[at] = words[at][:1].upper() + words[at][1:]
        return join(tokens, words)

    def closed(self, text: str) -> str:
        """The text with a full stop, so that another can follow it."""
        return text if not text or text[-1] in SENTENCE_ENDS else text + self.full_stop

    def statement(self, fact: Fact) -> str:
        """The last resort: 'Customer rating: 4 out of 5.'"""
        if fact.subject is not None:
            return self.closed(f"{entity_text(fact.subject)}, {readable(fact.slot)}: {entity_text(fact.value)}")
        return self.closed(self._opening(readable(fact.slot)) + ("?" if fact.value == ASKED else f": {fact.value}"))

    def _opening(self, text: str) -> str:
        return text[:1].upper() + text[1:] if self.capitals else text


def _without_echoes(tokens: Sequence[str], fillers: dict[str, str]) -> list[str]:
    """Drop a word that the value beside it already holds: 'the The Mill', 'Fast food food'."""
    echoes = set()
    for at, token in enumerate(tokens):
        if token in fillers and len(words := fillers[token].lower().split()) > 1:
            echoes |= {
                near for near, word in ((at - 1, words[0]), (at + 1, words[-1])) if word in tokens[near : near + 1]
            }
    return [token for at, token in enumerate(tokens) if at not in echoes]
