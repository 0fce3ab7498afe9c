"""Where each quantity is in the compiled loops' two kinds of array: points and theta."""

from workbench.density.components import BACKGROUNDS

BACKGROUND_COUNT = len(BACKGROUNDS)

# What is known of a point.
X = 0
Y = 1
COUNT = 2  # how many fixations it stands for, which is 1 unless it was merged
CELL = 3  # among its image's, if it may be merged with other subjects' points: see binning
FIRST_BACKGROUND = 4  # then each background's density there, over uniform
LIFT = FIRST_BACKGROUND + BACKGROUND_COUNT  # only with tilted kernels: see density.tilt
FIRST_TILT_TERM = LIFT + 1
TILT_TERMS = 10
TILT_WIDTHS = (1 / 400, 1 / 2)  # the kernel widths that those terms cover, in longer sides
ALONE = -1  # as the CELL of a point that may not

# The parameter vector theta holds natural logarithms.
BANDWIDTH = 0  # in pixels
PILOT = 1  # the pilot bandwidth, in pixels
FIRST_ODDS = 2  # then each background's odds against the KDE
PARAMETERS = FIRST_ODDS + BACKGROUND_COUNT


def background_column(component: int) -> int:
    """Where a point holds the density of this component, which is any but the KDE."""
    return FIRST_BACKGROUND + component - 1


def odds_position(component: int) -> int:
    """Where theta holds the log odds of this component, which is any but the KDE."""
    return FIRST_ODDS + component - 1
