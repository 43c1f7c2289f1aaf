"""Spreadsheets store 4 as 4.0 and dates as 2024-03-05; texts spell them their own way."""

import re
from collections.abc import Sequence
from datetime import date

WHOLE = "whole"
# As in strftime, with {day} and {month} for numbers without a leading zero.
_DATES = [
    *("{day} %B %Y", "%B {day}, %Y", "{day} %b %Y", "%b {day}, %Y", "{day} %B", "%B {day}", "%B %Y"),
    *("%d/%m/%Y", "%m/%d/%Y", "{day}/{month}/%Y", "{month}/{day}/%Y", "%d.%m.%Y", "{day}.{month}.%Y", "%d-%m-%Y"),
]
_ISO_DATE = re.compile(r"\d{4}-\d\d-\d\d(?=(?:[T ]00:00(?::00)?)?$)")


def respell(value: str, spelling: str) -> str:
    """A value that the spelling does not apply to stays as it is."""
    if spelling == WHOLE:
        return re.sub(r"^(-?\d+)\.0$", r"\1", value)
    if spelling and (found := _ISO_DATE.match(value)):
        try:
            day = date.fromisoformat(found[0])
        except ValueError:
            return value
        return day.strftime(spelling.format(day=day.day, month=day.month))
    return value


def learn_spelling(pairs: Sequence[tuple[str, str]]) -> str:
    """The spelling of one slot's values that most of their texts hold, or "" for as they are written."""

    def mentions(spelling: str) -> int:
        return sum(bool(re.search(rf"(?<!\d){re.escape(respell(v, spelling))}(?![.,]?\d)", text)) for v, text in pairs)

    if any(_ISO_DATE.match(value) for value, _ in pairs):
        return max(["", *_DATES], key=mentions)
    return max([WHOLE, ""], key=mentions) if all(re.fullmatch(r"-?\d+(\.0)?", value) for value, _ in pairs) else ""
