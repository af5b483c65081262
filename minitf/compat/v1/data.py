"""`tf.compat.v1.data`: datasets, and the functions that let a graph read them."""

from minitf.data import AUTOTUNE, Dataset

__all__ = ["AUTOTUNE", "Dataset", "make_initializable_iterator", "make_one_shot_iterator"]

make_initializable_iterator = Dataset.make_initializable_iterator
make_one_shot_iterator = Dataset.make_one_shot_iterator
