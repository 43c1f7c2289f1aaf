"""With steering off, the texts are those of transformers' own search."""

import pytest
import torch

from beamwright import custom_generate, steer
from beamwright.models.pretrained import decoder, tuned
from beamwright.models.pretrained.model import LanguageModel

TUNED = ["t5", "flan-t5", "bart", "gpt2", "llama"]
PLAIN = ["narrow-t5", "pegasus", "mistral", "bloom", "mamba"]
PROMPTS = ["a pub by the river", "x", "Aromi: 5 stars, near the old mill", "tea"]
ENDS = [1, *range(10, 60, 9)]  # so that random models end their texts at various lengths


def expected(model, tokenizer, prompt, **settings):
    inputs = torch.tensor([tokenizer(prompt).input_ids])
    output = model.generate(inputs, attention_mask=torch.ones_like(inputs), **settings)[0].tolist()
    return output[1 if model.config.is_encoder_decoder else inputs.shape[1] :]


def assert_same(model, tokenizer, beam, **settings):
    settings = {"max_new_tokens": 14, "eos_token_id": ENDS} | settings
    found = [each.best[0].tokens for each in steer(model, tokenizer, PROMPTS, beam=beam, **settings)]
    assert found == [expected(model, tokenizer, prompt, num_beams=beam, **settings) for prompt in PROMPTS]


@pytest.mark.parametrize("beam", [1, 4])
@pytest.mark.parametrize("name", TUNED + PLAIN)
def test_same_tokens_as_generate(tiny, tokenizer, name, beam):
    assert (LanguageModel(tiny(name), tokenizer).engine[0] is not None) == (name in TUNED)
    assert_same(tiny(name), tokenizer, beam)


@pytest.mark.parametrize("name", ["bart", "gpt2"])
@pytest.mark.parametrize(
    ("beam", "settings"),
    [
        (3, {"no_repeat_ngram_size": 1, "min_new_tokens": 6, "forced_bos_token_id": 3, "forced_eos_token_id": 1}),
        (3, {"repetition_penalty": 1.7, "length_penalty": 2.0, "early_stopping": "never", "min_length": 9}),
        (3, {"length_penalty": 0.0, "early_stopping": True, "suppress_tokens": list(range(20, 50))}),
        (1, {"repetition_penalty": 1.7, "bad_words_ids": [[token] for token in range(30, 60)]}),
    ],
)
def test_generation_config_is_respected(tiny, tokenizer, name, beam, settings):
    assert_same(tiny(name), tokenizer, beam, **settings)


@pytest.mark.parametrize("name", ["t5", "llama", "narrow-t5", "mistral"])
def test_roll_outs_score_as_the_model_does_under_tight_memory(tiny, tokenizer, name, monkeypatch):
    """Rows of mixed depths, released and reused slots, a growing memory, and prompts read in pieces."""
    monkeypatch.setattr(decoder.PretrainedDecoder, "row_budget", 8)
    monkeypatch.setattr("beamwright.models.pretrained.model.ROW_BUDGET", 8)
    monkeypatch.setattr(decoder, "STEP_ROWS", 17)
    monkeypatch.setattr(tuned, "PREFILL_ROWS", 7)
    model = tiny(name)
    found = steer(
        model, tokenizer, PROMPTS, lambda _, text: len(set(text)), max_tokens=12, every=3, horizon=4, n_best=3
    )
    for prompt, completion in zip(PROMPTS, found, strict=True):
        source = tokenizer(prompt).input_ids
        for each in completion.best:
            if model.config.is_encoder_decoder:
                output = model(torch.tensor([source]), labels=torch.tensor([each.tokens]))
            else:
                output = model(
                    torch.tensor([source + each.tokens]), labels=torch.tensor([[-100] * len(source) + each.tokens])
                )
            assert each.log_prob == pytest.approx(-output.loss.item() * len(each.tokens), abs=2e-3)


@pytest.mark.parametrize("name", ["bart", "gpt2", "mistral"])
def test_custom_generate_returns_what_generate_does(tiny, tokenizer, name):
    model = tiny(name)
    side = "right" if model.config.is_encoder_decoder else "left"
    inputs = tokenizer(PROMPTS, padding=True, padding_side=side, return_tensors="pt", return_token_type_ids=False)
    settings = {"num_beams": 3, "num_return_sequences": 2, "max_new_tokens": 9, "min_new_tokens": 3, "pad_token_id": 2}
    settings |= {"logits_processor": [lambda _, scores: scores.index_fill(1, torch.arange(2, 30), -torch.inf)]}
    settings |= {"return_dict_in_generate": True, "output_scores": True}
    ours = model.generate(**inputs, **settings, custom_generate=custom_generate(tokenizer))
    theirs = model.generate(**inputs, **settings)
    assert ours.sequences.tolist() == theirs.sequences.tolist()
    assert ours.sequences_scores.tolist() == pytest.approx(theirs.sequences_scores.tolist(), abs=1e-3)


def test_changed_weights_and_hooks_are_noticed(tiny, tokenizer):
    model = tiny.__wrapped__("gpt2")
    assert_same(model, tokenizer, 1)
    model.transformer.h[0].mlp.c_proj.weight.data *= -1
    assert_same(model, tokenizer, 1)
    model.transformer.h[1].mlp.register_forward_hook(lambda _, inputs, output: -output)
    assert_same(model, tokenizer, 1)
