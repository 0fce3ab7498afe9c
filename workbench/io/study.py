"""Make a study from a clean table. Every reader ends here, so one set of rules drops fixations."""

import warnings
from typing import Any

import numpy as np
import pandas as pd
import xarray as xr

from workbench import schema
from workbench.io.forced_starts import _forced_starts

MAX_SLOTS = 200_000_000
DROP_REASONS = {
    "dropped_missing": "without a position",
    "dropped_off_image": "off the image",
    "dropped_forced_start": "at a forced start",
}


def _ranks(labels: pd.Series) -> np.ndarray:
    codes, distinct = pd.factorize(labels)
    return pd.Index(schema.natural_order(map(str, distinct))).get_indexer(distinct.astype(str))[
        codes
    ]


def check_pair(name: str, value: object) -> np.ndarray:
    """A width and a height."""
    pair = np.asarray(value)
    if pair.shape != (2,) or pair.dtype.kind not in "iuf" or (pair <= 0).any():
        raise ValueError(f"{name} must be (width, height) in pixels, as (800, 600), not {value!r}.")
    return pair


def describe_images(images: pd.DataFrame) -> xr.Dataset:
    """A study without fixations, from a table of widths and heights indexed by image label."""
    sizes = images[["width", "height"]].to_numpy(float)
    if (wrong := ~((sizes >= 1) & (sizes <= schema.MAX_SIDE) & (sizes % 1 == 0)).all(axis=1)).any():
        width, height = sizes[wrong][0]
        raise ValueError(
            f"The image {images.index[wrong][0]!r} has the size {width:g}x{height:g}. Width and "
            f"height must be whole numbers of pixels from 1 to {schema.MAX_SIDE}."
        )
    images = images.astype({"width": int, "height": int})
    for name, default in {"px_per_degree": np.nan, "stimulus": ""}.items():
        images[name] = images.get(name, default)
    scale = images["px_per_degree"] = images["px_per_degree"].astype(float)
    if (wrong := (scale <= 0) | np.isinf(scale)).any():
        raise ValueError(f"px_per_degree must be a positive number, not {scale[wrong].iloc[0]:g}.")
    coords = {name: ("image", images[name].to_numpy()) for name in images}
    return xr.Dataset(coords={"image": pd.Index(images.index, dtype=object, name="image")} | coords)


def build_study(
    rows: pd.DataFrame, images: pd.DataFrame, forced_start: str = "detect", **attrs: Any
) -> xr.Dataset:
    """Pad the fixations in `rows` over `images`, leaving out and counting the unusable ones."""
    schema.check_choice("forced_start", forced_start, ("detect", "keep", "drop"))
    described = describe_images(images)
    rows = _in_viewing_order(rows.assign(image=images.index.get_indexer(rows["image"])))
    image = rows.pop("image").to_numpy()
    is_first = rows.pop("is_first").to_numpy()
    position, size = rows[["x", "y"]].to_numpy(float), schema.image_sizes(described)[image]

    missing = ~np.isfinite(position).all(axis=1)
    usable = ((position >= 0) & (position < size)).all(axis=1)
    # Where the tracker recorded the pictures' places, people really looked elsewhere.
    if not (attrs.get("placed_by_file") and usable.any()):
        _check_frame(position[~missing], size[~missing], usable[~missing])
    forced = is_first & usable & (forced_start == "drop")
    if forced_start == "detect":
        degrees = (position - size / 2) / schema.px_per_degree(described)[image, None]
        forced[usable] = _forced_starts(degrees[usable], image[usable], is_first[usable])
    counts = [int(dropped.sum()) for dropped in (missing, ~usable & ~missing, forced)]

    kept = usable & ~forced
    if (slots := len(images) * np.bincount(image, minlength=1).max()) > MAX_SLOTS:
        raise ValueError(
            f"Images times the most fixations on one image comes to {slots:,}, over the limit of "
            f"{MAX_SLOTS:,}. Read the crowded images as a study of their own."
        )
    study = schema.from_rows(rows[kept], image[kept], described.coords)
    attrs.update(zip(DROP_REASONS, counts, strict=True))
    return schema.finish(study, **attrs)


def _in_viewing_order(rows: pd.DataFrame) -> pd.DataFrame:
    """Sort by image, subject, trial and time; fill in `trial` and `order`; add `is_first`."""
    rows = rows.reset_index(drop=True)
    clocks = [name for name in ("order", "onset") if name in rows and rows[name].notna().any()]
    subject = _ranks(rows["subject"])
    if "trial" not in rows:
        # A fixation number that comes again belongs to a further viewing.
        keys = [rows["image"], subject, rows["order"]] if "order" in clocks else None
        rows["trial"] = rows.groupby(keys).cumcount().fillna(0) + 1.0 if keys else 1.0
    trial = rows["trial"].fillna(-1) if rows["trial"].dtype.kind in "fiu" else _ranks(rows["trial"])
    viewing = np.stack([np.asarray(trial, float), subject, rows["image"]])
    order = np.lexsort([*(rows[name] for name in reversed(clocks)), *viewing])
    rows, viewing = rows.iloc[order], viewing[:, order]

    is_first = np.diff(viewing, prepend=np.nan).any(axis=0)
    if "order" in clocks:  # a trial whose first fixation was removed has no first
        is_first &= rows["order"].to_numpy() <= (0 if (rows["order"] == 0).any() else 1)
    else:
        index = np.arange(len(rows))
        rows = rows.assign(order=index - np.maximum.accumulate(index * is_first) + 1.0)
    usual = ["x", "y", "subject", "trial", "order", "onset", "duration"]
    return rows.reindex(columns=list(dict.fromkeys([*usual, *rows]))).assign(is_first=is_first)


def _check_frame(position: np.ndarray, size: np.ndarray, on_image: np.ndarray) -> None:
    """Refuse coordinates that are plainly not pixels of these images."""
    if not len(position):
        raise ValueError("The table holds no fixation with a position. Check its x and y columns.")
    (left, top), (right, bottom) = np.percentile(position, [1, 99], axis=0, method="nearest")
    found = f"x runs from {left:.4g} to {right:.4g} and y from {top:.4g} to {bottom:.4g}"
    width, height = size[0]
    if ((np.abs(position) <= 1.5).all(axis=1) & (size.min(axis=1) > 8)).mean() > 0.9:
        raise ValueError(
            f"The coordinates look like fractions, not pixels: {found}. Pass units='fraction'."
        )
    if on_image.mean() < 0.5:
        raise ValueError(
            f"{1 - on_image.mean():.0%} of the fixations are off the image: {found}, but the image "
            f"is {width}x{height}. Check the size (width first) and the units. Pass screen=(width, "
            "height) if they are screen coordinates, or origin='center' if (0, 0) is the centre."
        )


def dropped_summary(study: xr.Dataset) -> str:
    """A sentence on the fixations that reading left out, or "" if it kept them all."""
    reasons = DROP_REASONS | {"dropped_without_picture": "while no picture was shown"}
    counts = {reason: study.attrs.get(key, 0) for key, reason in reasons.items()}
    parts = [f"{count:,} {reason}" for reason, count in counts.items() if count]
    return f"Fixations left out: {', '.join(parts)}." if parts else ""


def warn_of_dropped(study: xr.Dataset) -> xr.Dataset:
    """Tell the caller of a reader what was left out."""
    if summary := dropped_summary(study):
        warnings.warn(summary, stacklevel=3)
    return study
