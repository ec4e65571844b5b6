"""Predict classes and measurements of whole graphs when only a few have labels."""

import lazy_loader

# The names in __init__.pyi are imported on first use, so that no command waits for JAX in vain.
__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
