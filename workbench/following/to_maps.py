"""Heatmaps as saliency maps."""

from functools import partial

import cv2
import xarray as xr

from workbench import schema


def to_maps(study: xr.Dataset, predicted: xr.Dataset) -> xr.DataArray:
    """Where the depicted people look, as a saliency model. An image without any gets a flat map."""
    study = schema.require(study, ("width", "height"), "a study")
    if not study.indexes["image"].isin(predicted["image"].values).any():
        raise ValueError(
            "No prediction belongs to an image of the study. Make them from "
            "following.heads(study, ...)."
        )
    shares = predicted["heatmap"] / predicted["heatmap"].sum(("row", "column"))
    makers = [
        partial(
            cv2.resize, shares.values[predicted["image"].values == label].sum(axis=0), size.tolist()
        )
        for label, size in zip(study.indexes["image"], schema.image_sizes(study), strict=True)
    ]
    name = "gaze following" + " (toy)" * predicted.attrs["toy"]
    return schema.maps_from(study, makers, "map", name).assign_attrs(
        trained_on=predicted.attrs["trained_on"]
    )
