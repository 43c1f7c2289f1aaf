"""Linear layers, packed for `kernels.multiply`."""

import math
from collections.abc import Iterator

import numpy as np
import torch
from numpy import ndarray
from torch import Tensor

from beamwright.models.pretrained import kernels
from beamwright.models.pretrained.simd import BF16, LANES, LARGEST_INT8

_TYPES: dict[str, tuple[type, type]] = {  # of weights, and of inputs
    "fp32": (np.float32, np.float32),
    "bf16": (BF16, BF16),
    "int8": (np.int8, np.uint8),
}
_UNMIXING = torch.tensor([[(-1) ** (i & j).bit_count() / LANES for j in range(LANES)] for i in range(LANES)])
PIECE = 4 * LANES
_buffers: dict[str, ndarray] = {}


def aligned(shape: tuple[int, ...], dtype: type) -> ndarray:
    """An empty array that starts on a cache line. Unlike PyTorch, NumPy asks for huge pages."""
    size = math.prod(shape) * np.dtype(dtype).itemsize
    raw = np.empty(size + 64, np.uint8)
    return raw[-raw.ctypes.data % 64 :][:size].view(dtype).reshape(shape)


def scratch(name: str, rows: int, width: int, dtype: type = np.float32) -> ndarray:
    """An array that is valid until the next of this name is asked for. Fresh ones would cost page faults."""
    if name not in _buffers or len(_buffers[name]) < 4 * rows * width:
        _buffers[name] = aligned((8 * rows * width,), np.uint8)
    return ndarray((rows, width), dtype, _buffers[name])


def _pieces(weight: Tensor, less: Tensor | float) -> Iterator[tuple[int, Tensor]]:
    """Each piece's first output and its weights. In pieces, the temporaries are small."""
    for start in range(0, len(weight), PIECE):
        yield start, weight[start : start + PIECE].float() - less


def _input_factors(weight: Tensor, less: Tensor | float) -> ndarray:
    squares = torch.stack([piece.square().sum(0) for _, piece in _pieces(weight, less)])
    sizes = squares.sum(0).sqrt().clamp(min=1e-12)
    # Random signs keep what all inputs share from piling up in one lane.
    return sizes.sqrt().numpy() * np.random.default_rng(0).choice(np.array([-1, 1], "f"), len(sizes))


class Linear:
    """In int8, each output's weights and each row's inputs have a scale of their own.

    A few outliers would set those scales, so both sides first change basis, in ways that cancel: each input takes
    half the size of its weights (after Xiao et al., 2023), and a Hadamard matrix mixes them (Ashkboos et al., 2024).
    """

    def __init__(self, weight: Tensor, bias: Tensor, precision: str, less: Tensor | float = 0.0) -> None:
        """`weight` is [outputs, inputs], and `less` is taken off its rows. -inf pads the outputs to whole LANES."""
        weight_type, self._input_type = _TYPES[precision]
        (outputs, inputs), group = weight.shape, 4 // np.dtype(weight_type).itemsize
        self.outputs, self.width = outputs, -(-outputs // LANES) * LANES
        self._weights = aligned((self.width // LANES, inputs // group, LANES * group), weight_type)
        self._columns = aligned((3, self.width), np.float32)
        self._columns[:] = [[1], [0], [-np.inf]]
        self._columns[2, :outputs] = bias.float().numpy()
        self._factors = _input_factors(weight, less) if precision == "int8" else np.empty(0, np.float32)
        for start, piece in _pieces(weight, less):
            piece = torch.nn.functional.pad(piece, (0, 0, 0, -len(piece) % LANES))
            if precision == "int8":
                piece = ((piece / torch.from_numpy(self._factors)).reshape(-1, LANES) @ _UNMIXING).view(-1, inputs)
                scales = piece.abs().amax(1).clamp(min=1e-30) / LARGEST_INT8
                piece = (piece / scales[:, None]).round().to(torch.int8)
                self._columns[:2, start : start + len(piece)] = torch.stack([scales, piece.sum(1) * scales]).numpy()
            elif precision == "bf16":
                piece = piece.bfloat16()
            words = piece.contiguous().view(torch.int32).view(-1, LANES, inputs // group).transpose(1, 2)
            self._weights.view(np.int32)[start // LANES :][: len(words)] = words.numpy()

    def __call__(self, x: ndarray, out: ndarray | str, finish: int = kernels.STORE) -> ndarray:
        """Write to `out`, or to the scratch array of that name."""
        out = scratch(out, len(x), self.width) if isinstance(out, str) else out
        ranges, inputs = scratch("ranges", len(x), 2), x
        if self._input_type is np.float32:
            ranges[:] = 1, 0
        else:
            kernels.narrow(x, self._factors, inputs := scratch("narrow", len(x), x.shape[1], self._input_type), ranges)
        kernels.multiply(inputs, ranges, self._weights, self._columns, out, finish)
        return out
