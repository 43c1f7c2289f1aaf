"""Tiny random models over a vocabulary of words, in the shapes that the kernels take."""

import functools
import string

import pytest
import torch
import transformers
from tokenizers import Tokenizer, decoders, models, pre_tokenizers

PIECES = ["<pad>", "</s>", "<unk>", "<s>", "▁", *string.ascii_letters, *string.digits, *".,:|*#-\n"]
COMMON = {"vocab_size": len(PIECES), "pad_token_id": 0, "eos_token_id": 1, "bos_token_id": 3}
T5 = {"d_model": 64, "d_kv": 64, "d_ff": 128, "num_layers": 2, "num_heads": 2, "decoder_start_token_id": 0}
BART = {
    "forced_eos_token_id": 1,
    "d_model": 128,
    "init_std": 0.2,
    "decoder_start_token_id": 1,
    "max_position_embeddings": 64,
} | {
    f"{side}_{name}": size
    for side in ("encoder", "decoder")
    for name, size in {"layers": 2, "attention_heads": 2, "ffn_dim": 64}.items()
}
LLAMA = {"hidden_size": 128, "intermediate_size": 64, "num_hidden_layers": 2, "num_attention_heads": 2}
LLAMA |= {"max_position_embeddings": 128, "num_key_value_heads": 1, "initializer_range": 0.2}
WINDOWED = LLAMA | {"head_dim": 64, "sliding_window": 6, "layer_types": ["sliding_attention", "full_attention"]}
LONGROPE = {"rope_type": "longrope", "rope_theta": 100.0, "short_factor": [1.0] * 32, "long_factor": [4.0] * 32}
CONFIGS = {
    "t5": ("t5", T5 | {"relative_attention_num_buckets": 8, "relative_attention_max_distance": 10}),
    "flan-t5": ("t5", T5 | {"feed_forward_proj": "gated-gelu", "tie_word_embeddings": False}),
    "bart": ("bart", BART | {"scale_embedding": True}),
    "gpt2": ("gpt2", {"n_embd": 128, "n_layer": 2, "n_head": 2, "n_positions": 128, "initializer_range": 0.2}),
    "llama": ("llama", LLAMA),
    "qwen2": ("qwen2", WINDOWED | {"use_sliding_window": True}),
    "qwen3": ("qwen3", LLAMA | {"head_dim": 128}),
    "gemma3": ("gemma3_text", WINDOWED | {"tie_word_embeddings": False}),
    "marian": ("marian", BART | {"activation_function": "swish", "scale_embedding": True}),
    "windowed-llama": ("llama", LLAMA | {"sliding_window": 6}),
    "longrope": ("llama", LLAMA | {"rope_parameters": LONGROPE | {"original_max_position_embeddings": 12}}),
    "phi3": ("phi3", LLAMA | {"rope_parameters": LONGROPE, "original_max_position_embeddings": 12}),
    "prophetnet": (
        "prophetnet",
        {"hidden_size": 32, "init_std": 0.3, "num_encoder_layers": 1, "num_decoder_layers": 1},
    ),
    "xlnet": (
        "xlnet",
        {"d_model": 32, "n_layer": 2, "n_head": 2, "d_head": 16, "d_inner": 32, "initializer_range": 0.3},
    ),
    "narrow-t5": ("t5", T5 | {"d_kv": 8}),
    "pegasus": ("pegasus", BART),
    "mistral": ("mistral", LLAMA | {"sliding_window": 6}),
    "bloom": ("bloom", {"hidden_size": 32, "n_layer": 2, "n_head": 2, "initializer_range": 0.3}),
    "mamba": ("mamba", {"hidden_size": 16, "num_hidden_layers": 1, "state_size": 4, "initializer_range": 0.5}),
}


@pytest.fixture(scope="session")
def tokenizer():
    backend = Tokenizer(models.Unigram([(piece, -1.0) for piece in PIECES], unk_id=2))
    backend.pre_tokenizer, backend.decoder = pre_tokenizers.Metaspace(), decoders.Metaspace()
    specials = {"pad_token": "<pad>", "eos_token": "</s>", "unk_token": "<unk>", "bos_token": "<s>"}
    return transformers.PreTrainedTokenizerFast(tokenizer_object=backend, model_max_length=128, **specials)


@pytest.fixture(scope="session")
def tiny():
    """tiny(name) is shared; tiny.__wrapped__(name) is a model to change."""

    @functools.cache
    def build(name):
        torch.manual_seed(0)
        kind, sizes = CONFIGS[name]
        config = transformers.AutoConfig.for_model(kind, **COMMON | sizes)
        auto = transformers.AutoModelForSeq2SeqLM if config.is_encoder_decoder else transformers.AutoModelForCausalLM
        model = auto.from_config(config).eval()
        with torch.no_grad():
            for weight in model.parameters():  # Fresh gains and biases are all ones and zeros, which hides mistakes.
                weight += (0.2 if weight.dim() == 1 else 0) * torch.randn_like(weight)
            if kind == "t5":  # It would only echo its last token.
                model.shared.weight *= 0.3
        return model

    return build


@pytest.fixture(scope="session")
def saved(tiny, tokenizer, tmp_path_factory):
    """saved(name) is a folder as transformers writes it."""

    @functools.cache
    def save(name):
        folder = tmp_path_factory.mktemp(name)
        tiny(name).save_pretrained(folder)
        tokenizer.save_pretrained(folder)
        return str(folder)

    return save
