"""The experiment page: areas of interest, their measures, their time course and a map."""

from workbench.dashboards.pages.experiment.page import PAGE

__all__ = ["PAGE"]
