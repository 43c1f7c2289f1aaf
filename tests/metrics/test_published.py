import csv

import pytest

from beamwright.metrics import evaluate, evaluate_webnlg
from beamwright.metrics.inputs import read_paired
from beamwright.metrics.rnnlg import Protocol, Scorer
from beamwright.metrics.webnlg import seen_entries
from beamwright.records import corpus_rows


def published(folder):
    return list(csv.DictReader((folder / "scores.tsv").read_text().splitlines(), delimiter="\t"))


@pytest.mark.parametrize(("split", "corpus", "count"), [("test", "e2e", 21), ("dev", "e2e:valid", 1)])
def test_e2e_challenge(data, split, corpus, count):
    systems = [system for system in published(data / "e2e-outputs") if system["split"] == split]
    paired = read_paired([data / "e2e-outputs" / system["file"] for system in systems], [corpus])
    assert len(systems) == count
    for system, outputs in zip(systems, paired.systems, strict=True):
        scores = evaluate(outputs, paired.references, ["bleu", "nist", "rouge_l", "cider"])
        assert (f"{scores['bleu'] / 100:.4f}", f"{scores['nist']:.4f}") == (system["BLEU"], system["NIST"])
        assert scores["rouge_l"] == pytest.approx(100 * float(system["ROUGE_L"]), abs=0.01)
        assert scores["cider"] == pytest.approx(float(system["CIDEr"]), abs=0.001)


@pytest.mark.parametrize("form", ["tokenised", "submission"])
def test_webnlg_challenge(data, form):
    folder = data / "webnlg2017-outputs"
    systems = published(folder)
    references = sorted(map(str, folder.glob("references/*.lex"))) if form == "tokenised" else ["webnlg"]
    paired = read_paired([folder / system[form] for system in systems], references)
    seen = [True] * 971 + [False] * 891
    assert len(systems) == 9
    assert seen_entries(paired.rows) == (None if form == "tokenised" else seen)
    for system, outputs in zip(systems, paired.systems, strict=True):
        # Six of UPF's raw lines hold a backslash and an n, which the organisers did not take for a line break.
        outputs = [text.replace("\n", "\\n") for text in outputs]
        scores = evaluate_webnlg(outputs, paired.references, seen)
        assert [f"{score:.2f}" for score in scores.values()] == [system[f"BLEU_{n}"] for n in ("all", "seen", "unseen")]


@pytest.mark.parametrize(("domain", "bleu"), [("restaurant", 0.4260), ("tv", 0.3919)])
def test_rnnlg_handcrafted_baseline(data, domain, bleu):
    tables = data / "rnnlg/resource"
    protocol = Protocol.read(tables / "detect.pair", tables / "mapping.pair", domain)
    scorer = Scorer(corpus_rows(f"rnnlg-{domain}", "test"), protocol)
    assert round(scorer.score(scorer.handcrafted())["bleu"], 4) == bleu
