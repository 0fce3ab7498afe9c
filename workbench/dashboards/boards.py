"""The public dashboards: each puts a notebook's data into a new workspace, and shows its page."""

from collections.abc import Mapping
from typing import Any

import xarray as xr

import workbench as wb
from workbench.dashboards.pages import browsing, choices
from workbench.dashboards.pages.all_pages import PAGES
from workbench.dashboards.pages.built_in import LAB, add_given, new_workspace
from workbench.dashboards.pages.inputs import checked
from workbench.dashboards.pages.maps import Maps, add_given_maps
from workbench.dashboards.state.state import State
from workbench.dashboards.state.steps import given
from workbench.dashboards.state.workspace import Item, Workspace
from workbench.dashboards.widgets.dashboard import Dashboard


def loso(study: xr.Dataset | None = None) -> Dashboard:
    """Explore leave-one-subject-out densities, with a slider for each bandwidth and weight.

    "Align observers" shows the same after `align_observers`, beside the recorded scores.

    Parameters
    ----------
    study
        The study to start with; by default the demo. Every dashboard also opens the catalogue's
        datasets and your own files.

    Returns
    -------
    A widget, which a notebook shows when it ends a cell. Its ``result`` is the study's fit once Fit
    has been pressed, and until then the image's fit under the sliders. Its ``figure()``,
    ``table()`` and ``code()`` give what its buttons export, and ``set`` moves its controls.

    Examples
    --------
    >>> board = wb.dashboards.loso(wb.simulate_study(3, 5, size=(160, 120)))
    >>> board.set(bandwidth=12)
    >>> board.result["bandwidth"].values.round().tolist()
    [12.0]
    """
    workspace = new_workspace()
    if study is not None:
        _add_study(workspace, study)
    return _board("densities", workspace)


def ioc(*studies: xr.Dataset) -> Dashboard:
    """Compare estimators of inter-observer consistency, and see the images behind a gain.

    "Also aligned" adds each variant after `align_observers`, as a ceiling for corrected data.

    Parameters
    ----------
    studies
        Any number of studies, offered beside the catalogue's datasets. Without one, it starts on
        the demo.

    Returns
    -------
    A widget, as from `loso`. Its ``result`` holds the means with their intervals.

    Examples
    --------
    >>> board = wb.dashboards.ioc(wb.simulate_study(4, 5, size=(160, 120)))
    >>> board.result["variant"].values.tolist()
    ['baseline', 'paper, tuned', 'paper, nested', 'default']
    """
    workspace = new_workspace()
    names = [
        _add_study(workspace, study, f"study_{number}" if len(studies) > 1 else "study").name
        for number, study in enumerate(studies, start=1)
    ]
    return _board("consistency", workspace, datasets=names)


def video(fit: xr.Dataset) -> Dashboard:
    """Play the densities of a video's frames, above its consistency over time.

    Parameters
    ----------
    fit
        A fit of frames, such as ``wb.fit(wb.load_dataset("hevc-video"))``.

    Returns
    -------
    A widget, as from `loso`. Its ``result`` is the chosen clip's part of the fit.

    Examples
    --------
    >>> frames = wb.split_frames(wb.simulate_study(2, 5, size=(160, 120)), fps=4)
    >>> wb.dashboards.video(wb.fit(frames)).settings["video"]
    'simulated-01'
    """
    workspace = new_workspace()
    add_given(workspace, "study", "fit", checked(fit, "frames"))
    return _board("video", workspace)


def models(study: xr.Dataset, maps: Maps, *, ceiling: xr.Dataset | None = None) -> Dashboard:
    """Rank saliency models against the ceiling, and see the images on which each loses most.

    Parameters
    ----------
    study
        From `read_fixations` or `load_dataset`.
    maps
        One or more models' maps from `predict` or `read_maps`, or a mapping from names to maps. A
        tick ranks a built-in model beside them.
    ceiling
        A fit of the study; by default ``fit(study)``.

    Returns
    -------
    A widget, as from `loso`. Its ``result`` is that of `score`.

    Examples
    --------
    >>> study = wb.simulate_study(4, 5, size=(160, 120))
    >>> board = wb.dashboards.models(study, {"truth": wb.true_densities(study)})
    >>> board.set(models=["truth", "center_bias"])
    >>> board.settings["model"]
    'truth'
    """
    workspace = new_workspace()
    item = _add_study(workspace, study)
    add_given_maps(workspace, maps, item)
    if ceiling is not None:
        add_given(workspace, "fit", "ceiling", ceiling, item.name, "the notebook's fit")
    return _board("models", workspace, only_own_maps=True)


def posner(study: xr.Dataset, trials: xr.Dataset, maps: xr.DataArray) -> Dashboard:
    """Read a Posner experiment's verdict, and see what leaving out trials and people does to it.

    Participants who err on over half their catch trials, anticipate over a fifth of the probes or
    lose over half their trials are left out, until a tick is removed. The power is for further
    observers who get trials like these.

    Parameters
    ----------
    study
        The images that were shown.
    trials
        From `posner.read_trials` or `posner.simulate`. Pass those ``rt_range=None``, so that the
        dashboard's slider has every trial to choose from.
    maps
        The models' maps from `predict`, or their `posner.cell_scores`.

    Returns
    -------
    A widget, as from `loso`. Its ``result`` is that of `posner.validate` for the trials kept.

    Examples
    --------
    >>> study = wb.simulate_study(12, size=(160, 120))
    >>> maps = wb.posner.cell_scores(wb.predict(study, ["spectral_residual"]))
    >>> trials = wb.posner.simulate(wb.posner.design(study, repeats=4), maps[0], rt_range=None)
    >>> wb.dashboards.posner(study, trials, maps).result["model"].values.tolist()
    ['spectral_residual']
    """
    workspace = new_workspace()
    item = add_given(workspace, "study", "study", checked(study, "pictures"))
    trials = checked(trials, "trials")
    name = f"the notebook's {'simulated ' if trials.attrs.get('simulated') else ''}trials"
    add_given(workspace, "trials", "trials", trials, item.name, name)
    add_given_maps(workspace, maps, item)
    return _board("posner", workspace, only_own_maps=True)


def detection(gaze: xr.Dataset) -> Dashboard:
    """Try detectors and thresholds on gaze. Drag the trace to pan, however long the recording is.

    Parameters
    ----------
    gaze
        From `read_gaze` or `simulate_gaze`.

    Returns
    -------
    A widget, as from `loso`. Its ``result`` is that of `detect_fixations` for every trial.

    Examples
    --------
    >>> gaze = wb.simulate_gaze()
    >>> board = wb.dashboards.detection(gaze)
    >>> board.set(method="ivt", threshold=30)
    >>> board.result.equals(wb.detect_fixations(gaze, method="ivt"))
    True
    """
    workspace = new_workspace()
    add_given(workspace, "gaze", "gaze", checked(gaze, "gaze"))
    return _board("detection", workspace)


def experiment(
    study: xr.Dataset | None = None, areas: Any = None, *, follow: Mapping[str, str] | None = None
) -> Dashboard:
    """Draw areas of interest, and see how groups or conditions differ in them, in time and in place.

    Parameters
    ----------
    study
        A study whose trials have the variables to compare. Without one, it starts on a simulated
        lab's experiment.
    areas, follow
        Areas to start with, as in `areas_of_interest`.

    Returns
    -------
    A widget, as from `loso`. Its ``result`` has the measures by trial, and its ``results`` also hold
    the ``areas``, ``means``, ``tests``, ``curves``, ``periods`` and ``map`` on show.

    Examples
    --------
    >>> study = wb.simulate_study(2, 6, size=(200, 150))
    >>> len(wb.dashboards.experiment(study, {"left": (0, 0, 100, 150)}).table())
    12
    """
    workspace = new_workspace()
    name = LAB if study is None else _add_study(workspace, study).name
    if areas is not None:
        wb.read_areas(areas)  # for its errors
        step = workspace.steps.quick("areas", wb.read_areas, given("areas", areas))
        workspace.put(Item("areas", "the notebook's areas", step, name))
    return _board("experiment", workspace, follow={name: follow})


def semantic(objects: xr.Dataset, study: xr.Dataset | None = None) -> Dashboard:
    """Browse rated objects, the scene and its descriptions without each, and GBVS beside them.

    Parameters
    ----------
    objects
        Rated objects with masks and descriptions, from `semantic.saliency`, `semantic.simulate` or
        ``load_dataset("scene-understanding")``.
    study
        Fixations to draw, on the images that it shares with the objects.

    Returns
    -------
    A widget, as from `loso`. Its ``result`` holds the objects of the image on show.

    Examples
    --------
    >>> objects = wb.semantic.simulate(wb.simulate_study(2, size=(160, 120)))
    >>> wb.dashboards.semantic(objects).settings["image"]
    'simulated-01'
    """
    workspace = new_workspace()
    add_given(workspace, "objects", "objects", checked(objects, "objects"))
    if study is not None:
        _add_study(workspace, study)
    return _board("semantic", workspace)


def following(samples: xr.Dataset, model: Any = None) -> Dashboard:
    """Turn a head, and see its direction field and a model's heatmap follow.

    Parameters
    ----------
    samples
        From `following.read_annotations`, `following.heads` or `following.simulate`.
    model
        From `following.train`, `following.load_model` or `following.GazeLLE`. Without one, only the
        field is shown.

    Returns
    -------
    A widget, as from `loso`. Its ``result`` is the heatmap or, without a model, the field.

    Examples
    --------
    >>> board = wb.dashboards.following(wb.following.simulate(3))
    >>> board.set(angle=90)
    >>> board.table()["direction_y"].unique().tolist()
    [1.0]
    """
    workspace = new_workspace()
    add_given(workspace, "samples", "samples", checked(samples, "samples"))
    name = "" if model is None else add_given(workspace, "follower", "model", model).name
    return _board("following", workspace, follower=name)


def gallery() -> Dashboard:
    """All the dashboards over one workspace: what one page opens or makes, the others offer.

    Returns
    -------
    A widget with a tab for each page, as from `loso`. It is what ``workbench serve`` shows.

    Examples
    --------
    >>> wb.dashboards.gallery().settings["data"]
    'demo'
    """
    wb.plots.enable()
    return Dashboard(State(PAGES, new_workspace()))


def _add_study(workspace: Workspace, study: xr.Dataset, variable: str = "study") -> Item:
    return add_given(workspace, "study", variable, checked(study, "study"))


def _board(page: str, workspace: Workspace, **presets: Any) -> Dashboard:
    pages = {key: PAGES[key] for key in (page, choices.FORM, browsing.BROWSER)}
    return Dashboard(State(pages, workspace, presets))
