"""The arithmetic of a transformer on a CPU. Widths are multiples of LANES.

Each row's sums are taken in one fixed order, so a row's result does not depend on the others or on the threads.
"""

from functools import partial

import numpy as np
from numba import njit, prange
from numpy import ndarray

from beamwright.models.pretrained.compiling import Kernel, compiled
from beamwright.models.pretrained.simd import (
    LANES,
    VectorType,
    add_products,
    as_floats,
    dot,
    hadamard,
    largest,
    load,
    maximum,
    prefetch,
    prefetch_vector,
    splat,
    spread,
    store,
    total,
    two_to_the,
)

part = njit(error_model="numpy", forceinline=True, no_cpython_wrapper=True, no_cfunc_wrapper=True, _nrt=False)

STORE, ADD, MULTIPLY, RELU, SILU, GELU, GELU_TANH = range(7)  # What `multiply` does with a product.
TILE = 6  # rows whose sums stay in registers
ROW_BLOCK = 64 * TILE  # rows whose inputs stay in the cache
QUERY_BLOCK = 48  # queries whose vectors and scores stay in the cache
STREAM_AHEAD = 2048  # words of four bytes
KEYS, VALUES = range(2)


@part
def _exp(x: VectorType) -> VectorType:
    x = 0 - maximum(0 - maximum(x, -80), -80)
    whole = (x * 1.442695041 + 12582912) - 12582912  # Adding 1.5 * 2**23 rounds.
    r = x - whole * 0.693359375 + whole * 2.12194440e-4
    series = 1 + r * (1 + r * (0.49999994 + r * (0.16666521 + r * (0.04166839 + r * (0.00836871 + r * 0.00138146)))))
    return series * two_to_the(whole)


@part
def _activate(x: VectorType, kind: int) -> VectorType:
    if kind == RELU:
        return maximum(x, 0)
    if kind == GELU:  # Abramowitz and Stegun, 7.1.26
        size = maximum(x, 0 - x)
        t = 1 / (1 + 0.231641888 * size)
        tail = t * (0.254829592 + t * (-0.284496736 + t * (1.421413741 + t * (-1.453152027 + t * 1.061405429))))
        return maximum(x, 0) - 0.5 * size * tail * _exp(-0.5 * x * x)
    return x / (1 + _exp(0 - x if kind == SILU else x * (-1.595769122 - 0.071354816 * x * x)))


@Kernel
def multiply(x: ndarray, ranges: ndarray, weights: ndarray, columns: ndarray, out: ndarray, finish: int) -> None:
    """out [rows, outputs] from x [rows, inputs] and weights [outputs / LANES, inputs / group, LANES * group].

    A row's true inputs are `x * ranges[row, 0] + ranges[row, 1]`. `columns` holds each output's scale, the sum of its
    weights, and its bias.
    """
    rows, panels = len(x), len(weights)
    for task in prange(panels * -(-rows // ROW_BLOCK)):
        block, panel = divmod(np.int64(task), panels)
        for row in range(block * ROW_BLOCK, min(rows, (block + 1) * ROW_BLOCK), TILE):
            _multiply_tile(x, ranges, weights, columns, out, finish, row, panel)


@part
def _multiply_tile(
    x: ndarray, ranges: ndarray, weights: ndarray, columns: ndarray, out: ndarray, finish: int, row: int, panel: int
) -> None:
    (rows, inputs), outputs, group = x.shape, out.shape[1], 4 // x.itemsize
    first, last = row * inputs, (rows - 1) * inputs  # A tile that overhangs repeats the last row.
    x1, x2, x3 = min(first + inputs, last), min(first + 2 * inputs, last), min(first + 3 * inputs, last)
    x4, x5 = min(first + 4 * inputs, last), min(first + 5 * inputs, last)
    height, start = min(TILE, rows - row), panel * inputs * LANES
    for at in range(row * outputs + panel * LANES, (row + height) * outputs, outputs):
        prefetch_vector(out, at)
    ahead = start + inputs * LANES + row // TILE % 4 * 16 * group  # Four tiles between them fetch the next panel.
    s0 = s1 = s2 = s3 = s4 = s5 = splat(0)
    for k in range(0, inputs, group):
        at = start + k * LANES
        if rows > TILE:
            prefetch(weights, ahead + k * LANES)
        else:  # A lone tile waits for memory, so it asks early for all that it will read.
            for line in range(0, LANES * group, 16 * group):
                prefetch(weights, at + line + STREAM_AHEAD * group)
        s0, s1 = dot(s0, x, first + k, weights, at), dot(s1, x, x1 + k, weights, at)
        s2, s3 = dot(s2, x, x2 + k, weights, at), dot(s3, x, x3 + k, weights, at)
        s4, s5 = dot(s4, x, x4 + k, weights, at), dot(s5, x, x5 + k, weights, at)
    sums, column = (s0, s1, s2, s3, s4, s5), panel * LANES
    for r in range(row, row + height):
        y = as_floats(sums[r - row], weights) * load(columns, column) * ranges[r, 0]
        y += load(columns, outputs + column) * ranges[r, 1] + load(columns, 2 * outputs + column)
        at = r * outputs + column
        if finish == ADD:
            y += load(out, at)
        elif finish == MULTIPLY:
            y *= load(out, at)
        elif finish != STORE:
            y = _activate(y, finish)
        store(out, at, y)


@Kernel
def narrow(x: ndarray, factors: ndarray, out: ndarray, ranges: ndarray) -> None:
    """Round x to BF16. For uint8, scale it by `factors`, mix each vector's lanes, and spread each row over 0 to 255."""
    width = x.shape[1]
    for row in prange(len(x)):
        start, step, zero = np.int64(row) * width, 1.0, 0.0
        if out.itemsize == 1:
            above = below = splat(0)
            for at in range(0, width, LANES):
                mixed = hadamard(load(x, start + at) * load(factors, at))
                above, below = maximum(above, mixed), maximum(below, 0 - mixed)
            step = max((largest(above) + largest(below)) / 253.99, 1e-30)
            zero = np.ceil(largest(below) / step)
        ranges[row, 0], ranges[row, 1] = step, -zero * step
        for at in range(0, width, LANES):
            mixed = hadamard(load(x, start + at) * load(factors, at)) if out.itemsize == 1 else load(x, start + at)
            store(out, start + at, mixed * (1 / step) + zero)


@Kernel
def normalise(x: ndarray, gain: ndarray, bias: ndarray, epsilon: float, centre: bool, out: ndarray) -> None:
    width = x.shape[1]
    for row in prange(len(x)):
        start, sums, squares = np.int64(row) * width, splat(0), splat(0)
        for at in range(start, start + width, LANES):
            sums += load(x, at)
        mean = total(sums) / width if centre else 0.0
        for at in range(start, start + width, LANES):
            squares += (load(x, at) - mean) * (load(x, at) - mean)
        scale = 1 / np.sqrt(total(squares) / width + epsilon)
        for at in range(0, width, LANES):
            store(out, start + at, (load(x, start + at) - mean) * scale * load(gain, at) + load(bias, at))


@compiled
def normalise_heads(x: ndarray, gains: ndarray, epsilon: float) -> None:
    """Normalise as many of the heads of x [rows, heads, size] as there are gains [heads, size], in place."""
    rows, heads, size = x.shape
    for row in range(rows):
        for head in range(len(gains)):
            start, squares = (row * heads + head) * size, splat(0)
            for at in range(start, start + size, LANES):
                squares += load(x, at) * load(x, at)
            scale = 1 / np.sqrt(total(squares) / size + epsilon)
            for at in range(0, size, LANES):
                store(x, start + at, load(x, start + at) * scale * load(gains, head * size + at))


@partial(compiled, fastmath=True)
def rotate(x: ndarray, heads: int, cos: ndarray, sin: ndarray) -> None:
    """Give rotary positions to the first `heads` of x [rows, heads, size], in place."""
    half = x.shape[2] // 2
    for row in range(len(x)):
        for head in range(heads):
            low, high = x[row, head, :half], x[row, head, half:]
            for i in range(half):
                low[i], high[i] = (
                    low[i] * cos[row, i] - high[i] * sin[row, i],
                    high[i] * cos[row, i] + low[i] * sin[row, i],
                )


@Kernel
def remember(x: ndarray, slots: ndarray, memory: ndarray) -> None:
    """Copy the keys and values that end each row of x into memory [heads, slots, 2, size]."""
    (heads, capacity, _, size), width = memory.shape, x.shape[1]
    for row in prange(len(x)):
        start = (np.int64(row) + 1) * width - 2 * heads * size
        for side in range(2):
            for head in range(heads):
                to = ((head * capacity + slots[row]) * 2 + side) * size
                for at in range(0, size, LANES):
                    store(memory, to + at, load(x, start + (side * heads + head) * size + at))


@Kernel
def attend(
    queries: ndarray, memory: ndarray, slots: ndarray, views: ndarray, bias: ndarray, scale: float, out: ndarray
) -> None:
    """Each row attends to `slots[start : start + count]`, where its view is (start, count, its own position).

    `bias` [heads, 2 * reach + 1] is added by distance. Rows read the memory where it lies, so forks share it.
    """
    shared_heads, size = memory.shape[0], memory.shape[3]
    group = out.shape[1] // size // shared_heads  # heads that read the same keys
    height = max(QUERY_BLOCK // group, 1)
    blocks = -(-len(out) // height)
    for task in prange(shared_heads * blocks):
        head, block = divmod(np.int64(task), blocks)
        rows = slice(block * height, (block + 1) * height)
        _attend_block(queries[rows], memory[head], slots, views[rows], bias, scale, out[rows], head, group)


@compiled
def _attend_block(
    queries: ndarray,
    memory: ndarray,
    slots: ndarray,
    views: ndarray,
    bias: ndarray,
    scale: float,
    out: ndarray,
    shared_head: int,
    group: int,
) -> None:
    """The heads that read one `memory` [slots, 2, size], for a few rows."""
    rows, size, reach, longest = len(views), memory.shape[2], bias.shape[1] // 2, 0
    for row in range(rows):
        longest = max(longest, views[row, 1])
    scores = np.zeros((rows, group, longest + LANES), np.float32)
    vectors = np.empty((rows, group * size), np.float32)  # the queries, and later the mixed values
    first = shared_head * group * size
    for row in range(rows):
        for at in range(0, group * size, LANES):
            store(vectors, row * group * size + at, load(queries, row * queries.shape[1] + first + at) * scale)
        for head in range(group if reach else 0):
            for j in range(views[row, 1]):
                distance = min(max(j - views[row, 2], -reach), reach)
                scores[row, head, j] = bias[shared_head * group + head, distance + reach]
    _sweep(memory, KEYS, slots, views, longest, vectors, scores)
    for row in range(rows):
        for head in range(group):
            _softmax(scores, (row * group + head) * scores.shape[2], views[row, 1])
        for at in range(0, group * size, LANES):
            store(vectors, row * group * size + at, 0)
    _sweep(memory, VALUES, slots, views, longest, vectors, scores)
    for row in range(rows):
        for at in range(0, group * size, LANES):
            store(out, row * out.shape[1] + first + at, load(vectors, row * group * size + at))


@part
def _sweep(
    memory: ndarray, side: int, slots: ndarray, views: ndarray, longest: int, vectors: ndarray, scores: ndarray
) -> None:
    """Add the keys times the vectors to the scores, or the values times the scores to the vectors.

    Four tokens at a time stay in registers for as long as row after row sees the same four, as forks of a prefix do.
    """
    size, (rows, group, stride) = memory.shape[2], scores.shape
    t0 = t1 = t2 = t3 = splat(0)
    for at in range(0, size, LANES):
        offset = side * size + at
        for j in range(0, longest, 4):
            held_first = held_last = -1
            for row in range(rows):
                start, last = views[row, 0] + j, views[row, 0] + views[row, 1] - 1
                if start > last:
                    continue
                # Four tokens that overhang repeat the last. A slot has one parent, so their ends tell them apart.
                if _slot(slots, start, last) != held_first or _slot(slots, start + 3, last) != held_last:
                    held_first, held_last = _slot(slots, start, last), _slot(slots, start + 3, last)
                    t0, t3 = load(memory, held_first * 2 * size + offset), load(memory, held_last * 2 * size + offset)
                    t1 = load(memory, _slot(slots, start + 1, last) * 2 * size + offset)
                    t2 = load(memory, _slot(slots, start + 2, last) * 2 * size + offset)
                    for ahead in range(start + 4, min(start + 8, last + 1)):  # Memory is slower than the arithmetic.
                        prefetch_vector(memory, _slot(slots, ahead, last) * 2 * size + offset)
                for query in range(row * group, (row + 1) * group):
                    vector, place = load(vectors, query * size + at), query * stride + j
                    if side == KEYS:
                        add_products(scores, place, vector, t0, t1, t2, t3)
                    else:
                        vector = vector + spread(scores, place) * t0 + spread(scores, place + 1) * t1
                        vector = vector + spread(scores, place + 2) * t2 + spread(scores, place + 3) * t3
                        store(vectors, query * size + at, vector)


@part
def _slot(slots: ndarray, index: int, last: int) -> int:
    return slots[np.uint64(min(index, last))]


@part
def _softmax(scores: ndarray, start: int, count: int) -> None:
    """In place. The scores that follow become 0."""
    store(scores, start + count, -np.inf)
    peaks, sums = splat(-np.inf), splat(0)
    for at in range(start, start + count, LANES):
        peaks = maximum(peaks, load(scores, at))
    peak = largest(peaks)
    for at in range(start, start + count, LANES):
        weights = _exp(load(scores, at) - peak)
        sums += weights
        store(scores, at, weights)
    share = 1 / total(sums)
    store(scores, start + count, 0)
    for at in range(start, start + count, LANES):
        store(scores, at, load(scores, at) * share)


@Kernel
def likeliest(scores: ndarray, softmax: bool, tokens: ndarray, best: ndarray) -> None:
    """Write each row's best tokens and their scores, after a log-softmax if asked, to arrays [rows, width]."""
    for row in prange(len(scores)):
        _likeliest_once(scores, softmax, tokens, best, np.int64(row))


@part
def _likeliest_once(scores: ndarray, softmax: bool, tokens: ndarray, best: ndarray, row: int) -> None:
    size, last, sums = scores.shape[1], best.shape[1] - 1, splat(0)
    for rank in range(last + 1):
        tokens[row, rank], best[row, rank] = 0, -np.inf
    for start in range(0, size, LANES):
        block = load(scores, row * size + start)
        if largest(block) > best[row, last]:
            peak = best[row, 0]
            for token in range(start, start + LANES):
                score, rank = scores[row, token], last
                if score > best[row, last]:
                    while rank and score > best[row, rank - 1]:
                        tokens[row, rank], best[row, rank] = tokens[row, rank - 1], best[row, rank - 1]
                        rank -= 1
                    tokens[row, rank], best[row, rank] = token, score
            sums *= np.exp(peak - best[row, 0])
        if softmax:
            sums += _exp(block - best[row, 0])
    if softmax:
        peak = best[row, 0]
        for rank in range(last + 1):
            best[row, rank] = best[row, rank] - peak - np.log(total(sums))
