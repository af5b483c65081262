"""`get_file`: download a file once, check it, and perhaps unpack it."""

import functools
import os
import shutil
import tarfile
import tempfile
import urllib.parse
import urllib.request
import zipfile
import zlib
from collections.abc import Callable, Iterator
from pathlib import Path, PureWindowsPath
from typing import IO, Any

from minitf.io.files import PathLike

MOST_UNPACKED_BYTES = 2**34
MOST_UNPACKED_FILES = 10**6

Member = tuple[str, int, Callable[[], IO[bytes] | None] | None]  # Name, size; None for a folder.


def keras_folder() -> Path:
    """Where Keras keeps its downloads, so that the two can share them."""
    return Path(os.environ.get("KERAS_HOME") or "~/.keras").expanduser()


def download(url: str, path: Path, checksum: str | None) -> None:
    """Fetch `url` to `path`, which appears only when it is whole. `checksum` is "md5:..." or so."""
    import pooch

    def copy(url: str, target: str, _: Any) -> None:
        shutil.copyfile(urllib.request.url2pathname(urllib.parse.urlparse(url).path), target)

    fetch = pooch.HTTPDownloader(progressbar=True, chunk_size=1 << 16, timeout=30)
    pooch.retrieve(
        url, checksum, path.name, path.parent, downloader=copy if url.startswith("file:") else fetch
    )


def fetch(url: str, path: Path, checksum: str | None) -> None:
    """`download`, with an error that says what to do."""
    try:
        download(url, path, checksum)
    except OSError as error:
        raise OSError(
            f"Could not download {url}: {error}\nTry again, or save it as {path}."
        ) from None
    except ValueError as error:
        raise ValueError(f"Could not download {url}: {error}") from None


def get_file(
    fname: PathLike | None = None,
    origin: str | None = None,
    untar: bool = False,
    md5_hash: str | None = None,
    file_hash: str | None = None,
    cache_subdir: PathLike = "datasets",
    hash_algorithm: str = "auto",
    extract: bool = False,
    archive_format: str | None = "auto",
    cache_dir: PathLike | None = None,
    force_download: bool = False,
) -> str:
    """The path of the file from `origin` in the cache; with `extract`, of its unpacked folder."""
    if origin is None:
        raise ValueError("get_file needs an origin: the URL of the file.")
    name = os.fspath(fname or urllib.parse.urlsplit(origin).path.rpartition("/")[2])
    if not name or name == ".." or Path(name).name != name:
        raise ValueError(f"fname must be a plain name, not {name!r}. cache_dir names its folder.")
    if archive_format not in ("auto", "tar", "zip", None):
        raise ValueError(f'archive_format is "auto", "tar" or "zip", not {archive_format!r}.')
    folder = Path(cache_dir or keras_folder(), cache_subdir).expanduser()
    path, unpacked = folder / name, folder / f"{name.partition('.')[0]}_extracted"
    if (extract or untar) and (not fname or "." not in name):
        path, unpacked = folder / f"{name}_archive", path
    if (digest := file_hash or md5_hash) and hash_algorithm == "auto":
        hash_algorithm = "sha256" if len(digest) == 64 else "md5"
    checksum, before = (
        digest and f"{hash_algorithm}:{digest}",
        path.exists() and path.stat().st_mtime_ns,
    )
    if force_download and before:
        with tempfile.TemporaryDirectory(dir=folder) as scratch:
            fetch(origin, Path(scratch, name), checksum)
            os.replace(Path(scratch, name), path)
    else:
        fetch(origin, path, checksum)
    if not extract and not untar:
        return str(path)
    if archive_format and (not unpacked.exists() or path.stat().st_mtime_ns != before):
        unpack(path, unpacked, "tar" if untar else archive_format)
    return str(unpacked)


def unpack(archive: Path, folder: Path, kind: str) -> None:
    """Put the files of a tar or zip archive into `folder`: all of them, or none."""
    with tempfile.TemporaryDirectory(dir=folder.parent) as scratch:
        (draft := Path(scratch, "draft")).mkdir()
        total = 0
        try:
            for count, (name, size, read) in enumerate(members_of(archive, kind)):
                # Windows's rules know both kinds of slash, and drives.
                if PureWindowsPath(name).anchor or ".." in PureWindowsPath(name).parts:
                    raise ValueError(f"'{name}' would land outside its folder")
                if (total := total + size) > MOST_UNPACKED_BYTES or count >= MOST_UNPACKED_FILES:
                    limits = f"{MOST_UNPACKED_BYTES:,} bytes or {MOST_UNPACKED_FILES:,} files"
                    raise ValueError(f"it holds more than {limits}")
                (draft / name if read is None else (draft / name).parent).mkdir(
                    parents=True, exist_ok=True
                )
                if read is not None:
                    with read() as source, open(draft / name, "wb") as target:  # type: ignore[union-attr]
                        shutil.copyfileobj(source, target)
        except (
            ValueError,
            EOFError,
            OSError,
            zlib.error,
            tarfile.TarError,
            zipfile.BadZipFile,
        ) as error:
            raise ValueError(f"Cannot unpack '{archive}': {error}.") from None
        if folder.exists():
            shutil.copytree(draft, folder, dirs_exist_ok=True)
        else:
            draft.rename(folder)


def members_of(archive: Path, kind: str) -> Iterator[Member]:
    """The files and folders of an archive. Links and devices are refused."""
    if kind == "zip" or (kind == "auto" and not tarfile.is_tarfile(archive)):
        if not zipfile.is_zipfile(archive):
            raise ValueError("it is cut off, or not a tar or zip archive. Try force_download=True")
        with zipfile.ZipFile(archive) as zipped:
            for entry in zipped.infolist():
                read = None if entry.is_dir() else functools.partial(zipped.open, entry)
                yield entry.filename, entry.file_size, read
        return
    with tarfile.open(archive) as tar:
        for item in tar:
            if not item.isfile() and not item.isdir():
                raise ValueError(f"'{item.name}' is a link or a device, which could lead anywhere")
            yield (
                item.name,
                item.size,
                None if item.isdir() else functools.partial(tar.extractfile, item),
            )
        while tar.fileobj.read(1 << 20):  # type: ignore[union-attr]
            pass  # Only its end shows that a compressed archive is whole.
