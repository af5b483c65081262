"""Checkpoints are read exactly, or refused, and survive a fault at any step of a save."""

import errno
import itertools
import os
import shutil
import weakref
from pathlib import Path

import numpy as np
import pytest

from minitf.core import errors
from minitf.io import files
from minitf.io.checkpoint import table
from minitf.io.checkpoint.bundle import BundleReader, delete_bundle, write_bundle
from minitf.io.checkpoint.state import latest_checkpoint, read_state, write_state
from minitf.io.proto import schema, tensors

RECORDED = Path(__file__).parents[1] / "from_tensorflow"
OLD, NEW = {"a": [1.0, 2.0], "b": [3]}, {"a": [5.0, 6.0, 7.0], "b": [8]}


def contents(prefix):
    reader = BundleReader(prefix)
    return {name: reader.read(name).tolist() for name in reader.names()}


def test_checksum_is_the_masked_crc32c_of_the_standard_example():
    rotated = (files.checksum(b"1234", b"56789") - 0xA282EAD8) % 2**32
    assert (rotated >> 17 | rotated << 15) % 2**32 == 0xE3069283


def test_tensorflows_sharded_checkpoint_is_read():
    assert BundleReader(RECORDED / "sharded").shards == 2
    assert contents(RECORDED / "sharded.index") == {
        "layer/w": [[1, 2, 3], [4, 5, 6]],
        "layer/words": [b"ab\0", b"", b"c" * 200],
        "step": 7,
    }


def test_tensorflows_object_graph_is_read():
    saved = contents(latest_checkpoint(RECORDED))
    graph = schema.TrackableObjectGraph.FromString(saved["_CHECKPOINTABLE_OBJECT_GRAPH"])
    (bias,) = [child for child in graph.nodes[0].children if child.local_name == "bias"]
    assert saved[graph.nodes[bias.node_id].attributes[0].checkpoint_key] == [True, False]


def test_any_layout_and_name_comes_back(tmp_path):
    arrays = {
        "strided": np.arange(12.0).reshape(3, 4).T[::2],
        "big-endian": np.arange(3, dtype=">i4"),
        "empty": np.zeros((0, 3), np.float32),
        "é": np.array(b"ends in zero\0", object),
        **{f"many/{i}": np.uint8(i % 256) for i in range(1100)},
    }
    prefix = tmp_path / "run [1] é" / "model*"
    write_bundle(prefix, arrays)
    assert contents(prefix) == {name: array.tolist() for name, array in arrays.items()}
    delete_bundle(prefix)
    assert not os.listdir(prefix.parent)


def test_saving_does_not_hold_on_to_earlier_arrays(tmp_path):
    references, alive = [], []

    def make():
        alive.append(sum(reference() is not None for reference in references))
        array = np.ones(10)
        references.append(weakref.ref(array))
        return array

    write_bundle(tmp_path / "m", ((str(i), make()) for i in range(5)))
    assert max(alive) <= 1


@pytest.mark.parametrize("hard_links", [True, False])
def test_a_kill_at_any_step_of_an_overwrite_leaves_a_whole_checkpoint(
    tmp_path, monkeypatch, hard_links
):
    live, moments, replace = tmp_path / "live", [], os.replace
    write_bundle(live / "m", OLD)

    def photograph_then_replace(*paths):
        moments.append(shutil.copytree(live, tmp_path / str(len(moments))))
        replace(*paths)

    def refuse(*_):
        raise OSError(errno.EPERM, "no hard links")

    with monkeypatch.context() as patch:
        patch.setattr(os, "replace", photograph_then_replace)
        patch.setattr(os, "link", os.link if hard_links else refuse)
        write_bundle(live / "m", NEW)
    assert [contents(folder / "m") for folder in [*moments, live]] == [OLD] * 3 + [NEW] * 3
    for folder in moments:
        write_bundle(folder / "m", {"c": 1})
        assert sorted(os.listdir(folder)) == ["m.data-00000-of-00001", "m.index"]


@pytest.mark.parametrize("failing_write", range(4))
def test_a_full_disk_leaves_the_old_checkpoint_and_no_litter(tmp_path, monkeypatch, failing_write):
    write_bundle(tmp_path / "m", OLD)
    calls = itertools.count()

    def fsync(_):
        if next(calls) == failing_write:
            raise OSError(errno.ENOSPC, "No space left on device")

    monkeypatch.setattr(os, "fsync", fsync)
    with pytest.raises(errors.ResourceExhaustedError, match="No space"):
        write_bundle(tmp_path / "m", NEW)
    assert (contents(tmp_path / "m"), len(os.listdir(tmp_path))) == (OLD, 2)


def test_errors_name_the_file_and_the_variable(tmp_path):
    reader = BundleReader(write_bundle(tmp_path / "m", OLD))
    with pytest.raises(errors.NotFoundError, match="m' lacks 'x', 'y'"):
        reader.require(["x", "a", "y"])
    data = tmp_path / "m.data-00000-of-00001"
    data.write_bytes(data.read_bytes()[:-1])
    with pytest.raises(errors.DataLossError, match="00001' is damaged.*'b'"):
        reader.read("b")
    data.unlink()
    with pytest.raises(errors.NotFoundError, match="'a' from .*00001"):
        reader.read("a")


@pytest.mark.parametrize(("dtype", "size"), [(1, 4 * 10**15), (1, 8), (7, 8)])
def test_a_claimed_size_is_checked_before_allocating(tmp_path, dtype, size):
    write_bundle(tmp_path / "m", OLD)
    rows = table.decode((tmp_path / "m.index").read_bytes())
    entry = schema.BundleEntryProto(dtype=dtype, shape=tensors.from_shape([10**15]), size=size)
    (tmp_path / "m.index").write_bytes(table.encode({**rows, b"a": entry.SerializeToString()}))
    with pytest.raises(errors.DataLossError, match="'a'"):
        contents(tmp_path / "m")


@pytest.mark.parametrize("checksums", [True, False])
def test_a_mutated_checkpoint_is_read_exactly_or_refused(tmp_path, monkeypatch, checksums):
    original = contents(RECORDED / "sharded")
    if not checksums:  # So that mutations reach the parsers behind the checksums.
        monkeypatch.setattr(table, "checksum", lambda *_: 0)
    write_bundle(tmp_path / "m", original)
    random, refused = np.random.default_rng(0), 0
    for path in sorted(tmp_path.iterdir()):
        whole = path.read_bytes()
        for _ in range(400):
            mutant = bytearray(whole)
            mutant[random.integers(len(whole))] ^= int(random.integers(1, 256))
            path.write_bytes(mutant if random.random() < 0.9 else whole[: random.integers(99)])
            try:
                assert contents(tmp_path / "m") == original or not checksums
            except errors.OpError as error:
                assert str(tmp_path) in str(error)
                refused += 1
        path.write_bytes(whole)
    assert refused > 500


def test_a_folder_of_checkpoints_can_be_moved(tmp_path):
    before, after = tmp_path / "before", tmp_path / "après [2]"
    assert latest_checkpoint(before) is None
    write_state(before, [write_bundle(before / "é-1", OLD), write_bundle(before / "é-2", NEW)])
    before.rename(after)
    assert contents(latest_checkpoint(after)) == NEW
    assert contents(read_state(after).all_model_checkpoint_paths[0]) == OLD
    delete_bundle(after / "é-2")
    with pytest.warns(UserWarning, match="is gone"):
        assert contents(latest_checkpoint(after)) == OLD


@pytest.mark.parametrize("stored", ["/elsewhere/m", r"C:\\runs\\m"])
def test_absolute_paths_from_another_machine_mean_the_files_beside_them(tmp_path, stored):
    write_bundle(tmp_path / "m", OLD)
    (tmp_path / "checkpoint").write_text(f'model_checkpoint_path: "{stored}"')
    assert latest_checkpoint(tmp_path) == str(tmp_path / "m")
