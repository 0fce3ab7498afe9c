"""A step is one call of a function, which keeps its result.

Equal calls are one step. So a result is always that of the settings that ask for it, nothing is
computed twice, and the code for a result can be written from the steps that led to it.
"""

from collections.abc import Callable, Hashable, Iterator, Mapping
from dataclasses import dataclass, field
from functools import cache, wraps
from typing import Any
from weakref import WeakValueDictionary

from workbench.dashboards.state.listening import collecting_warnings


class Interrupted(Exception):
    """Raised inside a step, at a report of progress, to leave it as if it had never begun."""


@dataclass(eq=False, repr=False)
class Step:
    """A call whose arguments are plain values or other steps, also in lists and dictionaries."""

    name: str  # of its result in the code
    function: Callable[..., Any] | None  # None for data that a notebook gave
    args: tuple[Any, ...] = ()
    kwargs: Mapping[str, Any] = field(default_factory=dict)
    doing: str = ""  # for a slow step, which runs in the background: such as "Fitting osie"
    is_done: bool = False
    value: Any = None
    problem: str = ""  # why there is no value
    warnings: list[str] = field(default_factory=list)

    @property
    def inputs(self) -> list[Step]:
        """The steps whose results this one takes."""
        return list(_steps_in([self.args, self.kwargs]))

    def run(self) -> None:
        """Make the call, once the inputs are done. An error becomes the step's `problem`."""
        assert self.function is not None
        try:
            with collecting_warnings() as warned:
                self.value = self.function(*_values_of(self.args), **_values_of(self.kwargs))
        except Interrupted:
            raise
        except Exception as error:
            self.problem = in_words(error)
        else:
            self.warnings = warned
            self.problem = ""
            self.is_done = True


class Steps:
    """Makes steps. It gives an equal call the same step for as long as anything holds that."""

    def __init__(self) -> None:
        self._known: WeakValueDictionary[Hashable, Step] = WeakValueDictionary()

    def quick(self, name: str, function: Callable[..., Any], /, *args: Any, **kwargs: Any) -> Step:
        """A step that runs while the screen is drawn."""
        key = function, _frozen(args), _frozen(kwargs)
        return self._known.setdefault(key, Step(name, function, args, kwargs))

    def slow(
        self, doing: str, name: str, function: Callable[..., Any], /, *args: Any, **kwargs: Any
    ) -> Step:
        """A step that runs in the background, while the progress bar says what it is `doing`."""
        step = self.quick(name, function, *args, **kwargs)
        step.doing = doing
        return step


class Edition(str):
    """A path that equals no other, so that a step reads the file anew after it may have changed."""

    def __eq__(self, other: object) -> bool:
        return self is other

    def __hash__(self) -> int:
        return id(self)


def given(name: str, value: Any) -> Step:
    """A finished step for data from a notebook."""
    return Step(name, None, is_done=True, value=value)


@cache
def in_memory(function: Callable[..., Any]) -> Callable[..., Any]:
    """The function with its small, lazy result computed. Threads would only slow that down."""

    @wraps(function)
    def computed(*args: Any, **kwargs: Any) -> Any:
        return function(*args, **kwargs).compute(scheduler="synchronous")

    return computed


def in_words(error: Exception) -> str:
    """An error's message. One that the user cannot have caused also gets its type."""
    is_expected = isinstance(error, ValueError | OSError | ImportError)
    return str(error) if is_expected and str(error) else f"{type(error).__name__}: {error}"


def _steps_in(argument: Any) -> Iterator[Step]:
    if isinstance(argument, Step):
        yield argument
    elif isinstance(argument, dict | list | tuple):
        for part in argument.values() if isinstance(argument, dict) else argument:
            yield from _steps_in(part)


def _values_of(argument: Any) -> Any:
    if isinstance(argument, Step):
        return argument.value
    if isinstance(argument, Edition):
        return str(argument)
    if isinstance(argument, dict):
        return {key: _values_of(part) for key, part in argument.items()}
    if isinstance(argument, list | tuple):
        return type(argument)(map(_values_of, argument))
    return argument


def _frozen(argument: Any) -> tuple[Any, Any]:
    """The argument as a key. Its type is part of that, since 1, 1.0 and True are equal."""
    if isinstance(argument, dict):
        return dict, tuple((key, _frozen(part)) for key, part in argument.items())
    if isinstance(argument, list | tuple):
        return type(argument), tuple(map(_frozen, argument))
    return type(argument), argument
