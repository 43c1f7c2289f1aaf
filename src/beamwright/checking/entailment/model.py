"""The trained tagger, on the CPU kernels of the pretrained models."""

from collections import defaultdict
from collections.abc import Sequence
from functools import cache
from pathlib import Path
from typing import NamedTuple

import numpy as np
import torch
from safetensors.torch import load_file
from tokenizers import Tokenizer
from torch import Tensor, nn

from beamwright.checking.entailment.encoding import Encoded, Tag, pad
from beamwright.checking.entailment.network import BASE, BETWEEN, Packed, Tagger, base_file
from beamwright.errors import InputError

ADAPTER = Path(__file__).parents[2] / "bundled" / "entailment" / "adapter.safetensors"
BATCH_TOKENS = 384  # Larger batches leave the cache.
PADDING = 8  # A row's length is rounded up to this and no further, so that its result does not depend on its batch.


class Tags(NamedTuple):
    """Probabilities, each [tokens, tags]."""

    words: np.ndarray
    facts: np.ndarray


class Model:
    def __init__(self, tokenizer: Tokenizer, weights: Path, adapter: dict[str, Tensor]) -> None:
        def merged(name: str, weight: Tensor, bias: Tensor) -> nn.Module:
            if f"{name}.up" in adapter:
                weight = weight + adapter[f"{name}.up"].float() @ adapter[f"{name}.down"].float()
            return Packed(weight, bias)

        self.tokenizer, self._tagger = tokenizer, Tagger(weights, merged, BETWEEN)
        tokenizer.encode_special_tokens = True  # '[SEP]' in a text is only text.
        self._tagger.load_state_dict({name: adapter[name] for name in self._tagger.state_dict()})

    @torch.inference_mode()
    def tag(self, rows: Sequence[Encoded]) -> list[Tags]:
        # Made beforehand: small results left between the batches' large temporaries would keep the heap from shrinking.
        tags = [Tags(*np.empty((2, len(row.tokens), len(Tag)), np.float32)) for row in rows]
        by_length = defaultdict(list)
        for at, row in enumerate(rows):
            by_length[-(-len(row.tokens) // PADDING) * PADDING].append(at)
        for length, alike in by_length.items():
            size = max(1, BATCH_TOKENS // length)
            for batch in (alike[start : start + size] for start in range(0, len(alike), size)):
                logits = torch.stack(self._tagger(pad([rows[at] for at in batch], PADDING)), 1)
                for at, (words, facts) in zip(batch, logits.softmax(-1).numpy(), strict=True):
                    count = len(rows[at].tokens)
                    tags[at].words[:], tags[at].facts[:] = words[:count], facts[:count]
        return tags


@cache
def bundled() -> Model:
    try:
        tokenizer, weights, adapter = base_file("tokenizer.json"), base_file("model.safetensors"), load_file(ADAPTER)
    except Exception as error:  # The hub's client passes on the errors of whichever HTTP library it uses.
        cause = str(error).strip().partition("\n")[0]
        raise InputError(f"cannot load the entailment checker, whose base is {BASE} on the hub: {cause}") from error
    return Model(Tokenizer.from_file(str(tokenizer)), weights, adapter)
