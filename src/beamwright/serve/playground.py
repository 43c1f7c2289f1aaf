"""The front page: a form with a field for each slot that the model speaks of."""

from collections.abc import Collection
from typing import NamedTuple

import jinja2

from beamwright.limits import MAX_TABLE_BYTES, MAX_TABLE_ROWS
from beamwright.records import slot_key
from beamwright.report.page import templates
from beamwright.text.schema import ENTITY, Schema, Slot, readable


class Field(NamedTuple):
    slot: str
    label: str
    values: list[str]  # to suggest, as the training records spell them
    closed: bool  # it takes no other values
    example: str


def playground(schema: Schema, ignore: Collection[str]) -> str:
    left_out = {ENTITY, *map(slot_key, ignore)}
    slots = [slot for key, slot in schema.slots.items() if slot.use != "unspoken" and key not in left_out]
    slots.sort(key=lambda slot: slot_key(slot.name) != schema.anchor)
    loader = jinja2.ChoiceLoader([jinja2.PackageLoader("beamwright.serve"), jinja2.PackageLoader("beamwright.report")])
    page = templates.overlay(loader=loader).get_template("playground.html")
    return page.render(
        fields=list(map(_field, slots)),
        acts=list(schema.acts.values()),
        closed=schema.closed,
        most_rows=MAX_TABLE_ROWS,
        most_bytes=MAX_TABLE_BYTES,
    )


def _field(slot: Slot) -> Field:
    closed = slot.use == "paraphrased"
    # A lower-cased key may stand in for a worded value, but would spoil a text that copied it.
    keys = slot.worded if closed else slot.worded | slot.shown.keys()
    values = sorted(slot.shown.get(key, key) for key in keys)
    return Field(slot.name, readable(slot.name).capitalize(), values, closed, slot.example)
