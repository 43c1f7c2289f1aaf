"""Passages about relations between named things."""

import re
from collections import defaultdict
from pathlib import Path
from random import Random
from typing import Any, NamedTuple

from beamwright.training.entailment.composing import Phrase
from beamwright.training.entailment.corpora import has_strangers, json_lines
from beamwright.training.entailment.describing import SIZES, Subject, any_slot, describe, is_noun, written
from beamwright.training.entailment.passages import Claim, Passage
from beamwright.training.entailment.wording import WORDING, expand


class _Sentence(NamedTuple):
    subject: str
    slot: str
    value: str
    wording: str


class Relations:
    """Rel2Text's sentences, alone or given one subject and joined."""

    def __init__(self, path: Path) -> None:
        self.sentences = list(filter(None, map(self._parsed, json_lines(path))))
        self.slots = sorted({sentence.slot for sentence in self.sentences})
        self._predicates = [sentence for sentence in self.sentences if "{s}" not in sentence.wording]
        self._values = defaultdict(list)
        for sentence in self.sentences:
            self._values[sentence.slot].append(sentence.value)

    @staticmethod
    def _parsed(line: dict[str, Any]) -> _Sentence | None:
        subject, slot, value = line["triples"][0].split(" | ", 2)
        wording = line["text"].strip().rstrip(". ")
        for name, mark in sorted([(subject, "{s}"), (value, "{}")], key=lambda pair: -len(pair[0])):
            wording = re.sub(rf"(?i)(?<![\w{{]){re.escape(name)}(?![\w}}])", mark, wording, count=1)
        if "{s}" not in wording or ("{}" in wording and has_strangers(wording, f"{subject} {slot} {value}")):
            return None
        wording = re.sub(r"^(The )?\{s\} (?=([a-z]+s|[a-z]+ed|can|had|won|took) )", "", wording)
        return _Sentence(subject, slot, value, re.sub(r"^(The|An?|There|In|You) ", lambda w: w[0].lower(), wording))

    def _phrase(self, sentence: _Sentence, random: Random, subject: str | None = None) -> Phrase:
        plain = is_noun(sentence.slot) and subject is None and random.random() < 0.1
        others = (*self._values[sentence.slot], random.choice(self.sentences).value)
        claim = Claim(sentence.slot, sentence.value, subject, others)
        return Phrase(
            [claim], any_slot(sentence.slot, random) if plain else sentence.wording, [written(sentence.value, random)]
        )

    def passage(self, random: Random, name: str | None = None) -> Passage:
        count = 1 if random.random() < 0.55 else random.choice(SIZES[: 3 if name else -3])
        chosen = list({one.slot: one for one in random.sample(self.sentences, count)}.values())
        phrases = [self._phrase(sentence, random) for sentence in chosen]
        triples = bool(name) or random.random() < 0.75
        for phrase in phrases if triples and count > 1 else ():
            if phrase.wording.endswith("{}") and phrase.values[0][0].isupper() and random.random() < 0.35:
                phrase.then = self._phrase(random.choice(self._predicates), random, phrase.claims[0].value)
                if is_noun(slot := phrase.then.claims[0].slot) and random.random() < 0.4:
                    phrase.then.wording = expand(
                        "^where {} is the X|^whose X is {}|^where the X is {}", random
                    ).replace("X", slot)
        spare = [Claim(one.slot, one.value) for one in random.sample(self.sentences, 3 * (random.random() < 0.6))]
        return describe(random, Subject(name or chosen[0].subject, triples), phrases, spare)

    def deeds(self, random: Random, name: str | None = None) -> Passage:
        """A relation that the record and the text may each give from either end, which only grammar tells apart."""
        phrases = []
        for line in random.sample(WORDING["deeds"], random.choice([1, 1, 1, 2, 3]) + 1):
            verbs, doers = (half.split() for half in line.split(":"))
            (verb, done), doer = random.choice(verbs).split("/"), random.choice(doers)
            doing = random.random() < 0.5  # whether the subject is the doer
            slot = random.choice([verb, f"{doer} of"] if doing else [doer, f"{done} by"])
            (verb, done), doer = random.choice(verbs).split("/"), random.choice(doers)
            a, b = ("{s}", "{}") if doing else ("{}", "{s}")
            wording = expand(
                f"{a} {verb} {b}|{a} has {done} {b}|{b} (is|was) {done} by {a}|{a} (is|was) (the|a) {doer} of {b}"
                f"|the {doer} of {b} is {a}|{b} has {a} as its {doer}|{b}'s {doer} is {a}",
                random,
            )
            value = self.name(random)
            claim = Claim(slot, value, others=(self.name(random),))
            phrases.append(Phrase([claim], wording.removeprefix("{s} ").replace("{s}'s", "{its}"), [value]))
        triples = bool(name) or random.random() < 0.85
        return describe(random, Subject(name or self.name(random), triples), phrases[1:], phrases[0].claims)

    def name(self, random: Random) -> str:
        return random.choice(self.sentences).subject if random.random() < 0.7 else expand("@person|@firm|@city", random)
