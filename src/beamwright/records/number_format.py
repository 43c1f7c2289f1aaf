"""A workbook's number as its cell shows it: 007, 19.90, 15%, £1,200.00. The rules are ECMA-376's, part 1, 18.8.31.

A text needs a number that cannot be misread, so there are departures: a negative number has a minus unless the format
says it in other words, zero has a digit, and .5 is 0.5.
"""

import operator
import re
from dataclasses import dataclass
from decimal import ROUND_HALF_UP, Context, Decimal
from functools import lru_cache
from typing import Literal

from beamwright.records.cells import cell_text

_TOKEN = re.compile(
    r"""
    "(?P<quoted>[^"]*)" | \\(?P<escaped>.) | \[\$(?P<currency>[^]-]*)[^]]*\]
    | \[(?P<comparison><[=>]?|>=?|=)\s*(?P<bound>[-+]?\d*\.?\d+)\]
    | \[[^]]*\] | [_*].  # Colours, and padding.
    | (?P<general>(?i:General)) | (?P<digit>[0#?]) | (?P<other>.)
    """,
    re.VERBOSE | re.DOTALL,
)
_COMPARISONS = {
    "<": operator.lt,
    "<=": operator.le,
    ">": operator.gt,
    ">=": operator.ge,
    "=": operator.eq,
    "<>": operator.ne,
}
_ROUNDING = Context(prec=1000, rounding=ROUND_HALF_UP)
_LONGEST_FORMAT = 255  # Excel's own limit.


@dataclass(frozen=True)
class _Token:
    kind: Literal["literal", "digit", "general", "symbol"]  # A symbol is an unquoted character, which may mean more.
    text: str


@dataclass(frozen=True)
class _Section:
    """The part of a format between semicolons, and the condition under which it holds."""

    tokens: tuple[_Token, ...]
    comparison: str | None = None
    bound: float = 0

    def is_for_negatives(self) -> bool:
        return (self.comparison == "<" and self.bound <= 0) or (self.comparison in ("<=", "=") and self.bound < 0)

    def words(self) -> set[str]:
        """What it says beside the number, less the parentheses that accountants use for a minus."""
        text = "".join(token.text if token.kind in ("literal", "symbol") else " " for token in self.tokens)
        return set(re.findall(r"\w+|[^\s().,]", text))


def shown(number: float, number_format: str | None) -> float | str:
    """The text that the format gives, or the number itself where the format adds nothing or shows no plain decimal."""
    if number_format in (None, "General") or len(number_format) > _LONGEST_FORMAT:
        return number
    sections, size = _sections(number_format), abs(Decimal(cell_text(number)))
    if not size.is_finite():
        return number
    section = _section_for(number, sections)
    if not section.tokens or (number == 0 and section.words() & set("-–—")):  # Hidden, or a dash for zero.
        section = sections[0]
    text = _filled(section, size)
    if text is None or not any(map(str.isalnum, text)):
        return number
    says_sign = section.is_for_negatives() and section.words() - _section_for(-number, sections).words()
    if number < 0 and not says_sign and any(token.kind in ("digit", "general") for token in section.tokens):
        text = re.sub(r"[()]", "", text).strip() if section.is_for_negatives() else text
        text = "-" + text if re.search("[1-9]", text) else text
    return number if text == cell_text(number) else text


@lru_cache(maxsize=256)
def _sections(number_format: str) -> list[_Section]:
    """The sections for numbers, with the conditions that their order implies: positive, negative, zero."""
    tokens: list[list[_Token]] = [[]]
    conditions: dict[int, tuple[str, float]] = {}
    for match in _TOKEN.finditer(number_format):
        if match["other"] == ";":
            tokens.append([])
        elif match["comparison"]:
            conditions[len(tokens) - 1] = match["comparison"], float(match["bound"])
        elif match["general"] or match["digit"]:
            tokens[-1].append(_Token("general" if match["general"] else "digit", match[0]))
        elif match["other"]:
            tokens[-1].append(_Token("symbol", match["other"]))
        elif literal := match["quoted"] or match["escaped"] or match["currency"]:
            tokens[-1].append(_Token("literal", literal))
    if len(tokens) > 1 and _Token("symbol", "@") in tokens[-1]:  # The last section is for text.
        tokens.pop()
    if len(tokens) > 2:
        conditions = {0: (">", 0), 1: ("<", 0)} | conditions
    elif len(tokens) == 2 and not conditions:
        conditions = {0: (">=", 0), 1: ("<", 0)}
    return [_Section(tuple(own), *conditions.get(at, (None, 0))) for at, own in enumerate(tokens[:3])]


def _section_for(number: float, sections: list[_Section]) -> _Section:
    holding = (s for s in sections if s.comparison is None or _COMPARISONS[s.comparison](number, s.bound))
    return next(holding, _Section((_Token("general", "General"),)))


def _filled(section: _Section, size: Decimal) -> str | None:
    """The section with digits in its places. None for exponents, fractions, and thousands that nothing names."""
    tokens = section.tokens
    symbols = [token.text for token in tokens if token.kind == "symbol"]
    places = [at for at, token in enumerate(tokens) if token.kind == "digit"]
    if "@" in symbols or (places and set(symbols) & set("/Ee")):
        return None
    texts = [token.text for token in tokens]
    size = size.scaleb(2 * symbols.count("%"))
    if not places:
        general = cell_text(float(size))
        return " ".join("".join(general if token.kind == "general" else token.text for token in tokens).split())

    point = next((at for at, token in enumerate(tokens) if token == _Token("symbol", ".")), len(tokens))
    whole_places, fraction_places = [at for at in places if at < point], [at for at in places if at > point]
    commas = [at for at, token in enumerate(tokens) if token == _Token("symbol", ",") and at > places[0]]
    grouping = [at for at in commas if whole_places and at < whole_places[-1]]
    # Each comma that directly follows the digits divides by a thousand.
    scaling = [at for at in commas if at not in grouping and "".join(texts[:at]).rstrip(",").endswith((*"0#?.",))]
    if scaling and not any(character.isalpha() for word in section.words() for character in word):
        return None
    size = size.scaleb(-3 * len(scaling)).quantize(Decimal(1).scaleb(-len(fraction_places)), context=_ROUNDING)
    whole, _, fraction = format(size, "f").partition(".")

    for at in (*grouping, *scaling):
        texts[at] = ""
    fraction = fraction.rstrip("0")
    for position, at in enumerate(fraction_places):
        texts[at] = fraction[position : position + 1] or ("0" if texts[at] == "0" else "")
    if point < len(tokens) and not any(texts[at] for at in fraction_places):
        texts[point] = ""
    if whole_places:
        digits = _whole_digits(whole, [tokens[at].text for at in whole_places], bool(grouping))
        for at, own in zip(whole_places, digits, strict=True):
            texts[at] = own
    else:
        texts[point] = whole + texts[point]
    return " ".join("".join(texts).split())


def _whole_digits(whole: str, placeholders: list[str], grouped: bool) -> list[str]:
    """What stands in each placeholder. They fill from the right, and the first takes all the digits that are left."""
    padding = ["0" if placeholder == "0" else "" for placeholder in placeholders[: -len(whole)]]
    digits = [*padding, *whole]
    if grouped:
        filled = [at for at, digit in enumerate(digits) if digit]
        for at in filled[-4::-3]:
            digits[at] += ","
    surplus = len(digits) - len(placeholders) + 1
    return ["".join(digits[:surplus]), *digits[surplus:]]
