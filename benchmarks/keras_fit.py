"""One epoch of `fit` on Fashion-MNIST, start-up included, on minitf and on TensorFlow.

python benchmarks/keras_fit.py --peer PYTHON_WITH_TENSORFLOW [--models mlp cnn] [--repeats 3]
"""

import argparse
import importlib
import os
import subprocess
import sys
import tempfile
import time
from typing import Any

import numpy as np

MODELS = ("mlp", "cnn", "lstm")


def hidden_layers(layers: Any, model: str) -> list[Any]:
    """What lies between the images and the ten scores."""
    if model == "mlp":
        return [layers.Flatten(), layers.Dense(128, activation="relu")]
    if model == "lstm":
        return [layers.LSTM(64)]
    return [
        layers.Reshape((28, 28, 1)),
        layers.Conv2D(16, 3, activation="relu"),
        layers.MaxPooling2D(),
        layers.Conv2D(32, 3, activation="relu"),
        layers.MaxPooling2D(),
        layers.Flatten(),
    ]


def train(engine: str, name: str, data_file: str, seed: str) -> None:
    """The program that is timed. It prints its accuracy on the test set."""
    keras, data = importlib.import_module(engine).keras, np.load(data_file)
    keras.utils.set_random_seed(int(seed))
    scores = keras.layers.Dense(10, activation="softmax")
    model = keras.Sequential([keras.Input((28, 28)), *hidden_layers(keras.layers, name), scores])
    model.compile("adam", loss="sparse_categorical_crossentropy", metrics=["accuracy"])
    model.fit(data["x"] / np.float32(255), data["y"], batch_size=64, verbose=0)
    print(model.evaluate(data["x_test"] / np.float32(255), data["y_test"], 500, verbose=0)[1])


def measure(python: str, *arguments: str) -> tuple[float, float]:
    """The seconds that a new process takes, and the accuracy that it reaches."""
    start = time.perf_counter()
    command = [python, __file__, "--train", *arguments]
    output = subprocess.run(command, check=True, capture_output=True, text=True).stdout
    return time.perf_counter() - start, float(output.split()[-1])


def main() -> None:
    """Print each engine's best time and mean accuracy."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--peer", help="a Python that has TensorFlow")
    parser.add_argument("--models", nargs="+", choices=MODELS, default=MODELS)
    parser.add_argument("--repeats", type=int, default=3)
    parser.add_argument("--train", nargs=4, help=argparse.SUPPRESS)
    arguments = parser.parse_args()
    if arguments.train:
        return train(*arguments.train)
    from minitf.keras.datasets import fashion_mnist

    engines = {"minitf": sys.executable} | (
        {"tensorflow": arguments.peer} if arguments.peer else {}
    )
    with tempfile.TemporaryDirectory() as folder:
        data_file = os.path.join(folder, "data.npz")
        (x, y), (x_test, y_test) = fashion_mnist.load_data()
        np.savez(data_file, x=x, y=y, x_test=x_test, y_test=y_test)
        for model in arguments.models:
            for engine, python in engines.items():
                seeds = map(str, range(arguments.repeats))
                seconds, right = zip(*[measure(python, engine, model, data_file, s) for s in seeds])
                print(
                    f"{model:5}{engine:11}{min(seconds):6.1f} s {np.mean(right):7.1%}", flush=True
                )


if __name__ == "__main__":
    main()
