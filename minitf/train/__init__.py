"""Optimizers, and saving what they have learned. `__init__.pyi` lists the names."""

from minitf.core import lazy_namespace
from minitf.train import updates as updates  # An imported graph needs its ops in the registry.

__getattr__, __dir__, __all__ = lazy_namespace(__name__)
