"""People's descriptions of OSIE's images, with and without each object."""

import ast
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import xarray as xr

from workbench import schema
from workbench.io.datasets import catalogue
from workbench.io.masks import read_mask
from workbench.io.objects import OBJECT_DIMS, as_objects, with_descriptions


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
