"""How controls, text and tables look, and how they are arranged."""

import html
from collections.abc import Iterable, Sequence

import ipywidgets as widgets
import pandas as pd

CONTROL = {"style": {"description_width": "105px"}, "layout": {"width": "325px"}}
STYLE_SHEET = """<style>
.gaze-note {line-height: 1.35; color: var(--jp-ui-font-color2, #555)}
.gaze-error {line-height: 1.35; border-left: 3px solid #d55e00; padding: 2px 8px}
.gaze-table table {border-collapse: collapse; line-height: 1.5; font-variant-numeric: tabular-nums}
.gaze-table th {font-weight: 600; border-bottom: 1px solid #9aa1a9}
.gaze-table td, .gaze-table th {padding: 0 8px; text-align: right}
.gaze-table td:first-child, .gaze-table th:first-child {text-align: left; padding-left: 0}
.gaze-words td, .gaze-words th {text-align: left; vertical-align: top; width: 50%}
.gaze-code {line-height: 1.4; margin: 0; padding: 6px; user-select: all; white-space: pre-wrap}
</style>"""
_NOT_MATHS = "tex2jax_ignore"  # the class that keeps Jupyter from typesetting text between $ signs


def row(*parts: widgets.Widget) -> widgets.Box:
    """Parts side by side, wrapping on a narrow screen."""
    return widgets.HBox(parts, layout={"flex_flow": "row wrap"})


def beside(controls: Sequence[widgets.Widget], views: Sequence[widgets.Widget]) -> widgets.Box:
    """A column of controls that keeps its width, and a column of views to its right."""
    panel = widgets.VBox(controls, layout={"flex": "0 0 auto"})
    return widgets.HBox([panel, widgets.VBox(views)])


def note(text: str, style: str = "gaze-note") -> str:
    """Plain text as HTML, in one of the style sheet's classes."""
    return f'<div class="{style} {_NOT_MATHS}">{html.escape(text)}</div>'


def code_block(code: str) -> str:
    """Code as HTML."""
    return f'<pre class="gaze-code {_NOT_MATHS}">{html.escape(code)}</pre>'


def html_table(
    header: Sequence[str], rows: Iterable[Sequence[object]], *, words: bool = False
) -> str:
    """A small table, with its text escaped and its numbers to three decimals.

    A table of `words` has two columns of equal width, aligned to the left.
    """
    table = pd.DataFrame(list(rows), columns=header, dtype=object).style.hide(axis="index")
    table = table.format(precision=3, na_rep="–", escape="html")
    table = table.format_index(escape="html", axis="columns")
    style = "gaze-table gaze-words" if words else "gaze-table"
    return f'<div class="{style} {_NOT_MATHS}">{table.to_html(exclude_styles=True)}</div>'
