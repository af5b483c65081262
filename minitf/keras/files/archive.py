"""The two containers of Keras's files, zip and HDF5, read within bounds."""

from __future__ import annotations

import contextlib
import io
import os
import zipfile
import zlib
from collections.abc import Iterator
from typing import Any, BinaryIO

import numpy as np

from minitf.io.files import PathLike, reporting, too_large

VERSION = 2
MOST_JSON_BYTES = 2**26
MOST_GROWTH = 2**30  # Keras does not compress, but a user may have zipped the files again.
HDF5_MAGIC = b"\x89HDF"

_READ_ERRORS = (zipfile.BadZipFile, zlib.error, OSError, EOFError, KeyError, TypeError, ValueError)


class _TooNew(Exception):
    """A file's version, and the highest that is known."""


def check_version(version: int, most: int = VERSION) -> None:
    """Inside `reading`: refuse a file from a later minitf."""
    if version > most:
        raise _TooNew(version, most)


@contextlib.contextmanager
def reading(path: PathLike) -> Iterator[BinaryIO]:
    """The open file. What goes wrong in the block is blamed on it."""
    with open(path, "rb") as file, reporting(f"read '{path}'"):
        try:
            yield file
        except _TooNew as error:
            raise ValueError(
                f"{path} has version {error.args[0]} of the format, and this minitf reads up to"
                f" version {error.args[1]}. Upgrade minitf."
            ) from None
        except (*_READ_ERRORS, RuntimeError) as error:
            raise damaged(path, error) from None


def damaged(path: PathLike, error: Exception) -> ValueError:
    """The error for a file that does not hold what it should."""
    cause = "it is nested too deeply" if isinstance(error, RecursionError) else error
    return ValueError(f"{path} is damaged, or is no Keras file ({cause}).")


def _check_growth(path: PathLike, unpacked: int) -> None:
    if unpacked > (most := os.path.getsize(path) + MOST_GROWTH):
        raise too_large(f"read '{path}'", "bytes once it is unpacked", unpacked, most)


def open_zip(file: BinaryIO) -> zipfile.ZipFile:
    """A zip whose members can be read into memory. None is ever unpacked to the disk."""
    zipped = zipfile.ZipFile(file)
    members = zipped.infolist()
    if any(m.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED) for m in members):
        raise ValueError("it is compressed, and not by the usual method, deflate")
    _check_growth(file.name, sum(member.file_size for member in members))
    return zipped


def bytes_of(zipped: zipfile.ZipFile, name: str) -> bytes:
    """A member, and no more of it than the size that is listed."""
    with zipped.open(name) as member:
        return member.read(zipped.getinfo(name).file_size + 1)


def text_of(zipped: zipfile.ZipFile, name: str) -> bytes:
    """A member that holds JSON."""
    if (size := zipped.getinfo(name).file_size) > MOST_JSON_BYTES:
        raise too_large(f"read '{zipped.filename}'", "bytes of JSON", size, MOST_JSON_BYTES)
    return bytes_of(zipped, name)


class Group(dict[str, Any]):
    """A folder in an HDF5 file: arrays and groups by name, and `attrs` about itself."""

    def __init__(self, items: Any = (), /, **attrs: Any) -> None:
        super().__init__(items)
        self.attrs = attrs

    def at(self, path: str, make: bool = False) -> Any:
        """What lies at a path such as "layers/dense". If nothing does, an empty group."""
        found: Any = self
        for name in filter(None, path.split("/")):
            found = found.setdefault(name, Group()) if make else found.get(name, Group())
        return found

    def arrays(self) -> Iterator[np.ndarray]:
        """The arrays in it, at any depth."""
        for item in self.values():
            yield from item.arrays() if isinstance(item, Group) else [item]


def to_hdf5(root: Group) -> memoryview:
    """The bytes of a file. An array that stands in two places is stored once."""
    import h5py

    buffer, stored = io.BytesIO(), {}  # type: ignore[var-annotated]
    with h5py.File(buffer, "w", libver=("v108", "v108")) as file:  # It has checksums.
        stack = [(root, file)]
        while stack:
            group, target = stack.pop()
            target.attrs.update(group.attrs)
            for name, item in group.items():
                if isinstance(item, Group):
                    stack.append((item, target.create_group(name)))
                elif id(item) in stored:
                    target[name] = stored[id(item)]
                else:
                    checked = bool(item.ndim and item.size)
                    stored[id(item)] = target.create_dataset(name, data=item, fletcher32=checked)
    return buffer.getbuffer()


def from_hdf5(source: BinaryIO, path: PathLike) -> Group:
    """All of a file. One that points to other files is refused."""
    import h5py

    root, arrays, groups, size = Group(), {}, set(), 0  # type: ignore[var-annotated]
    with h5py.File(source, "r") as file:
        stack = [(root, file)]
        while stack:
            group, saved = stack.pop()
            group.attrs = dict(saved.attrs)
            check_version(int(group.attrs.get("minitf_version", 0)))
            for name in saved:
                if not isinstance(saved.get(name, getlink=True), h5py.HardLink):
                    raise ValueError(f"'{name}' is a link")
                if isinstance(item := saved[name], h5py.Group):
                    if item.id in groups:
                        raise ValueError(f"the group '{name}' stands in two places")
                    groups.add(item.id)
                    stack.append((group.setdefault(name, Group()), item))
                    continue
                if not isinstance(item, h5py.Dataset) or item.external or item.is_virtual:
                    raise ValueError(f"'{name}' is not an array in this file")
                if item.id not in arrays:
                    _check_growth(path, size := size + item.nbytes)
                    arrays[item.id] = np.asarray(item[()])
                group[name] = arrays[item.id]
    return root
