import numpy as np


def box(left, right):
    mask = np.zeros((150, 200), bool)
    mask[40:140, left:right] = True
    return mask


class Counting:
    """Says how bright the left half is, and can be made to fail."""

    cache_key = "counting"

    def __init__(self, limit=np.inf):
        self.seen, self.limit = 0, limit

    def __call__(self, images, prompt, count):
        self.seen += len(images)
        if self.seen > self.limit:
            raise KeyboardInterrupt
        return [[f"a scene, level {image[:, :100].std():.0f}"] * count for image in images]
