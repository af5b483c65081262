"""Single files that are published with a checksum, and the steps that the text sets share."""

import hashlib
import io
from pathlib import Path
from typing import Any

import numpy as np

from minitf.keras.datasets.files import PathLike, cache_folder
from minitf.keras.downloads import fetch, keras_folder

KERAS_SITE = "https://storage.googleapis.com/tensorflow/tf-keras-datasets/"


def checked_bytes(path: PathLike, url: str, checksum: str) -> bytes:
    """The bytes that `checksum` stands for: at `path`, in a cache under that name, or at `url`."""
    algorithm, digest = checksum.split(":")
    is_own = Path(path).name != str(path) or Path(path).is_file()
    cached = cache_folder() / path
    for place in [Path(path)] if is_own else [cached, keras_folder() / "datasets" / path]:
        if is_own or place.is_file():
            if hashlib.new(algorithm, content := place.read_bytes()).hexdigest() == digest:
                return content
            if is_own:
                raise ValueError(f"'{path}' is not the file at {url}: its checksum differs.")
    fetch(url, cached, checksum)
    return checked_bytes(cached.absolute(), url, checksum)


def arrays_in(path: PathLike, url: str, checksum: str) -> Any:
    """The arrays of an `.npz` file. Pickles can run code, so only the very bytes that were checked
    are opened."""
    return np.load(io.BytesIO(checked_bytes(path, url, checksum)), allow_pickle=True)


def shuffled(x: np.ndarray, y: np.ndarray, chance: np.random.RandomState) -> tuple[Any, Any]:
    """Examples and labels in one new order."""
    order = chance.permutation(len(x))
    return x[order], y[order]


def split(x: np.ndarray, y: np.ndarray, test_split: float) -> Any:
    """`(x_train, y_train), (x_test, y_test)`, with the last share for the test."""
    if not 0 <= test_split < 1:
        raise ValueError(f"test_split is at least 0 and below 1, not {test_split}.")
    cut = int(len(x) * (1 - test_split))
    return (x[:cut], y[:cut]), (x[cut:], y[cut:])


def numbered(
    parts: list[tuple[Any, Any]],
    num_words: int | None,
    skip_top: int,
    maxlen: int | None,
    start_char: int | None,
    oov_char: int | None,
    index_from: int,
) -> list[tuple[np.ndarray, np.ndarray]]:
    """Each part's texts and labels, with the words renumbered and the rare ones replaced."""
    start = [] if start_char is None else [start_char]
    end = num_words or index_from + max(max(text, default=0) for x, _ in parts for text in x)

    def words_of(text: list[int]) -> list[int]:
        words = start + [word + index_from for word in text]
        known = [word if skip_top <= word < end else oov_char for word in words]
        return [word for word in known if word is not None]

    results = []
    for texts, labels in parts:
        kept = [i for i, text in enumerate(texts) if not maxlen or len(start) + len(text) < maxlen]
        if not kept:
            raise ValueError(f"No text is shorter than maxlen={maxlen}.")
        results.append((np.fromiter((words_of(texts[i]) for i in kept), object), labels[kept]))
    return results
