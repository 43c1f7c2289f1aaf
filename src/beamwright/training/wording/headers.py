"""Sentences made from columns' names, for the records that no learned sentence can say."""

from collections.abc import Iterator

from beamwright.text.conditions import ACT, Condition
from beamwright.text.patterns import Pattern, pattern_text
from beamwright.text.reduction import FAIR, Reducer
from beamwright.text.schema import DEFAULT_ACT, UNSIGNED, Schema, Slot, placeholder_for, readable
from beamwright.text.surface import Surface
from beamwright.training.wording.corpus import Corpus

FROM_HEADER = 14.0  # the cost of a sentence that is made from a column's name
_UNIT_NAMES = {"%": ("pct", "percent"), "£": ("gbp",), "$": ("usd",), "€": ("eur",), "°C": ("c",), "°F": ("f",)}
_MEASURES = {"km": "distance", "miles": "distance", "kg": "weight", "kcal": "energy", "minutes": "duration"}
_PARTICIPLES = frozenset({"born", "built", "due", "paid", "sold", "won", "lost", "sent"})
_SCALES = frozenset({"thousand", "million", "billion", "k", "m", "bn"})
_PERIODS = frozenset({"day", "week", "month", "quarter", "year", "season"})
_THINGS = frozenset({"product", "item", "model"})


def from_headers(schema: Schema, corpus: Corpus, reducer: Reducer, surface: Surface) -> Iterator[Pattern]:
    """A sentence for each copied column, for when no learned one can say it: 'The old price is £{oldprice}.'"""
    language = corpus.language
    for key, slot in schema.slots.items():
        if slot.use not in ("copied", "mixed") or not schema.closed:
            continue
        header, acts = (
            readable(slot.name).split(),
            (Condition(ACT, "one of", tuple({next(iter(schema.acts)): 0, DEFAULT_ACT: 0})),),
        )
        when = acts * (len(schema.acts) > 1)
        if key == schema.anchor and (not language.introduces or is_name(slot)):
            naming = reducer.naming if language.introduces or not language.verb_last else reducer.naming[:1]
            words = (
                pattern_text([w.text for w in naming], [w.spaced for w in naming])
                or f"{'the ' * (header[0] in _THINGS)}{{{key}}}"
            )
            opening = f"{language.introduces} {words[0].lower()}{words[1:]}" if language.introduces else words
            yield Pattern(opening + surface.full_stop, when=when, cost=FROM_HEADER - FAIR, opens=True)
        elif language.code == "en" and all(word.isascii() and word.isalnum() for word in header) and header:
            if language.is_content(header[-1]) and header[0] not in language.verbs:
                for text in _statements(schema, key, header):
                    yield Pattern(text, when=when, cost=FROM_HEADER)


def _statements(schema: Schema, key: str, header: list[str]) -> Iterator[str]:
    slot, known = schema.slots[key], schema.grammar.units
    units = known.get(placeholder_for(key), known.get(placeholder_for(key, UNSIGNED)))
    scale = next((one for one in units or () if one.strip() in _SCALES), "")
    if units and scale and len(units) == 2:  # '$5 million'
        units = [one for one in units if one != scale]
        header = header[:-1] if header[1:] and header[-1] in _SCALES else header
    else:
        scale = ""
    unit = units[0] if units and len(units) == 1 else ""  # Of several, another column may choose.
    if header[1:] and unit and header[-1] in (unit.strip().lower(), *_UNIT_NAMES.get(unit.strip(), ())):
        header = header[:-1]
    if header == [unit.strip().lower()] and header[0] in _MEASURES:
        header = [_MEASURES[header[0]]]
    if header[-1] in _PARTICIPLES or (header[-1].endswith("ed") and not header[-1].endswith(("eed", "bed"))):
        if not slot.spelling.date:
            return  # 'Born: 1961.' reads better than any sentence with it.
        header = [*header, "date"]
    plural = (
        len(header[-1]) > 3
        and header[-1].endswith("s")
        and not header[-1].endswith(("ss", "us", "is", "species", "series"))
    )
    counted = plural and units == []
    opening = f"The {'number of ' * counted}{' '.join(header)} {'are' if plural and not counted else 'is'}"
    if units is not None and header[0] in ("this", "last", "next", "previous") and header[-1] in _PERIODS:
        opening = f"The figure for {'the ' * (header[0] == 'previous')}{' '.join(header)} is"
    before, after = (unit, scale) if unit and unit in "£$€¥₹" else ("", scale + unit)
    yield f"{opening} {before}{{{key}}}{after}."
    if slot.unsigned:
        yield f"{opening} minus {before}{{{key} {UNSIGNED}}}{after}."


def is_name(slot: Slot) -> bool:
    return readable(slot.name).endswith(("name", "title", *_THINGS))
