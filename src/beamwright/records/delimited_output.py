"""Writing CSV and TSV in which text stays text.

Whole columns are tested at once and most need nothing, so this takes about half the time that `csv.writer` does.
"""

import re
from collections.abc import Sequence

from beamwright.records.record import quoted

_FORMULA = re.compile(r"'*+(?:[\t\r]|\s*+[-=+@＝＋－＠])")
_NUMBER = re.compile(r"[-+]\d++(?:[.,]\d++)*+(?:[eE][-+]?\d++)?")
# Unquoted, a leading space may be dropped, and a spreadsheet set to another separator starts a cell after that one.
# Quotes on every cell of the row also tell a cell with tabs in it from stray quotes.
_FRAGILE = re.compile(r"\A |\t|[,;] *+[-=+@]")
_FORMULA_SIGNS = "-=+@＝＋－＠"
_SIGN_AT_A_START = re.compile(rf"[\0,;]['\s]*+[{_FORMULA_SIGNS}]")  # In a column whose cells each follow a NUL.


def delimited_text(columns: Sequence[Sequence[str]], separator: str) -> str:
    """The lines of a batch of rows, given by column. Text that a spreadsheet would run gets an apostrophe before it."""
    guarded, written, fragile_rows = [], [], set[int]()
    for texts in columns:
        joined = "\0" + "\0".join(texts)
        if _may_be_misread(joined):
            fragile_rows.update(row for row, text in enumerate(texts) if _FRAGILE.search(text))
            texts = ["'" + text if needs_guard(text) else text for text in texts]
        guarded.append(texts)
        if any(mark in joined for mark in '"\r\n'):
            texts = [quoted(t) if separator in t or '"' in t or "\r" in t or "\n" in t else t for t in texts]
        elif separator in joined:
            texts = [f'"{text}"' if separator in text else text for text in texts]
        written.append(texts)
    lines = [line or '""' for line in map(separator.join, zip(*written, strict=True))]  # An empty line is no row.
    for row in fragile_rows:
        lines[row] = separator.join(quoted(texts[row]) for texts in guarded)
    return "\r\n".join([*lines, ""])


def needs_guard(text: str) -> bool:
    return bool(_FORMULA.match(text)) and not _NUMBER.fullmatch(text)


def _may_be_misread(joined: str) -> bool:
    """False only if no cell of the column needs a guard or is fragile."""
    if any(mark in joined for mark in ("\t", "\r", "\0 ")):
        return True
    return any(sign in joined for sign in _FORMULA_SIGNS) and bool(_SIGN_AT_A_START.search(joined))
