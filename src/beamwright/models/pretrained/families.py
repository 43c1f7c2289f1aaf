"""Where each tuned architecture keeps its weights."""

from collections.abc import Callable
from typing import Any
from weakref import WeakKeyDictionary

import torch
from torch import Tensor, nn

from beamwright.models.pretrained import kernels
from beamwright.models.pretrained.linear import Linear
from beamwright.models.pretrained.simd import LANES
from beamwright.models.pretrained.stack import Attention, FeedForward, Head, Layer, Network, Norm, Stack

_ACTIVATIONS = {
    "relu": kernels.RELU,
    "silu": kernels.SILU,
    "gelu": kernels.GELU,
    "gelu_new": kernels.GELU_TANH,
    "gelu_pytorch_tanh": kernels.GELU_TANH,
}


class _Unsupported(Exception):
    pass


_packed: WeakKeyDictionary[nn.Module, tuple[tuple, Network | None]] = WeakKeyDictionary()


@torch.no_grad()
def tuned_network(model: Any, precision: str) -> Network | None:
    """The model packed for the kernels, or None if they would not compute the same. Kept until its weights change."""
    if type(model).__name__ not in _FAMILIES or not all(map(_as_published, model.modules())):
        return None
    state = (precision, *map(_fingerprint, model.parameters()))
    if model not in _packed or _packed[model][0] != state:
        _packed.pop(model, None)
        _packed[model] = state, _pack(model, precision)
    return _packed[model][1]


def _pack(model: Any, precision: str) -> Network | None:
    try:
        network = _FAMILIES[type(model).__name__](model, _Packer(precision))
    except _Unsupported:
        return None
    return None if any(stack.head_size % LANES for stack in network[:2] if stack) else network


def _fingerprint(weight: Tensor) -> tuple:
    """PyTorch does not count changes made through `.data`, so some values are read too."""
    sample = weight.reshape(-1)[:: weight.numel() // 7 + 1].tolist()
    return weight.data_ptr(), weight.is_inference() or weight._version, sample


def _as_published(module: nn.Module) -> bool:
    """Adapters, quantised layers, hooks and patches all change what a model computes."""
    from_library = type(module).__module__.startswith(("torch.nn.", "transformers.models.", "transformers.activations"))
    return (
        (from_library or type(module).__name__ == "Conv1D")
        and not ("forward" in vars(module) or module._forward_pre_hooks)
        and all(hook.__module__.startswith("transformers.") for hook in module._forward_hooks.values())
        and all(weight is None or weight.is_cpu for weight in module._parameters.values())
    )


class _Packer:
    def __init__(self, precision: str) -> None:
        self.precision = precision

    def linear(self, *parts: Any) -> Linear:
        """One layer that gives all the parts' outputs."""
        weights = [part.weight if isinstance(part, nn.Linear) else part.weight.T for part in parts]
        if any(size % LANES for weight in weights for size in weight.shape):
            raise _Unsupported
        biases = [torch.zeros(len(w)) if p.bias is None else p.bias for p, w in zip(parts, weights, strict=True)]
        return Linear(torch.cat(weights), torch.cat(biases), self.precision)

    def head(self, weight: Tensor, bias: Tensor | None = None, scale: float = 1.0) -> Head:
        shared = weight.float().mean(0)
        centred = (weight.float() - shared).mul_(scale)
        linear = Linear(centred, torch.zeros(len(weight)) if bias is None else bias, self.precision)
        return Head(linear, (shared * scale).numpy())

    def attention(self, norm: Any, parts: tuple, scale: float, cross: bool = False) -> Attention:
        """`parts` project to queries, keys and values, and back."""
        if cross:
            return Attention(_norm(norm), self.linear(parts[0]), self.linear(parts[3]), scale, self.linear(*parts[1:3]))
        return Attention(_norm(norm), self.linear(*parts[:-1]), self.linear(parts[-1]), scale)

    def feed_forward(self, norm: Any, activation: str, inward: Any, outward: Any, gated: Any = None) -> FeedForward:
        if activation not in _ACTIVATIONS:
            raise _Unsupported
        gated = gated and self.linear(gated)
        return FeedForward(_norm(norm), self.linear(inward), self.linear(outward), _ACTIVATIONS[activation], gated)


def _norm(module: Any) -> Norm:
    gain = module.weight.float().numpy()
    if isinstance(module, nn.LayerNorm):
        return Norm(gain, module.bias.float().numpy(), module.eps, True)
    return Norm(gain, 0 * gain, module.variance_epsilon, False)


def _t5(model: Any, pack: _Packer) -> Network:
    config = model.config

    def attention(norm: Any, part: Any, cross: bool = False) -> Attention:
        return pack.attention(norm, (part.q, part.k, part.v, part.o), 1.0, cross)

    def layer(own: Any, *rest: Any) -> Layer:
        dense = rest[-1].DenseReluDense
        linears = (dense.wi_0, dense.wo, dense.wi_1) if config.is_gated_act else (dense.wi, dense.wo)
        return Layer(
            attention(own.layer_norm, own.SelfAttention),
            pack.feed_forward(rest[-1].layer_norm, config.dense_act_fn, *linears),
            attention(rest[0].layer_norm, rest[0].EncDecAttention, cross=True) if len(rest) == 2 else None,
        )

    def stack(part: Any) -> Stack:
        reach, embedding = config.relative_attention_max_distance, part.embed_tokens
        bias = part.block[0].layer[0].SelfAttention.compute_bias(1, 2 * reach + 1, past_seen_tokens=reach)
        return Stack(
            lambda tokens, _: embedding(tokens),
            [layer(*block.layer) for block in part.block],
            *(config.num_heads, config.num_heads, config.d_kv),
            _norm(part.final_layer_norm),
            distance_bias=bias[0, :, 0].float().contiguous().numpy(),
        )

    scale = config.d_model**-0.5 if config.scale_decoder_outputs else 1.0
    return Network(stack(model.encoder), stack(model.decoder), pack.head(model.lm_head.weight, scale=scale))


def _bart(model: Any, pack: _Packer) -> Network:
    activation = model.config.activation_function

    def attention(norm: Any, part: Any, cross: bool = False) -> Attention:
        return pack.attention(norm, (part.q_proj, part.k_proj, part.v_proj, part.out_proj), part.scaling, cross)

    def layer(part: Any) -> Layer:
        return Layer(
            attention(part.self_attn_layer_norm, part.self_attn),
            pack.feed_forward(part.final_layer_norm, activation, part.fc1, part.fc2),
            attention(part.encoder_attn_layer_norm, part.encoder_attn, True) if hasattr(part, "encoder_attn") else None,
        )

    def stack(part: Any) -> Stack:
        first, places = part.layers[0].self_attn, part.embed_positions
        return Stack(
            lambda tokens, at: part.layernorm_embedding(part.embed_tokens(tokens) + places.weight[at + places.offset]),
            list(map(layer, part.layers)),
            *(first.num_heads, first.num_heads, first.head_dim),
            final_norm=None,
        )

    head = pack.head(model.lm_head.weight, model.final_logits_bias[0])
    return Network(stack(model.model.encoder), stack(model.model.decoder), head)


def _gpt2(model: Any, pack: _Packer) -> Network:
    config, body = model.config, model.transformer
    layers = [
        Layer(
            pack.attention(block.ln_1, (block.attn.c_attn, block.attn.c_proj), block.attn.scaling),
            pack.feed_forward(block.ln_2, config.activation_function, block.mlp.c_fc, block.mlp.c_proj),
        )
        for block in body.h
    ]
    heads = (config.n_head, config.n_head, config.n_embd // config.n_head)
    stack = Stack(lambda tokens, at: body.wte(tokens) + body.wpe(at), layers, *heads, _norm(body.ln_f))
    return Network(None, stack, pack.head(model.lm_head.weight))


def _llama(model: Any, pack: _Packer) -> Network:
    config, body = model.config, model.model
    if body.rotary_emb.rope_type in ("dynamic", "longrope"):  # Their angles depend on the longest text in the batch.
        raise _Unsupported

    def layer(block: Any) -> Layer:
        own, mlp = block.self_attn, block.mlp
        linears = (mlp.gate_proj, mlp.down_proj, mlp.up_proj)
        return Layer(
            pack.attention(block.input_layernorm, (own.q_proj, own.k_proj, own.v_proj, own.o_proj), own.scaling),
            pack.feed_forward(block.post_attention_layernorm, config.hidden_act, *linears),
        )

    heads = (config.num_attention_heads, config.num_key_value_heads, config.head_dim)
    layers = list(map(layer, body.layers))
    stack = Stack(lambda tokens, _: body.embed_tokens(tokens), layers, *heads, _norm(body.norm), body.rotary_emb)
    return Network(None, stack, pack.head(model.lm_head.weight))


_FAMILIES: dict[str, Callable[[Any, _Packer], Network]] = {
    "T5ForConditionalGeneration": _t5,
    "BartForConditionalGeneration": _bart,
    "GPT2LMHeadModel": _gpt2,
    "LlamaForCausalLM": _llama,
}
