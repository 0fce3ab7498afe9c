import workbench as wb
from tests import browser


def test_heads_are_clicked_and_turned_without_a_model(settle, check_exports):
    samples = wb.following.simulate(3)
    board = wb.dashboards.following(samples)
    x, y = samples.eye.values[1] * 224
    board.field.on_tap(x + 2, y)
    board.field.on_drag(x, y + 30)
    assert (settle(board).sample, board.angle.value) == (1, 90)
    check_exports(board, samples=samples)


def test_following_in_the_browser(deep, lab, page):
    code = """import workbench as wb
wb.dashboards.following(wb.following.simulate(5, seed=1), wb.following.load_model("toy"))"""
    browser.run_code(page, *lab, code)
    page.wait_for_timeout(1000)
    box = page.locator(".bk-Canvas").first.bounding_box()
    with browser.changing_picture(page):
        page.mouse.move(box["x"] + 100, box["y"] + 100)
        page.mouse.down()
        page.mouse.move(box["x"] + 200, box["y"] + 200, steps=4)
        page.mouse.up()
    with browser.changing_picture(page):
        browser.slider(page, "Gamma").press("PageUp")
