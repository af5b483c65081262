"""Files that are either whole or absent, checksums, and errors that name the file.

A write that is interrupted leaves half a file. A rename cannot be interrupted. So a file is written
under a temporary name, flushed to the disk, and only then renamed.
"""

import contextlib
import errno
import os
import re
import threading
import weakref
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any, BinaryIO

from minitf.core import errors

PathLike = str | os.PathLike[str]

MOST_BYTES = 2**31 - 1  # Of a file that is read whole. It is also protobuf's limit.

_turns: weakref.WeakValueDictionary[tuple[int, str], Any] = weakref.WeakValueDictionary()
_turns_lock = threading.Lock()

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
    except MemoryError as error:
        message = f"Cannot {action}: there is not enough memory. {error}".rstrip()
        raise errors.ResourceExhaustedError(None, None, message) from None


def damaged(path: PathLike, problem: object) -> errors.DataLossError:
    """The error for a file whose bytes are not what was written."""
    return errors.DataLossError(None, None, f"'{path}' is damaged: {str(problem).rstrip('.')}.")


def too_large(action: str, what: str, count: int, most: int, hint: str = "") -> errors.OpError:
    """The error for a file that is beyond one of minitf's limits."""
    message = f"Cannot {action}: it has {count:,} {what}, and the limit is {most:,}.{hint}"
    return errors.ResourceExhaustedError(None, None, message)


def check_version(subject: str, needed: int, own: int) -> None:
    """Raise if a file asks for a reader of a later version of its format than `own`."""
    if needed > own:
        message = (
            f"{subject} needs version {needed} of its format, and this minitf reads up to"
            f" version {own}. Upgrade minitf."
        )
        raise errors.UnimplementedError(None, None, message)


def read_bytes(path: PathLike) -> bytes:
    """All of a file."""
    with reporting(action := f"read '{path}'"):
        if (size := os.path.getsize(path)) > MOST_BYTES:
            raise too_large(action, "bytes", size, MOST_BYTES)
        return Path(path).read_bytes()


@contextlib.contextmanager
def replacing(path: PathLike) -> Iterator[BinaryIO]:
    """A file to write, which becomes `path` when the block ends. A fault leaves the old one."""
    target = os.path.realpath(path)  # A symbolic link stays one.
    with reporting(f"write '{path}'"), Drafts(target) as drafts:
        with drafts.open() as file:
            yield file
        publish(Path(file.name), target)


class Drafts:
    """Temporary files beside `path`. Those not published are removed, a killed process's too."""

    def __init__(self, path: PathLike) -> None:
        self._path = Path(path)
        with _turns_lock:
            self._turn = _turns.setdefault((os.getpid(), os.path.realpath(path)), threading.RLock())

    def __enter__(self) -> "Drafts":
        self._path.parent.mkdir(parents=True, exist_ok=True)
        self._turn.acquire()  # Or two threads would remove each other's drafts.
        with contextlib.suppress(OSError):
            self.remove()
        return self

    def __exit__(self, *_: object) -> None:
        with contextlib.suppress(OSError):
            self.remove()
        self._turn.release()

    def remove(self) -> None:
        """Remove all drafts of `path`."""
        for draft in siblings(self._path, r"\.draft-[0-9a-f]{12}"):
            draft.unlink(missing_ok=True)

    @contextlib.contextmanager
    def open(self) -> Iterator[BinaryIO]:
        """A new draft to write, which is on the disk when the block ends."""
        with open(self._new_name(), "xb") as file:
            yield file
            file.flush()
            os.fsync(file.fileno())

    def write(self, chunks: Iterable[Any]) -> Path:
        """A new draft that holds `chunks`."""
        with self.open() as file:
            file.writelines(chunks)
        return Path(file.name)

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
    with contextlib.suppress(OSError):  # There may be no old file.
        os.chmod(draft, os.stat(path).st_mode & 0o777)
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
