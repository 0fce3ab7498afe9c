import threading

import pytest

from workbench.dashboards.state import exports
from workbench.dashboards.state.controls import Choice, Option, Slider, plain
from workbench.dashboards.state.state import Page, State
from workbench.dashboards.state.workspace import Item, Workspace
from workbench.runtime import progress


class Squares:
    """A page that squares a number, slowly until it is let go."""

    def __init__(self, is_slow=True):
        self.begun = []
        self.finished = []
        self.has_begun = threading.Semaphore(0)
        self.may_go_on = threading.Event()
        self.is_slow = is_slow
        pages = {"squares": Page(self.draw, "", ""), "other": Page(lambda view: None, "", "")}
        self.state = State(pages, Workspace())

    def square(self, number):
        self.begun.append(number)
        self.has_begun.release()
        while not self.may_go_on.wait(0.002):
            progress.report("Squaring", 0.5)
        if number < 0:
            raise ValueError("Pass number=2, or screen=(width, height).")
        self.finished.append(number)
        return number**2

    def draw(self, view):
        options = plain([1, 3, -1]) | {2: Option("two")}
        number = view.add(Choice("number", "Number", options))
        view.add(Slider("other", "Other", 0, 10, 1, value=0))
        self.step = view.step("square", self.square, number)
        if self.is_slow:
            self.step.doing = "Squaring"
        view.offer(self.step)
        with view.panel("answer") as panel:
            panel.content = view.value(self.step)

    def answer(self):
        self.may_go_on.set()
        self.state.wait()
        return self.state.screen.panels["answer"].content


@pytest.fixture
def squares():
    page = Squares()
    page.has_begun.acquire()
    yield page
    page.may_go_on.set()


def test_the_newest_request_replaces_a_running_one(squares):
    squares.state.set(number=3)
    squares.has_begun.acquire()
    assert squares.answer() == 9
    assert squares.finished == [3]


def test_a_setting_that_the_work_does_not_need_leaves_it_running(squares):
    squares.state.set(other=4)
    assert squares.answer() == 1
    assert squares.begun == [1]


def test_no_result_is_shown_or_exported_under_other_settings(squares):
    assert squares.answer() == 1
    squares.may_go_on.clear()
    squares.state.set(number=3)
    assert squares.state.screen.panels["answer"].content is None
    with pytest.raises(ValueError, match="no table for these settings"):
        exports.table(squares.state.screen)
    squares.state.set(number=1)
    assert squares.state.screen.panels["answer"].content == 1


def test_stopped_work_stays_stopped_until_it_is_started_again(squares):
    state = squares.state
    state.act(state.stop)
    state.set(other=4)
    assert (state.running, state.can_restart) == (None, True)
    state.act(state.restart)
    assert squares.answer() == 1
    assert not state.can_restart


@pytest.mark.parametrize("is_kept", [False, True])
def test_only_work_for_the_workspace_outlasts_its_page(squares, is_kept):
    state = squares.state
    if is_kept:
        state.workspace.put(Item("fit", "a square", squares.step))
    state.act(lambda: state.go("other"))
    assert state.running is (squares.step if is_kept else None)


def test_a_quick_step_that_takes_long_moves_to_the_background():
    page = Squares(is_slow=False)
    assert page.state.screen.panels["answer"].is_waiting
    assert page.answer() == 1


def test_a_message_names_the_controls_that_there_are(squares):
    squares.state.set(number=-1)
    assert squares.answer() is None
    problem = squares.state.screen.panels["answer"].problem
    assert problem == "Give “Number: two”, or screen=(width, height)."


def test_an_actions_error_lasts_until_the_next_action(squares):
    squares.state.act(lambda: int("x"))
    squares.answer()
    assert "invalid literal" in squares.state.screen.problem
    squares.state.set(other=1)
    assert not squares.state.screen.problem


def test_code_cannot_set_what_a_user_could_not(squares):
    with pytest.raises(ValueError, match="7 is not among the choices for number"):
        squares.state.set(number=7)
    with pytest.raises(ValueError, match="no control 'size' now, only number, other"):
        squares.state.set(size=7)
    squares.state.set(other=99)
    assert squares.state.screen.settings["other"] == 10
