"""Sixteen float32 lanes as one numba value, with the functions that Gaussian kernels need.

numba does not vectorise ``exp`` or ``log``, and an image's hundred or so fixations are too few for
the unrolled loops that LLVM makes by itself. ``Lanes`` is LLVM's portable vector type, which
becomes AVX-512, AVX2 or NEON instructions as the processor allows. ``+``, ``-``, ``*`` and ``/``
mix lanes and scalars.

Compiled loads and stores are not bounds-checked: make rows ``padded(n)`` long. Under
``NUMBA_DISABLE_JIT=1`` the kernels run as plain Python on `lanes_numpy`, which does check, and a
debugger can step through them.
"""

import math
from typing import Any

import numba

from workbench.runtime import lanes_llvm, lanes_numpy
from workbench.runtime.compiling import inlined
from workbench.runtime.lanes_numpy import LANES, MANTISSA_BITS

Lanes = Any

_operations: Any = lanes_numpy if numba.config.DISABLE_JIT else lanes_llvm
load = _operations.load
store = _operations.store
splat = _operations.splat
maximum = _operations.maximum
total = _operations.total
largest = _operations.largest
_add_to_exponent = _operations.add_to_exponent
_biased_exponent = _operations.biased_exponent

# A float32 of this size has no bits for a fraction. Adding it to x rounds x to an integer, which is
# then in the sum's low bits.
_ROUNDER = 1.5 * 2**MANTISSA_BITS
_EXPONENT_BIAS = 127.0
_LOWEST_POWER = -100.0  # well above the subnormal numbers, which are slow


@inlined
def padded(count: int) -> int:
    """Round up to whole vectors."""
    return (count + LANES - 1) // LANES * LANES


@inlined
def exp2(power: Lanes) -> Lanes:
    """2**power to a relative 3e-7, for powers up to 127. It never falls below 2**-100.

    With power = k + f, for an integer k and |f| <= 1/2, this is 2**k times a polynomial for 2**f.
    """
    power = maximum(power, _LOWEST_POWER)
    rounded = power + _ROUNDER
    k = rounded - _ROUNDER
    f = power - k
    higher_terms = 0.05550733737 + f * (0.00967151264 + f * 0.00132647291)
    polynomial = 1.0 + f * (0.6931469776 + f * (0.2402224209 + f * higher_terms))
    return _add_to_exponent(polynomial, rounded)


@inlined
def log2(value: Lanes) -> Lanes:
    """The binary logarithm of positive, normal numbers.

    With value = 2**k m, for an integer k and m between sqrt(1/2) and sqrt(2), this is
    k + ln(m) / ln(2), where ln(m) = 2 (s + s**3/3 + s**5/5 + ...) and s = (m - 1) / (m + 1).
    """
    k = _biased_exponent(value * math.sqrt(2.0)) - _EXPONENT_BIAS
    m = _add_to_exponent(value, _ROUNDER - k)
    s = (m - 1.0) / (m + 1.0)
    squared = s * s
    series = 1.0 + squared * (1 / 3 + squared * (1 / 5 + squared * (1 / 7)))
    return k + 2 / math.log(2.0) * s * series


@inlined
def normal_tail(z: Lanes) -> tuple[Lanes, Lanes]:
    """A standard normal's mass beyond z >= 0, and its density at z.

    The mass is the density times a polynomial in t = 1 / (1 + p z) (Abramowitz and Stegun 26.2.17).
    """
    density = exp2(z * z * (-0.5 / math.log(2.0)) - 0.5 * math.log2(2 * math.pi))
    t = 1.0 / (1.0 + 0.2316419 * z)
    higher_terms = 1.781477937 + t * (-1.821255978 + t * 1.330274429)
    mass = density * t * (0.319381530 + t * (-0.356563782 + t * higher_terms))
    return mass, density
