"""The semantic dashboard: click an object to see the scene, and its descriptions, without it."""

from itertools import zip_longest
from typing import Any

import ipywidgets as widgets
import numpy as np
import pandas as pd
import xarray as xr

import workbench as wb
from workbench.dashboards.common.canvas import Canvas
from workbench.dashboards.common.dashboard import Dashboard
from workbench.dashboards.common.image_picker import ImagePicker
from workbench.dashboards.common.layout import CONTROL, html_table, row
from workbench.plots import theme
from workbench.semantic.objects import own_masks, require_objects


def semantic(objects: xr.Dataset, study: xr.Dataset | None = None) -> Dashboard:
    """Browse rated objects beside GBVS, with the fixations of `study` if you have them."""
    return SemanticDashboard(require_objects(objects, "mask", "importance", "description"), study)


class SemanticDashboard(Dashboard):
    """One image and one of its objects at a time."""

    def __init__(self, objects: xr.Dataset, study: xr.Dataset | None) -> None:
        super().__init__("semantic")
        self._objects, self._study = objects, study
        self.image = ImagePicker(self, self._choose_image)
        self.object = widgets.Dropdown(description="Object", **CONTROL)
        self.scene, self.edited, self.saliency = self._canvases = (
            self.canvas_with_tap(self._tap),
            Canvas(),
            Canvas(),
        )
        self.texts = widgets.HTML(layout={"max_width": "980px"})
        self.watch([self.object], self._draw_object)
        self.arrange(row(self.image, self.object), row(*self._canvases), self.texts)
        self.guard(self._start)()

    def _start(self) -> None:
        self.image.offer(
            self._objects.indexes["image"][(self._objects["name"].values != "").any(axis=1)]
        )
        self._choose_image()

    def _choose_image(self) -> None:
        one = self._objects.sel(image=[self.image.value]).compute()
        self._one = one if "edited" in one else wb.semantic.remove_objects(one)
        self.object.options = [name for name in one["name"].values[0] if name]
        self.object.index = int(np.nan_to_num(one["importance"].values[0]).argmax())
        seen = (
            self._study
            if self._study is not None and self.image.value in self._study.indexes["image"]
            else one.drop_dims(["y", "x"])
        )
        title = "GBVS and fixations" if "x" in seen else "GBVS"
        self.saliency.show(
            wb.plots.density(
                seen,
                wb.predict(one, "gbvs"),
                self.image.value,
                style="heatmap",
                title=title,
                width=260,
                axes=False,
            )
        )
        self._draw_object()

    def _tap(self, x: float, y: float) -> None:
        masks = own_masks(self._one, 0)
        hit = masks[
            :, int(np.clip(y, 0, masks.shape[1] - 1)), int(np.clip(x, 0, masks.shape[2] - 1))
        ]
        if hit.any():
            self.object.index = int(np.where(hit, masks.sum(axis=(1, 2)), np.inf).argmin())
            self._draw_object()

    def _draw_object(self) -> None:
        name, own = self.object.value, self._one.isel(image=0, object=self.object.index)
        self.scene.show(wb.plots.importance(self._one, highlight=name, width=260))
        self.edited.show(wb.plots.without(self._one, self.image.value, name, width=260))
        texts = zip_longest(
            *(filter(None, own[key].values) for key in ("description", "description_without")),
            fillvalue="",
        )
        self.texts.value = html_table(["With it", "Without it"], texts, words=True)
        inpainted = " The picture is our inpainting; the describers saw another." * (
            "edited" not in self._objects
        )
        self.say(
            f"{theme.titled(own, name)}: importance {float(own['importance']):.3f}. Click an "
            f"object.{inpainted}"
        )

    def figure(self) -> Any:
        return theme.side_by_side([canvas.figure for canvas in self._canvases], 3)

    def table(self) -> pd.DataFrame:
        return wb.to_table(self._objects).drop(columns="edited", errors="ignore")

    def code(self) -> list[str]:
        image, name = self.image.value, self.object.value
        one = f"objects.sel(image=[{image!r}])"
        return [
            "# `objects` are the notebook's",
            f"one = {one}"
            if "edited" in self._objects
            else f"one = wb.semantic.remove_objects({one})",
            f"wb.plots.importance(one, highlight={name!r}) + wb.plots.without(one, {image!r}, "
            f"{name!r})",
        ]
