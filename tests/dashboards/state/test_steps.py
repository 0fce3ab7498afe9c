import gc
import threading
import warnings

import pytest

from workbench.dashboards.state.exports import result_of
from workbench.dashboards.state.listening import collecting_warnings
from workbench.dashboards.state.steps import Edition, Steps


def test_equal_calls_are_one_step_and_others_are_not():
    steps = Steps()
    first = steps.quick("a", dict, x=[1, {"y": 2}])
    assert steps.quick("b", dict, x=[1, {"y": 2}]) is first
    others = [[1.0, {"y": 2}], [True, {"y": 2}], (1, {"y": 2}), [1, {"z": 2}]]
    assert all(steps.quick("a", dict, x=other) is not first for other in others)


def test_a_step_that_nothing_holds_is_forgotten():
    steps = Steps()
    calls = []
    for _ in range(2):
        result_of(steps.quick("a", calls.append, 1))
        gc.collect()
    assert calls == [1, 1]


def test_steps_in_lists_and_dictionaries_are_replaced_by_their_results():
    steps = Steps()
    three = steps.quick("three", int, "3")
    assert result_of(steps.quick("all", dict, a=[three], b={"c": three})) == {
        "a": [3],
        "b": {"c": 3},
    }


def test_a_new_edition_of_a_path_is_read_anew_as_plain_text():
    steps = Steps()
    first = steps.quick("a", type, Edition("a.csv"))
    assert steps.quick("a", type, Edition("a.csv")) is not first
    assert result_of(first) is str


def test_an_error_that_the_user_cannot_have_caused_gets_its_type():
    steps = Steps()
    with pytest.raises(ValueError, match=r"^invalid literal"):
        result_of(steps.quick("a", int, "x"))
    with pytest.raises(ValueError, match=r"^TypeError: "):
        result_of(steps.quick("a", int, None))


def test_a_thread_collects_its_own_warnings_every_time_and_no_others():
    with warnings.catch_warnings(record=True) as as_usual:
        warnings.simplefilter("default")
        with collecting_warnings() as collected:
            for _ in range(2):
                warnings.warn("ours", stacklevel=1)
            other = threading.Thread(target=warnings.warn, args=["theirs"])
            other.start()
            other.join()
        warnings.warn("later", stacklevel=1)
    assert collected == ["ours", "ours"]
    assert [str(warning.message) for warning in as_usual] == ["theirs", "later"]
