import base64
import html
import io
import re
from xml.etree import ElementTree

import holoviews as hv
import numpy as np
import pandas as pd
import pytest
from PIL import Image


@pytest.fixture
def settle():
    """Wait for a dashboard's background work, and check that it shows no error."""

    def wait(board):
        while board.worker and board.worker.is_alive():
            board.worker.join()
        assert "gaze-error" not in board.status.value, board.status.value
        return board

    return wait


@pytest.fixture
def download(settle):
    """Press PNG, SVG or CSV, and get the file behind the link."""

    def press(board, kind):
        board.export_buttons[kind].click()
        link = settle(board)._export.value
        assert f'download="{board.name}.{kind.lower()}"' in link
        return io.BytesIO(base64.b64decode(re.search(r'base64,(.*?)"', link)[1]))

    return press


@pytest.fixture
def run_code(settle):
    """Press Code, and run what appears. Gives its variables, and its last line as ``figure``."""

    def run(board, **variables):
        board.export_buttons["Code"].click()
        code = html.unescape(re.sub("</?pre.*?>", "", settle(board)._export.value))
        *statements, last = code.splitlines()
        exec("\n".join(statements), variables)
        return variables | {"figure": eval(last, variables)}

    return run


@pytest.fixture
def check_exports(download, run_code):
    """Check that a dashboard's four exports hold what it shows. Gives its code's variables."""

    def check(board, **variables):
        pixels = np.asarray(Image.open(download(board, "PNG"), formats=["PNG"]).convert("RGB"), int)
        is_coloured = np.ptp(pixels, axis=2) > 30
        assert is_coloured.mean() > 0.005

        text = "".join(ElementTree.parse(download(board, "SVG")).getroot().itertext())
        for overlay in board.figure().traverse(specs=[hv.Overlay]):
            title = overlay.opts.get(backend="bokeh").kwargs["title"]
            assert all(line in text for line in title.splitlines())

        exported = pd.read_csv(download(board, "CSV"))
        numbers = board.table().select_dtypes("number")
        assert list(exported) == list(board.table())
        np.testing.assert_allclose(exported[list(numbers)], numbers, rtol=1e-6)
        return run_code(board, **variables)

    return check
