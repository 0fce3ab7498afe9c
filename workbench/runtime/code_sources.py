"""What a function's machine code is made from, so that its cache can tell when it is out of date.

numba builds into a function the code of those that it calls, the values of global constants, and
the order of named tuples' fields. Any of these may come from another file.
"""

import hashlib
import inspect
from collections.abc import Callable, Iterator
from contextlib import suppress
from pathlib import Path
from types import CodeType, FunctionType, ModuleType
from typing import Any, get_args

import numpy as np

_CONSTANTS = (int, float, complex, str, bytes, np.generic, type(None))
_file_digests: dict[Callable[..., Any], str] = {}


def record(function: Callable[..., Any], options_file: str) -> None:
    """Note the content of a function's file, and of the one that sets the compiler's options.

    This is done on import, because a file that is edited later is not what this process runs.
    """
    files = hashlib.sha256()
    for file in (inspect.getfile(function), options_file):
        with suppress(OSError):  # a function typed at a prompt has no file
            files.update(Path(file).read_bytes())
    _file_digests[function] = files.hexdigest()


def digest(function: Callable[..., Any]) -> str:
    """A digest that changes with a recorded function, and with whatever it uses, however indirectly."""
    description = "\n".join(_describe(function, seen=set()))
    return hashlib.sha256(description.encode()).hexdigest()


def _describe(value: Any, seen: set[Any]) -> Iterator[str]:
    """Lines that state a value, in the same way in every process. Libraries' objects give none."""
    if isinstance(value, _CONSTANTS):
        yield repr(value)
    elif isinstance(value, np.ndarray):
        yield f"{value.dtype} {value.shape} {value.tobytes().hex()}"
    elif isinstance(value, tuple):
        yield f"tuple of {len(value)}"
        for part in (type(value), *value):
            yield from _describe(part, seen)
    elif get_args(value):  # an annotation such as list[Sample]
        yield from _describe(get_args(value), seen)
    elif isinstance(value, type) and hasattr(value, "_fields"):  # a named tuple's class
        named_tuple: Any = value
        yield f"{value.__name__}{named_tuple._fields} {named_tuple._field_defaults}"
        yield from _describe(tuple(inspect.get_annotations(value).values()), seen)
    elif callable(value):
        function = inspect.unwrap(value)
        if isinstance(function, FunctionType) and function in _file_digests:
            yield from _describe_function(function, seen)


def _describe_function(function: FunctionType, seen: set[Any]) -> Iterator[str]:
    yield function.__qualname__
    if function in seen:
        return
    seen.add(function)
    yield _file_digests[function]
    yield from _describe(function.__defaults__, seen)
    yield from _describe(tuple(function.__annotations__.values()), seen)
    names = sorted(_names_in(function.__code__))
    for value in _look_up(names, function.__globals__, visited=set()):
        yield from _describe(value, seen)


def _names_in(code: CodeType) -> set[str]:
    """The global names and the attributes that code mentions, also in its inner functions."""
    names = set(code.co_names)
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            names |= _names_in(constant)
    return names


def _look_up(names: list[str], namespace: dict[str, Any], visited: set[ModuleType]) -> Iterator:
    """The values of these names, also inside the modules among them, as in ``kernels.LN2``."""
    for name in names:
        if name not in namespace:
            continue
        value = namespace[name]
        if not isinstance(value, ModuleType):
            yield value
        elif value not in visited:
            visited.add(value)
            yield from _look_up(names, vars(value), visited)
