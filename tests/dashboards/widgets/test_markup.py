import pandas as pd

from workbench.dashboards.widgets import markup


def test_text_stays_text():
    page = markup.table(pd.DataFrame({"<i>": ["<b>&"]})) + markup.text("<u>", "gaze-note")
    assert all(escaped in page for escaped in ("&lt;i&gt;", "&lt;b&gt;&amp;", "&lt;u&gt;"))


def test_a_table_rounds_fractions_only():
    page = markup.table(pd.DataFrame({"a": [1.23456, None], "b": [12345, 6], "c": ["0.12345", ""]}))
    assert all(f">{cell}<" in page for cell in ("1.235", "–", "12345", "0.12345"))
