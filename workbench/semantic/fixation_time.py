"""Time on each predictor's top object."""

from collections.abc import Mapping

import numpy as np
import xarray as xr

from workbench import schema, stats
from workbench.experiments.areas_of_interest import areas_of_interest
from workbench.runtime import progress
from workbench.scoring.summarize import too_few
from workbench.semantic.objects import own_masks, require_objects


def fixation_time(study: xr.Dataset, predictors: Mapping[str, xr.Dataset]) -> xr.Dataset:
    """How long people fixate each predictor's top object: ``dwell_time`` over (predictor, image).

    ``mean``, ``low`` and ``high`` are over the images, and ``area_share`` shows how much of it is
    size.
    """
    rated = {name: require_objects(one, "mask", "importance") for name, one in predictors.items()}
    images = (
        next(iter(rated.values()))
        .indexes["image"]
        .intersection(schema.require_study(study).indexes["image"])
    )
    rated = {
        name: schema.for_images(one, study.sel(image=images), name) for name, one in rated.items()
    }

    def top_masks(n: int) -> dict[str, np.ndarray]:
        return {
            name: own_masks(one, n)[np.nanargmax(one["importance"].values[n])]
            for name, one in rated.items()
            if np.isfinite(one["importance"].values[n]).any()
        }

    def measure(first: int) -> xr.Dataset:
        some = images[first : first + 32]
        areas = areas_of_interest(
            study.sel(image=some), {label: top_masks(first + n) for n, label in enumerate(some)}
        )
        return areas[["dwell_time", "area_share"]].compute().mean("subject")

    parts = progress.in_steps(measure, {f"Image {n + 1}": n for n in range(0, len(images), 32)})
    result = (
        xr.concat(parts, "image", join="outer").rename(area="predictor").sel(predictor=list(rated))
    )
    result = result.merge(mean_time(result["dwell_time"]), compat="equals", join="exact")
    sampled = f"{schema.image_unit(result)}s"
    return schema.finish(result, **schema.provenance(study), sampled=sampled)


def mean_time(times: xr.DataArray) -> xr.Dataset:
    """The mean over the images of times over (image, predictor), with its interval."""
    estimate = stats.estimate_mean(times.transpose("image", ...).values, schema.clusters(times))
    low, high = stats.interval(estimate)
    unit = schema.image_unit(times)
    statistics = {"mean": estimate.value, "low": low, "high": high}
    coords = {
        "interval": f"95% interval of the mean, over {unit}s",
        "reason": ("predictor", too_few(estimate, unit)),
    }
    return xr.Dataset({name: ("predictor", values) for name, values in statistics.items()}, coords)
