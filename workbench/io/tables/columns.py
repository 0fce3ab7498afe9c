"""Recognise what a table's columns hold from their usual spellings."""

import re
from collections.abc import Iterable, Mapping

Spellings = Mapping[str, re.Pattern[str]]

_UNIT = re.compile(
    r"[\s_\-.(\[]+(px|pix|pixels?|ms|msec|s|secs?|seconds|us|[µμ]s|ns|deg|dva)[)\]]?$", re.I
)
_FIX = "(current)?(fix|fixation)"
_ID = "(id|nr|no|num|number|name|code|label|index|idx)?"
_PLACE = f"({_FIX}|gaze|eye)?(pos|position|point|loc|location|coord|coordinate)?"
_TIME = "(onset|start|begin)(time)?|tstart|time|timestamp|t"

FIXATION_SPELLINGS: Spellings = {
    role: re.compile(pattern)
    for role, pattern in {
        "image": f"(image|img|stimulus|stimuli|stim|picture|pic|scene|media)(file)?{_ID}"
        "|file(name)?",
        "subject": f"(subject|subj|sub|sbj|participant|observer|obs|viewer|user|pp|vp){_ID}"
        "|pid|sid|recordingsessionlabel",
        "x": f"{_PLACE}x|x{_PLACE}",
        "y": f"{_PLACE}y|y{_PLACE}",
        "trial": f"trial{_ID}",
        "order": f"({_FIX})?(order|rank)|{_FIX}(nr|no|num|number|index|idx|id|n)?",
        "onset": f"({_FIX})?({_TIME})",
        "duration": f"({_FIX}|gaze)?(duration|dur)",
        "width": "(image|img|stimulus|stim)?width",
        "height": "(image|img|stimulus|stim)?height",
        "px_per_degree": "(px|pix|pixels?)per(degree|deg|dva)|ppd",
    }.items()
}
GAZE_SPELLINGS: Spellings = (
    {role: FIXATION_SPELLINGS[role] for role in ("image", "subject", "trial", "x", "y")}
    | {
        "time": re.compile("(sample|gaze|recording)?time(stamp)?|t|ts"),
        "valid": re.compile("valid(ity)?"),
    }
    | {"pupil": re.compile("pupil(size|diameter|area)?")}
    | {
        f"{eye}_{part}": re.compile(
            f"(gaze)?(({eye}|{eye[0]})(eye|gaze)?{part}|{part}({eye}|{eye[0]}))"
        )
        for eye in ("left", "right")
        for part in ("x", "y", "pupil")
    }
)
MILLISECONDS: dict[str, float] = {
    "ms": 1.0,
    "msec": 1.0,
    "us": 1e-3,
    "µs": 1e-3,
    "μs": 1e-3,
    "ns": 1e-6,
} | dict.fromkeys(("s", "sec", "secs", "seconds"), 1000.0)


def unit_of(name: str) -> str:
    """The unit at the end of a column's name, as in "duration [s]"; "" if there is none."""
    match = _UNIT.search(name)
    return match[1].lower() if match else ""


def _bare(name: str) -> str:
    return re.sub(r"[\W_]+", "", _UNIT.sub("", name)).casefold()


def candidates(
    names: Iterable[str], spellings: Spellings, given: Mapping[str, str]
) -> dict[str, list[str]]:
    """The columns that could fill each role, narrowed to the best kind of match."""
    bare = {name: _bare(name) for name in names if len(name) < 200}
    chosen = {role: name.strip().casefold() for role, name in given.items()}
    found = {}
    for role, pattern in spellings.items():
        if role in given:
            ranks = [
                [given[role]],
                [name for name in bare if name.strip().casefold() == chosen[role]],
            ]
        else:
            free = [name for name in bare if name.strip().casefold() not in chosen.values()]
            usual = [name for name in free if pattern.fullmatch(bare[name])]
            exact = [name for name in usual if bare[name] == _bare(role)]
            ranks = [[role] if role in free else [], exact, usual]
        found[role] = next((rank for rank in ranks if rank and rank[0] in bare), [])
    return {role: names for role, names in found.items() if names}


def match_columns(
    names: Iterable[str], spellings: Spellings, given: Mapping[str, str], required: Iterable[str]
) -> dict[str, str]:
    """Each role's column. All that is missing or ambiguous goes into one error."""
    names = list(names)
    found = candidates(names, spellings, given)
    missing = [role for role in dict.fromkeys([*required, *given]) if role not in found]
    problems = [
        f"there is no column {given[role]!r}" if role in given else f"no column looks like {role}"
        for role in missing
    ] + [
        f"{role} could be {' or '.join(map(repr, options))}"
        for role, options in found.items()
        if len(options) > 1
    ]
    if problems:
        role = missing[0] if missing else next(r for r in found if len(found[r]) > 1)
        shown = ", ".join(repr(name[:40]) for name in names[:30])
        raise ValueError(
            f"In this table {'; '.join(problems)}. Its columns are {shown}. "
            f"Say which is which, as in columns={{{role!r}: 'its name'}}."
        )
    return {role: options[0] for role, options in found.items()}


def roles_first(columns: Mapping[str, str] | None, spellings: Spellings) -> dict[str, str]:
    """Check ``columns=``. It maps roles to names, but pandas users write it the other way round."""
    given = dict(columns or {})
    if not set(given) <= set(spellings) and set(given.values()) <= set(spellings):
        given = {role: name for name, role in given.items()}
    if unknown := [role for role in given if role not in spellings]:
        raise ValueError(f"columns= takes the keys {', '.join(spellings)}, not {unknown[0]!r}.")
    return {role: str(name) for role, name in given.items()}
