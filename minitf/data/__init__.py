"""Data to learn from, and pipelines that feed it. `__init__.pyi` lists the names."""

from minitf.core import lazy_namespace

__getattr__, __dir__, __all__ = lazy_namespace(__name__)
