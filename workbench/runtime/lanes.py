"""Sixteen float32 lanes as one numba value, with the functions that Gaussian kernels need.

numba does not vectorise ``exp`` or ``log``, and an image's hundred or so fixations are too few for
the unrolled loops that LLVM makes by itself. ``Lanes`` is LLVM's portable vector type, which
becomes AVX-512, AVX2 or NEON instructions as the processor allows. Arithmetic mixes lanes and
scalars. Loads and stores are not bounds-checked: make rows ``padded(n)`` long.
"""

import math
import operator
from collections.abc import Callable
from typing import Any

from llvmlite import ir
from numba.core import cgutils, types
from numba.extending import intrinsic, models, overload, register_model

from workbench.runtime.compiling import inlined

LANES = 16
Lanes = Any


_FLOATS = ir.VectorType(ir.FloatType(), LANES)
_INTEGERS = ir.VectorType(ir.IntType(32), LANES)
_MANTISSA_BITS = ir.Constant(_INTEGERS, [23] * LANES)
_ROUNDER = 1.5 * 2**23  # adding it leaves the nearest integer in a float32's low bits


class _LanesType(types.Type):
    pass


_lanes = _LanesType("Lanes")


@register_model(_LanesType)
class _LanesModel(models.PrimitiveModel):
    def __init__(self, manager: Any, numba_type: Any) -> None:
        super().__init__(manager, numba_type, _FLOATS)


def _instruction(returns: Any, arguments: tuple, emit: Callable[..., Any]) -> tuple:
    """Define an intrinsic by its LLVM code; scalar arguments are broadcast to every lane."""

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        def widen(value: Any, kind: Any) -> Any:
            if kind == _lanes:
                return value
            scalar = context.cast(builder, value, kind, types.float32)
            first = builder.insert_element(_FLOATS(None), scalar, ir.IntType(32)(0))
            return builder.shuffle_vector(first, first, _INTEGERS(None))

        return emit(builder, *map(widen, values, signature.args))

    return returns(*arguments), generate


def _address(context: Any, builder: Any, signature: Any, values: Any) -> Any:
    kind, index_kind = signature.args[:2]
    assert kind.dtype == types.float32
    is_tuple = isinstance(index_kind, types.BaseTuple)
    index = cgutils.unpack_tuple(builder, values[1]) if is_tuple else [values[1]]
    array = context.make_array(kind)(context, builder, values[0])
    pointer = cgutils.get_item_pointer(context, builder, kind, array, index)
    return builder.bitcast(pointer, _FLOATS.as_pointer())


@intrinsic
def load(_: Any, array: Any, index: Any) -> Any:
    """Read the lanes that start at ``array[index]``, along a contiguous last axis."""

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        return builder.load(_address(context, builder, signature, values), align=4, typ=_FLOATS)

    return _lanes(array, index), generate


@intrinsic
def store(_: Any, array: Any, index: Any, value: Any) -> Any:
    """Write the lanes that start at ``array[index]``, along a contiguous last axis."""

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        builder.store(values[2], _address(context, builder, signature, values), align=4)

    return types.void(array, index, _lanes), generate


@intrinsic
def splat(_: Any, scalar: Any) -> Any:
    """Put one number in every lane."""
    return _instruction(_lanes, (scalar,), lambda builder, value: value)


@intrinsic
def maximum(_: Any, left: Any, right: Any) -> Any:
    """Take the larger value in each lane."""
    return _instruction(
        _lanes, (left, right), lambda ir, a, b: ir.select(ir.fcmp_ordered(">", a, b), a, b)
    )


@intrinsic
def total(_: Any, value: Any) -> Any:
    """Add the lanes up."""

    def emit(builder: Any, lanes: Any) -> Any:
        kind = ir.FunctionType(ir.FloatType(), [ir.FloatType(), _FLOATS])
        name = f"llvm.vector.reduce.fadd.v{LANES}f32"
        reduce = cgutils.get_or_insert_function(builder.module, kind, name)
        return builder.call(reduce, [ir.FloatType()(-0.0), lanes], fastmath=["reassoc"])

    return _instruction(types.float32, (value,), emit)


def _define_operator(opcode: str, *operators: Any) -> None:
    @intrinsic
    def apply(_: Any, left: Any, right: Any) -> Any:
        return _instruction(
            _lanes, (left, right), lambda ir, a, b: getattr(ir, opcode)(a, b, flags=["contract"])
        )

    def select(left, right):  # type: ignore[no-untyped-def]  # numba compares the annotations
        return (lambda left, right: apply(left, right)) if _lanes in (left, right) else None

    for function in operators:
        overload(function)(select)


_define_operator("fadd", operator.add, operator.iadd)
_define_operator("fsub", operator.sub, operator.isub)
_define_operator("fmul", operator.mul, operator.imul)
_define_operator("fdiv", operator.truediv)


@intrinsic
def _scale(_: Any, value: Any, rounded: Any) -> Any:
    """Multiply by 2**k, given ``k + _ROUNDER``."""

    def emit(builder: Any, value: Any, rounded: Any) -> Any:
        exponent = builder.shl(builder.bitcast(rounded, _INTEGERS), _MANTISSA_BITS)
        return builder.bitcast(builder.add(builder.bitcast(value, _INTEGERS), exponent), _FLOATS)

    return _instruction(_lanes, (value, rounded), emit)


@intrinsic
def _biased_exponent(_: Any, value: Any) -> Any:
    def emit(builder: Any, value: Any) -> Any:
        bits = builder.lshr(builder.bitcast(value, _INTEGERS), _MANTISSA_BITS)
        return builder.sitofp(bits, _FLOATS)

    return _instruction(_lanes, (value,), emit)


@inlined
def padded(count: int) -> int:
    """Round up to whole vectors."""
    return (count + LANES - 1) // LANES * LANES


@inlined
def exp2(power: Lanes) -> Lanes:
    """2**power to a relative 3e-7. Stops at 2**-100, since subnormal numbers are slow."""
    power = maximum(power, -100.0)
    rounded = power + _ROUNDER
    f = power - (rounded - _ROUNDER)
    high = 0.05550733737 + f * (0.00967151264 + f * 0.00132647291)
    return _scale(1.0 + f * (0.6931469776 + f * (0.2402224209 + f * high)), rounded)


@inlined
def log2(value: Lanes) -> Lanes:
    """The binary logarithm of positive, normal numbers, by the series of artanh."""
    exponent = _biased_exponent(value * math.sqrt(2.0)) - 127.0
    mantissa = _scale(value, _ROUNDER - exponent)
    s = (mantissa - 1.0) / (mantissa + 1.0)
    q = s * s
    return exponent + 2 / math.log(2.0) * s * (1.0 + q * (1 / 3 + q * (1 / 5 + q * (1 / 7))))


@inlined
def normal_tail(z: Lanes) -> tuple[Lanes, Lanes]:
    """A standard normal's mass beyond z >= 0, and its density (Abramowitz and Stegun 26.2.17)."""
    density = exp2(z * z * (-0.5 / math.log(2.0)) - 0.5 * math.log2(2 * math.pi))
    t = 1.0 / (1.0 + 0.2316419 * z)
    high = 1.781477937 + t * (-1.821255978 + t * 1.330274429)
    return density * t * (0.319381530 + t * (-0.356563782 + t * high)), density
