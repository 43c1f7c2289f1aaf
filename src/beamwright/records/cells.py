"""What a cell says, whatever type its file or data frame gave it."""

import ast
import json
import math
import re
import warnings
from collections.abc import Iterator, Mapping
from datetime import date, datetime, time
from decimal import Decimal
from functools import partial
from typing import Any

from beamwright.errors import InputError
from beamwright.limits import MAX_CELL_CHARACTERS, MAX_NESTING

_SPREADSHEET_ERRORS = frozenset({"#N/A", "#DIV/0!", "#NAME?", "#NULL!", "#NUM!", "#REF!", "#VALUE!"})
# Terminal colour codes, control characters other than tabs and line breaks, and halves of a cut emoji.
_DEBRIS = re.compile(r"\x1b\[[0-9;]*+m|[\x00-\x08\x0e-\x1f\x7f\ud800-\udfff]")


def tidy(text: str) -> str:
    """The text without the space around it or anything that is not text."""
    return _DEBRIS.sub("", text).strip()


def plain(cell: Any) -> Any:
    """The cell in Python's own types, with None for every kind of missing value."""
    if cell is None or type(cell) is str:
        return cell
    if type(cell).__name__ in ("NAType", "NaTType"):
        return None
    kind = getattr(getattr(cell, "dtype", None), "kind", None)
    if kind == "M":
        cell = cell.astype("datetime64[us]")  # Finer NumPy times would turn into integers.
    if kind == "f" and cell.ndim == 0:
        cell = float(str(cell))  # Widening a float32 would add digits that nobody wrote.
    elif hasattr(cell, "tolist"):
        cell = cell.tolist()
    if isinstance(cell, float) and math.isnan(cell):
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
        case datetime():
            return cell.date().isoformat() if cell.time() == time() else cell.isoformat(" ")
        case date() | time():
            return cell.isoformat()
    return str(cell)


def is_empty(cell: Any) -> bool:
    cell = plain(cell)
    return cell is None or (isinstance(cell, str) and not cell.strip())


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
        except (ValueError, SyntaxError, TypeError, RecursionError, MemoryError):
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
