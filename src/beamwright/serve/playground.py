"""A form with a field for each slot that the model speaks of."""

from collections.abc import Collection

import jinja2

from beamwright.records import slot_key
from beamwright.report.page import templates
from beamwright.text.schema import ENTITY, Schema


def playground(schema: Schema, ignore: Collection[str]) -> str:
    left_out = {ENTITY, *map(slot_key, ignore)}
    slots = [slot for key, slot in schema.slots.items() if slot.use != "unspoken" and key not in left_out]
    slots.sort(key=lambda slot: slot_key(slot.name) != schema.anchor)
    loader = jinja2.ChoiceLoader([jinja2.PackageLoader("beamwright.serve"), jinja2.PackageLoader("beamwright.report")])
    page = templates.overlay(loader=loader).get_template("playground.html")
    return page.render(slots=slots, acts=list(schema.acts.values()), closed=schema.closed)
