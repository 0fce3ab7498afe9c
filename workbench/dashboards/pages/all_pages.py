"""Every page, in the order of their tabs."""

from workbench.dashboards.pages import (
    browsing,
    choices,
    detection,
    experiment,
    following,
    ioc,
    loso,
    models,
    opening,
    posner,
    semantic,
    video,
    workspace,
)

PAGES = {
    "densities": loso.PAGE,
    "consistency": ioc.PAGE,
    "video": video.PAGE,
    "models": models.PAGE,
    "posner": posner.PAGE,
    "detection": detection.PAGE,
    "experiment": experiment.PAGE,
    "semantic": semantic.PAGE,
    "following": following.PAGE,
    "workspace": workspace.PAGE,
    choices.FORM: opening.PAGE,
    browsing.BROWSER: browsing.PAGE,
}
