"""A quick run of benchmarks/truth.py, whose judges share no code with the checker."""

import importlib
import sys
from collections import Counter
from pathlib import Path

import pytest

sys.path.append(str(Path(__file__).parents[2] / "benchmarks"))
truth = importlib.import_module("truth")


@pytest.mark.parametrize("table", truth.TABLES.values(), ids=truth.TABLES)
def test_no_false_text_is_faithful_and_few_are_plain(table):
    counts = Counter()
    for size in (30, 200):
        own, notes = truth.run(table, size, truth.FAULTY, rows=40, seed=1)
        assert not own["false"], notes[0]
        counts.update(own)
    assert counts["cautious full"] <= 0.2 * counts["full"]
    assert counts["cautious with empty cells"] <= 0.35 * counts["with empty cells"]


def test_the_judge_finds_a_false_text():
    row = {"company": "Acme", "open": 5.0, "close": 4.0}
    assert truth.faults(truth.TABLES["stocks"], row, "Acme rose from $5.00 to $4.00.") == ["claims 'rose'"]
    assert truth.faults(truth.TABLES["stocks"], row, "Acme closed at $4.00.") == ["lacks open"]
