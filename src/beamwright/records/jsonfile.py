"""JSON and JSON Lines, one item at a time."""

import json
import math
import re
from collections.abc import Iterator
from decimal import Decimal
from typing import Any

from beamwright.errors import InputError
from beamwright.limits import MAX_JSON_VALUE_CHARACTERS, MAX_NESTING
from beamwright.records import webnlg
from beamwright.records.parse import excerpt
from beamwright.records.record import slot_key
from beamwright.records.rows import KNOWN_NAMES
from beamwright.records.textfile import LINE_END

# Between items: white space, commas, comment lines (RNNLG's banner) and code fences.
_FILLER = re.compile(r"(?:[\s,]|(?:#|//|```)[^\r\n]*+)*+")
_FLOAT_DIGITS = 17
_LIST_NAMES = frozenset({"data", "entries", "records", "results", "rows"})


def json_items(parts: Iterator[str], name: str, one_document: bool) -> Iterator[tuple[str, Any]]:
    """The place and content of each item of an array, a sequence of values, or an object around a list."""
    scanner = _Scanner(parts, name)
    for count, (line, value, in_array) in enumerate(_values(scanner)):
        place = f"{name}:{line}"
        is_document = one_document and count == 0 and not in_array and not scanner.peek()
        listed = _wrapped_list(value, place) if is_document else None
        if listed is None:
            yield place, _columns(value, place)
        for number, item in enumerate(listed or [], 1):
            yield f"{name}, entry {number}", _columns(item, f"{name}, entry {number}")


class _Scanner:
    """A window on the text that holds little more than the value being read."""

    def __init__(self, parts: Iterator[str], name: str) -> None:
        self.parts, self.name = parts, name
        self.text, self.at, self.line = "", 0, 1
        self.decoder = json.JSONDecoder(object_pairs_hook=_unique_keys, parse_float=_fraction)

    def peek(self) -> str:
        """Move to the next character that counts and return it, or "" at the end."""
        while True:
            filler = _FILLER.match(self.text, self.at)
            self.move(filler.end() if filler else self.at)
            if self.at < len(self.text) or not self._extend():
                return self.text[self.at : self.at + 1]

    def value(self) -> Any:
        while True:
            try:
                value, end = self.decoder.raw_decode(self.text, self.at)
            except json.JSONDecodeError as error:
                # A value that is merely unfinished fails at the window's edge, or in a string that reaches it.
                at_edge = error.pos > len(self.text) - 16 or error.msg.startswith("Unterminated")
                if at_edge and self._extend():
                    continue
                self.move(min(error.pos, len(self.text.rstrip())))
                raise self.error(f"not valid JSON: {error.msg.removesuffix(' at').lower()}") from None
            except RecursionError:
                raise self.error(f"nested more than {MAX_NESTING} levels deep") from None
            except ValueError as error:
                raise self.error(str(error)) from None
            self.move(end)
            return value

    def move(self, to: int) -> None:
        self.line += len(LINE_END.findall(self.text, self.at, to))
        self.at = to

    def error(self, message: str) -> InputError:
        return InputError(f"{self.name}:{self.line}: {message}")

    def _extend(self) -> bool:
        """At least double what is unread, so that decoding a long value again and again stays linear."""
        unread, added = [self.text[self.at :]], 0
        if len(unread[0]) > MAX_JSON_VALUE_CHARACTERS:
            raise self.error(f"one JSON value may have {MAX_JSON_VALUE_CHARACTERS:,} characters: use JSON Lines")
        while added <= len(unread[0]) and (part := next(self.parts, "")):
            unread.append(part)
            added += len(part)
        if added:
            self.text, self.at = "".join(unread), 0
        return added > 0


def _values(scanner: _Scanner) -> Iterator[tuple[int, Any, bool]]:
    """Each value with its line, and whether an outer array holds it."""
    in_array = False
    while first := scanner.peek():
        if first == ("]" if in_array else "["):
            in_array = not in_array
            scanner.move(scanner.at + 1)
        else:
            yield scanner.line, scanner.value(), in_array
    if in_array:
        raise scanner.error("the file ends before its array does")


def _fraction(text: str) -> float | Decimal:
    """A float, unless that would lose some of the number."""
    number = float(text)
    if len(text) <= _FLOAT_DIGITS and math.isfinite(number):
        return number
    try:
        exact = Decimal(text)
    except ArithmeticError:
        raise ValueError(f"the number {excerpt(text)} is out of range") from None
    return number if len(exact.as_tuple().digits) <= _FLOAT_DIGITS and math.isfinite(number) else exact


def _unique_keys(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    mapping: dict[str, Any] = {}
    for key, value in pairs:
        if key in mapping:
            raise ValueError(f"the key {excerpt(key)} occurs twice: give several values as a list")
        mapping[key] = value
    return mapping


def _wrapped_list(value: Any, place: str) -> list[Any] | None:
    """The records in a document such as {"products": [...]}, or None where the document is itself a record."""
    if not isinstance(value, dict):
        return None
    for key, inner in value.items():
        names_a_list = slot_key(key) in _LIST_NAMES or (len(value) == 1 and slot_key(key) not in KNOWN_NAMES)
        if names_a_list and isinstance(inner, list) and inner and all(isinstance(item, dict) for item in inner):
            return inner
    if len(value) > 1 and all(isinstance(inner, dict) for inner in value.values()):
        raise InputError(f"{place}: expected an array with an object for each record (in pandas, orient='records')")
    return None


def _columns(item: Any, place: str) -> Any:
    if webnlg.is_json_entry(item):
        return webnlg.json_columns(item, place)
    if isinstance(item, list) and len(item) in (2, 3) and all(isinstance(part, str) for part in item):
        return dict(zip(("mr", "ref", "baseline"), item, strict=False))  # RNNLG's form.
    return item
