"""How long work reports its progress."""

import html
import math
import sys
import time
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from contextvars import ContextVar
from functools import partial

from tqdm import tqdm

Listener = Callable[[str, float], None]

UNKNOWN = -1  # in place of the fraction, for a wait of unknown length
QUIET_SECONDS = 1.0
_REDRAW_SECONDS = 0.2
_listener: ContextVar[Listener | None] = ContextVar("listener", default=None)


class _TerminalBar:
    def __init__(self, stage: str) -> None:
        self.bar = tqdm(
            desc=stage,
            total=1.0,
            leave=False,
            disable=None,  # hidden when the output goes to a file
            bar_format="{l_bar}{bar}| {elapsed}",
        )

    def show(self, stage: str, fraction: float) -> None:
        self.bar.set_description_str(stage, refresh=fraction < 0)
        self.bar.update(max(fraction, 0) - self.bar.n)

    def close(self) -> None:
        self.bar.close()


class _NotebookBar:
    """Plain HTML. A widget would leave "model not found" in a notebook that is opened again."""

    def __init__(self, _: str) -> None:
        from IPython.display import display

        self.output = display({"text/html": ""}, raw=True, display_id=True)
        self.drawn = -math.inf

    def show(self, stage: str, fraction: float) -> None:
        if fraction < 0 or time.monotonic() - self.drawn > _REDRAW_SECONDS:
            value = "" if fraction < 0 else f' value="{fraction:.3f}"'
            self._write(f"<progress{value}></progress> {html.escape(stage)}")
            self.drawn = time.monotonic()

    def close(self) -> None:
        self._write("")

    def _write(self, content: str) -> None:
        self.output.update({"text/html": content}, raw=True)


class _LateBar:
    """A progress bar that appears only when the work takes long."""

    def __init__(self) -> None:
        self.began = time.monotonic()
        self.bar: _TerminalBar | _NotebookBar | None = None

    def show(self, stage: str, fraction: float) -> None:
        if self.bar is None:
            if fraction >= 0 and time.monotonic() - self.began <= QUIET_SECONDS:
                return
            self.bar = (_NotebookBar if _is_in_notebook() else _TerminalBar)(stage)
        self.bar.show(stage, fraction)

    def close(self) -> None:
        if self.bar is not None:
            self.bar.close()


def _is_in_notebook() -> bool:
    ipython = sys.modules.get("IPython")
    return ipython is not None and hasattr(ipython.get_ipython(), "kernel")


@contextmanager
def reporting(listener: Listener | None = None) -> Iterator[Listener]:
    """Send the progress of the work inside to ``listener(stage, fraction)``.

    The fraction is negative while it is unknown. The listener stops the work by raising an
    exception. The default is the enclosing listener, or else one bar that appears when the work
    takes long.
    """
    bar = _LateBar()
    listener = listener or _listener.get() or bar.show
    token = _listener.set(listener)
    try:
        yield listener
    finally:
        _listener.reset(token)
        bar.close()


def report(stage: str, fraction: float) -> None:
    """Tell the enclosing `reporting` how far the work is."""
    listener = _listener.get()
    if listener:
        listener(stage, fraction)


def in_steps[Item, Result](
    function: Callable[[Item], Result], items: Mapping[str, Item]
) -> list[Result]:
    """Apply a function to one item after another, each a named, equal part of the progress."""
    results: list[Result] = []
    with reporting() as report_whole:

        def report_step(name: str, stage: str, fraction: float) -> None:
            overall = UNKNOWN if fraction < 0 else (len(results) + fraction) / len(items)
            report_whole(f"{name}: {stage}", overall)

        for name, item in items.items():
            report_whole(name, len(results) / len(items))
            with reporting(partial(report_step, name)):
                results.append(function(item))
    return results
