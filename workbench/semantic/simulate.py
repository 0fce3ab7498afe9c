"""Drawn scenes with simulated describers, to teach the method without its models."""

import zlib
from collections.abc import Sequence

import numpy as np
import pandas as pd
import xarray as xr

from workbench import schema
from workbench.io.objects import OBJECT_DIMS, padded_text
from workbench.semantic.describe import describe
from workbench.semantic.objects import original_pictures
from workbench.semantic.rate import rate
from workbench.semantic.read_masks import read_masks
from workbench.simulation import scenes

# What a describer says of each thing, and the chance that they do.
_PHRASES = {
    "person": ("somebody takes a walk", 0.95),
    "sign": ("a sign shows directions", 0.6),
    "balloon": ("a balloon floats past", 0.7),
    "house": ("a cottage stands nearby", 0.5),
    "tree": ("a tree grows", 0.2),
    "cloud": ("clouds drift", 0.05),
}
_PEOPLE = 5
_WORD_BINS = 512


def simulate(study: xr.Dataset, *, seed: int = 0) -> xr.Dataset:
    """The result of `saliency` for a simulated study, with no model needed.

    Objects are removed by drawing the scene without them. Five simulated people mention each thing
    with a fixed chance, and sentences are compared by their words.

    Parameters
    ----------
    study
        From `simulate_study`, or the demo dataset.
    seed
        Another seed gives other people.

    Returns
    -------
    ``importance`` over (image, object), with the masks, edited pictures and descriptions.

    Examples
    --------
    >>> objects = wb.semantic.simulate(wb.simulate_study(1, size=(160, 120)))
    >>> objects["description"][0, 0].item()
    'Outdoors, a balloon floats past and somebody takes a walk.'
    >>> wb.to_table(objects)[["object", "importance"]].round(2)
          object  importance
    0  balloon 1        0.18
    1    cloud 2        0.19
    2   person 3        0.12
    3   person 4        0.12
    4   person 5        0.26
    """
    study = schema.require(study, ("stimulus",), "a simulated study")
    if not all(location.startswith(scenes.SCHEME) for location in study["stimulus"].values):
        raise ValueError(
            "Only drawn scenes can be simulated. Pass simulate_study(), or use saliency."
        )
    random = np.random.default_rng(seed)
    masks = {}
    edited = []
    rows = []
    for label, picture in zip(study.indexes["image"], original_pictures(study), strict=True):
        scene = scenes.scene_at(picture.location)
        things = {f"{thing.kind} {n + 1}": thing for n, thing in enumerate(scene.things)}
        masks[label] = {
            name: scenes.outline(thing, picture.width, picture.height)
            for name, thing in things.items()
        }
        edited.append([f"{picture.location}{scenes.WITHOUT}{n}" for n in range(len(things))])
        for removed in ("", *things):
            visible = {thing.kind for name, thing in things.items() if name != removed}
            rows += [(label, removed, _sentence(visible, random)) for _ in range(_PEOPLE)]

    objects = read_masks(study, masks)
    objects["edited"] = OBJECT_DIMS, padded_text(edited, (objects.sizes["object"],))
    descriptions = pd.DataFrame(rows, columns=["image", "object", "description"])
    return rate(describe(objects, descriptions=descriptions), embedder=count_words)


def _sentence(kinds: set[str], random: np.random.Generator) -> str:
    """What one simulated person says of a scene with these kinds of thing."""
    mentioned = []
    for kind in sorted(kinds):
        phrase, chance = _PHRASES[kind]
        if random.random() < chance:
            mentioned.append(phrase)
    return f"Outdoors, {' and '.join(mentioned) or 'nothing happens'}."


def count_words(texts: Sequence[str]) -> np.ndarray:
    """An embedder that counts words. They are hashed into bins, so it needs no vocabulary."""
    counts = np.zeros((len(texts), _WORD_BINS))
    for row, text in enumerate(texts):
        for word in text.lower().split():
            counts[row, zlib.crc32(word.strip(".,").encode()) % _WORD_BINS] += 1
    return counts
