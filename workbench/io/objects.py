"""Objects in images: a Dataset over (image, object), padded, with a lazy mask for each."""

import ast
from collections.abc import Callable, Mapping, Sequence
from functools import partial
from pathlib import Path
from typing import Any

import dask
import dask.array as da
import numpy as np
import pandas as pd
import xarray as xr

from workbench import schema
from workbench.io.datasets import catalogue
from workbench.io.masks import read_mask

OBJECT_DIMS = ("image", "object")


def as_objects(
    study: xr.Dataset, masks: Sequence[Mapping[str, Callable[[], np.ndarray]]]
) -> xr.Dataset:
    """From each image's object names, with a call that returns that object's mask."""
    shape = max(1, *map(len, masks)), *schema.map_shape(study)
    images = zip(masks, study.indexes["image"], schema.image_sizes(study), strict=True)
    calls = (dask.delayed(partial(_stack, *image, shape), traverse=False)() for image in images)
    variables = {
        "name": (OBJECT_DIMS, padded_text([list(own) for own in masks], shape[:1])),
        "mask": (
            (*OBJECT_DIMS, "y", "x"),
            da.stack([da.from_delayed(call, shape, bool) for call in calls]),
        ),
    }
    objects = xr.Dataset(
        variables, schema.image_coords(study) | schema.pixel_coords(shape[2], shape[1])
    )
    return schema.finish(objects, chunked=False, **schema.provenance(study))


def _stack(masks: Mapping[str, Callable], label: str, size: np.ndarray, shape: tuple) -> np.ndarray:
    stack = np.zeros(shape, bool)
    for layer, read in zip(stack, masks.values(), strict=False):
        layer[: size[1], : size[0]] = schema.fit_to_image(read(), label, size, "map") > 0.5
    return stack


def padded_text(rows: Sequence[Sequence[Any]], shape: tuple[int, ...]) -> np.ndarray:
    """Ragged, nested lists of text as an array in which each row has this shape."""
    result = np.full((len(rows), *shape), "", object)
    for target, row in zip(result, rows, strict=True):
        target[: len(row)] = padded_text(row, shape[1:]) if shape[1:] else row
    return result


def with_descriptions(
    objects: xr.Dataset, before: Sequence[Sequence[str]], after: Sequence[Sequence[Sequence[str]]]
) -> xr.Dataset:
    """Add each image's descriptions, and those of it without each of its objects."""
    most = max(len(texts) for texts in [*before, *(texts for own in after for texts in own)])
    return objects.drop_vars(["description", "description_without"], errors="ignore").assign(
        description=(("image", "sentence"), padded_text(before, (most,))),
        description_without=(
            (*OBJECT_DIMS, "sentence"),
            padded_text(after, (objects.sizes["object"], most)),
        ),
    )


def load_scene_understanding(name: str) -> xr.Dataset:
    """People's ratings of 1,306 objects in OSIE's images, with the published predictors."""
    human, gpt, gbvs = (
        pd.read_csv(catalogue.fetch(name, file), index_col="img_fn")
        for file in catalogue.entries()[name]["files"]
    )
    groups = dict(list(human.groupby(human.index.str[:4] + ".jpg")))
    osie = catalogue.entries()["osie"]
    described = {
        "width": osie["size"][0],
        "height": osie["size"][1],
        "px_per_degree": float(osie["px_per_degree"]),
    }
    images = pd.DataFrame(described, pd.Index(list(groups), dtype=object, name="image"))
    images["stimulus"] = [catalogue.location("osie", osie["stimuli"] + label) for label in groups]
    masks = [
        {Path(file).stem: partial(_fetch_mask, name, file) for file in own.index}
        for own in groups.values()
    ]
    objects = as_objects(images.to_xarray().set_coords(list(images)), masks)

    rows = pd.concat(groups.values())
    image, slot = np.nonzero(objects["name"].values != "")
    # Despite its name, the column lists similarities. The first five people are the reference.
    people = 1 - rows["semantic_distance"].str.strip("[]").str.split(",", expand=True).astype(float)
    predictors = {
        "other people": people.iloc[:, 5:].mean(axis=1),
        "GPT-5.4": 1 - gpt["mean_similarity_score"],
        "GBVS maximum": gbvs["max_gbvs"],
        "GBVS mean": gbvs["mean_gbvs"],
    }

    def padded(values: Any) -> np.ndarray:
        return schema.pad(
            np.asarray(values.loc[rows.index], float), image, slot, objects["name"].shape
        )

    objects = objects.assign(
        importance=(OBJECT_DIMS, padded(1 - rows["mean_similarity_score"])),
        person_importance=((*OBJECT_DIMS, "person"), padded(people.iloc[:, :5])),
        predicted=((*OBJECT_DIMS, "predictor"), padded(pd.DataFrame(predictors))),
    ).assign_coords(predictor=list(predictors))
    before = [ast.literal_eval(own["Original_Caption"].iloc[0])[:5] for own in groups.values()]
    after = [[ast.literal_eval(texts)[:5] for texts in own["Caption"]] for own in groups.values()]
    return with_descriptions(objects, before, after)


def _fetch_mask(name: str, file: str) -> np.ndarray:
    return read_mask(catalogue.fetch(name, f"masks/{file}"))
