"""A model and its tokenizer, by hub name or folder."""

from typing import Any

from beamwright.errors import InputError, import_extra


def load(name: str) -> tuple[Any, Any]:
    """Load in fp32. Code that comes with a model is never run."""
    transformers = import_extra("transformers", "hf")
    transformers.logging.disable_progress_bar()
    try:
        config = transformers.AutoConfig.from_pretrained(name, trust_remote_code=False)
        kind = transformers.AutoModelForSeq2SeqLM if config.is_encoder_decoder else transformers.AutoModelForCausalLM
        model = kind.from_pretrained(name, dtype="float32", trust_remote_code=False)
        return model, transformers.AutoTokenizer.from_pretrained(name, trust_remote_code=False)
    except (OSError, ValueError) as error:
        raise InputError(f"cannot load the model {name!r}: {str(error).strip().splitlines()[0]}") from error
