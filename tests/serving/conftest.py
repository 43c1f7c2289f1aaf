import itertools
import threading
from contextlib import contextmanager

import pytest

from beamwright import Generator, train
from beamwright.serve.running import listen, server, url

FULL = {
    "name": "Aromi",
    "eatType": "pub",
    "food": "Italian",
    "priceRange": "cheap",
    "customer rating": "5 out of 5",
    "area": "riverside",
    "familyFriendly": "no",
    "near": "The Old Mill",
}


@pytest.fixture(scope="session")
def generator():
    return Generator.load(device="cpu")


@pytest.fixture(scope="session")
def full():
    """A record with every slot of the bundled model."""
    return FULL


@pytest.fixture(scope="session")
def records():
    """127 records, no two with the same name or slots."""
    others = [slot for slot in FULL if slot != "name"]
    subsets = (subset for size in range(1, 8) for subset in itertools.combinations(others, size))
    return [{"name": f"Place {at}", **{slot: FULL[slot] for slot in subset}} for at, subset in enumerate(subsets)]


@pytest.fixture(scope="session")
def hindi():
    """A barely trained SC-LSTM."""
    dishes = itertools.product(["अमन", "गुलाब", "चाँदनी", "सागर", "मोती", "कमल"], ["डोसा", "चाट", "खीर", "पुलाव"])
    rows = [{"नाम": name, "खाना": dish, "text": f"{name} में {dish} मिलता है।"} for name, dish in dishes]
    rows += [{"नाम": row["नाम"], "text": f"{row['नाम']} एक भोजनालय है।"} for row in rows]
    return train(rows, arch="sclstm", epochs=1, device="cpu")


@pytest.fixture(scope="session")
def shop(tmp_path_factory):
    """A model whose tokens are whole sentences."""
    rows = [
        {
            "name": f"{first} {last}",
            "madeIn": land,
            "price": price,
            "text": f"{first} {last} is made in {land}. It costs £{price}.",
        }
        for price, (first, last, land) in enumerate(
            itertools.product(["Ash", "Elm", "Oak"], ["Desk", "Stool", "Shelf", "Bench"], ["Peru", "New Zealand"]), 31
        )
    ]
    return train(rows, tmp_path_factory.mktemp("shop"))


@pytest.fixture(scope="session")
def serving():
    """Run an application on a free loopback port; gives its URL and its uvicorn server."""

    @contextmanager
    def run(app):
        with listen("127.0.0.1", 0) as listener:
            running = server(app, listener)
            thread = threading.Thread(target=running.run, args=([listener],))
            thread.start()
            try:
                yield url(listener), running
            finally:
                running.should_exit = True
                thread.join()

    return run
