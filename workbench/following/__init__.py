"""Gaze following: where is the person in the picture looking? Positions are in the unit square."""

from workbench.following.baseline import baseline
from workbench.following.direction_fields import direction_fields
from workbench.following.error_curve import error_curve
from workbench.following.gaze_lle import GazeLLE
from workbench.following.heads import heads
from workbench.following.model import load_model
from workbench.following.predict import predict
from workbench.following.read_annotations import read_annotations
from workbench.following.score import score
from workbench.following.simulate import simulate
from workbench.following.to_maps import to_maps
from workbench.following.train import train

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
