"""Data to learn from, and pipelines that feed it."""

from minitf.data.dataset import AUTOTUNE, INFINITE_CARDINALITY, UNKNOWN_CARDINALITY, Dataset
from minitf.data.digits import load_digits
from minitf.framework.missing import explain_missing

__all__ = ["AUTOTUNE", "INFINITE_CARDINALITY", "UNKNOWN_CARDINALITY", "Dataset", "load_digits"]
__getattr__ = explain_missing(__name__)
