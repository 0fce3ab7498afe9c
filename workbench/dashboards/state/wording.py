"""The library's messages name Python's options. On a screen, name the controls instead."""

import ast
import re
from contextlib import suppress

from workbench.dashboards.state.controls import Choice, Control
from workbench.dashboards.state.screen import Screen
from workbench.runtime.mentions import renamed

# What a message may advise in Python, and how one does that on a screen.
_ADVICE = {
    "Read it with stimuli=folder": "Open it again with its pictures",
    "Pass “": "Give “",
    "pass “": "give “",
    "Leave out “": "Clear “",
    "as in “": "under “",
}
_ROLE = re.compile(r"\{'(\w+)'")


def reword(screen: Screen) -> None:
    """Put the screen's problems and notes in terms of its controls."""
    screen.problem = _reworded(screen.problem, screen)
    screen.notes = [_reworded(note, screen) for note in screen.notes]
    for panel in screen.panels.values():
        panel.problem = _reworded(panel.problem, screen)


def _reworded(message: str, screen: Screen) -> str:
    if not message:
        return ""
    controls = screen.controls

    def name_control(option: str, value: str | None) -> str | None:
        if value is None and "_" not in option:  # a plain word
            return None
        if option == "columns":
            role = _ROLE.match(value or "")
            column = controls.get(f"{role[1]}_column") if role else None
            return f"“{column.label if column else 'Columns'}”"
        return _named(controls[option], value) if option in controls else None

    message = renamed(message, name_control)
    for in_python, on_screen in (_ADVICE | screen.advice).items():
        message = message.replace(in_python, on_screen)
    return message


def _named(control: Control, value: str | None) -> str:
    """The control's label, and the choice that stands for the value if it has one."""
    if isinstance(control, Choice) and value:
        with suppress(ValueError, SyntaxError, KeyError, TypeError):
            return f"“{control.label}: {control.options[ast.literal_eval(value)].words}”"
    return f"“{control.label}”"
