"""A vector of floats for Numba, which by itself neither keeps sums in registers nor uses bf16 and int8 instructions.

Offsets count elements from the start of a C-contiguous array, and are not checked. Numba has no half-width floats, so
arrays of BF16 and FP16 have integer types.
"""

import operator
from collections.abc import Callable
from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.core.registry import cpu_target
from numba.extending import intrinsic, models, overload, register_model

FEATURES = set(cpu_target.target_context.codegen().magic_tuple()[2].split(","))
REGISTER = 16 if "+avx512f" in FEATURES else 8  # floats
LANES = 64 if REGISTER == 16 else 16  # as many as let six vectors stay in registers
HAS_BF16 = "+avx512bf16" in FEATURES
HAS_VNNI = ("+avx512vnni" if REGISTER == 16 else "+avxvnni") in FEATURES
HAS_INT8 = HAS_VNNI or (REGISTER == 8 and "+avx2" in FEATURES)
LARGEST_INT8 = 127 if HAS_VNNI else 64  # weight. Without VNNI, two products with inputs up to 255 must fit in 16 bits.
BF16, FP16 = np.uint16, np.int16

_FLOAT, _INT, _SHORT, _BYTE = ir.FloatType(), ir.IntType(32), ir.IntType(16), ir.IntType(8)
_FLOATS, _INTS, _HALVES = (ir.VectorType(kind, LANES) for kind in (_FLOAT, _INT, ir.HalfType()))


class VectorType(types.Type):
    pass


@register_model(VectorType)
class _VectorModel(models.PrimitiveModel):
    def __init__(self, manager: Any, kind: VectorType) -> None:
        super().__init__(manager, kind, _FLOATS)


VECTOR = VectorType("Vector")


class _Emitter:
    """Writes the LLVM instructions of one call."""

    def __init__(self, context: Any, builder: ir.IRBuilder, kinds: tuple, values: tuple) -> None:
        self.context, self.builder, self.kinds, self.values = context, builder, kinds, values

    def vector(self, argument: int) -> ir.Value:
        """An argument, with a number repeated in every lane."""
        if self.kinds[argument] == VECTOR:
            return self.values[argument]
        return self.repeat(self.context.cast(self.builder, self.values[argument], self.kinds[argument], types.float32))

    def repeat(self, number: ir.Value, count: int = LANES) -> ir.Value:
        first = self.builder.insert_element(ir.VectorType(number.type, 1)(None), number, _INT(0))
        return self.select(first, first, [0] * count)

    def select(self, left: ir.Value, right: ir.Value, lanes: Any) -> ir.Value:
        return self.builder.shuffle_vector(left, right, ir.VectorType(_INT, len(lanes))(list(lanes)))

    def address(self, argument: int, kind: ir.Type) -> ir.Value:
        """Where an array argument and the offset after it point."""
        data = self.context.make_array(self.kinds[argument])(self.context, self.builder, self.values[argument]).data
        return self.builder.bitcast(self.builder.gep(data, [self.values[argument + 1]]), kind.as_pointer())

    def holds(self, argument: int, dtype: type) -> bool:
        return self.kinds[argument].dtype.name == np.dtype(dtype).name

    def call(self, name: str, result: ir.Type, *values: ir.Value, fast: tuple = ()) -> ir.Value:
        signature = ir.FunctionType(result, [value.type for value in values])
        function = cgutils.get_or_insert_function(self.builder.module, signature, f"llvm.{name}")
        return self.builder.call(function, values, fastmath=fast)


def _instruction(result: types.Type) -> Callable[[Callable[[_Emitter], Any]], Any]:
    """Make a function that Numba code can call from one that emits its instructions."""

    def define(emit: Callable[[_Emitter], Any]) -> Any:
        def typed(_: Any, *kinds: types.Type) -> tuple:
            def generate(context: Any, builder: ir.IRBuilder, _: Any, packed: tuple) -> ir.Value:
                value = emit(_Emitter(context, builder, kinds, cgutils.unpack_tuple(builder, packed[0])))
                return context.get_dummy_value() if result == types.void else value

            return result(types.StarArgTuple.from_types(kinds)), generate

        return intrinsic(typed)

    return define


@_instruction(VECTOR)
def splat(e: _Emitter) -> ir.Value:
    """splat(number)"""
    return e.vector(0)


@_instruction(VECTOR)
def load(e: _Emitter) -> ir.Value:
    """load(array of float32 or FP16, offset)"""
    if e.holds(0, FP16):
        return e.builder.fpext(e.builder.load(e.address(0, _HALVES), align=2), _FLOATS)
    return e.builder.load(e.address(0, _FLOATS), align=4)


@_instruction(VECTOR)
def spread(e: _Emitter) -> ir.Value:
    """spread(array of float32, offset): that element in every lane."""
    return e.repeat(e.builder.load(e.address(0, _FLOAT)))


@_instruction(types.void)
def store(e: _Emitter) -> None:
    """store(array, offset, vector): rounds to the array's type, in whose range the values must lie."""
    b, value = e.builder, e.vector(2)
    if e.holds(0, FP16):
        value = b.fptrunc(value, _HALVES)
    elif e.holds(0, BF16):
        bits = b.add(b.bitcast(value, _INTS), e.repeat(_INT(0x8000)))
        value = b.trunc(b.lshr(bits, e.repeat(_INT(16))), ir.VectorType(_SHORT, LANES))
    elif e.holds(0, np.uint8):
        value = b.trunc(b.fptosi(b.fadd(value, e.repeat(_FLOAT(0.5))), _INTS), ir.VectorType(_BYTE, LANES))
    b.store(value, e.address(0, value.type), align=1)


def _prefetch(e: _Emitter, size: int) -> None:
    for line in range(0, size, 64):
        address = e.builder.gep(e.address(0, _BYTE), [_INT(line)])
        e.call("prefetch.p0", ir.VoidType(), address, _INT(0), _INT(2), _INT(1))


# (array, offset): ask for one cache line, or for all that `load` would read. Any offset is safe.
prefetch = _instruction(types.void)(lambda e: _prefetch(e, 1))
prefetch_vector = _instruction(types.void)(lambda e: _prefetch(e, LANES * e.kinds[0].dtype.bitwidth // 8))


@_instruction(VECTOR)
def dot(e: _Emitter) -> ir.Value:
    """dot(sums, inputs, offset, weights, offset): add the product of four bytes of inputs and of each lane's weights.

    Four bytes are one float32, two BF16 or four 8-bit integers. The result is for `dot` or `as_floats`.
    """
    b = e.builder
    if e.holds(3, np.float32):
        factor, weights = e.repeat(b.load(e.address(1, _FLOAT))), b.load(e.address(3, _FLOATS), align=4)
        return e.call(f"fmuladd.v{LANES}f32", _FLOATS, factor, weights, e.values[0])
    name, sums = ("x86.avx512bf16.dpbf16ps", e.values[0])
    if e.holds(3, np.int8):
        name, sums = "x86.avx512.vpdpbusd", b.bitcast(sums, _INTS)
    factor, weights = e.repeat(b.load(e.address(1, _INT), align=1), REGISTER), b.load(e.address(3, _INTS), align=1)
    parts = []
    for start in range(0, LANES, REGISTER):
        before, columns = (e.select(whole, whole, range(start, start + REGISTER)) for whole in (sums, weights))
        if e.holds(3, np.int8) and not HAS_VNNI:
            operands = (b.bitcast(one, ir.VectorType(_BYTE, 4 * REGISTER)) for one in (factor, columns))
            pairs = e.call("x86.avx2.pmadd.ub.sw", ir.VectorType(_SHORT, 2 * REGISTER), *operands)
            fours = e.call("x86.avx2.pmadd.wd", before.type, pairs, e.repeat(_SHORT(1), 2 * REGISTER))
            parts.append(b.add(before, fours))
        else:
            parts.append(e.call(f"{name}.{32 * REGISTER}", before.type, before, factor, columns))
    while len(parts) > 1:
        parts = [*parts[2:], e.select(parts[0], parts[1], range(2 * parts[0].type.count))]
    return b.bitcast(parts[0], _FLOATS)


@_instruction(VECTOR)
def as_floats(e: _Emitter) -> ir.Value:
    """as_floats(sums from `dot`, its weights)"""
    return e.builder.sitofp(e.builder.bitcast(e.values[0], _INTS), _FLOATS) if e.holds(1, np.int8) else e.values[0]


@_instruction(VECTOR)
def maximum(e: _Emitter) -> ir.Value:
    """maximum(vector, vector or number)"""
    left, right = e.vector(0), e.vector(1)
    return e.builder.select(e.builder.fcmp_ordered(">", left, right), left, right)


@_instruction(types.float32)
def largest(e: _Emitter) -> ir.Value:
    """largest(vector)"""
    return e.call(f"vector.reduce.fmax.v{LANES}f32", _FLOAT, e.values[0], fast=("nnan",))


@_instruction(types.float32)
def total(e: _Emitter) -> ir.Value:
    """total(vector)"""
    return e.call(f"vector.reduce.fadd.v{LANES}f32", _FLOAT, _FLOAT(-0.0), e.values[0], fast=("reassoc",))


@_instruction(types.void)
def add_products(e: _Emitter) -> None:
    """add_products(array, offset, vector, four vectors): add the four inner products to four elements.

    Summing across lanes is slow, so the four sums share their shuffles.
    """
    b, sums = e.builder, []
    for other in e.values[3:]:
        products = ir.VectorType(_FLOAT, REGISTER)([-0.0] * REGISTER)
        for start in range(0, LANES, REGISTER):
            factors = (e.select(whole, whole, range(start, start + REGISTER)) for whole in (e.values[2], other))
            products = e.call(f"fmuladd.v{REGISTER}f32", products.type, *factors, products)
        sums.append(products)
    terms = REGISTER  # of each sum
    while terms > 1:
        lanes = range(sums[0].type.count * min(len(sums), 2))
        halves = [[lane for lane in lanes if lane % terms // (terms // 2) == half] for half in range(2)]
        pairs = zip(sums[::2], sums[1::2] or sums, strict=True)
        sums, terms = [b.fadd(*(e.select(*pair, half) for half in halves)) for pair in pairs], terms // 2
    address = e.address(0, sums[0].type)
    b.store(b.fadd(b.load(address, align=4), sums[0]), address, align=4)


@_instruction(VECTOR)
def hadamard(e: _Emitter) -> ir.Value:
    """hadamard(vector): its product with Sylvester's matrix of 1s and -1s."""
    x = e.values[0]
    for bit in (1 << stage for stage in range(LANES.bit_length() - 1)):
        signs = _FLOATS([-1.0 if lane & bit else 1.0 for lane in range(LANES)])
        x = e.call(f"fmuladd.v{LANES}f32", _FLOATS, x, signs, e.select(x, x, [lane ^ bit for lane in range(LANES)]))
    return x


@_instruction(VECTOR)
def two_to_the(e: _Emitter) -> ir.Value:
    """two_to_the(vector of whole numbers from -126 to 127)"""
    exponents = e.builder.add(e.builder.fptosi(e.values[0], _INTS), e.repeat(_INT(127)))
    return e.builder.bitcast(e.builder.shl(exponents, e.repeat(_INT(23))), _FLOATS)


def _overload_arithmetic(operators: tuple[Callable, Callable], name: str) -> None:
    apply = _instruction(VECTOR)(lambda e: getattr(e.builder, name)(e.vector(0), e.vector(1), flags=("contract",)))
    for function in operators:
        overload(function)(lambda a, b: (lambda a, b: apply(a, b)) if VECTOR in (a, b) else None)


_overload_arithmetic((operator.add, operator.iadd), "fadd")
_overload_arithmetic((operator.sub, operator.isub), "fsub")
_overload_arithmetic((operator.mul, operator.imul), "fmul")
_overload_arithmetic((operator.truediv, operator.itruediv), "fdiv")
