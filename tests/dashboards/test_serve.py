import json
from urllib.error import HTTPError
from urllib.request import urlopen

import pytest

import workbench as wb
from tests import browser

PAGES = {
    "Densities": "Held-out bits",
    "Consistency": "Tap a point",
    "Video": "Time (s)",
    "Models": "of the ceiling's gain",
    "Posner": "Left out",
    "Detection": "fixations in this trial",
    "Experiment": "Drag for a box",
    "Semantic": "Click an object",
    "Following": "Click a head",
}


def test_a_page_opens_a_typed_path_and_survives_a_wrong_one(tmp_path, settle):
    frames = wb.split_frames(wb.simulate_study(1, 4, size=(200, 150)), fps=2)
    wb.save(frames, tmp_path / "frames.zarr")
    gallery = wb.dashboards.gallery()
    gallery.page.value = "Video"
    settle(gallery).paths[0].value = str(tmp_path / "missing.csv")
    gallery.load_button.click()
    gallery.worker.join()
    assert "gaze-error" in gallery.status.value
    gallery.paths[0].value = str(tmp_path / "frames.zarr")
    gallery.load_button.click()
    (board,) = settle(gallery).shown.children
    assert board.table()["image"].tolist() == frames.image.values.tolist()


@pytest.mark.slow
def test_every_dashboard_is_served_without_code(page, tmp_path):
    with browser.serve("serve", tmp_path, tmp_path / "home", ready="login") as (address, token):
        assert "/login" in urlopen(address).url
        page.goto(f"{address}/?token={token}")
        for name, text in PAGES.items():
            page.get_by_role("button", name=name, exact=True).click()
            page.get_by_text(text).wait_for()
            page.wait_for_function(f"({browser.CANVASES})().length > 0")
            page.wait_for_timeout(1000)
            assert not page.locator(".gaze-error").count()
        assert "import workbench" not in page.inner_text("body")

        kernel = json.loads(page.locator("#jupyter-config-data").text_content())["kernelId"]
        with pytest.raises(HTTPError, match="403"):
            urlopen(f"{address}/voila/api/shutdown/{kernel}", data=b"")
        with page.expect_response("**/shutdown/*") as answer:
            page.evaluate("window.dispatchEvent(new Event('beforeunload'))")
        assert answer.value.status == 204
        page.close()  # before the server goes, or it tries to reconnect
