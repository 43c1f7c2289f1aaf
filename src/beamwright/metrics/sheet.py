"""A blind sheet on which people judge two systems' fluency, hallucination and repetition, and its tally."""

import hashlib
import json
import random
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np

from beamwright.errors import InputError
from beamwright.files import replacing
from beamwright.metrics.significance import permutation_test
from beamwright.records import Record, read_rows, write_rows

FLUENCY = "more fluent (1, 2 or same)"
FAULTS = {
    "hallucination": ("text 1 adds or changes a fact (yes or no)", "text 2 adds or changes a fact (yes or no)"),
    "repetition": ("text 1 repeats itself (yes or no)", "text 2 repeats itself (yes or no)"),
}
_PREFERENCES = {"1": (1, 0), "2": (0, 1), **dict.fromkeys(("same", "equal", "tie", "both", "0"), (0, 0))}
_VERDICTS = {**dict.fromkeys(("yes", "y", "true", "1", "x"), 1), **dict.fromkeys(("no", "n", "false", "0"), 0)}


def blind_sheet(
    records: Sequence[str], a: Sequence[str], b: Sequence[str], items: int = 100, seed: int = 0
) -> tuple[list[dict[str, str]], dict[str, str]]:
    """The sheet's rows for a sample of the records, and its key: for each item, whether text 1 is from "a" or "b"."""
    if not len(records) == len(a) == len(b):
        raise InputError(f"{len(a):,} and {len(b):,} outputs for {len(records):,} records")
    draw = random.Random(seed)
    sample = draw.sample(range(len(records)), min(items, len(records)))
    sides = draw.sample(["a", "b"] * (len(sample) // 2 + len(sample) % 2), len(sample))  # Each comes first as often.
    rows, key = [], {}
    for number, (record, side) in enumerate(zip(sample, sides, strict=True), 1):
        first, second = (a[record], b[record]) if side == "a" else (b[record], a[record])
        # The name depends on the texts and their order, so that another sheet's key cannot be used by mistake.
        item = f"item-{number}-{hashlib.sha256(ascii((first, second)).encode()).hexdigest()[:6]}"
        key[item] = side
        # The record stands after the fluency column: fluency is judged without it.
        row = {"item": item, "text 1": first, "text 2": second, FLUENCY: "", "record": records[record]}
        rows.append(row | {column: "" for columns in FAULTS.values() for column in columns})
    return rows, key


def write_sheet(
    path: Path,
    records: Sequence[Record],
    a: Sequence[str],
    b: Sequence[str],
    names: tuple[str, str],
    items: int,
    seed: int,
) -> Path:
    """Write a new sheet and, beside it, its key, whose path is returned."""
    key_path = path.with_suffix(".key.json")
    for existing in filter(Path.exists, (path, key_path)):
        raise InputError(f"{existing} exists, and people's judgements may depend on it: choose another name")
    if not all(record.facts or record.act for record in records):
        raise InputError("judges need the records to see what a text adds: give --refs a table or a corpus")
    rows, key = blind_sheet(list(map(str, records)), a, b, items, seed)
    write_rows(path, rows)
    with replacing(key_path) as scratch:
        scratch.write_text(json.dumps({"a": names[0], "b": names[1], "text 1": key}, indent=1) + "\n")
    return key_path


def tally_sheets(sheets: Sequence[Path], key_path: Path) -> tuple[tuple[str, str], dict[str, dict[str, float]]]:
    """The two systems' names, and the tally of the sheets."""
    try:
        key = json.loads(key_path.read_bytes())
        names, sides = (key["a"], key["b"]), dict(key["text 1"])
    except ValueError, KeyError, TypeError, RecursionError:
        raise InputError(f"{key_path} is not the key of a sheet") from None
    return names, tally(((row.place, row.columns) for sheet in sheets for row in read_rows(sheet)), sides)


def _answer(place: str, row: Mapping[str, Any], column: str, meanings: Mapping[str, Any]) -> Any:
    if column not in row:
        raise InputError(f"{place}: there is no column {column!r}")
    written = "" if row[column] is None else str(row[column]).strip().lower().removesuffix(".0")
    if written and written not in meanings:
        raise InputError(f"{place}: {written[:40]!r} is no answer to {column!r}")
    return meanings.get(written)


def tally(rows: Iterable[tuple[str, Mapping[str, Any]]], key: Mapping[str, str]) -> dict[str, dict[str, float]]:
    """Count the filled rows of any number of judges, each given with its place for messages.

    For each question: how many rows were judged, how often a and b were marked, and the p-value of the difference.
    A row counts for a question once both texts have their answer. The test exchanges items, with all their judges.
    """
    marks: dict[str, dict[str, list[tuple[int, int]]]] = {question: {} for question in ("more_fluent", *FAULTS)}
    for place, row in rows:
        item = str(row.get("item") or "").strip()
        if item not in key:
            raise InputError(f"{place}: the key has no item {item[:40]!r}; was it written with this sheet?")
        answers: dict[str, Any] = {"more_fluent": _answer(place, row, FLUENCY, _PREFERENCES) or (None, None)}
        for fault, columns in FAULTS.items():
            answers[fault] = tuple(_answer(place, row, column, _VERDICTS) for column in columns)
            if answers[fault].count(None) == 1:
                raise InputError(f"{place}: {columns[answers[fault].index(None)]!r} is blank, but not the other text's")
        for question, pair in answers.items():
            if None not in pair:
                marks[question].setdefault(item, []).append(pair if key[item] == "a" else pair[::-1])
    counts = {}
    for question, items in marks.items():
        if items:
            per_item = np.array([np.sum(pairs, axis=0) for pairs in items.values()])  # (items, 2)
            test = permutation_test(per_item.T[:, :, None], lambda sums: sums[..., 0])
            judged = sum(map(len, items.values()))
            counts[question] = {"judged": judged, "a": int(test.a), "b": int(test.b), "p_value": test.p_value}
    if not counts:
        raise InputError("no row of the sheet has been filled in")
    return counts
