"""Reading data as textbooks do: strings, text, CSV, TFRecord and image files, and windows."""

import base64
import contextlib
import os
import tempfile
from pathlib import Path

import numpy as np
from kit import data, plain, raised, tolerance

HOUSES = 'town,rooms,area,price\nAda,3,71.5,100\n"Bly, East",,40,80\n,5,1e2,3000000000\n'
PIXELS = (data(6, 8, 3, low=0, high=255)).astype(np.uint8)


@contextlib.contextmanager
def _folder(**files):
    """Work in a new folder, with these files."""
    with tempfile.TemporaryDirectory() as folder:
        os.chdir(folder)
        for name, text in files.items():
            Path(name.replace("_", ".")).write_bytes(text.encode())
        yield


# Strings


def strings_are_measured_cut_and_joined(tf):
    words, s = tf.constant(["Café", " au lait ", ""]), tf.strings
    return plain(
        [
            "a " + words + tf.constant("!"),
            words == "Café",
            [s.length(words), s.length(words, unit="UTF8_CHAR")],
            [s.lower("ÉA"), s.lower("ÉA", "utf-8"), s.upper(words), s.strip(words)],
            [
                s.substr(words[:2], 1, 3),
                s.substr("Café", -2, 2, "UTF8_CHAR"),
                s.substr("hello", [0, 2], [2, 9]),
            ],
            s.join([words, "x", words], "-"),
            [
                s.reduce_join([["a", "b"], ["c", "d"]], axis, separator=" ")
                for axis in (None, 0, -1, [0, 1])
            ],
            [
                s.to_number(["1.5", " -2e3"]),
                s.to_number("12", tf.int32),
                raised(lambda: s.to_number("1,5")) is None,
            ],
            [
                tf.as_string([1, -20]),
                tf.as_string(0.5),
                tf.as_string(3.14159, precision=2),
                tf.as_string(True),
            ],
            s.to_hash_bucket_fast(["", "cat", "a much longer string " * 9], 1000),
        ]
    )


def patterns_clean_a_review(tf):
    s, review = tf.strings, tf.constant(["Great<br />film, 10/10!\n", "naïve $5"])
    return plain(
        [
            s.regex_replace(review, "<br\\s*/?>", " "),
            s.regex_replace(review, "[[:punct:]]", ""),
            s.regex_replace(review, r"(\w+) ", r"[\1|\0]", replace_global=False),
            s.regex_replace(review, r"[$]|!$", "#"),
            s.regex_full_match(review, ".*\\d"),
        ]
    )


def strings_split_into_words_and_code_points(tf):
    s, lines = tf.strings, ["to be  or", "né"]
    points = s.unicode_decode(lines, "UTF-8")
    return plain(
        [
            [s.split("a b  c"), s.split("a,,b", ","), s.split("a/b/c", "/", maxsplit=1)[-1]],
            [
                s.split(lines).to_tensor(),
                s.split(lines).to_list(),
                s.split(lines)[0],
                s.split(lines).row_lengths(),
            ],
            [
                points.to_tensor(-1),
                s.unicode_encode(points, "UTF-8"),
                s.unicode_encode([233, 97], "UTF-8"),
            ],
            [s.unicode_split("né", "UTF-8"), s.bytes_split("né")],
        ]
    )


def strings_work_in_a_function(tf):
    @tf.function
    def label_of(path):
        parts = tf.strings.split(path + ".png", "/")
        return tf.strings.upper(parts[-2]) + "!", tf.strings.length(parts)

    return plain([label_of(tf.constant(path)) for path in ("x/cats/1", "dogs/22")])


# Files


def lines_of_several_files_are_interleaved(tf):
    with _folder(a_txt="head\na1\n\na2\na3", b_txt="head\r\nb1\r\n", c_txt="head\nc1\nc2\n"):
        files = tf.data.Dataset.list_files("*.txt", shuffle=False)
        mixed = files.interleave(lambda path: tf.data.TextLineDataset(path).skip(1), cycle_length=2)
        whole = tf.data.TextLineDataset(["a.txt", "b.txt"])
        return plain([mixed, whole.batch(4), tf.io.read_file("b.txt"), str(mixed.element_spec)])


def lines_are_decoded_as_csv(tf):
    defaults = ["?", 0, tf.constant([], tf.float32), tf.constant([], tf.int64)]
    with _folder(h_csv=HOUSES):
        lines = tf.data.TextLineDataset("h.csv").skip(1)
        rows = plain(
            [
                lines.map(lambda x: tf.io.decode_csv(x, defaults)),
                lines.batch(2).map(lambda x: tf.io.decode_csv(x, [0.0], select_cols=[2])),
            ]
        )
    return [
        rows,
        [
            raised(lambda: tf.io.decode_csv(text, defaults))
            for text in ("a,1,2", "a,1,,2", "a,x,1,2")
        ],
    ]


def csv_files_become_batches_of_columns(tf):
    more = tf.data.experimental
    with _folder(h_csv=HOUSES):
        return plain(
            [
                more.CsvDataset("h.csv", [[77], tf.float32], header=True, select_cols=[1, 2]),
                more.make_csv_dataset("h.csv", 2, label_name="price", num_epochs=1, shuffle=False),
                more.make_csv_dataset(
                    "h.csv", 4, select_columns=["area", "town"], shuffle=False
                ).take(1),
            ]
        )


def _person(tf, name, scores):
    t = tf.train
    features = {
        "name": t.Feature(bytes_list=t.BytesList(value=[name])),
        "id": t.Feature(int64_list=t.Int64List(value=[len(name)])),
    }
    if scores:
        features["scores"] = t.Feature(float_list=t.FloatList(value=scores))
    return t.Example(features=t.Features(feature=features))


def examples_go_through_a_tfrecord_file(tf):
    wanted = {
        "name": tf.io.FixedLenFeature([], tf.string),
        "id": tf.io.FixedLenFeature([1], tf.int64),
        "age": tf.io.FixedLenFeature([], tf.float32, default_value=7.0),
        "scores": tf.io.FixedLenSequenceFeature([], tf.float32, allow_missing=True),
    }
    people = [_person(tf, b"Al\0", [1.0, 2.5]), _person(tf, b"Bea", []), _person(tf, b"C", [3.0])]
    with _folder():
        for path, options in (("plain", None), ("packed", tf.io.TFRecordOptions("GZIP"))):
            with tf.io.TFRecordWriter(path, options) as writer:
                for person in people:
                    writer.write(person.SerializeToString(deterministic=True))
        one_by_one = tf.data.TFRecordDataset(["plain"]).map(
            lambda x: tf.io.parse_single_example(x, wanted)
        )
        together = (
            tf.data.TFRecordDataset("packed", "GZIP")
            .batch(3)
            .map(lambda x: tf.io.parse_example(x, wanted))
        )
        shapes = [spec.shape.as_list() for spec in tf.nest.flatten(together.element_spec)]
        found = plain([one_by_one, together, shapes, base64.b64encode(Path("plain").read_bytes())])
    lacking = {"age": tf.io.FixedLenFeature([], tf.int64)}
    return [
        found,
        raised(lambda: tf.io.parse_single_example(people[0].SerializeToString(), lacking)),
    ]


def a_sequence_example_has_a_context_and_steps(tf):
    t = tf.train
    steps = t.FeatureList(
        feature=[t.Feature(int64_list=t.Int64List(value=[i, 2 * i])) for i in range(3)]
    )
    example = t.SequenceExample(
        context=_person(tf, b"Al", []).features,
        feature_lists=t.FeatureLists(feature_list={"xy": steps}),
    )
    context, lists = (
        {"name": tf.io.FixedLenFeature([], tf.string)},
        {"xy": tf.io.FixedLenSequenceFeature([2], tf.int64)},
    )
    return plain(tf.io.parse_single_sequence_example(example.SerializeToString(), context, lists))


def tensors_are_stored_as_strings(tf):
    text = tf.io.serialize_tensor(data(2, 3))
    with _folder(r_bin="HHabcdefF"):
        pieces = plain(tf.data.FixedLengthRecordDataset("r.bin", 3, 2, 1))
    raw = [tf.io.decode_raw([b"\1\0\2\0", b"\0\1\0\0"], tf.int16, order) for order in (True, False)]
    return plain([text, tf.io.parse_tensor(text, tf.float32), raw, pieces])


def images_are_encoded_and_decoded(tf):
    png, smooth = tf.io.encode_png(PIXELS), np.full([8, 8, 3], [200, 90, 30], np.uint8)
    again = tf.image.decode_jpeg(tf.io.encode_jpeg(smooth), channels=3).numpy()
    return plain(
        [
            [
                tf.io.decode_png(png),
                tf.io.decode_image(png, 4).shape.as_list(),
                tf.io.decode_image(png, dtype=tf.float32)[0],
            ],
            [again.shape, bool(np.abs(again.astype(int) - smooth).max() <= 2)],
        ]
    ) + [raised(lambda: tf.io.decode_jpeg(b"not an image"))]


@tolerance(1e-4)
def a_folder_for_each_class_becomes_a_dataset(tf):
    with _folder():
        for i, kind in enumerate(["cat", "dog", "dog", "cat", "dog"]):
            os.makedirs(f"all/{kind}", exist_ok=True)
            tf.io.write_file(f"all/{kind}/{i}.png", tf.io.encode_png(PIXELS + i))
            tf.io.write_file(f"all/{kind}/{i}.txt", f"{kind} {i}")
        images = tf.keras.utils.image_dataset_from_directory(
            "all", image_size=(2, 2), batch_size=3, shuffle=False
        )
        train, test = tf.keras.utils.text_dataset_from_directory(
            "all", label_mode="binary", validation_split=0.4, subset="both", seed=1
        )
        return plain([images, images.class_names, test, sorted(plain(train)[0][0])])


# Regrouping


def windows_become_inputs_and_targets(tf):
    numbers = tf.data.Dataset.range(7)
    pairs = (
        numbers.window(4, shift=1, drop_remainder=True)
        .flat_map(lambda w: w.batch(4))
        .map(lambda w: (w[:-1], w[-1]))
    )
    both = tf.data.Dataset.zip((numbers, numbers.map(lambda n: -n))).window(3)
    kinds = [numbers.window(*options) for options in [(3,), (3, 2), (2, 3, 2), (3, 1, 2, True)]]
    return plain([pairs.batch(3), kinds, list(map(len, kinds)), both, str(pairs.element_spec)])


def a_function_loops_over_flattened_windows(tf):
    windows = (
        tf.data.Dataset.range(6).window(2, 2).flat_map(lambda w: w.batch(2, drop_remainder=True))
    )

    @tf.function
    def total():
        result = tf.constant(0, tf.int64)
        for pair in windows:
            result += pair[0] * pair[1]
        return result, windows.reduce(tf.zeros([2], tf.int64), lambda state, x: state + x)

    return plain(total())


def short_sequences_are_padded_in_a_batch(tf):
    rows = tf.data.Dataset.range(5).map(lambda n: (tf.fill([n], n), tf.fill([2 - n % 2], "a")))
    wide = rows.padded_batch(
        2, ([5], [None]), (tf.constant(-1, tf.int64), "?"), drop_remainder=True
    )
    return [
        plain([rows.padded_batch(2), wide, str(wide.element_spec), len(wide)]),
        raised(lambda: list(rows.padded_batch(5, ([2], [2])))),
    ]


def datasets_are_joined_sharded_and_reduced(tf):
    Dataset = tf.data.Dataset
    joined = Dataset.range(3).concatenate(Dataset.range(10, 14))
    return plain(
        [
            [joined, len(joined), joined.shard(3, 1), len(joined.shard(3, 1))],
            joined.reduce((np.int64(0), 0), lambda state, x: (state[0] + x, state[1] + 1)),
            Dataset.range(1, 5).interleave(lambda n: Dataset.from_tensors(n).repeat(n), 3, 2),
            [
                joined.batch(3).unbatch().take_while(lambda n: n < 11),
                joined.batch(9).get_single_element(),
            ],
        ]
    ) + [raised(lambda: joined.concatenate(Dataset.from_tensors(1.0)))]


def a_series_is_cut_into_windows(tf):
    series, cut = np.arange(12.0), tf.keras.utils.timeseries_dataset_from_array
    return plain(
        [
            cut(series, series[3:], sequence_length=3, batch_size=4),
            cut(
                data(12, 2),
                None,
                3,
                sequence_stride=2,
                sampling_rate=2,
                batch_size=None,
                start_index=1,
                end_index=10,
            ),
        ]
    )


def a_checkpoint_holds_an_iterators_place(tf):
    iterator = iter(tf.data.Dataset.range(20).shuffle(8).repeat().batch(3))
    checkpoint = tf.train.Checkpoint(step=tf.Variable(4), iterator=iterator)
    with _folder():
        for _ in range(8):
            next(iterator)
        path = checkpoint.save("./ckpt")
        first = [next(iterator).numpy().tolist() for _ in range(3)]
        checkpoint.restore(path)
        reader, key = tf.train.load_checkpoint("."), "step/.ATTRIBUTES/VARIABLE_VALUE"
        about = [
            reader.get_tensor(key),
            reader.get_variable_to_shape_map()[key],
            reader.get_variable_to_dtype_map()[key].name,
        ]
        return [first == [next(iterator).numpy().tolist() for _ in range(3)], about]
