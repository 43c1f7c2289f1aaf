"""Joins the phrases of single facts into a paragraph.

A phrase has `{}` for its value. With `{s}` or `{its}` for the subject, or after `^`, it is a clause; after `<` it
stands before a noun; after `+` it follows another phrase's value as it is; and otherwise it is a predicate:
'was directed by {}'.
"""

import re
from dataclasses import dataclass, field
from random import Random

from beamwright.training.entailment.passages import Claim, Piece

_LINKS = ["Additionally, ", "In addition, ", "Also, ", "Furthermore, ", "Moreover, ", "Notably, ", "Finally, "]
_PARTICIPLE = re.compile(r"(?:is|was) (?=\w+ed |born|made|built|known|sold|written|set|held|shot|available|part|an? )")
_GERUNDS = {"has": "with", "features": "featuring", "offers": "offering", "stars": "starring", "weighs": "weighing"}


@dataclass
class Phrase:
    claims: list[Claim]
    wording: str
    values: list[str]  # as the text writes them
    then: Phrase | None = None  # a predicate of the value: '..., which is in Peru'

    @property
    def is_clause(self) -> bool:
        return any(mark in self.wording for mark in ("{s}", "{its}", "^"))

    @property
    def modifier(self) -> str | None:
        """'directed by {}', if the predicate has such a form."""
        verb, _, rest = self.wording.partition(" ")
        if self.is_clause or re.match(r"has (been|made|become|\w+ed) |\w+ not ", self.wording):
            return None
        if verb in _GERUNDS:
            return f"{_GERUNDS[verb]} {rest}"
        return rest if _PARTICIPLE.match(self.wording) else None


@dataclass
class Paragraph:
    random: Random
    name: str | None
    naming: tuple[Claim, ...] = ()  # the fact that gives the name, unless the facts are triples
    noun: str | None = None  # a word for the subject that claims nothing
    pronouns: tuple[str, str] = ("it", "its")
    surname: str | None = None
    pieces: list[Piece] = field(default_factory=list)
    named: bool = False

    def write(self, phrases: list[Phrase], kind: Phrase | None = None) -> list[Piece]:
        """`kind` says what the subject is, as a noun."""
        adjectives = [phrase for phrase in phrases if phrase.wording.startswith("<")]
        waiting = [phrase for phrase in phrases if phrase not in adjectives]
        if kind or adjectives or (self.noun and self.random.random() < 0.4):
            self._close(self._opening(adjectives, kind, waiting))
        while waiting:
            link = self.random.choice(_LINKS) if self.pieces and self.random.random() < 0.12 else ""
            self._close([Piece(link), *self._sentence(waiting)])
        return self.pieces

    def _close(self, sentence: list[Piece]) -> None:
        sentence = [piece for piece in sentence if piece.text]
        if self.noun and not self.pieces and sentence[0].text == self.name and self.random.random() < 0.15:
            sentence.insert(0, Piece(f"the {self.noun} "))
        sentence[0].text = sentence[0].text[0].upper() + sentence[0].text[1:]
        self.pieces += [Piece(" " * bool(self.pieces)), *sentence, Piece(".")]

    def _opening(self, adjectives: list[Phrase], kind: Phrase | None, waiting: list[Phrase]) -> list[Piece]:
        group = [piece for one in adjectives for piece in (*self._said(one, one.wording[1:]), Piece(" "))]
        group += self._said(kind) if kind else [Piece(self.noun or "one")]
        article = "an" if "".join(piece.text for piece in group)[0].lower() in "aeiou" else "a"
        if self.name is None or self.random.random() < 0.12:
            predicate = self._take(waiting)
            if predicate:
                named = [Piece(", "), self._subject(), Piece(",")] if self.name else []
                return [
                    Piece(self.random.choice(["this ", "the "])),
                    *group,
                    *named,
                    Piece(" "),
                    *self._said(predicate),
                ]
        if self.random.random() < 0.2 and (predicate := self._take(waiting)):
            if self.random.random() < 0.4:
                return [Piece(f"as {article} "), *group, Piece(", "), *self._clause(predicate)]
            return [self._subject(), Piece(f", {article} "), *group, Piece(", "), *self._said(predicate)]
        sentence = [self._subject(), Piece(f" {self.random.choice(['is', 'is', 'is', 'was'])} {article} "), *group]
        for joint in (" ", self.random.choice([" and ", ", "])):
            if self.random.random() < 0.3 or not (phrase := self._take(waiting)):
                break
            if phrase.modifier and not phrase.modifier.startswith(("a ", "an ")):
                sentence += [Piece(joint), *self._said(phrase, phrase.modifier)]
            else:
                return [*sentence, Piece(" that " if joint == " " else " and "), *self._said(phrase)]
        return sentence

    def _sentence(self, waiting: list[Phrase]) -> list[Piece]:
        first, chance = waiting.pop(0), self.random.random()
        if first.is_clause or chance < 0.15:
            sentence = self._clause(first)
            if waiting and self.random.random() < 0.4:
                joint = self.random.choice([", and ", " and ", ", while ", "; "])
                sentence += [Piece(joint), *self._clause(waiting.pop(0))]
            return sentence
        second = self._take(waiting)
        if second is None:
            return self._clause(first)
        if first.modifier and chance < 0.4:
            return [*self._said(first, first.modifier), Piece(", "), *self._clause(second)]
        if second.modifier and chance < 0.55:
            return [*self._clause(first), Piece(", "), *self._said(second, second.modifier)]
        if not self.named and chance < 0.65:
            aside = self._said(first, first.modifier) if first.modifier else [Piece("which "), *self._said(first)]
            return [self._subject(), Piece(", "), *aside, Piece(", "), *self._said(second)]
        if chance > 0.85 and (third := self._take(waiting)):
            return [*self._clause(first), Piece(", "), *self._said(second), Piece(", and "), *self._said(third)]
        joint = self.random.choice([" and "] * 5 + [", and ", " and also ", " but "])
        return [*self._clause(first), Piece(joint), *self._said(second)]

    @staticmethod
    def _take(waiting: list[Phrase]) -> Phrase | None:
        predicate = next((phrase for phrase in waiting if not phrase.is_clause), None)
        if predicate:
            waiting.remove(predicate)
        return predicate

    def _clause(self, phrase: Phrase) -> list[Piece]:
        return self._said(phrase) if phrase.is_clause else [self._subject(), Piece(" "), *self._said(phrase)]

    def _subject(self, possessive: bool = False, claims: tuple[Claim, ...] = ()) -> Piece:
        ending = "'s" * possessive
        if self.name and (not self.named or self.random.random() < 0.25):
            if self.named and self.surname and self.random.random() < 0.6:
                return Piece(self.surname + ending, "near", self.naming or claims)
            self.named = True
            return Piece(self.name + ending, "value" if self.naming else "subject", self.naming or claims)
        if self.noun and self.random.random() < 0.4:
            return Piece(f"{self.random.choice(['the', 'the', 'this'])} {self.noun}{ending}", "subject", claims)
        return Piece(self.pronouns[possessive], "subject", claims)

    def _said(self, phrase: Phrase, wording: str | None = None) -> list[Piece]:
        pieces, claims = [], tuple(phrase.claims)
        for part in filter(None, re.split(r"(\{\w*\})", (wording or phrase.wording).lstrip("^+"))):
            if part == "{}":
                for at, (claim, value) in enumerate(zip(claims, phrase.values, strict=True)):
                    joint = "" if at == 0 else " and " if at == len(claims) - 1 else ", "
                    pieces += [Piece(joint, "near", claims), Piece(value, "value", (claim,))]
            elif part in ("{s}", "{its}"):
                pieces.append(self._subject(part == "{its}", claims))
            else:
                pieces.append(Piece(part, "wording", claims))
        if (then := phrase.then) and then.wording.startswith("+"):
            pieces += self._said(then)
        elif then:
            modifier = then.modifier if self.random.random() < 0.4 else None
            joint = ", " if modifier or then.is_clause else self.random.choice([", which ", " which ", ", who "])
            pieces += [Piece(joint), *self._said(then, modifier)]
        return pieces
