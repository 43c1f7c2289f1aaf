"""A record as a pretrained model reads it."""

from functools import cache
from typing import Any

import regex
from anyascii import anyascii

from beamwright.records import Record
from beamwright.text.schema import readable

_WORD = regex.compile(r"[^\s,;:()\"]*[^\s,;:()\".!?]")


def linearise(record: Record) -> str:
    """`Ada Lovelace | birth place: London | field: mathematics * London | country: England`"""
    subjects: dict[str, list[str]] = {} if record.facts else {record.act or "": []}
    for fact in record.facts:
        subjects.setdefault(fact.subject or record.act or "", []).append(f"{readable(fact.slot)}: {fact.value}")
    return " * ".join(" | ".join([subject, *facts] if subject else facts) for subject, facts in subjects.items())


class Speller:
    """Respells words in the characters that a tokenizer has (T5 has no í, ñ or ø), so that they can be put back."""

    def __init__(self, tokenizer: Any) -> None:
        self._tokenizer = tokenizer
        self._stand_in = cache(self._find_stand_in)

    def respell(self, text: str, originals: dict[str, str]) -> str:
        """`text` in known characters. `originals` gains each changed word, under a spelling that no other word has."""
        taken = set(_WORD.findall(text))

        def change(match: regex.Match) -> str:
            word = match[0]
            spelling = "".join(map(self._stand_in, word))
            if spelling == word:
                return word
            while originals.get(spelling, word) != word or (spelling in taken and spelling not in originals):
                spelling += "x"
            originals[spelling] = word
            return spelling

        return _WORD.sub(change, text)

    def _find_stand_in(self, character: str) -> str:
        return next(filter(self._survives, (character, anyascii(character).strip(":"))), "#")

    def _survives(self, characters: str) -> bool:
        tokens = self._tokenizer(f"a{characters}a", add_special_tokens=False).input_ids
        return bool(characters) and self._tokenizer.decode(tokens).strip() == f"a{characters}a"


def restore(text: str, originals: dict[str, str]) -> str:
    """Undo `Speller.respell` in a generated text."""
    if not originals:
        return text
    return regex.sub(r"(?<!\w)\L<words>(?!\w)", lambda match: originals[match[0]], text, words=list(originals))


def as_respelled(text: str, originals: dict[str, str]) -> str:
    """A piece of a text that `Speller.respell` has changed, in the same spelling."""
    return restore(text, {word: spelling for spelling, word in originals.items()})
