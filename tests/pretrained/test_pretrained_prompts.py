import copy
import json
import subprocess
import sys

import pytest
import transformers
from tokenizers import pre_tokenizers
from typer.testing import CliRunner

from beamwright import Generator, InputError, custom_generate, steer
from beamwright.cli import app
from beamwright.generator.prompts import complete
from beamwright.models.pretrained.loading import load
from beamwright.models.pretrained.model import LanguageModel
from beamwright.models.pretrained.stopping import Stopping
from beamwright.rankers.coverage import covering
from beamwright.search import Judge
from beamwright.text.mentions import find


def distinct(_, text):
    return len(set(text))


@pytest.mark.parametrize("name", ["t5", "gpt2"])
def test_steering_finds_better_texts_and_custom_generate_the_same(tiny, tokenizer, name):
    model, prompts = tiny(name), ["tea", "pub", "inn"]
    plain, steered = (steer(model, tokenizer, prompts, ranker, max_tokens=15, every=2) for ranker in (None, distinct))
    assert sum(distinct("", one.text) for one in steered) > sum(distinct("", one.text) for one in plain)
    inputs = tokenizer(prompts, return_tensors="pt", return_token_type_ids=False)
    steering = custom_generate(tokenizer, distinct, every=2)
    output = model.generate(**inputs, num_beams=3, max_new_tokens=15, custom_generate=steering)
    generated = output[:, 1 if name == "t5" else 4 :]
    assert tokenizer.decode(generated, skip_special_tokens=True) == [one.text for one in steered]


@pytest.mark.parametrize("name", ["bart", "gpt2", "narrow-t5"])
def test_required_phrases_are_there_and_avoided_ones_are_not(tiny, tokenizer, name):
    model, required = tiny(name), {"tea": ["Ely", "a 5"], "pub": [], "inn": ["X"]}
    plain = steer(model, tokenizer, list(required), max_tokens=12)
    avoided = plain[1].text.split()[0]
    for options in ({"beam": 1}, {"ranker": distinct, "n_best": 3}):
        found = steer(model, tokenizer, list(required), require=required, avoid=avoided, max_tokens=12, **options)
        for phrases, completion in zip(required.values(), found, strict=True):
            for one in completion.best:
                assert all(find(one.text, phrase) for phrase in phrases) and not find(one.text, avoided)


def test_rankers_see_the_prompts_and_which_roll_outs_were_cut(tiny, tokenizer):
    seen = {}

    def ranker(pools):
        seen[pools.step] = (set(pools.inputs), set(pools.lengths[pools.cut].tolist()))
        return pools.log_probs

    steer(tiny("gpt2"), tokenizer, "tea", Judge(ranker), max_tokens=9, every=4, horizon=2, min_new_tokens=9)
    assert seen == {3: ({"tea"}, {6}), 7: ({"tea"}, {9}), None: ({"tea"}, {9})}


def test_a_stop_string_ends_the_text_unless_it_starts_in_the_prompt(tiny, tokenizer):
    def greedy(**options):
        return steer(tiny("llama"), tokenizer, "tea", beam=1, max_tokens=12, **options)[0].best[0]

    whole = greedy().text
    stop = whole[3:6]
    stopped = greedy(stop=["never", stop])
    assert (stopped.text, stopped.cut) == (whole[: whole.index(stop) + 3], False)
    assert greedy(stop="a" + whole[:2]).text == whole


def test_a_special_token_can_be_a_stop_string(tiny, tokenizer):
    model, special = tiny("llama"), copy.deepcopy(tokenizer)
    whole = steer(model, tokenizer, "tea", beam=1, max_tokens=12)[0].best[0].tokens
    stop = next(piece for piece in tokenizer.convert_ids_to_tokens(whole[2:]) if piece.isalnum() and piece not in "tea")
    special.add_special_tokens({"extra_special_tokens": [stop]})
    inputs = special("tea", return_tensors="pt").input_ids
    expected = model.generate(inputs, max_new_tokens=12, stop_strings=stop, tokenizer=special)[0, inputs.shape[1] :]
    (found,) = steer(model, special, "tea", beam=1, max_tokens=12, stop=stop)
    assert found.best[0].tokens == expected.tolist() != whole and found.text.endswith(stop)


def test_a_text_is_not_cut_inside_a_character():
    bytewise = transformers.GPT2Tokenizer(
        {piece: at for at, piece in enumerate(pre_tokenizers.ByteLevel.alphabet())}, []
    )
    tokens = bytewise("é北").input_ids
    assert [Stopping(bytewise, [], []).text(tokens[:end]) for end in range(1, 6)] == ["", "é", "é", "é", "é北"]


@pytest.mark.parametrize("name", ["gemma3", "bart", "mistral"])
def test_a_model_that_we_load_computes_in_fp32_whatever_it_was_saved_in(tiny, tokenizer, name, tmp_path):
    model = tiny.__wrapped__(name).bfloat16()
    model.save_pretrained(tmp_path)
    tokenizer.save_pretrained(tmp_path)
    (found,) = complete(Generator.load(tmp_path), ["tea"], [""], (), (), {"search": "greedy", "max_tokens": 6})
    (exact,) = steer(*load(str(tmp_path)), "tea", beam=1, max_tokens=6)
    assert found == exact


def test_an_empty_prompt_starts_from_the_start_token(tiny, tokenizer):
    expected = tiny("gpt2").generate(max_new_tokens=8, num_beams=3)[0, 1:].tolist()
    assert steer(tiny("gpt2"), tokenizer, ["", "tea"], max_tokens=8)[0].best[0].tokens == expected
    assert steer(tiny("gpt2"), tokenizer, []) == []


def test_the_chat_template_is_applied(tiny, tokenizer):
    chatty = copy.deepcopy(tokenizer)
    chatty.chat_template = (
        "{% for m in messages %}{{ m.role }}: {{ m.content }}.{% endfor %}{{ 'A:' * add_generation_prompt }}"
    )
    model = LanguageModel(tiny("llama"), chatty)
    assert chatty.decode(model.tokens("hi")) == "user: hi.A:"
    assert chatty.decode(model.tokens([{"role": "system", "content": "x"}])) == "system: x.A:"
    assert chatty.decode(model.tokens("hi", chat=False)) == "hi"


@pytest.mark.parametrize(
    ("name", "prompt", "options", "message"),
    [
        ("t5", "a" * 200, {}, "prompt 2: the input has 201 tokens; the model reads 1 to 128"),
        ("gpt2", "a" * 100, {"max_tokens": 29}, "prompt 2: .* room for 28 more, not 29"),
        ("gpt2", "a" * 10**6, {}, "prompt 2: the prompt has 1,000,000 characters"),
        ("gpt2", [{"role": "user", "content": "x"}], {}, "no chat template"),
        ("gpt2", None, {}, "prompt 2: a prompt is a string or a list of messages"),
        ("gpt2", "a", {"beam": 0}, "'beam': input should be greater"),
        ("gpt2", "a", {"max_tokens": 0}, "'max_tokens': input should be greater"),
        ("gpt2", "a", {"margin": -1}, "'margin': input should be greater"),
        ("gpt2", "a", {"precision": "int4"}, "unknown precision"),
        ("gpt2", "a", {"num_beams": 2}, "not num_beams"),
        ("gpt2", "a", {"do_sample": True}, "does not sample"),
        ("gpt2", "a", {"beams": 2}, "unknown generation setting 'beams'"),
        ("xlnet", "a", {}, "does not read from left to right"),
        ("gpt2", "a", {"every": 0}, "'every' must be"),
        ("gpt2", "a", {"guidance_scale": 1.5}, "'guidance_scale' is not supported"),
        ("gpt2", "a", {"require": "teapot", "max_tokens": 3}, "no text of 3 tokens can hold"),
        ("gpt2", "a", {"require": "北"}, "cannot write"),
        ("gpt2", "a", {"suppress_tokens": list(range(75))}, "forbid every text"),
    ],
    ids=lambda value: str(value)[:20],
)
def test_bad_requests_are_refused(tiny, tokenizer, name, prompt, options, message):
    with pytest.raises(InputError, match=message):
        steer(tiny(name), tokenizer, ["tea", prompt], **options)


def test_the_last_position_can_be_used(tiny, tokenizer):
    (found,) = steer(tiny("gpt2"), tokenizer, "a" * 100, beam=1, max_tokens=28, min_new_tokens=28)
    assert len(found.best[0].tokens) == 28


def test_a_token_outside_the_vocabulary_is_refused(tiny, tokenizer):
    larger = copy.deepcopy(tokenizer)
    larger.add_tokens(["pub"])
    with pytest.raises(InputError, match="do the tokenizer and the model belong together"):
        steer(tiny("gpt2"), larger, "pub")


def test_the_command_answers_each_line(saved, tiny, tokenizer, tmp_path):
    prompts, output = tmp_path / "prompts.txt", tmp_path / "out.jsonl"
    prompts.write_bytes(b"\xef\xbb\xbftea\r\n\r\na pub\r\n")
    arguments = ["generate", str(prompts), "--prompts", "--model", saved("gpt2"), "--max-tokens", "6"]
    result = CliRunner().invoke(app, [*arguments, "--search", "beam", "--beam", "2"])
    expected = [one.text for one in steer(tiny("gpt2"), tokenizer, ["tea", "", "a pub"], beam=2, max_tokens=6)]
    assert result.stdout.splitlines() == [text.replace("\n", r"\n") for text in expected]
    result = CliRunner().invoke(app, [*arguments, "--require", "Zq", "-o", str(output)])
    rows = list(map(json.loads, output.read_text().splitlines()))
    assert [(row["prompt"], bool(find(row["text"], "Zq"))) for row in rows] == [(p, True) for p in ("tea", "", "a pub")]


def test_a_models_own_code_is_never_run(tmp_path):
    config = {"model_type": "homemade", "auto_map": {"AutoConfig": "own.Config"}}
    (tmp_path / "config.json").write_text(json.dumps(config))
    (tmp_path / "own.py").write_text(f"open({str(tmp_path / 'ran')!r}, 'w')")
    with pytest.raises(InputError, match="needs code of its own"):
        Generator.load(tmp_path)
    assert not (tmp_path / "ran").exists()


def test_folders_that_cannot_generate_are_refused(tiny, tmp_path):
    tiny("gpt2").save_pretrained(tmp_path / "bare")
    transformers.BertConfig().save_pretrained(tmp_path / "encoder")
    for name, message in {"bare": "tokenizer", "encoder": "is an encoder", "nothing": "no such model"}.items():
        with pytest.raises(InputError, match=message):
            Generator.load(str(tmp_path / name))


def test_a_missing_extra_is_named():
    code = "import sys; sys.modules['transformers'] = None; import beamwright.models.pretrained"
    assert "'hf' extra" in subprocess.run([sys.executable, "-c", code], capture_output=True, text=True).stderr


def test_a_published_t5_covers_what_it_is_asked_to():
    try:
        model = Generator.load("google-t5/t5-small").voice.model
    except InputError as error:
        if "connect" not in str(error):
            raise
        pytest.skip("the hub cannot be reached")
    prompt = "translate English to German: The house is wonderful."
    (plain,) = steer(model.model, model.tokenizer, prompt)
    (steered,) = steer(model.model, model.tokenizer, prompt, covering(["Haus", "wunderschön"]), every=1)
    assert plain.text == "Das Haus ist wunderbar."
    assert "Haus" in steered.text and "wunderschön" in steered.text
