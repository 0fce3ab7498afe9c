"""The Posner page's controls for leaving out participants and trials, and what those cost."""

from typing import NamedTuple

import pandas as pd
import xarray as xr

import workbench as wb
from workbench.dashboards.state.controls import Range, Tick
from workbench.dashboards.state.steps import Step
from workbench.dashboards.state.view import View


class _Rule(NamedTuple):
    """One of the rules of `exclude`."""

    limit: float
    share: str  # the variable of `posner.participants` that it judges
    name: str


class Exclusions(NamedTuple):
    """The trials that the controls keep, and a table of the participants for the screen."""

    kept: Step
    participants: Step


_FIRST_RANGE = (100, 1000)  # ms; what `read_trials` keeps by default
_SLOWEST = 2000
_RULES = {
    "max_catch_errors": _Rule(0.5, "catch_error_rate", "catch errors"),
    "max_anticipations": _Rule(0.2, "anticipation_rate", "anticipations"),
    "max_excluded": _Rule(0.5, "excluded_share", "lost trials"),
}
_MOST_NAMED = 5


def exclusions(view: View, trials: Step) -> Exclusions:
    """The rules come before the range, so that moving the range never changes who is left out."""
    everyone = view.value(view.step("everyone", _by_participant, trials))
    # A rule that can judge nobody, as without catch trials, is an error in `exclude`.
    rules = {name: rule for name, rule in _RULES.items() if everyone[rule.share].notna().any()}
    faults = _faults(everyone, list(rules.values()))
    label = "Leave out those who did not do the task"
    are_left_out = bool(rules) and view.add(Tick("rules", label, value=True))
    view.remark("who", _who_in_words(list(rules.values()), list(faults), are_left_out))

    ends = view.add(Range("rt_range", "Keep RT, ms", _SLOWEST, 10, value=_FIRST_RANGE))
    in_range = view.step("in_range", wb.posner.keep_range, trials, ends)
    counts = view.step("counts", _by_participant, in_range)
    left_out = list(faults) if are_left_out else []
    view.remark("loss", _loss_in_words(view.value(counts).drop(left_out)))

    if are_left_out:
        limits = {name: rule.limit for name, rule in rules.items()}
        trials = view.step("included", wb.exclude, trials, **limits)
    return Exclusions(
        view.step("kept", wb.posner.keep_range, trials, ends),
        view.step("participants", _participants, counts, faults, are_left_out),
    )


def _by_participant(trials: xr.Dataset) -> pd.DataFrame:
    return wb.posner.participants(trials).to_dataframe()


def _who_in_words(rules: list[_Rule], names: list[str], are_left_out: bool) -> str:
    if not rules:
        return "These trials do not say who made errors."
    who = ", ".join(names) or "nobody"
    if len(names) > _MOST_NAMED:
        who = f"{len(names)} participants"
    if names:
        who += ", left out" if are_left_out else ", kept all the same"
    return f"Over {', '.join(f'{rule.limit:.0%} {rule.name}' for rule in rules)}: {who}."


def _faults(everyone: pd.DataFrame, rules: list[_Rule]) -> dict[str, str]:
    """For each participant who breaks a rule, the first that they break."""
    faults: dict[str, str] = {}
    for rule in rules:
        shares = everyone[rule.share]
        for subject, share in shares[shares > rule.limit].items():
            faults.setdefault(str(subject), f"{share:.0%} {rule.name}")
    return faults


def _loss_in_words(included: pd.DataFrame) -> str:
    fast, slow, kept = included[["too_fast", "too_slow", "n_trials"]].sum().astype(int)
    if not fast + slow:
        return "The range cuts no trial."
    share = (fast + slow) / (fast + slow + kept)
    return f"The range cuts {share:.1%} of the trials: {fast:,} too fast, {slow:,} too slow."


def _participants(
    everyone: pd.DataFrame, faults: dict[str, str], are_left_out: bool
) -> pd.DataFrame:
    """A row for each participant, with those who break a rule first."""

    def whole(number: float) -> str:
        return "–" if pd.isna(number) else f"{number:,.0f}"

    fate = "left out" if are_left_out else "kept"
    rows = []
    for subject in sorted(everyone.index, key=lambda subject: subject not in faults):
        own = everyone.loc[subject]
        catches = f"{whole(own['catch_errors'])} of {whole(own['catch_trials'])}"
        rows.append(
            (
                subject,
                whole(own["n_trials"]),
                whole(own["median_rt"]),
                catches if own["catch_trials"] > 0 else "–",
                whole(own["anticipations"]),
                whole(own["too_fast"] + own["too_slow"]),
                f"{fate}: {faults[subject]}" if subject in faults else "",
            )
        )
    counts = ["Trials", "Median RT (ms)", "Catch errors", "Anticipations", "Outside the range"]
    return pd.DataFrame(rows, columns=["Participant", *counts, ""])
