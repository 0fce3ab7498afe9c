"""A cache of machine code that can only ever save time.

With ``cache=True``, numba fails on import if it finds no folder to write into, and at the first call
if the disk is full or a file is damaged. It also misses edits outside a function's own file. It has
no public way to change that, so this module, and no other, uses its private one.
"""

import logging
import pickle
import zlib
from collections.abc import Callable
from contextlib import suppress
from functools import cache
from typing import Any, NamedTuple

from numba.core import caching, serialize

from workbench.runtime import code_sources


def attach(dispatcher: Any) -> None:
    """Make one of numba's compiled functions keep its machine code, if there is a folder for it."""
    try:
        dispatcher._cache = _OptionalCache(dispatcher.py_func)
    except RuntimeError, OSError:  # numba found no folder
        _note_uncached()


@cache
def _note_uncached() -> None:
    logging.getLogger(__name__).warning(
        "Compiled code cannot be kept, so each session compiles it again. Set NUMBA_CACHE_DIR to "
        "a folder with room that you can write into."
    )


class _Entry(NamedTuple):
    sources: str  # the digest of what the code was made from
    checksum: int  # of the code, since running damaged code would crash Python
    code: bytes


class _CheckedCode(caching.CompileResultCacheImpl):
    """Turns compiled code into an entry, and back only if it is still whole and up to date."""

    def __init__(self, function: Callable[..., Any]) -> None:
        super().__init__(function)
        self.function = function

    def reduce(self, compiled: Any) -> _Entry:
        code = serialize.dumps(super().reduce(compiled))
        return _Entry(code_sources.digest(self.function), zlib.crc32(code), code)

    def rebuild(self, context: Any, entry: _Entry) -> Any:
        if entry.sources != code_sources.digest(self.function):
            raise ValueError("The cached code is out of date.")
        if entry.checksum != zlib.crc32(entry.code):
            raise ValueError("The cached code is damaged.")
        return super().rebuild(context, pickle.loads(entry.code))


class _OptionalCache(caching.FunctionCache):
    """Treats any failure as a miss, after which numba compiles."""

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
