"""`get_file` and the published data sets, from a server on localhost."""

import functools
import hashlib
import http.server
import io
import tarfile
import threading
import zipfile
from pathlib import Path

import numpy as np
import pytest

from minitf.keras import downloads
from minitf.keras.datasets import boston_housing, cifar10, imdb, reuters
from minitf.keras.utils import get_file


@pytest.fixture
def publish(tmp_path, monkeypatch):
    """A function that serves some bytes under a name, and gives their URL."""
    (site := tmp_path / "site").mkdir()
    for name, value in {
        "KERAS_HOME": tmp_path / "keras",
        "MINITF_DATA": tmp_path / "cache",
        "no_proxy": "127.0.0.1",
    }.items():
        monkeypatch.setenv(name, str(value))
    handler = functools.partial(http.server.SimpleHTTPRequestHandler, directory=site)
    with http.server.HTTPServer(("127.0.0.1", 0), handler) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()

        def serve(name, content, module=None):
            (site / name).write_bytes(content)
            url = f"http://127.0.0.1:{server.server_port}/"
            if module is not None:
                monkeypatch.setattr(module, "URL", url)
                monkeypatch.setattr(module, "CHECKSUM", f"md5:{hashlib.md5(content).hexdigest()}")
            return url + name

        yield serve
        server.shutdown()


def tar_of(files):
    with tarfile.open(fileobj=(packed := io.BytesIO()), mode="w:gz") as tar:
        for name, content in files.items():
            item = tarfile.TarInfo(name)
            if isinstance(content, str):
                item.type, item.linkname, content = tarfile.SYMTYPE, content, b""
            item.size = len(content)
            tar.addfile(item, io.BytesIO(content))
    return packed.getvalue()


def zip_of(files):
    with zipfile.ZipFile(packed := io.BytesIO(), "w") as zipped:
        for name, content in files.items():
            zipped.writestr(name, content)
    return packed.getvalue()


def npz_of(**arrays):
    np.savez(packed := io.BytesIO(), **arrays)
    return packed.getvalue()


def test_a_file_is_fetched_once_unless_it_is_forced_or_its_hash_differs(publish, tmp_path):
    path = Path(get_file(origin=publish("a.txt", b"one")))
    assert path == tmp_path / "keras" / "datasets" / "a.txt"
    get_file("a.txt", url := publish("a.txt", b"two"))
    assert path.read_bytes() == b"one"
    with pytest.raises(ValueError, match="hash"):
        get_file("a.txt", url, file_hash="0" * 64, force_download=True)
    assert path.read_bytes() == b"one"
    get_file("a.txt", url, file_hash=hashlib.sha256(b"two").hexdigest())
    assert path.read_bytes() == b"two"
    with pytest.raises(OSError, match="save it as"):
        get_file("b.txt", url + ".gone")


@pytest.mark.parametrize("pack", [tar_of, zip_of])
@pytest.mark.parametrize(
    ("fname", "folder"), [("set.tar.gz", "set_extracted"), ("set", "set"), (None, "s.bin")]
)
def test_an_archive_is_unpacked_where_keras_puts_it(publish, pack, fname, folder):
    path = Path(get_file(fname, publish("s.bin", pack({"a/b.txt": b"text"})), extract=True))
    assert path.name == folder and (path / "a" / "b.txt").read_bytes() == b"text"


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (tar_of({"ok": b"", "../out": b"x"}), "outside"),
        (zip_of({"a/../../out": b"x"}), "outside"),
        (tar_of({"link": ".."}), "link"),
        (tar_of({"large": bytes(2000)}), "more than 1,000 bytes"),
        (tar_of({"a": bytes(range(256))})[:-9], "end"),
        (zip_of({"a": b"text"})[:-9], "cut off"),
    ],
    ids=range(6),
)
def test_a_bad_archive_is_named_and_leaves_nothing(
    publish, tmp_path, monkeypatch, content, message
):
    monkeypatch.setattr(downloads, "MOST_UNPACKED_BYTES", 1000)
    with pytest.raises(ValueError, match=f"bad.tgz.*{message}"):
        get_file("bad.tgz", publish("bad.tgz", content), extract=True)
    assert [path.name for path in (tmp_path / "keras").rglob("*")] == ["datasets", "bad.tgz"]


TEXTS = np.fromiter([[1, 5, 2], [9], [3, 4, 1, 1], [2, 2], [7, 1]], object)


def test_the_sets_are_shuffled_numbered_and_split_as_keras_does(publish):
    publish(
        "imdb.npz", npz_of(x_train=TEXTS, y_train=range(5), x_test=TEXTS[:2], y_test=[0, 1]), imdb
    )
    publish("reuters.npz", npz_of(x=TEXTS, y=range(5)), reuters)
    publish("boston_housing.npz", npz_of(x=np.arange(5.0), y=range(5)), boston_housing)
    found = [
        imdb.load_data(num_words=8, maxlen=5),
        reuters.load_data(skip_top=5, oov_char=None),
        boston_housing.load_data(),
    ]
    # Recorded from Keras, on the same files.
    assert [[part.tolist() for pair in splits for part in pair] for splits in found] == [
        [
            [[1, 2], [1, 4, 2, 5], [1, 5, 5], [1, 2, 4]],
            [1, 0, 3, 4],
            [[1, 2], [1, 4, 2, 5]],
            [1, 0],
        ],
        [[[], [8, 5], [5, 5], [6, 7]], [1, 0, 3, 2], [[10]], [4]],
        [[1.0, 0.0, 3.0, 2.0], [1, 0, 3, 2], [4.0], [4]],
    ]


def test_a_pickle_with_another_checksum_is_never_opened(publish, tmp_path, monkeypatch):
    publish("imdb.npz", npz_of(x_train=TEXTS), imdb)
    publish("imdb.npz", other := npz_of(x_train=TEXTS[:1]))
    (tmp_path / "own.npz").write_bytes(other)
    monkeypatch.setattr(np, "load", lambda *args, **kwargs: pytest.fail("It was opened."))
    for path in ("imdb.npz", tmp_path / "own.npz"):
        with pytest.raises(ValueError, match="hash|checksum"):
            imdb.load_data(path)


def test_cifar_comes_from_its_binary_edition(publish):
    def record(label):
        return bytes([label]) + bytes(range(32)) * 32 + b"\x50" * 1024 + b"\x60" * 1024

    files = {
        "c/data_batch_2.bin": record(2),
        "c/test_batch.bin": record(9),
        "c/data_batch_1.bin": record(1),
    }
    publish("cifar-10-binary.tar.gz", tar_of(files), cifar10)
    (x, y), (_, y_test) = cifar10.load_data()
    assert x.shape == (2, 32, 32, 3) and x[1, 3, 7].tolist() == [7, 0x50, 0x60]
    assert y.tolist() == [[1], [2]] and y_test.tolist() == [[9]]
