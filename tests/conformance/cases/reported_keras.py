"""Faults that users of other engines have met in Keras: masks, freezing, metrics, callbacks and copies.

Where the answer is clear and TensorFlow misses it, the case states that answer with `right`.
"""

import copy
import functools
import os
import pickle
import tempfile

import numpy as np
from kit import data, right, tolerance

X, Y = data(7, 3), data(7, 1, seed=1)
IDS = np.array([[1, 2, 0, 0], [3, 4, 2, 0]], np.int32)
IN_ORDER = {"batch_size": 3, "shuffle": False, "verbose": 0}


def _arrays(tf, values):
    return tf.nest.map_structure(lambda value: None if value is None else np.asarray(value), values)


def _fill(layer, seed=10):
    """Give a built layer or model known weights."""
    layer.set_weights([data(*w.shape, seed=seed + i) for i, w in enumerate(layer.get_weights())])
    return layer


def _stack(tf, shape, *layers, dtype="float32"):
    return _fill(tf.keras.Sequential([tf.keras.Input(shape, dtype=dtype), *layers]))


def _network(tf, outputs=1, activation=None, **options):
    """Three inputs and one hidden layer, with known weights."""
    dense = tf.keras.layers.Dense
    return _stack(
        tf, (3,), dense(4, activation="tanh", **options), dense(outputs, activation=activation)
    )


def _compiled(model, optimizer="sgd", loss="mse", **options):
    model.compile(optimizer=optimizer, loss=loss, **options)
    return model


def _scripted_fit(tf, callback, scores):
    """Fit with these values of "score". Return each epoch's rate, and the epoch whose weights remain."""
    model, rates = _compiled(_network(tf), tf.keras.optimizers.SGD(0.125)), []

    class Script(tf.keras.callbacks.Callback):
        def on_epoch_end(self, epoch, logs=None):
            rates.append(float(model.optimizer.learning_rate.numpy()))
            logs["score"] = scores[epoch]
            model.layers[-1].bias.assign([float(epoch)])

    model.fit(X, Y, epochs=len(scores), callbacks=[Script(), callback], **IN_ORDER)
    return {"rates": rates, "weights of epoch": int(model.get_weights()[-1][0])}


# Masks


def batch_normalization_leaves_padding_out_of_its_statistics(tf):
    padded = np.array([[[1], [3], [0], [0]], [[5], [0], [0], [0]]], np.float32)
    layer = tf.keras.layers.BatchNormalization(momentum=0.0)
    layer(tf.keras.layers.Masking()(padded), training=True)
    return [layer.moving_mean.numpy(), layer.moving_variance.numpy()]


def time_distributed_hands_the_mask_to_its_layer(tf):
    layers = tf.keras.layers
    words = layers.Embedding(5, 2, mask_zero=True)
    model = _stack(tf, (2, 4), words, layers.TimeDistributed(layers.LSTM(2)), dtype="int32")
    return model(IDS[None]).numpy()


def a_query_that_may_see_nothing_attends_to_nothing(tf):
    layer, x = tf.keras.layers.MultiHeadAttention(1, 2), data(1, 2, 2)
    layer(x, x)
    allowed = np.array([[[True, False], [False, False]]])
    return _arrays(
        tf, list(_fill(layer)(x, x, attention_mask=allowed, return_attention_scores=True))
    )


@right(0.6)
def precision_leaves_padding_out(tf):
    """All five real steps are predicted positive, and three of them are."""
    layers = tf.keras.layers
    model = _stack(
        tf, (4,), layers.Embedding(5, 2, mask_zero=True), layers.Dense(1, "sigmoid"), dtype="int32"
    )
    _compiled(model, loss="binary_crossentropy", metrics=[tf.keras.metrics.Precision(0.001)])
    labels = np.array([[1, 0, 0, 0], [1, 1, 0, 0]], np.float32)[..., None]
    return float(model.evaluate(IDS, labels, verbose=0)[1])


@right(True)
def padding_changes_nothing_above_a_bidirectional_layer(tf):
    layers = tf.keras.layers
    both_ways = layers.Bidirectional(layers.LSTM(2, return_sequences=True))
    model = _stack(
        tf,
        (None,),
        layers.Embedding(5, 2, mask_zero=True),
        both_ways,
        layers.LSTM(2),
        dtype="int32",
    )
    return bool(np.allclose(model(IDS[:1]), model(IDS[:1, :2]), atol=1e-6))


def a_mask_enters_a_nested_model(tf):
    keras = tf.keras
    steps = keras.Input((4, 2))
    reader = keras.Model(steps, keras.layers.GRU(2)(steps))
    return _stack(tf, (4,), keras.layers.Embedding(5, 2, mask_zero=True), reader, dtype="int32")(
        IDS
    ).numpy()


# Freezing and sharing


@right([0, True])
def a_frozen_layer_freezes_the_layers_that_it_makes_later(tf):
    class Block(tf.keras.layers.Layer):
        def build(self, input_shape):
            self.dense = tf.keras.layers.Dense(1)

        def call(self, x):
            return self.dense(x)

    block = Block(trainable=False)
    model = _compiled(_stack(tf, (3,), block, tf.keras.layers.Dense(1)))
    before = block.get_weights()[0]
    model.fit(X, Y, **IN_ORDER)
    return [len(model.trainable_weights) - 2, bool((block.get_weights()[0] == before).all())]


def a_nested_batch_norm_rests_while_frozen_and_moves_when_thawed(tf):
    keras = tf.keras
    base = keras.Sequential([keras.Input((3,)), keras.layers.BatchNormalization(momentum=0.5)])
    model, found = keras.Sequential([base, keras.layers.Dense(1, kernel_initializer="ones")]), []
    for trainable in (False, True):
        base.trainable = trainable
        _compiled(model).fit(X, Y, **IN_ORDER)
        found.append(base.get_weights())
    return found


def a_shared_tower_pays_for_its_weights_once_and_its_activity_twice(tf):
    keras = tf.keras
    tower = _network(
        tf,
        kernel_regularizer=keras.regularizers.L1(1.0),
        activity_regularizer=keras.regularizers.L2(1.0),
    )
    pair = [keras.Input((3,)), keras.Input((3,))]
    model = _compiled(keras.Model(pair, keras.layers.Add()([tower(x) for x in pair])))
    return float(model.evaluate([X, 2 * X], Y, verbose=0))


# Losses and metrics


def two_metrics_of_one_class_are_both_reported(tf):
    lenient, strict = tf.keras.metrics.Precision(0.1), tf.keras.metrics.Precision(0.9)
    model = _compiled(_network(tf, 1, "sigmoid"), metrics=[lenient, strict])
    return model.evaluate(X, (Y > 0).astype(np.float32), verbose=0, return_dict=True)


def a_metric_may_give_a_dict_of_results(tf):
    class Sums(tf.keras.metrics.Metric):
        def __init__(self):
            super().__init__(name="sums")
            self.totals = self.add_weight(name="totals", shape=(2,), initializer="zeros")

        def update_state(self, y_true, y_pred, sample_weight=None):
            self.totals.assign_add(tf.stack([tf.reduce_sum(y_true), tf.reduce_sum(y_pred)]))

        def result(self):
            return {"labels": self.totals[0], "predictions": self.totals[1]}

    logs = _compiled(_network(tf), metrics=[Sums()]).evaluate(X, Y, verbose=0, return_dict=True)
    return [float(logs["labels"]), float(logs["predictions"])]


def a_partial_function_can_be_a_metric(tf):
    def within(y_true, y_pred, margin):
        return tf.cast(tf.abs(y_true - y_pred) < margin, tf.float32)

    model = _compiled(_network(tf), metrics=[functools.partial(within, margin=1.0)])
    return [float(value) for value in model.evaluate(X, Y, verbose=0)]


@right([True] * 6)
def the_losses_of_two_outputs_add_up_for_every_batch_size(tf):
    keras = tf.keras
    x = keras.Input((3,))
    model = _fill(keras.Model(x, [keras.layers.Dense(1, name=name)(x) for name in "ab"]))
    _compiled(model, loss=["mse", "mae"])
    found = [model.evaluate(X, [Y, 3 * Y], batch_size=size, verbose=0) for size in range(1, 7)]
    return [bool(abs(total - first - second) < 1e-4) for total, first, second in found]


def one_loss_serves_both_outputs_of_a_subclassed_model(tf):
    class Ends(tf.keras.Model):
        def call(self, x):
            return x[:, :1], x[:, 2:]

    return float(_compiled(Ends()).evaluate(X, (Y, -Y), verbose=0, return_dict=True)["loss"])


@right(True)
def class_weights_apply_to_each_step_of_a_sequence(tf):
    model = _stack(tf, (4, 3), tf.keras.layers.Dense(3, "softmax"))
    _compiled(model, tf.keras.optimizers.SGD(0.0), "sparse_categorical_crossentropy")
    x, labels, weights = (
        data(2, 4, 3),
        np.array([[0, 1, 2, 1], [2, 2, 0, 1]]),
        np.array([1.0, 5.0, 0.5]),
    )
    by_step = model.evaluate(x, labels, sample_weight=weights[labels], verbose=0)
    by_class = model.fit(x, labels, class_weight=dict(enumerate(weights)), verbose=0).history[
        "loss"
    ][0]
    return bool(abs(by_class - by_step) < 1e-4)


def losses_and_labels_are_matched_to_outputs_by_name(tf):
    keras = tf.keras
    x = keras.Input((3,))
    model = _fill(keras.Model(x, [keras.layers.Dense(1, name=name)(x) for name in "za"]))
    _compiled(model, loss={"a": "mae", "z": "mse"}, loss_weights={"z": 2.0, "a": 0.5})
    return float(model.evaluate(X, {"a": Y, "z": 3 * Y}, verbose=0, return_dict=True)["loss"])


# Callbacks


def early_stopping_restores_the_best_epoch_even_below_its_baseline(tf):
    stop = tf.keras.callbacks.EarlyStopping(
        "score", patience=3, mode="min", baseline=0.5, restore_best_weights=True
    )
    return _scripted_fit(tf, stop, [3, 1, 2, 2, 2, 2])


def a_plateau_callback_starts_afresh_in_a_second_fit(tf):
    halve = tf.keras.callbacks.ReduceLROnPlateau("score", factor=0.5, patience=2, mode="min")
    return [_scripted_fit(tf, halve, scores) for scores in ([1, 2], [9, 8, 7, 6, 5])]


def an_improvement_does_not_cut_a_cooldown_short(tf):
    halve = tf.keras.callbacks.ReduceLROnPlateau(
        "score", factor=0.5, patience=1, cooldown=4, mode="min"
    )
    return _scripted_fit(tf, halve, [5, 5, 4, 4, 4, 4, 4])


@right(True)
def evaluating_in_the_middle_of_an_epoch_leaves_its_loss_alone(tf):
    model = _compiled(_network(tf), tf.keras.optimizers.SGD(0.0))

    class Check(tf.keras.callbacks.Callback):
        def on_train_batch_end(self, batch, logs=None):
            if batch == 1:
                model.evaluate(X, Y + 10, verbose=0)

    reported = model.fit(X, Y, callbacks=[Check()], **IN_ORDER).history["loss"][0]
    return bool(abs(reported - model.evaluate(X, Y, verbose=0)) < 1e-4)


# Saving and copying


def an_activation_that_was_swapped_is_saved_as_it_is_now(tf):
    model = _network(tf, 2, "softmax")
    model.layers[-1].activation = tf.keras.activations.linear
    with tempfile.TemporaryDirectory() as folder:
        model.save(path := os.path.join(folder, "model.keras"))
        return _arrays(tf, [model(X), tf.keras.models.load_model(path)(X)])


@tolerance(1e-4)
def load_weights_rolls_the_optimizer_back_too(tf):
    model = _compiled(_network(tf), tf.keras.optimizers.Adam(0.1))
    with tempfile.TemporaryDirectory() as folder:
        model.fit(X, Y, **IN_ORDER)
        model.save_weights(path := os.path.join(folder, "first.weights.h5"))
        model.fit(X, -Y, epochs=2, **IN_ORDER)
        model.load_weights(path)
    model.fit(X, Y, **IN_ORDER)
    return [int(model.optimizer.iterations.numpy()), model.get_weights()]


@right([2, True])
def a_layer_shared_with_a_nested_model_stays_shared_in_a_file(tf):
    keras = tf.keras
    dense, inner, outer = keras.layers.Dense(3), keras.Input((3,)), keras.Input((3,))
    model = keras.Model(outer, dense(keras.Model(inner, dense(inner))(outer)))
    with tempfile.TemporaryDirectory() as folder:
        model.save(path := os.path.join(folder, "model.keras"))
        loaded = keras.models.load_model(path)
    return [len(loaded.weights), bool(np.allclose(loaded(X), model(X)))]


def a_model_made_from_a_config_has_weights_of_its_own(tf):
    model = _network(tf)
    twin = _fill(tf.keras.Sequential.from_config(model.get_config()), seed=30)
    return [model.get_weights(), twin.get_weights()]


def a_model_that_has_predicted_can_be_deep_copied(tf):
    model = _network(tf)
    model.predict(X, verbose=0)
    target = _fill(copy.deepcopy(model), seed=30)
    return [model.predict(X, verbose=0), target.predict(X, verbose=0)]


def a_deep_copy_keeps_its_regularizers(tf):
    twin = copy.deepcopy(_network(tf, kernel_regularizer=tf.keras.regularizers.L2(0.5)))
    twin(X)
    return [float(loss) for loss in twin.losses]


@right([0.375, 0.375])
def an_optimizer_copied_with_its_variable_keeps_its_momentum(tf):
    w, optimizer = tf.Variable(1.0), tf.keras.optimizers.SGD(0.25, momentum=0.5)
    optimizer.apply_gradients([(tf.constant(1.0), w)])
    pairs = [(w, optimizer), copy.deepcopy((w, optimizer))]
    for variable, own in pairs:
        own.apply_gradients([(tf.constant(1.0), variable)])
    return [float(variable) for variable, _ in pairs]


def variables_and_models_can_be_pickled(tf):
    count, model = pickle.loads(pickle.dumps((tf.Variable([1, 2], trainable=False), _network(tf))))
    count.assign_add([1, 1])
    return [count.numpy(), count.trainable, model(X).numpy()]
