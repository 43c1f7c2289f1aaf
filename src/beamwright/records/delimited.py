"""CSV and TSV: the separator, and the guard that keeps text from becoming a formula."""

import csv
import re
from collections import Counter
from collections.abc import Iterable, Iterator
from contextlib import suppress
from itertools import chain, islice

from beamwright.errors import InputError
from beamwright.limits import MAX_CELL_CHARACTERS
from beamwright.records.record import slot_key
from beamwright.records.rows import RECORD_NAMES
from beamwright.records.table import SAMPLE_ROWS, Line, has_known_name

_SEPARATOR_LINE = re.compile(r'"?sep=([,;\t|])"?\s*')
_FORMULA = re.compile(r"'*+(?:[\t\r]|\s*+[-=+@＝＋－＠])")
_NUMBER = re.compile(r"[-+]\d++(?:[.,]\d++)*+(?:[eE][-+]?\d++)?")


def guarded(text: str) -> str:
    """The text with an apostrophe before it, where a spreadsheet would run it. Reading takes that off again."""
    return "'" + text if _needs_guard(text) else text


def delimited_lines(lines: Iterator[str], name: str, usual_separator: str) -> Iterator[Line]:
    """Each row's first line number and cells."""
    csv.field_size_limit(max(csv.field_size_limit(), MAX_CELL_CHARACTERS))
    sample = list(islice(lines, SAMPLE_ROWS))
    if sample and (declared := _SEPARATOR_LINE.fullmatch(sample[0])):
        separator, sample[0] = declared[1], "\n"
    elif sample and slot_key(sample[0]) in RECORD_NAMES:
        separator = "\0"  # One column of records, whose commas need no quotes.
    else:
        separator = max(usual_separator + ",;\t|", key=lambda candidate: _fit(sample, candidate))
    reader = csv.reader(_trimmed(chain(sample, lines)), delimiter=separator, skipinitialspace=True, strict=True)
    number = 1
    try:
        for cells in reader:
            yield number, _unguarded(cells)
            number = reader.line_num + 1
    except csv.Error as error:
        cause = (
            f"a cell may have {MAX_CELL_CHARACTERS:,} characters (is a quote left open?)"
            if "limit" in str(error)
            else 'a quoted cell does not end at a separator: close its quote, and write "" for a quote inside it'
        )
        raise InputError(f"{name}:{number}: {cause}") from None


def _fit(sample: list[str], separator: str) -> tuple[bool, int, int]:
    """How well a separator splits the sample: into a header with a known name, into equal rows, into many cells."""
    rows: list[list[str]] = []
    with suppress(csv.Error):  # The sample may end inside a quoted cell.
        rows.extend(csv.reader(sample, delimiter=separator, skipinitialspace=True))
    split = [row for row in rows if len(row) > 1]
    widths = Counter(map(len, split))
    # The header counts double: commas in every row's prose do not split it.
    first = next((len(row) for row in rows if row), 0)
    width = max(widths, key=lambda width: widths[width] + (width == first), default=0)
    return bool(split) and has_known_name(split[0]), widths[width] + (width == first), width


def _trimmed(lines: Iterable[str]) -> Iterator[str]:
    """Without spaces between a closing quote and the line's end, which strict reading would refuse."""
    quotes = 0
    for line in lines:
        quotes += line.count('"')
        bare = line.rstrip("\r\n")
        kept = bare.rstrip(" ")
        yield kept + line[len(bare) :] if kept.endswith('"') and quotes % 2 == 0 else line


def _unguarded(cells: list[str]) -> list[str]:
    if len(cells) > 1 and all(len(cell) > 1 and cell[0] == cell[-1] == "'" for cell in cells):
        return [cell[1:-1] for cell in cells]  # Some programs quote every cell with apostrophes.
    return [cell[1:] if cell.startswith("'") and _needs_guard(cell[1:]) else cell for cell in cells]


def _needs_guard(text: str) -> bool:
    return bool(_FORMULA.match(text)) and not _NUMBER.fullmatch(text)
