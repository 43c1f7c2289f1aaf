"""The few operations for which PyTorch's default CPU kernels are slow."""

from collections.abc import Sequence

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional


def linear(x: Tensor, weight: Tensor, bias: Tensor | None = None) -> Tensor:
    """At inference, large fp32 products go through oneDNN, which is twice as fast as the default on AMD processors."""
    if x.numel() < 2048 or torch.is_grad_enabled() or not x.is_cpu or torch.is_autocast_enabled("cpu") or not _ONEDNN:
        return functional.linear(x, weight, bias)
    rows = x.flatten(0, -2)
    spare = rounded_up(len(rows)) - len(rows)
    padded_rows = functional.pad(rows, (0, 0, 0, spare)) if spare else rows
    product = torch.ops.mkldnn._linear_pointwise(padded_rows, weight, bias, "none", [], "")
    return product[: len(rows)].unflatten(0, x.shape[:-1])


def rounded_up(rows: int) -> int:
    """oneDNN compiles and keeps a kernel of half a megabyte for each shape, so rows come in 4 sizes an octave."""
    return rows + -rows % (1 << max(4, rows.bit_length() - 3))


def tanh(x: Tensor) -> Tensor:
    """Five times as fast as torch.tanh on AMD processors."""
    return (2 * x).sigmoid() * 2 - 1


def dropout(x: Tensor, rate: float, training: bool) -> Tensor:
    """[batch, time, width], with one mask for all times: drawing a mask is as dear as a layer."""
    return x * functional.dropout(x.new_ones(len(x), 1, x.shape[2]), rate) if training and rate else x


def padded(rows: Sequence[Sequence[int]], device: torch.device | str = "cpu", fill: int = 0) -> Tensor:
    """[rows, longest rounded up]: oneDNN compiles and keeps a kernel for each shape that it meets."""
    table = np.full((len(rows), -(-max([1, *map(len, rows)]) // 4) * 4), fill)
    for line, row in zip(table, rows, strict=True):
        line[: len(row)] = row
    return torch.from_numpy(table).to(device)


_ONEDNN = torch.backends.mkldnn.is_available()
