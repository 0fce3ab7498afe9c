"""The stage `describe`."""

from collections.abc import Callable
from typing import Any

import xarray as xr

from workbench.io.objects import with_descriptions
from workbench.io.tables import loading
from workbench.runtime import progress
from workbench.semantic.cache import _ask
from workbench.semantic.models.describer import Describer
from workbench.semantic.objects import _originals, _own_names, require_objects


def describe(
    objects: xr.Dataset,
    *,
    describer: Callable | None = None,
    count: int = 5,
    descriptions: Any = None,
) -> xr.Dataset:
    """Stage 5: add `count` of each scene's ``description``, and each ``description_without`` an object.

    `descriptions` is a table of your own, such as people's, with the columns image, object and
    description. The object is empty for the whole scene.
    """
    objects = require_objects(objects, *["edited"] * (descriptions is None))
    names = _own_names(objects)
    if descriptions is not None:
        rows = loading.named_columns(descriptions, ("image", "object", "description")).apply(
            loading.as_labels
        )
        texts = (
            rows[rows["description"] != ""].groupby(["image", "object"])["description"].agg(list)
        )
        wanted = [
            (label, name)
            for label, own in zip(objects.indexes["image"], names, strict=True)
            for name in ("", *own)
        ]
        if missing := [key for key in wanted if key not in texts.index]:
            raise ValueError(
                f"There is no description of {missing[0][0]!r} without "
                f"{missing[0][1] or 'any change'!r}. Add one."
            )
        answers = iter(texts[wanted])
    else:
        scenes = zip(_originals(objects), objects["edited"].values, strict=True)
        pictures = [
            (place, *whole[1:]) for whole, own in scenes for place in (whole[0], *filter(None, own))
        ]
        with progress.reporting():
            answers = iter(
                _ask(
                    describer or Describer(),
                    pictures,
                    SCENE_PROMPT,
                    count,
                    "Describing",
                )
            )
    grouped = [[next(answers) for _ in range(1 + len(own))] for own in names]
    return with_descriptions(objects, [own[0] for own in grouped], [own[1:] for own in grouped])


SCENE_PROMPT = "Describe in one short sentence what may be happening in this scene."
