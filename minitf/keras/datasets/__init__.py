"""`keras.datasets`: small data sets, downloaded once."""

from minitf.core import explain_missing
from minitf.keras.datasets import boston_housing, cifar10, fashion_mnist, imdb, mnist, reuters

__all__ = ["boston_housing", "cifar10", "fashion_mnist", "imdb", "mnist", "reuters"]
__getattr__ = explain_missing(__name__)
