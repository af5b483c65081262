"""Training, bad input and saving. The conformance cases compare the numbers with TensorFlow's."""

import json
import zipfile

import numpy as np
import pytest

import minitf as tf
from minitf import keras
from minitf.keras import layers
from minitf.train import object_graph

RANDOM = np.random.default_rng(0)
X, Y = RANDOM.normal(size=(16, 3)).astype("float32"), RANDOM.normal(size=(16, 1)).astype("float32")


def network(outputs=1, loss="mse"):
    model = keras.Sequential(
        [layers.Dense(4, "tanh", input_dim=3, name="first"), layers.Dense(outputs, name="last")]
    )
    model.compile(keras.optimizers.Adam(lr=0.05), loss, metrics=["mae"])
    return model


def test_inputs_of_the_wrong_shape_name_the_layer_and_both_shapes():
    with pytest.raises(ValueError, match=r"\(None, 3\).*'first'.*\(16, 2\)"):
        network().fit(X[:, :2], Y, verbose=0)


@pytest.mark.parametrize("loss", ["mse", "categorical_crossentropy"])
def test_labels_of_the_wrong_shape_name_the_layer_and_both_shapes(loss):
    with pytest.raises(ValueError, match=r"'last'.*\(16, 5\).*\(16, 1\)"):
        network(5, loss).fit(X, Y, verbose=0)


def test_a_model_goes_on_training_after_ctrl_c():
    def interrupt(batch, logs):
        raise KeyboardInterrupt

    model = network()
    with pytest.raises(KeyboardInterrupt):
        model.fit(X, Y, callbacks=[keras.callbacks.LambdaCallback(on_batch_end=interrupt)])
    losses = model.fit(X, Y, epochs=30, verbose=0).history["loss"]
    assert losses[-1] < losses[0] and int(model.optimizer.iterations) == 31


def test_fit_takes_plain_lists_of_one_feature():
    model = keras.Sequential([layers.Dense(1)])
    model.compile(keras.optimizers.SGD(lr=0.1), "mse")
    model.fit([1, 2, 3], [2, 4, 6], epochs=400, verbose=0)
    np.testing.assert_allclose(model.predict([5], verbose=0), [[10]], atol=0.01)


def test_a_model_frozen_after_compile_trains_alone_but_not_inside_another():
    critic = network()
    critic.trainable = False
    both = keras.Sequential([layers.Dense(3), critic])
    both.compile("sgd", "mse")
    before = critic.get_weights()[0]
    both.train_on_batch(X, Y)
    assert np.array_equal(critic.get_weights()[0], before)
    critic.train_on_batch(X, Y)
    assert not np.array_equal(critic.get_weights()[0], before)


def test_each_output_has_its_own_weighted_loss():
    x = keras.Input((3,), name="x")
    model = keras.Model(x, [layers.Dense(1, name="a")(x), layers.Dense(1, name="b")(x)])
    model.compile("sgd", {"a": "mse", "b": "mae"}, loss_weights=[1, 3], metrics={"a": "mae"})
    a, b = model.predict({"x": X}, verbose=0)
    logs = model.evaluate(X, {"a": Y, "b": -Y}, verbose=0, return_dict=True)
    assert logs["loss"] == pytest.approx(np.mean((a - Y) ** 2) + 3 * np.mean(abs(b + Y)), 1e-5)
    assert logs["a_mae"] == pytest.approx(np.mean(abs(a - Y)), 1e-5)


def test_class_weights_scale_each_examples_loss():
    model, labels = network(), (Y > 0).astype("float32")
    errors = (model.predict(X, verbose=0) - labels) ** 2
    loss, _ = model.train_on_batch(X, labels, class_weight={1: 4.0})
    assert loss == pytest.approx(np.mean(errors * (1 + 3 * labels)), 1e-5)


def test_batches_of_many_lengths_share_a_trace():
    traces = []
    spy = layers.Lambda(lambda x: traces.append(x.shape) or x)
    model = keras.Sequential([spy, layers.GRU(2), layers.Dense(1)])
    model.compile("sgd", "mse")
    model.fit(((np.ones((2, n, 3)), np.ones((2, 1))) for n in range(1, 12)), verbose=0)
    assert len(traces) == 5 and int(model.optimizer.iterations) == 11


@pytest.mark.parametrize(
    "make",
    [
        lambda: layers.LSTM(3),
        lambda: layers.RNN([layers.GRUCell(3), layers.LSTMCell(2)]),
        lambda: layers.Bidirectional(layers.GRU(3, reset_after=False)),
        layers.GlobalAveragePooling1D,
    ],
)
def test_padding_does_not_change_the_result(make):
    model = keras.Sequential([layers.Embedding(5, 2, mask_zero=True), make()])
    np.testing.assert_allclose(
        model.predict(np.array([[1, 4, 0, 0]])), model(np.array([[1, 4]])), atol=1e-6
    )


def test_a_stateful_layer_goes_on_where_it_stopped():
    layer, x = layers.LSTM(2, stateful=True), X.reshape(2, 8, 3)
    whole = layer(x)
    layer.reset_states()
    layer(x[:, :5])
    np.testing.assert_allclose(layer(x[:, 5:]), whole, atol=1e-6)


def test_time_distributed_applies_its_layer_to_each_step():
    dense, x = layers.Dense(2), X.reshape(2, 8, 3)
    np.testing.assert_allclose(layers.TimeDistributed(dense)(x)[:, 5], dense(x[:, 5]), atol=1e-6)


def test_layers_work_in_a_session():
    with tf.Graph().as_default(), tf.Session() as session:
        x, layer = tf.placeholder(tf.float32, [None, 3]), layers.Dense(1)
        loss = tf.reduce_mean(layer(x))
        step = keras.optimizers.SGD(0.5).apply(tf.gradients(loss, [layer.bias]), [layer.bias])
        session.run(tf.global_variables_initializer())
        session.run(step, {x: X})
        assert layer.get_weights()[1] == -0.5


class Twice(keras.Model):
    def __init__(self, units):
        super().__init__()
        self.dense = layers.Dense(units)

    def call(self, x):
        if tf.reduce_sum(x) > 0:
            x = 2 * x
        return self.dense(x)


def functional():
    x, shared = keras.Input((3,)), layers.Dense(3, tf.nn.relu, kernel_regularizer="l2")
    h = layers.BatchNormalization()(shared(shared(x)) * 2 + x)
    h = layers.Bidirectional(layers.LSTM(2))(layers.RepeatVector(2)(h))
    return keras.Model(x, keras.Sequential([layers.Dense(1)])(h[..., :3]))


@pytest.mark.parametrize("make", [network, functional, lambda: Twice(1)])
def test_a_loaded_model_trains_on_as_the_saved_one_does(make, tmp_path):
    model = make()
    rate = keras.optimizers.schedules.ExponentialDecay(0.1, 2, 0.5)
    model.compile(keras.optimizers.Adam(rate), keras.losses.Huber(0.5), metrics=["mae"])
    model.fit(X, Y, epochs=2, verbose=0)
    model.save(tmp_path / "model.keras")
    loaded = keras.models.load_model(tmp_path / "model.keras", custom_objects={"Twice": Twice})
    saved, again = (
        m.fit(X, Y, epochs=3, shuffle=False, verbose=0).history for m in (model, loaded)
    )
    assert saved == again


def test_a_file_cannot_name_code_that_was_not_handed_over(tmp_path):
    model = Twice(1)
    model(X)
    model.save(tmp_path / "model.keras")
    with pytest.raises(ValueError, match="custom_objects={'Twice'"):
        keras.models.load_model(tmp_path / "model.keras")


def write_file(path, version):
    with zipfile.ZipFile(path, "w") as file:
        content = {"format": "minitf.keras", "version": version, "weights": [{"$array": "0.npy"}]}
        content["inputs"] = {"nesting": 0, "specs": [[[None, 1], "float32"]]}
        file.writestr("minitf.json", json.dumps(content))
        with file.open("0.npy", "w") as member:
            np.save(member, np.float32([[7]]))


def test_version_1_of_the_format_opens_and_a_newer_one_is_refused(tmp_path):
    model = keras.Sequential([layers.Dense(1, use_bias=False)])
    write_file(tmp_path / "old", 1)
    model.load_weights(tmp_path / "old")
    assert float(model(np.ones((1, 1)))) == 7
    write_file(tmp_path / "new", 2)
    with pytest.raises(ValueError, match="Upgrade"):
        model.load_weights(tmp_path / "new")


def test_weights_that_do_not_fit_change_nothing(tmp_path):
    network(2).save_weights(tmp_path / "w.ckpt")
    model = network()
    before = model.get_weights()[0]
    with pytest.raises(ValueError, match="last/kernel"):
        model.load_weights(tmp_path / "w.ckpt")
    assert np.array_equal(model.get_weights()[0], before)


def test_a_checkpoint_restores_a_model_that_is_built_later(tmp_path):
    saved, later = Twice(2), Twice(2)
    expected = saved(X)
    tf.train.Checkpoint(model=later).restore(tf.train.Checkpoint(model=saved).save(tmp_path / "c"))
    np.testing.assert_array_equal(later(X), expected)


def test_the_summary_counts_each_layers_parameters(capsys):
    network().summary()
    rows = [line.split() for line in capsys.readouterr().out.splitlines()]
    assert ["first", "(Dense)", "(None,", "4)", "16"] in rows and ["Total", "params:", "21"] in rows


def test_tensorboard_gets_a_file_for_training_and_one_for_validation(tmp_path):
    board = keras.callbacks.TensorBoard(tmp_path, histogram_freq=1)
    network().fit(X, Y, validation_split=0.25, callbacks=[board], verbose=0)
    files = {path.parent.name: path.read_bytes() for path in tmp_path.glob("*/*")}
    assert b"epoch_loss" in files["validation"] and b"first/kernel" in files["train"]


@pytest.mark.parametrize("backward", [False, True])
@pytest.mark.parametrize("make", [network, functional])
def test_plot_model_shows_each_dense_layer(make, backward, tmp_path):
    model = make()
    keras.utils.plot_model(model, tmp_path / "model.dot", backward=backward)
    names = [layer.name for layer in model.layers if isinstance(layer, layers.Dense)]
    assert all(name in (tmp_path / "model.dot").read_text() for name in names)


def test_a_layer_may_keep_its_own_list_called_layers():
    block = layers.Layer()
    block.layers = []
    block.layers.append(layers.Dense(2))
    block.layers[0](X)
    assert block.count_params() == 8


def test_a_train_step_of_keras_2_trains_as_the_built_in_one_does():
    class Custom(keras.Sequential):
        def train_step(self, data):
            x, y = data
            with tf.GradientTape() as tape:
                y_pred = self(x, training=True)
                loss = self.compiled_loss(y, y_pred, regularization_losses=self.losses)
            self.optimizer.minimize(loss, self.trainable_variables, tape=tape)
            self.compiled_metrics.update_state(y, y_pred)
            return {metric.name: metric.result() for metric in self.metrics}

    histories = []
    for kind in (Custom, keras.Sequential):
        model = kind([layers.Dense(1, kernel_initializer="ones", kernel_regularizer="l2")])
        model.compile("sgd", "mse", metrics=["mae"])
        histories.append(model.fit(X, Y, 5, epochs=2, shuffle=False, verbose=0).history)
    assert histories[0] == histories[1]


def test_padding_does_not_count_in_the_loss():
    ids, labels = np.array([[1, 2, 0, 0]]), np.array([[1, 0, 1, 1]])
    model = keras.Sequential([layers.Embedding(3, 2, mask_zero=True), layers.Dense(2, "softmax")])
    model.compile("sgd", "sparse_categorical_crossentropy")
    right = model(ids).numpy()[0, [0, 1], [1, 0]]
    assert model.evaluate(ids, labels, verbose=0) == pytest.approx(-np.log(right).mean(), 1e-5)


def test_the_averages_of_a_layers_weights_are_named_after_them():
    average = tf.train.ExponentialMovingAverage(0.5, name="smooth")
    names = [average.average_name(weight) for weight in network().weights[:2]]
    assert names == ["kernel/smooth", "bias/smooth"]


def test_a_checkpoint_records_the_whole_names_of_a_layers_weights():
    graph, _ = object_graph.describe(tf.train.Checkpoint(layer=network().layers[0]))
    assert [a.full_name for node in graph.nodes for a in node.attributes] == ["kernel", "bias"]
