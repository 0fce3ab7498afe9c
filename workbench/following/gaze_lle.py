"""An adapter for Gaze-LLE, a pretrained gaze-following model."""

from collections.abc import Sequence

import numpy as np

from workbench.following.metrics import peaks
from workbench.io.pixels import read_picture
from workbench.runtime import extras


class GazeLLE:
    """The pretrained Gaze-LLE of Ryan et al., as a model for `predict` on real photographs.

    torch.hub downloads and runs its code from github.com/fkryan/gazelle. It needs the deep extra,
    timm and torchvision. This adapter follows its published interface, but has been run only
    against a stand-in.

    Parameters
    ----------
    name
        One of that repository's torch.hub models.
    head_reach
        Gaze-LLE wants a box around each head. It reaches this far from the eye, as a share of the
        picture's width and height.

    Examples
    --------
    >>> samples = wb.following.simulate(2)
    >>> wb.following.predict(samples, wb.following.GazeLLE())  # doctest: +SKIP
    """

    trained_on = "GazeFollow (Gaze-LLE)"
    toy = False

    def __init__(self, name: str = "gazelle_dinov2_vitb14", *, head_reach: float = 0.06) -> None:
        network, self._transform = extras.deep("torch").hub.load("fkryan/gazelle", name)
        self._network = network.to(extras.device()).eval()
        self._reach = head_reach

    def __call__(self, locations: Sequence[str], eyes: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        torch = extras.deep("torch")
        images = torch.stack([self._transform(read_picture(location)) for location in locations])
        boxes = np.hstack([eyes - self._reach, eyes + self._reach]).clip(0, 1).tolist()
        one_head_an_image = [[tuple(box)] for box in boxes]
        with torch.inference_mode():
            output = self._network(
                {"images": images.to(extras.device()), "bboxes": one_head_an_image}
            )
        heatmaps = torch.cat(list(output["heatmap"])).cpu().numpy()
        # Gaze-LLE gives no direction, so take the one from the eye to the peak.
        offsets = peaks(heatmaps) - eyes
        return heatmaps, offsets / np.linalg.norm(offsets, axis=1, keepdims=True).clip(min=1e-9)
