"""Self-checks for the notebooks' exercises. Answers are computed, so they hold on any data."""

from collections.abc import Callable
from typing import Any

import numpy as np

import workbench as wb
from workbench import schema


def _bits(study: Any, **settings: Any) -> float:
    return float(wb.fit(study, **settings)["log_likelihood"].mean())


# Each exercise's answer as a function of the notebook's data, and a hint.
_EXERCISES: dict[str, tuple[Callable[..., Any], str]] = {
    "adaptive gain": (
        lambda study: _bits(study) - _bits(study, kernel="fixed"),
        "Fit again with kernel='fixed', and subtract its log_likelihood from the default's.",
    ),
    "optimism": (
        lambda study: (
            _bits(study, parameters="per_image", validation="loso")
            - _bits(study, parameters="per_image")
        ),
        "Both fits need parameters='per_image'. Subtract the nested score from the LOSO one.",
    ),
    "nested gain": (
        lambda study: (
            _bits(study, parameters="per_image") - _bits(study, kernel="fixed", parameters="global")
        ),
        "Pass ioc_variants(study, ['baseline', 'paper, nested']) to compare.",
    ),
    "best shuffled": (
        lambda scores: scores["sauc"].mean("image").to_series().idxmax(),
        "Average scores.sauc over the images, and find the highest.",
    ),
    "red model": (
        lambda study: float(
            wb.score(
                study,
                wb.predict(study, lambda rgb: rgb[..., 0] / (rgb.sum(axis=2) + 1)),
                metrics=["auc"],
            )["auc"].mean()
        ),
        "Pass predict a function that returns image[..., 0] / (image.sum(axis=2) + 1).",
    ),
    "false alarms": (
        lambda trials, maps: int(
            (wb.posner.validate(trials, maps, control_cell=False)["p_value"] < 0.05).sum()
        ),
        "Call validate with control_cell=False, and count the p_value below 0.05.",
    ),
    "power": (
        lambda: wb.posner.power([6], [20], [300], tests=12)["power"].item(),
        "posner.power takes lists of effects, subjects and images, and tests=.",
    ),
    "slow threshold": (
        lambda gaze: int(
            wb.detect_fixations(gaze, method="ivt", threshold=100, forced_start="keep")["x"].count()
        ),
        "Use method='ivt', threshold=100 and forced_start='keep', then count x.",
    ),
    "published window": (
        lambda gaze: wb.choose_window(gaze, by=None, criterion="published")["best_radius"].item(),
        "Call choose_window with by=None and criterion='published'.",
    ),
    "area tau": (
        lambda people: wb.semantic.agreement(people, wb.semantic.mask_area(people))[
            "kendall_tau"
        ].item(),
        "Pass semantic.mask_area(people) to semantic.agreement.",
    ),
    "half width": (
        lambda: np.degrees(np.arccos(0.5 ** (1 / 5))),
        "Solve cos(angle) ** 5 = 0.5, and give the angle in degrees.",
    ),
    "centre distance": (
        lambda samples: wb.following.baseline(samples, "center")["distance"].mean(),
        "Score the point (0.5, 0.5) for every sample, and average the distance.",
    ),
    "least consistent": (
        lambda fit: fit["log_likelihood"].to_series().idxmin(),
        "Turn fit.log_likelihood into a Series with to_series(), and use idxmin().",
    ),
    "long fixations": (
        lambda study: int((study["duration"] > 300).sum()),
        "Filter with study.where(study.duration > 300), and count x.",
    ),
    "odd one out": (
        lambda fit: wb.ioc(fit, by="subject")["log_likelihood"].mean("image").to_series().idxmin(),
        "Take ioc(fit, by='subject'), average over the images, and find the lowest.",
    ),
}


def check(exercise: str, answer: Any, *data: Any) -> bool | None:
    """Say whether the answer to a notebook's exercise is right, to 2%, and hint if it is not."""
    schema.check_choice("exercise", exercise, _EXERCISES)
    solve, hint = _EXERCISES[exercise]
    if answer is None:
        print("Not answered yet.")
        return None
    expected, given = np.asarray(solve(*data)), np.asarray(answer)
    if given.shape != expected.shape:
        right = False
    elif expected.dtype.kind in "OU" or given.dtype.kind in "OU":
        right = bool((given.astype(str) == expected.astype(str)).all())
    else:
        right = bool(np.allclose(given, expected, rtol=0.02, atol=1e-6))
    print("Right." if right else f"Not yet. {hint}")
    return right
