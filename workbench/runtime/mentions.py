"""Find the Python options that a message names, so that another interface can name its own."""

import re
from collections.abc import Callable

QUOTED = r"""'[^']*'(?!\w)|"[^"]*"(?!\w)"""
# Text, a size, a dictionary, a fraction, a word, or nothing.
_VALUE = rf"{QUOTED}|\(\w+,\s\w+\)|\{{[^{{}}]*\}}|\d+\.\d+|\w+|"
_MENTION = re.compile(
    rf"""(?<!\w)(?:{QUOTED})            # a user's label, which is matched only to be passed over
    | (?<!\S)(?P<name>[a-z_]+)(?:=(?P<value>{_VALUE}))?(?=[.,;:)]*(?:\s|$))""",
    re.VERBOSE,
)


def renamed(message: str, rename: Callable[[str, str | None], str | None]) -> str:
    """The message with ``rename(name, value)`` for each word or ``name=value``, unless that is None.

    The value is None for a word without "=". What is in quotes stays.
    """

    def replace(mention: re.Match) -> str:
        return (mention["name"] and rename(mention["name"], mention["value"])) or mention[0]

    return _MENTION.sub(replace, message)
