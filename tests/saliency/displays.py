import cv2
import numpy as np

TARGET = (560, 220)


# Each feature's colours: of the other bars, and of the odd one.
COLOURS = {
    "colour": [(0, 170, 0), (230, 0, 0)],
    "rare colour": [(140, 140, 140), (230, 0, 0)],
    "intensity": [(140, 140, 140), (255, 255, 255)],
    "orientation": [(255, 255, 255), (255, 255, 255)],
}


def display(feature):
    """Bars on grey, one of which differs in the feature."""
    picture = np.full((600, 800, 3), 110, np.uint8)
    usual, odd = COLOURS[feature]
    for x in range(80, 800, 80):
        for y in range(60, 600, 80):
            is_odd = (x, y) == TARGET
            dx, dy = (24, 0) if is_odd and feature == "orientation" else (0, 24)
            cv2.line(picture, (x - dx, y - dy), (x + dx, y + dy), odd if is_odd else usual, 12)
    return picture
