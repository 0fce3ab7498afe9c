"""Drive a real JupyterLab in Chromium, with every address but the server's blocked."""

import io
import os
import secrets
import shutil
import socket
import subprocess
import sys
import time
from contextlib import contextmanager
from urllib.error import URLError
from urllib.request import urlopen

import nbformat
import numpy as np
from PIL import Image

CHROMIUM = shutil.which("chromium") or shutil.which("chromium-browser") or shutil.which("chrome")
QUIET = ["--disable-gpu", "--disable-quic", "--no-first-run", "--disable-component-update"]
# anywidget says this if a script takes two seconds to load. Dashboards must work all the same, so
# the tests of `serve` make it happen.
SLOW_START = "[anywidget] Failed to initialize model."
LAB_CONFIG = """
c.LabApp.expose_app_in_browser = True
c.LabApp.news_url = None
c.LabApp.check_for_updates_class = "jupyterlab.NeverCheckForUpdate"
"""

# JavaScript that lists the figures' canvases. Bokeh keeps them in shadow DOM.
CANVASES = """() => {
    const found = [], walk = root => root.querySelectorAll('*').forEach(node => {
        if (node.tagName == 'CANVAS' && node.width > 100) found.push(node)
        if (node.shadowRoot) walk(node.shadowRoot)
    })
    walk(document.querySelector('.jp-Notebook:not(.lm-mod-hidden)') ?? document)
    return found
}"""


def free_port():
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return probe.getsockname()[1]


def configure_jupyter(home, token):
    """Write settings that keep Jupyter offline and inside `home`; return its environment."""
    settings = home / "lab/user-settings/@jupyterlab/apputils-extension"
    settings.mkdir(parents=True, exist_ok=True)
    (settings / "notification.jupyterlab-settings").write_text('{"fetchNews": "false"}')
    (home / "jupyter_lab_config.py").write_text(LAB_CONFIG)
    return os.environ | {
        "JUPYTER_TOKEN": token,
        "JUPYTER_CONFIG_DIR": str(home),
        "JUPYTER_RUNTIME_DIR": str(home),
        "JUPYTER_DATA_DIR": str(home),
    }


@contextmanager
def serve(command, folder, home, ready="api/kernelspecs"):
    """Run `workbench lab` or `workbench serve`; once `ready` answers, yield address and token."""
    port = free_port()
    token = secrets.token_hex(16)
    environment = configure_jupyter(home, token)
    program = [sys.executable, "-m", "workbench", command, folder]
    with (home / "log").open("w") as log:
        server = subprocess.Popen(
            [*program, "--no-browser", f"--port={port}"], env=environment, stdout=log, stderr=log
        )
    address = f"http://127.0.0.1:{port}"
    try:
        for _ in range(300):  # a minute
            try:
                urlopen(f"{address}/{ready}?token={token}").close()
                break
            except URLError:
                assert server.poll() is None, (home / "log").read_text()
                time.sleep(0.2)
        yield address, token
    finally:
        server.terminate()
        server.wait(30)


@contextmanager
def offline_page():
    """A laptop-sized page. `page.problems` collects console errors and blocked requests."""
    from playwright.sync_api import sync_playwright

    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=CHROMIUM, args=QUIET)
        page = browser.new_page(viewport={"width": 1366, "height": 768})
        page.set_default_timeout(float(os.environ.get("WORKBENCH_TEST_TIMEOUT", 120)) * 1000)
        page.problems = []

        def block(route):
            page.problems.append(f"network: {route.request.url}")
            route.abort()

        def note_error(text):
            if text != SLOW_START:
                page.problems.append(text)

        page.route(lambda url: url.startswith("http") and "//127.0.0.1:" not in url, block)
        page.on("console", lambda message: message.type == "error" and note_error(message.text))
        page.on("pageerror", lambda error: note_error(str(error)))
        yield page
        browser.close()


def run_notebook(page, server, name):
    """Open a notebook in JupyterLab, and run all its cells."""
    address, token = server
    page.goto(f"{address}/lab/workspaces/{secrets.token_hex(4)}/tree/{name}?token={token}")
    session = "window.jupyterapp?.shell.currentWidget?.sessionContext"
    page.wait_for_function(f"{session}?.session?.kernel?.status == 'idle'")
    page.evaluate("window.jupyterapp.commands.execute('notebook:run-all-cells').then(() => null)")


def run_code(page, server, folder, code, figures=True):
    """Run code as a one-cell notebook and, unless it has no `figures`, wait for the first."""
    name = f"scratch-{secrets.token_hex(4)}.ipynb"
    kernel = {"kernelspec": {"name": "python3", "display_name": "Python 3"}}
    cells = [nbformat.v4.new_code_cell(code)]
    nbformat.write(nbformat.v4.new_notebook(cells=cells, metadata=kernel), folder / name)
    run_notebook(page, server, name)
    failed = "[data-mime-type='application/vnd.jupyter.stderr'] .ansi-red-fg, .gaze-error"
    page.wait_for_function(
        f"({CANVASES})().length >= {int(figures)} || document.querySelector({failed!r})"
    )
    assert not page.locator(failed).count(), page.locator(".jp-OutputArea").inner_text()[-600:]
    page.evaluate("window.jupyterapp.commands.execute('notebook:hide-all-cell-code')")


IS_BUSY = """() => document.querySelector('.gaze-waiting:not(.gaze-absent)')
    || document.querySelector('.gaze-header .widget-hprogress:not(.gaze-absent)')"""


def settle(page):
    """Wait until a dashboard has had nothing to do for a moment."""
    page.locator(".gaze-heading").wait_for()
    while True:
        page.wait_for_function(f"!({IS_BUSY})()")
        page.wait_for_timeout(700)
        if not page.evaluate(f"!!({IS_BUSY})()"):
            return


def press(page, text):
    page.get_by_role("button", name=text, exact=True).click()


def slider(page, label):
    return page.locator(".widget-slider", has_text=label).locator(".noUi-handle").first


def picture(page):
    """What all the figures on the page show now."""
    return page.evaluate(f"({CANVASES})().map(canvas => canvas.toDataURL()).join()")


@contextmanager
def changing_picture(page):
    """Wait, after the block, until the figures show something else."""
    before = picture(page)
    yield
    for _ in range(600):  # a minute
        page.wait_for_timeout(100)
        if picture(page) != before:
            page.wait_for_timeout(300)  # for the other figures to follow
            return
    raise AssertionError("The picture did not change.")


# Presses a key on a slider, and watches every frame until the figure's pixels have changed and then
# stayed for 400 ms. A canvas that was replaced, or is blank (under 200 colours), has flickered.
TIME_A_STEP = f"""async ([handle, key]) => {{
    const canvas = ({CANVASES})()[0], probe = new OffscreenCanvas(96, 72)
    const context = probe.getContext('2d', {{willReadFrequently: true}})
    const look = () => {{
        context.clearRect(0, 0, 96, 72)
        context.drawImage(canvas, 0, 0, 96, 72)
        return new Uint32Array(context.getImageData(0, 0, 96, 72).data.buffer)
    }}
    let last = look(), changed = null, flickered = false
    const began = performance.now()
    handle.dispatchEvent(new KeyboardEvent('keydown', {{key, bubbles: true}}))
    while (performance.now() - began < (changed === null ? 20000 : changed + 400)) {{
        await new Promise(resolve => requestAnimationFrame(() => setTimeout(resolve)))
        const now = look()
        flickered ||= !canvas.isConnected || new Set(now).size < 200
        if (now.some((pixel, i) => pixel != last[i])) changed = performance.now() - began
        last = now
    }}
    return {{changed, flickered}}
}}"""


def time_a_step(page, label, key):
    """Press a key on a slider. Gives ``changed`` (ms until the picture settled) and ``flickered``."""
    return page.evaluate(TIME_A_STEP, [slider(page, label).element_handle(), key])


def tap(page, figure, x, y):
    """Click the n-th figure at fractions of its width and height."""
    box = page.locator(".bk-Canvas").nth(figure).bounding_box()
    page.mouse.click(box["x"] + x * box["width"], box["y"] + y * box["height"])


# JavaScript that lists what a dashboard's user cannot see without scrolling, or cannot read.
HIDDEN_PARTS = """() => {
    const board = document.querySelector('.gaze-board'), faults = []
    const view = (board.closest('.jp-WindowedPanel-outer') ?? document.documentElement)
    const room = board.closest('.jp-WindowedPanel-outer')?.getBoundingClientRect()
        ?? new DOMRect(0, 0, innerWidth, innerHeight)
    const edge = board.getBoundingClientRect()
    const parts = '.gaze-header > *, .gaze-field, .gaze-title, .gaze-canvas, .gaze-notes'
    for (const part of board.querySelectorAll(parts)) {
        const box = part.getBoundingClientRect(), name = part.innerText || part.className
        if (!box.width || !box.height) continue
        const isInside = frame => box.top >= frame.top - 1 && box.bottom <= frame.bottom + 1
            && box.left >= frame.left - 1 && box.right <= frame.right + 1
        if (!isInside(room) || !isInside(edge)) faults.push(`out of view: ${name}`)
        if (part.matches('.gaze-canvas') && Math.min(box.width, box.height) < 120)
            faults.push(`tiny: ${part.parentElement.innerText}`)
    }
    for (const label of board.querySelectorAll('.widget-label, .widget-button, .gaze-title'))
        if (label.scrollWidth > label.clientWidth + 1) faults.push(`cut: ${label.innerText}`)
    if (edge.width < 0.8 * view.clientWidth) faults.push('narrow')
    return faults
}"""


def brightness(page, selector):
    """The darkest and the lightest pixel of an element, from 0 to 255, and the median one."""
    pixels = np.asarray(
        Image.open(io.BytesIO(page.locator(selector).first.screenshot())).convert("L")
    )
    return pixels.min(), pixels.max(), np.median(pixels)


def keep_screenshot(page, name):
    if (folder := os.environ.get("WORKBENCH_SCREENSHOTS")) and not page.is_closed():
        page.screenshot(path=f"{folder}/{name}.png")


def assert_in_view(page, name, is_dark=False):
    """Controls, results and header are all on the screen, in the theme's colours."""
    settle(page)
    keep_screenshot(page, f"{name}-{'dark' if is_dark else 'light'}")
    assert page.evaluate(HIDDEN_PARTS) == []
    darkest, lightest, ground = brightness(page, ".gaze-heading")
    assert (ground < 60, lightest - darkest > 150) == (is_dark, True)


def download(page, button):
    """The file that one click on a button downloads."""
    with page.expect_download() as started:
        press(page, button)
    return started.value.path()


def choose(page, label, option):
    page.get_by_label(label, exact=True).select_option(option)


def enter(page, label, text):
    """Type into a field, or into the box beside a slider, and press Enter."""
    field = page.locator(".gaze-field").filter(has=page.get_by_text(label, exact=True))
    field.locator("input").first.fill(text)
    page.keyboard.press("Enter")


def drag(page, figure, start, end):
    """Drag over the n-th figure, between fractions of its width and height."""
    box = page.locator(".bk-Canvas").nth(figure).bounding_box()
    places = [(box["x"] + x * box["width"], box["y"] + y * box["height"]) for x, y in (start, end)]
    page.mouse.move(*places[0])
    page.mouse.down()
    page.mouse.move(*places[1], steps=8)
    page.mouse.up()


def look_alike(one, other):
    """Whether two screenshots differ by no more than rounding."""
    small = [Image.open(io.BytesIO(png)).convert("L").resize((160, 120)) for png in (one, other)]
    return np.abs(np.subtract(*small, dtype=float)).mean() < 1
