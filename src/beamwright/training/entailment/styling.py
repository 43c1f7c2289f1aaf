"""Changes to how a passage is written that leave it as true as it was."""

import re
import unicodedata
from random import Random

from beamwright.training.entailment.passages import Passage, Piece
from beamwright.training.entailment.wording import WORDING, expand

_ACCENTED = str.maketrans("aeiounc", "áéíöüñç")


def _unaccented(text: str) -> str:
    return "".join(mark for mark in unicodedata.normalize("NFD", text) if not unicodedata.combining(mark))


def restyle(passage: Passage, random: Random) -> None:
    names = [piece for piece in passage.pieces if piece.role in ("value", "subject") and piece.text[:1].isupper()]
    chance = random.random()
    if chance < 0.07:
        for piece in random.choice([passage.pieces, names, names[:1], names[-1:]]):
            piece.text = piece.text.lower()
    elif chance < 0.1 and names:
        piece = random.choice(names)
        piece.text = f'"{piece.text}"' if len(piece.text) > 5 else piece.text
    elif chance < 0.14:  # The record has accents that the text lacks.
        for claim in passage.record:
            if re.fullmatch(r"([A-Z][a-z]+ )+[A-Z][a-z]+", claim.value):
                at = random.randrange(len(claim.value))
                claim.value = claim.value[:at] + claim.value[at].translate(_ACCENTED) + claim.value[at + 1 :]
    elif chance < 0.35:
        for piece in names:
            piece.text = _unaccented(piece.text)
    if random.random() < 0.03:
        passage.pieces.insert(0, Piece(expand(WORDING["preambles"], random) + " "))
    if random.random() < 0.02:
        passage.pieces.append(Piece(" " + expand(WORDING["sign_offs"], random)))
