import csv
import json
import os
import subprocess
import sys

import pytest

from beamwright.generator import generator as generator_module
from beamwright.generator.generator import Generator

TABLE = 'name,eatType,area,id\nAromi,pub,riverside,7\n=Cotto,coffee shop,,8\n"Two\nLines",pub,riverside,9\n'


@pytest.fixture
def table(tmp_path):
    (path := tmp_path / "in.csv").write_text(TABLE)
    return path


def test_one_line_per_row(command, table):
    status, out, _ = command("generate", table, "name[Zizzi], food[Thai], eatType[pub]", "--ignore", "id")
    lines = out.splitlines()
    assert status == 0 and len(lines) == 4
    assert all(name in line for name, line in zip(["Aromi", "=Cotto", r"Two\nLines", "Zizzi"], lines, strict=True))


def test_a_table_keeps_its_columns_and_holds_no_formula(command, table, tmp_path):
    assert command("generate", table, "--ignore", "id", "-o", tmp_path / "out.csv")[0] == 0
    rows = list(csv.DictReader((tmp_path / "out.csv").open(encoding="utf-8-sig", newline="")))
    assert list(rows[0]) == ["name", "eatType", "area", "id", "text", "faithful", "fact_check", "way"]
    assert [row["id"] for row in rows] == ["7", "8", "9"]
    assert not any(cell.startswith("=") for row in rows for cell in row.values())
    assert sorted(path.name for path in tmp_path.iterdir()) == ["in.csv", "out.csv"]


@pytest.mark.parametrize(
    ("content", "arguments", "message"),
    [
        ('mr\n"name[A], area[riverside]"\n"name[B], area[river"\n', [], "in.csv:3"),
        ("name,aera\nAromi,\nCotto,riverside\n", [], "in.csv:3: unknown slot 'aera'; did you mean 'area'?"),
        ("", [], "in.csv"),
        (TABLE, ["--model", "./nowhere"], "no such model"),
        (TABLE, ["nowhere.csv", "--ignore", "id"], "nowhere.csv: no such file"),
        (TABLE, ["--steps", "x"], "whole numbers"),
    ],
)
def test_bad_input_gets_one_line_and_no_output(command, table, tmp_path, content, arguments, message):
    table.write_text(content)
    for output in ([], ["-o", tmp_path / "out.jsonl"]):
        status, out, err = command("generate", table, *arguments, *output)
        assert (status, out, err.count("\n")) == (2, "", 1) and message in err
        assert list(tmp_path.iterdir()) == [table]


def test_an_input_is_never_overwritten(command, table):
    assert command("generate", table, "--ignore", "id", "-o", table)[0] == 2
    assert table.read_text() == TABLE


def test_strict(command):
    assert command("generate", "name[Aromi], eatType[pub], area[riverside]", "--strict")[0] == 0
    status, out, err = command("generate", "name[Aromi], eatType[pub], familyFriendly[maybe]", "--strict")
    assert status == 1 and out.startswith("Aromi is a pub") and "1 of 1 texts" in err


def test_an_interrupted_job_resumes(command, table, tmp_path, monkeypatch):
    output, spoken, speak = tmp_path / "out.jsonl", [], Generator.speak

    def failing_once(self, frames, options, memory):
        spoken.append(frames[0].record.facts[0].value)
        if len(spoken) == 2:
            raise KeyboardInterrupt
        return speak(self, frames, options, memory)

    monkeypatch.setattr(generator_module, "CHUNK", 1)
    monkeypatch.setattr(Generator, "speak", failing_once)
    assert command("generate", table, "--ignore", "id", "-o", output)[0] != 0 and not output.exists()
    with next(tmp_path.glob(".*.partial")).open("a") as journal:
        journal.write('{"text": "half a li')
    assert command("generate", table, "--ignore", "id", "-o", output)[0] == 0
    assert spoken == ["Aromi", "=Cotto", "=Cotto", "Two\nLines"]
    rows = [json.loads(line) for line in output.read_text().splitlines()]
    assert len(rows) == 3 and all(row["name"] in row["text"] for row in rows)


def test_interactive_mode_survives_a_bad_line(command, monkeypatch):
    lines = ["name[Aromi", "name[Aromi], eatType[pub], area[riverside]"]

    def typed(_):
        if not lines:
            raise EOFError
        return lines.pop(0)

    monkeypatch.setattr("sys.stdin.isatty", lambda: True)
    monkeypatch.setattr("builtins.input", typed)
    status, out, err = command("generate", "--search", "best-first")
    assert status == 0 and err.count("\n") == 2
    assert out.count("slot errors") == 5 and "0 slot errors" in out.splitlines()[0]


def test_check_lists_the_faulty_texts(command, tmp_path):
    (path := tmp_path / "texts.csv").write_text(
        "name,area,text\nAromi,riverside,Aromi is by the river.\nCotto,riverside,Cotto is in the city centre.\n"
    )
    status, out, err = command("check", path)
    assert status == 1 and "1 of 2" in err
    assert out.startswith(f"{path}:3: wrong: area[riverside]") and "Aromi" not in out
    assert command("check", "name[Aromi], area[riverside]", "Aromi is by the river.")[0] == 0


def test_help_imports_nothing_heavy():
    code = "import sys, beamwright.cli; print({'torch', 'numpy', 'fastapi', 'ray', 'transformers'} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "set()"


def test_no_library_reports_leaks_after_training(examples, tmp_path):
    arguments = ["train", examples / "products.csv", "--arch", "seq2seq", "--epochs", "1", "-o", tmp_path]
    ran = subprocess.run([sys.executable, "-m", "beamwright", *arguments], capture_output=True, text=True, check=True)
    assert "leaked" not in ran.stderr and f"Saved in {tmp_path}" in ran.stdout + ran.stderr


def test_output_is_utf_8_in_any_locale():
    line = [sys.executable, "-m", "beamwright", "generate", "-"]
    environment = os.environ | {"LC_ALL": "C", "PYTHONUTF8": "0", "PYTHONCOERCECLOCALE": "0"}
    ran = subprocess.run(line, input="name[Zoë 東京], food[Thai]".encode(), env=environment, capture_output=True)
    assert "Zoë 東京" in ran.stdout.decode()
