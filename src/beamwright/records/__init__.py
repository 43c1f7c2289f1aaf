"""Records, and the files they come from and go to."""

from beamwright.records.record import ASKED, Fact, Record, Row, slot_key

__all__ = ["ASKED", "Fact", "Record", "Row", "slot_key"]
