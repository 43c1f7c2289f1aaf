"""From phrases about one subject to a passage: the paragraph, its record, and at times an invention."""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from datetime import date
from random import Random

from beamwright.checking.entailment.encoding import Tag, slot_words
from beamwright.training.entailment.composing import Paragraph, Phrase
from beamwright.training.entailment.passages import Claim, Passage, Piece
from beamwright.training.entailment.spoiling import FLIPPED
from beamwright.training.entailment.wording import WORDING, expand

SIZES = [1, 2, 2, 3, 3, 4, 4, 5, 6, 7, 9]  # phrases in a passage
_SMALL_NUMBERS = dict(zip("23456789", ["two", "three", "four", "five", "six", "seven", "eight", "nine"], strict=True))
_RELATIONAL = re.compile(r"^(is|has) |\b(of|by|in|for|to|from|with|on|at|as)$|^\w+(s|ed)\b")
# Slots that 'is a' or 'is located in' may well state.
_VAGUE = re.compile(r"type|kind|class|genre|loca|place|city|town|country|area|region|part|name|ma[kn]|birth|born|role")
_KIND_AGAIN = (
    "is (an instance of a|classified as a|categorized as a|a type of|a) {}|falls (under|into) the category of {}"
)
REPEATED, MUDDLED, INVENTED, AFTERTHOUGHT = 0.08, 0.2, 0.14, 0.06  # shares of passages


@dataclass
class Subject:
    name: str | None
    triples: bool  # whether its record is triples, or attributes
    noun: str | None = None  # a word for it that claims nothing
    kind: Phrase | None = None  # a fact that says what it is, as a noun
    person: bool = False
    name_slots: str = "title"  # besides 'name'


def is_noun(slot: str) -> bool:
    return not _RELATIONAL.search(slot)


def any_slot(slot: str, random: Random) -> str:
    return expand(random.choice(WORDING["any_slot"]), random).replace("SLOT", slot_words(slot).replace("(s)", ""))


def written(value: str, random: Random) -> str:
    """The value as a text might write it."""
    if re.fullmatch(r"[12]\d{3}-(0[1-9]|1[0-2])-(0[1-9]|1\d|2[0-8])", value):
        day = date.fromisoformat(value)
        return random.choice([f"{day:%B} {day.day}, {day.year}", f"{day.day} {day:%B %Y}", value])
    if period := re.fullmatch(r"((?:\w+ )?\d{4}) ?[-–] ?((?:\w+ )?\d{4})", value):
        return random.choice(["from {} to {}", "between {} and {}", "from {} until {}"]).format(*period.groups())
    if value.isdecimal() and random.random() < 0.5:
        return f"{int(value):,}" if len(value) > 4 else _SMALL_NUMBERS.get(value, value)
    return re.sub(r" \([a-z ]+\)$", "", value)


def describe(random: Random, subject: Subject, phrases: list[Phrase], spare: list[Claim]) -> Passage:
    said = filter(None, [subject.kind, *phrases, *(phrase.then for phrase in phrases)])
    record = _shuffled([claim for phrase in said for claim in phrase.claims], random)
    _muddle(phrases, random) if random.random() < MUDDLED else _repeat(phrases, random)
    if random.random() < INVENTED:
        _invent(phrases, record, random)
    naming = _name(subject, record, spare, random)
    pronouns = random.choice([("he", "his"), ("she", "her")]) if subject.person else ("it", "its")
    surname = subject.name.split()[-1] if subject.person and subject.name else None
    if subject.person and naming and random.random() < 0.4:
        _particulars(naming[0].value, pronouns[0], record, phrases, random)
    if subject.kind and random.random() < 0.15:
        phrases.append(Phrase(subject.kind.claims, expand(_KIND_AGAIN, random), subject.kind.values))
    paragraph = Paragraph(random, subject.name, naming, subject.noun, pronouns, surname)
    pieces = paragraph.write(phrases, subject.kind)
    if naming and not paragraph.named:
        naming[0].fact_tag = Tag.ABSENT
    if random.random() < AFTERTHOUGHT:
        at = random.choice([at for at, piece in enumerate(pieces) if piece.text == "."])
        pieces.insert(at, Piece(expand(random.choice(WORDING["afterthoughts"]), random), own_tag=Tag.ABSENT))
    return Passage(record, pieces, spare)


def _shuffled(claims: list[Claim], random: Random) -> list[Claim]:
    """The values of a list stay together."""
    claims = list(dict.fromkeys(claims))
    random.shuffle(claims)
    slots = [claim.slot for claim in claims]
    return sorted(claims, key=lambda claim: slots.index(claim.slot))


def _particulars(name: str, pronoun: str, record: list[Claim], phrases: list[Phrase], random: Random) -> None:
    """Facts that a person's name and pronoun already give, and that a text may spell out all the same."""
    sex = "male" if pronoun == "he" else "female"
    facts = {
        "given name": name.split()[0],
        "family name": name.split()[-1],
        "sex or gender": sex,
        "instance of": "human",
    }
    for slot, value in random.sample(sorted(facts.items()), random.randint(1, len(facts))):
        record.insert(random.randint(1, len(record)), claim := Claim(slot, value, fact_tag=None))
        if random.random() < 0.4:
            wording = expand("is a {}( being|)" if value == "human" else f"{{its}} {slot} is {{}}", random)
            phrases.append(Phrase([claim], wording, [value]))


def _repeat(phrases: list[Phrase], random: Random) -> None:
    again = random.choice(phrases)
    claim = again.claims[0]
    if random.random() < REPEATED and len(again.values) == 1 and claim.value not in FLIPPED and is_noun(claim.slot):
        phrases.append(Phrase([claim], any_slot(claim.slot, random), again.values))


def _muddle(phrases: list[Phrase], random: Random) -> None:
    """Put one value in another fact's words, or in nonsense, so that all the right words do not make a text true."""
    phrase, other = random.choice(phrases), random.choice(phrases)
    claim, chance = phrase.claims[0], random.random()
    if len(phrase.claims) > 1 or claim.fact_tag != Tag.SUPPORTED or sum(claim in one.claims for one in phrases) > 1:
        return
    if phrase.values == other.values and other is not phrase:
        return
    if chance < 0.55 and other is not phrase and phrase.values and "{}" in other.wording and other.wording[0] != "<":
        wording = other.wording
    elif not is_noun(claim.slot):
        return
    elif chance < 0.75 and phrase.values and claim.value.istitle():
        wording = expand(WORDING["backwards"], random)
    else:
        wording = expand(random.choice(WORDING["garbled"]), random)
        if "SLOT" not in wording and (not phrase.values or _VAGUE.search(claim.slot.lower())):
            return
    wording = wording.replace("SLOT", slot_words(claim.slot))
    if phrase.values or "{}" not in wording:
        phrase.wording = wording
        claim.fact_tag, claim.value_tag, claim.wording_tag = Tag.ABSENT, Tag.WRONG, Tag.WRONG


def _invent(phrases: list[Phrase], record: list[Claim], random: Random) -> None:
    """Now and then the record has the invention too, so that its words alone do not give it away."""
    invention = expand(random.choice(WORDING["inventions"]), random)
    claim = Claim(expand("note|description|remarks", random), invention.partition(" ")[2])
    if random.random() < 0.15:
        record.append(claim)
    else:
        claim.wording_tag = Tag.ABSENT
    phrases.insert(random.randint(len(phrases) // 2, len(phrases)), Phrase([claim], invention, []))


def _name(subject: Subject, record: list[Claim], spare: list[Claim], random: Random) -> tuple[Claim, ...]:
    """Put the name into the record, and give the fact that holds it if there is one."""
    if subject.triples:
        for claim in (*record, *spare):
            claim.subject = claim.subject or subject.name
    if subject.triples or not subject.name:
        return ()
    slot = expand(random.choice(["name", subject.name_slots]), random)
    naming = Claim(slot, subject.name, others=(expand("@title|@person|@model", random),))
    record.insert(0 if random.random() < 0.85 else len(record), naming)
    return (naming,)


def linked(random: Random, writers: Sequence[Callable[[Random, str], Passage]], name: str) -> Passage:
    """Triples about a subject and about some of its values, a paragraph for each."""
    passages = [random.choice(writers)(random, name)]
    for _ in range(random.choice([1, 1, 2])):
        names = [c.value for c in random.choice(passages).record if c.value[0].isupper() and c.value not in FLIPPED]
        if names := sorted(set(names) - {claim.subject for passage in passages for claim in passage.record}):
            passages.append(random.choice(writers)(random, random.choice(names)))
    return joined(passages, random)


def joined(passages: list[Passage], random: Random) -> Passage:
    if random.random() < 0.3:
        passages = passages[::-1]
    record = [claim for passage in passages for claim in passage.record]
    random.shuffle(record)
    pieces = [piece for passage in passages for piece in (Piece(" "), *passage.pieces)]
    return Passage(record, pieces[1:], passages[-1].spare)
