"""The semantic dashboard: click an object to see the scene, and its descriptions, without it."""

from itertools import zip_longest
from typing import Any

import ipywidgets as widgets
import pandas as pd
import xarray as xr

import workbench as wb
from workbench.dashboards.pages.image_picker import ImagePicker
from workbench.dashboards.pages.inputs import checked
from workbench.dashboards.widgets.canvas import Canvas
from workbench.dashboards.widgets.dashboard import Dashboard
from workbench.dashboards.widgets.markup import CONTROL, html_table, row
from workbench.plots import theme

_PICTURE_WIDTH = 260


def semantic(objects: xr.Dataset, study: xr.Dataset | None = None) -> Dashboard:
    """Browse rated objects, the scene and its descriptions without each, and GBVS beside them.

    Parameters
    ----------
    objects
        Rated objects with masks and descriptions, from `semantic.saliency`, `semantic.simulate` or
        ``load_dataset("scene-understanding")``.
    study
        Fixations to draw, on the images that it shares with the objects.

    Returns
    -------
    A widget, as from `loso`. It starts on each image's most important object.

    Examples
    --------
    >>> objects = wb.semantic.simulate(wb.simulate_study(2, size=(160, 120)))
    >>> wb.dashboards.semantic(objects).image.value
    'simulated-01'
    """
    names = ("name", "mask", "importance", "description")
    rated = checked(objects, "image", names, "rated objects from semantic.saliency")
    return SemanticDashboard(rated, study)


class SemanticDashboard(Dashboard):
    """One image and one of its objects at a time."""

    def __init__(self, objects: xr.Dataset, study: xr.Dataset | None) -> None:
        super().__init__("semantic")
        self._objects = objects
        self._study = study
        self.image = ImagePicker(self, self._choose_image)
        self.object = widgets.Dropdown(description="Object", **CONTROL)
        self.scene = self.new_canvas(on_tap=self._tap)
        self.edited = Canvas()
        self.saliency = Canvas()
        self.texts = widgets.HTML(layout={"max_width": "980px"})
        self.watch([self.object], self._draw_object)
        pictures = row(self.scene, self.edited, self.saliency)
        self.arrange(row(self.image, self.object), pictures, self.texts)
        self.guard(self._start)()

    def _start(self) -> None:
        has_objects = (self._objects["name"] != "").any("object").values
        self.image.offer(self._objects.indexes["image"][has_objects])
        self._choose_image()

    def _choose_image(self) -> None:
        one = self._objects.sel(image=[self.image.value]).compute()
        self._one = one if "edited" in one else wb.semantic.remove_objects(one)
        is_object = one["name"].values[0] != ""  # the rest is padding
        self._own_objects = one.isel(image=0, object=is_object)
        self.object.options = self._own_objects["name"].values.tolist()
        self.object.index = int(self._own_objects["importance"].fillna(0).values.argmax())
        self._draw_saliency(one)
        self._draw_object()

    def _draw_saliency(self, one: xr.Dataset) -> None:
        if self._study is not None and self.image.value in self._study.indexes["image"]:
            study = self._study
        else:
            study = one.drop_dims(["y", "x"])  # the picture alone
        figure = wb.plots.density(
            study,
            wb.predict(one, "gbvs"),
            self.image.value,
            style="heatmap",
            title="GBVS and fixations" if "x" in study else "GBVS",
            width=_PICTURE_WIDTH,
            axes=False,
        )
        self.saliency.show(figure)

    def _tap(self, x: float, y: float) -> None:
        """Choose the smallest object under the pointer."""
        masks = self._own_objects["mask"]
        is_hit = masks.sel(x=x, y=y, method="nearest")
        if is_hit.any():
            areas = masks.sum(["y", "x"])
            self.object.index = int(areas.where(is_hit).argmin("object"))
            self._draw_object()

    def _draw_object(self) -> None:
        name = self.object.value
        chosen = self._own_objects.isel(object=self.object.index)
        self.scene.show(wb.plots.importance(self._one, highlight=name, width=_PICTURE_WIDTH))
        self.edited.show(wb.plots.without(self._one, self.image.value, name, width=_PICTURE_WIDTH))

        with_it = [text for text in chosen["description"].values if text]
        without_it = [text for text in chosen["description_without"].values if text]
        rows = zip_longest(with_it, without_it, fillvalue="")
        self.texts.value = html_table(["With it", "Without it"], rows, words=True)

        importance = float(chosen["importance"])
        caption = f"{theme.titled(chosen, name)}: importance {importance:.3f}. Click an object."
        if "edited" not in self._objects:
            caption += " The picture is our inpainting; the describers saw another."
        self.say(caption)

    def figure(self) -> Any:
        return theme.side_by_side([self.scene.figure, self.edited.figure, self.saliency.figure], 3)

    def table(self) -> pd.DataFrame:
        return wb.to_table(self._objects).drop(columns="edited", errors="ignore")

    def code(self) -> list[str]:
        image = self.image.value
        name = self.object.value
        one = f"objects.sel(image=[{image!r}])"
        if "edited" not in self._objects:
            one = f"wb.semantic.remove_objects({one})"
        return [
            "# `objects` are the notebook's",
            f"one = {one}",
            f"wb.plots.importance(one, highlight={name!r}) + wb.plots.without(one, {image!r}, "
            f"{name!r})",
        ]
