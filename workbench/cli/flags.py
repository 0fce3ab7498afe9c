"""The library's messages name Python's options. On the command line, name the flags instead."""

import re
from collections.abc import Sequence

import click

from workbench.runtime.mentions import QUOTED, renamed

_PAIR = re.compile(rf"({QUOTED}): ({QUOTED}|\.\.\.)")


def with_flags(message: str, command: click.Command, arguments: Sequence[str]) -> str:
    """The message with ``screen=(width, height)`` as ``--screen WIDTHxHEIGHT``, and the like.

    Only the command's own options change. What is in quotes, or in the user's `arguments`, stays.
    """
    flags = {one.name: one.opts[0] for one in command.params if isinstance(one, click.Option)}

    def as_flag(name: str, value: str | None) -> str | None:
        mention = name if value is None else f"{name}={value}"
        if name not in flags or any(mention in argument for argument in arguments):
            return None
        if value is not None:
            return _typed(flags[name], value)
        # Without a value, "size" is a plain word, and "px_per_degree" may be a table's column.
        is_option = "_" in name and "column" not in message
        return flags[name] if is_option else None

    return renamed(message, as_flag)


def _typed(flag: str, value: str) -> str:
    """What one types for this value in Python."""
    if value in ("", "True"):
        return flag
    if value.startswith("("):
        width, height = value.strip("()").upper().split(", ")
        return f"{flag} {width}x{height}"
    if value.startswith("{"):
        pairs = [f"{_unquoted(key)}={_unquoted(text)}" for key, text in _PAIR.findall(value)]
        return " ".join(f"{flag} {_for_shell(pair)}" for pair in pairs) or flag
    return f"{flag} {_for_shell(_unquoted(value))}"


def _unquoted(text: str) -> str:
    return text[1:-1] if text.startswith(("'", '"')) else text


def _for_shell(text: str) -> str:
    """In double quotes if need be, which Windows reads too."""
    return text if re.fullmatch(r"[\w.,=-]+", text) else f'"{text}"'
