"""Files that are either whole or absent, checksums, and errors that name the file.

A write that is interrupted leaves half a file. A rename cannot be interrupted. So a file is written
under a temporary name, flushed to the disk, and only then renamed.
"""

import contextlib
import errno
import os
import re
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

from minitf.framework import errors

PathLike = str | os.PathLike[str]

_ERRORS = {
    errno.ENOENT: errors.NotFoundError,
    errno.ENOTDIR: errors.NotFoundError,
    errno.EEXIST: errors.AlreadyExistsError,
    errno.EISDIR: errors.FailedPreconditionError,
    errno.EACCES: errors.PermissionDeniedError,
    errno.EPERM: errors.PermissionDeniedError,
    errno.EROFS: errors.PermissionDeniedError,
    errno.ENOSPC: errors.ResourceExhaustedError,
    errno.EDQUOT: errors.ResourceExhaustedError,
    errno.EFBIG: errors.ResourceExhaustedError,
}


@contextlib.contextmanager
def reporting(action: str) -> Iterator[None]:
    """Turn the system's errors into TensorFlow's, saying "Cannot <action>"."""
    try:
        yield
    except OSError as error:
        kind = _ERRORS.get(error.errno or 0, errors.UnknownError)
        raise kind(None, None, f"Cannot {action}: {error.strerror or error}.") from error


def damaged(path: PathLike, problem: object) -> errors.DataLossError:
    """The error for a file whose bytes are not what was written."""
    return errors.DataLossError(None, None, f"'{path}' is damaged: {str(problem).rstrip('.')}.")


def read_bytes(path: PathLike) -> bytes:
    """All of a file."""
    with reporting(f"read '{path}'"):
        return Path(path).read_bytes()


def write_atomically(path: PathLike, content: bytes) -> None:
    """Replace a file, making its folder if need be. A fault leaves the old file as it was."""
    with reporting(f"write '{path}'"), Drafts(path) as drafts:
        publish(drafts.write([content]), path)


class Drafts:
    """Temporary files beside `path`. Those not published are removed, a killed process's too."""

    def __init__(self, path: PathLike) -> None:
        self._path = Path(path)

    def __enter__(self) -> "Drafts":
        self._path.parent.mkdir(parents=True, exist_ok=True)
        self.remove()
        return self

    def __exit__(self, *_: object) -> None:
        with contextlib.suppress(OSError):
            self.remove()

    def remove(self) -> None:
        """Remove all drafts of `path`."""
        for draft in siblings(self._path, r"\.draft-[0-9a-f]{12}"):
            draft.unlink(missing_ok=True)

    def write(self, chunks: Iterable[Any]) -> Path:
        """A new draft that holds `chunks`, on the disk."""
        draft = self._new_name()
        with open(draft, "xb") as file:
            file.writelines(chunks)
            file.flush()
            os.fsync(file.fileno())
        return draft

    def duplicate(self, original: Path) -> Path:
        """A second draft with the same bytes, which takes no space where hard links exist."""
        try:
            os.link(original, draft := self._new_name())
            return draft
        except OSError:
            with open(original, "rb") as file:
                return self.write(iter(lambda: file.read(1 << 20), b""))

    def _new_name(self) -> Path:
        return Path(f"{self._path}.draft-{os.urandom(6).hex()}")


def siblings(prefix: PathLike, suffix_pattern: str) -> list[Path]:
    """The files named `prefix` plus a suffix. Unlike a glob, this lets names hold brackets."""
    folder, name = Path(prefix).parent, Path(prefix).name
    pattern = re.compile(re.escape(name) + suffix_pattern)
    return [folder / found for found in os.listdir(folder) if pattern.fullmatch(found)]


def publish(draft: Path, path: PathLike) -> None:
    """Rename a draft, and have the rename reach the disk before any later one."""
    os.replace(draft, path)
    with contextlib.suppress(OSError):  # Not every system can flush a folder.
        folder = os.open(draft.parent, os.O_RDONLY)
        try:
            os.fsync(folder)
        finally:
            os.close(folder)


def checksum(*chunks: Any) -> int:
    """The CRC-32C of some bytes, masked: rotated and offset, so checksums can be checksummed."""
    import google_crc32c

    crc, step = 0, 1 << 18
    for chunk in chunks:
        for start in range(0, len(chunk), step):  # The library wants `bytes`, so copy in pieces.
            crc = google_crc32c.extend(crc, bytes(chunk[start : start + step]))
    return ((crc >> 15 | crc << 17) + 0xA282EAD8) & 0xFFFFFFFF
