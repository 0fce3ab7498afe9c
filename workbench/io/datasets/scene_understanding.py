"""People's descriptions of OSIE's images, with and without each object."""

import ast
from collections.abc import Callable
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
import xarray as xr

from workbench import schema
from workbench.io.datasets import catalogue
from workbench.io.masks import read_mask
from workbench.io.objects import OBJECT_DIMS, as_objects, with_descriptions

_REFERENCE_PEOPLE = (
    5  # the first so many of those who described each picture; the rest predict them
)


def load_scene_understanding(name: str) -> xr.Dataset:
    """People's ratings of 1,306 objects in OSIE's images, with the published predictors.

    An object's importance is 1 minus the similarity of the descriptions with and without it.
    """
    human, gpt, gbvs = (
        pd.read_csv(catalogue.fetch(name, file), index_col="img_fn")
        for file in catalogue.entries()[name]["files"]
    )
    # A row is an object. Its index is its mask's file, whose name starts with the image's number.
    by_image = dict(list(human.groupby(human.index.str[:4] + ".jpg")))
    masks = [_mask_readers(name, rows.index) for rows in by_image.values()]
    objects = as_objects(_osie_images(list(by_image)), masks)
    objects = _with_importances(objects, pd.concat(by_image.values()), gpt, gbvs)
    before = [_descriptions(rows["Original_Caption"].iloc[0]) for rows in by_image.values()]
    after = [list(map(_descriptions, rows["Caption"])) for rows in by_image.values()]
    return with_descriptions(objects, before, after)


def _osie_images(labels: list[str]) -> xr.Dataset:
    osie = catalogue.entries()["osie"]
    images = pd.DataFrame(index=pd.Index(labels, dtype=object, name="image"))
    images["width"], images["height"] = osie["size"]
    images["px_per_degree"] = float(osie["px_per_degree"])
    images["stimulus"] = [catalogue.location("osie", osie["stimuli"] + label) for label in labels]
    return images.to_xarray().set_coords(list(images))


def _with_importances(
    objects: xr.Dataset, human: pd.DataFrame, gpt: pd.DataFrame, gbvs: pd.DataFrame
) -> xr.Dataset:
    """Add people's ratings and the predictors. `human` is in the order of the objects."""
    # Despite its name, this column lists similarities, one a person.
    similarities = human["semantic_distance"].str.strip("[]").str.split(",", expand=True)
    by_person = 1 - similarities.astype(float)
    predictors = {
        "other people": by_person.iloc[:, _REFERENCE_PEOPLE:].mean(axis=1),
        "GPT-5.4": 1 - gpt["mean_similarity_score"],
        "GBVS maximum": gbvs["max_gbvs"],
        "GBVS mean": gbvs["mean_gbvs"],
    }
    image, slot = np.nonzero(objects["name"].values != "")

    def padded(values: pd.Series | pd.DataFrame) -> np.ndarray:
        in_order = values.loc[human.index].to_numpy(float)
        return schema.pad(in_order, image, slot, objects["name"].shape)

    return objects.assign(
        importance=(OBJECT_DIMS, padded(1 - human["mean_similarity_score"])),
        person_importance=((*OBJECT_DIMS, "person"), padded(by_person.iloc[:, :_REFERENCE_PEOPLE])),
        predicted=((*OBJECT_DIMS, "predictor"), padded(pd.DataFrame(predictors))),
    ).assign_coords(predictor=list(predictors))


def _descriptions(cell: str) -> list[str]:
    return ast.literal_eval(cell)[:_REFERENCE_PEOPLE]


def _mask_readers(name: str, files: pd.Index) -> dict[str, Callable[[], np.ndarray]]:
    return {Path(file).stem: partial(_fetch_mask, name, file) for file in files}


def _fetch_mask(name: str, file: str) -> np.ndarray:
    return read_mask(catalogue.fetch(name, f"masks/{file}"))
