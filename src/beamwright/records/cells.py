"""What a cell says, whatever type its file or data frame gave it."""

import ast
import json
import math
import re
import warnings
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from datetime import date, datetime, time, timedelta
from decimal import Decimal
from functools import partial
from typing import Any

from beamwright.errors import InputError
from beamwright.limits import MAX_CELL_CHARACTERS, MAX_NESTING

_SPREADSHEET_ERRORS = frozenset({"#N/A", "#DIV/0!", "#NAME?", "#NULL!", "#NUM!", "#REF!", "#VALUE!"})
# Terminal colour codes, control characters other than tabs and line breaks, and halves of a cut emoji.
_DEBRIS = re.compile(r"\x1b\[[0-9;]*+m|[\x00-\x08\x0e-\x1f\x7f\ud800-\udfff]")
# A number with at most a currency before it and a unit after it: -£1,200.50, (40), 1 200,5 kr.
_AMOUNT = re.compile(r"([^\w']{0,4})(\d(?:[\d.,\s']{0,30}\d)?)\s?[^\d\s]{0,3}")
_GROUPED_BY_COMMAS = re.compile(r"\d{1,3}(?:,\d{2,3})*,\d{3}(?:\.\d+)?")
_GROUPED_BY_POINTS = re.compile(r"\d{1,3}(?:\.\d{3})+(?:,\d+|\.\d{3})")
_MONEY_PLACES = 2


@dataclass(frozen=True, slots=True)
class Formatted:
    """A workbook's number or time with a format. What it shows is spoken; its value and format are carried."""

    value: Any
    number_format: str
    shown: Any

    def __str__(self) -> str:
        return cell_text(self.shown)


def tidy(text: str) -> str:
    """The text without the space around it or anything that is not text."""
    return _DEBRIS.sub("", text).strip()


def plain(cell: Any) -> Any:
    """The cell in Python's own types, with None for every kind of missing value."""
    if cell is None or type(cell) is str:
        return cell
    if type(cell) is Formatted:
        return cell.shown
    if type(cell).__name__ in ("NAType", "NaTType"):
        return None
    kind = getattr(getattr(cell, "dtype", None), "kind", None)
    if kind in ("M", "m"):
        cell = cell.astype(f"{kind}8[us]")  # Finer NumPy times would turn into integers.
    if kind == "f":  # Widening a float32 would add digits that nobody wrote.
        cell = list(map(plain, cell)) if cell.ndim else float(str(cell))
    elif hasattr(cell, "tolist"):
        cell = cell.tolist()
    if isinstance(cell, float | Decimal) and math.isnan(cell):
        return None
    if isinstance(cell, set | frozenset):
        return sorted(cell, key=str)
    return list(cell) if isinstance(cell, tuple) else cell


def cell_text(cell: Any) -> str:
    """One plain value as a person would write it. A missing one is the empty text."""
    match cell:
        case str():
            return cell
        case None:
            return ""
        case bool():
            return "yes" if cell else "no"
        case float() if cell.is_integer():
            return format(Decimal(repr(cell)).to_integral(), "f")
        case float():
            return format(Decimal(f"{cell:.15g}"), "f")  # Spreadsheets show 15 digits: 0.1 + 0.2 is 0.3.
        case Decimal() if cell.is_finite() and (not cell or abs(cell.adjusted()) < 100):
            # Zeros belong to a price such as 19.90. More of them only fill a database's column.
            whole, _, fraction = format(cell, "f").partition(".")
            return f"{whole}.{fraction.rstrip('0') if len(fraction) > _MONEY_PLACES else fraction}".rstrip(".")
        case bytes():  # Some programs store text so. Other bytes, such as a picture's, say nothing.
            text = cell.decode(errors="surrogateescape")
            return "" if _DEBRIS.search(text) else text
        case timedelta():
            hours, rest = divmod(abs(cell), timedelta(hours=1))
            return f"{'-' * (cell < timedelta())}{hours}:{(datetime.min + rest).time().isoformat()[3:]}"
        case datetime():
            return cell.date().isoformat() if cell.time() == time() else cell.isoformat(" ")
        case date() | time():
            return cell.isoformat()
    return str(cell)


def is_empty(cell: Any) -> bool:
    cell = plain(cell)
    return cell is None or (isinstance(cell, str) and not cell.strip())


def filled_count(row: Sequence[Any]) -> int:
    return sum(not is_empty(cell) for cell in row)


def filled_extent(row: Sequence[Any]) -> int:
    """How many cells there are up to the last one that is filled."""
    return next((at for at in range(len(row), 0, -1) if not is_empty(row[at - 1])), 0)


def amount(cell: Any) -> float | None:
    """The number in a cell of a grid, for judging the table's layout. It is never spoken."""
    value = cell.value if isinstance(cell, Formatted) else cell
    if type(value) in (int, float):
        return float(value)
    if not isinstance(value, str) or not (match := _AMOUNT.fullmatch(value.strip())):
        return None
    digits = re.sub(r"[\s']", "", match[2])
    if _GROUPED_BY_COMMAS.fullmatch(digits):
        digits = digits.replace(",", "")
    elif _GROUPED_BY_POINTS.fullmatch(digits):
        digits = digits.replace(".", "")
    try:
        return float(digits.replace(",", ".")) * (-1 if set(match[1]) & set("-−(") else 1)
    except ValueError:
        return None


def unpacked(cell: Any) -> Any:
    """The plain cell, or the list or object that its text spells in JSON or in Python."""
    cell = plain(cell)
    if not isinstance(cell, str):
        return cell
    if len(cell) > MAX_CELL_CHARACTERS:
        raise InputError(f"a cell may have {MAX_CELL_CHARACTERS:,} characters; one has {len(cell):,}")
    text = cell.strip()
    if text[:1] + text[-1:] not in ("[]", "{}"):
        return cell
    for decode in (partial(json.loads, parse_float=str), _python_literal):
        try:
            decoded = decode(text)
        except ValueError, SyntaxError, TypeError, RecursionError, MemoryError:
            continue
        if isinstance(decoded, dict) or (isinstance(decoded, list) and ... not in decoded):
            return decoded
    return cell


def named_values(name: str, cell: Any, depth: int = 0) -> Iterator[tuple[str, str]]:
    """A cell's non-empty values: a list repeats the name, and an object extends it (`size.width`)."""
    if depth > MAX_NESTING:
        raise InputError(f"'{name[:80]}' is nested more than {MAX_NESTING} levels deep")
    cell = unpacked(cell) if depth == 0 else plain(cell)
    if isinstance(cell, list):
        for item in cell:
            yield from named_values(name, item, depth + 1)
    elif not isinstance(cell, str) and isinstance(cell, Mapping):
        for key, item in cell.items():
            yield from named_values(f"{name}.{key}", item, depth + 1)
    elif (text := tidy(cell_text(cell))) and text not in _SPREADSHEET_ERRORS:
        yield name, text


def _python_literal(text: str) -> Any:
    with warnings.catch_warnings(action="ignore"):  # The compiler warns about ordinary text, such as [2in].
        return ast.literal_eval(text)
