"""Semantic saliency: how much removing an object changes what a scene is about (AUTO-SUM)."""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
