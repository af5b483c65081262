"""Files as people save them, and files that are damaged."""

import gzip
import operator
import subprocess
import sys

import numpy as np
import pytest

import minitf as tf
from minitf.io.content.images import pixels_of
from minitf.io.events import read_events

CLEAN = "town,rooms\nAda,3\nBly,4\n"
make_csv_dataset = tf.data.experimental.make_csv_dataset


def table(path, **options):
    (batch,) = make_csv_dataset(path, 9, num_epochs=1, shuffle=False, **options)
    return {key: column.numpy().tolist() for key, column in batch.items()}


@pytest.mark.parametrize(
    "text",
    [
        "\ufeff" + CLEAN,
        CLEAN.replace("\n", "\r\n"),
        CLEAN.replace("\n", "\r"),
        CLEAN + "\n\n",
        CLEAN[:-1],
        '"town","rooms"\n"Ada","3"\n"Bly",4\n',
    ],
)
def test_a_table_as_people_save_it_reads_like_a_clean_one(tmp_path, text):
    (path := tmp_path / "t.csv").write_bytes(text.encode())
    assert table(path) == {"town": [b"Ada", b"Bly"], "rooms": [3, 4]}
    rows = tf.data.TextLineDataset(path).skip(1).map(lambda x: tf.io.decode_csv(x, ["", 0]))
    assert list(rows.as_numpy_iterator()) == [(b"Ada", 3), (b"Bly", 4)]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (CLEAN.replace(",", ";").encode(), r"t.csv', line 1.*field_delim=';'"),
        (b"town,rooms\nAda,3\nBly,4,5\n", r"t.csv', line 3: 2 fields are expected"),
        (b'town,rooms\nAda,3\n"Bly,4\n', r"t.csv', line 3: .*quotes"),
        (b'town,rooms\nAda,3\n\nBly,"4,5"\n', r"t.csv', line 4: field 1: '4,5' .*decimal point"),
        (CLEAN.encode("utf-16"), r"t.csv' .*UTF-16"),
        (b"Report\n" + CLEAN.encode(), "line 2 has 2 fields.*header must be the first"),
        (b"", "t.csv' is empty"),
    ],
)
def test_a_bad_table_is_named_with_its_line(tmp_path, content, message):
    (path := tmp_path / "t.csv").write_bytes(content)
    with pytest.raises((ValueError, tf.errors.OpError), match=message):
        table(path, num_rows_for_inference=1)


def test_empty_rows_are_no_examples_and_a_stray_word_gets_a_warning(tmp_path):
    (path := tmp_path / "t.csv").write_text(CLEAN + ",\nCy,n/a\n,\n")
    with pytest.warns(UserWarning, match="line 5: 'n/a' is no number"):
        assert table(path)["rooms"] == [b"3", b"4", b"n/a"]


def test_the_rows_after_a_bad_one_still_come(tmp_path):
    (path := tmp_path / "t.csv").write_text("1\nx\n\n3\n\n")
    rows = tf.data.experimental.CsvDataset(path, [7]).ignore_errors()
    assert list(rows.as_numpy_iterator()) == [(1,), (7,), (3,)]


@pytest.mark.parametrize("compression", [None, "GZIP"])
def test_a_record_file_that_is_cut_off_is_named(tmp_path, compression):
    with tf.io.TFRecordWriter(path := tmp_path / "r", compression) as writer:
        writer.write(b"one")
        writer.write(b"two")
    whole = path.read_bytes()
    for length in set(range(1, len(whole))) - {len(whole) // 2 * (not compression)}:
        path.write_bytes(whole[:length])
        with pytest.raises(tf.errors.DataLossError, match="r' is damaged"):
            list(tf.data.TFRecordDataset(path, compression))


def test_a_compressed_record_file_says_what_it_needs(tmp_path):
    (path := tmp_path / "r").write_bytes(gzip.compress(b"some records"))
    with pytest.raises(tf.errors.DataLossError, match="GZIP"):
        list(tf.data.TFRecordDataset(path))


def test_a_damaged_image_in_a_folder_is_named(tmp_path):
    (tmp_path / "cats").mkdir()
    whole = tf.io.encode_png(np.arange(768, dtype=np.uint8).reshape(16, 16, 3)).numpy()
    (tmp_path / "cats" / "tom.png").write_bytes(whole[:50])
    with pytest.raises(tf.errors.InvalidArgumentError, match="tom.png"):
        list(tf.keras.utils.image_dataset_from_directory(tmp_path))


def test_a_new_iterator_goes_on_where_a_saved_one_was(tmp_path):
    first, second = (iter(tf.data.Dataset.range(50).shuffle(50)) for _ in range(2))
    seen = [int(next(first)) for _ in range(20)]
    tf.train.Checkpoint(it=second).restore(tf.train.Checkpoint(it=first).save(tmp_path / "c"))
    assert sorted(seen + [int(n) for n in second]) == list(range(50))
    (module := tf.Module()).it = first
    assert module.variables == ()


def test_summaries_hold_text_and_images(tmp_path):
    with tf.summary.create_file_writer(tmp_path).as_default(step=1):
        tf.summary.text("note", "**done**")
        tf.function(lambda x: tf.summary.image("digits", x, max_outputs=2))(tf.ones([5, 2, 4, 1]))
    note, digits = [v for e in read_events(next(tmp_path.iterdir())) for v in e.summary.value]
    assert (note.metadata.plugin_data.plugin_name, note.tensor.string_val) == (
        "text",
        [b"**done**"],
    )
    width, height, *files = digits.tensor.string_val
    assert (width, height, len(files)) == (b"4", b"2", 2) and (pixels_of(files[0], 0) == 255).all()


@pytest.mark.parametrize(
    "name",
    [
        "ragged",
        "SparseTensor",
        "sets",
        "queue",
        "complex64",
        "keras.applications",
        "profiler",
        "io.VarLenFeature",
    ],
)
def test_what_is_left_out_says_so(name):
    with pytest.raises(AttributeError, match="on purpose"):
        operator.attrgetter(name)(tf)


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
def test_nextafter_is_numpys_for_every_kind_of_float(dtype):
    info, bits = np.finfo(dtype), np.random.default_rng(0).bytes(80_000)
    edges = [0, 1, 2, info.tiny, 2 * info.tiny, info.smallest_subnormal, info.max, np.inf, np.nan]
    x = np.concatenate([np.frombuffer(bits, dtype), dtype(edges), -dtype(edges)])
    for goal in dtype([np.inf, -np.inf, 0, 1]):
        with np.errstate(all="ignore"):
            np.testing.assert_array_equal(tf.math.nextafter(x, goal), np.nextafter(x, goal))


def test_none_of_it_is_loaded_until_jupyter_asks_for_the_extension():
    program = """
import sys, minitf
late = ("minitf.io.content", "minitf.strings", "minitf.ops.rare", "PIL")
assert not [name for name in sys.modules if name.startswith(late)]
from IPython import InteractiveShell
InteractiveShell().run_cell("%load_ext minitf\\nimport tensorflow, keras").raise_error()
assert sys.modules["tensorflow"].Variable is minitf.Variable
assert sys.modules["keras"] is minitf.keras
"""
    subprocess.run([sys.executable, "-c", program], check=True)
