"""Public corpora by name."""

import os
from dataclasses import replace
from pathlib import Path

from beamwright.records.read import read_rows
from beamwright.records.record import Row

CORPORA = ("e2e", "webnlg", "rnnlg-restaurant", "rnnlg-hotel", "rnnlg-laptop", "rnnlg-tv", "hindi")


def corpus_file(relative_path: str) -> Path:
    return Path(os.environ["BEAMWRIGHT_DATA"]) / relative_path


def corpus_rows(name: str, split: str) -> list[Row]:
    path = {
        "e2e": {"train": "e2e/trainset.csv", "valid": "e2e/devset.csv", "test": "e2e/testset_w_refs.csv"},
        "webnlg": {
            "train": "webnlg2017/train",
            "valid": "webnlg2017/dev",
            "test": "webnlg2017/test/testdata_with_lex.xml",
        },
    }.get(name, {split: f"{name.replace('-', '/')}/{split}.json"})[split]
    rows = list(read_rows(corpus_file(path)))
    if name == "webnlg":
        rows = [replace(r, columns={**r.columns, "seen": split != "test" or i < 971}) for i, r in enumerate(rows)]
    return rows


def load_rows(source: str | Path, split: str = "train", text_column: str | None = None) -> list[Row]:
    name, _, named_split = str(source).partition(":")
    return corpus_rows(name, named_split or split) if name in CORPORA else list(read_rows(source, text_column))
