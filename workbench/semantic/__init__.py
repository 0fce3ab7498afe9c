"""Semantic saliency: how much removing an object changes what a scene is about (AUTO-SUM)."""

from workbench.semantic.agreement import agreement
from workbench.semantic.baselines import from_maps, mask_area
from workbench.semantic.compare import compare
from workbench.semantic.describe import describe
from workbench.semantic.find_objects import find_objects
from workbench.semantic.fixation_time import fixation_time
from workbench.semantic.models.describer import Describer
from workbench.semantic.models.embedder import Embedder
from workbench.semantic.models.endpoint import Endpoint
from workbench.semantic.models.inpainter import Inpainter
from workbench.semantic.models.segmenter import Segmenter
from workbench.semantic.rate import rate
from workbench.semantic.read_masks import read_masks
from workbench.semantic.remove_objects import remove_objects
from workbench.semantic.saliency import saliency
from workbench.semantic.simulate import simulate
from workbench.semantic.to_maps import to_maps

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
