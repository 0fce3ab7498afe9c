"""Turn the catalogue's published files into studies."""

from functools import partial

import xarray as xr

from workbench import schema
from workbench.io.datasets import catalogue
from workbench.io.datasets.published import READERS
from workbench.io.datasets.scene_understanding import load_scene_understanding
from workbench.io.study import build_study
from workbench.io.video import split_frames
from workbench.runtime import progress
from workbench.simulation.observers import simulate_study


def load_dataset(name: str, *, forced_start: str | None = None) -> xr.Dataset:
    """Load a study from the catalogue, downloading its fixations on first use.

    Parameters
    ----------
    name
        One of `list_datasets()`. ``"demo"`` is simulated, and needs no download.
    forced_start
        As in `read_fixations`. The default follows the dataset's procedure.

    Notes
    -----
    A picture is downloaded only when something needs its pixels.
    """
    schema.check_choice("The dataset", name, catalogue.entries())
    entry = catalogue.entries()[name]
    credit = {"dataset": name, "citation": entry["citation"], "licence": entry["licence"]}
    if name == "demo":
        return simulate_study().assign_attrs(credit)

    if name == "scene-understanding":
        return load_scene_understanding(name).assign_attrs(credit)

    source = entry.get("part_of", name)
    files = entry.get("files") or [
        f for f in catalogue.checksums(source) if f.startswith(entry["folder"])
    ]
    with progress.reporting():
        paths = progress.in_steps(
            partial(catalogue.fetch, source), dict(zip(files, files, strict=True))
        )
    rows = READERS[entry["reader"]](*paths)
    rows[["x", "y"]] -= entry.get("first_pixel", 0)
    per_image = [column for column in ("width", "height", "fps", "frames") if column in rows]
    images = (
        rows.groupby("image")[per_image].first().loc[schema.natural_order(rows["image"].unique())]
    )
    if "size" in entry:
        images[["width", "height"]] = entry["size"]
    images["px_per_degree"] = entry.get("px_per_degree")
    if "stimuli" in entry:
        files = entry["stimuli"] + images.index + entry.get("suffix", "")
        images["stimulus"] = [catalogue.location(source, file) for file in files]
    rule = forced_start or entry["forced_start"]
    study = build_study(rows.drop(columns=per_image), images, rule, **credit)
    return split_frames(study) if "fps" in images else study
