"""Semantic saliency: how much removing an object changes what a scene is about (AUTO-SUM)."""

from workbench.semantic.endpoint import Endpoint
from workbench.semantic.evaluation import agreement, compare, fixation_time, from_maps, mask_area
from workbench.semantic.local import Describer, Embedder, Inpainter, Segmenter
from workbench.semantic.pipeline import (
    describe,
    find_objects,
    rate,
    read_masks,
    remove_objects,
    saliency,
    to_maps,
)
from workbench.semantic.simulated import simulate

__all__ = [
    "Describer",
    "Embedder",
    "Endpoint",
    "Inpainter",
    "Segmenter",
    "agreement",
    "compare",
    "describe",
    "find_objects",
    "fixation_time",
    "from_maps",
    "mask_area",
    "rate",
    "read_masks",
    "remove_objects",
    "saliency",
    "simulate",
    "to_maps",
]
