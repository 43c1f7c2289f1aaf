"""Slot errors of a template, counted by placeholders and keywords (Wen et al., 2015)."""

import json
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property, lru_cache
from pathlib import Path
from typing import NamedTuple

from beamwright.errors import InputError
from beamwright.metrics.tokens import composed
from beamwright.records import ASKED, Record, slot_key

_SPECIAL_VALUES = {
    **dict.fromkeys(("yes", "true"), "yes"),
    **dict.fromkeys(("no", "false"), "no"),
    **dict.fromkeys(("dontcare", "dont_care"), "dontcare"),
    "none": "none",
    ASKED: ASKED,
}
_UNSCORED_ACTS = ("?select", "suggest")


def special_value(value: str) -> str | None:
    """yes, no, dontcare, none or ? for a value that is never copied into the text; None for any other."""
    return _SPECIAL_VALUES.get(value.lower())


class SlotErrors(NamedTuple):
    """Mentions that the record calls for, and mentions missing or too many."""

    expected_categorical: int = 0
    expected_binary: int = 0
    categorical: int = 0
    binary: int = 0

    @property
    def total(self) -> int:
        return self.categorical + self.binary


@dataclass(frozen=True)
class SlotKeywords:
    """The placeholder of each categorical slot, and the words that mention each binary slot."""

    general: Mapping[str, str]
    binary: Mapping[str, Sequence[str]]

    @classmethod
    def read(cls, path: Path) -> SlotKeywords:
        """Read a keyword file in the form of RNNLG's detect.pair."""
        try:
            table = json.loads(path.read_bytes())
            general, binary = table.get("general", {}), table.get("binary", {})
            if (general or binary) and all(isinstance(words, list) for words in binary.values()):
                return cls(
                    {slot: composed(word) for slot, word in general.items()},
                    {slot: [composed(word) for word in words] for slot, words in binary.items()},
                )
        except (json.JSONDecodeError, UnicodeError) as error:
            raise InputError(f"{path}: not JSON: {error}") from None
        except AttributeError, TypeError, RecursionError:
            pass
        raise InputError(f'{path}: expected {{"general": {{slot: placeholder}}, "binary": {{slot: [word, ...]}}}}')

    @cached_property
    def _mentions(self) -> dict[str, tuple[str, bool]]:
        """Each word's slot, and whether that is binary."""
        mentions = {word: (slot_key(slot), False) for slot, word in self.general.items()}
        return mentions | {word: (slot_key(slot), True) for slot, words in self.binary.items() for word in words}

    @cached_property
    def _slots(self) -> set[tuple[str, bool]]:
        return set(self._mentions.values())

    def errors(self, template: str, record: Record) -> SlotErrors:
        """Compare a template, whose tokens are separated by spaces, with its record. Polarity is not checked."""
        if record.act in _UNSCORED_ACTS:
            return SlotErrors()
        owed = {mention: count for mention, count in _called_for(record) if mention in self._slots}
        counts = [0, 0, 0, 0]
        for (_, is_binary), count in owed.items():
            counts[is_binary] += count
        for mention in filter(None, map(self._mentions.get, composed(template).split())):
            owed[mention] = owed.get(mention, 0) - 1
        for (_, is_binary), count in owed.items():
            counts[2 + is_binary] += abs(count)
        return SlotErrors(*counts)


@lru_cache(maxsize=1024)
def _called_for(record: Record) -> list[tuple[tuple[str, bool], int]]:
    stated = (fact for fact in record.facts if fact.value != ASKED)
    return list(Counter((slot_key(fact.slot), special_value(fact.value) is not None) for fact in stated).items())
