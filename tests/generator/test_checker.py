"""What the learned checker hears."""

import random

from beamwright.records import as_rows
from beamwright.training.trainer import check_training_texts

SLOTS = ["price", "weight", "warranty", "colour", "height", "width"]


def test_a_few_texts_teach_a_fact_that_has_no_value():
    generator, rows = random.Random(0), []
    for number in range(300):
        values = {slot: str(generator.randint(100, 999)) for slot in generator.sample(SLOTS, 2)}
        said = " and ".join(f"a {slot} of {value}" for slot, value in values.items())
        rows.append({"name": f"Item{number}", **values, "text": f"Item{number} has {said}."})
    unknown = [
        {"act": "unknown", one: "none", other: "none", "text": f"We know nothing of its {one} or {other}."}
        for one, other in zip(SLOTS, [*SLOTS[1:], SLOTS[0]], strict=True)
    ]
    assert all(verdict.faithful for verdict in check_training_texts(list(as_rows(2 * unknown + rows)))[:6])


def test_a_slots_own_word_is_an_added_fact_without_it():
    rows = []
    for number in range(120):
        usb = ["yes", "no", None][number % 3]
        ports = {"yes": " It has a USB port.", "no": " It has no USB port.", None: ""}[usb]
        rows.append({"name": f"Set{number}", "ports": usb, "text": f"Set{number} is a television.{ports}"})
    rows[2]["text"] = "Set2 is a USB television."
    verdicts = check_training_texts(list(as_rows(rows)))
    assert "'usb' (only if ports is given)" in verdicts[2].added and all(verdict.faithful for verdict in verdicts[3:])
