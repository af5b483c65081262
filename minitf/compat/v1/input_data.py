"""The first tutorials' MNIST reader, `tensorflow.examples.tutorials.mnist.input_data`."""

from __future__ import annotations

from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from minitf.core import as_dtype, explain_missing
from minitf.keras.datasets import mnist
from minitf.keras.utils import to_categorical

__all__ = ["DataSet", "Datasets", "read_data_sets"]
__getattr__ = explain_missing(__name__)


class DataSet:
    """`images` and `labels`, which `next_batch` goes through again and again."""

    def __init__(self, images: np.ndarray, labels: np.ndarray, seed: int | None = None) -> None:
        self.images, self.labels, self.num_examples = images, labels, len(images)
        self._random: Any = np.random if seed is None else np.random.RandomState(seed)
        self._waiting, self._served = np.arange(0), 0

    @property
    def epochs_completed(self) -> int:
        """How often all examples have been served."""
        return self._served // self.num_examples

    def next_batch(self, batch_size: int, *, shuffle: bool = True) -> tuple[np.ndarray, np.ndarray]:
        """The next images and labels. Each example comes once in an epoch."""
        if not self.num_examples:
            raise ValueError("This part of the data set is empty.")
        while len(self._waiting) < batch_size:
            epoch = (self._random.permutation if shuffle else np.arange)(self.num_examples)
            self._waiting = np.concatenate([self._waiting, epoch])
        rows, self._waiting = self._waiting[:batch_size], self._waiting[batch_size:]
        self._served += batch_size
        return self.images[rows], self.labels[rows]


class Datasets(NamedTuple):
    """The three parts of MNIST."""

    train: DataSet
    validation: DataSet
    test: DataSet


def read_data_sets(
    train_dir: Any = None,
    *,
    one_hot: bool = False,
    dtype: Any = "float32",
    reshape: bool = True,
    validation_size: int = 5000,
    seed: int | None = None,
) -> Datasets:
    """The idx files in `train_dir`, or else MNIST from the cache. Floats lie between 0 and 1."""

    def part(images: np.ndarray, labels: np.ndarray) -> DataSet:
        images = (
            images.reshape(len(images), np.prod(images.shape[1:])) if reshape else images[..., None]
        )
        images = images.astype(as_dtype(dtype).name)
        images = images / 255 if as_dtype(dtype).is_floating else images
        return DataSet(images, to_categorical(labels, 10, "float64") if one_hot else labels, seed)

    has_files = train_dir and any(Path(train_dir).glob("*ubyte*"))  # Else it was for a download.
    (x, y), test = mnist.load_data(train_dir if has_files else None)
    cut = validation_size
    return Datasets(part(x[cut:], y[cut:]), part(x[:cut], y[:cut]), part(*test))
