"""Passages from the fluent texts of `stories.toml`."""

import re
from random import Random
from typing import NamedTuple

from beamwright.checking.entailment.encoding import Tag
from beamwright.training.entailment.describing import written
from beamwright.training.entailment.passages import Claim, Passage, Piece
from beamwright.training.entailment.wording import expand, toml

STORIES = toml("stories.toml")["texts"].splitlines()
MISREAD = 0.4  # of passages, in which the record has a rival of one of the text's readings


class _Reading(NamedTuple):
    slot: str
    values: str
    wording: str


def _readings(bracket: str) -> list[_Reading]:
    readings = list[_Reading]()
    for one in bracket.split("; "):
        fact, _, wording = one.partition(">")
        slot, _, values = fact.partition("=")
        readings.append(_Reading(slot or readings[0].slot, values or readings[0].values, wording or "{}"))
    return readings


def story(random: Random) -> Passage:
    parts = re.split(r"\[(.*?)\]", random.choice(STORIES))
    brackets = [_readings(part) for part in parts[1::2]]
    misread = random.choice([one for one in brackets if len(one) > 1]) if random.random() < MISREAD else None
    passage = Passage([], [Piece(expand(parts[0], random))])
    for readings, glue in zip(brackets, parts[2::2], strict=True):
        said, *rivals = random.sample(readings, len(readings))
        value = expand(said.values, random)
        claim = Claim(said.slot, value, others=(expand(said.values, random),))
        for words in filter(None, re.split(r"(\{\})", said.wording)):
            piece = Piece(written(value, random), "value") if words == "{}" else Piece(words, "wording")
            piece.claims = (claim,)
            passage.pieces.append(piece)
        if readings is misread:
            rival = rivals[0]
            claim.slot, claim.value = rival.slot, value if rival.values == said.values else expand(rival.values, random)
            claim.fact_tag = Tag.WRONG if rival.slot == said.slot else Tag.ABSENT
            claim.value_tag = claim.wording_tag = Tag.WRONG
        elif rivals and rivals[0].slot != said.slot:
            passage.spare.append(Claim(rivals[0].slot, expand(rivals[0].values, random)))
        passage.record.append(claim)
        passage.pieces.append(Piece(expand(glue, random), "near", (claim,)))
    if random.random() < 0.6:
        random.shuffle(passage.record)
    return passage
