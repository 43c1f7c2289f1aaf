"""Writing CSV and TSV in which text stays text.

Whole columns are tested at once and most need nothing, so this takes about half the time that `csv.writer` does.
"""

import re
from collections.abc import Sequence
from contextlib import suppress
from typing import Any

from beamwright.records.carried import carried_text
from beamwright.records.record import quoted

_FORMULA = re.compile(r"'*+(?:[\t\r]|\s*+[-=+@＝＋－＠])")
_NUMBER = re.compile(r"[-+]\d++(?:[.,]\d++)*+(?:[eE][-+]?\d++)?")
# Unquoted, a leading space may be dropped, and a spreadsheet set to another separator starts a cell after that one.
# Quotes on every cell of the row also tell a cell with tabs in it from stray quotes.
_FRAGILE = re.compile(r"\A |\t|[,;] *+[-=+@]")
_LEADING_SPACE = re.compile("\0 ")
_FORMULA_SIGNS = "-=+@＝＋－＠"
# In a column whose cells each follow a NUL. An expression that begins with one fixed character is found much faster.
_SIGN_AFTER_A_GAP = {sign: re.compile(rf"[{sign}](?<=[\0,;'\s].)") for sign in _FORMULA_SIGNS}
_SIGN_AT_A_START = re.compile(rf"[\0,;]['\s]*+[{_FORMULA_SIGNS}]")


def delimited_text(columns: Sequence[Sequence[Any]], separator: str) -> str:
    """The lines of a batch of rows, given by column. Text that a spreadsheet would run gets an apostrophe before it."""
    guarded, written, fragile_rows = [], [], set[int]()
    for cells in columns:
        texts, joined = _as_texts(cells)
        if _may_be_misread(joined):
            fragile_rows.update(row for row, text in enumerate(texts) if _FRAGILE.search(text))
            texts = ["'" + text if needs_guard(text) else text for text in texts]
        guarded.append(texts)
        if any(mark in joined for mark in '"\r\n'):
            texts = [quoted(t) if separator in t or '"' in t or "\r" in t or "\n" in t else t for t in texts]
        elif separator in joined:
            texts = [f'"{text}"' if separator in text else text for text in texts]
        written.append(texts)
    lines = list(map(separator.join, zip(*written, strict=True)))
    if len(columns) == 1:
        lines = [line or '""' for line in lines]  # An empty line is no row.
    for row in fragile_rows:
        lines[row] = separator.join(quoted(texts[row]) for texts in guarded)
    return "\r\n".join([*lines, ""])


def _as_texts(cells: Sequence[Any]) -> tuple[Sequence[str], str]:
    """A column's texts, and all of them together, each after a NUL."""
    with suppress(TypeError):
        return cells, "\0" + "\0".join(cells)
    if set(map(type, cells)) - {type(None)} in ({bool}, {int}, {str}):  # Among these, equal cells have equal texts.
        text_of = {cell: carried_text(cell) for cell in set(cells)}
        return list(map(text_of.__getitem__, cells)), "\0" + "\0".join(text_of.values())
    return _as_texts(list(map(carried_text, cells)))


def needs_guard(text: str) -> bool:
    return bool(_FORMULA.match(text)) and not _NUMBER.fullmatch(text)


def _may_be_misread(joined: str) -> bool:
    """False only if no cell of the column needs a guard or is fragile."""
    if "\t" in joined or "\r" in joined or (" " in joined and _LEADING_SPACE.search(joined)):
        return True
    has_sign = any(sign in joined and after_gap.search(joined) for sign, after_gap in _SIGN_AFTER_A_GAP.items())
    return has_sign and bool(_SIGN_AT_A_START.search(joined))
