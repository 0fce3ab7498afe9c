"""Text and tables as HTML, in which a user's text stays text."""

import html

import pandas as pd

_NOT_MATHS = "tex2jax_ignore"  # the class that keeps Jupyter from typesetting text between $ signs
_MOST_ROWS = 500


def text(words: str, style: str) -> str:
    """Plain text in one of the style sheet's classes. Without words, nothing at all."""
    return f'<div class="{style} {_NOT_MATHS}">{html.escape(words)}</div>' if words else ""


def table(rows: pd.DataFrame) -> str:
    """A table with its fractions to three decimals. Columns of text are aligned to the left."""
    alignments = [
        ' class="gaze-number"' if pd.api.types.is_numeric_dtype(dtype) else ""
        for dtype in rows.dtypes
    ]

    def line(tag: str, cells: tuple) -> str:
        pairs = zip(alignments, cells, strict=True)
        parts = [f"<{tag}{aligned}>{_cell(cell)}</{tag}>" for aligned, cell in pairs]
        return f"<tr>{''.join(parts)}</tr>"

    lines = [line("td", row) for row in rows.head(_MOST_ROWS).itertuples(index=False)]
    more = f"The first {_MOST_ROWS} of {len(rows):,} rows." if len(rows) > _MOST_ROWS else ""
    header = line("th", tuple(rows.columns))
    return (
        f'<div class="gaze-table {_NOT_MATHS}"><table><thead>{header}</thead>'
        f"<tbody>{''.join(lines)}</tbody></table></div>{text(more, 'gaze-help')}"
    )


def _cell(value: object) -> str:
    if pd.isna(value):
        return "–"
    return f"{value:.3f}" if isinstance(value, float) else html.escape(str(value))
