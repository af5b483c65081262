"""Data to learn from, and pipelines that feed it."""

from minitf.core import explain_missing
from minitf.data.dataset import AUTOTUNE, INFINITE_CARDINALITY, UNKNOWN_CARDINALITY, Dataset
from minitf.data.digits import load_digits

__all__ = ["AUTOTUNE", "INFINITE_CARDINALITY", "UNKNOWN_CARDINALITY", "Dataset", "load_digits"]
__getattr__ = explain_missing(__name__)
