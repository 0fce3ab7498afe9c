"""How controls, text and tables look, and how they are arranged."""

import html
from collections.abc import Iterable, Sequence

import ipywidgets as widgets

CONTROL = {"style": {"description_width": "105px"}, "layout": {"width": "325px"}}
_STYLE = """<style>
.gaze-note {line-height: 1.35; color: var(--jp-ui-font-color2, #555)}
.gaze-error {line-height: 1.35; border-left: 3px solid #d55e00; padding: 2px 8px}
.gaze-table {border-collapse: collapse; line-height: 1.5; font-variant-numeric: tabular-nums}
.gaze-table th {font-weight: 600; border-bottom: 1px solid #9aa1a9}
.gaze-table td, .gaze-table th {padding: 0 8px; text-align: right}
.gaze-table td:first-child, .gaze-table th:first-child {text-align: left; padding-left: 0}
.gaze-words td, .gaze-words th {text-align: left; vertical-align: top; width: 50%}
.gaze-code {line-height: 1.4; margin: 0; padding: 6px; user-select: all; white-space: pre-wrap}
</style>"""


def note(text: str, style: str = "gaze-note") -> str:
    """Plain text as HTML."""
    return f'<div class="{style} tex2jax_ignore">{html.escape(text)}</div>'


def html_table(
    header: Sequence[str], rows: Iterable[Sequence[object]], *, words: bool = False
) -> str:
    """A small table, with its text escaped and its numbers to three decimals."""

    def cell(value: object) -> str:
        if isinstance(value, float):
            return "–" if value != value else f"{value:.3f}"
        return html.escape(str(value))

    head = "".join(f"<th>{cell(name)}</th>" for name in header)
    body = "".join(f"<tr>{''.join(f'<td>{cell(v)}</td>' for v in row)}</tr>" for row in rows)
    return f'<table class="gaze-table tex2jax_ignore{" gaze-words" * words}"><tr>{head}</tr>{body}</table>'


def row(*parts: widgets.Widget) -> widgets.Box:
    """Parts side by side, wrapping on a narrow screen."""
    return widgets.HBox(parts, layout={"flex_flow": "row wrap"})
