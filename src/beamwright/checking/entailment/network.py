"""DeBERTa-v3 (He et al., 2021) with a tag on every token. Training and checking differ only in their linear layers."""

import math
from collections.abc import Callable
from pathlib import Path

import torch
from huggingface_hub import hf_hub_download
from safetensors import safe_open
from torch import Tensor, nn
from torch.nn import functional

from beamwright.checking.entailment.encoding import MAX_TOKENS, ROLES, Batch, Tag
from beamwright.models.pretrained import simd
from beamwright.models.pretrained.linear import Linear

BASE, REVISION = "cross-encoder/nli-deberta-v3-base", "6c749ce3425cd33b46d187e45b92bbf96ee12ec7"
LAYERS, HEAD_WIDTH, BUCKETS, FARTHEST, EPSILON = 12, 64, 256, 512, 1e-7
FROZEN = 5  # the lowest layers are the base's own, which spares training their backward pass
PRECISION = "int8" if simd.HAS_INT8 else "fp32"
BETWEEN = torch.bfloat16 if simd.HAS_INT8 and simd.HAS_BF16 else torch.float32  # for attention above all

MakeLinear = Callable[[str, Tensor, Tensor], nn.Module]
"""Makes a layer from its name in the network, and the base's weight and bias."""
_Base = Callable[[str], Tensor]


def base_file(name: str) -> Path:
    """A file of the base model, from the hub's cache if it is there."""
    return Path(hf_hub_download(BASE, name, revision=REVISION))


class Packed(nn.Module):
    """A fixed linear layer on the CPU kernels of the pretrained models."""

    def __init__(self, weight: Tensor, bias: Tensor) -> None:
        super().__init__()
        self.linear = Linear(weight, bias, PRECISION)

    def forward(self, x: Tensor) -> Tensor:
        out = torch.empty(*x.shape[:-1], self.linear.width)
        self.linear(x.flatten(0, 1).float().contiguous().numpy(), out.flatten(0, 1).numpy())
        return out.to(x.dtype)


class Tagger(nn.Module):
    def __init__(
        self, weights: Path, linear: MakeLinear, dtype: torch.dtype = torch.float32, device: str = "cpu"
    ) -> None:
        super().__init__()

        def mapped(name: str) -> Tensor:
            """Each tensor maps the file anew, so that its pages are given back once it has been used."""
            key = name if name.startswith(("pooler", "classifier")) else f"deberta.{name}"
            with safe_open(weights, "pt") as file:
                return file.get_tensor(key)

        def base(name: str) -> Tensor:
            return mapped(name).to(device)

        self.dtype = dtype
        self.embed = lambda tokens: mapped("embeddings.word_embeddings.weight")[tokens].to(device, dtype)
        self.norm = _Norm(base, "embeddings.LayerNorm", dtype)
        distances = _Norm(base, "encoder.LayerNorm", torch.float32)(base("encoder.rel_embeddings.weight"))
        self.layers = nn.ModuleList(_Layer(base, number, distances, linear, dtype) for number in range(LAYERS))
        self.roles = nn.Parameter(torch.zeros(ROLES, distances.shape[1], device=device))
        self.dense = linear("dense", base("pooler.dense.weight"), base("pooler.dense.bias"))
        # One head for words and one for facts. Both start as the base's judgement of a whole pair of sentences.
        self.head_weight = nn.Parameter(base("classifier.weight").repeat(2, 1))
        self.head_bias = nn.Parameter(base("classifier.bias").repeat(2))

    def forward(self, batch: Batch) -> tuple[Tensor, Tensor]:
        """Each token's logits as a word of the text, and as part of a fact: [rows, tokens, tags] twice."""
        roles, real = (torch.as_tensor(one, device=self.roles.device) for one in (batch.roles, batch.real))
        x = self.norm(self.embed(torch.as_tensor(batch.tokens)))
        padding = torch.where(real, 0, -1e4).to(self.dtype)[:, None, :]
        for number, layer in enumerate(self.layers):
            if number == FROZEN:
                x = x + functional.embedding(roles, self.roles).to(self.dtype)
            x = layer(x, padding)
        logits = functional.linear(functional.gelu(self.dense(x)).float(), self.head_weight, self.head_bias)
        return logits[..., : len(Tag)], logits[..., len(Tag) :]


class _Norm(nn.Module):
    def __init__(self, base: _Base, name: str, dtype: torch.dtype) -> None:
        super().__init__()
        self.gain, self.bias = (base(f"{name}.{part}").to(dtype, copy=True) for part in ("weight", "bias"))

    def forward(self, x: Tensor) -> Tensor:
        return functional.layer_norm(x, self.gain.shape, self.gain, self.bias, EPSILON)


class _Layer(nn.Module):
    def __init__(self, base: _Base, number: int, distances: Tensor, linear: MakeLinear, dtype: torch.dtype) -> None:
        super().__init__()
        prefix = f"encoder.layer.{number}"

        def stored(name: str) -> tuple[Tensor, Tensor]:
            return base(f"{prefix}.{name}.weight"), base(f"{prefix}.{name}.bias")

        def by_distance(projection: tuple[Tensor, Tensor], sign: int) -> Tensor:
            """[heads, head width, distances from -MAX_TOKENS up]"""
            table = functional.linear(distances, *projection)[_bucket(sign * torch.arange(-MAX_TOKENS, MAX_TOKENS + 1))]
            return table.view(len(table), -1, HEAD_WIDTH).permute(1, 2, 0).to(dtype).contiguous()

        query, key, value = (stored(f"attention.self.{name}_proj") for name in ("query", "key", "value"))
        scale = 1 / math.sqrt(3 * HEAD_WIDTH)  # Each of the three terms of a score has one query in it.
        query = query[0] * scale, query[1] * scale
        self.distance_keys, self.distance_queries = by_distance(key, -1), by_distance(query, 1)
        self.project = linear(f"layers.{number}.project", *map(torch.cat, zip(query, key, value, strict=True)))
        self.mix = linear(f"layers.{number}.mix", *stored("attention.output.dense"))
        self.widen = linear(f"layers.{number}.widen", *stored("intermediate.dense"))
        self.narrow = linear(f"layers.{number}.narrow", *stored("output.dense"))
        self.attention_norm = _Norm(base, f"{prefix}.attention.output.LayerNorm", dtype)
        self.output_norm = _Norm(base, f"{prefix}.output.LayerNorm", dtype)

    def forward(self, x: Tensor, padding: Tensor) -> Tensor:
        rows, length, _ = x.shape
        # each [heads, rows, tokens, head width]
        query, key, value = self.project(x).view(rows, length, 3, -1, HEAD_WIDTH).permute(2, 3, 0, 1, 4).contiguous()
        scores = query @ key.mT + _relative(query, self.distance_keys) + _relative(key, self.distance_queries).mT
        attended = ((scores + padding).softmax(-1) @ value).permute(1, 2, 0, 3).flatten(2)
        x = self.attention_norm(x + self.mix(attended))
        return self.output_norm(x + self.narrow(functional.gelu(self.widen(x))))


def _relative(x: Tensor, table: Tensor) -> Tensor:
    """[..., i, j] is token i's product with the table's entry for the distance j - i."""
    heads, rows, length, _ = x.shape
    products = x.flatten(1, 2) @ table[..., MAX_TOKENS - length + 1 : MAX_TOKENS + length + 1]
    # Read in rows one shorter than they were written, each row is shifted by one more place: no gather is needed.
    shifted = products.view(heads, rows, -1)[..., length - 1 : -1]
    return shifted.unflatten(-1, (length, 2 * length - 1))[..., :length]


def _bucket(distances: Tensor) -> Tensor:
    """Near distances have an embedding each, and far ones share them on a logarithmic scale."""
    near, sizes = BUCKETS // 2, distances.abs()
    far = ((sizes.clamp(min=near) / near).log() / math.log((FARTHEST - 1) / near) * (near - 1)).ceil().long() + near
    return torch.where(sizes <= near, distances, far * distances.sign()) + BUCKETS
