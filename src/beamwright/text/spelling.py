"""Spreadsheets store 450000, 4.0 and 2024-03-05; texts spell them their own way."""

import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from datetime import date
from decimal import ROUND_HALF_UP, Decimal
from functools import lru_cache
from itertools import product

NUMBER = re.compile(r"-?(?:0|[1-9]\d{0,24})(?:\.\d{1,20})?", re.ASCII)
NUMBER_WORDS = tuple(
    "zero one two three four five six seven eight nine ten eleven twelve thirteen fourteen fifteen sixteen "  # noqa: SIM905
    "seventeen eighteen nineteen twenty".split()
)
_YEAR_FIRST = re.compile(r"(\d{4})([-/.])(\d\d?)\2(\d\d?)(?:[T ]00:00(?::00)?)?")
_YEAR_LAST = re.compile(r"(\d\d?)([-/.])(\d\d?)\2(\d{4})")
_TIME = re.compile(r"(?:(\S+)[T ])?(\d\d?):(\d\d)(?::(\d\d))?")
_AMOUNT = re.compile(r"([-−+]?)[£$€¥₹]?(\d[\d.,' \u00a0\u202f]*?) ?[%£$€]?")
# Babel's patterns. 'o' is ours, for the day as an English ordinal.
_DATES = (
    *("long", "medium", "full", "d MMMM y", "MMMM d, y", "d MMM y", "MMM d, y", "o MMMM y", "MMMM o, y"),
    *("EEEE d MMMM y", "d MMMM", "MMMM d", "o MMMM", "MMMM o", "d 'de' MMMM", "d. MMMM", "MMMM y", "y-MM-dd"),
    *("dd/MM/y", "MM/dd/y", "d/M/y", "M/d/y", "dd.MM.y", "d.M.y", "dd-MM-y", "y"),
    *("EEEE d MMMM", "EEEE, d MMMM", "EEEE, MMMM d", "EEEE o MMMM", "EEEE, MMMM o", "EEEE o MMMM y", "EEEE, d. MMMM"),
    *("EEEE d 'de' MMMM", "EEE d MMM", "d MMM", "MMM d", "EEEE", "MMMM"),
)
# How 13:30 is written. What is in brackets is left out on the hour.
_TIMES = (
    *(f"1{minutes}{half}" for minutes in ("[:30]", ":30", "[.30]", ".30") for half in ("pm", " pm", " p.m.", " PM")),
    *("13:30", "13.30", "13h30", "13h[30]", "13 h[ 30]", "13[:30]"),
)
_SEPARATORS = (("", "."), (",", "."), ("", ","), *((group, ",") for group in ". \u00a0\u202f"), ("'", "."))


@dataclass(frozen=True)
class Spelling:
    """How texts write one column's values. A value that it does not apply to stays as it is."""

    group: str = ""  # between thousands
    point: str = "."
    decimals: int | None = None  # at least so many, and no more zeros; None for as many as the cell has
    rounds: bool = False  # to `decimals`
    percent: bool = False  # 0.15 is said as 15
    in_words: int = 0  # whole numbers below this are said in English words
    date: str = ""  # a pattern of Babel's
    time: str = ""  # how 13:30 is written
    locale: str = "en"
    month_first: bool | None = None  # in cells such as 03/04/2024; None where training could not tell
    lower: bool = False  # 'Blue' is said as 'blue'


@lru_cache(maxsize=1 << 14)
def respell(value: str, spelling: Spelling) -> str:
    if NUMBER.fullmatch(value):
        return _number(value, spelling)
    if spelling.date and (day := as_date(value, spelling.month_first)):
        from babel.dates import format_date  # Most tables have no dates, and it is slow to import.

        return format_date(day, re.sub(r"\bo\b", f"d'{ordinal_suffix(day.day)}'", spelling.date), spelling.locale)
    if spelling.time and (time := _TIME.fullmatch(value)) and not time[1] and int(time[2]) < 24:
        return _time(int(time[2]), time[3], spelling.time)
    return value.lower() if spelling.lower and (value.istitle() or value[1:].islower()) else value


def _number(value: str, spelling: Spelling) -> str:
    if spelling.percent:
        value = f"{Decimal(value).scaleb(2):f}"
    if spelling.rounds and len(value) < 20:
        value = f"{Decimal(value).quantize(Decimal(1).scaleb(-(spelling.decimals or 0)), ROUND_HALF_UP):f}"
    whole, _, fraction = value.partition(".")
    if spelling.decimals is not None:
        fraction = fraction.rstrip("0").ljust(spelling.decimals, "0")
    if spelling.in_words and not fraction and whole[0] != "-" and int(whole) < spelling.in_words:
        return NUMBER_WORDS[int(whole)]
    if spelling.group and len(whole) > 3:
        whole = f"{int(whole):,}".replace(",", spelling.group)
    return whole + spelling.point + fraction if fraction else whole


def _time(hour: int, minutes: str, example: str) -> str:
    example = re.sub(r"\[(.*?)\]", "" if minutes == "00" else r"\1", example)
    parts = {"13": str(hour), "1": str(hour % 12 or 12), "30": minutes} | ({"p": "a", "P": "A"} if hour < 12 else {})
    return re.sub(r"13|30|1|[pP](?=\.?[mM])", lambda part: parts.get(part[0], part[0]), example)


def ordinal_suffix(number: int) -> str:
    return "th" if number % 100 in (11, 12, 13) else {1: "st", 2: "nd", 3: "rd"}.get(number % 10, "th")


def as_date(value: str, month_first: bool | None = None) -> date | None:
    """None also for 03/04/2024, unless the order is given."""
    with suppress(ValueError):
        if found := _YEAR_FIRST.fullmatch(value):
            return date(int(found[1]), int(found[3]), int(found[4]))
        if found := _YEAR_LAST.fullmatch(value):
            first, second = int(found[1]), int(found[3])
            if first > 12 or first == second or found[2] == "." or (month_first is False and second <= 12):
                return date(int(found[4]), second, first)
            if second > 12 or month_first:
                return date(int(found[4]), first, second)
    return None


@lru_cache(maxsize=1 << 14)
def quantity(value: str) -> float | None:
    """A number, an amount of money, a date or a time, as something to compare. Dates and times count days."""
    if NUMBER.fullmatch(value):
        return float(value)
    if day := as_date(value):
        return float(day.toordinal())
    if (time := _TIME.fullmatch(value.upper())) and (day := as_date(time[1]) if time[1] else date.min):
        return day.toordinal() + (int(time[2]) * 3600 + int(time[3]) * 60 + int(time[4] or 0)) / 86400
    if amount := _AMOUNT.fullmatch(value):
        digits = re.sub(r"[' \u00a0\u202f]|,(?=\d{3}(?!\d))|\.(?=\d{3}[.,])", "", amount[2]).replace(",", ".")
        with suppress(ValueError):
            return -float(digits) if amount[1] in ("-", "−") else float(digits)
    return None


def learn_spelling(pairs: Sequence[tuple[str, str]], locale: str = "") -> Spelling:
    """The spelling of one column's values that most of their texts hold. The plainest wins a tie."""

    def mentions(spelling: Spelling) -> int:
        return sum(_holds(text, respell(value, spelling)) for value, text in pairs)

    def fullest(spellings: Sequence[Spelling]) -> Spelling:
        """'Monday 5 May' also holds '5 May', which would leave the weekday to chance."""
        counts = {one: mentions(one) for one in spellings}
        best = max(counts, key=counts.__getitem__)
        likely = [one for one in spellings if counts[one] > 0.9 * counts[best]] or [best]
        return max(
            likely, key=lambda one: sum(len(own) for value, text in pairs if (own := respell(value, one)) in text)
        )

    plain = Spelling(locale=locale or "en")
    orders = [plain, replace(plain, month_first=False), replace(plain, month_first=True)]
    values = [value for value, _ in pairs]
    most = max(sum(bool(as_date(value, order.month_first)) for value in values) for order in orders)
    if most > len(values) / 2:
        # An order is known only if no other reads as many cells, or if the texts spell the month.
        orders = [one for one in orders if sum(_reads(value, one.month_first) for value in values) == most]
        spelled = [replace(order, date=pattern) for order in orders for pattern in _DATES]
        return fullest([orders[0] if len(orders) == 1 else plain, *spelled])
    if sum(bool(_TIME.fullmatch(value)) for value in values) > len(values) / 2:
        return fullest([plain, *(replace(plain, time=example) for example in _TIMES)])
    if any(map(NUMBER.fullmatch, values)):
        best = max(_number_spellings(plain, values), key=mentions)
        return best if mentions(best) > 0.4 * len(pairs) else replace(plain, decimals=0)
    lowered = replace(plain, lower=True)
    return lowered if mentions(lowered) > mentions(plain) else plain


def _reads(value: str, month_first: bool | None) -> bool:
    """Whether a cell is a date in this order."""
    day, found = as_date(value, month_first), _YEAR_LAST.fullmatch(value)
    return bool(day and (not found or month_first is None or int(found[1]) == (day.month if month_first else day.day)))


def _number_spellings(plain: Spelling, values: Sequence[str]) -> Iterator[Spelling]:
    fractions = any("." in value for value in values)
    lengths = (None, 0, 1, 2) if any(re.search(r"\.\d*[1-9]", value) for value in values) else (0, None, 1, 2)
    if {len(value.partition(".")[2]) for value in values} == {2}:
        lengths = (2, None, 0, 1)  # Then a cell of 9.7 stands for 9.70.
    for percent, rounds, (group, point), decimals in product(
        (False, True)[: 1 + fractions], (False, True)[: 1 + fractions], _SEPARATORS, lengths
    ):
        if decimals is not None or not rounds:
            yield replace(plain, group=group, point=point, decimals=decimals, rounds=rounds, percent=percent)
    yield from (replace(plain, decimals=0, in_words=below) for below in (10, 11, 13, 21))


def _holds(text: str, spelled: str) -> bool:
    """Whether the text has these characters, and not as part of a longer number. A sign may stand apart."""
    start = text.find(spelled := spelled.removeprefix("-"))
    while start >= 0:
        before, after = text[max(start - 2, 0) : start], text[start + len(spelled) : start + len(spelled) + 2]
        if not (re.search(r"\d[.,]?$", before) or re.match(r"[.,]?\d", after)):
            return True
        start = text.find(spelled, start + 1)
    return False
