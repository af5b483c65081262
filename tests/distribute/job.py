"""The programs that the tests start, alone or under mpiexec: `job.py NAME FOLDER`.

Each process writes what it has found to a file of its own.
"""

import json
import os
import signal
import sys
from pathlib import Path

import numpy as np

import minitf as tf
from minitf import keras

strategy = tf.distribute.MultiWorkerMirroredStrategy()
RANK = int(strategy.run(lambda: tf.distribute.get_replica_context().replica_id_in_sync_group))
FOLDER = Path(sys.argv[2])
random = np.random.RandomState(0)
WORDS, LABELS = random.randint(9, size=(17, 3)), random.randint(2, size=17)  # 8 + 8 + 1 rows.


def new_model(width=4):
    """Only the first process has a seed."""
    if RANK == 0:
        keras.utils.set_random_seed(1)
    with strategy.scope():
        layers = [keras.layers.Embedding(9, width), keras.layers.Flatten()]
        layers.append(keras.layers.Dense(1, "sigmoid", kernel_regularizer="l2"))
        model = keras.Sequential([keras.Input([3], dtype="int64"), *layers])
        optimizer = keras.optimizers.SGD(0.5, momentum=0.5, global_clipnorm=0.1)
        model.compile(optimizer, "binary_crossentropy", metrics=["accuracy", "AUC"])
    return model


def custom_loop():
    model = new_model()
    with strategy.scope():
        accuracy = keras.metrics.BinaryAccuracy()

    def step(x, y):
        with tf.GradientTape() as tape:
            p = model(x)[:, 0]
            loss = tf.nn.compute_average_loss((p - tf.cast(y, p.dtype)) ** 2)
            loss += tf.nn.scale_regularization_loss(model.losses)
        model.optimizer.apply(tape.gradient(loss, model.weights), model.weights)
        accuracy.update_state(y[:, None], p[:, None])
        return loss, p

    def everywhere(batch):
        loss, p = strategy.run(step, batch)
        return (
            strategy.reduce("SUM", loss, None),
            strategy.reduce("MEAN", p, 0),
            strategy.gather(p, 0),
        )

    data = tf.data.Dataset.from_tensor_slices((WORDS, LABELS)).batch(8)
    parts = strategy.experimental_distribute_dataset(data)
    results = [run(batch) for run in (everywhere, tf.function(everywhere)) for batch in parts]
    return results, accuracy.result(), model.get_weights()


def fit():
    model = new_model()
    stop = keras.callbacks.EarlyStopping("val_loss", min_delta=9, patience=2)
    callbacks = [stop, keras.callbacks.CSVLogger(FOLDER / f"log{RANK}.csv")]
    held = WORDS[:5], LABELS[:5]
    history = model.fit(WORDS, LABELS, 8, 9, 2, callbacks, validation_data=held).history
    model.save(FOLDER / f"model{RANK}.keras")
    return history, model.evaluate(WORDS, LABELS, 16, verbose=0), model.get_weights()


def training():
    return {"custom loop": custom_loop(), "fit": fit()}


def replicas():
    tf.random.set_seed(1)

    def sum_of_products():
        x = tf.constant(RANK + 1.0)
        with tf.GradientTape() as tape:
            tape.watch(x)
            y = tf.distribute.get_replica_context().all_reduce("SUM", x) * x
        return tape.gradient(y, x)

    def mask():
        return tf.nn.dropout(tf.ones(40), 0.5)

    with strategy.scope():
        generator = tf.random.Generator.from_seed(1)
    masks = [strategy.run(mask), tf.function(lambda: strategy.run(mask))()]
    masks.append(strategy.run(lambda: generator.normal([4])))
    return {"slope": strategy.run(sum_of_products), "masks": masks, "outside": mask()}


def resumable():
    def die(epoch, logs):
        if epoch == 2 and RANK == 1 and not (FOLDER / "died").exists():
            (FOLDER / "died").touch()
            os.kill(os.getpid(), signal.SIGKILL)

    callbacks = [keras.callbacks.BackupAndRestore(FOLDER / "backup")]
    callbacks.append(keras.callbacks.LambdaCallback(on_epoch_begin=die))
    model = new_model()
    history = model.fit(WORDS, LABELS, 8, 4, 0, callbacks, shuffle=False)
    return {"epochs": history.epoch, "weights": model.get_weights()}


def raises():
    return 1 / (1 - RANK), strategy.reduce("SUM", 1.0, None)


def leaves():
    return sys.exit() if RANK else strategy.reduce("SUM", 1.0, None)


def differs():
    return new_model(4 + RANK)


if __name__ == "__main__":
    found = json.dumps(globals()[sys.argv[1]](), default=lambda x: np.asarray(x).tolist())
    (FOLDER / f"{RANK}.json").write_text(found)
