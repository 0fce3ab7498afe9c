"""A loop in this thread that shows its progress."""

from collections.abc import Callable, Sequence
from typing import Any

from workbench.runtime import progress

_MOST_REPORTS = 100


def for_each[Result](
    function: Callable[..., Result], *arguments: Sequence[Any], stage: str
) -> list[Result]:
    """As ``list(map(function, *arguments))``, as one stage of the progress."""
    count = len(arguments[0])
    results = []
    with progress.reporting() as report:
        for done, own in enumerate(zip(*arguments, strict=True)):
            if done % (count // _MOST_REPORTS + 1) == 0:
                report(stage, done / count)
            results.append(function(*own))
    return results
