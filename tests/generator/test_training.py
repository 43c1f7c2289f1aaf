import json
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
import torch

from beamwright import Generator, InputError, fitting, train
from beamwright.generator.folder import BUNDLED, MANIFEST
from beamwright.models.recurrent import RecurrentDecoder
from beamwright.models.sclstm import SCLSTM
from beamwright.models.seq2seq import Seq2Seq
from beamwright.records import read_rows
from beamwright.text.tokens import END, Vocabulary

RECORD = "name[Aromi], eatType[pub], area[riverside]"
FEATURES = Vocabulary(["", *(f"act {n}" for n in range(15)), *(f"bit {n}" for n in range(134))])


def test_the_sclstm_has_the_published_number_of_parameters():
    network = SCLSTM(FEATURES, 330, width=100, gates_see_slots=False)
    assert sum(weights.numel() for weights in network.parameters()) == 205_656


def decoded(network, inputs, tokens):
    """The log-probability and the costs of a text, step by step."""
    decoder = RecurrentDecoder(network.eval(), inputs, torch.zeros(1, 2, dtype=bool).numpy())
    step, total, costs = decoder.start(9), 0.0, []
    for token in tokens:
        total += step.log_probs[step.tokens == token].item()
        costs.append((step.step_cost.item(), step.final_cost.item()))
        step = decoder.step(step.rows, torch.tensor([token]).numpy(), 9)
    return total, costs


def test_decoding_computes_what_training_does():
    torch.manual_seed(0)
    inputs, tokens = torch.tensor([[[1], [20], [21], [0]]]), [4, 7, 2, END]
    network = Seq2Seq(FEATURES, 9)
    assert decoded(network, inputs, tokens)[0] / -4 == pytest.approx(
        network.loss(inputs, torch.tensor([[*tokens, 0]])).item(), 1e-4
    )
    network = SCLSTM(FEATURES, 9)
    log_prob, costs = decoded(network, inputs, tokens)
    expected = -log_prob / 2.302585 + (2 - costs[0][1]) + costs[-1][1] + sum(step for step, _ in costs)
    assert expected == pytest.approx(network.loss(inputs, torch.tensor([[*tokens, 0]])).item(), 1e-4)


def hindi_rows():
    areas, kids = ["कटरा", "सिविल लाइंस", "चौक"], {"yes": "बच्चे आ सकते हैं", "no": "बच्चों का आना मना है"}
    for number in range(90):
        name, area, allowed = (
            f"भोजन {'कखगघचछजझटठ'[number % 10]}ा{'तथदधनपफबभ'[number // 10]}ी",
            areas[number % 3],
            ["yes", "no"][number % 2],
        )
        yield {
            "mr": f"inform(name={name};area={area};kids={allowed})",
            "ref": f"{name} {area} में है और वहाँ {kids[allowed]}।",
        }


@pytest.fixture(scope="module")
def sclstm(tmp_path_factory):
    folder = tmp_path_factory.mktemp("sclstm")
    return train(list(hindi_rows()), folder, arch="sclstm", epochs=25), folder


@pytest.mark.parametrize("search", ["steered", "beam", "greedy", "best-first", "sample"])
def test_every_search_runs_on_a_saved_sclstm(sclstm, search):
    record = "inform(name=नया ढाबा;area=तेलियरगंज;kids=no)"
    (trained,), (loaded,) = (
        model.generate([record], search=search) for model in (sclstm[0], Generator.load(sclstm[1]))
    )
    assert trained == loaded and loaded.text == "नया ढाबा तेलियरगंज में है और वहाँ बच्चों का आना मना है।"


def test_slot_reranking_and_its_warning(sclstm, tmp_path):
    keywords, rows = tmp_path / "keywords.json", list(hindi_rows())[:20]
    table = {"general": {"name": "SLOT_NAME", "area": "SLOT_AREA"}, "binary": {"kids": ["बच्चे", "बच्चों"]}}
    keywords.write_text(json.dumps(table))
    options = {"search": "best-first", "keywords": keywords, "n_best": 5}
    assert all(result.faithful for result in sclstm[0].generate(rows, **options))
    keywords.write_text(json.dumps(table | {"binary": {"kids": ["children"]}}))
    with pytest.warns(UserWarning, match="references themselves have 20 slot errors in 60"):
        sclstm[0].generate(rows, **options)


def test_an_interrupted_run_keeps_the_earlier_model_and_resumes_exactly(tmp_path, monkeypatch, sclstm):
    shutil.copytree(BUNDLED, folder := tmp_path / "model")
    settings = {"arch": "sclstm", "epochs": 25, "overwrite": True}
    loss, calls = SCLSTM.loss, []

    def failing_once(*arguments):
        calls.append(None)
        if len(calls) == 100:
            raise KeyboardInterrupt
        return loss(*arguments)

    monkeypatch.setattr(fitting, "CHECKPOINT_SECONDS", 0)
    monkeypatch.setattr(SCLSTM, "loss", failing_once)
    with pytest.raises(KeyboardInterrupt):
        train(list(hindi_rows()), folder, **settings)
    assert Generator.load(folder).generate([RECORD])[0].faithful
    monkeypatch.setattr(fitting, "CHECKPOINT_SECONDS", 60)
    resumed = train(list(hindi_rows()), folder, **settings)
    assert len(calls) < 200
    for ours, theirs in zip(resumed.voice.network.parameters(), sclstm[0].voice.network.parameters(), strict=True):
        assert torch.equal(ours, theirs)
    assert not (folder / ".training").exists()


@pytest.mark.parametrize("survives", [0, 2])
def test_a_kill_during_saving_leaves_the_earlier_model(tmp_path, sclstm, survives):
    shutil.copytree(BUNDLED, folder := tmp_path / "model")
    code = f"""
import itertools, os, pathlib
from beamwright import Generator
replace, count = pathlib.Path.replace, itertools.count()
pathlib.Path.replace = lambda *paths: replace(*paths) if next(count) < {survives} else os.kill(os.getpid(), 9)
Generator.load({str(sclstm[1])!r}).save({str(folder)!r}, overwrite=True)
"""
    assert subprocess.run([sys.executable, "-c", code], check=False).returncode == -9
    assert Generator.load(folder).generate([RECORD])[0].faithful


def test_a_model_is_not_overwritten_by_accident(sclstm):
    with pytest.raises(InputError, match="already there"):
        train(list(hindi_rows()), sclstm[1])


@pytest.mark.parametrize(
    ("damage", "message"),
    [
        (lambda folder: next(folder.glob("*/weights.safetensors")).write_bytes(b"x"), "damaged: this file is changed"),
        (lambda folder: next(folder.glob("*/description.json")).unlink(), "damaged: this file is missing"),
        (lambda folder: (folder / MANIFEST).write_text("{"), "damaged"),
        (lambda folder: (folder / MANIFEST).write_text('{"format": 99}'), "newer Beamwright"),
    ],
)
def test_a_damaged_or_newer_folder(tmp_path, damage, message):
    shutil.copytree(BUNDLED, folder := tmp_path / "model")
    damage(folder)
    with pytest.raises(InputError, match=message):
        Generator.load(folder)


def test_a_folder_of_format_1_opens():
    generator = Generator.load(Path(__file__).parent / "format-1")
    assert (
        generator.generate(["inform(name=नया ढाबा;area=चौक;kids=yes)"])[0].text
        == "नया ढाबा चौक में है और वहाँ बच्चे आ सकते हैं।"
    )


def test_the_validator_finds_the_references_that_contradict_their_records(command, examples, tmp_path):
    rows = [dict(row.columns) for row in read_rows(examples / "products.csv")]
    rows[0]["power"], rows[2]["cordless"] = "333", "no"
    (path := tmp_path / "rows.jsonl").write_text("\n".join(map(json.dumps, rows)))
    status, out, _ = command("check", path, "--learn")
    assert status == 1
    first, second = out.splitlines()[::2]
    assert (
        first.startswith(f"{path}:1: missing: power[333]; added: 2200") and second == f"{path}:3: wrong: cordless[no]"
    )
