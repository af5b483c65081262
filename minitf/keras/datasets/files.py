"""Find a data set on this computer, or else download it into the cache."""

import os
import zipfile
from pathlib import Path

import numpy as np

from minitf.keras.datasets.idx import read_idx
from minitf.keras.downloads import download

PathLike = str | os.PathLike[str]
Splits = tuple[tuple[np.ndarray, np.ndarray], tuple[np.ndarray, np.ndarray]]  # Training, test.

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


def _files_in(folder: Path) -> dict[str, Path]:
    """Those of the four files that `folder` has. Some copies have ".idx" for "-idx"."""
    found: dict[str, Path] = {}
    for name in IDX_NAMES:
        for variant in (name, f"{name}.gz", name.replace("-idx", ".idx")):
            if (folder / variant).is_file():
                found.setdefault(name, folder / variant)
    return found


def load_idx_set(
    name: str, url: str, checksums: tuple[str, ...], path: PathLike | None = None
) -> Splits:
    """`(x_train, y_train), (x_test, y_test)`, from `path` or else the cache.

    To Keras, a bare name such as "mnist.npz" only says what its cache should call the download.
    """
    if path and Path(path).is_file():
        return read_npz(path)
    if path and (Path(path).is_dir() or Path(path).suffix != ".npz" or Path(path).parent.parts):
        if not Path(path).exists():
            raise FileNotFoundError(f"'{path}' does not exist. Leave it out to use the cache.")
        return _read_set(Path(path))
    cache = cache_folder() / name
    for place in (cache, SYSTEM_FOLDER / name):
        if len(_files_in(place)) == len(IDX_NAMES):
            return _read_set(place)
    _download_missing(cache, url, checksums)
    return _read_set(cache)


def read_npz(path: PathLike) -> Splits:
    """The four arrays of a file like Keras's `mnist.npz`."""
    try:
        with np.load(path, allow_pickle=False) as arrays:
            return (arrays["x_train"], arrays["y_train"]), (arrays["x_test"], arrays["y_test"])
    except (KeyError, ValueError, TypeError, EOFError, zipfile.BadZipFile) as error:
        raise ValueError(
            f"'{path}' is not a whole .npz file of x_train, y_train, x_test and y_test: {error}"
        ) from None


def _read_set(folder: Path) -> Splits:
    paths = _files_in(folder)
    if missing := [name for name in IDX_NAMES if name not in paths]:
        raise FileNotFoundError(f"{folder} lacks {', '.join(missing)}.")
    x_train, y_train, x_test, y_test = map(read_idx, paths.values())
    for x, y in ((x_train, y_train), (x_test, y_test)):
        if x.shape[:1] != y.shape:
            raise ValueError(f"In {folder}, images of shape {x.shape} have labels of {y.shape}.")
    return (x_train, y_train), (x_test, y_test)


def _download_missing(cache: Path, url: str, checksums: tuple[str, ...]) -> None:
    for file, checksum in zip(IDX_NAMES, checksums):
        try:
            if file not in _files_in(cache):
                download(f"{url}{file}.gz", cache / f"{file}.gz", checksum)
        except (OSError, ValueError) as error:
            problem = "its checksum is wrong. " if type(error) is ValueError else ""
            raise OSError(
                f"Could not download {url}{file}.gz: {problem}{error}\n"
                "Try again when you are online, or"
                f" put {', '.join(IDX_NAMES)} (gzipped or not) in {cache}.\n"
                "minitf.data.load_digits() is a small data set that needs no download."
            ) from None
