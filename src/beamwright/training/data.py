"""Reading training rows, and holding some out for validation."""

import os
import random
from collections.abc import Sequence
from typing import Any

from beamwright.errors import InputError
from beamwright.limits import MAX_TEXT_CHARACTERS
from beamwright.records import CORPORA, Record, Row, as_rows, load_rows
from beamwright.text.learning import Pair

MOST_VALID_RECORDS = 500


def rows_with_texts(
    data: Any, split: str, text_column: str | None, sheet: str | None, encoding: str | None
) -> list[Row]:
    if named := isinstance(data, str | os.PathLike):
        rows = load_rows(os.fspath(data), split, text_column, sheet=sheet, encoding=encoding)
    else:
        rows = list(as_rows(data, text_column=text_column))
    if kept := [row for row in rows if row.references]:
        return kept
    raise InputError(
        f"{data if named else 'the data'}: no row has a text; if the texts' column has an unusual name, give it with "
        "--text-column; if there are none, 'beamwright draft' starts from the table alone"
    )


def has_own_validation(data: Any) -> bool:
    return isinstance(data, str) and data in CORPORA


def held_out(pairs: Sequence[Pair]) -> tuple[list[Pair], list[Pair]]:
    """Pairs for training and for validation, with no record in both."""
    records = list(dict.fromkeys(record for record, _ in pairs))
    held = set(random.Random(0).sample(records, min(len(records) // 10, MOST_VALID_RECORDS)))
    trained = {name for record in records if record not in held for name in _names(record)}
    held = {record for record in held if _names(record) <= trained}  # A rare act or slot must not be lost to training.
    return [pair for pair in pairs if pair[0] not in held], [pair for pair in pairs if pair[0] in held]


def _names(record: Record) -> set[str | None]:
    return {record.act, *(fact.slot for fact in record.facts)}


def as_pairs(rows: Sequence[Row]) -> list[Pair]:
    for row in rows:
        if (size := max(map(len, row.references))) > MAX_TEXT_CHARACTERS:
            raise InputError.at(row.place, f"the text has {size} characters; the limit is {MAX_TEXT_CHARACTERS}")
    return [(row.record, text) for row in rows for text in row.references]
