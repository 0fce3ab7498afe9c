"""Write steps as a Python script that gives the same results."""

import inspect
import re
from collections.abc import Callable, Iterable
from itertools import count
from operator import getitem
from typing import Any

import xarray as xr

import workbench as wb
from workbench.dashboards.state.steps import Step

_IMPORTS = {
    "Path(": "from pathlib import Path",
    "Any": "from typing import Any",
    "np.": "import numpy as np",
    "pd.": "import pandas as pd",
    "xr.": "import xarray as xr",
}
_LINE_LENGTH = 88


def script(results: Iterable[Step]) -> tuple[str, dict[Step, str]]:
    """The code for these steps and all that they need, and the variable that holds each.

    A function that is not public is included with its source, so it may use only `_IMPORTS` and wb.
    """
    steps: dict[Step, None] = {}
    for step in results:
        _add_after_inputs(step, steps)
    variables = _variables(steps)
    functions = dict.fromkeys(inspect.unwrap(step.function) for step in steps if step.function)
    definitions = [inspect.getsource(function) for function in functions if _is_ours(function)]
    statements = "\n".join(_statement(step, variables) for step in steps)
    body = "\n\n".join([*definitions, statements])
    imports = [line for use, line in _IMPORTS.items() if re.search(rf"\b{re.escape(use)}", body)]
    return "\n".join([*imports, "import workbench as wb\n", body, ""]), variables


def _add_after_inputs(step: Step, steps: dict[Step, None]) -> None:
    if step not in steps:
        for source in step.inputs:
            _add_after_inputs(source, steps)
        steps[step] = None


def _variables(steps: Iterable[Step]) -> dict[Step, str]:
    """Each step's name, numbered if it is taken. The notebook's data come first, to keep theirs."""
    variables: dict[Step, str] = {}
    for step in sorted(steps, key=lambda step: step.function is not None):
        names = (step.name if number == 1 else f"{step.name}_{number}" for number in count(1))
        variables[step] = next(name for name in names if name not in variables.values())
    return variables


def _is_ours(function: Callable[..., Any]) -> bool:
    return function.__module__.startswith("workbench.dashboards.")


def _statement(step: Step, variables: dict[Step, str]) -> str:
    if step.function is None:
        return f"# `{variables[step]}` is the notebook's"
    function = inspect.unwrap(step.function)
    arguments = [_written(argument, variables) for argument in step.args]
    arguments += [f"{name}={_written(value, variables)}" for name, value in step.kwargs.items()]
    if function is getitem:
        return f"{variables[step]} = {arguments[0]}[{arguments[1]}]"
    is_method = "." in function.__qualname__
    callee = f"{arguments.pop(0)}.{function.__name__}" if is_method else _full_name(function)
    start = f"{variables[step]} = {callee}("
    line = f"{start}{', '.join(arguments)})"
    if len(line) <= _LINE_LENGTH:
        return line
    return "\n".join([start, *(f"    {argument}," for argument in arguments), ")"])


def _full_name(function: Callable[..., Any]) -> str:
    name = function.__name__
    if _is_ours(function):
        return name
    modules = {"wb": wb, "xr": xr}
    modules |= {f"wb.{part}": getattr(wb, part) for part in ("plots", "posner", "semantic")}
    modules["wb.following"] = wb.following
    homes = (home for home, module in modules.items() if getattr(module, name, None) is function)
    return f"{next(homes)}.{name}"


def _written(argument: Any, variables: dict[Step, str]) -> str:
    if isinstance(argument, Step):
        return variables[argument]
    if isinstance(argument, dict):
        pairs = [f"{key!r}: {_written(part, variables)}" for key, part in argument.items()]
        return f"{{{', '.join(pairs)}}}"
    if isinstance(argument, list):
        return f"[{', '.join(_written(part, variables) for part in argument)}]"
    return repr(argument)
