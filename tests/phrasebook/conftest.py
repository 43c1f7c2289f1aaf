import csv

import pytest

from beamwright import Generator, train


@pytest.fixture(scope="package")
def products(examples):
    with (examples / "products.csv").open(newline="", encoding="utf-8") as file:
        return [{name: cell for name, cell in row.items() if name != "description"} for row in csv.DictReader(file)]


@pytest.fixture(scope="package")
def model(examples, tmp_path_factory):
    """The tutorial's."""
    return train(examples / "products.csv", tmp_path_factory.mktemp("trained") / "model")


@pytest.fixture
def book(tmp_path):
    def load(text):
        (path := tmp_path / "book.toml").write_text(text, "utf-8")
        return Generator.load(path)

    return load
