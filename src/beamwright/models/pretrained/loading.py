"""A model and its tokenizer, by hub name or folder."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import transformers
from safetensors import SafetensorError

from beamwright.errors import InputError


def load(name: str, device: str = "cpu") -> tuple[Any, Any]:
    """Load in fp32. Code that comes with a model is never run."""
    return load_model(name, "float32").to(device), load_tokenizer(name)


def load_model(name: str, dtype: str) -> Any:
    """In the type that they were saved in, 'auto', the weights are mapped from their file and read only when used."""
    transformers.logging.disable_progress_bar()
    with _explained(name):
        config = transformers.AutoConfig.from_pretrained(name, trust_remote_code=False)
        if not config.is_encoder_decoder and getattr(config, "is_decoder", None) is False and _is_masked(config):
            raise ValueError("it is an encoder, which cannot generate text")
        kind: Any = (
            transformers.AutoModelForSeq2SeqLM if config.is_encoder_decoder else transformers.AutoModelForCausalLM
        )
        model, found = kind.from_pretrained(name, dtype=dtype, trust_remote_code=False, output_loading_info=True)
        if found["missing_keys"]:
            raise ValueError(f"it has no weights for {min(found['missing_keys'])}, so it cannot generate text")
    return model


def load_tokenizer(name: str) -> Any:
    with _explained(name):
        tokenizer = transformers.AutoTokenizer.from_pretrained(name, trust_remote_code=False)
        if len(tokenizer) <= len(tokenizer.all_special_ids) + 1:
            raise ValueError("it has no tokenizer")
    return tokenizer


@contextmanager
def _explained(name: str) -> Iterator[None]:
    """Failures become one line. transformers' warnings are for whoever made the model, and are left out."""
    verbosity = transformers.logging.get_verbosity()
    transformers.logging.set_verbosity_error()
    try:
        yield
    except (OSError, ValueError, ImportError, SafetensorError) as error:
        cause = str(error).strip().splitlines()[0]
        if "trust_remote_code" in str(error):
            cause = "it needs code of its own to be run: if you trust that, load it yourself and call beamwright.steer"
        raise InputError(f"{name}: no such model, or it cannot be loaded: {cause}") from error
    finally:
        transformers.logging.set_verbosity(verbosity)


def _is_masked(config: Any) -> bool:
    return type(config) in transformers.MODEL_FOR_MASKED_LM_MAPPING
