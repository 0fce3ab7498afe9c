"""File names that mean the same on Linux, macOS and Windows."""

import re
from collections.abc import Iterable
from urllib.parse import quote

_CLUTTER = re.compile(
    r"desktop\.ini|(eh)?thumbs\.db|.*:zone\.identifier"  # Windows, and its streams seen from WSL
    r"|\.ds_store|\._.*|\.localized|icon\r|\.appledouble|__macosx"  # macOS
    r"|\.directory|@eadir",  # KDE; Synology's file servers
    re.IGNORECASE,
)
_UNSAFE = re.compile(
    r"(con|prn|aux|nul|com\d|lpt\d) *(\..*)?"  # Windows' devices, with any suffix
    r"|.*[. ]"  # Windows drops a last dot or space
    r"|[. ].*|__.*|zarr\.json"  # hidden, or reserved by Zarr
    r"|.{101,}|",  # too long, or empty
    re.IGNORECASE,
)


def is_clutter(name: str) -> bool:
    """Whether this is one of the files that a file manager leaves in any folder that it shows."""
    return bool(_CLUTTER.fullmatch(name))


def portable_names(labels: Iterable[str], *, avoid: Iterable[str] = ()) -> dict[str, str]:
    """A file name for each label, all distinct even where letter case or accents are ignored.

    A label is percent-encoded. If that is unsafe, or an earlier label has the name, it gets a
    numbered one instead. No numbered name is among those in `avoid`.
    """
    encoded = {label: quote(label, safe=" ") for label in labels}
    taken = {name.lower() for name in (*encoded.values(), *avoid)}
    given: set[str] = set()
    names = {}
    for label, name in encoded.items():
        if name.lower() in given or _UNSAFE.fullmatch(name) or is_clutter(name):
            name = _numbered(label, taken | given)
        names[label] = name
        given.add(name.lower())
    return names


def _numbered(label: str, taken: set[str]) -> str:
    stem = "_".join(re.findall("[A-Za-z0-9]+", label))[:60] or "unnamed"
    number = 2
    while f"{stem}_{number}".lower() in taken:
        number += 1
    return f"{stem}_{number}"
