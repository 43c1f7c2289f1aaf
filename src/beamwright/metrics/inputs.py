"""Files of outputs and references, and which output goes with which references."""

import re
from collections import defaultdict, deque
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import groupby
from pathlib import Path
from typing import Any

from beamwright.errors import InputError
from beamwright.progress import console
from beamwright.records import Record, Row, as_row, group_references, load_rows, slot_key
from beamwright.records.cells import cell_text, plain
from beamwright.records.header import has_known_name
from beamwright.records.read import path_items
from beamwright.records.rows import RECORD_NAMES
from beamwright.records.textfile import format_suffix, text_blocks, text_lines

_TABLE_SUFFIXES = (".csv", ".tsv", ".json", ".jsonl", ".ndjson", ".xlsx", ".xlsm", ".parquet", ".xml")
_OUTPUT_COLUMNS = ("generated_text", "text", "output", "prediction", "hypothesis")  # The first that is there counts.


@dataclass(frozen=True)
class Paired:
    """Each system's outputs, one for each row; a row holds all the references for its output."""

    systems: list[list[str]]
    rows: list[Row]

    @property
    def references(self) -> list[tuple[str, ...]]:
        return [row.references for row in self.rows]


def read_paired(
    outputs: Sequence[Path],
    references: Sequence[str],
    text_column: str | None = None,
    *,
    sheet: str | None = None,
    encoding: str | None = None,
) -> Paired:
    """Read systems' outputs, each given per row of the references or per distinct record, and pair them up."""
    rows = _reference_rows(references, text_column, sheet, encoding)
    if not rows[0].record.facts and rows[0].record.act is None:  # Bare texts, with no records to group by.
        distinct = rows
    else:
        first = {row.record: row for row in reversed(rows)}
        groups = group_references(rows).items()
        distinct = [Row(record, tuple(texts), first[record].columns, first[record].place) for record, texts in groups]
    for row in distinct:
        if not row.references:
            raise InputError(f"{row.place}: there is no reference text")
    systems = [outputs_for(path, rows, distinct) for path in outputs]
    if len(distinct) == len(rows):
        return Paired(systems, rows)

    number = {row.record: n for n, row in enumerate(distinct)}
    owners = [number[row.record] for row in rows]
    systems = [texts if len(texts) == len(rows) else [texts[n] for n in owners] for texts in systems]
    if all(row.references for row in rows) and any(len(row.references) > 1 for row in rows):
        return Paired(systems, rows)  # Each row lists its own references, as a WebNLG entry does.
    once = [dict(zip(owners, texts, strict=True)) for texts in systems]
    if all(
        own[n] == text for own, texts in zip(once, systems, strict=True) for n, text in zip(owners, texts, strict=True)
    ):
        return Paired([list(own.values()) for own in once], distinct)
    return Paired(systems, [distinct[n] for n in owners])


def _is_table(path: Path) -> bool:
    if format_suffix(path) in _TABLE_SUFFIXES or path.is_dir():
        return True
    if not path.is_file():  # A pipe can be read only once.
        return False
    # Excel saves its tab-separated tables as .txt. The known names are ASCII, so the encoding does not matter yet.
    cells = next(text_lines(path, "latin-1"), "").split("\t")
    return len(cells) > 1 and has_known_name(cells)


def _text_lines(path: Path, encoding: str | None = None) -> list[str]:
    content = "".join(text_blocks(None if str(path) == "-" else path, encoding))
    lines = re.split(r"\r{0,2}\n|\r", content)
    return [line.replace("\\n", "\n") for line in (lines if lines[-1] else lines[:-1])]


def _holds_records(source: str) -> bool:
    path = Path(source)
    names_a_corpus = source != "-" and not path.suffix and not path.exists()
    return names_a_corpus or _is_table(path)


def _reference_rows(
    sources: Sequence[str], text_column: str | None, sheet: str | None, encoding: str | None
) -> list[Row]:
    has_records = list(map(_holds_records, sources))
    if all(has_records):
        rows = [
            row for source in sources for row in load_rows(source, "test", text_column, sheet=sheet, encoding=encoding)
        ]
    elif any(has_records):
        raise InputError("give the references either as tables or as plain text files, not some of each")
    elif text_column is not None:
        raise InputError(f"{sources[0]} is plain text, which has no column {text_column!r}")
    else:
        rows = _plain_rows([Path(source) for source in sources], encoding)
    if not rows:
        raise InputError(f"{sources[0]}: there are no references")
    return rows


def _plain_rows(paths: Sequence[Path], encoding: str | None) -> list[Row]:
    files = [_text_lines(path, encoding) for path in paths]
    for path, lines in zip(paths, files, strict=True):
        if len(lines) != len(files[0]):
            raise InputError(f"{path} has {len(lines):,} lines but {paths[0]} has {len(files[0]):,}")
    sets = [tuple(filter(str.strip, texts)) for texts in zip(*files, strict=True)]
    while sets and not sets[-1]:
        sets.pop()
    if len(files) == 1 and () in sets:  # The E2E scorer's form: a blank line after each record's references.
        sets = [tuple(text for (text,) in block) for filled, block in groupby(sets, bool) if filled]
    return [Row(Record(()), texts, place=f"{paths[0]}:{n}") for n, texts in enumerate(sets, 1)]


def outputs_for(path: Path, rows: list[Row], distinct: list[Row]) -> list[str]:
    texts, records = _table_outputs(path, rows[0]) if _is_table(path) else (_text_lines(path), [])
    wanted = rows if len(texts) == len(rows) else distinct
    if len(texts) != len(wanted):
        sizes = f"{len(distinct):,} records" + (f" in {len(rows):,} rows" if len(rows) != len(distinct) else "")
        raise InputError(f"{path} has {len(texts):,} outputs but the references have {sizes}")
    if not records:
        return texts
    # A table that names its records may have been sorted since it was written.
    waiting: dict[Record, deque[str]] = defaultdict(deque)
    for record, text in zip(records, texts, strict=True):
        waiting[record].append(text)
    paired = [waiting[row.record].popleft() for row in wanted if waiting[row.record]]
    if len(paired) == len(wanted):
        return paired
    in_place = sum(record == row.record for record, row in zip(records, wanted, strict=True))
    if in_place < len(paired):
        missing = next(record for record, left in waiting.items() if left)
        raise InputError(f"{path}: its records are in another order than the references', which lack {missing}")
    console.print(
        f"{path}: {len(wanted) - in_place:,} records differ from the references'; outputs pair up by position"
    )
    return texts


def output_rows(path: Path, encoding: str | None = None) -> list[tuple[str, str, dict[str, Any]]]:
    """Each output's place and text, and the other columns of its row."""
    if not _is_table(path):
        return [(f"{path}:{number}", text, {}) for number, text in enumerate(_text_lines(path, encoding), 1)]
    table = [(place, cells) for place, cells in path_items(path, encoding=encoding) if isinstance(cells, dict)]
    names = {slot_key(name): name for name in dict.fromkeys(name for _, cells in table for name in cells)}
    column = next((names[key] for key in map(slot_key, _OUTPUT_COLUMNS) if key in names), None)
    if column is None:
        raise InputError(f"{path}: no column of outputs; name it {', '.join(_OUTPUT_COLUMNS[1:])} or generated_text")
    return [(place, cell_text(plain(cells.pop(column, None))), cells) for place, cells in table]


def _table_outputs(path: Path, example: Row) -> tuple[list[str], list[Record]]:
    """The texts, and their records if the table has the columns that the references' records are made of."""
    table = output_rows(path)
    names, texts = {slot_key(name): name for _, _, cells in table for name in cells}, [text for _, text, _ in table]
    known = {slot_key(name) for name in example.columns} | RECORD_NAMES
    shared = [name for key, name in names.items() if key in known]
    if not shared or not (example.record.facts or example.record.act):
        return texts, []
    return texts, [as_row({name: cells.get(name) for name in shared}, place).record for place, _, cells in table]
