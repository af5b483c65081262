"""IMDB: 50,000 film reviews, each good or bad, gathered by Andrew Maas and others."""

import json

import numpy as np

from minitf.keras.datasets.files import PathLike, Splits
from minitf.keras.datasets.published import KERAS_SITE, arrays_in, checked_bytes, numbered, shuffled

__all__ = ["get_word_index", "load_data"]

URL = KERAS_SITE
CHECKSUM = "sha256:69664113be75683a8fe16e3ed0ab59fda8886cb3cd7ada244f7d9544e4676b9f"
INDEX_CHECKSUM = "md5:bfafd718b763782e994055a2d397834f"


def load_data(
    path: PathLike = "imdb.npz",
    num_words: int | None = None,
    skip_top: int = 0,
    maxlen: int | None = None,
    seed: int = 113,
    start_char: int | None = 1,
    oov_char: int | None = 2,
    index_from: int = 3,
) -> Splits:
    """`(x_train, y_train), (x_test, y_test)`. A text lists its words' ranks plus `index_from`."""
    arrays, chance = arrays_in(path, f"{URL}imdb.npz", CHECKSUM), np.random.RandomState(seed)
    parts = [
        shuffled(arrays[f"x_{part}"], arrays[f"y_{part}"], chance) for part in ("train", "test")
    ]
    train, test = numbered(parts, num_words, skip_top, maxlen, start_char, oov_char, index_from)
    return train, test


def get_word_index(path: PathLike = "imdb_word_index.json") -> dict[str, int]:
    """The rank of each word, with 1 for the most frequent."""
    return json.loads(checked_bytes(path, f"{URL}imdb_word_index.json", INDEX_CHECKSUM))
