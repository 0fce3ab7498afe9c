from urllib.request import urlopen

from tests import browser

PAGES = {
    "Densities": "Held-out bits",
    "Consistency": "Tap a point",
    "Video": "Time (s)",
    "Models": "of the ceiling's gain",
    "Posner": "Left out",
    "Detection": "fixations in this trial",
    "Semantic": "Click an object",
    "Following": "Click a head",
}


def test_every_dashboard_is_served_without_code(page, tmp_path):
    with browser.serve("serve", tmp_path, tmp_path / "home", ready="") as (address, token):
        assert "/login" in urlopen(address).url
        page.goto(f"{address}/?token={token}")
        for name, text in PAGES.items():
            page.get_by_role("button", name=name, exact=True).click()
            page.get_by_text(text).wait_for()
            page.wait_for_function(f"({browser.CANVASES})().length > 0")
            page.wait_for_timeout(1000)
            assert not page.locator(".gaze-error").count()
        assert "import workbench" not in page.inner_text("body")
        page.close()  # before the server goes, or it tries to reconnect
