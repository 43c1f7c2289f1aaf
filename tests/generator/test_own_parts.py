"""A user's own checker, and a user's own kind of model."""

import json
from pathlib import Path

import numpy as np
import pytest

from beamwright import Generator, InputError
from beamwright.checking.verdict import Unsupported, Verdict
from beamwright.generator.fallback import wider
from beamwright.generator.folder import MANIFEST
from beamwright.generator.voice import Voice
from beamwright.search import Problem, Step
from beamwright.text.schema import Schema
from beamwright.text.surface import Surface

AROMI = {"name": "Aromi", "eatType": "pub", "area": "riverside"}


class Without:
    """Finds one word unsupported."""

    def __init__(self, word):
        self.word = word

    def check(self, records, texts):
        return [self.verdict(record, text) for record, text in zip(records, texts, strict=True)]

    def verdict(self, record, text):
        start = text.find(self.word)
        spans = (Unsupported(start, start + len(self.word), self.word, "added"),) * (start >= 0)
        return Verdict(tuple((fact, "said" if fact.value in text else "missing") for fact in record.facts), spans)


class Echo(Voice):
    """Says its record's values, in one token."""

    kind, max_tokens, row_budget = "echo", 2, 100
    schema, surface = Schema(), Surface()

    def problem(self, frames, plan=None):
        self.count = len(frames)
        return Problem(self, [f.record for f in frames], [0] * self.count, lambda at, _: self.realise(frames, [])[at])

    def start(self, width):
        log_probs = np.tile([0.0, *[-np.inf] * (width - 1)], (self.count, 1))
        return Step(np.arange(self.count), np.zeros(log_probs.shape, int), log_probs, np.ones(log_probs.shape, bool))

    def realise(self, frames, tokens):
        return [" ".join(frame.fillers.values()) for frame in frames]

    def save(self, folder):
        (folder / "echo.txt").write_text("echo")

    @classmethod
    def load(cls, folder, device, precision):
        return cls()


def test_a_users_checker_steers_and_checks(bundled):
    usual = bundled.generate([AROMI])[0].text
    word = " " + usual.split()[-1] if usual.endswith("area.") else " in the"
    checker = Without(word)
    assert bundled.check([AROMI], [usual], checker=checker)[0].added == (word,)
    (result,) = bundled.generate([AROMI], checker=checker)
    assert word not in result.text and result.faithful and result.way != "plain"


def test_a_users_kind_of_model_loads_again(tmp_path):
    Generator(Echo()).save(tmp_path)
    (result,) = Generator.load(tmp_path).generate([AROMI])
    assert result.text == "Aromi pub riverside" and not result.faithful and result.way == "search"
    assert Generator.load(tmp_path).generate([AROMI], checker=Without("bar"))[0].faithful
    (tmp_path / MANIFEST).write_text(json.dumps(json.loads((tmp_path / MANIFEST).read_text()) | {"kind": "other"}))
    with pytest.raises(InputError, match="kind 'other': import the module"):
        Generator.load(tmp_path)


def test_the_wider_search_keeps_the_options_in_force(bundled):
    options = wider(bundled.options(horizon=7, length_exponent=0.3), 70)
    assert (options.horizon, options.length_exponent, options.beam) == (7, 0.3, 5)


def test_a_folder_of_format_1_says_once_that_it_is_old_and_can_be_saved_again(tmp_path):
    with pytest.warns(UserWarning, match="training it again") as caught:
        old = Generator.load(Path(__file__).parent / "format-1")
    old.save(tmp_path)
    records = ["inform(name=नया ढाबा;area=चौक;kids=no)"]
    assert len(caught) == 1 and Generator.load(tmp_path).generate(records) == old.generate(records)
    (result,) = old.generate(records)
    assert not old.check(records, [result.text + " खाना मुफ़्त"])[0].faithful
