"""Validate saliency models by reaction time, with the image as the cue in a Posner task."""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
