"""Interactive views for notebooks and Voila. They wire widgets to the public functions."""

from workbench.dashboards.gallery import gallery
from workbench.dashboards.pages.detection import detection
from workbench.dashboards.pages.experiment import experiment
from workbench.dashboards.pages.following import following
from workbench.dashboards.pages.ioc import ioc
from workbench.dashboards.pages.loso import loso
from workbench.dashboards.pages.models import models
from workbench.dashboards.pages.posner import posner
from workbench.dashboards.pages.semantic import semantic
from workbench.dashboards.pages.video import video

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
