"""`tf.compat.v1.data`: datasets, and the functions that let a graph read them."""

from minitf.compat.arguments import as_in_v1
from minitf.core import explain_missing
from minitf.data import (
    AUTOTUNE,
    Dataset,
    FixedLengthRecordDataset,
    TextLineDataset,
    TFRecordDataset,
    experimental,
)

__all__ = [
    "AUTOTUNE",
    "Dataset",
    "FixedLengthRecordDataset",
    "TFRecordDataset",
    "TextLineDataset",
    "experimental",
    "make_initializable_iterator",
    "make_one_shot_iterator",
]
__getattr__ = explain_missing(__name__)

make_initializable_iterator = as_in_v1(
    Dataset.make_initializable_iterator, "dataset shared_name", dataset="self"
)
make_one_shot_iterator = as_in_v1(Dataset.make_one_shot_iterator, "dataset", dataset="self")
