"""False-positive rates and coverage of every public test and interval.

Each module has EXPERIMENTS: for each name, its cells (images, participants) and a function
``run(images, participants, random)``. That returns outcomes by row of the table and by measure,
each 1, 0 or NaN (no test), for one run or as an array for many.
"""

CELLS = [(2, 3), (2, 30), (5, 5), (10, 10), (30, 10), (100, 3), (100, 30)]
IMAGE_CELLS = [(images, None) for images in (2, 5, 10, 30, 100)]


def rejected(p_value):
    """1 where p < .05, 0 where not, and NaN where there is no test."""
    return (p_value < 0.05).where(p_value.notnull()).values.ravel()


def covered(low, high, truth):
    """1 where the interval holds the truth, 0 where not, and NaN where there is none."""
    return ((low <= truth) & (truth <= high)).where(low.notnull()).values.ravel()
