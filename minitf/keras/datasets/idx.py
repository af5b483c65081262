"""MNIST's file format: the bytes 0, 0 and 8, the rank, a size for each axis, and then the data."""

import gzip
import math
import zlib
from pathlib import Path
from typing import Any

import numpy as np

from minitf.io.files import reporting, too_large

MOST_BYTES = 2**30  # MNIST's training images are 47 MB.

_GZIP, _ARRAY_OF_BYTES = b"\x1f\x8b", b"\0\0\x08"


def read_idx(path: Path) -> np.ndarray:
    """The array in an idx file, which may be gzipped."""
    with reporting(f"read '{path}'"), path.open("rb") as file:
        try:
            return _read(gzip.open(file) if file.peek(2).startswith(_GZIP) else file, path)
        except (ValueError, EOFError, gzip.BadGzipFile, zlib.error) as error:
            raise ValueError(
                f"{path} is not a whole idx file ({error}). Delete or replace it."
            ) from None


def _read(file: Any, path: Path) -> np.ndarray:
    start = file.read(4)
    if start[:-1] != _ARRAY_OF_BYTES:
        raise ValueError("it does not begin like one")
    rank = start[-1]
    shape = np.frombuffer(file.read(4 * rank), ">u4", rank).tolist()
    if (size := math.prod(shape)) > MOST_BYTES:
        raise too_large(f"read '{path}'", f"bytes by its header, {shape}", size, MOST_BYTES)
    content = file.read(size + 1)  # No more, however much a gzipped file would unpack to.
    if len(content) != size:
        raise ValueError("its header does not fit its length")
    return np.frombuffer(content, np.uint8).reshape(shape).copy()
