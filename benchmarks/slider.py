"""Time from a slider's key press to settled pixels, against a bare Bokeh image update.

Run from the repository: python -m benchmarks.slider
"""

import statistics
import tempfile
from pathlib import Path

from benchmarks.report import publish
from tests import browser

BARE = """
import ipywidgets, numpy as np, workbench as wb
from bokeh.plotting import figure
from jupyter_bokeh import BokehModel

wb.plots.enable()
y, x = np.mgrid[:600, :800]
frames = [np.sin(x / k + y / 50).astype(np.float32) for k in (20, 30, 40)]
plot = figure(frame_width=520, frame_height=390, x_range=(0, 800), y_range=(0, 600))
source = plot.image(image=[frames[0]], x=0, y=0, dw=800, dh=600, palette="Viridis256").data_source
slider = ipywidgets.IntSlider(1, 0, 2, description="Bandwidth")
slider.observe(lambda change: source.data.update(image=[frames[change.new]]), "value")
ipywidgets.HBox([slider, BokehModel(plot)])
"""
OURS = "import workbench as wb\nwb.dashboards.loso(wb.load_dataset('osie'))"
WARM_UP_STEPS = 4


def median_milliseconds(server, folder, code):
    with browser.offline_page() as page:
        browser.run_code(page, server, folder, code)
        page.wait_for_timeout(2000)
        keys = ["ArrowRight", "ArrowLeft"] * 12
        steps = [browser.time_a_step(page, "Bandwidth", key) for key in keys]
    assert not any(step["flickered"] for step in steps)
    return statistics.median(step["changed"] for step in steps[WARM_UP_STEPS:])


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name, "notebooks")
        with browser.serve("lab", folder, Path(name, "home")) as server:
            bare = median_milliseconds(server, folder, BARE)
            ours = median_milliseconds(server, folder, OURS)
    row = {
        "Bare Bokeh image": f"{bare:.0f} ms",
        "LOSO dashboard": f"{ours:.0f} ms",
        "Ratio": f"{ours / bare:.2f}×",
    }
    publish("slider", [row])
