"""Heads in a study's pictures."""

from collections.abc import Mapping, Sequence

import numpy as np
import xarray as xr

from workbench import schema
from workbench.following.samples import _samples
from workbench.io.pixels import select_image


def heads(study: xr.Dataset, eyes: Mapping[str, Sequence[Sequence[float]]]) -> xr.Dataset:
    """Samples for `predict` from a study's pictures, given ``{image: [(x, y), ...]}`` in pixels."""
    people = [(select_image(study, label), place) for label, own in eyes.items() for place in own]
    places = np.array([np.divide(place, schema.image_sizes(one)[0]) for one, place in people])
    if not len(places) or not ((places >= 0) & (places <= 1)).all():
        raise ValueError("Give at least one head, each as (x, y) in pixels inside its image.")
    labels, locations = ([one[name].item() for one, _ in people] for name in ("image", "stimulus"))
    return _samples(labels, locations, places, [[]] * len(people), **schema.provenance(study))
