"""Checking anyone's texts: what `Generator.check` shares with the check that needs no model."""

from collections.abc import Collection, Iterable, Sequence
from typing import Any

from beamwright.checking.kinds import load_checker
from beamwright.checking.statements import check_whole
from beamwright.checking.verdict import Verdict
from beamwright.errors import InputError
from beamwright.generator.result import ADDED_COLUMNS
from beamwright.generator.searching import CHECKED_AT_ONCE, chunks
from beamwright.limits import MAX_TEXT_CHARACTERS
from beamwright.records import Record, Row, as_rows, slot_key
from beamwright.text.schema import Schema
from beamwright.text.surface import Surface


def check(
    records: Any,
    texts: Iterable[str],
    *,
    checker: str = "entailment",
    ignore: Collection[str] = (),
    allow_missing: bool = False,
    sheet: str | None = None,
    encoding: str | None = None,
) -> list[Verdict]:
    """A verdict on each text, against records of any kind. The arguments are those of `Generator.check`."""
    rows, schema = list(as_rows(records, sheet=sheet, encoding=encoding)), Schema()
    texts = texts_for(rows, texts)
    spoken = [schema.frame(without(row, ignore, schema), row.place).record for row in rows]
    judge = load_checker(checker, None, schema, None)
    pairs = zip(chunks(spoken, CHECKED_AT_ONCE), chunks(texts, CHECKED_AT_ONCE), strict=True)
    verdicts = [verdict for chunk in pairs for verdict in check_whole(judge, schema, Surface(), *chunk)]
    return [verdict.allowing_missing() for verdict in verdicts] if allow_missing else verdicts


def texts_for(rows: Sequence[Row], texts: Iterable[str]) -> list[str]:
    """One text for each row, within the limit."""
    texts = [texts] if isinstance(texts, str) else list(texts)
    if len(rows) != len(texts):
        raise InputError(f"there are {len(rows)} records but {len(texts)} texts")
    for row, text in zip(rows, texts, strict=True):
        if not isinstance(text, str):
            raise InputError.at(row.place, f"a text is a string, not {text!r:.40}")
        if len(text) > MAX_TEXT_CHARACTERS:
            raise InputError.at(row.place, f"the text has {len(text)} characters; the limit is {MAX_TEXT_CHARACTERS}")
    return texts


def without(row: Row, ignore: Collection[str], schema: Schema) -> Record:
    """The row's record less the ignored columns, and less those that `generate` or `check` added to its table."""
    record, ignored = row.record, {slot_key(name) for name in ignore}
    if "fact_check" in row.columns:
        added = {slot_key(fact.slot) for fact in record.facts if fact.slot.partition(".")[0] in ADDED_COLUMNS}
        ignored |= added - {key for key, slot in schema.slots.items() if slot.use != "unspoken"}
    if not ignored:
        return record
    return Record(tuple(fact for fact in record.facts if slot_key(fact.slot) not in ignored), record.act)
