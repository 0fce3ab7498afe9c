"""The mixture's components. Every array of weights, odds or background values follows this table."""

from typing import NamedTuple


class Background(NamedTuple):
    """A density that is mixed with the KDE, and what is believed of its weight before any data."""

    name: str
    log_odds: float  # the typical ln(weight / weight of the KDE)
    doubt: float  # the SD of that belief about a whole dataset
    spread: float  # the typical SD between a dataset's images
    has_floor: bool  # whether it is well above zero everywhere, so that the KDE's tails never count


BACKGROUNDS = (
    Background("uniform", log_odds=-4.0, doubt=2.0, spread=1.0, has_floor=True),
    Background("center_bias", log_odds=-2.0, doubt=2.0, spread=0.8, has_floor=True),
    Background("model", log_odds=-1.0, doubt=2.0, spread=0.8, has_floor=False),
)

COMPONENTS = ("kde", *(background.name for background in BACKGROUNDS))
KDE = COMPONENTS.index("kde")
UNIFORM = COMPONENTS.index("uniform")
CENTER_BIAS = COMPONENTS.index("center_bias")
MODEL = COMPONENTS.index("model")
