"""Drawn scenes with simulated describers, to teach the method without its models."""

import zlib
from collections.abc import Sequence

import numpy as np
import pandas as pd
import xarray as xr

from workbench import schema
from workbench.io.objects import OBJECT_DIMS, padded_text
from workbench.semantic.describe import describe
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


def simulate(study: xr.Dataset, *, seed: int = 0) -> xr.Dataset:
    """The result of `saliency` for a simulated study, with no model needed.

    Objects are removed by drawing the scene without them. Five simulated people mention each thing
    with a fixed chance, and sentences are compared by their words. Another seed gives other people.
    """
    study, random = (
        schema.require(study, ("stimulus",), "a simulated study"),
        np.random.default_rng(seed),
    )
    if not all(place.startswith(scenes.SCHEME) for place in study["stimulus"].values):
        raise ValueError(
            "Only drawn scenes can be simulated. Pass simulate_study(), or use saliency."
        )
    masks, edited, said = {}, [], []
    for label, place, size in zip(
        study.indexes["image"], study["stimulus"].values, schema.image_sizes(study), strict=True
    ):
        scene = scenes.scene_at(place)
        names = [f"{thing.kind} {n + 1}" for n, thing in enumerate(scene.things)]
        edited.append([f"{place}{scenes.WITHOUT}{n}" for n in range(len(names))])
        masks[label] = {
            name: scenes.outline(thing, *size)
            for name, thing in zip(names, scene.things, strict=True)
        }
        for removed in ("", *names):
            kinds = sorted(
                {
                    thing.kind
                    for name, thing in zip(names, scene.things, strict=True)
                    if name != removed
                }
            )
            for _ in range(5):
                noticed = [
                    _PHRASES[kind][0] for kind in kinds if random.random() < _PHRASES[kind][1]
                ]
                said.append(
                    (label, removed, f"Outdoors, {' and '.join(noticed) or 'nothing happens'}.")
                )
    objects = read_masks(study, masks)
    objects["edited"] = OBJECT_DIMS, padded_text(edited, (objects.sizes["object"],))
    described = describe(
        objects, descriptions=pd.DataFrame(said, columns=["image", "object", "description"])
    )
    return rate(described, embedder=count_words)


def count_words(texts: Sequence[str]) -> np.ndarray:
    """An embedder that knows only which words occur."""
    words = (
        [zlib.crc32(word.strip(".,").encode()) % 512 for word in text.lower().split()]
        for text in texts
    )
    return np.array([np.bincount(own, minlength=512) for own in words], float)
