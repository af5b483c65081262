"""Train a small network on handwritten digits, and write a page that shows how it learned.

The network, its loss and its training step are one graph, which a session runs for each batch.
"""

from __future__ import annotations

import argparse
import io
import os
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


def _as_users_code(function: Any) -> Any:
    """Let ops point at the lines of `function`, by a path that does not begin as minitf's do."""
    path = os.path.join(Path(__file__).parents[2], os.curdir, *Path(__file__).parts[-3:])
    function.__code__ = function.__code__.replace(co_filename=path)
    return function


class Network:
    """Two dense layers and their loss, in the default graph."""

    @_as_users_code
    def __init__(self, random: np.random.Generator) -> None:
        def weights(inputs: int, outputs: int) -> np.ndarray:
            return random.normal(0, (2 / inputs) ** 0.5, (inputs, outputs)).astype(np.float32)

        self.x = tf.placeholder(tf.float32, [None, 8, 8], name="digit")
        self.labels = tf.placeholder(tf.int32, [None], name="label")
        with tf.name_scope("hidden"):
            w1 = tf.Variable(weights(64, _HIDDEN), name="W1")
            b1 = tf.Variable(tf.zeros([_HIDDEN]), name="b1")
            pixels = tf.reshape(self.x, [-1, 64], name="pixels")
            h = tf.identity(tf.nn.relu(pixels @ w1 + b1), name="h")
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
        return {self.x: x.reshape(-1, 8, 8), self.labels: labels}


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
        logits = session.run(network.logits, held_out)
        guesses = logits.argmax(axis=1)
        right = guesses == labels_test
        summary = (
            f"Held-out accuracy: {right.mean():.1%} ({right.sum()} of {len(right)} digits), "
            f"after {seconds:.2f} s of training."
        )
        print(summary)
        # The right answer that it was least sure of has the most to teach it.
        i = np.flatnonzero(right)[logits[right].max(axis=1).argmin()]
        explorer = _explorer(network, x_test[i], labels_test[i])
    plots = _plots(history, x_test, labels_test, guesses)
    path.write_text(_page(summary, explorer, plots), encoding="utf-8")
    print(f"Wrote {path}. Open it in a browser: {path.resolve().as_uri()}")


def _explorer(network: Network, digit: np.ndarray, label: int) -> str:
    """One backward pass, as far as the digit's own pixels."""
    return tf.viz.backprop(
        network.loss,
        [network.x, *network.variables],
        feed=network.feed(digit, np.array([label])),
        focus=network.x,
        title=f"A network reads a handwritten {label}",
    ).html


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


def _page(summary: str, explorer: str, plots: list[str]) -> str:
    from minitf.data.digits import CREDIT
    from minitf.viz.page.explorer import to_page

    body = f"""{explorer}
<article>
<h1>minitf learns to read digits</h1>
<p>{summary} Above is its backward pass on a digit that it has not seen.</p>
<h2>The loss</h2><figure>{plots[0]}</figure>
<h2>Its answers for digits that it has not seen</h2><figure>{plots[1]}</figure>
<h2>How a gradient is made: step through x · x · 0.1</h2>
{tf.viz.trace(lambda x: x * x * 0.1, 7).html}
<p>Data: {CREDIT}.</p>
</article>"""
    return to_page("minitf learns to read digits", body)
