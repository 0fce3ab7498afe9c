"""`workbench serve`, used without any code."""

import json
from urllib.error import HTTPError
from urllib.request import urlopen

import numpy as np
import pandas as pd
import pytest
from PIL import Image

import workbench as wb
from tests import browser
from tests.browser import choose, enter, press
from tests.dashboards.material import GERMAN, write_german_study

pytestmark = pytest.mark.slow
PAGES = {
    "Densities": "Held-out bits",
    "Consistency": "default − baseline",
    "Video": "into the clip",
    "Models": "of the ceiling's gain",
    "Posner": "Left out",
    "Detection": "Fixations in this trial",
    "Experiment": "paired difference",
    "Semantic": "Described with it",
    "Following": "Direction field",
    "Workspace": "Nothing has been opened",
}


@pytest.fixture(scope="module")
def served(chromium, tmp_path_factory):
    folder = tmp_path_factory.mktemp("served")
    with browser.serve("serve", folder, tmp_path_factory.mktemp("home"), ready="login") as server:
        yield folder, *server


@pytest.fixture
def app(served, page, request):
    _, address, token = served
    page.add_init_script("""const timeout = AbortSignal.timeout
        AbortSignal.timeout = ms => timeout.call(AbortSignal, ms == 2000 ? 0 : ms)""")
    page.goto(f"{address}/?token={token}")
    browser.settle(page)
    yield page
    browser.keep_screenshot(page, request.node.name)
    page.close(run_before_unload=True)


def assert_downloads_equal(page, figure, table, tmp_path):
    """The PNG is that figure, and the CSV holds that table."""
    browser.settle(page)
    rows = pd.read_csv(browser.download(page, "CSV"))
    numbers = table.select_dtypes("number")
    np.testing.assert_allclose(rows[list(numbers)], numbers, rtol=1e-6)
    wb.plots.export(figure, tmp_path / "expected.png", width_mm=180)
    ours = Image.open(browser.download(page, "PNG"))
    np.testing.assert_array_equal(ours, Image.open(tmp_path / "expected.png"))


def test_every_page_is_in_view_in_the_systems_theme(served, app):
    _, address, _ = served
    assert "/login" in urlopen(address).url
    for is_dark in (False, True):
        app.emulate_media(color_scheme="dark" if is_dark else "light")
        for name, text in PAGES.items():
            press(app, name)
            app.get_by_text(text).wait_for()
            browser.assert_in_view(app, f"served-{name}", is_dark)
            assert not app.locator(".gaze-error").count()
    assert "import workbench" not in app.inner_text("body")
    assert "model not found" not in app.inner_text("body")


def test_a_reload_ends_its_kernel_and_a_stranger_cannot(served, app):
    _, address, _ = served
    kernel = json.loads(app.locator("#jupyter-config-data").text_content())["kernelId"]
    with pytest.raises(HTTPError, match="403"):
        urlopen(f"{address}/voila/api/shutdown/{kernel}", data=b"")
    assert app.request.get(f"{address}/api/kernels/{kernel}").ok
    app.reload()
    browser.settle(app)
    assert app.request.get(f"{address}/api/kernels/{kernel}").status == 404


def test_a_german_table_is_uploaded_and_fitted(app, tmp_path):
    study = write_german_study(tmp_path)
    press(app, "Open…")
    for field, button, path in [
        ("file or folder", "Upload files…", tmp_path / "Blicke.csv"),
        ("pictures", "Upload a folder…", tmp_path / "Bilder"),
    ]:
        app.get_by_title(f"Find or upload: {field}").click()
        browser.assert_in_view(app, "served-browse")
        with app.expect_file_chooser() as chooser:
            press(app, button)
        chooser.value.set_files(path)
    app.get_by_text("under “Image column”").wait_for()
    labels = "Image column", "Who column", "x column", "y column"
    for label, name in zip(labels, GERMAN.values(), strict=True):
        choose(app, label, name)
    app.get_by_text("“Screen size” if they are screen coordinates").wait_for()
    enter(app, "Screen size", "1280 x 1024")
    enter(app, "Px per degree", "10,5")
    app.get_by_text("One degree was 10.5 pixels").wait_for()
    browser.assert_in_view(app, "served-form")
    press(app, "Use these data")

    choose(app, "Held out", "<b>Jörg</b>")
    app.get_by_text("subject <b>Jörg</b>").wait_for()
    hold = {"bandwidth": 10.5, "pilot_bandwidth": 10.5, "uniform": 0.01, "center_bias": 0.05}
    pinned = wb.fit(study, hold=hold)
    density = wb.densities(pinned, without="<b>Jörg</b>")
    title = "simulated-01, density without <b>Jörg</b>"
    figure = wb.plots.density(study, density, highlight="<b>Jörg</b>", title=title)
    bits = pinned.fixation_log_likelihood[0]
    scores = [bits.mean(), bits.where(pinned.subject[0] == "<b>Jörg</b>").mean()]
    assert_downloads_equal(app, figure, pd.DataFrame({"sliders": map(float, scores)}), tmp_path)
    press(app, "Fit")
    rows = pd.read_csv(browser.download(app, "Every image's fit (CSV)"))
    np.testing.assert_allclose(rows["log_likelihood"], wb.fit(study).log_likelihood, rtol=1e-6)


@pytest.mark.filterwarnings("ignore:Fixations left out")
def test_the_simulated_labs_folder_reaches_a_comparison_of_groups(served, app, tmp_path):
    lab = served[0] / "lab"
    wb.simulate_lab(lab, participants=8, images=4, rate=250, heavy_loss=False)
    press(app, "Detection")
    press(app, "Open…")
    app.get_by_title("Find or upload: file or folder").click()
    app.locator(".widget-select select").select_option("lab/")
    app.get_by_text("recordings/").wait_for()
    press(app, "Use this folder")
    app.get_by_text("Gaze was read from 8 files").wait_for()
    browser.assert_in_view(app, "served-form-gaze")
    press(app, "Use these data")
    press(app, "Use these fixations")
    app.get_by_text("Held-out bits").wait_for()
    press(app, "Experiment")
    app.get_by_title("Open your own areas of interest").click()
    enter(app, "File or folder", "lab/areas.csv")
    press(app, "Use these data")
    choose(app, "Compare", "group")
    app.get_by_role("cell", name="expert").wait_for()

    gaze = wb.add_variables(wb.read_gaze(lab, stimuli=lab / "pictures"), lab / "participants.csv")
    study = wb.detect_fixations(gaze)
    areas = wb.read_areas(lab / "areas.csv")
    looks = wb.looks_over_time(study, areas)
    curves = wb.summarize(looks, by="group").sel(area=["target"])
    periods = wb.compare(looks, "novice", by="group").sel(area=["target"])
    figures = [wb.plots.fixations(study, areas=areas), wb.plots.over_time(curves, periods=periods)]
    table = wb.to_table(wb.areas_of_interest(study, areas, by="trial"))
    assert_downloads_equal(app, figures[0] + figures[1], table, tmp_path)
    press(app, "Workspace")
    press(app, "Save")
    app.get_by_role("cell", name="saved", exact=True).first.wait_for()
    browser.assert_in_view(app, "served-workspace")
