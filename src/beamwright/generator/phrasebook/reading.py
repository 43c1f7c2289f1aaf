"""From a phrasebook's file to a model of patterns. Each mistake is an error with its line."""

import re
from collections.abc import Iterator
from dataclasses import fields, replace
from datetime import date

from beamwright.errors import InputError
from beamwright.generator.pattern_voice import PatternSpec
from beamwright.generator.phrasebook.conditions import can_hold, parse_conditions
from beamwright.generator.phrasebook.document import Column, Document, Phrase, Where, suggestion
from beamwright.limits import MAX_CONDITIONS
from beamwright.records import slot_key
from beamwright.text.conditions import ACT, Condition
from beamwright.text.grammar import TRAITS, Form, Grammar, english_plurals
from beamwright.text.patterns import Pattern
from beamwright.text.schema import (
    DEFAULT_ACT,
    EMPTY,
    NON_VALUES,
    UNSIGNED,
    Listing,
    Schema,
    Slot,
    placeholder_column,
    placeholder_for,
    value_key,
)
from beamwright.text.spelling import Spelling, respell
from beamwright.text.surface import Surface

SPELLING_FIELDS = {field.name for field in fields(Spelling)} - {"locale"}
_BRACES = re.compile(r"\{\{|\}\}|\{([^{}]+?)(?:#([1-9]\d?|unsigned))?\}|([{}])")
_UNIT = re.compile(r"[^\s.,;:!?()'’\"”/–—-]+| [^\W\d]{1,2}\b")  # 1500W, 3 kg
_ANSWERS = {"yes", "no"}


class Reader:
    """`spec` is the model, and `mentions` tells where the file first names each column."""

    def __init__(self, document: Document) -> None:
        self.document, self.contents = document, document.contents
        self.slots: dict[str, Slot] = {}
        self.mentions: dict[str, Where] = {}
        self.settings = {slot_key(name): settings for name, settings in self.contents.column.items()}
        self.acts = {slot_key(act): act for act in self.contents.acts or [DEFAULT_ACT]}
        self._check_language()
        for name in self.contents.columns or ():
            self._column(name, ("columns",))
        listed = list(self.slots)
        written = [self._pattern(phrase, ("phrase", at)) for at, phrase in enumerate(self.contents.phrase)]
        if not written:
            raise InputError(f"{document.name}: there is no [[phrase]] in this phrasebook")
        self.copied = {placeholder_column(name) for pattern in written for name in pattern.placeholders}
        patterns = [
            pattern if phrase.says is not None else replace(pattern, says=self._implied_says(pattern))
            for pattern, phrase in zip(written, self.contents.phrase, strict=True)
        ]
        order = list(dict.fromkeys([*listed, *(column for pattern in patterns for column in pattern.columns)]))
        for key, slot in self.slots.items():
            self._settle(key, slot, patterns, spoken=key in order)
        for at, pattern in enumerate(patterns):
            self._check_use(pattern, ("phrase", at))
        for name in self.contents.column:
            self._known(name, ("column", name))
        conditions = sorted({condition for pattern in patterns for condition in pattern.when})
        schema = Schema(self.slots, self.acts, closed=True, carries_others=True, conditions=conditions)
        schema.anchor, schema.grammar = self._subject(patterns), self._grammar(patterns)
        # 'He was born in {town}' and 'He plays for {team}' may both test the gender.
        in_passing = [
            column
            for one, own in zip(written, patterns, strict=True)
            if one.placeholders and not one.says
            for column in own.says
        ]
        self.spec = PatternSpec(schema, Surface(full_stop=self.contents.full_stop), patterns, order, in_passing)

    def _check_language(self) -> None:
        if self.contents.language not in ("", "en"):
            from babel.localedata import exists

            if not (self.contents.language.isalpha() and exists(self.contents.language)):
                raise self.document.error(("language",), "a language is a code such as en, fr or zh")

    def _column(self, name: str, where: Where) -> str:
        """The key of a column that the file names."""
        if not (key := slot_key(name)):
            raise self.document.error(where, "a column needs a name")
        if key not in self.slots:
            if self.contents.columns is not None and where != ("columns",) and key not in self.settings:
                advice = suggestion(name, self.contents.columns)
                raise self.document.error(where, f"'{name}' is not in the list of columns{advice}")
            self.slots[key], self.mentions[key] = Slot(name.strip(), spelling=self._spelling(key)), where
        return key

    def _known(self, name: str, where: Where) -> str:
        if slot_key(name) not in self.slots:
            advice = suggestion(name, (slot.name for slot in self.slots.values()))
            raise self.document.error(where, f"no phrase has the column '{name}'{advice}")
        return slot_key(name)

    def _spelling(self, key: str) -> Spelling:
        if key not in self.settings:
            return Spelling(locale=self.contents.language or "en")
        spelling = Spelling(**self.settings[key].model_dump(include=SPELLING_FIELDS))
        spelling = replace(spelling, locale=self.contents.language or "en")
        try:
            respell(date(2024, 3, 5).isoformat(), spelling)
        except ValueError, LookupError, AttributeError, TypeError, NotImplementedError:
            name = next(name for name in self.contents.column if slot_key(name) == key)
            raise self.document.error(("column", name, "date"), "write a date's pattern like 'd MMMM y'") from None
        return spelling

    def _pattern(self, phrase: Phrase, where: Where) -> Pattern:
        def with_key(found: re.Match[str]) -> str:
            if found[3]:
                raise self.document.error((*where, "text"), f"a lone '{found[3]}': for a brace as text, double it")
            if not found[1]:
                return found[0]
            key = self._column(found[1], (*where, "text"))
            self.slots[key].unsigned |= found[2] == UNSIGNED
            return f"{{{placeholder_for(key, UNSIGNED if found[2] == UNSIGNED else int(found[2] or 1))[1:-1]}}}"

        text = _BRACES.sub(with_key, phrase.text.strip())
        try:
            written = [condition for one in phrase.when for condition in parse_conditions(one)]
        except InputError as error:
            raise self.document.error((*where, "when"), str(error)) from None
        if len(written) > MAX_CONDITIONS:
            raise self.document.error((*where, "when"), f"a phrase may have {MAX_CONDITIONS} conditions")
        when = tuple(self._with_keys(condition, (*where, "when")) for condition in written)
        says = tuple(self._column(name, (*where, "says")) for name in phrase.says or ())
        return Pattern(text, says, when, phrase.cost, phrase.position and phrase.position == "first")

    def _with_keys(self, condition: Condition, where: Where) -> Condition:
        if condition.column == ACT:
            self.acts |= {slot_key(act): act for act in condition.values if slot_key(act) not in self.acts}
            return replace(condition, values=tuple(map(slot_key, condition.values)))
        column = self._column(condition.column, where)
        slot = self.slots[column]
        if condition.test == "one of":
            slot.shown |= {slot.key(value): value for value in condition.values}
        other = condition.other and self._column(condition.other, where)
        return replace(condition, column=column, values=tuple(map(slot.key, condition.values)), other=other)

    def _implied_says(self, pattern: Pattern) -> tuple[str, ...]:
        return tuple(column for column in tested_columns(pattern) if column not in self.copied)

    def _settle(self, key: str, slot: Slot, patterns: list[Pattern], spoken: bool) -> None:
        """Work out how a column is said, from the phrases and the column's settings."""
        settings = self.settings.get(key) or Column.model_construct()
        named = {value for pattern in patterns if key in pattern.says for value in pattern.named_values(key)}
        slot.separators = settings.separators
        slot.worded = named | {*map(value_key, settings.never_copied)}
        slot.literal = {*slot.shown, *map(value_key, settings.not_empty)} & EMPTY
        if slot.shown and slot.shown.keys() <= _ANSWERS and key not in self.copied:
            slot.use, slot.worded = "paraphrased", set(_ANSWERS)  # Y, 1 and oui then count as yes.
        if not spoken:  # It only chooses among phrases.
            slot.silent = {"", *slot.worded, *NON_VALUES.values()}
        if not any(name.startswith(f"<{key} ") for pattern in patterns for name in pattern.placeholders):
            joints = {name: joint for name in ("between", "last", "pair") if (joint := getattr(settings, name))}
            joints = {"pair": joints["last"]} | joints if "last" in joints else joints
            articles = {"": "", **{value_key(value): article for value, article in settings.articles.items()}}
            usual = Listing.usual(self.contents.language)
            slot.listing = replace(usual, **joints, articles=articles if settings.articles else {})

    def _check_use(self, pattern: Pattern, where: Where) -> None:
        if not pattern.columns and all(condition.column != ACT for condition in pattern.when):
            raise self.document.error(
                (*where, "text"),
                "this phrase can never be used, as it says no column: give it a {placeholder}, "
                'name what it says with says = ["column"], or join it to another phrase',
            )
        given = [Condition(column, "given") for column in pattern.columns]
        copied = {column: self.slots[column].worded for column in map(placeholder_column, pattern.placeholders)}
        lists = [key for key, settings in self.settings.items() if settings.several or settings.separators]
        if not can_hold([*given, *pattern.when], copied, lists):
            cause = "no row can have all its columns and meet all its conditions"
            if can_hold([*given, *pattern.when], {}, lists):
                cause = "its placeholder is for a value that another phrase says in its own words"
            elif can_hold([*given, *pattern.when], copied, self.slots):
                cause += " (for a column that holds lists, set several = true)"
            raise self.document.error((*where, "when"), f"this phrase can never apply: {cause}")

    def _subject(self, patterns: list[Pattern]) -> str:
        if self.contents.subject is None:
            return next(map(placeholder_column, patterns[0].placeholders), "")
        return self.contents.subject and self._known(self.contents.subject, ("subject",))

    def _grammar(self, patterns: list[Pattern]) -> Grammar:
        grammar = Grammar(self.contents.language, list(self._forms()))
        for key, settings in self.settings.items():
            grammar.units[placeholder_for(key)] = list(settings.units)
            grammar.keeps_case.update([placeholder_for(key)] * settings.keep_case)
        gaps = (one.template[at - 1 : at + 2] for one in patterns for at in range(1, len(one.template), 2))
        for before, placeholder, after in dict.fromkeys(gaps):
            if (unit := _UNIT.match(after)) and unit[0].strip().lower() not in grammar.known.small_words:
                grammar.units.setdefault(placeholder, []).append(unit[0])
            plurals = english_plurals(before, placeholder, after) if grammar.language == "en" else []
            grammar.forms += [form for form in plurals if form not in grammar.forms]
        return grammar

    def _forms(self) -> Iterator[Form]:
        for at, form in enumerate(self.contents.form):
            if form.by not in TRAITS:
                raise self.document.error(
                    ("form", at, "by"), f"words cannot vary by '{form.by}'{suggestion(form.by, TRAITS)}"
                )
            placeholder = form.column and placeholder_for(self._known(form.column, ("form", at, "column")))
            yield Form(form.side, form.by, form.usual, form.variants, placeholder)


def tested_columns(pattern: Pattern) -> tuple[str, ...]:
    """The columns of which a pattern's conditions name a value or a range."""
    return tuple(dict.fromkeys(one.column for one in pattern.when if one.values and one.column != ACT))
