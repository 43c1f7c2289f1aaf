import re
from pathlib import Path

import pytest

from beamwright import Generator, InputError
from beamwright.experiments.fallout import fallout
from beamwright.experiments.paper import plain
from beamwright.experiments.stages import Stages
from beamwright.experiments.trials import read_splits
from beamwright.experiments.tuning import tune
from beamwright.generator.folder import BUNDLED
from beamwright.metrics import evaluate
from beamwright.records import as_rows, corpus_rows, group_references

RECORD = "name[Lumo], eatType[pub], food[French]"


def test_a_stage_runs_once_and_a_failed_one_leaves_nothing(tmp_path):
    stages = Stages(tmp_path)
    with pytest.raises(ZeroDivisionError):
        stages.run("sum", lambda: 1 / 0)
    assert stages.run("sum", lambda: (1, 2)) == stages.run("sum", lambda: 1 / 0) == [1, 2]
    assert list(stages.costs()) == ["sum"]


def test_fallout_follows_each_reference_to_the_step_where_it_leaves(bundled):
    (greedy,) = bundled.generate(RECORD, search="greedy")
    length, (frame,) = len(greedy.candidates[0].tokens), map(bundled.frame, as_rows(RECORD))
    strays = " ".join(greedy.text.split()[:2]) + " xylophone."
    possible, complete, records = fallout(bundled, [frame] * 3, [[strays, greedy.text], [strays], ["Zebra."]], plain(1))
    assert records == 3
    assert possible == [2, 2] + [1] * (len(possible) - 2)
    assert complete == [0] * (length - 1) + [1] * (len(complete) - length + 1)


def test_tuning_puts_facts_before_bleu(monkeypatch):
    generator = Generator.load()
    (false,), (true,) = (generator.generate(record) for record in ("name[Lumo], eatType[pub]", RECORD))
    (verdict,) = generator.check(RECORD, false.text)
    false = type(false)((type(false.candidates[0])(false.text, verdict),))
    monkeypatch.setattr(generator, "speak", lambda _, options: [true if options.length_exponent == 1 else false])
    trials = tune(generator, [{"mr": RECORD, "ref": false.text}])
    assert (trials[0].errors, trials[-1].errors) == (0, 1) and trials[0].bleu < trials[-1].bleu
    assert (generator.options().length_exponent, generator.options().beam) == (1, 2)


def test_tune_saves_what_it_reports(e2e, command, tmp_path):
    status, _, message = command("tune", "e2e")
    assert status == 2 and "-o" in message
    status, report, _ = command("tune", "e2e", "-o", tmp_path, "--beams", "2,4")
    generator, groups = Generator.load(tmp_path), group_references(corpus_rows("e2e", "valid"))
    texts = [result.text for result in generator.generate(list(groups), fallback=False)]
    assert status == 0 and f"BLEU {evaluate(texts, list(groups.values()))['bleu']:.2f}" in report
    assert f"--beam {generator.options().beam}" in report and generator.options().beam in (2, 4)


def test_reproduce_reports_resumes_and_keeps_runs_apart(e2e, command, tmp_path):
    arguments = ["reproduce", "e2e", "--model", BUNDLED, "--beams", "1,3", "-o", tmp_path]
    status, report, _ = command(*arguments, "--quick")
    assert status == 0 and report == (tmp_path / "report.md").read_text("utf-8")
    for figure in re.findall(r"\]\((.*?)\)", report):
        assert (tmp_path / figure).read_bytes().startswith(b"\x89PNG")
    groups = group_references(corpus_rows("e2e", "test"))
    results = Generator.load(tmp_path / "model").generate(list(groups), search="beam", beam=3, length_exponent=0)
    texts = (tmp_path / "outputs" / "vanilla-3.txt").read_text("utf-8").splitlines()
    assert texts == [result.text for result in results]
    assert f"| 3 | {evaluate(texts, list(groups.values()))['bleu']:.2f}* (64.47) |" in report

    assert command(*arguments, "--quick") == (0, report, "")
    status, _, message = command(*arguments)
    assert status == 2 and "another corpus, --quick, --as-is or --model" in message


def test_reproduce_leaves_a_folder_of_other_things_alone(e2e, command, tmp_path):
    (tmp_path / "report.md").write_text("mine")
    status, _, message = command("reproduce", "e2e", "--quick", "-o", tmp_path)
    assert status == 2 and "not empty" in message
    assert [path.read_text() for path in tmp_path.iterdir()] == ["mine"]


def test_webnlg_is_split_into_seen_and_unseen(data):
    assert {name: len(rows) for name, rows in read_splits("webnlg", None).items()} == {
        "valid": 436,
        "test": 971,
        "unseen": 891,
    }


@pytest.mark.parametrize(("flags", "vary"), [((), True), (("--as-is",), False)])
def test_webnlg_can_be_learned_as_it_is(data, command, tmp_path, monkeypatch, flags, vary):
    def train(*_, vary, **__):
        raise InputError(f"vary is {vary}")

    monkeypatch.setattr("beamwright.experiments.manipulation.train", train)
    assert f"vary is {vary}" in command("reproduce", "webnlg", "-o", tmp_path, *flags)[2]


def test_the_example_in_the_docs_runs(e2e, capsys):
    page = (Path(__file__).parents[2] / "docs" / "beam-manipulation.md").read_text("utf-8")
    (example,) = re.findall(r"```python\n(.*?)```", page, re.DOTALL)
    exec(example, {})
    assert len(example.splitlines()) <= 20
    assert re.fullmatch(r"BLEU \d+\.\d\d -> \d+\.\d\d, p = [01]\.\d+\n", capsys.readouterr().out)
