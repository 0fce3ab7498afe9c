"""An adapter for Gaze-LLE."""

from collections.abc import Sequence

import numpy as np

from workbench.following.score import peaks
from workbench.io.pixels import read_picture
from workbench.runtime import extras


class GazeLLE:
    """The pretrained Gaze-LLE of Ryan et al., for real photographs.

    torch.hub downloads and runs its code from github.com/fkryan/gazelle, and it needs timm and
    torchvision. This adapter follows its published interface, but has been run only against a
    stand-in.
    """

    trained_on, toy = "GazeFollow (Gaze-LLE)", False

    def __init__(self, name: str = "gazelle_dinov2_vitb14", *, head_reach: float = 0.06) -> None:
        network, self._transform = extras.deep("torch").hub.load("fkryan/gazelle", name)
        self._network, self._reach = network.to(extras.device()).eval(), head_reach

    def __call__(self, locations: Sequence[str], eyes: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        torch = extras.deep("torch")
        images = torch.stack([self._transform(read_picture(place)) for place in locations])
        boxes = np.hstack([eyes - self._reach, eyes + self._reach]).clip(0, 1).tolist()
        with torch.inference_mode():
            output = self._network(
                {"images": images.to(extras.device()), "bboxes": [[tuple(box)] for box in boxes]}
            )
        heatmaps = torch.cat(list(output["heatmap"])).cpu().numpy()
        offsets = peaks(heatmaps) - eyes
        return heatmaps, offsets / np.linalg.norm(offsets, axis=1, keepdims=True).clip(1e-9)
