"""Gaze following: where is the person in the picture looking? Positions are in the unit square."""

from workbench.following.annotations import heads, read_annotations, simulate
from workbench.following.error_curve import error_curve
from workbench.following.evaluation import baseline, score
from workbench.following.fields import direction_fields
from workbench.following.model import load_model
from workbench.following.prediction import GazeLLE, predict, to_maps, train

__all__ = [
    "GazeLLE",
    "baseline",
    "direction_fields",
    "error_curve",
    "heads",
    "load_model",
    "predict",
    "read_annotations",
    "score",
    "simulate",
    "to_maps",
    "train",
]
