import os
from pathlib import Path

import pytest
from hypothesis import settings

os.environ.setdefault("OMP_NUM_THREADS", "1")  # Test processes share the cores.
settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=60, database=None)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def data():
    """The folder of real corpora."""
    if not os.environ.get("BEAMWRIGHT_DATA"):
        pytest.skip("BEAMWRIGHT_DATA is not set")
    return Path(os.environ["BEAMWRIGHT_DATA"])


@pytest.fixture(scope="session")
def examples():
    return Path(__file__).parents[1] / "examples"


@pytest.fixture(scope="session")
def bundled():
    from beamwright import Generator

    return Generator.load()


@pytest.fixture
def command(monkeypatch, capsys):
    """Run the command in this process, and give its exit status, standard output and standard error."""
    from beamwright.cli import main

    def run(*arguments):
        monkeypatch.setattr("sys.argv", ["beamwright", *map(str, arguments)])
        with pytest.raises(SystemExit) as ended:
            main()
        return (ended.value.code, *capsys.readouterr())

    return run


@pytest.fixture(autouse=True)
def no_model_download(request, monkeypatch):
    """Unless a test asks for real data, pretrained models find that their checker's model cannot be loaded."""
    if "data" not in request.fixturenames:
        monkeypatch.setattr("beamwright.checking.entailment.checker.EntailmentChecker._own_model", None)
