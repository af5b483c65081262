"""`tf.compat.v1.data`: datasets, and the functions that let a graph read them."""

from minitf.core import explain_missing
from minitf.data import AUTOTUNE, Dataset

__all__ = ["AUTOTUNE", "Dataset", "make_initializable_iterator", "make_one_shot_iterator"]
__getattr__ = explain_missing(__name__)

make_initializable_iterator = Dataset.make_initializable_iterator
make_one_shot_iterator = Dataset.make_one_shot_iterator
