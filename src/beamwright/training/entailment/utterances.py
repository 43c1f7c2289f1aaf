"""Passages that people wrote for whole records, in SGD and E2E."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from itertools import pairwise
from pathlib import Path
from random import Random

from beamwright.checking.entailment.encoding import slot_words
from beamwright.records import read_rows
from beamwright.training.entailment.corpora import has_strangers, json_lines, stems
from beamwright.training.entailment.passages import Claim, Passage, Piece
from beamwright.training.entailment.spoiling import FLIPPED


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
            if len(text) > 20 and not has_strangers(text, str(record)) and (spans := self._aligned(record, text))
            if all(value in str(record).lower() for value in foreign.findall(text.lower()))
        ]
        self._flagged = [one for one in self._usable if set(one[0].values()) & set(FLIPPED)]

    @staticmethod
    def _aligned(record: dict[str, str], text: str) -> list[tuple[int, int, str]] | None:
        spans = []
        for slot, value in record.items():
            pattern = re.escape(value)
            if value in FLIPPED:  # the word of its slot, with what may deny it
                heads = "|".join(sorted(stems(slot_words(slot)))) or slot
                pattern = rf"(?:(?:\w+n't|not|no|non)[ -](?:\w+[ -]){{0,3}}?)?(?:(?:{heads})\w*[ -]?)+(?<![ -])"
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
            if slot not in record and not stems(slot_words(slot)) & stems(f"{text} {slot_words(str(record))}")
        ]
        return Passage(list(claims.values()), pieces, spare)


def sgd_pairs(path: Path) -> Iterator[tuple[dict[str, str], str]]:
    for line in json_lines(path):
        if all(isinstance(value, str) and value for value in line["record"].values()):
            yield line["record"], line["text"]


def e2e_pairs(path: Path) -> Iterator[tuple[dict[str, str], str]]:
    for row in read_rows(path):
        for text in row.references:
            yield {fact.slot: fact.value for fact in row.record.facts}, text
