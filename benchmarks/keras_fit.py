"""Keras's `fit` on minitf and on TensorFlow, as a Markdown table.

    python benchmarks/keras_fit.py [PYTHON_WITH_TENSORFLOW]

Each model has a process of its own, and trains for 3 epochs of 40 batches of 32 random examples.
The first epoch counts from the start of the process, and a step is from the faster of the others.
"""

import importlib
import subprocess
import sys
import time
from typing import Any

import numpy as np

MODELS = ("Dense", "BatchNormalization", "LSTM", "MultiHeadAttention")
BATCH, STEPS = 32, 40


def features(layers: Any, name: str, x: Any) -> Any:
    """What lies between 32 × 32 numbers and the ten scores."""
    if name == "Dense":
        return layers.Dense(128, activation="relu")(layers.Flatten()(x))
    if name == "LSTM":
        return layers.LSTM(128)(x)
    if name == "BatchNormalization":
        x = layers.Reshape((32, 32, 1))(x)
        for width in (16, 32, 64):
            x = layers.BatchNormalization()(layers.Conv2D(width, 3, padding="same")(x))
            x = layers.MaxPooling2D()(layers.ReLU()(x))
        return layers.Flatten()(x)
    x = layers.Dense(128)(x)
    for _ in range(2):
        x = layers.LayerNormalization()(x + layers.MultiHeadAttention(4, 32)(x, x))
        wide = layers.Dense(512, activation="gelu")(x)
        x = layers.LayerNormalization()(x + layers.Dense(128)(wide))
    return layers.GlobalAveragePooling1D()(x)


def train(engine: str, name: str) -> None:
    """Print the time at the end of each epoch."""
    keras, random = importlib.import_module(engine).keras, np.random.default_rng(0)
    x, y = (
        random.random((BATCH * STEPS, 32, 32), np.float32),
        random.integers(10, size=BATCH * STEPS),
    )
    inputs = keras.Input((32, 32))
    scores = keras.layers.Dense(10, activation="softmax")(features(keras.layers, name, inputs))
    model = keras.Model(inputs, scores)
    model.compile("adam", loss="sparse_categorical_crossentropy", metrics=["accuracy"])
    clock = keras.callbacks.LambdaCallback(on_epoch_end=lambda epoch, logs: print(time.time()))
    model.fit(x, y, batch_size=BATCH, epochs=3, verbose=0, callbacks=[clock])


def measure(python: str, engine: str, name: str) -> str:
    """Two cells of the table."""
    start = time.time()
    command = [python, __file__, engine, name]
    output = subprocess.run(command, check=True, capture_output=True, text=True).stdout
    first, *later = np.diff([start, *map(float, output.split())])
    return f"{first:.1f} | {min(later) / STEPS * 1e3:.2f}"


if __name__ == "__main__" and len(sys.argv) == 3:
    train(*sys.argv[1:])
elif __name__ == "__main__":
    engines = dict(zip(["minitf", "tensorflow"], [sys.executable, *sys.argv[1:]]))
    print("| |", *(f"{engine}: first epoch, s | a step, ms |" for engine in engines))
    print("|---|" + "---:|" * 2 * len(engines))
    for name in MODELS:
        print(f"| {name} |", *(f"{measure(engines[e], e, name)} |" for e in engines), flush=True)
