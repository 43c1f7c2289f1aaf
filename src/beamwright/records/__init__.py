"""Records, and the files they come from and go to."""

from beamwright.records.corpora import CORPORA, corpus_file, corpus_rows, load_rows
from beamwright.records.parse import parse_record
from beamwright.records.read import as_rows, read_rows
from beamwright.records.record import ASKED, Fact, Record, Row, slot_key
from beamwright.records.rows import as_row, group_references
from beamwright.records.write import WRITABLE, write_rows

__all__ = [
    "ASKED",
    "CORPORA",
    "WRITABLE",
    "Fact",
    "Record",
    "Row",
    "as_row",
    "as_rows",
    "corpus_file",
    "corpus_rows",
    "group_references",
    "load_rows",
    "parse_record",
    "read_rows",
    "slot_key",
    "write_rows",
]
