"""From a model's tokens to wording: casing, spacing and full stops."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import pairwise

from beamwright.records import ASKED, Fact
from beamwright.text.grammar import Grammar, Template
from beamwright.text.schema import entity_text, readable
from beamwright.text.tokens import GLUE, SENTENCE_ENDS, Words, ends_sentence, is_placeholder

UNSPACED_STOP = "。"


@dataclass
class Surface:
    cased: dict[str, str] = field(default_factory=dict)  # words that are not usually in lower case
    capitals: bool = True  # sentences start with one
    full_stop: str = "."
    ends_texts: bool = True  # The last sentence has a full stop too.
    answers: dict[str, str] = field(default_factory=dict)  # 'yes' and 'no' in the texts' language

    @classmethod
    def learn(cls, texts: Iterable[Words], vocabulary: Iterable[str], grammar: Grammar) -> Surface:
        known = {token.strip(GLUE) for token in vocabulary}
        forms: defaultdict[str, Counter[str]] = defaultdict(Counter)
        capitals, stops = Counter[bool](), Counter({".": 1})
        ended = Counter[bool]()
        for words, _, _ in texts:
            ended[not SENTENCE_ENDS.isdisjoint(words[-1:])] += 1
            stops.update(SENTENCE_ENDS.intersection(words[-1:]) - set("?!？！"))
            for before, word in pairwise([".", *words]):
                if is_placeholder(word):
                    continue
                if before not in SENTENCE_ENDS:
                    forms[word.lower()][word] += 1
                elif word[0].lower() != word[0].upper():
                    capitals[word[0].isupper()] += 1
        usual = {word: counts.most_common(1)[0][0] for word, counts in forms.items() if word in known}
        cased = {word: form for word, form in usual.items() if form != word}
        answers = {answer: words[0] for answer in ("yes", "no") if (words := getattr(grammar.known, answer))}
        return cls(
            cased, capitals[True] >= capitals[False], stops.most_common(1)[0][0], ended[True] >= ended[False], answers
        )

    def template(self, tokens: Sequence[str]) -> Template:
        parts, glued = [""], True
        for at, token in enumerate(tokens):
            parts[-1] += "" if glued or token[0] == GLUE else " "
            glued = token[-1] == GLUE
            if is_placeholder(token):
                parts += [token, ""]
                continue
            word = self.cased.get(bare := token.strip(GLUE), bare)
            parts[-1] += self._opening(word) if at == 0 or ends_sentence(tokens[at - 1]) else word
        return tuple(parts)

    def realise(self, tokens: Sequence[str], fillers: Mapping[str, str], grammar: Grammar) -> str:
        return grammar.fill(self.template(tokens), fillers)

    @property
    def space(self) -> str:
        """What stands between sentences."""
        return "" if self.full_stop == UNSPACED_STOP else " "

    def closed(self, text: str) -> str:
        """The text with a full stop, so that another can follow it."""
        return text if not text or text.rstrip("\"'”»)")[-1:] in SENTENCE_ENDS else text + self.full_stop

    def statement(self, fact: Fact) -> str:
        """The last resort: 'Customer rating: 4 out of 5.'"""
        if fact.subject is not None:
            return self.closed(f"{entity_text(fact.subject)}, {readable(fact.slot)}: {entity_text(fact.value)}")
        value = "?" if fact.value == ASKED else f": {self.answers.get(fact.value, fact.value)}"
        return self.closed(self._opening(readable(fact.slot)) + value)

    def _opening(self, text: str) -> str:
        return text[:1].upper() + text[1:] if self.capitals else text
