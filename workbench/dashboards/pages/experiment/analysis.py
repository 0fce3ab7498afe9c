"""The experiment dashboard's results, with the settings that made them. Knows no widgets."""

from collections.abc import Mapping
from typing import Any, NamedTuple

import pandas as pd
import xarray as xr

import workbench as wb

_MOST_LEVELS = 12
_NO_CONDITIONS = {"subject", "trial", "image", "trial_label", "trial_duration", "clock_origin"}
_MOST_CODE_ROWS = 200


class Settings(NamedTuple):
    """All that the results depend on."""

    study: xr.Dataset
    study_code: str
    areas: pd.DataFrame | None
    follow: Mapping[str, str] | None
    margin: float
    period: tuple[float, float] | None
    by: str | None
    baseline: Any  # a value of `by`
    has_times: bool
    map_of: str | None  # "each image", "pooled", or None for no map

    @property
    def of_areas(self) -> dict[str, Any]:
        """The arguments that measures and time courses share, but for those at their defaults."""
        options = {"period": self.period, "follow": self.follow, "margin": self.margin}
        return {name: value for name, value in options.items() if value}


class Results(NamedTuple):
    """Whatever the settings allow. The rest is None."""

    settings: Settings
    trials: xr.Dataset | None = None
    means: xr.Dataset | None = None
    tests: xr.Dataset | None = None
    curves: xr.Dataset | None = None
    periods: xr.Dataset | None = None
    map: xr.Dataset | None = None


def conditions_of(study: xr.Dataset) -> dict[str, list[Any]]:
    """The trial variables that can be compared, with their values. Those in words come first."""
    trials = wb.areas_of_interest(study, {"corner": (0, 0, 2, 2)}, by="trial").isel(
        area=0, drop=True
    )
    levels = {}
    for name, coord in trials.coords.items():
        values = sorted(set(coord.to_series().dropna()) - {""}, key=str)
        is_repeated = len(values) < trials.sizes["trial"] / 2
        if name not in _NO_CONDITIONS and name in study.variables and is_repeated:
            levels[str(name)] = values
    few = {name: values for name, values in levels.items() if 2 <= len(values) <= _MOST_LEVELS}
    return dict(sorted(few.items(), key=lambda item: not isinstance(item[1][0], str)))


def analyse(settings: Settings, earlier: Results | None) -> Results:
    """The results. The map does not depend on the areas, so an earlier one may still hold."""
    results = Results(settings)
    by = settings.by
    if settings.areas is not None:
        trials = wb.areas_of_interest(
            settings.study, settings.areas, by="trial", **settings.of_areas
        )
        tests = wb.compare(trials, settings.baseline, by=by) if by else None
        results = results._replace(trials=trials, means=wb.summarize(trials, by=by), tests=tests)
    if settings.areas is not None and settings.has_times:
        looks = wb.looks_over_time(settings.study, settings.areas, **settings.of_areas)
        periods = wb.compare(looks, settings.baseline, by=by) if by else None
        results = results._replace(curves=wb.summarize(looks, by=by), periods=periods)
    if settings.map_of is None or by is None:
        return results
    if earlier is not None and earlier.map is not None and _same_map(settings, earlier.settings):
        return results._replace(map=earlier.map)
    return results._replace(map=wb.difference_map(settings.study, by, **_of_map(settings)))


def _of_map(settings: Settings) -> dict[str, Any]:
    options = {"period": settings.period, "pooled": settings.map_of == "pooled"}
    return {name: value for name, value in options.items() if value}


def _same_map(one: Settings, other: Settings) -> bool:
    return one.study is other.study and one.by == other.by and _of_map(one) == _of_map(other)


def as_code(results: Results) -> list[str]:
    """The lines of Python that give these results, under their fields' names."""
    settings = results.settings
    of_areas = _as_arguments(settings.of_areas)
    comparing = f"{settings.baseline!r}, by={settings.by!r}"
    lines = [settings.study_code]
    if settings.areas is not None:
        lines += _areas_as_code(settings.areas)
        lines.append(f"trials = wb.areas_of_interest(study, areas, by='trial'{of_areas})")
        lines.append(f"means = wb.summarize(trials, by={settings.by!r})")
    if results.tests is not None:
        lines.append(f"tests = wb.compare(trials, {comparing})")
    if results.curves is not None:
        lines.append(f"looks = wb.looks_over_time(study, areas{of_areas})")
        lines.append(f"curves = wb.summarize(looks, by={settings.by!r})")
    if results.periods is not None:
        lines.append(f"periods = wb.compare(looks, {comparing})")
    if results.map is not None:
        of_map = _as_arguments(_of_map(settings))
        lines.append(f"differences = wb.difference_map(study, {settings.by!r}{of_map})")
    return lines


def _as_arguments(options: Mapping[str, Any]) -> str:
    return "".join(f", {name}={value!r}" for name, value in options.items())


def has_arrays(areas: pd.DataFrame) -> bool:
    """Whether a mask is given by its pixels, which neither code nor a table can hold."""
    return not areas["mask"].map(lambda mask: isinstance(mask, str)).all()


def _areas_as_code(areas: pd.DataFrame) -> list[str]:
    if has_arrays(areas):
        return ["# `areas` is the notebook's"]
    if len(areas) > _MOST_CODE_ROWS:
        return ["areas = wb.read_areas('areas.csv')  # from Save"]
    rows = [
        {name: value for name, value in row.items() if pd.notna(value) and value != ""}
        for row in areas.to_dict("records")
    ]
    return ["import pandas as pd", "areas = pd.DataFrame([", *(f"    {row}," for row in rows), "])"]
