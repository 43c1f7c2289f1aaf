import os
from pathlib import Path

import pytest
from hypothesis import settings

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=60, database=None)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def data():
    """The folder of real corpora."""
    if not os.environ.get("BEAMWRIGHT_DATA"):
        pytest.skip("BEAMWRIGHT_DATA is not set")
    return Path(os.environ["BEAMWRIGHT_DATA"])
