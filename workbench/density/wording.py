"""Fits and calibration in the words of a methods section."""

from collections import Counter

import xarray as xr

from workbench import schema
from workbench.density.calibration import FOLDS
from workbench.density.compiled.binning import MANY_POINTS, nested_groups
from workbench.density.components import COMPONENTS
from workbench.density.options import Settings
from workbench.schema import history

CALIBRATION = (
    "Plain maps were turned into densities by a blur, a rising nonlinearity and a centre bias, "
    f"fitted in up to {FOLDS}-fold cross-validation over images."
)
_KERNELS = {"adaptive": "adaptive bandwidths", "fixed": "a fixed bandwidth"}
_BACKGROUNDS = {
    "uniform": "a uniform density",
    "center_bias": "a centre bias learnt from the other images",
    "model": "a saliency model",
}
_POOLINGS = {
    "hierarchical": "for each image and shrunk towards the dataset's",
    "per_image": "for each image alone",
    "global": "once for all images",
    "per_clip": "once for the frames of each clip",
}
_VALIDATIONS = {
    "nested": "nested leave-one-subject-out cross-validation (what the dataset shares was fitted once)",
    "loso": "leave-one-subject-out cross-validation, on which the parameters were also tuned",
    "lofo": "leave-one-fixation-out cross-validation, on which the parameters were also tuned",
}


def method(settings: Settings) -> str:
    """The estimator, its pinned values and its validation."""
    text = (
        "Each image's fixation density was a Gaussian kernel density estimate with "
        f"{_KERNELS[settings.kernel]}"
    )
    if backgrounds := [_BACKGROUNDS.get(name, name) for name in settings.components]:
        text += f", mixed with {history.listed(backgrounds)}"
    free = "Parameters"
    if pinned := [_pinned(name, value) for name, value in settings.hold.items()]:
        text += f", with {history.listed(pinned)}"
        free = "Any other parameters"
    return (
        f"{text}. {free} were fitted {_POOLINGS[settings.parameters]}, and fixations were scored "
        f"by {_VALIDATIONS[settings.validation]}."
    )


def _pinned(name: str, value: float | str) -> str:
    words = name.replace("_", " ").replace("center", "centre").replace("kde", "kernels'")
    if name in COMPONENTS:
        return f"the {words} weight held at {value:g}"
    return f"the {words} held at {value if isinstance(value, str) else f'{value:g} px'}"


def model_use(model: xr.DataArray, exponents: list[float], chosen: float) -> str:
    """Where the mixture's model comes from, and how it tilted the kernels."""
    text = history.led_by("For the saliency model", schema.origin_of(model))
    if schema.kind_of(model) == "map":
        text += f" {CALIBRATION}"
    if exponents == [0]:
        return f"{text} Kernels were not tilted by the model."
    how = "held" if len(exponents) == 1 else f"the best of {len(exponents)} on these data"
    return f"{text} Kernels were tilted by the model to the power {chosen:g} ({how})."


def coverage(held: schema.Contents, fit: xr.Dataset) -> str:
    """What was fitted, and which images have no score or an approximate one."""
    counts = fit.variables["n_fixations"].values
    reasons = fit.variables["reason"].values
    text = f"The fit used {held}."
    for reason, images in Counter(reasons[reasons != ""]).items():
        text += f" There is no score for {history.counted(images, 'image')} with {reason}."
    if crowded := int((counts > MANY_POINTS).sum()):
        text += (
            f" On {history.counted(crowded, 'image')} with over {MANY_POINTS:,} fixations, each "
            "participant's neighbouring fixations were merged."
        )
    subjects = fit.variables["n_subjects"].values
    grouped = int((nested_groups(subjects, counts) < subjects).sum())
    is_refitted = fit.attrs["parameters"] in ("hierarchical", "per_image")
    if grouped and is_refitted and fit.attrs["validation"] == "nested":
        text += (
            f" On {history.counted(grouped, 'image')}, parameters were refitted without several "
            "participants at a time."
        )
    return text


def method_of(result: xr.Dataset | xr.DataArray) -> str:
    """The `method` in the history of a fit, or of its scores."""
    steps = history.steps_of(schema.provenance(result))
    return next((text for name, text in steps if name == "fit"), "")
