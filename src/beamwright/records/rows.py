"""From a mapping of columns to a row: which column is the record, the act, the text or a fact."""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, replace
from functools import lru_cache
from itertools import islice
from typing import Any

from beamwright.errors import InputError
from beamwright.limits import MAX_COLUMNS
from beamwright.records.cells import cell_text, is_empty, named_values, plain, tidy, unpacked
from beamwright.records.parse import excerpt, parse_record, parse_triple
from beamwright.records.record import ArrowRow, Fact, Record, Row, slot_key

RECORD_NAMES = frozenset({"mr", "meaningrepresentation"})
TRIPLES_NAMES = frozenset({"triples"})
ACT_NAMES = frozenset({"act", "dialogueact", "dialogact"})
_REFERENCE_NAMES = frozenset({"ref", "refs", "reference", "references", "humanreference"})
_PROSE_NAMES = frozenset(
    {"text", "texts", "description", "descriptions", "sentence", "sentences", "utterance", "utterances"}
)
_LAST_CHOICE_NAMES = frozenset({"output", "target"})  # Also ordinary facts: a charger's output, a fund's target.
KNOWN_NAMES = RECORD_NAMES | TRIPLES_NAMES | ACT_NAMES | _REFERENCE_NAMES | _PROSE_NAMES | _LAST_CHOICE_NAMES


@dataclass(frozen=True)
class Roles:
    """The columns of a table by what they give."""

    record: str | None
    triples: str | None
    act: str | None
    text: str | None
    others: tuple[str, ...]


def as_row(
    item: str | Mapping[Any, Any] | Record | Row,
    place: str = "",
    text_column: str | None = None,
    slots: frozenset[str] = frozenset(),
) -> Row:
    """Make a row of a typed record, a mapping of columns or a record. Errors start with `place`.

    `slots` holds the keys of columns that are facts whatever their names suggest: a model's slot may be `output`.
    """
    try:
        if isinstance(item, Row):
            return item if item.place or not place else replace(item, place=place)
        if isinstance(item, Record):
            return Row(item, columns={"mr": str(item)}, place=place)
        if isinstance(item, str):
            return Row(parse_record(item), columns={"mr": item.strip()}, place=place)
        if isinstance(item, Mapping):
            columns = item if isinstance(item, ArrowRow) else {str(name): cell for name, cell in item.items()}
            return _mapping_row(columns, place, text_column, slots)
        raise InputError(f"a record is a text or an object with a key for each slot, not {type(item).__name__}")
    except InputError as error:
        raise InputError(f"{place}: {error}" if place else str(error)) from None


def group_references(rows: Iterable[Row]) -> dict[Record, list[str]]:
    """Each distinct record with all its references, in order of first appearance."""
    groups: dict[Record, list[str]] = {}
    for row in rows:
        groups.setdefault(row.record, []).extend(row.references)
    return groups


def row_columns(row: Row) -> Iterator[str]:
    """The names of a row's facts, and of its cells that are empty."""
    yield from (fact.slot for fact in row.record.facts)
    yield from (name for name, cell in row.columns.items() if is_empty(cell))


def check_names(names: Iterable[str]) -> dict[str, str]:
    """Each column's name by its slot key, which no two may share."""
    by_key: dict[str, str] = {}
    for name in names:
        if (key := slot_key(name)) in by_key:
            raise InputError(f"the columns {excerpt(by_key[key])} and {excerpt(name)} have the same name: rename one")
        by_key[key] = name
        if len(by_key) > MAX_COLUMNS:
            raise InputError(f"a table may have {MAX_COLUMNS:,} columns")
    return by_key


def _mapping_row(columns: dict[str, Any], place: str, text_column: str | None, slots: frozenset[str]) -> Row:
    roles = column_roles(tuple(columns), text_column, slots)
    # Columns that are only carried are read too, so that they keep to the limits.
    values = _limited(pair for name in roles.others for pair in named_values(name.strip(), columns[name]))
    if roles.record is not None:
        record = parse_record(cell_text(plain(columns[roles.record])))
    elif roles.triples is not None:
        record = _triples_record(unpacked(columns[roles.triples]))
    else:
        record = Record(tuple(Fact(slot, value) for slot, value in values))
    if roles.act is not None and (act := cell_text(plain(columns[roles.act])).strip()):
        around = parse_record(act) if act.endswith(")") else Record((), act)
        record = Record(around.facts + record.facts, around.act)
    texts = _limited(named_values(roles.text, columns[roles.text])) if roles.text is not None else []
    return Row(record, tuple(text for _, text in texts), columns, place)


def _limited(values: Iterator[tuple[str, str]]) -> list[tuple[str, str]]:
    taken = list(islice(values, MAX_COLUMNS + 1))
    if len(taken) > MAX_COLUMNS:
        raise InputError(f"a row may have {MAX_COLUMNS:,} values")
    return taken


@lru_cache(maxsize=64)
def column_roles(names: tuple[str, ...], text_column: str | None, slots: frozenset[str]) -> Roles:
    by_key = check_names(names)

    def among(keys: frozenset[str]) -> list[str]:
        return [name for key, name in by_key.items() if key in keys and key not in slots]

    record, triples, act = (next(iter(among(keys)), None) for keys in (RECORD_NAMES, TRIPLES_NAMES, ACT_NAMES))
    whole = record is not None or triples is not None
    if text_column is not None:
        texts = among(frozenset({slot_key(text_column)}))
        if not texts:
            raise InputError(f"there is no column {excerpt(text_column)} among {excerpt(', '.join(names))}")
    elif whole:
        texts = among(_REFERENCE_NAMES) or among(_PROSE_NAMES) or among(_LAST_CHOICE_NAMES)
    else:  # In a table of products, "Reference" may as well be an article number, so it has no priority.
        texts = among(_REFERENCE_NAMES | _PROSE_NAMES) or among(_LAST_CHOICE_NAMES)
    if len(texts) > 1:
        raise InputError(
            f"both {excerpt(texts[0])} and {excerpt(texts[1])} could hold the texts: choose one with --text-column"
        )
    text = texts[0] if texts else None
    return Roles(record, triples, act, text, tuple(name for name in names if name not in (record, act, text)))


def _triples_record(cell: Any) -> Record:
    if not isinstance(cell, list):
        return parse_record(cell_text(cell))
    if not cell:
        raise InputError("the list of triples is empty")
    return Record(tuple(_triple(plain(item)) for item in cell))


def _triple(item: Any) -> Fact:
    if isinstance(item, str):
        return parse_triple(tidy(item))
    if isinstance(item, Mapping):
        item = [item.get("subject"), item.get("predicate", item.get("property")), item.get("object")]
    parts = [tidy(cell_text(plain(part))) for part in item] if isinstance(item, list) else []
    if len(parts) != 3 or not all(parts):
        raise InputError(f"a triple has a subject, a predicate and an object, unlike {excerpt(str(item))}")
    return Fact(slot=parts[1], value=parts[2], subject=parts[0])
