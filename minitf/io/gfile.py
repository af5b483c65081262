"""`tf.io.gfile`: Python's functions for local files, under TensorFlow's names."""

import glob as _glob
import os
from typing import IO, Any

from minitf.io.files import PathLike, reporting

__all__ = ["GFile", "exists", "glob", "isdir", "listdir", "makedirs"]


def GFile(name: PathLike, mode: str = "r") -> IO[Any]:
    """An open file. Text is UTF-8."""
    with reporting(f"open '{name}'"):
        return open(name, mode, encoding=None if "b" in mode else "utf-8")


def exists(path: PathLike) -> bool:
    """Whether there is such a file or folder."""
    return os.path.exists(path)


def isdir(path: PathLike) -> bool:
    """Whether it is a folder."""
    return os.path.isdir(path)


def glob(pattern: Any) -> list[str]:
    """The files that match a pattern, or any of a list of them, in order."""
    patterns = [pattern] if isinstance(pattern, (str, bytes, os.PathLike)) else pattern
    return [path for each in patterns for path in sorted(_glob.glob(os.fsdecode(each)))]


def listdir(path: PathLike) -> list[str]:
    """The names in a folder."""
    with reporting(f"list '{path}'"):
        return os.listdir(path)


def makedirs(path: PathLike) -> None:
    """Make a folder and those above it, unless it exists."""
    with reporting(f"make '{path}'"):
        os.makedirs(path, exist_ok=True)
