"""Interactive views for notebooks and Voila. They wire widgets to the public functions."""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
