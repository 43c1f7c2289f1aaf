"""Passages about Wikipedia's infoboxes."""

import re
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path
from random import Random

from beamwright.checking.entailment.encoding import Tag
from beamwright.training.entailment.composing import Phrase
from beamwright.training.entailment.corpora import has_strangers, json_lines, stems
from beamwright.training.entailment.describing import SIZES, Subject, any_slot, describe
from beamwright.training.entailment.passages import Claim, Passage, Piece
from beamwright.training.entailment.wording import WORDING, expand

_TAGS = {"entailed": Tag.SUPPORTED, "neutral": Tag.ABSENT, "contradicted": Tag.WRONG}
_NAMING = {
    "people": ["Directed by", "Starring", "Written by", "Music by", "Edited by", "Spouse(s)", "Mayor", "Artist"],
    "places": ["Origin", "Headquarters", "Residence", "Region", "Province", "County"],
    "firms": ["Production company", "Distributed by", "Label", "Labels", "Manufacturer", "Publisher"],
}
_NAME = re.compile(r"[A-Z][\w'-]{2,}( [\w'-]+){0,3}")
# Claims that take arithmetic to judge, which a small model would only learn to guess.
_REASONING = re.compile(
    r"\b(than|over|under|before|after|century|decade|ago|old|least|most|two|three|four|five|one|same)\b"
)


class Infoboxes:
    """InfoTabS: its tables put into our words, and the claims that people wrote about them."""

    def __init__(self, path: Path) -> None:
        self._tables = []
        self._values = defaultdict[str, list[str]](list)
        for line in json_lines(path):
            cells = {slot: [" ".join(value.split()) for value in values] for slot, values in line["record"].items()}
            title = cells.pop("title")[0]
            self._tables.append((title, cells, line["claims"]))
            for slot, values in cells.items():
                self._values[slot] += self._plain(values)

    @staticmethod
    def _plain(values: list[str]) -> list[str]:
        plain = (value.split("(")[0].strip(" ,") for value in values)
        return list(dict.fromkeys(value for value in plain if 0 < len(value) < 40 and " ," not in value))

    def names(self) -> dict[str, list[str]]:
        """Real names of each sort."""
        pools = {sort: {one for slot in slots for one in self._values[slot]} for sort, slots in _NAMING.items()}
        pools["works"] = {title for title, cells, _ in self._tables if cells.keys() & {"Directed by", "Recorded"}}
        pools["places"] = {part for place in pools["places"] for part in place.split(", ")}
        return {sort: sorted(filter(_NAME.fullmatch, pool)) for sort, pool in pools.items()}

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
            wording = expand(wordings, random) if wordings else any_slot(slot, random)
            if wording.startswith("<") and not noun:
                wording = any_slot(slot, random)
            claims = [Claim(name, value, others=tuple(self._values[slot][:300])) for value in values]
            for claim in claims if random.random() < 0.5 else ():  # The record keeps its remarks in brackets.
                claim.value = next(cell for cell in cells[slot] if cell.strip(" ,").startswith(claim.value))[:70]
            phrases.append(Phrase(claims, wording, values))
        count = random.choice(SIZES)
        kind = None
        if noun and random.random() < 0.4:
            kind = Phrase([Claim(expand("type|instance of|category", random), noun, fact_tag=None)], "{}", [noun])
        spare = [phrase.claims[0] for phrase in phrases[count:]]
        if len(phrases[0].claims) > 1 and random.random() < 0.4:  # One of a list is left out.
            phrases[0].values.pop()
            spare.insert(0, phrases[0].claims.pop())
        subject = Subject(title, random.random() < 0.3, noun, kind, person="Born" in cells)
        return describe(random, subject, phrases[:count], spare)

    def claims(self, random: Random) -> Passage:
        """A few claims, and the rows of their table that they touch."""
        title, cells, claims = random.choice(self._tables)
        rows = {slot: stems(f"{slot} {' '.join(values)}") - stems(title) for slot, values in cells.items()}
        known = stems(title).union(*rows.values())
        pieces, needed = list[Piece](), set(random.sample(sorted(cells), min(2, len(cells))))
        for claim in random.sample(claims, min(len(claims), random.choice([2, 3, 4]))):
            text, tag = claim["text"].strip('" ').replace('""', '"'), _TAGS[claim["label"]]
            said = stems(text)
            touched = sorted((slot for slot in rows if rows[slot] & said), key=lambda slot: -len(rows[slot] & said))
            plain = tag == Tag.ABSENT or (touched and not _REASONING.search(text))
            close = len(said - known) <= 2 and not has_strangers(text, f"{title} {cells}")
            if plain and (close if tag == Tag.SUPPORTED else said - known):
                needed.update(touched[:3])
                pieces += _tagged(text, tag, title, known)
        if not pieces:
            return self.claims(random)
        facts = [("name", title), *((slot, value) for slot in cells if slot in needed for value in cells[slot])]
        return Passage([Claim(slot, value, fact_tag=None) for slot, value in facts if value], pieces)


def _tagged(text: str, tag: Tag, title: str, known: set[str]) -> Iterator[Piece]:
    """Which words make a claim false is not given: those that the table lacks are taken for them."""
    for word in re.findall(r"\S+\s*", text + " "):
        if tag == Tag.SUPPORTED or word.strip(" .,'\"") in title:
            yield Piece(word)
        else:
            yield Piece(word, own_tag=tag if stems(word) - known else None)
