"""Ways to make a passage false or incomplete.

Most change the record and leave the text alone, and each change to a text is sometimes matched in the record. So the
same words are true in one example and false in another, and only their meaning tells which.
"""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from itertools import pairwise
from random import Random

from beamwright.checking.entailment.encoding import Tag
from beamwright.training.entailment.passages import Claim, Passage, Piece
from beamwright.training.entailment.wording import WORDING, expand

FLIPPED = {"yes": "no", "no": "yes", "True": "False", "False": "True", "Y": "N", "N": "Y"}
_OPPOSITES = {a: b for pair in WORDING["opposites"] for a, b in (pair.split("/"), pair.split("/")[::-1])}
_OPPOSITE = re.compile(rf"\b(?:{'|'.join(sorted(_OPPOSITES, key=len, reverse=True))})\b")
_PLACE = re.compile(r"city|town|country|place|locat|area|region|county|headq|resid")
_SYMMETRIC = re.compile("|".join(WORDING["symmetric"]))


def negated(wording: str, random: Random) -> str | None:
    if re.search(r"\b(not|no|never|without)\b|n't", wording):
        return None
    if verb := re.search(r"\b(is|was|are|were|can|will|has(?= been| \w+ed\b))\b", wording):
        denial = random.choice([" not", " not", " not", "n't", " never", " no longer"])
        return wording[: verb.end()] + denial + wording[verb.end() :]
    if verb := re.match(r" ?(has|[a-z]+s) ", wording):
        stem = "have" if verb[1] == "has" else re.sub(r"(?<=[sc]h|ss)es$|s$", "", verb[1])
        denials = [f"does not {stem}", f"doesn't {stem}", f"no longer {verb[1]}", f"never {verb[1]}"]
        return wording.replace(verb[1], random.choice(denials), 1)
    return re.sub(r"^( ?)([a-z]+ed) ", r"\1never \2 ", wording) if re.match(r" ?[a-z]+ed ", wording) else None


def _words(text: str) -> set[str]:
    return {word[:4] for word in re.findall(r"\w{3,}|\d+", text.lower())}


def _contradict_name(passage: Passage, name: str) -> None:
    """Each fact with the name is wrong, and which of its other words are is not known."""
    for claim in passage.record:
        if name in (claim.subject, claim.value) and claim.fact_tag == Tag.SUPPORTED:
            claim.fact_tag, claim.value_tag, claim.wording_tag = Tag.WRONG, None, None


def _replace_name(passage: Passage, old: str, new: str) -> None:
    for claim in passage.record:
        claim.subject, claim.value = (
            new if claim.subject == old else claim.subject,
            new if claim.value == old else claim.value,
        )


@dataclass
class Spoiler:
    """Each way is given a claim that is still intact, and tells whether it could be applied."""

    random: Random
    slots: list[str]  # of any domain
    modifiers: Sequence[str] = ("old",)  # words that people put before a noun

    def spoil(self, passage: Passage) -> None:
        ways: dict[Callable[[Passage, Claim], bool], float] = {
            self._drop: 5,
            self._change_value: 4,
            self._exchange_values: 3,
            self._change_slot: 4,
            self._reverse: 5,
            self._change_subject: 4,
            self._rename: 1.5,
            self._misname: 3,
            self._negate: 2,
            self._oppose: 3,
            self._bound: 1,
            self._hedge: 2,
            self._misplace: 1.5,
            self._change_word: 3,
            self._misattribute: 2.5,
            self._embellish: 2.5,
        }
        wanted = self.random.choice([0, 0, 0, 0, 1, 1, 1, 1, 2])
        if any(piece.tag in (Tag.WRONG, Tag.ABSENT) for piece in passage.pieces) and self.random.random() < 0.7:
            wanted = 0  # One error is harder to find than two.
        for way in self.random.choices(list(ways), list(ways.values()), k=8):
            intact = [c for c in passage.record if c.fact_tag == c.value_tag == c.wording_tag == Tag.SUPPORTED]
            if wanted and intact:
                wanted -= way(passage, self.random.choice(intact))
        self._add_unsaid(passage)
        self._restate(passage)

    def _restate(self, passage: Passage) -> None:
        """Changes that keep the meaning: 'A | owner of | B' is 'B | owner | A', slots are nested, 'yes' is 1."""
        for claim in passage.record:
            if claim.subject and re.fullmatch(WORDING["mutual"], claim.slot) and self.random.random() < 0.3:
                claim.subject, claim.value = claim.value, claim.subject
            elif claim.subject and claim.slot.endswith(" of") and self.random.random() < 0.25:
                claim.subject, claim.slot, claim.value = claim.value, claim.slot.removesuffix(" of"), claim.subject
            elif (
                claim.subject
                and re.fullmatch(r"[a-z ]*[a-z]{3}(er|or|ent|ant)", claim.slot)
                and self.random.random() < 0.2
            ):
                claim.subject, claim.slot, claim.value = claim.value, f"{claim.slot} of", claim.subject
        path, digits = expand(WORDING["paths"], self.random) + ".", self.random.random() < 0.12
        nested = self.random.random() < 0.06
        for claim in passage.record:
            claim.slot = path + claim.slot if nested and not claim.subject else claim.slot
            claim.value = {"yes": "1", "no": "0"}.get(claim.value, claim.value) if digits else claim.value
        if (name := self.random.choice(passage.record).subject) and self.random.random() < 0.1:
            _replace_name(passage, name, f"{name} ({expand(WORDING['glosses'], self.random)})")

    def _rename(self, passage: Passage, claim: Claim) -> bool:
        """The triples are about something other than what the text names."""
        if not (name := claim.subject) or not (
            named := [p for p in passage.pieces if p.text.lower().removesuffix("'s") == name.lower()]
        ):
            return False
        _contradict_name(passage, name)
        for piece in named:
            piece.own_tag = Tag.WRONG
        _replace_name(passage, name, expand("@title|@person|@firm|@city", self.random))
        return True

    def _misname(self, passage: Passage, claim: Claim) -> bool:
        """The text has another word for a name that it gives once, as a weak model does for one that it cannot copy."""
        name = self.random.choice([claim.subject or claim.value, claim.value])
        named = [piece for piece in passage.pieces if name.lower() in piece.text.lower()]
        if not (name.istitle() and name not in FLIPPED and [piece.text for piece in named] == [name]):
            return False
        stranger = expand("@place|@city|@brand|@title|@person|@food|@goods", self.random)
        stranger = self.random.choice([stranger, stranger, name[:2] + stranger[2:]])
        if _words(stranger) & _words(" ".join(f"{one.subject} {one.value}" for one in passage.record)):
            return False
        _contradict_name(passage, name)
        named[0].text, named[0].own_tag = self.random.choice([stranger, stranger.lower()]), Tag.WRONG
        return True

    def _add_unsaid(self, passage: Passage) -> None:
        said = " ".join(piece.text for piece in passage.pieces).lower()
        for claim in passage.spare[: self.random.choice([0, 0, 0, 0, 1, 1, 1, 2, 4, 10])]:
            claim.fact_tag = None if claim.value not in FLIPPED and claim.value.lower() in said else Tag.ABSENT
            passage.record.insert(self.random.randint(min(1, len(passage.record)), len(passage.record)), claim)

    def _drop(self, passage: Passage, claim: Claim) -> bool:
        rest = " ".join(f"{c.subject} {c.value}" for c in passage.record if c is not claim)
        if not rest or (claim.value not in FLIPPED and claim.value in rest):
            return False
        passage.record.remove(claim)
        claim.value_tag = claim.wording_tag = Tag.ABSENT
        return True

    def _change_value(self, passage: Passage, claim: Claim) -> bool:
        old, other = claim.value, self.random.choice(claim.others or [claim.value])
        if old in FLIPPED:
            new = FLIPPED[old]
        elif _OPPOSITE.search(old):
            new = _OPPOSITE.sub(lambda found: _OPPOSITES[found[0]], old, 1)
        elif re.search(r"\d", old) and self.random.random() < 0.4:
            digit = self.random.choice(list(re.finditer(r"\d", old)))
            new = f"{old[: digit.start()]}{self.random.randint(1, 9)}{old[digit.end() :]}"
            if digit[0] not in "".join(piece.text for piece in passage.of(claim, "value")):
                return False
        elif old.islower() and old.isalpha() and self.random.random() < 0.15:
            new = self.random.choice(["non ", "non-", "not "]) + old
        elif " " in old and " " in other and self.random.random() < 0.3 and self._verbatim(passage, claim):
            new = self.random.choice(
                [f"{old.rsplit(' ', 1)[0]} {other.split()[-1]}", f"{other.split()[0]} {old.split(' ', 1)[1]}"]
            )
        else:
            new = other
        if (
            old not in FLIPPED
            and not new.startswith("no")
            and (old.lower() in new.lower() or new.lower() in old.lower())
        ):
            return False
        if new == old or any(c.value == new and c.slot == claim.slot for c in passage.record):
            return False
        claim.value = new
        return self._contradict(passage, claim)

    @staticmethod
    def _verbatim(passage: Passage, claim: Claim) -> bool:
        return any(piece.text == claim.value for piece in passage.of(claim, "value"))

    @staticmethod
    def _contradict(passage: Passage, claim: Claim, wording: bool = False) -> bool:
        claim.fact_tag = claim.value_tag = Tag.WRONG
        if wording or not passage.of(claim, "value"):
            claim.wording_tag = Tag.WRONG
        return True

    def _exchange_values(self, passage: Passage, claim: Claim) -> bool:
        def shape(one: Claim) -> tuple[bool, ...]:
            return one.value in FLIPPED, one.value[0].isupper(), any(map(str.isdigit, one.value))

        values = [c.value for c in passage.record]
        alike = [
            c
            for c in passage.record
            if c.fact_tag == Tag.SUPPORTED
            and c.slot != claim.slot
            and c.value != claim.value
            and shape(c) == shape(claim)
            if claim.value in FLIPPED or values.count(c.value) == values.count(claim.value) == 1
        ]
        spare = [c for c in passage.spare if shape(c) == shape(claim) and c.value not in values]
        if spare and (not alike or self.random.random() < 0.25):  # The text gives the value of an unsaid fact.
            passage.spare.remove(other := spare[0])
            passage.record.append(other)
            claim.value, other.value, other.fact_tag = other.value, claim.value, Tag.ABSENT
            return self._contradict(passage, claim)
        if not alike:
            return False
        other = self.random.choice(alike)
        claim.value, other.value = other.value, claim.value
        return self._contradict(passage, claim) and self._contradict(passage, other)

    def _change_slot(self, passage: Passage, claim: Claim) -> bool:
        wording = "".join(piece.text for piece in passage.of(claim, "wording"))
        near = passage.spare and self.random.random() < 0.6
        slot = passage.spare[-1].slot if near else self.random.choice(self.slots)
        shared = _words(slot) & _words(f"{claim.slot} {wording}") - {"the", "has", "numb", "date"}
        if len(wording) < 6 or shared or sum(c.slot == claim.slot for c in passage.record) > 1:
            return False
        if near:
            passage.spare.pop()
        claim.slot, claim.fact_tag = slot, Tag.ABSENT
        claim.value_tag = claim.wording_tag = Tag.ABSENT
        return True

    def _reverse(self, passage: Passage, claim: Claim) -> bool:
        if claim.subject is None or _SYMMETRIC.search(claim.slot.lower()):
            return False
        subjects = [piece for piece in passage.pieces if piece.text.lower() == claim.subject.lower()]
        values = passage.of(claim, "value")
        in_text = len(passage.record) == len(subjects) == len(values) == 1 and self.random.random() < 0.5
        if in_text:
            subjects[0].text, values[0].text = values[0].text, subjects[0].text
        matched = in_text and self.random.random() < 0.15
        if matched or not in_text:
            claim.subject, claim.value = claim.value, claim.subject
        return matched or self._contradict(passage, claim, wording=True)

    def _change_subject(self, passage: Passage, claim: Claim) -> bool:
        entities = {name for c in passage.record if c.subject for name in (c.subject, c.value) if name[0].isupper()}
        if not (others := sorted(entities - {claim.subject, claim.value})):
            return False
        claim.subject = self.random.choice(others)
        return self._contradict(passage, claim, wording=True)

    def _misattribute(self, passage: Passage, claim: Claim) -> bool:
        """In the text, one of the record's values takes the place of the subject."""
        names = [c.value for c in passage.record if c is not claim and c.value.istitle() and c.value not in FLIPPED]
        for before, piece in pairwise(piece for piece in passage.pieces if piece.text.strip()):
            starts = piece.role == "wording" and piece.claims == (claim,)
            if names and starts and before.role == "subject" and before.text.lower() in ("it", "he", "she"):
                before.text, before.own_tag = self.random.choice(names), Tag.WRONG
                end = next(
                    at for at, one in enumerate(passage.pieces) if one.text == "." and at > passage.pieces.index(piece)
                )
                for other in {c for one in passage.pieces[passage.pieces.index(piece) : end] for c in one.claims}:
                    other.fact_tag = other.value_tag = other.wording_tag = None
                return self._contradict(passage, claim, wording=True)
        return False

    def _negate(self, passage: Passage, claim: Claim) -> bool:
        for piece in passage.of(claim, "wording"):
            if len(piece.claims) == 1 and (denial := negated(piece.text, self.random)):
                piece.text = denial
                if claim.value not in FLIPPED and self.random.random() < 0.15:
                    claim.slot, claim.value = f"{claim.slot} {claim.value}", "no"
                    return True
                return self._contradict(passage, claim, wording=True)
        for piece in passage.of(claim, "near"):  # 'is a pub' becomes 'is not a pub'.
            if piece.claims[-1] is claim and (verb := re.search(r" is(?= (an? |in |the )*$)", piece.text)):
                piece.text = f"{piece.text[: verb.end()]} not{piece.text[verb.end() :]}"
                return self._contradict(passage, claim)
        return False

    def _oppose(self, passage: Passage, claim: Claim) -> bool:
        for piece in passage.of(claim, "wording"):
            if len(piece.claims) == 1 and (found := _OPPOSITE.search(piece.text)):
                piece.text = _OPPOSITE.sub(_OPPOSITES[found[0]], piece.text, 1)
                if found[0] in claim.slot.split() and self.random.random() < 0.3:
                    claim.slot = claim.slot.replace(found[0], _OPPOSITES[found[0]])
                    return True
                return self._contradict(passage, claim, wording=True)
        return False

    def _hedge(self, passage: Passage, claim: Claim) -> bool:
        """'is in Cork' becomes 'might be in Cork', and 'runs it' 'rarely runs it'."""
        hedge, adverb = expand(WORDING["hedges"], self.random), expand(WORDING["adverbs"], self.random)
        for piece in passage.of(claim, "wording") + passage.of(claim, "near"):
            hedged = piece.text
            if piece.role == "wording" and len(piece.claims) == 1:
                hedged = re.sub(r"\bis\b(?! not)", hedge, hedged, count=1)
                hedged = re.sub(r"^(?=[a-z]{3,}(s|ed) )", f"{adverb} ", hedged) if hedged == piece.text else hedged
            elif piece.role == "near" and piece.claims[-1] is claim:
                hedged = re.sub(r" is(?= an? $)", f" {hedge}", hedged)
            if hedged != piece.text:
                piece.text = hedged
                return self._contradict(passage, claim, wording=True)
        return False

    def _misplace(self, passage: Passage, claim: Claim) -> bool:
        """'in Cork' becomes 'near Cork'."""
        for piece in passage.of(claim, "wording"):
            if piece.text.endswith("in ") and len(piece.claims) == 1 and _PLACE.search(claim.slot.lower()):
                piece.text = re.sub(r"\bin $", expand(WORDING["places"], self.random) + " ", piece.text)
                return not piece.text.endswith("in ") and self._contradict(passage, claim, wording=True)
        return False

    def _change_word(self, passage: Passage, claim: Claim) -> bool:
        """One word of a slot's name that the text has too: 'wing length' becomes 'tail length'."""
        wording = " ".join(piece.text for piece in passage.of(claim, "wording")).lower()
        shared = [word for word in re.findall(r"[a-z]{4,}", claim.slot) if word in wording.split()]
        other = expand("@part", self.random) if "_" in claim.slot else self.random.choice(self.slots).split()[0]
        if not shared or len(other) < 4 or other in wording or not re.search("[ _]", claim.slot):
            return False
        if sum(c.slot == claim.slot for c in passage.record) > 1:
            return False
        claim.slot = claim.slot.replace(shared[0], other)
        claim.fact_tag = claim.value_tag = claim.wording_tag = Tag.ABSENT
        return True

    def _bound(self, passage: Passage, claim: Claim) -> bool:
        """'30' becomes 'more than 30'."""
        pieces = passage.of(claim, "value")
        if not (pieces and re.fullmatch(r"[$£€]?[\d.,]+( [a-z]+)?", pieces[0].text)):
            return False
        bound = self.random.choice(WORDING["bounds"])
        pieces[0].text = f"{bound} {pieces[0].text}"
        if self.random.random() < 0.4:
            claim.value = f"{bound} {claim.value}"
            return True
        return self._contradict(passage, claim)

    def _embellish(self, passage: Passage, claim: Claim) -> bool:
        """One more word before a value: 'an award-winning pub'."""
        for piece in passage.of(claim, "value"):
            at = passage.pieces.index(piece)
            if "".join(one.text for one in passage.pieces[:at]).endswith((" a ", " an ", " the ")):
                word = expand(self.random.choice(WORDING["embellishments"]), self.random)
                word = self.random.choice([word, self.random.choice(self.modifiers)])
                if word[:4].lower() in str(passage.example().facts).lower():
                    return False
                matched = self.random.random() < 0.2
                passage.pieces.insert(at, Piece(f"{word} ", own_tag=Tag.SUPPORTED if matched else Tag.ABSENT))
                if matched:
                    passage.record.append(Claim(self.random.choice(["tags", "note", "features"]), word, claim.subject))
                return True
        return False
