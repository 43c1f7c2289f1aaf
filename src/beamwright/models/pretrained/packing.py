"""Whether the kernels can run a model, and the packed copy of one that its user may go on changing."""

from typing import Any
from weakref import WeakKeyDictionary

import torch
from torch import Tensor, nn

from beamwright.models.pretrained.families import FAMILIES, Packer, Unsupported
from beamwright.models.pretrained.simd import LANES
from beamwright.models.pretrained.stack import PackedModel

_packed: WeakKeyDictionary[nn.Module, tuple[tuple, PackedModel | None]] = WeakKeyDictionary()


@torch.no_grad()
def pack(model: Any, precision: str) -> PackedModel | None:
    """The model laid out for the kernels, or None if they would not compute the same."""
    if not _is_known(model):
        return None
    try:
        packed = FAMILIES[type(model).__name__](model, Packer(precision))
    except Unsupported:
        return None
    return None if any(stack.head_size % LANES for stack in (packed.encoder, packed.decoder) if stack) else packed


@torch.no_grad()
def pack_once(model: Any, precision: str) -> PackedModel | None:
    """`pack`, kept until the model's weights change."""
    if not _is_known(model):
        return None
    state = (precision, *map(_fingerprint, model.parameters()))
    if model not in _packed or _packed[model][0] != state:
        _packed.pop(model, None)
        _packed[model] = state, pack(model, precision)
    return _packed[model][1]


def _is_known(model: Any) -> bool:
    return type(model).__name__ in FAMILIES and all(map(_as_published, model.modules()))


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
