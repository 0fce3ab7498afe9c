"""How long work reports its progress."""

import time
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from contextvars import ContextVar
from functools import partial
from typing import TypeVar

from tqdm.auto import tqdm

Item = TypeVar("Item")
Result = TypeVar("Result")
Listener = Callable[[str, float], None]
QUIET_SECONDS = 1.0
_listener: ContextVar[Listener | None] = ContextVar("listener", default=None)


@contextmanager
def reporting(listener: Listener | None = None) -> Iterator[Listener]:
    """Send the progress of the work inside to ``listener(stage, fraction)``.

    The fraction is negative while it is unknown. The default is the enclosing listener, or else one
    bar that appears when the work takes long.
    """
    began = time.monotonic()
    bars: list[tqdm] = []

    def show_bar(stage: str, fraction: float) -> None:
        if not bars and (fraction < 0 or time.monotonic() - began > QUIET_SECONDS):
            layout = "{l_bar}{bar}| {elapsed}"
            bars.append(tqdm(desc=stage, total=1.0, leave=False, disable=None, bar_format=layout))
        for bar in bars:
            bar.set_description_str(stage, refresh=fraction < 0)
            bar.update(max(fraction, 0) - bar.n)

    report = listener or _listener.get() or show_bar
    token = _listener.set(report)
    try:
        yield report
    finally:
        _listener.reset(token)
        for bar in bars:
            bar.close()


def report(stage: str, fraction: float) -> None:
    """Tell the enclosing `reporting` how far the work is."""
    if listener := _listener.get():
        listener(stage, fraction)


def in_steps(function: Callable[[Item], Result], items: Mapping[str, Item]) -> list[Result]:
    """Apply a function to one item after another, each a named, equal part of the progress."""
    results: list[Result] = []

    def report_part(name: str, stage: str, fraction: float) -> None:
        overall = fraction if fraction < 0 else (len(results) + fraction) / len(items)
        report(f"{name}: {stage}", overall)

    with reporting() as report:
        for name, item in items.items():
            report(name, len(results) / len(items))
            with reporting(partial(report_part, name)):
                results.append(function(item))
    return results
