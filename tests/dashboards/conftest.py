import io
from xml.etree import ElementTree

import numpy as np
import pandas as pd
import pytest
from PIL import Image

from tests.dashboards.tools import assert_same_figures, download, run_code, screen


@pytest.fixture
def check_exports():
    """Check that a dashboard's four exports hold what it shows. Gives its code's variables."""

    def check(board, **variables):
        shown = screen(board)
        png = Image.open(download(board, "png"), formats=["PNG"])
        is_coloured = np.ptp(np.asarray(png.convert("RGB"), int), axis=2) > 30
        assert is_coloured.mean() > 0.005
        assert all(f'"{key}"' in png.text["Description"] for key in board.settings)

        text = "".join(ElementTree.parse(download(board, "svg")).getroot().itertext())
        for key, box in board.panels[shown.page].boxes.items():
            if key in shown.panels and shown.panels[key].figure:
                assert all(word in text for word in box.canvas.title.split())

        exported = pd.read_csv(io.BytesIO(download(board, "csv").read()))
        table = board.table()
        numbers = table.select_dtypes("number")
        assert list(exported) == [*table, *(f"setting_{key}" for key in board.settings)]
        np.testing.assert_allclose(exported[list(numbers)], numbers, rtol=1e-6)

        ran = run_code(board, **variables)
        pd.testing.assert_frame_equal(ran["table"], table)
        assert_same_figures(ran["figure"], board.figure())
        return ran

    return check
