import ipaddress
import json
import os
import signal
import socket
import subprocess
import sys

import pytest
import typer
from typer.testing import CliRunner

from beamwright import Generator, InputError, cluster
from beamwright.cli.ray_option import Ray, WithRay
from beamwright.generator.jobs import accepted
from beamwright.records import as_rows, read_rows, write_rows

pytestmark = pytest.mark.filterwarnings("ignore::DeprecationWarning")  # Ray warns of its own defaults.


@pytest.fixture(scope="module")
def ray():
    pytest.importorskip("ray")
    with cluster.connected() as ray:
        yield ray


@pytest.fixture(autouse=True)
def no_other_cluster(monkeypatch):
    monkeypatch.delenv("RAY_ADDRESS", raising=False)


@pytest.mark.parametrize(
    ("arguments", "expected"),
    [
        ("in.csv", ["in.csv", None]),
        ("in.csv --ray", ["in.csv", "local"]),
        ("--ray in.csv", ["in.csv", "local"]),
        ("--ray e2e:test", ["e2e:test", "local"]),
        ("--ray head:6379 in.csv", ["in.csv", "head:6379"]),
        ("in.csv --ray auto", ["in.csv", "auto"]),
        ("in.csv --ray=head:6379", ["in.csv", "head:6379"]),
    ],
)
def test_the_address_may_be_left_out(arguments, expected):
    def echo(file: str, ray: Ray = None):
        print(json.dumps([file, ray]))

    (parser := typer.Typer()).command(cls=WithRay)(echo)
    assert json.loads(CliRunner().invoke(parser, arguments).stdout) == expected


def test_a_local_ray_keeps_to_loopback_and_has_no_dashboard(ray):
    import psutil  # Ray brings its own.

    processes = psutil.Process().children(recursive=True)
    addresses = [ipaddress.ip_address(one.laddr.ip) for process in processes for one in process.net_connections()]
    assert addresses
    assert all((getattr(address, "ipv4_mapped", None) or address).is_loopback for address in addresses)
    assert not any(word.endswith("dashboard.py") for process in processes for word in process.cmdline())


def test_a_killed_worker_loses_and_doubles_nothing(ray, generator, records, tmp_path, monkeypatch):
    monkeypatch.setattr(cluster, "FEWEST_RECORDS", 8)
    driver, killed = os.getpid(), tmp_path / "killed"

    def shortest(record, text):
        if "Place 30" in text and os.getpid() != driver and not killed.exists():
            killed.touch()
            os.kill(os.getpid(), signal.SIGKILL)
        return -len(text)

    with accepted(generator, as_rows(records[:50]), (), {"search": "beam", "beam": 2, "ranker": shortest}) as job:
        # Actors get the model from this process, so the path that they are told need not exist.
        on_ray = cluster.RayJob(job, str(tmp_path / "elsewhere"), {"device": "cpu"})
        assert list(on_ray.results(start=3)) == list(job.results(start=3))
    assert killed.exists()


def test_the_command_keeps_each_text_with_its_row(ray, generator, records, tmp_path):
    rows = [{"id": at, **record} for at, record in enumerate(records[:8])]
    write_rows(tmp_path / "in.csv", rows)
    command = f"-m beamwright generate --ray {ray.get_runtime_context().gcs_address} in.csv --ignore id -o out.parquet"
    subprocess.run([sys.executable, *command.split()], cwd=tmp_path, check=True)
    written = [(row.columns["id"], row.columns["text"]) for row in read_rows(tmp_path / "out.parquet")]
    assert written == [(str(at), result.text) for at, result in enumerate(generator.generate(records[:8]))]


def test_actors_get_the_phrasebook_that_was_loaded(ray, tmp_path):
    (path := tmp_path / "book.toml").write_text('phrase = [{ text = "Meet {name}." }]')
    with accepted(Generator.load(path), as_rows([{"name": "Ash", "id": 1}]), (), {}) as job:
        path.unlink()
        assert [one["text"] for one in cluster.RayJob(job, str(path), {}).results()] == ["Meet Ash."]


def test_an_address_with_no_ray_is_refused(ray, monkeypatch):
    monkeypatch.setattr(ray, "is_initialized", lambda: False)
    with socket.socket() as unheard:
        unheard.bind(("127.0.0.1", 0))
        address = f"127.0.0.1:{unheard.getsockname()[1]}"
        with pytest.raises(InputError, match=f"cannot use Ray at {address}"), cluster.connected(address):
            pass
