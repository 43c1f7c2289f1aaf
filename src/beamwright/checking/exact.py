"""The exact rules: each number, sign, unit, currency, date and time of a text must be one of its record's."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from decimal import Decimal
from typing import NamedTuple

import regex

from beamwright.checking.quantities import MONTHS, SCALES, UNITS, Moment, Quantity, read, units_in
from beamwright.checking.verdict import Kind, Unsupported
from beamwright.records import Fact, slot_key
from beamwright.text.schema import Schema, readable
from beamwright.text.tokens import Span

USUAL = 0.1  # of a unit's uses in a model's training texts: with so many beside a slot's values, it is the slot's
_IMPLIED = frozenset(["year"])  # An age needs no unit.
_BOUNDS = {"over", "under"}
_CHANGE = regex.compile(
    r"(?i)\b(?:(?P<up>up|rose|risen|grew|grown|climbed|raised|increased?)"
    r"|down|fell|fallen|dropped|cut|reduced|declined|decreased?) from "
)


class Findings(NamedTuple):
    unsupported: list[Unsupported]
    stated: set[Fact]  # the facts that are a number, a date or a time, and that the text gives in some spelling
    lacking: set[Fact]  # and those that it does not give
    spellings: dict[Fact, str]  # how the text writes those that are one figure


class _Figures(NamedTuple):
    quantities: list[Quantity]
    moments: list[Moment]
    whole: bool  # the value is nothing else


class ExactRules:
    """They know whether a number is in the record. They do not know whether the text gives it to the right fact."""

    def __init__(self, facts: Sequence[Fact], schema: Schema) -> None:
        shared = frozenset().union(*(UNITS.get(fact.value.lower(), ()) for fact in facts))  # as in currency[EUR]
        self._figures = {fact: _figures(fact, _slot_units(fact.slot, schema) or shared) for fact in facts}
        names = " ; ".join({f"{readable(fact.slot)} ; {fact.subject or ''}" for fact in facts}).replace("_", " ")
        in_names, moments = read(names)
        lengths = Counter((fact.subject, fact.slot) for fact in facts).values()
        counts = [Quantity((0, 0), Decimal(length)) for length in lengths if length > 1]  # 'three genres'
        self._by_value = defaultdict[Decimal | str, list[Quantity]](list)
        for one in (*in_names, *counts, *(one for own in self._figures.values() for one in own.quantities)):
            self._by_value[one.value].append(one)
        self._moments = [*moments, *(one for own in self._figures.values() for one in own.moments)]
        self._loose: set[object] = {
            one.value for own in self._figures.values() for one in _outside(own.quantities, own.moments)
        }
        self._loose |= {MONTHS[key] for fact in facts if (key := fact.value.lower()) in MONTHS}

    def read(self, text: str, english: bool = True) -> Findings:
        """In other languages only digits are read, and a comma may be a decimal point."""
        quantities, moments = read(text if english else _point_decimals(text))
        if not english:
            quantities = [one for one in quantities if _in_digits(one, text)]
        if not any("hour" in one.readings[0] for one in self._moments):  # Then 3:45 may be a length or a score.
            moments = [one for one in moments if "hour" not in one.readings[0]]
        faults = [(one.span, self._fault_of_moment(one)) for one in moments]
        faults += [(one.span, self._fault(one)) for one in _outside(quantities, moments)]
        faults += [(span, ("wrong", "the direction")) for span in _misdirections(text, quantities)]
        unsupported = [
            _finding(text, span, *fault) for span, fault in sorted(faults, key=lambda pair: pair[0]) if fault
        ]
        given = {fact: _given(own, quantities, moments, english) for fact, own in self._figures.items() if own.whole}
        stated = {fact for fact, found in given.items() if found}
        lacking = {fact for fact, found in given.items() if found is False}
        places = ((fact, _place(self._figures[fact], quantities, moments)) for fact in stated)
        return Findings(unsupported, stated, lacking, {fact: text[slice(*span)] for fact, span in places if span})

    def _fault(self, said: Quantity) -> tuple[Kind, str] | None:
        alike = [one for value in said.among(self._by_value.keys()) for one in self._by_value[value]]
        if not alike:
            if isinstance(said.value, Decimal) and -said.value in self._by_value:
                return "wrong", "the sign"
            return None if said.idiomatic else ("added", "")
        alike = [one for one in alike if {one.bound, said.bound} != _BOUNDS]
        if not alike:
            return "wrong", "the bound"
        if not said.units or any(one.units & said.units for one in alike):
            return None
        if all(one.units for one in alike):
            return "wrong", "the unit"
        return None if said.units <= _IMPLIED else ("unverified", "the record gives no unit")

    def _fault_of_moment(self, said: Moment) -> tuple[Kind, str] | None:
        """What one date of the record does not give may stand in columns of its own: year[2024], month[May]."""
        known = [{}, *(reading for one in self._moments for reading in one.readings)]
        for reading in said.readings:
            for other in known:
                if all(other[name] == part if name in other else part in self._loose for name, part in reading.items()):
                    return None
        return "wrong" if self._moments else "added", ""


def _figures(fact: Fact, slot_units: frozenset[str]) -> _Figures:
    value = fact.value.replace("_", " ").strip('" ')
    quantities, moments = read(value)
    spans = [one.span for one in moments] + [one.span for one in quantities if _in_digits(one, value)]
    rest = [mark for at, mark in enumerate(value) if not any(start <= at < end for start, end in spans)]
    units = units_in(value) or slot_units  # In '30 x 20 cm' and '£20-25' one unit serves all.
    quantities = [one._replace(units=one.units or units) for one in quantities]
    others = [other for one in quantities for other in _equivalents(one, fact.slot)]
    for found in regex.finditer(r"(?<![\d,.])(\d+),(\d\d?)(?![\d,])", value):  # a decimal comma, or a list
        others.append(Quantity(found.span(), Decimal(f"{found[1]}.{found[2]}"), units))
    return _Figures([*quantities, *others], moments, bool(spans) and not any(map(str.isalpha, rest)))


def _equivalents(quantity: Quantity, slot: str) -> Iterator[Quantity]:
    """share[0.25] is 25%, and revenue_millions[5] is 5 million."""
    if isinstance(quantity.value, Decimal):
        if not quantity.units and 0 < abs(quantity.value) < 1:
            yield quantity._replace(value=100 * quantity.value, units=frozenset("%"))
        for word in SCALES.keys() & {word.removesuffix("s") for word in readable(slot).split()}:
            yield quantity._replace(value=SCALES[word] * quantity.value)


def _slot_units(name: str, schema: Schema) -> frozenset[str]:
    """The unit in a slot's name, or else the one that a model's training texts write beside its values."""
    words = regex.sub(r"(?<= )[cfvl]\)?$", lambda letter: letter[0].upper(), readable(name))
    if (units := units_in(regex.sub(r"^(min|second)\b|\bmin(?= )", "", words))) or slot_key(name) not in schema.slots:
        return units
    usual = [place for place, share in schema.slots[slot_key(name)].neighbours.items() if share >= USUAL]
    beside = [regex.sub(r"^_ \. (?=[cf]$)", "°", place) for place in usual]
    return units_in(" ; ".join(place.replace("_", "") for place in beside if " . " not in place))


def _misdirections(text: str, quantities: list[Quantity]) -> Iterator[Span]:
    """'£5, down from £4' and 'rose from 9 kg to 7 kg' are false of any record. Bare numbers may be years or ranks."""
    quantities = [one for one in quantities if one.units and isinstance(one.value, Decimal)]
    for change in _CHANGE.finditer(text):
        for old in (one for one in quantities if one.span[0] == change.end()):
            after = [one for one in quantities if text[old.span[1] : one.span[0]] == " to "]
            before = [one for one in quantities if text[one.span[1] : change.start()] in (", ", " (")]
            for new in (one for one in after or before if one.units == old.units):
                if Decimal(new.value).compare(Decimal(old.value)) != (1 if change["up"] else -1):
                    yield change.start(), change.end() - 1


def _in_digits(quantity: Quantity, text: str) -> bool:
    return any(map(str.isdecimal, text[slice(*quantity.span)]))


def _outside(quantities: list[Quantity], moments: list[Moment]) -> list[Quantity]:
    taken = {at for moment in moments for at in range(*moment.span)}
    return [one for one in quantities if taken.isdisjoint(range(*one.span))]


def _given(figures: _Figures, quantities: list[Quantity], moments: list[Moment], english: bool) -> bool | None:
    """None if words may give it in a way that is not read here: 'no' for 0, 'a' for 1, 'noon', 'drei', '3 mai 2024'."""
    said = [reading.items() for moment in moments for reading in moment.readings]
    if unsaid := [m for m in figures.moments if not any(one.items() <= other for one in m.readings for other in said)]:
        numbers = {one.value for one in quantities}
        parts = [part for one in unsaid for name, part in one.readings[0].items() if name in ("year", "day")]
        return None if numbers.issuperset(parts) else False
    numbers_wanted = _outside(figures.quantities, figures.moments)
    values = {one.value for one in numbers_wanted}
    given = {value for one in quantities for value in one.among(values)}
    found = {one.span for one in numbers_wanted if one.value in given}
    if found >= {one.span for one in numbers_wanted}:
        return True
    return None if found or all(one.value in range(2 if english else 21) for one in numbers_wanted) else False


def _place(figures: _Figures, quantities: list[Quantity], moments: list[Moment]) -> Span | None:
    """Where the text gives a value that is one figure, and says neither more nor less: 'over 30' is not 30."""
    numbers = _outside(figures.quantities, figures.moments)
    if len({one.span for one in numbers}) + len(figures.moments) != 1:
        return None
    for moment in figures.moments:
        return next((one.span for one in moments if any(same in one.readings for same in moment.readings)), None)
    plain = (one for one in _outside(quantities, moments) if not one.idiomatic)
    return next(
        (one.span for one in plain for own in numbers if (one.value, one.bound) == (own.value, own.bound)), None
    )


def _point_decimals(text: str) -> str:
    """'1.200,5' and '1 200,5' become '1,200.5', in as many characters."""
    text = regex.sub(r"(?<=(?<![\d.,])[1-9]\d{0,2}(?:[.\s]\d{3})*)[.\s](?=\d{3}(?!\d))", ",", text)
    return regex.sub(r"(?<=\d),(?=\d\d?(?!\d))", ".", text)


def _finding(text: str, span: Span, kind: Kind, why: str) -> Unsupported:
    words = text[slice(*span)]
    return Unsupported(*span, words, kind, f"{words} ({why})" if why else "")
