"""A phrasebook as a kind of model."""

import difflib
from collections.abc import Collection, Iterable
from functools import lru_cache
from pathlib import Path
from typing import Any, ClassVar, Self

from beamwright.checking.protocol import Checker
from beamwright.errors import InputError
from beamwright.generator.pattern_voice import PatternVoice
from beamwright.generator.phrasebook.checker import BookChecker
from beamwright.generator.phrasebook.document import Document
from beamwright.generator.phrasebook.reading import Reader
from beamwright.records import slot_key

FILE = "phrasebook.toml"  # in a model folder
SIMILAR = 0.8  # how alike two names must be for one to be taken for a slip


class BookVoice(PatternVoice):
    kind = "phrasebook"
    says_copied_values = True
    # The first text is the best, and the fallback would use wording that is not the book's.
    defaults: ClassVar[dict[str, Any]] = {"greedy_first": True, "fallback": False}

    def __init__(self, document: Document) -> None:
        reader = Reader(document)
        super().__init__(reader.spec)
        self.document, self.identity, self._mentions = document, document.text, reader.mentions
        self._admitted = lru_cache(maxsize=256)(self._admit)

    @classmethod
    def read(cls, path: Path, precision: str | None = None) -> Self:
        if precision not in (None, "fp32"):
            raise InputError(f"the precision '{precision}' is for pretrained models")
        return cls(Document.read(path))

    @classmethod
    def load(cls, folder: Path, device: str | None, precision: str | None) -> Self:
        return cls.read(folder / FILE, precision)

    def save(self, folder: Path) -> None:
        (folder / FILE).write_bytes(self.document.text.encode())

    def default_checker(self) -> Checker:
        return BookChecker(self)

    def admit(self, columns: Iterable[str], ignore: Collection[str], table: bool = False) -> None:
        self._admitted(tuple(columns), tuple(ignore), table)

    def _admit(self, columns: tuple[str, ...], ignore: tuple[str, ...], table: bool) -> None:
        """Columns that the book does not name are carried, so a misspelt one would silently drop its facts."""
        slots, given = self.schema.slots, {slot_key(name): name for name in columns}
        others = [key for key in given if key not in slots and key not in map(slot_key, ignore)]
        for key, slot in slots.items():
            if key in given or key.partition(".")[0] in given:
                continue
            cause = f"the data has no column '{slot.name}'"
            if near := difflib.get_close_matches(key, others, 1, SIMILAR):
                cause += f": did you mean '{given[near[0]]}'? If that is another column, pass it to --ignore"
            elif table and self.document.contents.columns is None:
                cause += f", only {', '.join(columns[:20])}; if tables may lack it, list the book's columns = [...]"
            else:
                continue
            raise self.document.error(self._mentions[key], cause)
        if given and {key.partition(".")[0] for key in slots}.isdisjoint(key.partition(".")[0] for key in given):
            names = ", ".join(slot.name for slot in slots.values())
            raise InputError(f"{self.document.name}: the data has none of this phrasebook's columns: {names}")
