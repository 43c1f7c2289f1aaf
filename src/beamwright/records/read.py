"""Rows from files."""

import csv
import json
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from beamwright.records.record import Row
from beamwright.records.rows import as_row
from beamwright.records.webnlg import xml_entries


def read_rows(path: str | Path, text_column: str | None = None) -> Iterator[Row]:
    path = Path(path)
    if path.is_dir():
        for file in sorted(path.rglob("*.xml")):
            yield from read_rows(file)
    elif path.suffix == ".xml":
        yield from (as_row(columns, place) for place, columns in xml_entries(path))
    elif path.suffix == ".json":
        for item in json.loads("".join(path.read_text().splitlines(True)[5:])):
            yield as_row(dict(zip(("mr", "ref", "baseline"), item, strict=True)), str(path))
    else:
        with path.open(encoding="utf-8-sig", newline="") as lines:
            table = csv.DictReader(lines, delimiter="\t" if path.suffix == ".tsv" else ",")
            yield from (as_row(cells, f"{path}:{table.line_num}", text_column) for cells in table)


def as_rows(items: Any, text_column: str | None = None) -> Iterator[Row]:
    return (as_row(item, text_column=text_column) for item in ([items] if isinstance(items, str | dict) else items))
