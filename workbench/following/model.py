"""A trained network."""

from collections.abc import Sequence
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np

from workbench.runtime import extras
from workbench.runtime.files import bundled

_NETWORK = "workbench.following.network"


class Model:
    """A trained network. `trained_on` names its data; a `toy` saw drawn scenes, or did not finish."""

    def __init__(self, path: Path) -> None:
        self._network, about, _ = extras.deep(_NETWORK).load(path)
        unfinished = about["done"] < sum(about["epochs"])
        self.trained_on = about["dataset"] + f", for only {about['done']} epochs" * unfinished
        self.toy = bool(about["simulated"] or unfinished or about["samples"] < 1000)

    def __call__(
        self,
        locations: Sequence[str],
        eyes: np.ndarray,
        directions: Any = None,
        sharpness: float = 1,
    ) -> tuple[np.ndarray, np.ndarray]:
        """Heatmaps and directions. `directions` and a factor on the gammas override the network's own."""
        image, head, eye = extras.deep(_NETWORK).inputs(self._network.setting, locations, eyes)
        with extras.deep("torch").inference_mode():
            direction = (
                self._network.direction(head, eye)
                if directions is None
                else eye.new_tensor(directions)
            )
            heatmaps = self._network.heatmap(image, eye, direction, sharpness).sigmoid()
        return heatmaps.cpu().numpy(), direction.cpu().numpy()


def load_model(path: str | PathLike[str]) -> Model:
    """Weights that `train` wrote, or ``"toy"``: the small teaching model, trained on drawn scenes."""
    return Model(
        bundled("data") / "models" / "following-toy.safetensors" if path == "toy" else Path(path)
    )
