"""`keras.layers`: the layers, a file for each family. `__init__.pyi` lists them."""

from minitf.core import lazy_namespace

__getattr__, __dir__, __all__ = lazy_namespace(__name__)
