"""Collect one thread's warnings. `warnings.catch_warnings` alone would take every thread's."""

import threading
import warnings
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from typing import Any

_lock = threading.Lock()
_collected: dict[threading.Thread, list[str]] = {}
_redirection = ExitStack()  # open while any thread collects


@contextmanager
def collecting_warnings() -> Iterator[list[str]]:
    """Gives a list that receives the text of each UserWarning from the block."""
    thread = threading.current_thread()
    with _lock:
        if not _collected:
            _redirect()
        texts = _collected[thread] = []
    try:
        yield texts
    finally:
        with _lock:
            del _collected[thread]
            if not _collected:
                _redirection.close()


def _redirect() -> None:
    _redirection.enter_context(warnings.catch_warnings())
    warnings.simplefilter("always", UserWarning)
    show_as_usual = warnings.showwarning

    def show(message: Any, category: Any, *place: Any, **more: Any) -> None:
        texts = _collected.get(threading.current_thread())
        if texts is not None and category is UserWarning:
            texts.append(str(message))
        else:
            show_as_usual(message, category, *place, **more)

    warnings.showwarning = show
