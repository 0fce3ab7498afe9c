"""numba's compiler, with a cache that can only ever save time.

With ``cache=True``, numba fails on import if it finds no folder to write into, and at the first call
if the disk is full or a file is damaged. It has no public way to change that, so this module uses
its private one.
"""

import logging
import pickle
import zlib
from collections.abc import Callable
from contextlib import suppress
from functools import cache
from typing import Any

import numba
from numba.core import caching, serialize


def cached_njit(**options: Any) -> Callable[..., Any]:
    """As ``numba.njit(cache=True, **options)``, but compiling afresh whenever the cache fails."""

    def decorate(function: Callable[..., Any]) -> Any:
        dispatcher = numba.njit(**options)(function)
        try:
            dispatcher._cache = _OptionalCache(function)
        except (RuntimeError, OSError):  # numba found no folder
            _note_uncached()
        return dispatcher

    return decorate


@cache
def _note_uncached() -> None:
    logging.getLogger(__name__).warning(
        "Compiled code cannot be kept, so each session compiles it again. Set NUMBA_CACHE_DIR to "
        "a folder with room that you can write into."
    )


class _CheckedCode(caching.CompileResultCacheImpl):
    """Machine code with a checksum, since running damaged code would crash Python."""

    def reduce(self, compiled: Any) -> tuple[int, bytes]:
        content = serialize.dumps(super().reduce(compiled))
        return zlib.crc32(content), content

    def rebuild(self, context: Any, saved: tuple[int, bytes]) -> Any:
        checksum, content = saved
        if zlib.crc32(content) != checksum:
            raise ValueError("The cached code is damaged.")
        return super().rebuild(context, pickle.loads(content))


class _OptionalCache(caching.FunctionCache):
    _impl_class = _CheckedCode

    def load_overload(self, signature: Any, context: Any) -> Any:
        try:
            return super().load_overload(signature, context)
        except Exception:  # a damaged pickle can raise anything
            self._forget()
            return None

    def save_overload(self, signature: Any, compiled: Any) -> None:
        try:
            super().save_overload(signature, compiled)
        except Exception:
            self._forget()  # the index is written first, and may now name a file of older code
            _note_uncached()

    def _forget(self) -> None:
        with suppress(OSError):
            self.flush()


compiled = cached_njit(nogil=True, error_model="numpy")
# For plain loops that add floats up, which LLVM vectorises only if it may change their order.
reordered = cached_njit(nogil=True, error_model="numpy", fastmath={"reassoc", "contract", "nsz"})
inlined: Callable[..., Any] = numba.njit(forceinline=True, error_model="numpy")
