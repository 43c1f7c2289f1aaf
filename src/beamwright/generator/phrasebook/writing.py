"""From patterns to a phrasebook's text. An existing book is only ever added to, so its edits and comments stay."""

import json
import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import asdict, replace
from pathlib import Path
from typing import Any

from beamwright.files import replacing
from beamwright.generator.pattern_voice import PatternSpec
from beamwright.generator.phrasebook.conditions import can_hold, write_condition
from beamwright.generator.phrasebook.document import FORMAT, Column
from beamwright.generator.phrasebook.reading import SPELLING_FIELDS, tested_columns
from beamwright.text.conditions import ACT, Condition
from beamwright.text.patterns import Pattern, template_text
from beamwright.text.schema import DEFAULT_ACT, EMPTY, Listing, Schema, placeholder_column, placeholder_for

INTRODUCTION = """\
# A Beamwright phrasebook. Each row is said by the phrases that fit it, each fact once.
# text: the wording, with {columns} in braces. when: the conditions under which it is true.
# says: the columns that it puts in its own words. cost: the lowest total wins, then the earlier phrase.
"""


def write_book(path: Path, spec: PatternSpec, notes: Mapping[Pattern, str] | None = None) -> None:
    """Write a new phrasebook of the spec's patterns, in their order. A pattern's note becomes a comment above it."""
    save_text(path, book_text(spec, notes or {}))


def save_text(path: Path, text: str) -> None:
    with replacing(path) as scratch:
        scratch.write_text(text, "utf-8", "replace", newline="")


def book_text(spec: PatternSpec, notes: Mapping[Pattern, str]) -> str:
    schema = spec.schema
    spoken = [key for key, slot in schema.slots.items() if slot.use != "unspoken"]
    columns = [key for key in dict.fromkeys([schema.anchor, *spec.order, *spoken]) if key in spoken]
    head: dict[str, Any] = {
        "format": FORMAT,
        "language": schema.grammar.language,
        "subject": schema.anchor and schema.slots[schema.anchor].name,
        "columns": [schema.slots[key].name for key in columns],
    }
    head |= {"acts": list(schema.acts.values())} if set(schema.acts) - {DEFAULT_ACT} else {}
    head |= {"full_stop": spec.surface.full_stop} if spec.surface.full_stop != "." else {}
    settings = [*(_column_text(spec, key) for key in columns), *_form_texts(schema)]
    phrases = phrases_text(schema, [*spec.patterns, *silent_patterns(schema)], notes)
    return INTRODUCTION + _pairs(head) + phrases + "".join(settings)


def phrases_text(schema: Schema, patterns: Sequence[Pattern], notes: Mapping[Pattern, str]) -> str:
    blocks = []
    for pattern in patterns:
        note = notes.get(pattern, "" if pattern.text else "These values need no words.")
        comment = f"# {''.join(mark if mark.isprintable() else ' ' for mark in note)}\n" if note else ""
        blocks.append(f"\n{comment}[[phrase]]\n{_pairs(_phrase(schema, explicit(schema, pattern)))}")
    return "".join(blocks)


def silent_patterns(schema: Schema) -> Iterator[Pattern]:
    """A phrase with no text for the values of each column that need no words."""
    for key, slot in schema.slots.items():
        if "" in slot.silent:
            yield Pattern("", (key,))
        elif values := slot.silent - _read_as_empty(schema, key):
            yield Pattern("", (key,), (Condition(key, "one of", tuple(sorted(values))),))


def explicit(schema: Schema, pattern: Pattern) -> Pattern:
    """A model's pattern says only the values that the model has words for. In a book, its conditions must tell that."""
    when = list(pattern.when)
    for column in pattern.says:
        slot = schema.slots[column]
        if slot.use != "banded" and slot.worded and not pattern.named_values(column) and pattern.text:
            own = [one for one in when if one.column == column and one.test != "several" and not one.other]
            values = [value for value in sorted(slot.worded) if all(one.holds({column: (value,)}) for one in own)]
            when = [*(one for one in when if one not in own), Condition(column, "one of", tuple(values))]
    for at, one in enumerate(when):
        if one.test == "one of" and one.column != ACT:
            empty = _read_as_empty(schema, one.column)
            when[at] = replace(one, values=tuple(value for value in one.values if value not in empty) or one.values)
    given, when = [Condition(column, "given") for column in pattern.columns], list(dict.fromkeys(when))
    for one in sorted(when, key=lambda one: (not one.negated, one.test == "one of")):
        others = [other for other in when if other != one]
        if not can_hold([*given, *others, replace(one, negated=not one.negated)], {}, pattern.reads):
            when = others  # They imply it.
    return replace(pattern, when=tuple(when))


def _read_as_empty(schema: Schema, key: str) -> frozenset[str]:
    """A book takes an 'N/A' or a 'none' for a value as soon as a condition names it."""
    slot = schema.slots[key]
    return (EMPTY & slot.silent) - slot.literal if set(schema.acts) <= {DEFAULT_ACT} else frozenset()


def _phrase(schema: Schema, pattern: Pattern) -> dict[str, Any]:
    names = {key: slot.name for key, slot in schema.slots.items()}

    def name(placeholder: str) -> str:
        key, _, number = placeholder.partition(" ")
        return f"{names[key]}#{number}" if number else names[key]

    phrase: dict[str, Any] = {"text": template_text(pattern.template, name)}
    if pattern.when:
        phrase["when"] = " and ".join(write_condition(_as_shown(schema, one), names) for one in pattern.when)
    tested = set(tested_columns(pattern)).difference(map(placeholder_column, pattern.placeholders))
    is_implied = not pattern.placeholders and all(schema.slots[key].use in ("paraphrased", "banded") for key in tested)
    if set(pattern.says) != tested or (tested and not is_implied):
        phrase["says"] = [names[key] for key in pattern.says]
    if pattern.opens is not None:
        phrase["position"] = "first" if pattern.opens else "later"
    return phrase | ({"cost": round(min(pattern.cost, 50.0), 2)} if pattern.cost > 0 else {})


def _as_shown(schema: Schema, condition: Condition) -> Condition:
    """With values as users write them, where that is the same value to a book."""
    if condition.column == ACT:
        return replace(condition, values=tuple(schema.acts.get(act, act) for act in condition.values))
    shown = schema.slots[condition.column].shown
    values = (shown[value] if shown.get(value, "").casefold() == value != "" else value for value in condition.values)
    return replace(condition, values=tuple(values))


def _column_text(spec: PatternSpec, key: str) -> str:
    slot, grammar, placeholder = spec.schema.slots[key], spec.schema.grammar, placeholder_for(key)
    settings = {name: value for name, value in asdict(slot.spelling).items() if name in SPELLING_FIELDS}
    tests = ([one for one in pattern.when if one.column == key and one.test == "one of"] for pattern in spec.patterns)
    settings["several"] = any(sum(not one.negated for one in own) > 1 for own in tests)
    settings["separators"] = slot.separators
    settings["not_empty"] = sorted(slot.literal | (EMPTY & slot.worded) - slot.silent)
    if slot.use in ("copied", "mixed"):
        settings |= {"keep_case": placeholder in grammar.keeps_case, "units": grammar.units.get(placeholder, [])}
        settings["never_copied"] = sorted(slot.worded)
        if slot.listing and slot.listing != Listing.usual(grammar.language):
            settings |= asdict(slot.listing)
    own = Column.model_construct(**settings).model_dump(by_alias=True, exclude_defaults=True)
    return f"\n[column.{_key(slot.name)}]\n{_pairs(own)}" if own else ""


def _form_texts(schema: Schema) -> Iterator[str]:
    for form in schema.grammar.forms:
        slot = schema.slots.get(form.placeholder and placeholder_column(form.placeholder))
        if not form.placeholder or (slot and slot.use != "unspoken"):
            column = {"column": slot.name} if slot else {}
            words = {"side": form.side, "by": form.trait, "usual": form.usual, "variants": form.variants}
            yield f"\n[[form]]\n{_pairs(column | words)}"


def _pairs(table: Mapping[str, Any]) -> str:
    return "".join(f"{key} = {_value(value)}\n" for key, value in table.items())


def _value(value: Any) -> str:
    """On one line, and a text with double quotes in it between single ones."""
    match value:
        case list():
            return f"[{', '.join(map(_value, value))}]"
        case dict():
            return f"{{ {', '.join(f'{_key(key)} = {_value(item)}' for key, item in value.items())} }}"
        case str() if '"' in value and "'" not in value and value.isprintable():
            return f"'{value}'"
    return json.dumps(value, ensure_ascii=False).replace("\x7f", r"\u007f")  # TOML writes these as JSON does.


def _key(name: str) -> str:
    return name if re.fullmatch(r"[\w-]+", name, re.ASCII) else _value(name)
