"""Figures, tables and code, made from the screen at the moment at which they are asked for."""

import json
import re
import tempfile
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

import holoviews as hv
import pandas as pd

import workbench as wb
from workbench.dashboards.state.controls import File
from workbench.dashboards.state.screen import Screen
from workbench.dashboards.state.script import script
from workbench.dashboards.state.steps import Step

_COLUMNS = 2
_PAGE_WIDTH = 180  # mm, as in most journals
_LONGEST_NAME = 80


def result_of(step: Step) -> Any:
    """A step's result, for which everything that is missing runs here and now."""
    if not step.is_done and not step.problem:
        for source in step.inputs:
            result_of(source)
        step.run()
    if not step.is_done:
        raise ValueError(step.problem)
    return step.value


def is_ready(step: Step) -> bool:
    """Whether a step has its result, or can have it without slow work."""
    return step.is_done or (not step.doing and not step.problem and all(map(is_ready, step.inputs)))


def figure(screen: Screen) -> Any:
    """The figures on the screen, as one HoloViews object."""
    figures = [result_of(step) for step in _figures(screen)]
    if not figures:
        raise ValueError("There is no figure for these settings yet.")
    return figures[0] if len(figures) == 1 else hv.Layout(figures).cols(_COLUMNS)


def table(screen: Screen) -> pd.DataFrame:
    """The numbers behind the screen."""
    if screen.table is None or not is_ready(screen.table):
        raise ValueError("There is no table for these settings yet.")
    return result_of(screen.table).copy()


def code(screen: Screen) -> str:
    """A script that makes the screen's results, its ``table`` and its ``figure``."""
    tables = [screen.table] if screen.table and is_ready(screen.table) else []
    figures = _figures(screen)
    results = [step for step in screen.results.values() if is_ready(step)]
    if not tables and not figures:
        return "# There is no result for these settings yet.\n"
    text, variables = script([*results, *tables, *figures])
    if not figures:
        return text
    joined = " + ".join(variables[step] for step in figures)
    if len(figures) > _COLUMNS:
        joined = f"({joined}).cols({_COLUMNS})"
    return f"{text}figure = {joined}\nfigure\n"


def download(screen: Screen, suffix: str) -> File:
    """The figure as "png" or "svg", the table as "csv", or the code as "py"."""
    name = file_name(screen, suffix)
    if suffix == "py":
        return File(name, code(screen).encode())
    if suffix == "csv":
        return as_csv(name, with_settings(table(screen), screen))
    settings = json.dumps(screen.settings, ensure_ascii=False, default=str)
    options: dict[str, Any] = {"width_mm": _PAGE_WIDTH, "description": settings}
    return _written(name, partial(wb.plots.export, figure(screen), **options))


def as_csv(name: str, rows: pd.DataFrame) -> File:
    """A table as a download."""
    return _written(name, partial(wb.write_table, rows))


def with_settings(rows: pd.DataFrame, screen: Screen) -> pd.DataFrame:
    """The table with a further column for each setting."""
    columns = {f"setting_{key}": _in_a_cell(value) for key, value in screen.settings.items()}
    return rows.assign(**columns)


def file_name(screen: Screen, suffix: str) -> str:
    """The page's name, and that of the data and image on it, in letters that any disk takes."""
    settings = screen.settings
    parts = [screen.page, *(settings.get(key) for key in ("data", "image", "video"))]
    stem = re.sub(r"\W+", "-", " ".join(str(part) for part in parts if part))
    return f"{stem[:_LONGEST_NAME].strip('-')}.{suffix}"


def _figures(screen: Screen) -> list[Step]:
    """In the order in which one reads them."""
    keys = dict.fromkeys(" ".join(screen.grid.areas).split())
    panels = [screen.panels[key] for key in keys if key in screen.panels]
    return [panel.figure for panel in panels if panel.figure]


def _in_a_cell(value: Any) -> Any:
    return "; ".join(map(str, value)) if isinstance(value, list | tuple) else value


def _written(name: str, write: Callable[[Path], object]) -> File:
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, name)
        write(path)
        return File(name, path.read_bytes())
