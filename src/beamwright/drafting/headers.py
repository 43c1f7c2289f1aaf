"""Reading a column's header: `body_mass_g` is the body mass, in grams."""

from typing import NamedTuple

import regex

from beamwright.drafting.english import is_english, is_plural, word_set

_CURRENCY_SIGNS = {"usd": "$", "gbp": "£", "eur": "€", "inr": "₹", "$": "$", "£": "£", "€": "€", "₹": "₹", "¥": "¥"}
_SYMBOLS = word_set("""mm cm km kg mg lb lbs oz ml cc mph kph km/h m/s rpm hp bhp kW kWh MW MWh GWh mAh Wh Hz kHz MHz
    GHz KB MB GB TB Mbps kcal kJ hPa kPa psi mmHg bpm dB ppm ppb Nm mg/dL mg/L g/km km² m² CHF JPY CAD AUD CNY SEK""")
_NAMES = word_set("""seconds minutes hours days weeks months years metres meters kilometres kilometers miles feet inches
    grams kilograms tonnes tons litres liters acres hectares knots watts volts dollars euros pounds degrees""")
UNITS = {unit.lower(): unit for unit in _SYMBOLS | _NAMES} | {
    **dict.fromkeys(["%", "pct", "percent", "perc"], "%"),
    **dict.fromkeys(["°c", "degc", "deg c", "celsius"], "°C"),
    **dict.fromkeys(["°f", "degf", "deg f", "fahrenheit"], "°F"),
    **dict.fromkeys(["kmh", "km h", "kmph"], "km/h"),
    **dict.fromkeys(["sqft", "sq ft", "ft2"], "sq ft"),
    **dict.fromkeys(["sqm", "sq m", "m2"], "m²"),
    **dict.fromkeys(["sqkm", "sq km", "km2"], "km²"),
    **{"m s": "m/s", "mg dl": "mg/dL", "mg l": "mg/L", "g km": "g/km", "m3": "m³", "kgs": "kg"},
    **{"mins": "minutes", "hrs": "hours", "sec": "seconds", "secs": "seconds", "yrs": "years"},
}
_TIMES = word_set("time duration runtime delay wait life latency")
_LENGTHS = word_set("length width height depth elevation altitude distance diameter radius span wingspan drop")
_WEIGHTS = word_set("mass weight payload protein fat sugar sugars fibre fiber carbs carbohydrates salt")
_TEMPERATURES = word_set("temp temperature point")
# Short units that could mean something else count only beside a word for what they measure.
_UNITS_IN_CONTEXT = {
    "m": ("m", _LENGTHS),
    "ft": ("ft", _LENGTHS),
    "in": ("inches", _LENGTHS | {"size", "screen", "display"}),
    "mi": ("miles", _LENGTHS),
    "min": ("minutes", _TIMES),
    "h": ("hours", _TIMES),
    "s": ("seconds", _TIMES),
    "ms": ("ms", _TIMES),
    "g": ("g", _WEIGHTS),
    "t": ("tonnes", _WEIGHTS),
    "c": ("°C", _TEMPERATURES),
    "f": ("°F", _TEMPERATURES),
    "k": ("K", _TEMPERATURES),
    "w": ("W", word_set("power wattage output")),
    "v": ("V", word_set("voltage")),
    "l": ("litres", word_set("volume capacity displacement")),
    "ha": ("hectares", word_set("area size")),
}
_MEASURES = _TIMES | _LENGTHS | _WEIGHTS | word_set("age experience tenure warranty term period area size power speed")
_RATES = word_set("price cost rent fee density population")  # `price_kg` is a price for each kilogram.
_SCALES = ("thousand", "million", "billion")

_ABBREVIATIONS = {"avg": "average", "qty": "quantity", "amt": "amount", "dept": "department", "num": "number"}
_ABBREVIATIONS |= {"lat": "latitude", "lon": "longitude", "lng": "longitude", "dob": "date of birth", "yr": "year"}
_ABBREVIATIONS |= {"precip": "precipitation", "pct": "percentage", "%": "percentage", "max": "maximum", "#": "number"}
_ACRONYMS = word_set("GDP BMI RAM CPU GPU GPA pH CO2 CEO GPS USB HDMI NFC ABV IBU IQ ID IMDb TV UV MPG ISBN WiFi")
_CASED = {word.lower(): word for word in _ACRONYMS}
_QUALIFIERS = ("maximum", "minimum", "average", "mean", "median", "total")
_WORD = regex.compile(
    r"""(?x) (?i:wi-?fi) | \L<whole>(?!\p{Ll}) | [%\#\p{Sc}&+/=≥≤] | \d+(?:[.-]\d+)*(?:\p{Lu}(?!\p{L})|\p{Ll}*)
    | (?: \p{Lu}{2,}s?(?!\p{Ll}) | \p{Lu}?[\p{Ll}\p{Lo}\p{M}'’]+ | \p{Lu} ) (?:\d+(?:\.\d+)?|[²³])?""",
    whole=[word for word in _SYMBOLS | _ACRONYMS if not (word.islower() or word.isupper())],  # 'mAh' is no camel case.
)
_BRACKETED = regex.compile(r"\s*[(\[](?:in )?([^()\[\]]+)[)\]]\s*$")
_COMPOUND_UNIT = regex.compile(r"[\p{L}°]{1,4}(?:[²³]|/\p{L}{1,4}[²³23]?)")  # one that no list has, such as µg/m³


class Header(NamedTuple):
    words: tuple[str, ...]
    before: str = ""  # what is written before a number, and after it
    after: str = ""


def read_header(name: str, numeric: bool) -> Header:
    """Only a column of bare numbers has a unit. One that is in doubt stays among the words."""
    words = _words(name)
    if not numeric:
        return Header(_label(words) or (name.strip(),))
    if (bracket := _BRACKETED.search(name)) and (rest := _words(name[: bracket.start()])):
        own = (
            bracket[1]
            if bracket[1] in ("g", "ft", "ms", "ha", "W", "V") or _COMPOUND_UNIT.fullmatch(bracket[1])
            else None
        )
        if unit := _unit(bracket[1], rest) or own:
            return _with_unit(rest, unit)
    if len(words) > 1 and (scale := words[-1].removesuffix("s")) in _SCALES and not _is_divisor(words[:-1]):
        unscaled = read_header(" ".join(words[:-1]).removesuffix(" in"), numeric)
        return unscaled._replace(after=f" {scale}{unscaled.after}")
    for size in (3, 2, 1):
        rest = words[:-size]
        if rest and (unit := _unit(" ".join(words[-size:]).replace(" / ", "/"), rest)):
            if rest[-1] == "in" and len(rest) > 1:
                return _with_unit(rest[:-1], unit)
            if _is_divisor(rest) or not _measures(unit, rest):
                break
            return _with_unit(rest, unit)
    if words[-1:] == ["temp"] or (words[:1] == ["temp"] and not is_plural(words[-1])):  # Not in `temp_workers`.
        words[words.index("temp")] = "temperature"
    return Header(_label(words) or (name.strip(),))


def _words(name: str) -> list[str]:
    def cased(word: str) -> str:
        is_acronym = word.isupper() and len(word) > 1 and not is_english(word) and word.lower() not in _ABBREVIATIONS
        return _CASED.get(word.lower().replace("-", ""), word if is_acronym else word.lower())

    return [cased(word) for word in _WORD.findall(name)]


def _unit(text: str, words: list[str]) -> str | None:
    text = text.lower()
    unit, measures = _UNITS_IN_CONTEXT.get(text, (None, frozenset()))
    return unit if measures.intersection(words) else _CURRENCY_SIGNS.get(text) or UNITS.get(text)


def _is_divisor(before: list[str]) -> bool:
    """Whether a unit after these words is not the value's own: `cases_per_million`, `shops_within_5_km`."""
    return before[-1] in ("per", "/") or (before[-1].isdecimal() and len(before[-1]) != len("2024"))


def _measures(unit: str, words: list[str]) -> bool:
    """In `sick_days` the last word is what is counted, and no unit of the words before it."""
    if unit in ("%", "dollars", "euros", *_CURRENCY_SIGNS.values()) or regex.fullmatch("[A-Z]{3}", unit):
        return True
    return _RATES.isdisjoint(words) and (unit not in _NAMES or not _MEASURES.isdisjoint(words))


def _with_unit(words: list[str], unit: str) -> Header:
    label = read_header(" ".join(words), numeric="temp" in words).words
    if unit in _CURRENCY_SIGNS.values():
        return Header(label, before=unit)
    return Header(label, after=unit if unit[0] in "%°" else f" {unit}")


def _label(words: list[str]) -> tuple[str, ...]:
    """Abbreviations written out, in the order of speech: `speed_max` is the maximum speed."""
    spelled = _ABBREVIATIONS | ({"min": "minimum"} if len(words) > 1 else {})
    spelled |= {"/": "per"} if words[-2:-1] == ["/"] and words[-1].lower() in UNITS else {}
    words = " ".join(spelled.get(word, word) for word in words).split()
    if len(words) > 1 and words[-1] in _QUALIFIERS:
        return words[-1], *words[:-1]
    if words[:2] in (["number", "of"], ["no", "of"]) and words[2:] and is_plural(words[-1]):
        return tuple(words[2:])
    if words[1:] and words[0] in ("number", "n") and is_plural(words[-1]):
        return tuple(words[1:])
    return tuple(words[:-1] if words[1:] and words[-1] == "count" and is_plural(words[-2]) else words)
