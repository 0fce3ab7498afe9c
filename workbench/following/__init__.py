"""Gaze following: where is the person in the picture looking? Positions are in the unit square."""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
