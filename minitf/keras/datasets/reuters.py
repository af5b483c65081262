"""Reuters: 11,228 newswires on 46 topics."""

import json

import numpy as np

from minitf.keras.datasets.files import PathLike, Splits
from minitf.keras.datasets.published import (
    KERAS_SITE,
    arrays_in,
    checked_bytes,
    numbered,
    shuffled,
    split,
)

__all__ = ["get_word_index", "load_data"]

URL = KERAS_SITE
CHECKSUM = "sha256:d6586e694ee56d7a4e65172e12b3e987c03096cb01eab99753921ef915959916"
INDEX_CHECKSUM = "md5:4d44cc38712099c9e383dc6e5f11a921"


def load_data(
    path: PathLike = "reuters.npz",
    num_words: int | None = None,
    skip_top: int = 0,
    maxlen: int | None = None,
    test_split: float = 0.2,
    seed: int = 113,
    start_char: int | None = 1,
    oov_char: int | None = 2,
    index_from: int = 3,
) -> Splits:
    """`(x_train, y_train), (x_test, y_test)`. A text lists its words' ranks plus `index_from`."""
    arrays, chance = arrays_in(path, f"{URL}reuters.npz", CHECKSUM), np.random.RandomState(seed)
    whole = shuffled(arrays["x"], arrays["y"], chance)
    ((x, y),) = numbered([whole], num_words, skip_top, maxlen, start_char, oov_char, index_from)
    return split(x, y, test_split)


def get_word_index(path: PathLike = "reuters_word_index.json") -> dict[str, int]:
    """The rank of each word, with 1 for the most frequent."""
    return json.loads(checked_bytes(path, f"{URL}reuters_word_index.json", INDEX_CHECKSUM))
