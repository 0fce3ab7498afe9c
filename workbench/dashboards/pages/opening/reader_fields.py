"""The form's fields for the options of `read_fixations` and `read_gaze`."""

import re
from pathlib import Path
from typing import Any

from workbench.dashboards.pages.browsing import path_field
from workbench.dashboards.state.controls import Choice, Option, Text, plain
from workbench.dashboards.state.view import Failed, View, Waiting
from workbench.io.column_names import Columns, columns_in

_AS_STATED = {"": Option("as the file says")}
_CHOICES = {
    "scaling": (
        "Pictures were",
        {
            "": Option("as the file says, or unscaled"),
            "none": Option("shown unscaled"),
            "fit": Option("as large as would fit"),
            "stretch": Option("stretched over the screen"),
        },
    ),
    "units": (
        "Positions in",
        {
            "": Option("as the file says, or pixels"),
            "pixels": Option("pixels"),
            "fraction": Option("fractions, 0 to 1"),
            "percent": Option("percent"),
            "degrees": Option("degrees"),
        },
    ),
    "origin": (
        "Zero is at",
        {
            "": Option("as the file says, or a corner"),
            "corner": Option("a corner"),
            "center": Option("the centre"),
        },
    ),
    "y_axis": ("y grows", {"": Option("downwards"), "up": Option("upwards")}),
    "time_unit": (
        "Times in",
        _AS_STATED
        | {
            "s": Option("seconds"),
            "ms": Option("milliseconds"),
            "us": Option("microseconds"),
            "100ns": Option("ticks of 100 ns"),
            "ns": Option("nanoseconds"),
        },
    ),
    "eye": ("Eye", {"": Option("whichever there is")} | plain(["left", "right"])),
    "forced_start": (
        "First fixation",
        {
            "": Option("left out if it was forced"),
            "drop": Option("always left out"),
            "keep": Option("always kept"),
        },
    ),
    "subject_from": (
        "Participant",
        _AS_STATED
        | {"file": Option("is the file's name"), "folder": Option("is the folder's name")},
    ),
    "decimal": ("Decimal mark", _AS_STATED | {".": Option("a point"), ",": Option("a comma")}),
    "encoding": (
        "Encoding",
        {"": Option("UTF-8"), "cp1252": Option("Western Windows"), "utf-16": Option("UTF-16")},
    ),
    "sittings": (
        "Same code twice",
        {
            "": Option("warn, and keep apart"),
            "merge": Option("is one participant"),
            "apart": Option("is two participants"),
        },
    ),
}
_TEXTS = {
    "size": ("Picture size", "such as 800 x 600"),
    "screen": ("Screen size", "such as 1920 x 1080"),
    "px_per_degree": ("Px per degree", "or give the next two"),
    "screen_cm": ("Screen, cm", "its width"),
    "distance_cm": ("Distance, cm", "from the eyes to the screen"),
    "start_message": ("Start message", "at which a picture appears"),
    "end_message": ("End message", "at which it goes"),
    "grid": ("Grid", "rows x columns, if not 3 x 3"),
}
_ROLES = {
    "study": ["image", "subject", "trial", "x", "y", "onset", "duration"],
    "gaze": ["image", "subject", "trial", "x", "y", "time"],
    "trials": ["image", "subject", "rt", "soa", "cell"],
}
_ROLE_WORDS = {"subject": "Who", "x": "x", "y": "y", "rt": "RT", "soa": "SOA"}
_PICTURE_FOLDERS = ("pictures", "stimuli", "images")
_PAIR = re.compile(r"\(?(\d+)\s*[x×*,; ]\s*(\d+)\)?", re.IGNORECASE)


def show(view: View, *keys: str) -> dict[str, str]:
    """Show the fields for these options, and give what they hold."""
    typed = {}
    for key in keys:
        if key in _CHOICES:
            typed[key] = view.add(Choice(key, *_CHOICES[key]))
        else:
            typed[key] = view.add(Text(key, *_TEXTS[key], help=_TEXTS[key][1]))
    return typed


def show_geometry(view: View, path: str) -> dict[str, str]:
    """The pictures and the screen. Pictures say their own size, so that cannot contradict them."""
    stimuli = path_field(
        view, "stimuli", "Pictures", "their folder", default=beside(path, _PICTURE_FOLDERS)
    )
    size = [] if stimuli else ["size"]
    degrees = ["px_per_degree", "screen_cm", "distance_cm"]
    others = show(view, *size, "screen", "scaling", "units", "origin", "y_axis", *degrees)
    return {"stimuli": stimuli, **others}


def show_columns(view: View, kind: str, path: str, encoding: str) -> dict[str, str]:
    """A choice of the table's columns for each role. Gives those that the user has made."""
    found = Columns([], {})
    try:
        if path:
            arguments = path, kind == "gaze", encoding or "utf-8-sig"
            found = view.value(view.job("Reading the header", "columns", columns_in, *arguments))
    except Waiting:
        return {}
    except Failed:  # and the reader will say why
        pass
    if not found.names:
        hint = "the trial variable that names it"
        name = view.add(Text("image_column", "Image column", hint, scope=path))
        return {"image": name} if name else {}
    chosen = {}
    for role in _ROLES[kind]:
        label = f"{_ROLE_WORDS.get(role, role.capitalize())} column"
        guess = f"found: {found.roles[role]}" if role in found.roles else "automatic"
        options = {"": Option(f"({guess})")} | plain(found.names)
        chosen[role] = view.add(Choice(f"{role}_column", label, options, scope=path))
    return {role: name for role, name in chosen.items() if name}


def beside(path: str, names: tuple[str, ...]) -> str:
    """The first of these in a folder, as a suggestion. Gives "" for none."""
    paths = [Path(path, name) for name in names] if path else []
    return next((str(one) for one in paths if one.expanduser().exists()), "")


def as_options(typed: dict[str, Any]) -> dict[str, Any]:
    """The reader's arguments for the fields that are filled in."""
    return {key: _parsed(key, text) for key, text in typed.items() if text}


def _parsed(key: str, text: Any) -> Any:
    if key in ("size", "screen", "grid"):
        if pair := _PAIR.fullmatch(text):
            return int(pair[1]), int(pair[2])
        raise ValueError(f"“{_TEXTS[key][0]}” takes two whole numbers with an x between them.")
    if key in ("px_per_degree", "screen_cm", "distance_cm"):
        if re.fullmatch(r"\d+([.,]\d+)?", text):
            return float(text.replace(",", "."))
        raise ValueError(f"“{_TEXTS[key][0]}” takes one number, such as 35.5.")
    return text
