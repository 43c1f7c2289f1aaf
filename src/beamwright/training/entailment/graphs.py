"""Passages about things that are linked to other things, from the kinds and relations of `kinds.toml`."""

import re
from collections.abc import Mapping, Sequence
from random import Random
from typing import NamedTuple

from beamwright.checking.entailment.encoding import Tag, slot_words
from beamwright.training.entailment.composing import Phrase
from beamwright.training.entailment.describing import SIZES, Subject, any_slot, describe, is_noun, joined, written
from beamwright.training.entailment.passages import Claim, Passage
from beamwright.training.entailment.wording import expand, toml

KINDS = toml("kinds.toml")
CONFUSED = 0.3  # of paragraphs, in which a fact is said in the words of another relation
_PEOPLE = ("person", "athlete")
_PLACES = ("&city", "&region", "&country")


class _Relation(NamedTuple):
    slots: str
    values: str
    wordings: str
    vague: bool  # other relations may imply it

    @property
    def kind(self) -> str | None:
        return self.values[1:] if self.values.startswith("&") else None


_RELATIONS = {
    name: [
        _Relation(slots.lstrip("~"), values, wordings, slots.startswith("~"))
        for slots, values, wordings in (line.split(" : ") for line in kind["relations"].splitlines())
    ]
    for name, kind in KINDS.items()
}


def _rivals(kind: str, relation: _Relation) -> list[_Relation]:
    """The relations that take the same values and mean something else, nearest first."""
    own = _RELATIONS[kind]
    rivals = [one for one in own if one.values == relation.values and one != relation and not one.vague]
    return sorted(rivals, key=lambda one: abs(own.index(one) - own.index(relation)))


class Graphs:
    def __init__(self, names: Mapping[str, Sequence[str]]) -> None:
        """`names` has real people, places, works and firms, which are given relations at random."""
        self._names = names

    def passage(self, random: Random) -> Passage:
        kind = random.choices(list(KINDS), [len(own) for own in _RELATIONS.values()])[0]
        name, triples = self._name(kind, random), random.random() < 0.6
        first, links = self._paragraph(random, kind, name, triples, random.choice([1, 1, *SIZES]))
        others = random.sample(links, min(len(links), random.choice([0, 0, 1, 1, 2]) * triples))
        rest = [self._paragraph(random, *link, True, random.choice([1, 1, 2]))[0] for link in others]
        return joined([first, *rest], random) if rest else first

    def _name(self, kind: str, random: Random) -> str:
        pattern = expand(KINDS[kind]["name"], random)
        return re.sub(r"&(\w+)", lambda pool: random.choice(self._names[pool[1]]), pattern)

    def _value(self, relation: _Relation, random: Random) -> tuple[str, str]:
        """As the record has it, and as the text does."""
        if relation.kind:
            return (name := self._name(relation.kind, random)), name
        value, _, worded = expand(relation.values, random).partition(">")
        return value, worded or written(value, random)

    def _phrase(self, relation: _Relation, random: Random, subject: str | None = None) -> Phrase:
        slot = random.choice(relation.slots.split("|"))
        listed = relation.kind and not relation.vague and relation.values not in _PLACES and random.random() < 0.15
        values = dict(self._value(relation, random) for _ in range(random.choice([2, 2, 3, 5]) if listed else 1))
        others = [self._value(relation, random) for _ in range(2)]
        claims = [Claim(slot, one, subject, tuple(a for a, b in others if b != values[one])) for one in values]
        plain = is_noun(slot) and ">" not in relation.values and "@nation" not in relation.values
        wording = any_slot(slot, random) if plain and random.random() < 0.12 else _wording(relation, claims[0], random)
        return Phrase(claims, wording, list(values.values()))

    def _paragraph(
        self, random: Random, kind: str, name: str, triples: bool, count: int
    ) -> tuple[Passage, list[tuple[str, str]]]:
        """And the kind and name of each thing that it mentions."""
        own = _RELATIONS[kind]
        chosen = random.choices(own, [1 + 2 * one.vague for one in own], k=count)
        chosen += _rivals(kind, chosen[0])[: count > 1 and random.random() < 0.4]
        said = {relation: self._phrase(relation, random) for relation in chosen}
        unsaid = [one for one in own if one not in said and not one.vague]
        spare = [self._phrase(one, random).claims[0] for one in random.sample(unsaid, min(len(unsaid), 4))]
        self._share_value(kind, said, random)
        phrases, links = list(said.values()), []
        confused = random.choice(chosen) if random.random() < CONFUSED else None
        for relation, phrase in said.items():
            if relation == confused and _confuse(
                phrase, [one for one in _rivals(kind, relation) if one in unsaid], random
            ):
                spare = []
                if relation.vague:  # The capital of a region is in it too.
                    phrase.claims[0].value_tag = phrase.claims[0].wording_tag = None
            elif relation.kind and len(phrase.claims) == 1:
                if phrase.wording.endswith("{}") and phrase.wording[0] != "<" and random.random() < 0.4:
                    self._continue(phrase, relation, triples, random)
                else:
                    links.append((relation.kind, phrase.claims[0].value))
            if relation != confused and len(phrase.claims) == 1 and not triples and random.random() < 0.08:
                phrases.append(Phrase(phrase.claims, _wording(relation, phrase.claims[0], random), phrase.values))
        noun = expand(KINDS[kind]["nouns"], random) if random.random() < 0.6 else ""
        subject = Subject(name, triples, noun or None, person=kind in _PEOPLE, name_slots="title|label")
        if random.random() < (0.15 if triples else 0.7) or (not noun and any(p.wording[0] == "<" for p in phrases)):
            slots = "occupation|profession" if subject.person else "instance of|instance of|type|category"
            subject.kind = self._phrase(_Relation(slots, KINDS[kind]["kinds"], "{}", True), random)
            subject.kind.wording = "{}"
        return describe(random, subject, phrases, spare), links

    @staticmethod
    def _share_value(kind: str, said: dict[_Relation, Phrase], random: Random) -> None:
        """One person both wrote and directed it."""
        relation, phrase = next(iter(said.items()))
        rival = next((said[one] for one in _rivals(kind, relation) if one in said), None)
        if rival and relation.kind and random.random() < 0.35:
            rival.claims[0].value, rival.values[0] = phrase.claims[0].value, phrase.values[0]

    def _continue(self, phrase: Phrase, relation: _Relation, triples: bool, random: Random) -> None:
        """Say more of the value in the same sentence: ', Peru', ' in Lima', ', where Ana is the mayor'."""
        value, own = phrase.claims[0].value, _RELATIONS[relation.kind or ""]
        places = [one for one in own if one.vague and one.values in _PLACES]
        if places and random.random() < 0.55:
            place, within = random.choice(places), relation.values in _PLACES
            phrase.then = self._phrase(place, random, value if triples else None)
            if within and (not triples or random.random() < 0.3):  # Both places are the subject's own.
                phrase.then.claims[0].subject = None
                if not relation.vague:
                    phrase.then.claims[0].slot = phrase.claims[0].slot
            elif not triples:
                phrase.then.claims[0].slot = f"{phrase.claims[0].slot} {phrase.then.claims[0].slot}"
            joints = "+, {}|+, {}|+ in {}" if within else "+ from {}" if relation.kind == "person" else "+ in {}"
            phrase.then.wording = expand(joints, random)
        elif triples:
            further = random.choice(own)
            then = self._phrase(further, random, value)
            if random.random() < 0.15:
                _confuse(then, _rivals(relation.kind or "", further), random)
            if then.wording.startswith("{its} "):
                then.wording = then.wording.replace("{its}", "^whose", 1)
            elif then.wording.startswith("{} is {its} ") and relation.kind != "person":
                role = then.wording.removeprefix("{} is {its} ")
                then.wording = expand("^where {} is the X|^where the X is {}|^whose X is {}", random).replace("X", role)
            if then.wording.startswith("^wh") or not (then.is_clause or then.wording[0] == "<"):
                phrase.then = then


def _wording(relation: _Relation, claim: Claim, random: Random) -> str:
    return expand(relation.wordings.replace("@on", "on" if "-" in claim.value else "in"), random)


def _confuse(phrase: Phrase, rivals: list[_Relation], random: Random) -> bool:
    """The text keeps its words, and the record has the value under a relation that is easily taken for theirs."""
    if not rivals:
        return False
    slot = random.choice(random.choice(rivals[: random.choice([2, 2, 9])]).slots.split("|"))
    if slot_words(slot) in phrase.wording:
        return False
    for claim in phrase.claims:
        claim.slot, claim.fact_tag = slot, Tag.ABSENT
        claim.value_tag = claim.wording_tag = Tag.WRONG
    return True
