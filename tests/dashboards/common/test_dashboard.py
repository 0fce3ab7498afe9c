import threading

import ipywidgets as widgets
import pytest

from workbench.dashboards.widgets.dashboard import Dashboard
from workbench.runtime import progress

PATIENCE = 30  # seconds after which a test fails instead of hanging


@pytest.fixture
def board():
    return Dashboard("plain")


def is_busy(board):
    return board.busy.layout.display != "none"


def test_stop_ends_the_work_and_more_can_start(board, settle):
    pressed = threading.Event()
    results = []

    def work():
        pressed.wait(PATIENCE)
        progress.report("Counting", 0.5)
        return "finished"

    board.in_background(work, results.append)
    assert is_busy(board)
    board.stop_button.click()
    pressed.set()
    assert "Stopped." in settle(board).status.value
    assert results == []
    assert not is_busy(board)

    board.in_background(work, results.append)
    settle(board)
    assert results == ["finished"]


def test_the_newest_request_replaces_a_running_one(board, settle):
    started = threading.Event()
    may_finish = threading.Event()
    results = []

    def slow():
        started.set()
        may_finish.wait(PATIENCE)
        return "old"

    board.in_background(slow, results.append)
    started.wait(PATIENCE)
    board.in_background(lambda: "skipped", results.append)
    board.in_background(lambda: "new", results.append)
    may_finish.set()
    assert "Stopped" not in settle(board).status.value
    assert results == ["new"]
    assert not is_busy(board)


def test_dropped_work_shows_nothing(board, settle):
    may_finish = threading.Event()
    results = []
    board.in_background(lambda: may_finish.wait(PATIENCE), results.append)
    board.drop_work()
    assert not is_busy(board)
    board.say("Newer")
    may_finish.set()
    assert "Newer" in settle(board).status.value
    assert results == []


def test_opening_data_gives_way_only_to_other_data(board, settle):
    may_finish = threading.Event()
    results = []
    board.in_background(lambda: may_finish.wait(PATIENCE), results.append, opens_data=True)
    with pytest.raises(ValueError, match="still being opened"):
        board.in_background(lambda: "fit", results.append)
    board.in_background(lambda: "other data", results.append, opens_data=True)
    may_finish.set()
    settle(board)
    assert results == ["other data"]


def test_a_request_made_while_a_result_is_drawn_is_carried_out(board, settle):
    drawing = threading.Event()
    asked = threading.Event()
    results = []

    def draw(_):
        drawing.set()
        asked.wait(PATIENCE)

    button = widgets.Button()
    button.on_click(lambda _: asked.set())
    button.on_click(lambda _: board.guard(board.in_background)(lambda: "next", results.append))
    board.in_background(lambda: None, draw, opens_data=True)
    drawing.wait(PATIENCE)
    button.click()
    settle(board)
    assert results == ["next"]


def test_stop_stays_in_view_when_one_job_starts_another(board, settle):
    may_finish = threading.Event()
    first_workers = []
    second_started = threading.Event()

    def start_second(_):
        first_workers.append(threading.current_thread())
        board.in_background(lambda: may_finish.wait(PATIENCE), lambda _: None)
        second_started.set()

    board.in_background(lambda: None, start_second)
    second_started.wait(PATIENCE)
    first_workers[0].join()
    assert is_busy(board)
    may_finish.set()
    assert not is_busy(settle(board))


def test_an_error_shows_as_text_until_the_next_action(board):
    def fail(x, y):
        raise ValueError(f"<b>{x + y}</b>")

    canvas = board.new_canvas(on_tap=fail, on_drag=fail, on_pan=fail)
    for pointer in (canvas.on_tap, canvas.on_drag, canvas.on_pan):
        pointer(1, 2)
        assert "gaze-error" in board.status.value
        assert "&lt;b&gt;3" in board.status.value
        board.button("Nothing", lambda: None).click()
        assert "gaze-error" not in board.status.value


def test_an_error_in_the_background_is_shown(board):
    board.in_background(lambda: 1 / 0, print)
    board.worker.join()
    assert "ZeroDivisionError" in board.status.value
    assert not is_busy(board)


def test_a_change_takes_down_the_link_that_it_outdates(board):
    slider = widgets.IntSlider()
    board.watch([slider], lambda: None)
    board.button("Save", lambda: board.offer("a.txt", lambda path: path.write_text("0"))).click()
    assert "Download a.txt" in board._export.value
    slider.value = 1
    assert board._export.value == ""


def test_only_the_users_changes_run_an_action(board):
    slider = widgets.IntSlider()
    seen = []
    board.watch([slider], lambda: seen.append(slider.value))

    def action():
        board.guard(lambda: None)()
        slider.value = 1
        raise ValueError("Even this leaves the slider working.")

    board.guard(action)()
    slider.value = 2
    assert seen == [2]


def test_a_users_change_is_not_lost_while_another_thread_acts(board, settle):
    slider = widgets.IntSlider()
    seen = []
    acting = threading.Event()
    changed = threading.Event()
    slider.observe(lambda _: changed.set(), "value")
    board.watch([slider], lambda: seen.append(slider.value))

    def done(_):
        acting.set()
        changed.wait(PATIENCE)

    board.in_background(lambda: None, done)
    acting.wait(PATIENCE)
    slider.value = 3
    settle(board)
    assert seen == [3]
