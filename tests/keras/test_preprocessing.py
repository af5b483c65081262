"""What a layer has learned in `adapt` survives saving, and mistakes with it are named."""

from pathlib import Path

import numpy as np
import pytest

import minitf as tf
from minitf.keras import layers

TEXTS, NUMBERS = np.array([["to be"], ["or not"], ["to do"]], object), np.float32([[1], [5], [6]])


@pytest.mark.parametrize(
    ("make", "x"),
    [
        (layers.Normalization, NUMBERS),
        (lambda: layers.Discretization(num_bins=2, output_mode="one_hot"), NUMBERS),
        (lambda: layers.IntegerLookup(output_mode="multi_hot"), np.int64(NUMBERS)),
        (lambda: layers.StringLookup(mask_token=""), TEXTS),
        (lambda: layers.TextVectorization(output_mode="tf_idf", ngrams=2), TEXTS),
        (lambda: layers.TextVectorization(output_sequence_length=3), TEXTS),
    ],
)
def test_a_saved_model_keeps_what_was_adapted(tmp_path, make, x):
    (layer := make()).adapt(x)
    model = tf.keras.Sequential([tf.keras.Input([1], dtype=tf.constant(x).dtype), layer])
    model.save(tmp_path / "m.keras")
    again = tf.keras.models.load_model(tmp_path / "m.keras").predict(x, verbose=0)
    assert np.array_equal(again, layer(x)) and len(np.unique(again, axis=0)) > 1


def test_a_vocabulary_that_keras_saved_is_read():
    model = tf.keras.models.load_model(Path(__file__).with_name("tf_idf_by_keras.keras"))
    np.testing.assert_allclose(
        model(tf.constant(TEXTS)),
        [
            [0, 0.69315, 0, 0.91629, 0, 0, 0, 0, 0.91629],
            [0, 0, 0, 0, 0.91629, 0.91629, 0.91629, 0, 0],
            [0, 0.69315, 0.91629, 0, 0, 0, 0, 0.91629, 0],
        ],
        1e-4,
    )


def test_image_layers_are_saved_and_take_any_size(tmp_path):
    steps = [
        layers.RandomFlip(),
        layers.RandomZoom(0.1),
        layers.RandomContrast(0.1),
        layers.RandomRotation(0.1),
        layers.CenterCrop(4, 4),
        layers.RandomCrop(3, 3),
        layers.Resizing(2, 2),
    ]
    model = tf.keras.Sequential([tf.keras.Input([None, None, 3]), *steps])
    model.save(tmp_path / "m.keras")
    again = tf.keras.models.load_model(tmp_path / "m.keras")
    step = tf.function(lambda x: again(x, training=True), [tf.TensorSpec([None, None, None, 3])])
    for size in (3, 6):
        np.testing.assert_allclose(
            step(tf.fill([2, size, 5, 3], 7.0)), np.full([2, 2, 2, 3], 7), 1e-5
        )


def test_mistakes_are_named():
    with pytest.raises(ValueError, match="adapt"):
        layers.StringLookup(output_mode="one_hot")(["a"])
    with pytest.raises(ValueError, match=r"twice.*\['a'\]"):
        layers.StringLookup(vocabulary=["a", "b", "a"])
    with pytest.raises(tf.errors.InvalidArgumentError, match="'c' is not in the vocabulary"):
        layers.StringLookup(vocabulary=["a"], num_oov_indices=0)(["c"])
    with pytest.raises(ValueError, match="features alone"):
        layers.Normalization().adapt(tf.data.Dataset.from_tensors((NUMBERS, NUMBERS)))
    with pytest.raises(tf.errors.InvalidArgumentError):
        layers.CategoryEncoding(3)([[3]])
