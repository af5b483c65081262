"""Train a small network on handwritten digits, and write a page that shows how it learned.

The network, its loss and its training step are one graph, which a session runs for each batch.
"""

from __future__ import annotations

import argparse
import io
import time
from pathlib import Path
from typing import Any

import numpy as np

import minitf as tf
from minitf.cli.errors import UsageError

_BATCH = 32
_HIDDEN = 64
_SAMPLES = 12


def add_arguments(parser: argparse.ArgumentParser) -> None:
    """Where to write, and how long to train."""
    parser.add_argument("-o", "--output", default="demo.html", metavar="FILE", help="the page")
    parser.add_argument("--epochs", type=int, default=30, help="passes over the data (30)")


class Network:
    """Two dense layers and their loss, in the default graph."""

    def __init__(self, random: np.random.Generator) -> None:
        def weights(inputs: int, outputs: int) -> np.ndarray:
            return random.normal(0, (2 / inputs) ** 0.5, (inputs, outputs)).astype(np.float32)

        self.x = tf.placeholder(tf.float32, [None, 64], name="x")
        self.labels = tf.placeholder(tf.int32, [None], name="labels")
        with tf.name_scope("hidden"):
            w1 = tf.Variable(weights(64, _HIDDEN), name="W1")
            b1 = tf.Variable(tf.zeros([_HIDDEN]), name="b1")
            h = tf.identity(tf.nn.relu(self.x @ w1 + b1), name="h")
        with tf.name_scope("out"):
            w2 = tf.Variable(weights(_HIDDEN, 10), name="W2")
            b2 = tf.Variable(tf.zeros([10]), name="b2")
            self.logits = tf.identity(h @ w2 + b2, name="z")
        with tf.name_scope("loss"):
            errors = tf.nn.sparse_softmax_cross_entropy_with_logits(
                labels=self.labels, logits=self.logits
            )
            self.loss = tf.identity(tf.reduce_mean(errors), name="L")
        self.variables = [w1, b1, w2, b2]
        self.step = tf.train.AdamOptimizer(0.005).minimize(self.loss)

    def feed(self, x: np.ndarray, labels: np.ndarray) -> dict[Any, np.ndarray]:
        """The feed for some examples."""
        return {self.x: x, self.labels: labels}


def run(arguments: argparse.Namespace) -> None:
    """Train, print the held-out accuracy, and write the page."""
    from tqdm import trange

    path = Path(arguments.output)
    if arguments.epochs < 1:
        raise UsageError(f"--epochs must be at least 1, not {arguments.epochs}")
    if path.suffix.lower() not in (".html", ".htm") or not path.parent.is_dir():
        raise UsageError(f"'{path}' must be a .html file in a folder that exists")
    (x, labels), (x_test, labels_test) = tf.data.load_digits()
    random, history = np.random.default_rng(0), dict[str, list[float]](loss=[], val_loss=[])
    with tf.Graph().as_default(), tf.Session() as session:
        network = Network(random)
        held_out = network.feed(x_test, labels_test)
        session.run(tf.global_variables_initializer())
        bar, started = trange(arguments.epochs, desc="Training", unit="epoch"), time.perf_counter()
        for _ in bar:
            for batch in np.array_split(random.permutation(len(x)), len(x) // _BATCH):
                session.run(network.step, network.feed(x[batch], labels[batch]))
            history["loss"].append(session.run(network.loss, network.feed(x, labels)))
            history["val_loss"].append(session.run(network.loss, held_out))
            bar.set_postfix(loss=f"{history['loss'][-1]:.4f}", refresh=False)
        seconds = time.perf_counter() - started
        guesses = session.run(network.logits, held_out).argmax(axis=1)
        right = guesses == labels_test
        summary = (
            f"Held-out accuracy: {right.mean():.1%} ({right.sum()} of {len(right)} digits), "
            f"after {seconds:.2f} s of training."
        )
        print(summary)
        pictures = _pictures(network, network.feed(x[:_BATCH], labels[:_BATCH]))
    plots = _plots(history, x_test, labels_test, guesses)
    path.write_text(_page(summary, pictures, plots), encoding="utf-8")
    print(f"Wrote {path}. Open it in a browser: {path.resolve().as_uri()}")


def _pictures(network: Network, feed: dict[Any, np.ndarray]) -> list[str]:
    title = f"Two dense layers, batch of {_BATCH}"
    mirrored = tf.viz.backprop(network.loss, network.variables, feed=feed, depth=1, title=title)
    return [mirrored.html, tf.viz.trace(lambda x: x * x * 0.1, 7).html]


def _plots(history: Any, x: np.ndarray, labels: np.ndarray, guesses: np.ndarray) -> list[str]:
    """The loss curve, and a row of digits that ends with some of the mistakes."""
    from matplotlib.figure import Figure

    curve = Figure(figsize=(8, 3.5), layout="constrained")
    tf.viz.plot.history(history, ax=curve.subplots()).set_yscale("log")
    wrong = np.flatnonzero(guesses != labels)[:3]
    shown = [*np.flatnonzero(guesses == labels)[: _SAMPLES - len(wrong)], *wrong]
    samples = Figure(figsize=(12, 1.5), layout="constrained")
    for ax, i in zip(samples.subplots(1, _SAMPLES), shown):
        ax.imshow(x[i].reshape(8, 8), cmap="gray_r", interpolation="none")
        mark = f"✓ {guesses[i]}" if guesses[i] == labels[i] else f"✗ {guesses[i]}, is {labels[i]}"
        ax.set(title=mark, xticks=[], yticks=[])
    drawings = []
    for figure in (curve, samples):
        figure.savefig(file := io.StringIO(), format="svg", metadata={"Date": None})
        svg = file.getvalue()
        drawings.append('<svg style="max-width:100%;height:auto"' + svg.partition("<svg")[2])
    return drawings


def _page(summary: str, pictures: list[str], plots: list[str]) -> str:
    from minitf.data.digits import CREDIT
    from minitf.viz.page.html import to_page

    body = f"""<h1>minitf learns to read digits</h1>
<p>{summary}</p>
<h2>The network, forward and backward</h2>{pictures[0]}
<h2>The loss</h2><figure>{plots[0]}</figure>
<h2>Its answers for digits that it has not seen</h2><figure>{plots[1]}</figure>
<h2>How a gradient is made: step through x · x · 0.1</h2>{pictures[1]}
<p>Data: {CREDIT}.</p>"""
    return to_page("minitf learns to read digits", body)
