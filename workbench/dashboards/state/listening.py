"""Collect one thread's warnings.

`warnings.catch_warnings` would take every thread's, and on leaving undo what those did meanwhile.
So a filter and a hook stay in place, and act only on threads that are collecting.
"""

import threading
import warnings
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

_collected: dict[threading.Thread, list[str]] = {}


class _WhileCollecting(type):
    def __subclasscheck__(cls, category: type) -> bool:
        return category is UserWarning and threading.current_thread() in _collected


class _Collected(Warning, metaclass=_WhileCollecting):
    """A category that, to a filter, is UserWarning on a collecting thread and else nothing."""


class _Hook:
    """Stands in for `warnings.showwarning`."""

    def __init__(self, show_as_usual: Callable[..., None]) -> None:
        self._show_as_usual = show_as_usual

    def __call__(self, message: Any, category: Any, *place: Any, **more: Any) -> None:
        if issubclass(category, _Collected):
            _collected[threading.current_thread()].append(str(message))
        else:
            self._show_as_usual(message, category, *place, **more)


@contextmanager
def collecting_warnings() -> Iterator[list[str]]:
    """Gives a list that receives the text of each UserWarning from the block."""
    warnings.simplefilter("always", _Collected)
    if not isinstance(warnings.showwarning, _Hook):
        warnings.showwarning = _Hook(warnings.showwarning)
    thread = threading.current_thread()
    _collected[thread] = []
    try:
        yield _collected[thread]
    finally:
        del _collected[thread]
