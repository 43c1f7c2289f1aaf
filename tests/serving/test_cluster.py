import ipaddress
import json
import shutil

import pytest
import typer
from typer.testing import CliRunner

from beamwright import Generator
from beamwright.cli import app
from beamwright.cli.ray_option import Ray, WithRay
from beamwright.cluster import RayJob, connected
from beamwright.generator.jobs import accepted
from beamwright.records import as_rows, read_rows, write_rows


@pytest.fixture(scope="module")
def ray():
    with connected() as ray:
        yield ray


@pytest.fixture(autouse=True)
def no_other_cluster(monkeypatch):
    monkeypatch.delenv("RAY_ADDRESS", raising=False)


def our_processes():
    import psutil  # Ray brings its own.

    return psutil.Process().children(recursive=True)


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
    processes = our_processes()
    addresses = [ipaddress.ip_address(one.laddr.ip) for process in processes for one in process.net_connections()]
    assert addresses
    assert all((getattr(address, "ipv4_mapped", None) or address).is_loopback for address in addresses)
    assert not any(word.endswith("dashboard.py") for process in processes for word in process.cmdline())


def test_a_killed_worker_loses_and_doubles_nothing(ray, generator, records, tmp_path):
    copy = Generator.load(shutil.copytree(generator.folder, tmp_path / "model"))
    many = [{**record, "name": f"{record['name']}-{turn}"} for turn in range(4) for record in records]
    with accepted(copy, as_rows(many), (), {"beam": 2}) as job:
        # Actors get the model from this process, so the path that they are told need not exist.
        results = RayJob(job, str(tmp_path / "elsewhere"), {"device": "cpu"}).results(start=3)
        first = next(results)
        workers = [one for one in our_processes() if "MapWorker" in " ".join(one.cmdline())]
        assert workers
        for worker in workers:
            worker.kill()
        assert [first, *results] == list(job.results(3))


def test_the_command_keeps_each_text_with_its_row(ray, generator, records, tmp_path):
    rows = [{"id": at, **record} for at, record in enumerate(records[:20])]
    write_rows(tmp_path / "in.csv", rows)
    arguments = ["generate", "--ray", str(tmp_path / "in.csv"), "--ignore", "id", "-o", str(tmp_path / "out.parquet")]
    CliRunner().invoke(app, arguments, catch_exceptions=False)
    written = [(row.columns["id"], row.columns["text"]) for row in read_rows(tmp_path / "out.parquet")]
    assert written == [(str(at), result.text) for at, result in enumerate(generator.generate(records[:20]))]
