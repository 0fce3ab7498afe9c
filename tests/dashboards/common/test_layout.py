from xml.etree import ElementTree

import numpy as np

from workbench.dashboards.widgets.markup import html_table


def cells(table):
    rows = ElementTree.fromstring(table).iter("tr")
    return [[cell.text for cell in row] for row in rows]


def test_a_table_keeps_text_as_text():
    texts = ["<b>Ann</b> & $x$", "two\nlines", "007", "a long description " * 20]
    table = html_table(["<i>"], [[text] for text in texts], words=True)
    assert cells(table) == [["<i>"], *([text] for text in texts)]
    assert "tex2jax_ignore" in table


def test_a_table_rounds_fractions_only():
    table = html_table(["count", "score"], [[1200, 1.23456], [3, np.nan]])
    assert cells(table) == [["count", "score"], ["1200", "1.235"], ["3", "–"]]
