"""Interactive views for notebooks and Voila. They wire widgets to the public functions."""

from workbench.dashboards.boards import (
    detection,
    experiment,
    following,
    gallery,
    ioc,
    loso,
    models,
    posner,
    semantic,
    video,
)

__all__ = [
    "detection",
    "experiment",
    "following",
    "gallery",
    "ioc",
    "loso",
    "models",
    "posner",
    "semantic",
    "video",
]
