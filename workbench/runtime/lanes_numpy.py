"""The operations on lanes in plain NumPy, with checked bounds. Import them from `lanes`.

They take the place of those in `lanes_llvm` under ``NUMBA_DISABLE_JIT=1``.
"""

from dataclasses import dataclass

import numpy as np

LANES = 16
MANTISSA_BITS = 23  # of a float32; the exponent lies above them


@dataclass(frozen=True, slots=True, eq=False)
class Vector:
    """Lanes as a value, like a float: ``a += b`` makes a new one, and the result stays float32."""

    values: np.ndarray

    __array_ufunc__ = None  # so that NumPy's scalars leave ``scalar * vector`` to this class

    def __add__(self, other: Vector | float) -> Vector:
        return _apply(np.add, self, other)

    def __radd__(self, other: float) -> Vector:
        return _apply(np.add, other, self)

    def __sub__(self, other: Vector | float) -> Vector:
        return _apply(np.subtract, self, other)

    def __rsub__(self, other: float) -> Vector:
        return _apply(np.subtract, other, self)

    def __mul__(self, other: Vector | float) -> Vector:
        return _apply(np.multiply, self, other)

    def __rmul__(self, other: float) -> Vector:
        return _apply(np.multiply, other, self)

    def __truediv__(self, other: Vector | float) -> Vector:
        return _apply(np.divide, self, other)

    def __rtruediv__(self, other: float) -> Vector:
        return _apply(np.divide, other, self)


def _as_float32(value: Vector | float) -> np.ndarray:
    return value.values if isinstance(value, Vector) else np.array(value, np.float32)


@np.errstate(all="ignore")  # compiled code is silent too, and padding lanes may hold anything
def _apply(operation: np.ufunc, left: Vector | float, right: Vector | float) -> Vector:
    return Vector(operation(_as_float32(left), _as_float32(right)))


def _window(array: np.ndarray, index: int | tuple[int, ...]) -> np.ndarray:
    """The view that a load or store touches. It refuses what compiled code would get wrong."""
    indices = index if isinstance(index, tuple) else (index,)
    if array.dtype != np.float32:
        raise TypeError(f"Lanes are float32, but the array is {array.dtype}.")
    *row, start = indices
    # Compiled code does not count negative indices from the end.
    if len(indices) != array.ndim or min(indices) < 0 or start + LANES > array.shape[-1]:
        raise IndexError(f"{LANES} lanes from {index} lie outside an array of shape {array.shape}.")
    if array.strides[-1] != array.itemsize:
        raise TypeError("Lanes need an array whose last axis is contiguous.")
    return array[tuple(row)][start : start + LANES]


def load(array: np.ndarray, index: int | tuple[int, ...]) -> Vector:
    """Read the lanes that start at ``array[index]``, along a contiguous last axis."""
    return Vector(_window(array, index).copy())


def store(array: np.ndarray, index: int | tuple[int, ...], value: Vector) -> None:
    """Write the lanes that start at ``array[index]``, along a contiguous last axis."""
    _window(array, index)[:] = value.values


def splat(scalar: float) -> Vector:
    """Put one number in every lane."""
    return Vector(np.full(LANES, scalar, np.float32))


def maximum(left: Vector | float, right: Vector | float) -> Vector:
    """Take the larger value in each lane, or `right` where either is NaN."""
    first = _as_float32(left)
    second = _as_float32(right)
    return Vector(np.where(first > second, first, second))


def total(value: Vector) -> np.float32:
    """Add the lanes up."""
    return value.values.sum()


def largest(value: Vector) -> np.float32:
    """The largest of the lanes."""
    return np.nanmax(value.values)


def add_to_exponent(value: Vector, rounded: Vector) -> Vector:
    """Multiply by 2**k, where the integer k is in the low bits of `rounded`."""
    k = rounded.values.view(np.uint32) << MANTISSA_BITS
    bits = value.values.view(np.uint32) + k
    return Vector(bits.view(np.float32))


def biased_exponent(value: Vector) -> Vector:
    """The exponent's bits of a positive number: floor(log2(value)) + 127."""
    bits = value.values.view(np.uint32) >> MANTISSA_BITS
    return Vector(bits.astype(np.float32))
