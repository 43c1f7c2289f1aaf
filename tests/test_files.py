"""One writer at a time, and outputs that keep their place in the file system."""

import json
import os
import stat
import subprocess
import sys

import pytest

from beamwright.errors import InputError
from beamwright.files import replacing, reserved
from beamwright.generator import generator as generator_module
from beamwright.generator.folder import claimed
from beamwright.generator.generator import Generator
from beamwright.generator.jobs import Journal

NAMES = ["Aromi", "Cotto", "Zizzi"]


@pytest.fixture
def table(tmp_path):
    (path := tmp_path / "in.csv").write_text("name,eatType,area\n" + "".join(f"{n},pub,riverside\n" for n in NAMES))
    return path


def listing(folder):
    return sorted(path.name for path in folder.iterdir())


def test_a_second_job_is_refused_until_the_first_is_killed(command, table, tmp_path):
    output, link = tmp_path / "out.csv", tmp_path / "link.csv"
    link.symlink_to(output)
    hold = "import sys, beamwright.files as f\nwith f.reserved(f.Path(sys.argv[1])): print(flush=True); input()"
    with subprocess.Popen([sys.executable, "-c", hold, output], stdin=subprocess.PIPE, stdout=subprocess.PIPE) as first:
        first.stdout.readline()
        for name in (output, link):
            status, _, err = command("generate", table, "-o", name)
            assert status == 2 and "another job is writing it" in err
        first.kill()
    assert command("generate", table, "-o", output)[0] == 0
    assert listing(tmp_path) == ["in.csv", "link.csv", "out.csv"]


def test_a_refused_job_leaves_the_lock_in_force(tmp_path):
    with reserved(tmp_path / "out.csv"):
        for _ in range(2):
            with pytest.raises(InputError, match="another job"), reserved(tmp_path / "out.csv"):
                pass


def test_a_second_training_is_refused(command, examples, tmp_path):
    with claimed(tmp_path / "model", overwrite=False):
        for line in (["train"], ["tune"], ["train-ranker"]):
            status, _, err = command(*line, examples / "products.csv", "-o", tmp_path / "model")
            assert status == 2 and "another job is writing it" in err
    assert listing(tmp_path) == []


def test_a_training_clears_what_a_killed_save_left(tmp_path):
    (tmp_path / ".saving-x1").mkdir()
    with claimed(tmp_path, overwrite=False):
        pass
    assert listing(tmp_path) == []


def test_a_link_stays_a_link_and_a_private_file_private(tmp_path):
    (real := tmp_path / "real.csv").write_text("old")
    real.chmod(0o640)
    (link := tmp_path / "link.csv").symlink_to(real.name)
    with replacing(link) as scratch:
        scratch.write_text("new")
        assert stat.S_IMODE(scratch.stat().st_mode) == 0o600
    assert link.is_symlink() and real.read_text() == "new" and stat.S_IMODE(real.stat().st_mode) == 0o640


def test_only_an_ordinary_file_is_replaced(tmp_path):
    os.mkfifo(pipe := tmp_path / "pipe.csv")
    with pytest.raises(InputError, match="not an ordinary file"), replacing(pipe):
        pass


def test_content_is_synced_before_it_replaces_and_the_name_after(tmp_path, monkeypatch):
    (path := tmp_path / "out.txt").write_text("old")
    seen = []
    monkeypatch.setattr(os, "fsync", lambda _: seen.append(path.read_text()))
    with replacing(path) as scratch:
        scratch.write_text("new")
    assert seen == ["old", "new"]


def test_another_jobs_leavings_are_cleared_and_never_used(command, table, tmp_path, monkeypatch):
    output, speak = tmp_path / "out[1].jsonl", Generator.speak

    def failing(self, frames, *rest):
        if frames[0].record.facts[0].value == NAMES[-1]:
            raise KeyboardInterrupt
        return speak(self, frames, *rest)

    with monkeypatch.context() as patched:
        patched.setattr(generator_module, "CHUNK", 1)
        patched.setattr(Generator, "speak", failing)
        assert command("generate", table, "-o", output)[0] != 0
    (tmp_path / f".writing.{output.name}").write_text("half")
    (tmp_path / ".other.jsonl.0123456789abcdef.partial").touch()
    table.write_text(table.read_text().replace("Aromi", "Wildwood"))
    assert command("generate", table, "-o", output)[0] == 0
    assert all(row["name"] in row["text"] for row in map(json.loads, output.read_text().splitlines()))
    assert listing(tmp_path) == [".other.jsonl.0123456789abcdef.partial", "in.csv", output.name]


@pytest.mark.parametrize("damage", [b"\0\0\0\n", b'[0, {"text": "a"}]\n', b'[1, {"text": "b"}]', b"7\n", b"\xff\n"])
def test_a_journal_is_trusted_up_to_its_first_damage(tmp_path, damage):
    (path := tmp_path / "journal").write_bytes(b'[0, {"text": "a"}]\n' + damage)
    journal = Journal(path)
    with pytest.raises(InputError, match="was changed"):
        list(journal.read(2))
    list(journal.written([{"text": "c"}]))
    assert list(journal.read(2)) == [{"text": "a"}, {"text": "c"}]


def test_an_added_column_has_one_name_in_all_rows(command, tmp_path):
    rows = [{"name": "Aromi", "food": "Thai"}, {"name": "Cotto", "food": "Thai", "text": "Theirs."}]
    (source := tmp_path / "in.json").write_text(json.dumps(rows))
    assert command("generate", source, "-o", tmp_path / "out.json")[0] == 0
    written = json.loads((tmp_path / "out.json").read_text())
    assert [row.get("text") for row in written] == [None, "Theirs."]
    assert all(row["name"] in row["generated_text"] for row in written)


def test_arguments_are_not_expanded_on_windows(command, monkeypatch):
    given = {}
    monkeypatch.setattr("beamwright.cli.app", lambda **options: sys.exit(given.update(options)))
    command("generate", "priceRange[$$$]")
    assert given == {"windows_expand_args": False}
