import base64

import httpx
import pytest

from beamwright import Generator
from beamwright.limits import MAX_REQUEST_BYTES, MAX_TABLE_BYTES, MAX_TABLE_ROWS
from beamwright.records import read_rows, write_rows
from beamwright.serve import uploads
from beamwright.serve.app import create_app


@pytest.fixture(scope="module")
def upload(generator, serving):
    with serving(create_app(generator)) as (url, _):

        def post(name, content, **options):
            body = {"name": name, "content": base64.b64encode(content).decode(), **options}
            return httpx.post(f"{url}/table", json=body, trust_env=False, timeout=60)

        yield post


@pytest.mark.parametrize("suffix", [".csv", ".xlsx"])
def test_an_upload_gives_the_file_that_the_command_writes(upload, generator, command, tmp_path, monkeypatch, suffix):
    monkeypatch.setattr(Generator, "load", lambda *_, **__: generator)
    given, written, downloaded = (tmp_path / f"{name}{suffix}" for name in ("given", "written", "downloaded"))
    write_rows(given, [{"name": name, "food": "Thai", "cost": 1234.567, "text": "old"} for name in ("Ōkami", "=1+1")])
    assert command("generate", given, "--ignore", "cost", "-o", written)[0] == 0
    answer = upload(f"../My places{suffix.upper()}", given.read_bytes(), ignore=["cost"]).json()
    downloaded.write_bytes(base64.b64decode(answer["content"]))
    rows = [row.columns for row in read_rows(downloaded)]
    assert answer["name"] == f"texts{suffix}"
    assert rows == [row.columns for row in read_rows(written)]
    assert answer["results"][0]["text"] == rows[0]["generated_text"]


def test_a_table_past_a_limit_is_refused(upload):
    rows = b"name,food\n" + b"%s,Thai\n" % (b"A" * (MAX_REQUEST_BYTES // MAX_TABLE_ROWS)) * (MAX_TABLE_ROWS + 1)
    assert f"{MAX_TABLE_ROWS:,} rows" in upload("long.csv", rows).json()["detail"]
    assert upload("large.csv", b"x" * (MAX_TABLE_BYTES + 10_000)).status_code == 413


def test_a_table_that_reads_too_slowly_is_refused(upload, monkeypatch):
    monkeypatch.setattr(uploads, "MAX_TABLE_SECONDS", 0.001)
    assert "seconds" in upload("slow.csv", b"name,food\nA,Thai\n").json()["detail"]
