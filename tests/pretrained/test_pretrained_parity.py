"""With steering off, the texts are those of transformers' own search."""

import pytest
import torch
import transformers

from beamwright import InputError, custom_generate, steer
from beamwright.models.pretrained import decoder, kernel_path
from beamwright.models.pretrained.model import LanguageModel
from beamwright.models.pretrained.stack import Embedding

KERNELS = ["t5", "flan-t5", "bart", "gpt2", "llama", "qwen2", "qwen3", "gemma3", "marian"]
PLAIN = [
    "narrow-t5",
    "pegasus",
    "mistral",
    "bloom",
    "mamba",
    "windowed-llama",
    "longrope",
    "phi3",
    "prophetnet",
]
PROMPTS = ["a pub by the river", "x", "Aromi: 5 stars, near the old mill", "a pub"]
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
@pytest.mark.parametrize("name", KERNELS + PLAIN)
def test_same_tokens_as_generate(tiny, tokenizer, name, beam):
    assert (LanguageModel(tiny(name), tokenizer).engine.packed is not None) == (name in KERNELS)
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
    monkeypatch.setattr(kernel_path, "PREFILL_ROWS", 7)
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


@pytest.mark.parametrize("name", ["gpt2", "t5"])
def test_processors_see_the_logits_that_transformers_shows_them(tiny, tokenizer, name):
    model = tiny.__wrapped__(name)
    model.lm_head.weight.data += torch.randn(model.lm_head.weight.shape[1])  # It shifts all logits alike.
    assert_same(model, tokenizer, 1, repetition_penalty=1.2)


@pytest.mark.parametrize(
    ("own", "settings"),
    [
        ({"max_length": 40}, {}),
        ({"max_new_tokens": 9, "min_length": 30}, {"min_new_tokens": 2, "eos_token_id": ENDS}),
    ],
)
def test_the_models_own_lengths_hold(tiny, tokenizer, own, settings):
    model = tiny.__wrapped__("gpt2")
    model.generation_config.update(**own)
    found = [each.best[0].tokens for each in steer(model, tokenizer, PROMPTS, beam=1, **settings)]
    assert found == [expected(model, tokenizer, prompt, **settings) for prompt in PROMPTS]


def test_a_models_own_length_gives_way_to_our_limit_and_its_context(tiny, tokenizer):
    model = tiny.__wrapped__("llama")
    model.generation_config.update(max_new_tokens=2048, eos_token_id=None)
    prompt = "a" * 119
    assert steer(model, tokenizer, prompt, beam=1)[0].best[0].tokens == expected(
        model, tokenizer, prompt, max_new_tokens=9
    )
    model.config.max_position_embeddings = 4096
    assert LanguageModel(model, tokenizer).rules().limit_after([1], "") == 2000


@pytest.mark.parametrize("name", ["gemma3", "mistral"])
def test_a_common_opening_is_read_once(tiny, tokenizer, name, monkeypatch):
    model, read = tiny(name), []
    prompts = [f"Near the old mill by the river: {end}" for end in ("tea", "team", "a pub")]
    prompts.append("Near the old mill by the river: ")
    wanted = [expected(model, tokenizer, prompt, max_new_tokens=4) for prompt in prompts]
    kind, method = (Embedding, "__call__") if name in KERNELS else (torch.nn.Embedding, "forward")
    embed = getattr(kind, method)
    monkeypatch.setattr(kind, method, lambda *given: read.append(len(given[1].flatten())) or embed(*given))

    def cost():
        read.clear()
        assert [one.best[0].tokens for one in steer(model, tokenizer, prompts, beam=1, max_tokens=4)] == wanted
        return sum(read)

    first = cost()
    assert first <= sum(map(len, prompts)) / 2
    assert name not in KERNELS or cost() <= first - len(prompts[3])


def by_row(tokens, scores):
    """Each input of the batch may use other tokens, and the ban depends on the padded length."""
    inputs = torch.arange(len(scores))[:, None] * len(PROMPTS) // len(scores)
    return scores.masked_fill((torch.arange(scores.shape[1]) + tokens.shape[1]) % 4 == inputs, -torch.inf)


@pytest.mark.parametrize("beam", [1, 2])
@pytest.mark.parametrize(
    "settings",
    [
        {"logits_processor": [by_row]},
        {"logits_processor": [transformers.NoRepeatNGramLogitsProcessor(1)], "no_repeat_ngram_size": 5},
        {"stopping_criteria": [transformers.MaxLengthCriteria(38)]},
        {"stopping_criteria": [transformers.EosTokenCriteria(ENDS)], "repetition_penalty": 1.3},
    ],
)
def test_custom_generate_honours_the_callers_processors_and_criteria(tiny, tokenizer, beam, settings):
    inputs = tokenizer(PROMPTS, padding=True, padding_side="left", return_tensors="pt", return_token_type_ids=False)
    settings = {"num_beams": beam, "max_new_tokens": 9, "pad_token_id": 2, **inputs, **settings}
    ours = tiny("gpt2").generate(**settings, custom_generate=custom_generate(tokenizer))
    assert ours.tolist() == tiny("gpt2").generate(**settings).tolist()


@pytest.mark.parametrize(
    ("name", "settings", "message"),
    [
        ("gpt2", {"do_sample": True}, "does not sample"),
        ("gpt2", {"guidance_scale": 2.0}, "guidance_scale"),
        ("gpt2", {"max_time": 5.0}, "MaxTimeCriteria"),
        ("gpt2", {"position_ids": torch.tensor([[4, 5]])}, "position_ids"),
        (
            "t5",
            {"decoder_input_ids": torch.tensor([[0, 0, 9]]), "decoder_attention_mask": torch.tensor([[0, 1, 1]])},
            "decoder_attention_mask",
        ),
    ],
)
def test_custom_generate_refuses_what_it_cannot_honour(tiny, tokenizer, name, settings, message):
    with pytest.raises(InputError, match=message):
        tiny(name).generate(
            torch.tensor([[7, 8]]), max_new_tokens=3, **settings, custom_generate=custom_generate(tokenizer)
        )
