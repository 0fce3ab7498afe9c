"""The Posner dashboard's controls for leaving out participants and trials, and what those cost."""

from collections.abc import Callable
from typing import Any, NamedTuple

import ipywidgets as widgets
import pandas as pd
import xarray as xr

import workbench as wb
from workbench.dashboards.widgets.dashboard import Dashboard
from workbench.dashboards.widgets.markup import CONTROL, html_table, note


class _Rule(NamedTuple):
    """One of the rules of `exclude`."""

    limit: float
    share: str  # the variable of `posner.participants` that it judges
    name: str


_FIRST_RANGE = (100, 1000)  # ms; what `read_trials` keeps by default
_RULES = {
    "max_catch_errors": _Rule(0.5, "catch_error_rate", "catch errors"),
    "max_anticipations": _Rule(0.2, "anticipation_rate", "anticipations"),
    "max_excluded": _Rule(0.5, "excluded_share", "lost trials"),
}
_MOST_NAMED = 5
_NOTE = {"width": "315px", "margin": "0 0 6px 8px"}


class Exclusions(widgets.VBox):
    """The rules come before the range, so that moving the range never changes who is left out."""

    def __init__(self, board: Dashboard, trials: xr.Dataset, changed: Callable[[], object]) -> None:
        self._trials = trials
        everyone = wb.posner.participants(trials).to_dataframe()
        # A rule that can judge nobody, as without catch trials, is an error in `exclude`.
        rules = {name: rule for name, rule in _RULES.items() if everyone[rule.share].notna().any()}
        self._limits: dict[str, Any] = {name: rule.limit for name, rule in rules.items()}
        self._faults = _faults(everyone, list(rules.values()))
        self._rules_in_words = ", ".join(f"{r.limit:.0%} {r.name}" for r in rules.values())

        self.rules = widgets.Checkbox(
            value=bool(rules),
            disabled=not rules,
            description="Leave out those who did not do the task",
            indent=False,
            layout={"width": "315px", "margin": "0 0 0 8px"},
        )
        self.range = widgets.IntRangeSlider(
            value=_FIRST_RANGE, min=0, max=2000, step=10, description="Keep RT (ms)", **CONTROL
        )
        self.who = widgets.HTML(layout=_NOTE)
        self.loss = widgets.HTML(layout=_NOTE)
        self.participants = widgets.HTML(layout={"max_height": "220px", "overflow": "auto"})
        super().__init__([self.rules, self.who, self.range, self.loss])
        board.watch([self.rules, self.range], changed)

    def apply(self) -> xr.Dataset:
        """The trials that the controls keep. This also shows what they leave out."""
        table = wb.posner.participants(wb.posner.keep_range(self._trials, self.range.value))
        everyone = table.to_dataframe()
        left_out = self._faults if self.rules.value else {}
        self.who.value = note(self._who_in_words())
        self.loss.value = note(_loss_in_words(everyone.drop(list(left_out))))
        self.participants.value = _participants(everyone, self._faults, self.rules.value)
        trials = wb.exclude(self._trials, **self._limits) if self.rules.value else self._trials
        return wb.posner.keep_range(trials, self.range.value)

    def code(self) -> list[str]:
        """The lines that make ``kept`` from ``trials``."""
        if not self.rules.value:
            return [f"kept = wb.posner.keep_range(trials, {self.range.value})"]
        limits = ", ".join(f"{name}={limit}" for name, limit in self._limits.items())
        return [
            f"kept = wb.exclude(trials, {limits})",
            f"kept = wb.posner.keep_range(kept, {self.range.value})",
        ]

    def _who_in_words(self) -> str:
        if not self._limits:
            return "These trials do not say who made errors."
        names = list(self._faults)
        who = ", ".join(names) or "nobody"
        if len(names) > _MOST_NAMED:
            who = f"{len(names)} participants"
        if names:
            who += ", left out" if self.rules.value else ", kept all the same"
        return f"Over the limits of {self._rules_in_words}: {who}."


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


def _participants(everyone: pd.DataFrame, faults: dict[str, str], are_left_out: bool) -> str:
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
    return html_table(["Participant", *counts, ""], rows)
