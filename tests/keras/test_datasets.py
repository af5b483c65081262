"""Downloads, from a server on localhost."""

import functools
import gzip
import hashlib
import http.server
import threading

import numpy as np
import pytest
from minitf.compat.v1.examples.tutorials.mnist import input_data

import minitf as tf
from minitf.keras.datasets import files, mnist
from minitf.keras.datasets.idx import read_idx

IMAGES, LABELS = np.arange(24, dtype=np.uint8).reshape(6, 2, 2), np.arange(6, dtype=np.uint8)


@pytest.fixture
def site(tmp_path, monkeypatch):
    """The folder that is served in MNIST's place."""
    folder, checksums = tmp_path / "site", []
    folder.mkdir()
    for name, array in zip(files.IDX_NAMES, [IMAGES, LABELS] * 2):
        header = bytes([0, 0, 8, array.ndim]) + np.array(array.shape, ">u4").tobytes()
        content = gzip.compress(header + array.tobytes())
        (folder / f"{name}.gz").write_bytes(content)
        checksums.append(f"md5:{hashlib.md5(content).hexdigest()}")
    handler = functools.partial(http.server.SimpleHTTPRequestHandler, directory=folder)
    with http.server.HTTPServer(("127.0.0.1", 0), handler) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        monkeypatch.setattr(mnist, "URL", f"http://127.0.0.1:{server.server_port}/")
        monkeypatch.setattr(mnist, "CHECKSUMS", checksums)
        monkeypatch.setattr(files, "SYSTEM_FOLDER", tmp_path / "none")
        monkeypatch.setenv("MINITF_DATA", str(tmp_path / "cache"))
        monkeypatch.setenv("no_proxy", "127.0.0.1")
        yield folder
        server.shutdown()


def test_a_data_set_is_downloaded_once(site):
    mnist.load_data()
    site.rename(site.with_name("gone"))
    (x, y), _ = mnist.load_data()
    assert np.array_equal(x, IMAGES) and np.array_equal(y, LABELS)


def test_a_wrong_checksum_leaves_nothing_in_the_cache(site):
    (site / f"{files.IDX_NAMES[0]}.gz").write_bytes(b"cut short")
    with pytest.raises(OSError, match="checksum"):
        mnist.load_data()
    assert not list((files.cache_folder() / "mnist").iterdir())


def test_a_failed_download_says_where_to_put_the_files(site):
    site.rename(site.with_name("gone"))
    with pytest.raises(OSError, match="put train-images.*cache"):
        mnist.load_data()


def test_the_tutorial_reader_serves_each_example_of_a_local_folder_once_an_epoch(site):
    data = input_data.read_data_sets(site, one_hot=True, validation_size=2)
    labels = [data.train.next_batch(2)[1].argmax(1) for _ in range(2)]
    assert sorted(np.concatenate(labels)) == [2, 3, 4, 5] and not files.cache_folder().exists()
    np.testing.assert_allclose(data.test.images, IMAGES.reshape(6, 4) / 255, rtol=1e-6)


def test_a_folder_that_lacks_one_file_is_not_passed_over_for_other_data(site):
    mnist.load_data()
    (site / "t10k-labels-idx1-ubyte.gz").unlink()
    with pytest.raises(FileNotFoundError, match="lacks t10k-labels"):
        mnist.load_data(site)


def test_files_may_be_unpacked_under_names_with_a_dot(site):
    for path in list(site.iterdir()):
        path.with_name(path.stem.replace("-idx", ".idx")).write_bytes(
            gzip.decompress(path.read_bytes())
        )
        path.unlink()
    (x, _), _ = mnist.load_data(site)
    assert np.array_equal(x, IMAGES) and not files.cache_folder().exists()


def test_images_need_as_many_labels(site):
    (site / "train-labels-idx1-ubyte").write_bytes(b"\0\0\x08\x01\0\0\0\x01\x07")
    with pytest.raises(ValueError, match=r"\(6, 2, 2\).*\(1,\)"):
        mnist.load_data(site)


def test_an_idx_file_of_any_other_length_is_refused(site):
    path = site / "train-images-idx3-ubyte.gz"
    packed = path.read_bytes()
    plain = gzip.decompress(packed)
    cut = [whole[:size] for whole in (packed, plain) for size in range(len(whole))]
    for content in [*cut, plain + b"\0", packed + gzip.compress(bytes(10**6))]:
        path.write_bytes(content)
        with pytest.raises(ValueError, match="not a whole idx file"):
            read_idx(path)


def test_an_idx_header_cannot_ask_for_any_amount_of_memory(tmp_path):
    (tmp_path / "x").write_bytes(b"\0\0\x08\x02" + b"\xff" * 8)
    with pytest.raises(tf.errors.ResourceExhaustedError, match="by its header"):
        read_idx(tmp_path / "x")
