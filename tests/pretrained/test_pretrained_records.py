import contextlib

import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st

from beamwright import Fact, Generator, InputError, Record, fitting, train
from beamwright.checking.values import Coverage, optional_words, repetitions
from beamwright.generator.ranker_training import train_ranker
from beamwright.models.pretrained import finetuning
from beamwright.models.pretrained.linearise import Speller, linearise, restore
from beamwright.rankers.coverage import covering
from beamwright.records import as_row
from beamwright.text.mentions import find
from beamwright.text.schema import Schema
from beamwright.text.tokens import split

NAMES = ["Ada", "Bo", "Peña"]
ROWS = [{"name": name, "id": 100 + at, "text": f"{name} is in."} for at, name in enumerate(NAMES * 6)]


def triples(*lines):
    return Record(tuple(Fact(slot, value, subject) for subject, slot, value in (line.split(" | ") for line in lines)))


def test_linearisation_groups_by_subject():
    record = triples("Ada | birthPlace | London", "London | country | England", "Ada | field | logic")
    assert linearise(record) == "Ada | birth place: London | field: logic * London | country: England"
    assert linearise(Record((Fact("eat_type", "pub"),), "inform")) == "inform | eat type: pub"


@given(st.lists(st.text("anoxñøčí²~北é-", min_size=1, max_size=4), min_size=1, max_size=4))
def test_respelled_words_pass_through_the_tokenizer_and_come_back(tokenizer, words):
    text, originals = " ".join(words), {}
    tokens = tokenizer(Speller(tokenizer).respell(text, originals)).input_ids
    assert restore(tokenizer.decode(tokens), originals) == text


def test_words_that_differ_only_in_an_accent_stay_apart(tokenizer):
    respelled = Speller(tokenizer).respell("Peña, Pena, Pēna, Tromsø", originals := {})
    assert respelled == "Penax, Pena, Penaxx, Tromso"
    assert restore("Tromso's Pena met Penax.", originals) == "Tromsø's Pena met Peña."


@pytest.mark.parametrize(
    ("record", "text", "expected"),
    [
        ("name[The Mill], rating[3 out of 5]", "the mill is rated 3 out of 5.", "ok"),
        ("name[Mill], rating[5 out of 5]", "Mill is rated 3 out of 5.", "missing: rating[5 out of 5]; added: 3"),
        ("name[Mill], near[Mill Inn]", "It is near Mill Inn.", "missing: name[Mill]"),
        ("name[Ann], food[Thai]", "Anna serves Thai food.", "missing: name[Ann]"),
        ("price[high], rating[high]", "It has high prices.", "missing: price[high], rating[high]"),
        ("name[Peña], kids[yes]", "Pena welcomes children, yes.", "unverified: kids[yes]"),
        ("low[-5], height[1200.0]", "At 1,200 m it is 5 degrees.", "missing: low[-5]; wrong: 5 (the sign)"),
        ("opened[1932-07-04], city[北京]", "It opened on July 4th, 1932 在北京市.", "ok"),
        ("opened[1932-07-04]", "It opened on June 4th, 1932.", "missing: opened[1932-07-04]; wrong: June 4th, 1932"),
        (triples("Ada (singer) | home | Waco, Texas"), "Ada lives in Waco in Texas.", "ok"),
        (triples("Peru | tongue | Aymara language"), "Aymara is spoken in Peru.", "ok"),
        (triples("A.C. Bari | league | Serie B"), "AC Bari plays in Serie B.", "ok"),
        (
            triples("Tea | served | hot with milk"),
            "Tea is hot, and comes with milk.",
            "unverified: Tea | served | hot with milk",
        ),
        (triples("Peru | capital | Lima"), "The capital is Lima.", "missing: Peru | capital | Lima"),
    ],
)
def test_verdicts_by_coverage(record, text, expected):
    coverage = Coverage(Schema().frame(as_row(record).record), {"language"})
    verdict = coverage.verdict(text)
    assert not verdict.faithful and (coverage.score(text) < 0) == verdict.faulty
    assert (str(verdict).removesuffix("the wording").removesuffix("unverified: ").strip(";, ") or "ok") == expected


def test_optional_words_are_learned():
    pairs = [(triples(f"X | speaks | {name} language"), f"X speaks {name}.") for name in ("Urdu", "Zulu", "Thai")]
    pairs += [(triples(f"X | has | {name} river"), f"X has the {name} river.") for name in ("Po", "Cam", "Don")]
    assert optional_words(pairs) == {"language"}


def test_phrases_and_repetitions():
    assert [repetitions(text) for text in ("", "a b c d e f", "a b c d e. A b c d e.", "beans, " * 15)] == [0, 0, 1, 2]
    for required in (["red wine", "£"], {"p": ["red wine", "£"]}, lambda _: ["red wine", "£"]):
        assert [covering(required)("p", text) for text in ("Red wine, £4", "red wines, £4", "")] == [0, -1, -2]
    assert covering("the old man and the sea")("p", "The old man and the sea is The Old Man and the Sea") == 0


@pytest.fixture
def quick(monkeypatch):
    """A random model needs larger steps than a pretrained one."""
    monkeypatch.setattr(
        "beamwright.training.pretrained.schedule_for", lambda *given: fitting.Schedule(given[2], 9, 5e-3)
    )


@pytest.mark.parametrize("name", ["t5", "llama"])
def test_fine_tuning_gives_an_ordinary_model_folder(saved, name, tmp_path, quick):
    train(ROWS, tmp_path, valid=ROWS[:3], base=saved(name), epochs=30, ignore=["id"])
    generator = Generator.load(tmp_path)
    results = generator.generate([{"name": name, "id": 7} for name in NAMES])
    assert [(result.text, result.way, result.verdict.faulty) for result in results] == [
        (f"{name} is in.", "search", False) for name in NAMES
    ]
    (verdict,) = generator.check([{"name": "Bo", "town": "Ely"}], ["Bo is in."])
    assert verdict.findings["missing"] == ["town[Ely]"]
    with pytest.raises(InputError, match="tokens"):
        generator.generate([{"name": "Bo" * 80}], search="greedy")


def test_a_missing_value_is_forced_in(saved):
    generator = Generator.load(saved("t5"))
    options = {"max_tokens": 16, "checker": "values"}
    (plain,) = generator.generate([triples("Tromsø | in | Ely")], search="beam", beam=3, **options)
    (forced,) = generator.generate([triples("Tromsø | in | Ely")], **options)
    assert plain.verdict.having("missing") and not forced.verdict.having("missing")
    assert "Tromsø" in forced.text


def test_editorial_options_hold_for_a_pretrained_model(saved):
    generator, record = Generator.load(saved("gpt2")), triples("Tromsø | in | Ely")
    options = {"max_tokens": 16, "checker": "values"}
    (usual,) = generator.generate([record], search="greedy", **options)
    word = split(usual.text).words[0]
    (avoiding,) = generator.generate([record], search="greedy", avoid=[word, "Ely"], **options)
    (long,) = generator.generate([record], max_chars=3, variety=True, **options)
    assert avoiding.text and not find(avoiding.text, word) and not long.faithful and "longer than 3" in long.fact_check


def test_fine_tuning_resumes_to_the_same_weights(saved, tmp_path, monkeypatch):
    def weights(folder):
        return train(ROWS, folder, valid=ROWS[:3], base=saved("gpt2"), epochs=2).voice.model.model.state_dict()

    whole, loss, calls = weights(tmp_path / "whole"), finetuning._loss, []

    def failing(*arguments):
        calls.append(1)
        if len(calls) == 5:
            raise KeyboardInterrupt
        return loss(*arguments)

    monkeypatch.setattr(fitting, "CHECKPOINT_SECONDS", 0)
    monkeypatch.setattr(finetuning, "_loss", failing)
    with pytest.raises(KeyboardInterrupt):
        weights(tmp_path / "broken")
    resumed = weights(tmp_path / "broken")
    assert len(calls) == 7
    assert all(torch.equal(whole[name], resumed[name]) for name in whole)


def test_a_base_with_several_chat_templates_can_be_saved(saved, tmp_path):
    templates = {"default": "{{ messages[0].content }}", "tool_use": "tools"}
    generator = Generator.load(saved("gpt2"))
    generator.voice.model.tokenizer.chat_template = templates
    generator.save(tmp_path)
    assert Generator.load(tmp_path).voice.model.tokenizer.chat_template == templates


@pytest.mark.parametrize("device", ["cuda:99", "gpu", "CPU"])
def test_an_absent_or_misspelt_device_is_refused(saved, device):
    with pytest.raises(InputError, match=f"no device '{device}' here: use cpu"):
        Generator.load(saved("gpt2"), device=device)


def test_bf16_on_cuda_must_be_native_and_leaves_recurrent_layers_out(monkeypatch):
    monkeypatch.setattr(torch.cuda, "device", contextlib.nullcontext)
    monkeypatch.setattr(torch.cuda, "is_bf16_supported", lambda including_emulation=True: including_emulation)
    assert not fitting.has_bf16("cuda")
    monkeypatch.setattr(torch.cuda, "is_bf16_supported", lambda including_emulation=True: True)
    assert fitting.trains_in_bf16(torch.nn.Linear(1, 1), "cuda:0")
    assert not fitting.trains_in_bf16(torch.nn.Sequential(torch.nn.LSTM(1, 1)), "cuda:0")


def test_a_base_that_cannot_spell_the_texts_is_refused(saved):
    with pytest.raises(InputError, match=r"cannot spell .* 'здесь'"):
        train([row | {"text": f"{row['name']} здесь."} for row in ROWS], base=saved("t5"))


@pytest.mark.parametrize("kind", ["pointwise", "pairwise"])
def test_learned_rankers_train_on_a_frozen_model(saved, tiny, kind, tmp_path):
    generator = Generator.load(saved("t5"))
    generator.voice.max_tokens = 8
    train_ranker(generator, ROWS[:4], kind, metric="chrf", beam=6, epochs=1)
    generator.save(tmp_path)
    options = {"search": "beam", "beam": 6, "n_best": 6, "max_tokens": 8}
    plain, ranked = (Generator.load(tmp_path).generate(ROWS[:1], ranker=r, **options)[0] for r in ("none", kind))
    assert ranked == generator.generate(ROWS[:1], ranker=kind, **options)[0]
    assert ranked != plain and set(ranked.candidates) == set(plain.candidates)
    assert all(map(torch.equal, generator.voice.model.model.parameters(), tiny("t5").parameters(), strict=True))
