"""Conditions as people write them: 'rating is at least 4 and colour is red or "black and white"'."""

import difflib
import re
from collections.abc import Collection, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from itertools import product
from typing import Any

from beamwright.errors import InputError
from beamwright.records.record import quoted
from beamwright.text.conditions import ACT, ORDERS, Condition
from beamwright.text.spelling import quantity

_ORDER_WORDS: dict[str, Any] = {
    **{order: order for order in ORDERS},
    **dict.fromkeys(("less than", "fewer than", "lower than", "under", "before"), "below"),
    **dict.fromkeys(("more than", "greater than", "higher than", "over", "after"), "above"),
}
_QUOTED = r'"(?:[^"]|"")*+"'
_CONDITION = re.compile(rf'({_QUOTED}|[^"]+?) (?:is( not)? (.+)|has (several values|at most one value))', re.I | re.S)
_ORDER = re.compile(rf"({'|'.join(_ORDER_WORDS)}) (.+)", re.I | re.S)
_EXAMPLES = "write it like 'colour is red or blue', 'rating is at least 4', 'new is below old' or 'price is empty'"


def parse_conditions(text: str) -> Iterator[Condition]:
    """Columns and values are left as they are written."""
    clauses: list[str] = []
    for part in _split(text.strip(), "and"):
        if clauses and not _CONDITION.fullmatch(part) and not re.search(r"[<>=]| (?:is|has)$", part):
            clauses[-1] += f" and {part}"  # as in 'colour is black and white'
        else:
            clauses.append(part)
    return map(_parse, clauses)


def _parse(text: str) -> Condition:
    if not (found := _CONDITION.fullmatch(text)):
        raise InputError(f"cannot read the condition '{text}': {_EXAMPLES}")
    column = ACT if found[1].lower() == "the act" else _unquoted(found[1])
    negated, rest = bool(found[2]), (found[3] or "").strip()
    if found[4]:
        return Condition(column, "several", negated=found[4].lower() != "several values")
    if rest.lower() in ("given", "empty"):
        return Condition(column, "given", negated=negated != (rest.lower() == "empty"))
    if order := _ORDER.fullmatch(rest):
        test, operand = _ORDER_WORDS[order[1].lower()], order[2].strip()
        if operand[0] == '"' or (operand[0].isalpha() and quantity(operand) is None):
            return Condition(column, test, other=_unquoted(operand), negated=negated)
        if quantity(operand) is None:
            raise InputError(f"'{operand}' is no number, date or column: {_EXAMPLES}; quote a value that only looks so")
        return Condition(column, test, (operand,), negated=negated)
    values = _split(rest, "or")
    for value in values:
        if not re.fullmatch(_QUOTED, value) and _is_unclear(value):
            raise InputError(f"cannot read '{value}': {_EXAMPLES}; if it is a value, put it in double quotes")
    return Condition(column, "one of", tuple(map(_unquoted, values)), negated=negated)


def _is_unclear(value: str) -> bool:
    """Whether what stands for a value looks like a mistyped test. Taken as a value, it would silently never match."""
    words = value.lower().rpartition(" ")[0] if value[-1:].isdecimal() else value.lower()
    is_test = words in (*_ORDER_WORDS, "not", "given", "empty", "more", "less")
    is_near = value[-1:].isdecimal() and difflib.get_close_matches(words, _ORDER_WORDS, 1, 0.75)
    return bool(is_test or is_near or re.search(r'"|^$|[<>=]| is |^between |\b(?:and|or)$|^not ', value.lower()))


def _split(text: str, word: str) -> list[str]:
    """At each use of the word outside quotes."""
    joints = [found for found in re.finditer(rf"{_QUOTED}|( {word} )", text) if found[1]]
    starts, ends = [0, *(joint.end() for joint in joints)], [*(joint.start() for joint in joints), len(text)]
    return [text[start:end].strip() for start, end in zip(starts, ends, strict=True)]


def _unquoted(text: str) -> str:
    return text[1:-1].replace('""', '"') if re.fullmatch(_QUOTED, text) else text.strip()


def write_condition(condition: Condition, names: Mapping[str, str]) -> str:
    """As `Condition.describe` does, with quotes where it would not be read back as it is."""
    column, other = (names.get(key, key) for key in (condition.column, condition.other))
    named = replace(condition, column=column, other=other)
    values = tuple(map(quoted, named.values)) if named.test == "one of" else named.values
    with_values = replace(named, values=values)
    for text in (named.describe({}), with_values.describe({})):
        with suppress(InputError):
            if list(parse_conditions(f"{text} and {text}")) == [named, named]:
                return text
    return with_values.describe({name: quoted(name) for name in (column, other) if name})


def can_hold(
    conditions: Sequence[Condition], copied: Mapping[str, Collection[str]], lists: Collection[str] = ()
) -> bool:
    """Whether some record meets all the conditions, by trying each kind of cell that they tell apart.

    Each column of `copied` must have a value other than the ones listed there. Only `lists` hold two named values.
    """

    def cells(column: str, own: Sequence[Condition]) -> Iterator[tuple[str, ...]]:
        amounts = {quantity(value) or 0.0 for one in own for value in one.values} | {0.0}
        numbers = [f"{amount + step:.8f}" for amount in amounts for step in (-1e-6, 0, 1e-6)]
        named = tuple(value for one in own if one.column == column and not one.negated for value in one.values)
        barred = {value for one in own if one.column == column and one.negated for value in one.values}
        found = [(), ("\0",), *((value,) for value in (*named, *numbers)), *((value, "\0") for value in (*named, ""))]
        found += [(*(value for value in named if value not in barred), "\0")] * (column in lists)
        several = column in lists or any(one.test == "several" for one in own)
        found = [cell for cell in found if several or len(cell) < 2]
        return (cell for cell in found if column not in copied or set(cell).difference(copied[column]))

    for columns in {(one.column, one.other or one.column) for one in conditions}:
        own = [one for one in conditions if {one.column, one.other or one.column} <= {*columns}]
        names = list(dict.fromkeys(columns))
        records = (dict(zip(names, row, strict=True)) for row in product(*(cells(name, own) for name in names)))
        if not any(all(one.holds(record) for one in own) for record in records):
            return False
    return True
