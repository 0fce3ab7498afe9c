"""The decorators that compile this package's kernels with numba.

Use `compiled` for what Python calls, and `helper` or `inlined` for what only compiled code calls.
Use these and not numba's own, so that cached machine code is renewed when a function that it calls
is edited. Under ``NUMBA_DISABLE_JIT=1`` they leave a function as it is.
"""

import gc
from collections.abc import Callable
from typing import Any

import numba
import numba.extending
from numba.core.compiler import Compiler

from workbench.runtime import code_cache, code_linking, code_sources


class _WithoutCollector(Compiler):
    """numba's usual pipeline. Looking for garbage among its many objects would take a sixth of it."""

    def compile_extra(self, function: Callable[..., Any]) -> Any:
        was_enabled = gc.isenabled()
        gc.disable()
        try:
            return super().compile_extra(function)
        finally:
            if was_enabled:
                gc.enable()


def cached_njit(**options: Any) -> Callable[..., Any]:
    """As ``numba.njit(cache=True, **options)``, but never stale, and never failing for its cache."""

    def decorate(function: Callable[..., Any]) -> Any:
        if numba.config.DISABLE_JIT:
            return function
        code_sources.record(function, __file__)
        dispatcher = numba.njit(no_cfunc_wrapper=True, pipeline_class=_WithoutCollector, **options)(
            function
        )
        code_cache.attach(dispatcher)
        return dispatcher

    return decorate


# Division by zero gives inf or NaN, as in NumPy, and other threads may run meanwhile.
compiled = cached_njit(nogil=True, error_model="numpy")

# For plain loops that add floats up, which LLVM vectorises only if it may change their order.
reordered = cached_njit(nogil=True, error_model="numpy", fastmath={"reassoc", "contract", "nsz"})


def helper(function: Callable[..., Any], *, inline: bool = False) -> Any:
    """For a function that only compiled code calls. It is compiled and cached with its callers.

    That takes a fraction of the time. To call one from Python, use ``compiled(function)``.
    """
    code_sources.record(function, __file__)
    code_linking.register(function, inline=inline)
    return function


def inlined(function: Callable[..., Any]) -> Any:
    """For a small `helper` that must not cost a call."""
    return helper(function, inline=True)


def intrinsic(function: Callable[..., Any]) -> Any:
    """For a function that emits LLVM code, as ``numba.extending.intrinsic``."""
    code_sources.record(function, __file__)
    return numba.extending.intrinsic(function)
