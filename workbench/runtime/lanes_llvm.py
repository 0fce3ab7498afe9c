"""The operations on lanes as vector instructions, for compiled code. Import them from `lanes`.

Each is a numba intrinsic: it is given the *types* of its arguments, and returns a signature with a
function that emits LLVM code. `lanes_numpy` has the same operations in plain Python.
"""

import operator
from collections.abc import Callable
from typing import Any

from llvmlite import ir
from numba.core import cgutils, types
from numba.extending import lower_builtin, models, register_model, type_callable

from workbench.runtime.compiling import intrinsic
from workbench.runtime.lanes_numpy import LANES, MANTISSA_BITS

_FLOATS = ir.VectorType(ir.FloatType(), LANES)
_INTEGERS = ir.VectorType(ir.IntType(32), LANES)
_EXPONENT_SHIFT = ir.Constant(_INTEGERS, [MANTISSA_BITS] * LANES)
_ALIGNMENT = 4  # bytes: a vector may start at any float32


class _LanesType(types.Type):
    """What numba's type inference calls a value of lanes."""


_lanes = _LanesType("Lanes")


@register_model(_LanesType)
class _LanesModel(models.PrimitiveModel):
    """Tells numba to hold lanes in one of LLVM's vectors."""

    def __init__(self, manager: Any, numba_type: Any) -> None:
        super().__init__(manager, numba_type, _FLOATS)


def _broadcast(context: Any, builder: Any, value: Any, value_type: Any) -> Any:
    """Emit code that puts a scalar in every lane. Lanes stay as they are."""
    if value_type == _lanes:
        return value
    scalar = context.cast(builder, value, value_type, types.float32)
    in_first_lane = builder.insert_element(_FLOATS(None), scalar, ir.IntType(32)(0))
    zero_indices = _INTEGERS(None)
    return builder.shuffle_vector(in_first_lane, in_first_lane, zero_indices)


def _on_vectors(signature: Any, emit: Callable[..., Any]) -> tuple:
    """An intrinsic whose code is ``emit(builder, *vectors)``, with scalar arguments broadcast."""

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        vectors = [
            _broadcast(context, builder, value, value_type)
            for value, value_type in zip(values, signature.args, strict=True)
        ]
        return emit(builder, *vectors)

    return signature, generate


def _address(context: Any, builder: Any, signature: Any, array: Any, index: Any) -> Any:
    """Emit a pointer to the vector that starts at ``array[index]``."""
    array_type, index_type = signature.args[:2]
    assert array_type.dtype == types.float32
    is_tuple = isinstance(index_type, types.BaseTuple)
    indices = cgutils.unpack_tuple(builder, index) if is_tuple else [index]
    structure = context.make_array(array_type)(context, builder, array)
    pointer = cgutils.get_item_pointer(context, builder, array_type, structure, indices)
    return builder.bitcast(pointer, _FLOATS.as_pointer())


@intrinsic
def load(_: Any, array: Any, index: Any) -> Any:
    """Read the lanes that start at ``array[index]``, along a contiguous last axis."""

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        address = _address(context, builder, signature, *values)
        return builder.load(address, align=_ALIGNMENT, typ=_FLOATS)

    return _lanes(array, index), generate


@intrinsic
def store(_: Any, array: Any, index: Any, value: Any) -> Any:
    """Write the lanes that start at ``array[index]``, along a contiguous last axis."""

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        array, index, vector = values
        address = _address(context, builder, signature, array, index)
        builder.store(vector, address, align=_ALIGNMENT)

    return types.void(array, index, _lanes), generate


@intrinsic
def splat(_: Any, scalar: Any) -> Any:
    """Put one number in every lane."""
    return _on_vectors(_lanes(scalar), lambda builder, vector: vector)


@intrinsic
def maximum(_: Any, left: Any, right: Any) -> Any:
    """Take the larger value in each lane, or `right` where either is NaN."""

    def emit(builder: Any, left: Any, right: Any) -> Any:
        return builder.select(builder.fcmp_ordered(">", left, right), left, right)

    return _on_vectors(_lanes(left, right), emit)


@intrinsic
def total(_: Any, value: Any) -> Any:
    """Add the lanes up, in any order."""

    def emit(builder: Any, vector: Any) -> Any:
        function_type = ir.FunctionType(ir.FloatType(), [ir.FloatType(), _FLOATS])
        name = f"llvm.vector.reduce.fadd.v{LANES}f32"
        add_up = cgutils.get_or_insert_function(builder.module, function_type, name)
        start = ir.FloatType()(-0.0)
        return builder.call(add_up, [start, vector], fastmath=["reassoc"])

    return _on_vectors(types.float32(value), emit)


@intrinsic
def largest(_: Any, value: Any) -> Any:
    """The largest of the lanes."""

    def emit(builder: Any, vector: Any) -> Any:
        function_type = ir.FunctionType(ir.FloatType(), [_FLOATS])
        name = f"llvm.vector.reduce.fmax.v{LANES}f32"
        reduce = cgutils.get_or_insert_function(builder.module, function_type, name)
        return builder.call(reduce, [vector])

    return _on_vectors(types.float32(value), emit)


@intrinsic
def add_to_exponent(_: Any, value: Any, rounded: Any) -> Any:
    """Multiply by 2**k, where the integer k is in the low bits of `rounded`."""

    def emit(builder: Any, value: Any, rounded: Any) -> Any:
        k = builder.shl(builder.bitcast(rounded, _INTEGERS), _EXPONENT_SHIFT)
        bits = builder.add(builder.bitcast(value, _INTEGERS), k)
        return builder.bitcast(bits, _FLOATS)

    return _on_vectors(_lanes(value, rounded), emit)


@intrinsic
def biased_exponent(_: Any, value: Any) -> Any:
    """The exponent's bits of a positive number: floor(log2(value)) + 127."""

    def emit(builder: Any, value: Any) -> Any:
        bits = builder.lshr(builder.bitcast(value, _INTEGERS), _EXPONENT_SHIFT)
        return builder.sitofp(bits, _FLOATS)

    return _on_vectors(_lanes(value), emit)


def _define_operator(instruction: str, *operators: Any) -> None:
    """Compile these Python operators to an LLVM instruction, when either side is lanes."""

    def emit(builder: Any, left: Any, right: Any) -> Any:
        # "contract" lets a product and a sum become one fused instruction.
        return getattr(builder, instruction)(left, right, flags=["contract"])

    def result_type(left: Any, right: Any) -> Any:
        return _lanes if _lanes in (left, right) else None

    _, generate = _on_vectors(None, emit)
    # Unlike numba's `overload`, this compiles no function for each pair of types.
    for function in operators:
        type_callable(function)(lambda _: result_type)
        for operands in ((_lanes, _lanes), (_lanes, types.Number), (types.Number, _lanes)):
            lower_builtin(function, *operands)(generate)


_define_operator("fadd", operator.add, operator.iadd)
_define_operator("fsub", operator.sub, operator.isub)
_define_operator("fmul", operator.mul, operator.imul)
_define_operator("fdiv", operator.truediv)
