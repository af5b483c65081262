"""Files that Keras wrote, and files of format 2, lead to the recorded predictions and steps.

`make interop` writes them, and checks that Keras opens minitf's. Those here never change.
"""

import sys
from pathlib import Path

import numpy as np
import pytest

import minitf as tf
from minitf import keras
from minitf.keras import layers

sys.path.append(str(Path(__file__).parents[1] / "interop"))
import keras_programs as programs

FILES = Path(__file__).with_name("files")
X = np.float32([[1, 2], [3, -1]])


@pytest.mark.parametrize("writer", ["tensorflow", "minitf"])
@pytest.mark.parametrize(("name", "kind"), programs.CROSSINGS)
def test_a_pinned_file_predicts_and_trains_on(writer, name, kind):
    programs.resume(tf, name, FILES / writer / name, kind)


@pytest.mark.parametrize("name", ["cnn", "recurrent"])
def test_a_file_of_keras_2_predicts_and_trains_on(name):
    programs.resume(tf, name, FILES / "keras_2" / name, "model.h5")


def nested():
    base = keras.Sequential([layers.BatchNormalization(), layers.Dense(2)])
    model = keras.Sequential([keras.Input((2,)), base, layers.Dense(1)])
    model.compile("adam", "mse")
    return model


@pytest.mark.parametrize("name", ["m.keras", "m.weights.h5", "m.h5", "m.ckpt", "m"])
def test_weights_fit_under_any_name_whatever_is_frozen(tmp_path, name):
    model, twin = nested(), nested()
    model.fit(X, X[:, :1], verbose=0)
    model.layers[0].trainable = False
    model.save_weights(tmp_path / name)
    with pytest.warns(UserWarning, match="not built yet"):
        twin.load_weights(tmp_path / name)
    np.testing.assert_array_equal(twin(X), model(X))


@pytest.mark.parametrize("name", ["m.keras", "m.h5", "m"])
def test_the_slots_of_a_layer_that_was_frozen_later_are_kept(tmp_path, name):
    model = nested()
    model.fit(X, X[:, :1], verbose=0)
    model.layers[0].trainable = False
    model.save(tmp_path / name)
    loaded = keras.models.load_model(tmp_path / name)
    assert len(loaded.trainable_weights) == 2
    np.testing.assert_equal(loaded.optimizer.get_weights(), model.optimizer.get_weights())


def test_a_file_that_does_not_fit_changes_nothing_unless_told_to_skip(tmp_path):
    def make(*sizes):
        return keras.Sequential([keras.Input((2,)), *map(layers.Dense, sizes)])

    saved = make(2, 3)
    saved.save_weights(path := tmp_path / "m.weights.h5")
    for other in (make(2, 1), make(2), make(2, 3, 1)):
        before = other.get_weights()
        with pytest.raises(ValueError, match="does not fit"):
            other.load_weights(path)
        np.testing.assert_equal(other.get_weights(), before)
    with pytest.warns(UserWarning, match="keeps its weights"):
        other.load_weights(path, skip_mismatch=True)
    np.testing.assert_equal(other.get_weights()[:4], saved.get_weights())


def test_plain_variables_and_modules_of_a_subclass_are_saved_too(tmp_path):
    class Net(keras.Model):
        def __init__(self, start=0.0):
            super().__init__()
            self.gain, self.parts = tf.Variable(start), {"a": [layers.Dense(1)], "b": tf.Module()}
            self.parts["b"].offset = tf.Variable(start)

        def call(self, x):
            return self.parts["a"][0](x) * self.gain + self.parts["b"].offset

    model, twin = Net(3.0), Net()
    expected = model(X)
    model.save_weights(tmp_path / "m.weights.h5")
    twin.load_weights(tmp_path / "m.weights.h5")
    np.testing.assert_array_equal(twin(X), expected)


def test_a_vocabulary_and_its_weights_are_saved_with_the_model(tmp_path):
    texts, words = tf.constant(["a b c", "b d"]), layers.TextVectorization(output_mode="tf_idf")
    words.adapt(texts)
    model = keras.Sequential([keras.Input((), dtype="string"), words, layers.Dense(1)])
    model.save(tmp_path / "m.keras")
    np.testing.assert_array_equal(
        keras.models.load_model(tmp_path / "m.keras")(texts), model(texts)
    )
