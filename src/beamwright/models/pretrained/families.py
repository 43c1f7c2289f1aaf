"""Where each architecture that the kernels run keeps its weights."""

from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
import torch
from numpy import ndarray
from torch import Tensor, nn
from transformers import DynamicCache

from beamwright.models.pretrained import kernels
from beamwright.models.pretrained.linear import Linear
from beamwright.models.pretrained.plain_path import angles_depend_on_length
from beamwright.models.pretrained.simd import LANES
from beamwright.models.pretrained.stack import (
    Attention,
    Embedding,
    FeedForward,
    Head,
    HeadNorm,
    Layer,
    Norm,
    PackedModel,
    Stack,
)

_ACTIVATIONS = {
    "relu": kernels.RELU,
    "silu": kernels.SILU,
    "swish": kernels.SILU,
    "gelu": kernels.GELU,
    "gelu_new": kernels.GELU_TANH,
    "gelu_pytorch_tanh": kernels.GELU_TANH,
}


class Unsupported(Exception):
    """The kernels would not compute what this model does."""


class Packer:
    def __init__(self, precision: str) -> None:
        self.precision = precision

    def linear(self, *parts: Any) -> Linear:
        """One layer that gives all the parts' outputs."""
        weights = [part.weight if isinstance(part, nn.Linear) else part.weight.T for part in parts]
        if any(size % LANES for weight in weights for size in weight.shape):
            raise Unsupported
        biases = [torch.zeros(len(w)) if p.bias is None else p.bias for p, w in zip(parts, weights, strict=True)]
        return Linear(torch.cat(weights) if len(weights) > 1 else weights[0], torch.cat(biases), self.precision)

    def attention(self, norm: Any, parts: tuple, scale: float, cross: bool = False) -> Attention:
        """`parts` project to queries, keys and values, and back."""
        if cross:
            return Attention(_norm(norm), self.linear(parts[0]), self.linear(parts[3]), scale, self.linear(*parts[1:3]))
        return Attention(_norm(norm), self.linear(*parts[:-1]), self.linear(parts[-1]), scale)

    def feed_forward(self, norm: Any, activation: str, inward: Any, outward: Any, gated: Any = None) -> FeedForward:
        if activation not in _ACTIVATIONS:
            raise Unsupported
        gated = gated and self.linear(gated)
        return FeedForward(_norm(norm), self.linear(inward), self.linear(outward), _ACTIVATIONS[activation], gated)

    def whole(self, model: Any, encoder: Stack | None, decoder: Stack, bias: Tensor | None = None) -> PackedModel:
        # transformers' cache obeys a window in the config even where the model's own masks do not.
        windows = [getattr(layer, "sliding_window", None) for layer in DynamicCache(config=model.config).layers]
        if any(window != layer.attention.window for window, layer in zip(windows, decoder.layers, strict=False)):
            raise Unsupported
        weight = model.lm_head.weight
        shared = torch.stack([piece.float().sum(0) for piece in weight.split(1024)]).sum(0) / len(weight)
        linear = Linear(weight, torch.zeros(len(weight)) if bias is None else bias, self.precision, less=shared)
        return PackedModel(encoder, decoder, Head(linear, shared.numpy()), self.precision)


def _copied(weight: Tensor) -> ndarray:
    """A view would keep the whole file of weights in memory."""
    return weight.float().numpy().copy()


def _norm(module: Any) -> Norm:
    gain = _copied(module.weight)
    if isinstance(module, nn.LayerNorm):
        return Norm(gain, _copied(module.bias), module.eps, True)
    if type(module).__name__ == "Gemma3RMSNorm":
        return Norm(1 + gain, 0 * gain, module.eps, False)
    return Norm(gain, 0 * gain, module.variance_epsilon, False)


def _t5(model: Any, pack: Packer) -> PackedModel:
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

    def stack(part: Any, scale: float) -> Stack:
        reach, norm = config.relative_attention_max_distance, _norm(part.final_layer_norm)
        bias = part.block[0].layer[0].SelfAttention.compute_bias(1, 2 * reach + 1, past_seen_tokens=reach)
        return Stack(
            Embedding(part.embed_tokens.weight),
            [layer(*block.layer) for block in part.block],
            *(config.num_heads, config.num_heads, config.d_kv),
            norm._replace(gain=norm.gain * scale),
            distance_bias=_copied(bias[0, :, 0]),
        )

    scale = config.d_model**-0.5 if config.scale_decoder_outputs else 1.0
    return pack.whole(model, stack(model.encoder, 1.0), stack(model.decoder, scale))


def _bart(model: Any, pack: Packer) -> PackedModel:
    """Also Marian, whose positions start at 0 and whose embeddings are not normalised."""
    config = model.config

    def attention(norm: Any, part: Any, cross: bool = False) -> Attention:
        return pack.attention(norm, (part.q_proj, part.k_proj, part.v_proj, part.out_proj), part.scaling, cross)

    def layer(part: Any) -> Layer:
        return Layer(
            attention(part.self_attn_layer_norm, part.self_attn),
            pack.feed_forward(part.final_layer_norm, config.activation_function, part.fc1, part.fc2),
            attention(part.encoder_attn_layer_norm, part.encoder_attn, True) if hasattr(part, "encoder_attn") else None,
        )

    def stack(part: Any) -> Stack:
        first, places = part.layers[0].self_attn, part.embed_positions
        embedding = Embedding(
            part.embed_tokens.weight,
            config.d_model**0.5 if config.scale_embedding else 1.0,
            places.weight,
            getattr(places, "offset", 0),
            _norm(part.layernorm_embedding) if hasattr(part, "layernorm_embedding") else None,
        )
        return Stack(embedding, list(map(layer, part.layers)), first.num_heads, first.num_heads, first.head_dim, None)

    return pack.whole(model, stack(model.model.encoder), stack(model.model.decoder), model.final_logits_bias[0])


def _gpt2(model: Any, pack: Packer) -> PackedModel:
    config, body = model.config, model.transformer
    layers = [
        Layer(
            pack.attention(block.ln_1, (block.attn.c_attn, block.attn.c_proj), block.attn.scaling),
            pack.feed_forward(block.ln_2, config.activation_function, block.mlp.c_fc, block.mlp.c_proj),
        )
        for block in body.h
    ]
    heads = (config.n_head, config.n_head, config.n_embd // config.n_head)
    embedding = Embedding(body.wte.weight, positions=body.wpe.weight)
    return pack.whole(model, None, Stack(embedding, layers, *heads, _norm(body.ln_f)))


def _llama(model: Any, pack: Packer) -> PackedModel:
    """Also Qwen2, which adds biases and windows, and Qwen3, which normalises queries and keys."""
    body = model.model
    layers = [
        Layer(
            _rotary_attention(block, pack)._replace(rotary=body.rotary_emb),
            _gated_feed_forward(block.post_attention_layernorm, block.mlp, model.config.hidden_act, pack),
        )
        for block in body.layers
    ]
    return _rotary_model(model, pack, Embedding(body.embed_tokens.weight), layers)


def _gemma3(model: Any, pack: Packer) -> PackedModel:
    config, body = model.config, model.model
    if config.use_bidirectional_attention or config.attn_logit_softcapping or config.final_logit_softcapping:
        raise Unsupported
    rotaries = {kind: partial(body.rotary_emb, layer_type=kind) for kind in config.layer_types}

    def layer(block: Any, kind: str) -> Layer:
        attention = _rotary_attention(block, pack)
        feed_forward = _gated_feed_forward(block.pre_feedforward_layernorm, block.mlp, config.hidden_activation, pack)
        return Layer(
            attention._replace(rotary=rotaries[kind], output_norm=_norm(block.post_attention_layernorm)),
            feed_forward._replace(output_norm=_norm(block.post_feedforward_layernorm)),
        )

    embedding = Embedding(body.embed_tokens.weight, config.hidden_size**0.5)
    return _rotary_model(model, pack, embedding, list(map(layer, body.layers, config.layer_types, strict=True)))


def _rotary_attention(block: Any, pack: Packer) -> Attention:
    own = block.self_attn
    attention = pack.attention(block.input_layernorm, (own.q_proj, own.k_proj, own.v_proj, own.o_proj), own.scaling)
    if hasattr(own, "q_norm"):
        queries, keys = _norm(own.q_norm), _norm(own.k_norm)
        gains = [queries.gain] * own.config.num_attention_heads + [keys.gain] * own.config.num_key_value_heads
        attention = attention._replace(head_norm=HeadNorm(np.stack(gains), queries.epsilon))
    return attention._replace(window=getattr(own, "sliding_window", None))


def _gated_feed_forward(norm: Any, mlp: Any, activation: str, pack: Packer) -> FeedForward:
    return pack.feed_forward(norm, activation, mlp.gate_proj, mlp.down_proj, mlp.up_proj)


def _rotary_model(model: Any, pack: Packer, embedding: Embedding, layers: list[Layer]) -> PackedModel:
    config, body = model.config, model.model
    if angles_depend_on_length(model):
        raise Unsupported
    heads = (config.num_attention_heads, config.num_key_value_heads, body.layers[0].self_attn.head_dim)
    return pack.whole(model, None, Stack(embedding, layers, *heads, _norm(body.norm)))


FAMILIES: dict[str, Callable[[Any, Packer], PackedModel]] = {
    "T5ForConditionalGeneration": _t5,
    "BartForConditionalGeneration": _bart,
    "MarianMTModel": _bart,
    "GPT2LMHeadModel": _gpt2,
    "LlamaForCausalLM": _llama,
    "Qwen2ForCausalLM": _llama,
    "Qwen3ForCausalLM": _llama,
    "Gemma3ForCausalLM": _gemma3,
}
