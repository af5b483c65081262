"""Find a data set on this computer, or else download it into the cache."""

from __future__ import annotations

import gzip
import hashlib
import math
import os
import tempfile
import zlib
from pathlib import Path
from typing import Any

import numpy as np

IDX_NAMES = (
    "train-images-idx3-ubyte",
    "train-labels-idx1-ubyte",
    "t10k-images-idx3-ubyte",
    "t10k-labels-idx1-ubyte",
)
SYSTEM_FOLDER = Path("/usr/share/datasets")  # Where Debian's data set packages put theirs.


def cache_folder() -> Path:
    """`$MINITF_DATA`, or else `minitf` in the user's cache."""
    cache = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache")
    return Path(os.environ.get("MINITF_DATA") or cache / "minitf")


def read_idx(path: Path) -> np.ndarray:
    """The array of bytes in an idx file, which may be gzipped."""
    try:
        content = path.read_bytes()
        content = gzip.decompress(content) if content[:2] == b"\x1f\x8b" else content
        rank = content[3]
        shape = np.frombuffer(content, ">u4", rank, offset=4).tolist()
        if content[:3] != b"\0\0\x08" or len(content) != 4 + 4 * rank + math.prod(shape):
            raise ValueError("its header does not fit its length")
    except (ValueError, IndexError, EOFError, gzip.BadGzipFile, zlib.error) as error:
        raise ValueError(
            f"{path} is not a whole idx file ({error}). Delete or replace it."
        ) from None
    return np.frombuffer(content, np.uint8, offset=4 + 4 * rank).reshape(shape).copy()


def download(url: str, path: Path, checksum: str) -> None:
    """Fetch `url` to `path`, which appears only when it is whole. `checksum` is "md5:..." or so."""
    import urllib.request

    from tqdm import tqdm

    algorithm, _, wanted = checksum.partition(":")
    digest = hashlib.new(algorithm, usedforsecurity=False)
    path.parent.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=path.parent) as drafts:
        draft = Path(drafts, path.name)
        with urllib.request.urlopen(url, timeout=30) as response, draft.open("wb") as file:
            size = int(response.headers.get("Content-Length") or 0) or None
            with tqdm(desc=path.name, total=size, unit="B", unit_scale=True) as bar:
                while chunk := response.read(1 << 16):
                    digest.update(chunk)
                    bar.update(file.write(chunk))
            file.flush()
            os.fsync(file.fileno())
        if digest.hexdigest() != wanted:
            raise OSError(f"its checksum is {digest.hexdigest()}, and should be {wanted}")
        os.replace(draft, path)


def _find(folder: Path, name: str) -> Path | None:
    return next((path for path in (folder / name, folder / f"{name}.gz") if path.is_file()), None)


def load_idx_set(name: str, url: str, checksums: tuple[str, ...], folder: Any = None) -> Any:
    """`(x_train, y_train), (x_test, y_test)`, from the first folder that has all four files."""
    cache = cache_folder() / name
    for place in [*([Path(folder)] if folder else []), cache, SYSTEM_FOLDER / name]:
        if all(_find(place, file) for file in IDX_NAMES):
            break
    else:
        place = cache
        _download_missing(cache, url, checksums)
    x_train, y_train, x_test, y_test = (read_idx(_find(place, file)) for file in IDX_NAMES)  # type: ignore[arg-type]
    return (x_train, y_train), (x_test, y_test)


def _download_missing(cache: Path, url: str, checksums: tuple[str, ...]) -> None:
    from http.client import HTTPException

    for file, checksum in zip(IDX_NAMES, checksums):
        try:
            if _find(cache, file) is None:
                download(f"{url}{file}.gz", cache / f"{file}.gz", checksum)
        except (OSError, HTTPException) as error:
            raise OSError(
                f"Could not download {url}{file}.gz: {error}.\nTry again when you are online, or"
                f" put {', '.join(IDX_NAMES)} (gzipped or not) in {cache}.\n"
                "minitf.data.load_digits() is a small data set that needs no download."
            ) from None
