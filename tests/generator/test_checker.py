"""What the learned checker hears."""

import random

import numpy as np
import pytest

from beamwright import Generator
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


@pytest.mark.parametrize(("lead", "anyones", "own"), [(-0.5, False, False), (1, True, False), (3, True, True)])
def test_a_yes_must_lead_and_in_the_models_own_text_clearly(monkeypatch, lead, anyones, own):
    generator = Generator.load()
    checker, record = generator.voice.checker, {"name": "Aromi", "familyFriendly": "yes"}
    yes, no = (checker.label_ids["familyfriendly", value] for value in ("yes", "no"))
    checker.lexicon.margins = {yes: 2.0}

    def mentions(tokens):
        logits = np.full((len(tokens), len(checker.label_ids)), -np.inf)
        logits[:, yes], logits[:, no] = lead, 0
        return np.arange(len(tokens)), np.zeros(len(tokens), int), logits

    monkeypatch.setattr(checker, "mentions", mentions)
    (result,) = generator.generate([record], search="greedy")
    assert result.faithful == own
    assert generator.check([record], [result.text])[0].faithful == anyones


@pytest.mark.parametrize(
    ("text", "finding"), [("Aromi serves French food.", "missing: food[French]"), ("Aromi serves <food> food.", "ok")]
)
def test_the_model_must_copy_a_copied_value(bundled, text, finding):
    frame = bundled.frame(next(as_rows("name[Aromi], food[French]")))
    tokens = text.lower().replace("aromi", "<name>").replace(".", " ￭.").split()
    assert str(bundled.voice.realise([frame], [[*bundled.voice.words.encode(tokens), 1]])[0].verdict) == finding


def test_a_slots_own_word_is_an_added_fact_without_it():
    rows = []
    for number in range(120):
        usb = ["yes", "no", None][number % 3]
        ports = {"yes": " It has a USB port.", "no": " It has no USB port.", None: ""}[usb]
        rows.append({"name": f"Set{number}", "ports": usb, "text": f"Set{number} is a television.{ports}"})
    rows[2]["text"] = "Set2 is a USB television."
    verdicts = check_training_texts(list(as_rows(rows)))
    assert "usb" in verdicts[2].added and all(verdict.faithful for verdict in verdicts[3:])
