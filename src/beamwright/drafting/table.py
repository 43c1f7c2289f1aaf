"""The part of a table that a draft is made from."""

import os
from collections.abc import Collection
from dataclasses import dataclass
from itertools import compress, islice
from statistics import median
from typing import Any

from beamwright.drafting.columns import Column, read_columns, why_unsaid
from beamwright.errors import InputError
from beamwright.limits import MAX_FACTS
from beamwright.records import Row, as_row, as_rows, read_rows, slot_key
from beamwright.text.learning import Pair
from beamwright.text.schema import EMPTY

AS_ASKED = "as asked"
SAMPLE_ROWS = 10_000
FEWEST_WORDS = 3  # in a text; a `target` column of 0 and 1 holds facts


@dataclass(frozen=True)
class Table:
    rows: list[Row]
    columns: list[Column]
    spoken: list[Column]
    left_out: dict[str, str]  # why, by the column's name

    @property
    def pairs(self) -> list[Pair]:
        return [(row.record, text) for row in self.rows for text in row.references]

    def filled(self) -> set[frozenset[Column]]:
        """Each set of spoken columns that some row has values for."""
        given = ([bool(cell) and cell[0].lower() not in EMPTY for cell in column.cells] for column in self.spoken)
        return {frozenset(compress(self.spoken, row)) for row in set(zip(*given, strict=True))}


def read_table(data: Any, slots: Collection[str], ignore: Collection[str], about: str = "", **reading: Any) -> Table:
    """`slots`, if given, lists all the spoken columns. An id that a row is `about` is spoken.

    `reading` goes to `read_rows`.
    """
    asked, ignored = frozenset(map(slot_key, slots)), frozenset(map(slot_key, ignore))
    read = read_rows if isinstance(data, str | os.PathLike) else as_rows
    rows = _without_false_texts(list(islice(read(data, slots=asked | ignored, **reading), SAMPLE_ROWS)))
    if not rows:
        raise InputError("the data has no rows")
    if odd := next((row for row in rows if row.record.act or any(fact.subject for fact in row.record.facts)), None):
        raise InputError.at(odd.place, "draft takes a table, not triples or dialogue acts: train a model on those")
    columns = read_columns(rows)
    known = {column.key for column in columns} | {slot_key(name) for name in rows[0].columns}
    if unknown := [name for name in (*slots, *ignore) if slot_key(name) not in known]:
        raise InputError(f"the data has no column '{unknown[0]}', only {', '.join(map(str, rows[0].columns))}")

    def reason(column: Column) -> str | None:
        if column.key in ignored or (asked and column.key not in asked):
            return AS_ASKED
        if {*"{}<>"} & {*column.name}:
            return "a phrase cannot name it: rename it without { } < or >"
        return None if asked or column.key == slot_key(about) else why_unsaid(column)

    left_out = {column.name: why for column in columns if (why := reason(column))}
    left_out |= {name: "it is empty" for name in rows[0].columns if _is_empty(name, rows)}
    spoken = [column for column in columns if column.name not in left_out]
    if not spoken:
        reasons = "; ".join(f"{name}: {why}" for name, why in left_out.items())
        raise InputError(f"no column is left to speak ({reasons}): name some with --slots")
    if len(spoken) > MAX_FACTS:
        raise InputError(f"a text can say {MAX_FACTS} columns, not {len(spoken):,}: choose some with --slots")
    return Table(rows, columns, spoken, left_out)


def _without_false_texts(rows: list[Row]) -> list[Row]:
    """The readers take a column named `output` or `description` for texts. One of single words holds facts."""
    lengths = [len(text.split()) for row in rows for text in row.references]
    if not lengths or median(lengths) >= FEWEST_WORDS:
        return rows
    return [as_row(row.columns, row.place, slots=frozenset(map(slot_key, row.columns))) for row in rows]


def _is_empty(name: str, rows: list[Row]) -> bool:
    return all(str(row.columns.get(name)).strip().lower() in EMPTY | {""} for row in rows)
