"""The decorators that compile this package's kernels with numba.

Use these and not numba's own, so that cached machine code is renewed when a function that it calls
is edited. Under ``NUMBA_DISABLE_JIT=1`` they leave a function as it is.
"""

from collections.abc import Callable
from typing import Any

import numba
import numba.extending

from workbench.runtime import code_cache, code_sources


def cached_njit(**options: Any) -> Callable[..., Any]:
    """As ``numba.njit(cache=True, **options)``, but never stale, and never failing for its cache."""

    def decorate(function: Callable[..., Any]) -> Any:
        if numba.config.DISABLE_JIT:
            return function
        code_sources.record(function, __file__)
        dispatcher = numba.njit(**options)(function)
        code_cache.attach(dispatcher)
        return dispatcher

    return decorate


# Division by zero gives inf or NaN, as in NumPy, and other threads may run meanwhile.
compiled = cached_njit(nogil=True, error_model="numpy")

# For plain loops that add floats up, which LLVM vectorises only if it may change their order.
reordered = cached_njit(nogil=True, error_model="numpy", fastmath={"reassoc", "contract", "nsz"})


def inlined(function: Callable[..., Any]) -> Any:
    """For a small helper that is compiled into its callers, and so cached with them."""
    code_sources.record(function, __file__)
    return numba.njit(forceinline=True, error_model="numpy")(function)


def intrinsic(function: Callable[..., Any]) -> Any:
    """For a function that emits LLVM code, as ``numba.extending.intrinsic``."""
    code_sources.record(function, __file__)
    return numba.extending.intrinsic(function)
