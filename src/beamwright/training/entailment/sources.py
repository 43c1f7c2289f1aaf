"""True passages, from the corpora that shipped weights may learn from and from invented records."""

import json
import re
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from datetime import date
from itertools import pairwise
from pathlib import Path
from random import Random
from typing import Any, NamedTuple

from beamwright.checking.entailment.encoding import Tag, slot_words
from beamwright.records import read_rows
from beamwright.training.entailment.composing import Paragraph, Phrase
from beamwright.training.entailment.passages import Claim, Passage, Piece
from beamwright.training.entailment.spoiling import FLIPPED
from beamwright.training.entailment.wording import WORDING, expand

_SIZES = [1, 2, 2, 3, 3, 4, 4, 5, 6, 7, 9]  # phrases in a passage
_SMALL_NUMBERS = dict(zip("23456789", ["two", "three", "four", "five", "six", "seven", "eight", "nine"], strict=True))
_NAME_SLOTS = ["name", "name", "name", "title"]
_RELATIONAL = re.compile(r"^(is|has) |\b(of|by|in|for|to|from|with|on|at|as)$|^\w+(s|ed)\b")  # no plain noun
# Claims that take arithmetic to judge, which a small model would only learn to guess.
_REASONING = re.compile(
    r"\b(than|over|under|before|after|century|decade|ago|old|least|most|two|three|four|five|one|same)\b"
)


def _lines(path: Path) -> list[dict[str, Any]]:
    return [json.loads(line) for line in path.read_text("utf-8").splitlines()]


def _stems(text: str) -> set[str]:
    return {word[:5] for word in re.findall(r"[^\W\d]{4,}|\d+", text.lower())}


def _strangers(text: str, known: str) -> bool:
    """Whether the text has a name or a number that is not in `known`."""
    return any(word.lower() not in known.lower() for word in re.findall(r"(?<=[a-z,] )[A-Z]\w+|\d+", text))


def _written(value: str, random: Random) -> str:
    """The value as a text might write it."""
    if re.fullmatch(r"[12]\d{3}-(0[1-9]|1[0-2])-(0[1-9]|1\d|2[0-8])", value):
        day = date.fromisoformat(value)
        return random.choice([f"{day:%B} {day.day}, {day.year}", f"{day.day} {day:%B %Y}", value])
    if value.isdecimal() and random.random() < 0.5:
        return f"{int(value):,}" if len(value) > 4 else _SMALL_NUMBERS.get(value, value)
    return re.sub(r" \([a-z ]+\)$", "", value)


def _describe(
    random: Random,
    name: str | None,
    phrases: list[Phrase],
    spare: list[Claim],
    noun: str | None = None,
    kind: Phrase | None = None,
    person: bool = False,
    triples: bool = False,
) -> Passage:
    """A paragraph on one subject, perhaps with an invention, and its record as attributes or as triples."""
    claims = [
        c for phrase in filter(None, [kind, *phrases]) for one in (phrase, phrase.then) if one for c in one.claims
    ]
    record = sorted(claims, key={claim: random.random() for claim in claims}.__getitem__)
    slots = [claim.slot for claim in record]
    record.sort(key=lambda claim: slots.index(claim.slot))
    again = random.choice(phrases)  # Writers sometimes say a fact twice.
    claim = again.claims[0]
    if (
        random.random() < 0.08
        and len(again.values) == 1
        and claim.value not in FLIPPED
        and not _RELATIONAL.search(claim.slot)
    ):
        phrases.append(Phrase(again.claims, _any_slot(claim.slot, random), again.values))
    if random.random() < 0.17:
        invention = expand(random.choice(WORDING["inventions"]), random)
        claim = Claim(random.choice(["note", "description", "remarks"]), invention.partition(" ")[2])
        if random.random() < 0.15:
            record.append(claim)
        else:
            claim.wording_tag = Tag.ABSENT
        phrases.insert(random.randint(len(phrases) // 2, len(phrases)), Phrase([claim], invention, []))
    naming: tuple[Claim, ...] = ()
    if triples:
        for claim in (*record, *spare):
            claim.subject = claim.subject or name
    elif name:
        naming = (Claim(random.choice(_NAME_SLOTS), name, others=(expand("@title|@person|@model", random),)),)
        record.insert(0 if random.random() < 0.85 else len(record), naming[0])
    pronouns = random.choice([("he", "his"), ("she", "her")]) if person else ("it", "its")
    paragraph = Paragraph(random, name, naming, noun, pronouns)
    pieces = paragraph.write(phrases, kind)
    if naming and not paragraph.named:
        naming[0].fact_tag = Tag.ABSENT
    if random.random() < 0.07:
        at = random.choice([at for at, piece in enumerate(pieces) if piece.text == "."])
        pieces.insert(at, Piece(expand(random.choice(WORDING["afterthoughts"]), random), own_tag=Tag.ABSENT))
    return Passage(record, pieces, spare)


class _Sentence(NamedTuple):
    subject: str
    slot: str
    value: str
    wording: str


class Relations:
    """Rel2Text's sentences, alone or given one subject and joined."""

    def __init__(self, path: Path) -> None:
        self.sentences = list(filter(None, map(self._parsed, _lines(path))))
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
        if "{s}" not in wording or ("{}" in wording and _strangers(wording, f"{subject} {slot} {value}")):
            return None
        wording = re.sub(r"^(The )?\{s\} (?=([a-z]+s|[a-z]+ed|can|had|won|took) )", "", wording)
        return _Sentence(subject, slot, value, re.sub(r"^(The|An?|There|In|You) ", lambda w: w[0].lower(), wording))

    def _phrase(self, sentence: _Sentence, random: Random, subject: str | None = None) -> Phrase:
        plain = not _RELATIONAL.search(sentence.slot) and subject is None and random.random() < 0.1
        others = (*self._values[sentence.slot], random.choice(self.sentences).value)
        claim = Claim(sentence.slot, sentence.value, subject, others)
        return Phrase(
            [claim], _any_slot(sentence.slot, random) if plain else sentence.wording, [_written(sentence.value, random)]
        )

    def passage(self, random: Random, name: str | None = None) -> Passage:
        count = 1 if random.random() < 0.55 else random.choice(_SIZES[: 3 if name else -3])
        chosen = list({one.slot: one for one in random.sample(self.sentences, count)}.values())
        phrases = [self._phrase(sentence, random) for sentence in chosen]
        triples = bool(name) or random.random() < 0.75
        for phrase in phrases if triples and count > 1 else ():
            if phrase.wording.endswith("{}") and phrase.values[0][0].isupper() and random.random() < 0.35:
                phrase.then = self._phrase(random.choice(self._predicates), random, phrase.claims[0].value)
                if not _RELATIONAL.search(slot := phrase.then.claims[0].slot) and random.random() < 0.4:
                    phrase.then.wording = expand(
                        "^where {} is the X|^whose X is {}|^where the X is {}", random
                    ).replace("X", slot)
        spare = [Claim(one.slot, one.value) for one in random.sample(self.sentences, 3 * (random.random() < 0.6))]
        return _describe(random, name or chosen[0].subject, phrases, spare, triples=triples)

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
        return _describe(random, name or self.name(random), phrases[1:], phrases[0].claims, triples=triples)

    def name(self, random: Random) -> str:
        return random.choice(self.sentences).subject if random.random() < 0.7 else expand("@person|@firm|@city", random)


class Infoboxes:
    """InfoTabS: its tables put into our words, and the claims that people wrote about them."""

    def __init__(self, path: Path) -> None:
        self._tables = []
        self._values = defaultdict[str, list[str]](list)
        for line in _lines(path):
            cells = {slot: [" ".join(value.split()) for value in values] for slot, values in line["record"].items()}
            title = cells.pop("title")[0]
            self._tables.append((title, cells, line["claims"]))
            for slot, values in cells.items():
                self._values[slot] += self._plain(values)

    @staticmethod
    def _plain(values: list[str]) -> list[str]:
        plain = (value.split("(")[0].strip(" ,") for value in values)
        return list(dict.fromkeys(value for value in plain if 0 < len(value) < 40 and " ," not in value))

    def passage(self, random: Random) -> Passage:
        title, cells, _ = random.choice(self._tables)
        slots = [
            slot for slot in cells if self._plain(cells[slot]) and (slot in WORDING["infobox"] or random.random() < 0.4)
        ]
        if not slots:
            return self.passage(random)
        random.shuffle(slots)
        noun = next((expand(nouns, random) for slot, nouns in WORDING["nouns"].items() if slot in cells), None)
        phrases = []
        for slot in slots:
            names, wordings = WORDING["infobox"].get(slot, (slot, None))
            name = random.choice([slot, *names.split("|")])
            values = self._plain(cells[slot])[: random.choice([1, 1, 2, 3])]
            wording = expand(wordings, random) if wordings else _any_slot(slot, random)
            if wording.startswith("<") and not noun:
                wording = _any_slot(slot, random)
            claims = [Claim(name, value, others=tuple(self._values[slot][:300])) for value in values]
            for claim in claims if random.random() < 0.5 else ():  # The record keeps its remarks in brackets.
                claim.value = next(cell for cell in cells[slot] if cell.strip(" ,").startswith(claim.value))[:70]
            phrases.append(Phrase(claims, wording, values))
        count = random.choice(_SIZES)
        kind = None
        if noun and random.random() < 0.4:
            kind = Phrase([Claim(expand("type|instance of|category", random), noun, fact_tag=None)], "{}", [noun])
        spare = [phrase.claims[0] for phrase in phrases[count:]]
        if len(phrases[0].claims) > 1 and random.random() < 0.4:  # One of a list is left out.
            phrases[0].values.pop()
            spare.insert(0, phrases[0].claims.pop())
        return _describe(random, title, phrases[:count], spare, noun, kind, "Born" in cells, random.random() < 0.3)

    def claims(self, random: Random) -> Passage:
        """Which words make a claim false is not given: those that the table lacks are taken for them."""
        title, cells, claims = random.choice(self._tables)
        rows = {slot: _stems(f"{slot} {' '.join(values)}") - _stems(title) for slot, values in cells.items()}
        known = _stems(title).union(*rows.values())
        pieces, needed = [], set(random.sample(sorted(cells), min(2, len(cells))))
        for claim in random.sample(claims, min(len(claims), random.choice([2, 3, 4]))):
            text, stems = claim["text"].strip('" ').replace('""', '"'), _stems(claim["text"])
            tag = {"entailed": Tag.SUPPORTED, "neutral": Tag.ABSENT, "contradicted": Tag.WRONG}[claim["label"]]
            relevant = sorted((slot for slot in rows if rows[slot] & stems), key=lambda slot: -len(rows[slot] & stems))
            if tag != Tag.ABSENT and (_REASONING.search(text) or not relevant):
                continue
            if (
                (len(stems - known) > 2 or _strangers(text, f"{title} {cells}"))
                if tag == Tag.SUPPORTED
                else stems <= known
            ):
                continue
            needed.update(relevant[:3])
            for word in re.findall(r"\S+\s*", text + " "):
                if word.strip(" .,'\"") in title or tag == Tag.SUPPORTED:
                    pieces.append(Piece(word))
                else:
                    pieces.append(Piece(word, own_tag=tag if _stems(word) - known else None))
        record = [
            Claim(slot, value, fact_tag=None) for slot in cells if slot in needed for value in cells[slot] if value
        ]
        return Passage([Claim("name", title, fact_tag=None), *record], pieces) if pieces else self.claims(random)


def _any_slot(slot: str, random: Random) -> str:
    return expand(random.choice(WORDING["any_slot"]), random).replace("SLOT", slot_words(slot).replace("(s)", ""))


def linked(random: Random, writers: Sequence[Callable[[Random, str], Passage]], name: str) -> Passage:
    """Triples about a subject and about some of its values, a paragraph for each."""
    passages = [random.choice(writers)(random, name)]
    for _ in range(random.choice([1, 1, 2])):
        names = [c.value for c in random.choice(passages).record if c.value[0].isupper() and c.value not in FLIPPED]
        if names := sorted(set(names) - {claim.subject for passage in passages for claim in passage.record}):
            passages.append(random.choice(writers)(random, random.choice(names)))
    if random.random() < 0.3:
        passages.reverse()
    record = [claim for passage in passages for claim in passage.record]
    random.shuffle(record)
    pieces = [piece for passage in passages for piece in (Piece(" "), *passage.pieces)]
    return Passage(record, pieces[1:], passages[-1].spare)


def invented(random: Random, subject: str | None = None) -> Passage:
    """A record of one of the topics in `wording.toml`."""
    topic = random.choice(WORDING["topics"])
    phrases = [_invented_fact(slots, values, wordings, random) for slots, values, wordings in topic["facts"]]
    for kind, flag in WORDING["flags"].items():
        for thing in random.sample(things := topic.get(kind, "").split("|"), min(2, len(things))):
            if thing:
                phrases.append(_invented_flag(thing, flag, random))
    phrases = list({phrase.claims[0].slot: phrase for phrase in phrases}.values())
    random.shuffle(phrases)
    count, noun = random.choice(_SIZES[:3] if subject else _SIZES), expand(topic["nouns"], random) or None
    kind = None
    if not noun or random.random() < 0.6:
        kind = _invented_fact(
            topic.get("kind_slots", "type|category|kind|instance of"), topic["kinds"], "{}", random, plain=True
        )
    name = subject or (expand(topic["name"], random) if random.random() < 0.88 else None)
    spare = [phrase.claims[0] for phrase in phrases[count:]]
    triples = name is not None and (bool(subject) or random.random() < 0.2)
    return _describe(random, name, phrases[:count], spare, noun, kind, topic["name"] == "@person", triples)


def _invented_fact(slots: str, values: str, wordings: str, random: Random, plain: bool = False) -> Phrase:
    slot = expand(slots, random)
    value, _, written = expand(values, random).partition(">")
    pairs = [expand(values, random).partition(">") for _ in range(3)]
    others = tuple(other for other, _, said in pairs if (said or other) != (written or value))
    general = not plain and "_" not in slot and not written and random.random() < 0.1
    wording = _any_slot(slot, random) if general else expand(wordings, random)
    return Phrase([Claim(slot, value, others=others)], wording, [written or _written(value, random)])


def _invented_flag(thing: str, flag: dict[str, str], random: Random) -> Phrase:
    name, _, written = thing.partition(">")
    truth = random.choice(["yes", "no"])
    slot = expand(flag["slots"], random).replace("X", re.sub("^an? ", "", name))
    wording = re.sub(r"\bno an? ", "no ", expand(flag[truth], random).replace("X", written or name))
    value = random.choice([truth] * 4 + [str(truth == "yes"), truth[0].upper()])
    return Phrase([Claim(slot, value)], wording, [])


class Utterances:
    """Texts that people wrote for whole records, if they have each value as it stands and no other record's."""

    def __init__(self, pairs: Iterable[tuple[dict[str, str], str]]) -> None:
        pairs = list(pairs)
        values = defaultdict(set)
        for record, _ in pairs:
            for slot, value in record.items():
                values[slot].add(value)
        self._values = {slot: tuple(sorted(own)) for slot, own in values.items()}
        common = {value.lower() for own in values.values() if len(own) < 10 for value in own if not value.isdecimal()}
        foreign = re.compile(rf"\b(?:{'|'.join(map(re.escape, sorted(common - {*FLIPPED, 'none'})))})\b")
        self._usable = [
            (record, text, spans)
            for record, text in pairs
            if len(text) > 20 and not _strangers(text, str(record)) and (spans := self._aligned(record, text))
            if all(value in str(record).lower() for value in foreign.findall(text.lower()))
        ]
        self._flagged = [one for one in self._usable if set(one[0].values()) & set(FLIPPED)]

    @staticmethod
    def _aligned(record: dict[str, str], text: str) -> list[tuple[int, int, str]] | None:
        spans = []
        for slot, value in record.items():
            pattern = re.escape(value)
            if value in FLIPPED:  # the word of its slot, with what may deny it
                stems = "|".join(sorted(_stems(slot_words(slot)))) or slot
                pattern = rf"(?:(?:\w+n't|not|no|non)[ -](?:\w+[ -]){{0,3}}?)?(?:(?:{stems})\w*[ -]?)+(?<![ -])"
            found = list(re.finditer(rf"(?i)(?<!\w){pattern}(?!\w)", text))
            denied = bool(re.search(r"(?i)n't|\b(not|no|non)\b", text))
            if len(found) != 1 or (value in FLIPPED and denied != (value in ("no", "False"))):
                return None
            spans.append((*found[0].span(), slot))
        spans.sort()
        return spans if all(a[1] <= b[0] for a, b in pairwise(spans)) else None

    def passage(self, random: Random) -> Passage:
        record, text, spans = random.choice(self._flagged if random.random() < 0.25 else self._usable)
        claims = {slot: Claim(slot, value, others=self._values[slot]) for slot, value in record.items()}
        pieces, done, before = [], 0, tuple[Claim, ...]()
        for start, end, slot in spans:
            own = (claims[slot],)
            pieces += [Piece(text[done:start], "near", before + own), Piece(text[start:end], "value", own)]
            done, before = end, own
        pieces.append(Piece(text[done:], "near", before))
        other, _, _ = random.choice(self._usable)
        spare = [
            Claim(slot, value)
            for slot, value in other.items()
            if slot not in record and not _stems(slot_words(slot)) & _stems(f"{text} {slot_words(str(record))}")
        ]
        return Passage(list(claims.values()), pieces, spare)


def sgd_pairs(path: Path) -> Iterator[tuple[dict[str, str], str]]:
    for line in _lines(path):
        if all(isinstance(value, str) and value for value in line["record"].values()):
            yield line["record"], line["text"]


def e2e_pairs(path: Path) -> Iterator[tuple[dict[str, str], str]]:
    for row in read_rows(path):
        for text in row.references:
            yield {fact.slot: fact.value for fact in row.record.facts}, text
