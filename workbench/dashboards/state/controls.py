"""The kinds of control that a page can have, as plain data."""

import math
from collections.abc import Callable, Hashable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, NamedTuple


class Button(NamedTuple):
    """Runs an action when pressed. An action that returns a `File` downloads it."""

    text: str
    action: Callable[[], object]
    help: str = ""
    is_main: bool = False


class File(NamedTuple):
    """A download."""

    name: str
    content: bytes


class Option(NamedTuple):
    """One of a choice's values, in words."""

    words: str
    help: str = ""


@dataclass
class Control:
    """What every control has. By itself it is a row of buttons, or a line of help.

    The user's wish for a control is kept under its `key` and `scope`, such as the study whose
    images it offers. It is shared by all pages if `is_shared`.
    """

    key: str
    label: str = ""
    value: Any = field(default=None, kw_only=True)  # the default, until `View.add` has been asked
    help: str = field(default="", kw_only=True)
    scope: Hashable = field(default=None, kw_only=True)
    is_shared: bool = field(default=False, kw_only=True)
    is_setting: bool = field(default=True, kw_only=True)  # whether exports record it
    buttons: Sequence[Button] = field(default=(), kw_only=True)
    # Called with the user's new value, which is then not kept as a wish.
    on_change: Callable[[Any], object] | None = field(default=None, kw_only=True)

    def granted(self, wish: Any) -> Any:
        """The value that a wish leads to. None if it cannot be met."""
        return wish


@dataclass
class Choice(Control):
    """One of several values, by default the first. With `rows` they are listed, and none is."""

    options: Mapping[Any, Option] = field(default_factory=dict)
    rows: int = 0

    def __post_init__(self) -> None:
        if self.value not in self.options and not self.rows:
            self.value = next(iter(self.options), None)

    def granted(self, wish: Any) -> Any:
        return wish if wish in self.options else None


@dataclass
class Ticks(Control):
    """Any number of several values, as a list in the options' order."""

    options: Mapping[Any, Option] = field(default_factory=dict)

    def granted(self, wish: Any) -> Any:
        if not set(wish) <= set(self.options):
            return None
        return [value for value in self.options if value in wish]


@dataclass
class Tick(Control):
    """Yes or no."""


@dataclass
class Text(Control):
    """A line of text, which counts once Enter is pressed or the field is left."""

    hint: str = ""  # shown while it is empty

    def __post_init__(self) -> None:
        self.value = self.value or ""

    def granted(self, wish: Any) -> Any:
        return str(wish).strip()


@dataclass
class Slider(Control):
    """A number to drag or to type. Without a `step`, the scale is logarithmic."""

    low: float = 0
    high: float = 1
    step: float = 0
    at_most: float = math.inf  # a limit that moves with other controls, and so spares the scale
    play_interval: int = 0  # ms between steps, for a slider with a play button

    def __post_init__(self) -> None:
        self.value = self.granted(self.value)

    def granted(self, wish: Any) -> Any:
        if not math.isfinite(wish):
            return None
        number = max(self.low, min(wish, self.high, self.at_most))
        return round(number) if isinstance(self.step, int) and self.step else float(number)


@dataclass
class Range(Control):
    """Two whole numbers from 0 to `high`."""

    high: int = 1
    step: int = 1

    def granted(self, wish: Any) -> Any:
        return tuple(sorted(int(max(0, min(end, self.high))) for end in wish))


@dataclass
class Upload(Control):
    """Copies files or a folder from the browser's computer into a new folder below `into`.

    Its `on_change` gets the path of the file if there was only one, and else of the folder.
    """

    into: Path = Path()


def plain(values: Sequence[Any]) -> dict[Any, Option]:
    """Options that need no other words than their values."""
    return {value: Option(str(value)) for value in values}
