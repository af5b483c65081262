"""Configs, copies and pickles; masks and freezing; and ordinary programs around `fit`."""

import copy
import csv
import inspect
import json
import pickle

import numpy as np
import pytest

import minitf as tf
from minitf import keras
from minitf.keras import layers

X, Y = np.float32([[1, 2], [3, -1], [0, 1], [2, 2]]), np.float32([[1], [0], [1], [0]])
NEEDED = {
    **dict.fromkeys(["units", "filters", "kernel_size", "input_dim", "output_dim", "n"], 2),
    **dict.fromkeys(
        [
            "num_heads",
            "key_dim",
            "num_classes",
            "decay_steps",
            "height",
            "width",
            "num_tokens",
            "num_bins",
        ],
        2,
    ),
    **dict.fromkeys(
        [
            "rate",
            "stddev",
            "scale",
            "initial_learning_rate",
            "decay_rate",
            "factor",
            "height_factor",
            "width_factor",
        ],
        0.5,
    ),
    **{"activation": "relu", "axes": 1, "dims": (1,), "target_shape": (2,), "function": tf.nn.relu},
    **{"boundaries": [1], "values": [0.1, 0.2], "fn": keras.losses.mse},
}
SPACES = [layers, keras.losses, keras.metrics, keras.optimizers, keras.optimizers.schedules]
SPACES += [keras.regularizers, keras.constraints, keras.initializers]


def examples():
    needed = NEEDED | {
        "layer": layers.GRU(1),
        "cell": layers.GRUCell(1),
        "cells": [layers.GRUCell(1)],
    }
    for kind in {getattr(space, name): 0 for space in SPACES for name in space.__all__}:
        if inspect.isclass(kind) and hasattr(kind, "get_config") and kind is not layers.InputLayer:
            parameters = list(inspect.signature(kind.__init__).parameters.values())[1:]
            names = [
                p.name for p in parameters if p.default is p.empty and p.kind < p.VAR_POSITIONAL
            ]
            names += [p.name for p in parameters if p.name in ("num_tokens", "num_bins")]
            if set(names) <= set(needed):
                yield pytest.param(kind, {name: needed[name] for name in names}, id=kind.__name__)


@pytest.mark.parametrize(("kind", "arguments"), list(examples()))
def test_every_object_is_made_again_from_json_and_from_a_pickle(kind, arguments):
    def text(item):
        return json.dumps(keras.saving.serialize_keras_object(item), sort_keys=True)

    item = kind(**arguments)
    again = keras.saving.deserialize_keras_object(json.loads(text(item)))
    assert type(again) is kind and text(again) == text(item)
    if "function" not in arguments:
        assert text(pickle.loads(pickle.dumps(item))) == text(item)


class Wrapper(layers.Layer):
    def __init__(self, inner, sizes=(1,)):
        super().__init__()
        self.inner, self.sizes = inner, (*sizes, 2) if isinstance(sizes, tuple) else None

    def call(self, x):
        return self.inner(x)


def test_a_config_with_the_users_own_classes_and_functions_shares_nothing(tmp_path):
    model = keras.Sequential([keras.Input((2,)), Wrapper(layers.Dense(1, lambda x: x * 2), (3,))])
    model.layers[0].trainable = False
    for twin in (keras.Sequential.from_config(model.get_config()), keras.models.clone_model(model)):
        assert not {*map(id, twin.weights)} & {*map(id, model.weights)}
        assert not twin.trainable_weights and twin.layers[0].sizes == (3, 2)
        twin.set_weights(model.get_weights())
        np.testing.assert_array_equal(twin(X), model(X))
    model.layers[0].inner.activation = keras.activations.tanh
    model.save(tmp_path / "m.keras")
    loaded = keras.models.load_model(tmp_path / "m.keras", {"Wrapper": Wrapper})
    assert loaded.layers[0].sizes == (3, 2) and np.array_equal(loaded(X), model(X))


@pytest.mark.parametrize("twin_of", [copy.deepcopy, lambda x: pickle.loads(pickle.dumps(x))])
def test_a_copy_of_a_deep_model_trains_on_as_the_original_does(twin_of):
    x = first = keras.Input((2,))
    for _ in range(150):
        x = layers.Activation("linear")(x)
    x = layers.Dense(2, kernel_regularizer="l2", kernel_constraint="non_neg")(x) * 2.0
    model = keras.Model(first, layers.Dense(1, name="top")(layers.BatchNormalization()(x)))
    rate = keras.optimizers.schedules.CosineDecay(0.1, 5)
    model.compile(keras.optimizers.Nadam(rate), "mse", metrics=["mae", keras.metrics.AUC()])
    model.fit(X, Y, verbose=0)
    twin = twin_of(model)
    assert twin.train_on_batch(X, Y) == model.train_on_batch(X, Y)
    np.testing.assert_array_equal(twin(X), model(X))
    part = keras.Model(twin.input, twin.get_layer("top").output)
    np.testing.assert_array_equal(part(X), model(X))


def test_given_weights_serve_the_first_call_and_do_not_undo_a_restore(tmp_path):
    def make():
        return layers.Embedding(2, 2, weights=[np.eye(2)])

    trained = make()
    assert trained([[1]]).numpy().tolist() == [[[0, 1]]]
    trained.embeddings.assign(np.full((2, 2), 7))
    path, fresh = tf.train.Checkpoint(e=trained).save(tmp_path / "c"), make()
    tf.train.Checkpoint(e=fresh).restore(path)
    assert [fresh([[1]]).numpy().sum() for _ in range(2)] == [14, 14]


def test_given_weights_reach_layers_that_are_built_by_the_first_call():
    inner = layers.Dense(1)
    layer = layers.TimeDistributed(inner, weights=[np.ones((2, 1)), np.ones(1)])
    assert layer(X[None])[0, 0, 0] == 4


def test_a_layer_that_is_made_frozen_freezes_what_it_gains_but_not_what_is_thawed():
    block = layers.Layer(trainable=False)
    block.parts = [layers.Dense(1), layers.Dense(1)]
    block.parts[1].trainable = True
    for part in block.parts:
        part(X)
    assert [weight.trainable for weight in block.weights] == [False, False, True, True]


def test_one_weight_can_be_frozen():
    layer = layers.Dense(1)
    layer(X)
    layer.kernel.trainable = False
    assert [w.name for w in layer.trainable_weights] == ["bias"] and layer.weights[
        0
    ] is layer.kernel


def test_a_mask_survives_a_cast_and_reaches_a_softmax_over_the_steps():
    x = layers.Masking(dtype="float64")(np.float64([[[1], [2], [0]]]))
    shares = layers.Softmax(axis=1)(x).numpy().ravel()
    np.testing.assert_allclose(shares, [1 / (1 + np.e), np.e / (1 + np.e), 0], 1e-6)


def compiled(loss="mse", units=1, **options):
    model = keras.Sequential([keras.Input((2,)), layers.Dense(units, kernel_initializer="ones")])
    model.compile("adam", loss, **options)
    return model


@pytest.mark.parametrize("dtype", [np.float64, np.int64])
def test_a_users_loss_and_metric_get_labels_of_the_models_dtype(dtype):
    def error(y_true, y_pred):
        return tf.abs(y_true - y_pred)

    assert compiled(error, metrics=[error]).evaluate(X, Y.astype(dtype), verbose=0) == [2, 2]


def test_a_users_loss_that_needs_integers_still_gets_them():
    loss = compiled(tf.nn.sparse_softmax_cross_entropy_with_logits, 2)
    assert loss.evaluate(X, np.int32([0, 1, 0, 1]), verbose=0) == pytest.approx(np.log(2))


def test_after_a_compile_that_raised_the_model_is_not_compiled():
    model = keras.Sequential([layers.Dense(1)])
    with pytest.raises(ValueError, match="no optimizer"):
        model.compile("adamm", "mse")
    with pytest.raises(ValueError, match="Call compile"):
        model.fit(X, Y)


def test_an_optimizer_takes_the_weights_of_another():
    model, twin = compiled(), compiled()
    model.fit(X, Y, epochs=3, verbose=0)
    twin.optimizer.build(twin.trainable_weights)
    twin.optimizer.set_weights(model.optimizer.get_weights())
    twin.set_weights(model.get_weights())
    assert [twin.train_on_batch(X, Y) for _ in "ab"] == [model.train_on_batch(X, Y) for _ in "ab"]


def test_logging_goes_on_with_a_nan_weight_and_by_the_batch(tmp_path):
    model, callbacks = compiled(), keras.callbacks
    model.layers[0].bias.assign([np.nan])
    board = callbacks.TensorBoard(tmp_path, histogram_freq=1, update_freq=2, profile_batch=0)
    every = callbacks.ModelCheckpoint(tmp_path / "{epoch}-{batch}.keras", save_freq=3)
    table = callbacks.CSVLogger(tmp_path / "log.csv")
    model.fit(X, Y, 1, 2, verbose=0, callbacks=[board, every, table])
    (events,) = (tmp_path / "train").iterdir()
    assert events.read_bytes().count(b"batch_loss") == 4
    assert sorted(path.name for path in tmp_path.glob("*.keras")) == ["1-3.keras", "2-2.keras"]
    rows = list(csv.reader((tmp_path / "log.csv").read_text().splitlines()))
    assert rows == [["epoch", "loss", "val_loss"], ["0", "nan", "NA"], ["1", "nan", "NA"]]


def test_pretrained_networks_are_said_to_be_left_out():
    with pytest.raises(AttributeError, match="on purpose"):
        _ = keras.applications
