import csv
import json

import pytest
from typer.testing import CliRunner

from beamwright.cli import app
from beamwright.errors import InputError
from beamwright.metrics import METRIC_NAMES, evaluate, evaluate_webnlg
from beamwright.metrics.sheet import FAULTS, FLUENCY
from beamwright.metrics.signature import SETTINGS
from beamwright.records import read_rows, write_rows

PUB, INN = "Aromi is a pub by the river.", "Zizzi is an inn in town."
REFERENCES = [["Aromi is a pub by the sea.", "By the river is a pub."], ["Zizzi is an inn in the town."]]
WANTED = evaluate([PUB, INN], REFERENCES)
NAMES = ["Aromi", "Zizzi", "Aromi"]
TEXTS = [REFERENCES[0][0], REFERENCES[1][0], REFERENCES[0][1]]


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    write_rows("refs.csv", [{"mr": f"name[{name}]", "ref": text} for name, text in zip(NAMES, TEXTS, strict=True)])
    (tmp_path / "a.txt").write_text(f"{PUB}\n{INN}\n")
    (tmp_path / "b.txt").write_text("=1+1\nAn inn, an inn.\n")
    return tmp_path


def run(command, stdin=None):
    result = CliRunner().invoke(app, command.split(), input=stdin, catch_exceptions=False)
    assert result.exit_code == 0, result.output
    return json.loads(result.stdout) if "--json" in command else result.stdout


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("distinct.txt", f"{PUB}\n{INN}"),
        ("rows.txt", f"\ufeff{PUB}\r\n{INN}\r\n{PUB}\r\n"),
        ("breaks.txt", "Aromi is a pub\\nby the river.\nZizzi is an\u2028inn in town.\n"),
        ("quoted.tsv", f"MR\toutput\r\r\n'name[Aromi]'\t'{PUB}'\r\r\n'name[Zizzi]'\t'{INN}'\r\r\n"),
        ("sorted.csv", f"mr,text,facts_ok\nname[Zizzi],{INN},yes\nname[Aromi],{PUB},no\n"),
        ("excel.txt", f"mr\toutput\nname[Aromi]\t{PUB}\nname[Zizzi]\t{INN}\n"),
        ("both.csv", f"text,description,generated_text\nold,x,{PUB}\nold,x,{INN}\n"),
        ("bare.jsonl", f'{{"text": "{PUB}"}}\n{{"text": "{INN}"}}\n'),
    ],
)
def test_every_form_of_outputs_scores_the_same(folder, name, content):
    (folder / name).write_bytes(content.encode())
    assert run(f"evaluate {name} --refs refs.csv --json") == pytest.approx(WANTED)


def test_every_form_of_references_scores_the_same(folder):
    (folder / "one").write_text(f"{TEXTS[0]}\n{TEXTS[1]}\n")
    (folder / "two").write_text(f"{TEXTS[2]}\n\n")
    (folder / "blocks.txt").write_text(f"{TEXTS[0]}\n{TEXTS[2]}\n\n{TEXTS[1]}\n\n")
    write_rows("lists.jsonl", [{"name": name, "refs": texts} for name, texts in zip(NAMES, REFERENCES, strict=False)])
    for references in ("one --refs two", "blocks.txt", "lists.jsonl"):
        assert run(f"evaluate a.txt --refs {references} --json") == pytest.approx(WANTED)


def test_a_sorted_slot_table_is_paired_by_its_records():
    write_rows("shop.csv", [{"name": name, "text": text} for name, text in zip(NAMES, TEXTS, strict=True)])
    rows = [("Zizzi", INN), ("Aromi", PUB), ("Aromi", PUB)]
    write_rows("out.csv", [{"name": name, "text": "old", "generated_text": text, "ok": True} for name, text in rows])
    assert run("evaluate out.csv --refs shop.csv --json") == pytest.approx(WANTED)


def test_rows_with_different_outputs_all_count_and_so_do_empty_lines():
    scores = run("evaluate - --refs refs.csv --json", f"{PUB}\n{INN}\n\n")
    assert scores == pytest.approx(evaluate([PUB, INN, ""], [*REFERENCES, REFERENCES[0]]))


def test_the_table_for_people():
    printed = run("evaluate a.txt --refs refs.csv --metrics BLEU,nist")
    bleu, nist = map(str.split, printed.splitlines())
    assert (bleu[:2], nist[:2]) == (["bleu", f"{WANTED['bleu']:.2f}"], ["nist", f"{WANTED['nist']:.4f}"])
    assert bleu[2].startswith("nrefs:var|case:lc|tok:13a+script|order:4|smooth:exp|version:beamwright-")


def test_a_signature_tells_the_protocol_and_the_number_of_references(command):
    assert set(SETTINGS) == set(METRIC_NAMES)
    assert "nrefs:1|case:lc|tok:webnlg2017|" in run("evaluate a.txt --refs b.txt --protocol webnlg")
    _, printed, signatures = command("evaluate", "a.txt", "--refs", "a.txt", "--refs", "b.txt", "--json")
    assert [line.split()[0] for line in signatures.splitlines() if "nrefs:2|" in line] == list(json.loads(printed))


def test_webnlg_folds_to_ascii_and_takes_three_references(folder):
    assert evaluate_webnlg(["Århus—a big city"], [["arhus - a BIG city"]]) == {"bleu": pytest.approx(100)}
    entries = [
        {"category": "City", "triples": ["a | b | c"], "references": [PUB]},
        {"category": "Artist", "triples": ["a | b | d"], "references": ["x", "y", "z", INN]},
    ]
    write_rows("entries.jsonl", entries)
    scores = run("evaluate a.txt --refs entries.jsonl --protocol webnlg --json")
    assert (scores["bleu_seen"], scores["bleu_unseen"]) == pytest.approx((100, 0))
    compared = run("compare a.txt b.txt --refs entries.jsonl --protocol webnlg --json")
    assert compared["bleu"]["a"] == pytest.approx(scores["bleu"])


@pytest.mark.parametrize(
    ("command", "content", "message"),
    [
        ("evaluate x.txt --refs refs.csv", b"a\n", "x.txt has 1 outputs but the references have 2 records in 3 rows"),
        ("evaluate x.txt --refs refs.csv", b"\xc3\xa0\ncaf\xe9\n", "x.txt:2: this is not utf-8"),
        ("evaluate x.csv --refs refs.csv", b"a,b\n1,2\n", "no column of outputs"),
        ("evaluate x.csv --refs refs.csv", b"mr,text\nname[Zizzi],a\nname[Mill],b\n", r"lack name\[Mill\]"),
        ("evaluate a.txt --refs x.csv", b"mr\nname[a]\nname[b]\n", "x.csv:2: there is no reference"),
        ("evaluate a.txt --refs a.txt --refs x.txt", b"a\n", "x.txt has 1 lines but a.txt has 2"),
        ("evaluate a.txt --refs x.txt", b"", "no references"),
        ("evaluate a.txt --refs e2f", b"", "neither a file nor a corpus"),
        ("evaluate a.txt --refs refs.csv --protocol webnlg --metrics ter", b"", "BLEU only"),
        ("compare a.txt b.txt --refs refs.csv --sheet x.csv", b"filled in", "x.csv exists"),
        ("compare a.txt b.txt --refs a.txt --sheet new.csv", b"", "judges need the records"),
        ("tally a.txt --key x.txt", b"[]", "not the key"),
    ],
)
def test_bad_input_names_its_cause(folder, command, content, message):
    for name in ("x.txt", "x.csv"):
        (folder / name).write_bytes(content)
    with pytest.raises(InputError, match=message):
        run(command)


def test_compare_pairs_outputs_per_row_with_outputs_per_record(folder):
    (folder / "rows.txt").write_text(f"{PUB}\n{INN}\n{PUB}\n")
    wanted = {"a": WANTED["chrf"], "b": WANTED["chrf"], "p_value": 1}
    assert run("compare a.txt rows.txt --refs refs.csv --metrics chrf --json") == {"chrf": pytest.approx(wanted)}


def judged(sheet):
    rows = [dict(row.columns) for row in read_rows(sheet)]
    for row in rows:
        row[FLUENCY] = 1 if row["text 1"] in (PUB, INN) else 2
        for side in (0, 1):
            row[FAULTS["repetition"][side]] = "Yes " if "inn, an inn" in row[f"text {side + 1}"] else "n"
    return rows


@pytest.mark.parametrize("suffix", ["csv", "xlsx"])
def test_a_sheet_is_blind_and_its_tally_undoes_the_shuffle(suffix):
    run(f"compare a.txt b.txt --refs refs.csv --sheet sheet.{suffix}")
    rows = judged(f"sheet.{suffix}")
    assert sorted(row[FLUENCY] for row in rows) == [1, 2]
    assert ".txt" not in str(rows)
    write_rows(f"one.{suffix}", rows[::-1])
    write_rows(f"two.{suffix}", rows)
    assert run(f"tally one.{suffix} two.{suffix} --key sheet.key.json --json") == {
        "a": "a.txt",
        "b": "b.txt",
        "more_fluent": {"judged": 4, "a": 4, "b": 0, "p_value": pytest.approx(0.5, abs=0.02)},
        "repetition": {"judged": 4, "a": 0, "b": 2, "p_value": 1},
    }


def test_a_text_on_the_sheet_is_no_formula(folder):
    run("compare a.txt b.txt --refs refs.csv --sheet sheet.csv")
    cells = [cell for row in csv.reader((folder / "sheet.csv").read_text().splitlines()) for cell in row]
    assert "'=1+1" in cells


@pytest.mark.parametrize(
    ("column", "answer", "message"),
    [
        (FLUENCY, "left", "filled.csv:2: 'left' is no answer"),
        (FAULTS["repetition"][0], "", "is blank, but not the other"),
        ("item", "item-1-000000", "the key has no item"),
    ],
)
def test_a_badly_filled_sheet_is_refused(column, answer, message):
    run("compare a.txt b.txt --refs refs.csv --sheet sheet.csv")
    write_rows("filled.csv", [row | {column: answer} for row in judged("sheet.csv")])
    with pytest.raises(InputError, match=message):
        run("tally filled.csv --key sheet.key.json")
