"""A small corpus in E2E's form, written for these tests."""

import csv
import itertools

import pytest

FOODS, AREAS, KINDS = (
    ("French", "Italian", "Indian"),
    ("riverside", "city centre"),
    ("pub", "restaurant", "coffee shop"),
)


def pairs(names):
    for name, (food, area, kind) in zip(itertools.cycle(names), itertools.product(FOODS, AREAS, KINDS)):
        record = f"name[{name}], eatType[{kind}], food[{food}], area[{area}]"
        yield record, f"{name} is a {kind} that serves {food} food in the {area} area."
        yield record, f"In the {area} there is a {kind} called {name}. It serves {food} food."


@pytest.fixture(scope="session")
def corpus(tmp_path_factory):
    """Laid out like $BEAMWRIGHT_DATA."""
    folder = tmp_path_factory.mktemp("data")
    (folder / "e2e").mkdir()
    splits = {
        "trainset": [*pairs(["Lumo", "Tarn"])],
        "devset": [*pairs(["Vell"])][:8],
        "testset_w_refs": [*pairs(["Oro"])][-8:],
    }
    for name, rows in splits.items():
        with (folder / "e2e" / f"{name}.csv").open("w", encoding="utf-8", newline="") as file:
            csv.writer(file).writerows([("mr", "ref"), *rows])
    return folder


@pytest.fixture
def e2e(corpus, monkeypatch):
    """Makes the name e2e stand for the small corpus."""
    monkeypatch.setenv("BEAMWRIGHT_DATA", str(corpus))
