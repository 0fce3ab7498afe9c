"""A trained gaze-following network, as `predict` calls it."""

from collections.abc import Sequence
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np

from workbench.runtime import extras
from workbench.runtime.files import bundled

_NETWORK = "workbench.following.network"
_FEWEST_REAL_SAMPLES = 1000


class Model:
    """A trained network. `trained_on` names its data.

    It is a `toy` if it saw drawn scenes or few samples, or if its training did not finish.
    """

    def __init__(self, path: Path) -> None:
        checkpoint = extras.deep(_NETWORK).load(path)
        self._network = checkpoint.network
        run = checkpoint.run
        is_unfinished = run["done"] < sum(run["epochs"])
        self.trained_on = run["dataset"]
        if is_unfinished:
            self.trained_on += f", for only {run['done']} epochs"
        self.toy = run["simulated"] or is_unfinished or run["samples"] < _FEWEST_REAL_SAMPLES

    def __call__(
        self,
        locations: Sequence[str],
        eyes: np.ndarray,
        directions: Any = None,
        sharpness: float = 1,
    ) -> tuple[np.ndarray, np.ndarray]:
        """Heatmaps over (sample, row, column), and directions over (sample, axis).

        `directions` replace those that the network reads from the heads, and `sharpness` multiplies
        its fields' exponents.
        """
        batch = extras.deep(_NETWORK).read_batch(self._network.setting, locations, eyes)
        with extras.deep("torch").inference_mode():
            if directions is None:
                direction = self._network.direction(batch.head, batch.eye)
            else:
                direction = batch.eye.new_tensor(directions)
            logits = self._network.heatmap(batch.image, batch.eye, direction, sharpness)
        return logits.sigmoid().cpu().numpy(), direction.cpu().numpy()


def load_model(path: str | PathLike[str]) -> Model:
    """Open a trained gaze-following model. Needs the deep extra.

    Parameters
    ----------
    path
        A file that `train` wrote, or ``"toy"``: the small teaching model, trained on drawn scenes.

    Returns
    -------
    A model for `predict`. Its ``trained_on`` names its data, and ``toy`` says whether it is unfit
    for photographs.

    Examples
    --------
    With the deep extra:

    >>> model = wb.following.load_model("toy")
    >>> model.trained_on, model.toy
    ('simulated scenes', True)
    """
    if path == "toy":
        return Model(bundled("data") / "models" / "following-toy.safetensors")
    return Model(Path(path))
