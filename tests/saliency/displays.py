import cv2
import numpy as np

TARGET = (560, 220)


def display(feature):
    """Bars on grey, one of which differs in the feature."""
    picture = np.full((600, 800, 3), 110, np.uint8)
    for x in range(80, 800, 80):
        for y in range(60, 600, 80):
            odd = (x, y) == TARGET
            colour = {
                "colour": [(0, 170, 0), (230, 0, 0)],
                "rare colour": [(140,) * 3, (230, 0, 0)],
                "intensity": [(140,) * 3, (255,) * 3],
            }.get(feature, [(255,) * 3] * 2)[odd]
            dx, dy = (24, 0) if odd and feature == "orientation" else (0, 24)
            cv2.line(picture, (x - dx, y - dy), (x + dx, y + dy), colour, 12)
    return picture
