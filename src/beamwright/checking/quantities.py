"""Reads the numbers, units, dates and times that a text or a value holds, however they are written."""

import calendar
from collections.abc import Collection, Iterator
from decimal import Decimal
from typing import Literal, NamedTuple

import regex

from beamwright.text.spelling import NUMBER_WORDS
from beamwright.text.tokens import Span

Bound = Literal["", "about", "over", "under"]
LONGEST_NUMBER = 24  # characters. More make an identifier, which arithmetic would round.

# Each line is one unit. A spelling of one letter counts only in the case that it has here.
_CURRENCIES = """
$ us$ usd dollar dollars
£ gbp sterling pound pounds
€ eur euro euros
¥ jpy yen cny rmb yuan
₹ inr rs rupee rupees
₩ krw
₽ rub rouble roubles ruble rubles
chf franc francs
cad c$ ca$
aud a$ au$
"""
_MEASURES = """
% percent pct percentage per_cent
°C °c celsius centigrade C degrees_celsius degrees_c degree_celsius degrees_centigrade degc
°F °f fahrenheit F degrees_fahrenheit degrees_f degree_fahrenheit degf
kelvin kelvins
mm millimetre millimetres millimeter millimeters
cm centimetre centimetres centimeter centimeters
m metre metres meter meters
km kilometre kilometres kilometer kilometers
inch inches ″
ft foot feet
mi mile miles
m² m2 sqm sq_m square_metres square_meters
km² km2 sq_km square_kilometres square_kilometers squarekilometres
ft² sqft sq_ft square_feet
acre acres
ha hectare hectares
mg milligram milligrams
g gram grams
kg kilo kilos kilogram kilograms
tonne tonnes ton tons
oz ounce ounces
lb lbs pound pounds
ml millilitre millilitres milliliter milliliters
l L litre litres liter liters
gal gallon gallons
ms millisecond milliseconds
sec secs second seconds
min mins minute minutes
h hr hrs hour hours
day days
week weeks
month months
year years yr yrs
km/h kmh kph km_per_hour kilometres_per_hour kilometers_per_hour
mph miles_per_hour
m/s metres_per_second meters_per_second
km/s kilometreperseconds kilometres_per_second kilometers_per_second km_per_second
mpg miles_per_gallon
W w watt watts
kw kilowatt kilowatts
kwh kilowatt_hours
V volt volts
hp bhp horsepower
mah
kcal calorie calories
kj kilojoules
hz hertz
mhz megahertz
ghz gigahertz
kb kilobytes
mb megabytes
gb gigabytes
tb terabytes
mp megapixel megapixels
"""


def _table(lines: str) -> dict[str, frozenset[str]]:
    units: dict[str, frozenset[str]] = {}
    for spellings in map(str.split, lines.splitlines()):
        for spelling in spellings:
            key = spelling.replace("_", " ")
            units[key] = units.get(key, frozenset()) | {spellings[0]}
    return units


def _either(spellings: dict) -> str:
    patterns = (regex.escape(one, literal_spaces=True).replace(" ", "[ -]") for one in sorted(spellings, key=len))
    return "|".join(reversed([f"(?-i:{one})" if len(one) == 1 else one for one in patterns]))


UNITS = _table(_CURRENCIES + _MEASURES)
_TENS = "twenty thirty forty fifty sixty seventy eighty ninety"
_ORDINALS = "first second third fourth fifth sixth seventh eighth ninth tenth eleventh twelfth"
_NAMED = {
    **{word: number for number, word in enumerate(NUMBER_WORDS)},
    **{word: 10 * number for number, word in enumerate(_TENS.split(), 2)},
}
_RANKS = {word: number for number, word in enumerate(_ORDINALS.split(), 1)}
SCALES = {"dozen": 12, "hundred": 100, "thousand": 10**3, "million": 10**6, "billion": 10**9, "trillion": 10**12}
_SHORT_SCALES = {"k": 10**3, "m": 10**6, "bn": 10**9, "b": 10**9}
_BOUNDS: dict[str, Bound] = {
    **dict.fromkeys(["about", "around", "approximately", "roughly", "nearly", "almost", "circa", "~"], "about"),
    **dict.fromkeys(["over", "above", "more than", "greater than", "at least", "exceeding", ">"], "over"),
    **dict.fromkeys(["under", "below", "less than", "fewer than", "at most", "up to", "<"], "under"),
}
_SCALE = _either(SCALES)
_NEXT_WORD = rf"(?:[ -]|(?<=hundred|thousand) and )(?:{_SCALE}|(?<=(?:ty|hundred|and|illion).)(?:{_either(_NAMED)}))\b"
_BEFORE = [
    rf"(?<!\w)(?P<bound>{_either(_BOUNDS)}) ?",
    r"(?P<sign>(?<![\p{Latin}\d%)°])[-−–]|\b(?:minus|negative) )",  # A hyphen after a word or a number is no sign.
    rf"(?<!\p{{Latin}})(?P<currency>\p{{Sc}}|{_either(_table(_CURRENCIES))}) ?(?P<sign>[-−])?",
]
_DIGITS = r"(?:\d{1,3}(?:,\d{2,3})*,\d{3}(?!\d)|\d+|(?<![\w.])(?=\.\d))(?:\.\d+)*(?:(?<=\.\d+)e[+-]?\d\d?\b)?"
_ENDING = rf"(?P<ending>st|nd|rd|th|'?s)\b| (?P<scale>{_SCALE})\b|(?P<short>bn|[kmb])\b(?(currency)|(*FAIL))"
_CORES = [
    rf"(?P<digits>{_DIGITS})(?:{_ENDING})?",
    rf"\b(?P<words>(?:{_either(_NAMED)}|a(?= (?:{_SCALE})\b))(?:{_NEXT_WORD})*)\b",
    rf"\b(?P<rank>{_either(_RANKS)})\b",
]
_AFTER = [
    rf"(?P<century>[ -]century)|[ -]?(?P<unit>{_either(UNITS)})(?![\p{{Latin}}\d])| \((?P<unit>{_either(UNITS)})\)",
    r"(?P<sign>(?: degrees)? below zero)",
]
_NUMBER = regex.compile(
    "".join([*(f"(?:{one})?" for one in _BEFORE), f"(?:{'|'.join(_CORES)})", *(f"(?:{one})?" for one in _AFTER)]),
    regex.IGNORECASE,
)
_HAS_NUMBER = regex.compile(rf"(?i)\d|\b(?:{_either({**_NAMED, **_RANKS, **SCALES})})\b")
_UNIT = regex.compile(rf"(?i)(?<![\p{{L}}\d]|per )(?:{_either(UNITS)})(?![\p{{L}}\d])")

MONTHS = {
    name.lower(): at for names in (calendar.month_name, calendar.month_abbr) for at, name in enumerate(names) if at
}
_PARTS = {
    "Y": r"(?P<year>[12]\d{3})",
    "M": r"(?P<month>1[0-2]|0?[1-9])",
    "D": r"(?P<day>3[01]|[12]\d|0?[1-9])(?:st|nd|rd|th)?",
    "N": rf"(?P<month>(?!(?-i:may))(?:{_either(MONTHS)}|sept))\b\.?",
}
_DATES = (
    "Y-M-D",
    "Y/M/D",
    "D[/.-]M[/.-]Y",
    "M[/.-]D[/.-]Y",
    "Y, N D",
    "Y,? N",
    "N (?:the )?D,? Y",
    "D[ -](?:of )?N,?[ -]Y",
)
_DAYS = "N,? (?:of )?Y", "N (?:the )?D", "D (?:of )?N"
_CLOCK = r"(?P<hour>2[0-3]|[01]?\d)(?::(?P<minute>[0-5]\d)(?::[0-5]\d)?|(?:\.(?P<minute>[0-5]\d))?(?= ?[ap]\.?m\b))"
_MOMENTS = [
    regex.compile(rf"(?i)(?<![\d.,:]|\b[^T\W]\w*|\w\w)(?:{pattern})(?!\d|[.,:]\d)")
    for pattern in (
        *(regex.sub("[YMDN]", lambda part: _PARTS[part[0]], form) for form in (*_DATES, *_DAYS)),
        rf"{_CLOCK}(?: ?(?P<half>[ap])\.?m\b)?",
    )
]
_MAY_HOLD_MOMENT = regex.compile(rf"(?i)\d[-/.:]\d+[-/.]\d|\d:\d|\d ?[ap]\.?m\b|\b(?:{_either(MONTHS)}|sept)\b")
_MIDNIGHT = regex.compile(r"(?<=\d{4}-\d\d-\d\d)[T ]00:00(?::00(?:\.0+)?)?Z?|(?<=\d{4}-\d\d-\d\d)T")


class Quantity(NamedTuple):
    span: Span
    value: Decimal | str  # a string for what is no number, such as the version 4.4.2
    units: frozenset[str] = frozenset()  # more than one where a word such as 'pounds' leaves it open
    bound: Bound = ""
    covers: tuple[Decimal, Decimal] | None = None  # the range that 'about 40' or 'the 1990s' stands for
    idiomatic: bool = False  # 'one' and 'first' often count nothing

    def among(self, values: Collection[Decimal | str]) -> list[Decimal | str]:
        """The values that this is a way to write, units apart."""
        equal = [self.value] if self.value in values else []
        if self.covers is None:
            return equal
        low, high = self.covers
        return equal + [value for value in values if isinstance(value, Decimal) and low <= value <= high]


class Moment(NamedTuple):
    """A date or a time of day, whole or in part. 03/05/2024 has two readings, and so has 7:30."""

    span: Span
    readings: tuple[dict[str, int], ...]


def units_in(text: str) -> frozenset[str]:
    return frozenset().union(*(_units(found[0]) for found in _UNIT.finditer(text)))


def read(text: str) -> tuple[list[Quantity], list[Moment]]:
    """The numbers of a date or a time are among the quantities too."""
    if not _HAS_NUMBER.search(text):
        return [], []
    text = _MIDNIGHT.sub(lambda found: " " * len(found[0]), text)
    moments = _moments(text) if _MAY_HOLD_MOMENT.search(text) else []
    return [*map(_quantity, _NUMBER.finditer(text))], moments


def _units(spelling: str | None) -> frozenset[str]:
    if not spelling:
        return frozenset()
    return UNITS.get(spelling) or UNITS.get(spelling.lower().replace("-", " ")) or frozenset([spelling])


def _quantity(found: regex.Match) -> Quantity:
    span, units = found.span(), _units(found["currency"] or found["unit"])
    bound = _BOUNDS.get((found["bound"] or "").lower().replace("-", " "), "")
    if (digits := found["digits"] or "").count(".") > 1 or len(digits) > LONGEST_NUMBER:
        return Quantity(span, digits, units)
    scale = SCALES.get((found["scale"] or "").lower()) or _SHORT_SCALES.get((found["short"] or "").lower(), 1)
    written = Decimal(digits.replace(",", "") or _spelled(found["words"] or found["rank"]))
    value = written * scale * (-1 if found["sign"] else 1)
    # Half a unit of the last digit that counts: 'about 1,200' is from 1,150 to 1,250.
    last = written.as_tuple().exponent or written.normalize().as_tuple().exponent
    rounding = Decimal(10) ** int(last) * scale / 2
    covers = None
    if found["century"]:
        covers = 100 * value - 100, 100 * value
    elif (found["ending"] or "").endswith("s") and digits.endswith("0"):
        covers = value, value + 9
    elif bound == "over":
        covers = value, value + 2 * rounding
    elif bound == "under":
        covers = value - 2 * rounding, value
    elif bound or (scale > 1 and "." in digits):
        covers = value - rounding, value + rounding
    idiomatic = bool(found["rank"]) or (found["words"] or "").lower() == "one"
    return Quantity(span, value, units, bound, covers, idiomatic and not (units and found["words"]))


def _spelled(words: str) -> int:
    total = group = 0
    for word in regex.findall(r"\w+", words.casefold()):
        if word not in SCALES:
            group += _NAMED.get(word) or _RANKS.get(word, 0)
        elif SCALES[word] < SCALES["thousand"]:
            group = (group or 1) * SCALES[word]
        else:
            total, group = total + (group or 1) * SCALES[word], 0
    return total + group


def _moments(text: str) -> list[Moment]:
    """The longest reading of each stretch."""
    readings: dict[Span, list[dict[str, int]]] = {}
    matches = [found for pattern in _MOMENTS for found in pattern.finditer(text)]
    for found in sorted(matches, key=lambda found: -len(found[0])):
        span = found.start(), found.start() + len(found[0].rstrip("."))
        if all(span == other or span[1] <= other[0] or other[1] <= span[0] for other in readings):
            readings.setdefault(span, []).extend(_readings(found.groupdict()))
    return [Moment(span, tuple(own)) for span, own in readings.items()]


def _readings(parts: dict[str, str | None]) -> Iterator[dict[str, int]]:
    if not (hour := parts.get("hour")):
        yield {name: MONTHS.get(part.casefold()[:3]) or int(part) for name, part in parts.items() if part}
        return
    if half := parts["half"]:
        hours = [int(hour) % 12 + 12 * (half.lower() == "p")]
    else:
        hours = [int(hour)] if hour[0] == "0" or int(hour) > 12 else [int(hour), (int(hour) + 12) % 24]
    yield from ({"hour": one, "minute": int(parts["minute"] or 0)} for one in hours)
