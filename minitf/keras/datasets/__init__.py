"""`keras.datasets`: small image data sets, downloaded once."""

from minitf.core import explain_missing
from minitf.keras.datasets import fashion_mnist, mnist

__all__ = ["fashion_mnist", "mnist"]
__getattr__ = explain_missing(__name__)
