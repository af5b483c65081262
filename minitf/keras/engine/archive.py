"""The file that holds a model or its weights: a zip of `minitf.json` and one `.npy` per array.

`docs/keras.md` describes the format. Reading it runs no code, and writing it either replaces the
old file whole or leaves it as it was. Nothing here knows about layers.
"""

from __future__ import annotations

import functools
import itertools
import json
import math
import os
import zlib
from typing import TYPE_CHECKING, Any

import numpy as np

from minitf.io.files import PathLike, replacing, reporting, too_large

if TYPE_CHECKING:
    from zipfile import ZipFile

FORMAT, VERSION = "minitf.keras", 1
MOST_JSON_BYTES = 2**26
MOST_GROWTH = 2**30  # minitf does not compress, but a user may have zipped the files again.

_JSON = "minitf.json"
_READ_ERRORS = (zlib.error, OSError, EOFError, KeyError, TypeError, ValueError, RuntimeError)


def write(path: PathLike, content: dict[str, Any]) -> None:
    """Write `content`: plain data, in which arrays may stand anywhere."""
    import zipfile

    numbers = itertools.count()
    with replacing(path) as file, zipfile.ZipFile(file, "w") as archive:

        def store(array: np.ndarray) -> dict[str, str]:
            name = f"{next(numbers)}.npy"
            with archive.open(name, "w", force_zip64=True) as member:
                np.save(member, array, allow_pickle=False)
            return {"$array": name}

        whole = {"format": FORMAT, "version": VERSION, **content}
        text = json.dumps(whole, default=store, indent=1)
        if len(text) > MOST_JSON_BYTES:
            raise too_large(f"write '{path}'", "bytes of JSON", len(text), MOST_JSON_BYTES)
        archive.writestr(_JSON, text)


def read(path: PathLike) -> dict[str, Any]:
    """What `write` was given."""
    import zipfile

    with open(path, "rb") as file, reporting(f"read '{path}'"):
        try:
            with zipfile.ZipFile(file) as archive:
                _check_size(archive, path)
                with archive.open(_JSON) as member:
                    text = member.read(MOST_JSON_BYTES)  # Bounded, even if the listed size lies.
                # The version comes first: a newer one may keep its arrays in another way.
                version = _version(json.loads(text))
                if version <= VERSION:
                    return _with_arrays(text, archive)
        except (zipfile.BadZipFile, *_READ_ERRORS) as error:
            raise damaged(path, error) from None
    raise ValueError(
        f"{path} has version {version} of the format, and this minitf reads up to version"
        f" {VERSION}. Upgrade minitf."
    )


def damaged(path: PathLike, error: Exception) -> ValueError:
    """The error for a file that does not hold what `write` writes."""
    cause = "it is nested too deeply" if isinstance(error, RecursionError) else error
    return ValueError(
        f"{path} is damaged, or was not saved by minitf ({cause}).\nminitf cannot"
        " read Keras's own files: pass the arrays of get_weights() to set_weights()."
    )


def _check_size(archive: ZipFile, path: PathLike) -> None:
    import zipfile

    members, action = archive.infolist(), f"read '{path}'"
    if any(m.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED) for m in members):
        raise ValueError("it is compressed, and not by the usual method, deflate")
    unpacked, most = sum(m.file_size for m in members), os.path.getsize(path) + MOST_GROWTH
    if unpacked > most:
        raise too_large(action, "bytes once it is unpacked", unpacked, most)
    if (size := archive.getinfo(_JSON).file_size) > MOST_JSON_BYTES:
        raise too_large(action, "bytes of JSON", size, MOST_JSON_BYTES)


def _version(content: Any) -> int:
    if not isinstance(content, dict) or content.get("format") != FORMAT:
        raise ValueError(f"its format is not '{FORMAT}'")
    return content["version"]


def _with_arrays(text: bytes, archive: ZipFile) -> dict[str, Any]:
    """The JSON `text`, with an array in place of each `{"$array": name}`."""
    array_named = functools.cache(lambda name: _read_array(archive, name))
    content = json.loads(
        text, object_hook=lambda item: array_named(item["$array"]) if "$array" in item else item
    )
    if not all(isinstance(weight, np.ndarray) for weight in content["weights"]):
        raise ValueError("its weights are not arrays")
    return content


def _read_array(archive: ZipFile, name: str) -> np.ndarray:
    with archive.open(name) as member:
        np.lib.format.read_magic(member)
        shape, _, dtype = np.lib.format.read_array_header_1_0(member)
        # NumPy would allocate whatever the header asks for.
        if member.tell() + math.prod(shape) * dtype.itemsize != archive.getinfo(name).file_size:
            raise ValueError(f"{name} does not hold an array of the shape it claims, {shape}")
        member.seek(0)
        return np.lib.format.read_array(member, allow_pickle=False)
