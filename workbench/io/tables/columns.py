"""Recognise what a table's columns hold from their usual spellings."""

import re
from collections.abc import Collection, Iterable, Mapping
from functools import lru_cache

from workbench.io.tables.units import MILLISECONDS, unit_of, without_unit

# The pattern of each role's names: in lower case, and without punctuation, spaces or a unit.
Spellings = Mapping[str, re.Pattern[str]]
MAX_NAME_LENGTH = 200  # a longer cell is no column's name, and would slow the patterns down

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
        "px_per_degree": "(px|pix|pixels?)per(degree)?|ppd",
    }.items()
}
# A table of fixations may have these too. A look at their values decides whether they are used.
FURTHER_SPELLINGS: Spellings = {
    "end": re.compile(f"({_FIX})?((end|offset|stop)(time)?|tend)"),
    "eye": re.compile("eye(used|tracked)?|(tracked|which)eye"),
    "kind": re.compile("(gaze|eye)?(event|movement)?(kind|type|label|name|class|category)?"),
}


def _of_eye(eye: str, part: str) -> re.Pattern[str]:
    """Names such as left_x, LeftEyeX, lx and x_left."""
    side = f"({eye}|{eye[0]})"
    return re.compile(f"(gaze)?({side}(eye|gaze)?{part}|{part}{side})")


GAZE_SPELLINGS: Spellings = {
    **{role: FIXATION_SPELLINGS[role] for role in ("image", "subject", "trial", "x", "y")},
    "time": re.compile("(sample|gaze|recording)?time(stamp)?|t|ts"),
    "valid": re.compile("valid(ity)?"),
    "pupil": re.compile("pupil(size|diameter|area)?"),
    "eye": FURTHER_SPELLINGS["eye"],
    "message": re.compile("(event|marker|trigger|log)?(message|msg)s?|events?|markers?|triggers?"),
    **{
        f"{eye}_{role}": _of_eye(eye, spelling)
        for eye in ("left", "right")
        for role, spelling in (("x", "x"), ("y", "y"), ("pupil", "pupil"), ("valid", "valid(ity)?"))
    },
}


@lru_cache(maxsize=4096)  # each file of a folder, and each role, asks about the same names
def _bare(name: str) -> str:
    """A name in the form that spellings match."""
    return re.sub(r"[\W_]+", "", without_unit(name)).casefold()


def candidates(
    names: Iterable[str], spellings: Spellings, given: Mapping[str, str]
) -> dict[str, list[str]]:
    """The columns that could fill each role, narrowed to the best kind of match."""
    bare = {name: _bare(name) for name in names if len(name) < MAX_NAME_LENGTH}
    taken = {_caseless(name) for name in given.values()}
    free = {name: bare[name] for name in bare if _caseless(name) not in taken}
    found = {}
    for role, pattern in spellings.items():
        if role in given:
            found[role] = _called(given[role], bare)
        else:
            found[role] = _spelled_like(role, pattern, free)
    return {role: options for role, options in found.items() if options}


def _caseless(name: str) -> str:
    return name.strip().casefold()


def _called(wanted: str, names: Collection[str]) -> list[str]:
    """The column with this very name, or else those that have it in another letter case."""
    if wanted in names:
        return [wanted]
    return [name for name in names if _caseless(name) == _caseless(wanted)]


def _spelled_like(role: str, pattern: re.Pattern[str], bare: Mapping[str, str]) -> list[str]:
    """The column named as the role; or else those that nearly are; or else its other spellings."""
    if role in bare:
        return [role]
    usual = [name for name in bare if bare[name] and pattern.fullmatch(bare[name])]
    return _in_best_unit([name for name in usual if bare[name] == _bare(role)] or usual, bare)


def _in_best_unit(names: list[str], bare: Mapping[str, str]) -> list[str]:
    """Of one measure in several units, the column in pixels, or one with a unit of time."""
    if len({bare[name] for name in names}) != 1:
        return names
    for unit in ("pixels", *reversed(MILLISECONDS)):
        if in_unit := [name for name in names if unit_of(name) == unit]:
            return in_unit
    return names


def match_columns(
    names: Iterable[str], spellings: Spellings, given: Mapping[str, str], required: Iterable[str]
) -> dict[str, str]:
    """Each role's column. All that is missing or ambiguous goes into one error."""
    names = list(names)
    found = candidates(names, spellings, given)
    problems = {}
    for role in [*required, *given]:
        if role not in found and role in given:
            problems[role] = f"there is no column {given[role]!r}"
        elif role not in found:
            problems[role] = f"no column looks like {role}"
    for role, options in found.items():
        if len(options) > 1:
            problems[role] = f"{role} could be {' or '.join(map(repr, options))}"
    if problems:
        example = next(iter(problems))
        shown = ", ".join(repr(name[:40]) for name in names[:30])
        raise ValueError(
            f"In this table {'; '.join(problems.values())}. Its columns are {shown}. "
            f"Say which is which, as in columns={{{example!r}: 'its name'}}."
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
