"""The one form that opens a user's files, for every page."""

from workbench.dashboards.pages.opening.page import PAGE

__all__ = ["PAGE"]
