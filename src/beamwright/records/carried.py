"""A cell's whole value as text or JSON, for outputs that have no type for it. Speech may round; this never does."""

import json
import math
import re
from collections.abc import Mapping
from datetime import datetime
from decimal import Decimal
from typing import Any

from beamwright.records.cells import Formatted, cell_text, plain

_JSON = json.JSONEncoder(ensure_ascii=False, allow_nan=False)
_DECIMAL = re.compile(r"-?[0-9]+(?:\.[0-9]+)?")


def stored(cell: Any) -> Any:
    """The plain value that the file holds, whatever its format shows of it."""
    return cell.value if isinstance(cell, Formatted) else plain(cell)


def carried_text(cell: Any) -> str:
    if type(cell) is str:
        return cell
    if isinstance(cell, Formatted) and _DECIMAL.fullmatch(text := str(cell)) and float(text) == cell.value:
        return text  # 007 and 19.90 keep their zeros, as nothing is lost by that.
    match value := stored(cell):
        case bool():
            return "true" if value else "false"
        case list() | Mapping():
            return carried_json(value)
        case float() if abs(value) > 2**53 or float(cell_text(value)) != value:
            return repr(value)
        case Decimal():
            return format(value, "f") if abs(value.adjusted()) < 100 else str(value)
        case datetime() if value.tzinfo is not None or getattr(value, "nanosecond", 0) > 0:
            return value.isoformat(" ")
        case bytes():
            return cell_text(value) or "0x" + value.hex()
    return cell_text(value)


def carried_json(cell: Any) -> str:
    """Standard JSON: NaN is null, a decimal is a number with all its digits, and what JSON lacks is text."""
    try:
        return _JSON.encode(cell)
    except TypeError, ValueError:
        value = stored(cell)
    match value:
        case list():
            return "[" + ", ".join(map(carried_json, value)) + "]"
        case Mapping():
            return "{" + ", ".join(f"{_JSON.encode(str(key))}: {carried_json(v)}" for key, v in value.items()) + "}"
        case Decimal() if value.is_finite():
            return carried_text(value)
    is_json = value is None or isinstance(value, int) or (isinstance(value, float) and math.isfinite(value))
    return _JSON.encode(value if is_json else carried_text(value))
