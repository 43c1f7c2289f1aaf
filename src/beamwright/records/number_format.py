"""A workbook's number as its cell shows it: 007, 19.90, 15%, £1,200.00."""

import re
from decimal import ROUND_HALF_UP, Context, Decimal

from beamwright.records.cells import cell_text

_TOKEN = re.compile(r'"([^"]*)"|\\(.)|\[\$([^]-]*)[^]]*\]|\[[^]]*\]|[_*].|(General)|([0#][0#,]*(?:\.[0#]+)?)|(.)')
_ROUNDING = Context(prec=400, rounding=ROUND_HALF_UP)


def shown(number: float, number_format: str | None) -> float | str:
    """The text that the format gives, or the number itself where the format adds nothing or is not understood."""
    if number_format in (None, "General"):
        return number
    parts: list[tuple[bool, str]] = []  # Whether it stands for digits, and its text.
    value = abs(Decimal(cell_text(number)))
    for token in _TOKEN.finditer(number_format.split(";")[0]):
        quoted, escaped, currency, general, digits, other = token.groups()
        if (other and other in "?/Ee@.") or token[0].startswith(("[<", "[>", "[=")) or (digits or "").endswith(","):
            return number  # Fractions, exponents, conditions and scaling.
        value *= 100 if other == "%" else 1
        parts.append((bool(general or digits), general or digits or quoted or escaped or currency or other or ""))
    patterns = [text for is_digits, text in parts if is_digits]
    if len(patterns) == 1:
        filled = [_digits(value, patterns[0])]
    elif patterns and set("".join(patterns)) <= {"0", "#"} and value == int(value):
        filled = _digit_groups(int(value), patterns)
    else:
        return number
    text = "".join(filled.pop(0) if is_digits else text for is_digits, text in parts).strip()
    text = "-" + text if number < 0 else text
    return number if text == cell_text(number) else text


def _digits(value: Decimal, pattern: str) -> str:
    if pattern == "General":
        return cell_text(float(value))
    whole_pattern, _, fraction_pattern = pattern.partition(".")
    rounded = value.quantize(Decimal(1).scaleb(-min(len(fraction_pattern), 30)), context=_ROUNDING)
    whole, _, fraction = format(rounded, ",f" if "," in pattern else "f").partition(".")
    fraction = fraction.rstrip("0").ljust(fraction_pattern.count("0"), "0")
    return whole.zfill(whole_pattern.count("0")) + ("." + fraction if fraction else "")


def _digit_groups(value: int, patterns: list[str]) -> list[str]:
    """Fill a template such as 000-0000 from the right."""
    groups = []
    for pattern in reversed(patterns[1:]):
        value, group = divmod(value, 10 ** len(pattern))
        groups.append(str(group).zfill(len(pattern)))
    return [str(value or "").zfill(patterns[0].count("0")), *reversed(groups)]
