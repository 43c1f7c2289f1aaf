"""Sentence patterns: 'The {name} is a {colour} {type}.', with the conditions under which each is true."""

import re
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property

from beamwright.text.conditions import ACT, Condition
from beamwright.text.grammar import Template
from beamwright.text.schema import placeholder_column
from beamwright.text.tokens import Words, is_placeholder, split

_PART = re.compile(r"\{\{|\}\}|\{([^{}]+)\}")


@dataclass(frozen=True)
class Pattern:
    """It applies to a record that has all of its columns and meets its conditions."""

    text: str  # with slots' keys in braces; a doubled brace is a plain one
    says: tuple[str, ...] = ()  # the columns that it says in its own words
    when: tuple[Condition, ...] = ()
    cost: float = 0.0  # the cheapest patterns that say a record are chosen; a learned one costs its surprise, in nats
    opens: bool | None = None  # whether it belongs at the start of a text, or later; None for anywhere

    @cached_property
    def template(self) -> Template:
        parts, end = [""], 0
        for found in _PART.finditer(self.text):
            parts[-1] += self.text[end : found.start()] + ("" if found[1] else found[0][0])
            parts += [f"<{found[1]}>", ""] if found[1] else []
            end = found.end()
        parts[-1] += self.text[end:]
        return tuple(parts)

    @property
    def placeholders(self) -> tuple[str, ...]:
        return self.template[1::2]

    @cached_property
    def columns(self) -> tuple[str, ...]:
        """All that it says, word for word or in its own words."""
        return tuple(dict.fromkeys([*map(placeholder_column, self.placeholders), *self.says]))

    @property
    def reads(self) -> set[str]:
        """The columns that it says, and those that its conditions test."""
        return {*self.columns, *(name for one in self.when for name in (one.column, one.other))} - {"", ACT}

    def named_values(self, column: str) -> list[str]:
        """The values of a column that its conditions ask for."""
        asking = (one for one in self.when if (one.column, one.test, one.negated) == (column, "one of", False))
        return [value for condition in asking for value in condition.values]

    def words(self) -> Words:
        words, spaced = [], []
        for at, part in enumerate(self.template):
            if at % 2:
                words.append(part)
                spaced.append(self.template[at - 1][-1:].isspace())
            elif (own := split(part)).words:
                words += own.words
                spaced += [part[0].isspace(), *own.spaced[1:]]
        return Words(words, spaced, [(0, 0)] * len(words))


def template_text(template: Template, name: Callable[[str], str] = str) -> str:
    """A pattern's text. `name` gives what to write in the braces for each placeholder's key."""
    return "".join(f"{{{name(part[1:-1])}}}" if at % 2 else escaped(part) for at, part in enumerate(template))


def escaped(wording: str) -> str:
    return wording.replace("{", "{{").replace("}", "}}")


def pattern_text(words: list[str], spaced: list[bool]) -> str:
    written = (f"{{{w[1:-1]}}}" if is_placeholder(w) else w * 2 if w in "{}" else w for w in words)
    return "".join(" " * space + word for word, space in zip(written, spaced, strict=True)).lstrip()
