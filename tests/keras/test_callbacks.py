import numpy as np
import pytest

import minitf as tf
from minitf import keras
from minitf.keras import callbacks

X = np.linspace(-1, 1, 8, dtype="float32")[:, None]


def line(rate):
    model = keras.Sequential([keras.Input((1,)), keras.layers.Dense(1, kernel_initializer="zeros")])
    model.compile(keras.optimizers.SGD(rate), "mse")
    return model


def fit(model, epochs, *watchers):
    return model.fit(X, 3 * X, epochs=epochs, callbacks=list(watchers), verbose=0).history


def test_a_checkpoint_keeps_the_best_epoch_when_training_diverges(tmp_path):
    model, path = line(1.5), tmp_path / "best-{epoch}.keras"
    model.layers[0].bias.assign([10.0])  # At this rate, its error doubles with each step.
    fit(model, 4, callbacks.ModelCheckpoint(str(path), monitor="loss", save_best_only=True))
    assert [file.name for file in tmp_path.iterdir()] == ["best-1.keras"]
    assert keras.models.load_model(tmp_path / "best-1.keras").layers[0].bias[0] == -20


def test_a_scheduler_changes_the_rate_that_the_compiled_step_uses():
    losses = fit(line(0.5), 4, callbacks.LearningRateScheduler(lambda epoch: 0.5 * (epoch < 2)))[
        "loss"
    ]
    assert losses[0] > losses[1] > losses[2] == pytest.approx(losses[3])


def test_the_rate_falls_on_a_plateau():
    model = line(1e-8)
    fit(model, 3, callbacks.ReduceLROnPlateau("loss", factor=0.5, patience=1))
    assert float(model.optimizer.learning_rate) * 1e8 == pytest.approx(0.25)


def test_training_ends_when_the_loss_is_not_finite():
    losses = fit(line(1e15), 20, callbacks.TerminateOnNaN())["loss"]
    assert np.isfinite(losses).tolist() == [True] * (len(losses) - 1) + [False]


def test_fit_takes_a_sequence_of_batches():
    class Halves(keras.utils.Sequence):
        def __len__(self):
            return 2

        def __getitem__(self, index):
            return X[index::2], 3 * X[index::2]

    model = line(0.5)
    model.fit(Halves(), epochs=20, verbose=0)
    np.testing.assert_allclose(model.predict(X, verbose=0), 3 * X, atol=1e-3)


def test_predict_classes_picks_the_largest_score():
    model = keras.Sequential([keras.Input((3,)), keras.layers.Activation("softmax")])
    assert model.predict_classes(np.array([[0, 2, 1], [5, 2, 1]])).tolist() == [1, 0]


def test_sequences_are_padded_and_cut_at_the_front():
    padded = keras.preprocessing.sequence.pad_sequences([[1], [2, 3, 4]], maxlen=2)
    assert padded.tolist() == [[0, 1], [3, 4]]


def test_a_model_and_its_optimizer_resume_from_a_checkpoint(tmp_path):
    def make():
        model = line(0.1)
        model.compile(keras.optimizers.Adam(0.1), "mse")
        return model, tf.train.Checkpoint(model=model, optimizer=model.optimizer)

    (first, saved), (second, loaded) = make(), make()
    fit(first, 2)
    loaded.restore(saved.save(tmp_path / "run"))
    assert fit(second, 3)["loss"] == pytest.approx(fit(first, 3)["loss"], rel=1e-5)
