"""The declarations in data/formats.toml."""

import re
import tomllib
from collections.abc import Sequence
from functools import cache
from typing import Any

from workbench.runtime.files import bundled

PLAIN = "table"


@cache
def _formats() -> dict[str, dict[str, Any]]:
    return tomllib.loads((bundled("data") / "formats.toml").read_text("utf-8"))


def identify(header: Sequence[str]) -> tuple[str, dict[str, str]]:
    """The format that a header belongs to (PLAIN for none), and its columns by role."""
    bare = {
        name.strip(): re.sub(r"\s*[\[(].*", "", name.strip()) for name in header if len(name) < 200
    }
    for name, declared in _formats().items():

        def find(role: str, patterns: dict[str, str] = declared["columns"]) -> str | None:
            return next(
                (full for full in bare if re.fullmatch(patterns[role], bare[full], re.I)), None
            )

        if all(map(find, declared["needs"])):
            roles = {role: column for role in declared["columns"] if (column := find(role))}
            if roles.keys() & {"x", "left_x", "right_x", "fixation_x"}:
                return name, roles
    return PLAIN, {}
