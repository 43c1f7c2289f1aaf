"""On a machine with a GPU every other test trains and speaks on it too, since it is the default device."""

import pytest
import torch

from beamwright import Generator, steer, train

pytestmark = pytest.mark.skipif(not torch.cuda.is_available(), reason="no GPU")
PROMPTS = ["a pub by the river", "x", "Aromi: 5 stars, near the old mill", "a pub"]


@pytest.mark.parametrize("settings", [{}, {"repetition_penalty": 1.3, "no_repeat_ngram_size": 2}, {"require": ["ab"]}])
@pytest.mark.parametrize("name", ["t5", "bart", "gpt2", "llama", "qwen3", "gemma3", "mamba"])
def test_the_gpu_gives_the_texts_of_the_cpu(tiny, tokenizer, name, settings):
    on_cpu, on_gpu = (
        [each.best[0].tokens for each in steer(model, tokenizer, PROMPTS, max_new_tokens=12, **settings)]
        for model in (tiny(name), tiny.__wrapped__(name).cuda())
    )
    assert on_gpu == on_cpu


@pytest.mark.parametrize("name", ["t5", "llama"])
def test_bf16_keeps_required_phrases(tiny, tokenizer, name):
    model = tiny.__wrapped__(name).cuda()
    assert all("ab" in each.text for each in steer(model, tokenizer, PROMPTS, require=["ab"], precision="bf16"))


@pytest.mark.parametrize("kind", ["seq2seq", "sclstm", "t5", "gpt2"])
def test_a_model_trained_on_the_gpu_speaks_alike_on_the_cpu(saved, tmp_path, kind):
    rows = [{"name": f"Ada{at}", "age": 20 + at, "text": f"Ada{at} is {20 + at}."} for at in range(40)]
    train(
        rows, tmp_path, device="cuda", epochs=8, **{"base": saved(kind)} if kind in ("t5", "gpt2") else {"arch": kind}
    )
    on_cpu, on_gpu = (
        Generator.load(tmp_path, device=device).generate([{"name": "Bo", "age": 7}])[0].text
        for device in ("cpu", "cuda")
    )
    assert on_gpu == on_cpu and "Bo" in on_gpu
