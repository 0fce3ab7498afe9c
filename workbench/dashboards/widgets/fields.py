"""A widget for each kind of control."""

import math
from collections.abc import Callable
from functools import partial
from typing import Any, Protocol

import ipywidgets as widgets

from workbench.dashboards.state import controls
from workbench.dashboards.widgets import markup
from workbench.dashboards.widgets.uploader import Uploader

_STEPS_A_DECADE = 100


class Listener(Protocol):
    """Hears what the user does to controls."""

    def changed(self, field: Field, value: Callable[[], Any]) -> None: ...
    def pressed(self, button: str) -> None: ...


class Field(widgets.VBox):
    """A control's inputs and buttons in a row, above its line of help."""

    def __init__(self, control: Any, listener: Listener) -> None:
        self.control: Any = control
        self.is_edited = True  # so the inputs may not hold the control's value
        self._listener = listener
        self._inputs = self._make_inputs()
        self._buttons: dict[str, widgets.Button] = {}
        self._rows = [widgets.HBox(inputs) for inputs in self._split_into_rows()]
        self._help = widgets.HTML()
        super().__init__([*self._rows, self._help])
        self.add_class("gaze-field")

    def show(self, control: Any) -> None:
        """Follow the control. An input is written only if it must be, as the user may be at it."""
        has_new_value = control.value != self.control.value
        self.control = control
        if self._describe() or has_new_value or self.is_edited:
            self._write()
        self.is_edited = False
        self._help.value = markup.text(self._help_line(), "gaze-help")
        last_inputs = self._split_into_rows()[-1]
        self._rows[-1].children = [*last_inputs, *map(self._button, control.buttons)]

    def _make_inputs(self) -> list[widgets.Widget]:
        return []

    def _split_into_rows(self) -> list[list[widgets.Widget]]:
        return [self._inputs]

    def _describe(self) -> bool:
        """Set all but the value. Gives whether that has to be written again."""
        for main in self._inputs[:1]:
            main.description = self.control.label
            main.tooltip = self.control.help or self.control.label
        return False

    def _write(self) -> None:
        """Put the control's value into the inputs."""

    def _help_line(self) -> str:
        return "" if self._inputs else self.control.help

    def _watch(self, widget: Any, trait: str, as_value: Callable[[Any], Any] = lambda x: x) -> Any:
        def tell(change: Any) -> None:
            self._listener.changed(self, partial(as_value, change.new))

        widget.observe(tell, trait)
        return widget

    def _button(self, button: controls.Button) -> widgets.Button:
        if button.text not in self._buttons:
            name = f"{self.control.key} {button.text}"
            self._buttons[button.text] = new_button(
                button.text, button.help, partial(self._listener.pressed, name), button.is_main
            )
        return self._buttons[button.text]


class ChoiceField(Field):
    """A drop-down or a list. Below it stands the chosen option's help."""

    def _make_inputs(self) -> list[widgets.Widget]:
        rows = self.control.rows
        self._list = widgets.Select(rows=rows) if rows else widgets.Dropdown()
        self._values: list[Any] = []
        return [self._watch(self._list, "index", lambda index: self._values[index])]

    def _describe(self) -> bool:
        super()._describe()
        self._values = list(self.control.options)
        options = tuple((one.words, n) for n, one in enumerate(self.control.options.values()))
        is_new = options != self._list.options
        if is_new:
            with self._list.hold_sync():
                self._list.options = options
                self._write()
        return is_new

    def _write(self) -> None:
        is_chosen = self.control.value in self.control.options
        self._list.index = self._values.index(self.control.value) if is_chosen else None

    def _help_line(self) -> str:
        option = self.control.options.get(self.control.value)
        return option.help if option else ""


class TicksField(Field):
    """A box to tick for each option."""

    def _make_inputs(self) -> list[widgets.Widget]:
        self._boxes: dict[Any, widgets.Checkbox] = {}
        self._label = widgets.Label().add_class("gaze-label")
        self._list = widgets.VBox().add_class("gaze-ticks")
        return [self._label, self._list]

    def _describe(self) -> bool:
        self._label.value = self.control.label
        is_new = list(self._boxes) != list(self.control.options)
        if is_new:
            self._boxes = {value: self._box(value) for value in self.control.options}
            self._list.children = list(self._boxes.values())
        return is_new

    def _box(self, value: Any) -> widgets.Checkbox:
        def with_tick(is_ticked: bool) -> list[Any]:
            others = [one for one in self.control.value if one != value]
            return [*others, value] if is_ticked else others

        words, tooltip = self.control.options[value]
        box = widgets.Checkbox(description=words, tooltip=tooltip or words, indent=False)
        return self._watch(box, "value", with_tick)

    def _write(self) -> None:
        for value, box in self._boxes.items():
            box.value = value in self.control.value

    def _help_line(self) -> str:
        return self.control.help


class TickField(Field):
    """One box to tick."""

    def _make_inputs(self) -> list[widgets.Widget]:
        return [self._watch(widgets.Checkbox(indent=False), "value")]

    def _write(self) -> None:
        self._inputs[0].value = bool(self.control.value)


class TextField(Field):
    """A line of text."""

    def _make_inputs(self) -> list[widgets.Widget]:
        return [self._watch(widgets.Text(continuous_update=False), "value")]

    def _describe(self) -> bool:
        self._inputs[0].placeholder = self.control.hint
        return super()._describe()

    def _write(self) -> None:
        self._inputs[0].value = self.control.value


class SliderField(Field):
    """A slider that counts steps, beside a box for the exact number."""

    def _make_inputs(self) -> list[widgets.Widget]:
        self._slider = self._watch(widgets.IntSlider(readout=False), "value", self._number_at)
        self._box = self._watch(widgets.FloatText(step=None), "value").add_class("gaze-exact")
        self._players = []
        if self.control.play_interval:
            play = widgets.Play(show_repeat=False, tooltip="Play")
            self._players = [self._watch(play, "value", self._number_at)]
        return [self._slider, self._box]

    def _split_into_rows(self) -> list[list[widgets.Widget]]:
        return [self._inputs, self._players] if self._players else [self._inputs]

    def _describe(self) -> bool:
        super()._describe()
        self._box.tooltip = f"{self.control.label}, exactly"
        last = max(1, self._position_of(self.control.high))
        is_new = last != self._slider.max
        for counter in (self._slider, *self._players):
            counter.max = last
        for player in self._players:
            player.interval = self.control.play_interval
        return is_new

    def _write(self) -> None:
        self._box.value = self.control.value
        for counter in (self._slider, *self._players):
            counter.value = self._position_of(self.control.value)

    def _position_of(self, number: float) -> int:
        if self.control.step:
            return round((number - self.control.low) / self.control.step)
        return round(_STEPS_A_DECADE * math.log10(number / self.control.low))

    def _number_at(self, position: int) -> float:
        if self.control.step:
            return round(self.control.low + position * self.control.step, 9)
        return float(f"{self.control.low * 10 ** (position / _STEPS_A_DECADE):.3g}")


class RangeField(Field):
    """A slider with two handles, whose numbers can be typed over."""

    def _make_inputs(self) -> list[widgets.Widget]:
        return [self._watch(widgets.IntRangeSlider(continuous_update=False), "value")]

    def _describe(self) -> bool:
        super()._describe()
        slider = self._inputs[0]
        is_new = slider.max != self.control.high
        slider.max = self.control.high
        slider.step = self.control.step
        return is_new

    def _write(self) -> None:
        self._inputs[0].value = self.control.value


class UploadField(Field):
    """Buttons that upload files or a folder."""

    def _make_inputs(self) -> list[widgets.Widget]:
        def tell(path: str) -> None:
            self._listener.changed(self, lambda: path)

        return [Uploader(self.control.into, tell)]

    def _describe(self) -> bool:
        return False


FIELDS: dict[type, type[Field]] = {
    controls.Control: Field,
    controls.Choice: ChoiceField,
    controls.Ticks: TicksField,
    controls.Tick: TickField,
    controls.Text: TextField,
    controls.Slider: SliderField,
    controls.Range: RangeField,
    controls.Upload: UploadField,
}


def new_button(
    text: str, tooltip: str, action: Callable[[], object], is_main: bool = False
) -> widgets.Button:
    """A button as wide as its text."""
    button = widgets.Button(description=text, tooltip=tooltip or text)
    button.button_style = "primary" if is_main else ""
    button.on_click(lambda _: action())
    return button
