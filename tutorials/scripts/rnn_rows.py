"""An RNN that reads an image row by row, in a `while_loop`, and stops at each image's last ink.

    python rnn_rows.py                  the 8 x 8 digits that come with minitf
    python rnn_rows.py --data FOLDER    MNIST or Fashion-MNIST, from a folder of idx files

The loop is built once and makes as many trips as the longest image of a batch needs. `minimize`
differentiates it: that is backpropagation through time.
"""

import argparse
from pathlib import Path

import numpy as np

import minitf as tf

HIDDEN, CLASSES, BATCH = 128, 10, 64

Examples = tuple[np.ndarray, np.ndarray]


def load(folder: Path | None) -> list[Examples]:
    """The training and the test set, as (images from 0 to 1, labels)."""
    if folder is None:
        return [(x.reshape(-1, 8, 8), y) for x, y in tf.data.load_digits()]
    if not any(folder.glob("*ubyte*")):  # load_data would turn to MNIST itself.
        raise SystemExit(f"There are no idx files in {folder}.")
    return [(x / np.float32(255), y) for x, y in tf.keras.datasets.mnist.load_data(folder)]


def rows_with_ink(images: np.ndarray) -> np.ndarray:
    """For each image, the number of rows up to its last one that is not blank."""
    return images.shape[1] - images.any(axis=2)[:, ::-1].argmax(axis=1)


def last_state(images: tf.Tensor, lengths: tf.Tensor) -> tf.Tensor:
    """The state of the RNN after it has read the first `lengths` rows of each image."""
    w_in = tf.get_variable("w_in", [images.shape[2], HIDDEN])
    w_state = tf.get_variable("w_state", [HIDDEN, HIDDEN])
    bias = tf.Variable(tf.zeros([HIDDEN]), name="bias")
    rows, longest = tf.transpose(images, [1, 0, 2]), tf.reduce_max(lengths)

    def read_row(t: tf.Tensor, state: tf.Tensor) -> tuple[tf.Tensor, tf.Tensor]:
        new = tf.tanh(tf.gather(rows, t) @ w_in + state @ w_state + bias)
        return t + 1, tf.where((t < lengths)[:, None], new, state)  # A finished image stands still.

    start = tf.zeros([tf.shape(images)[0], HIDDEN])
    return tf.while_loop(lambda t, _: t < longest, read_row, (0, start))[1]


def train(folder: Path | None, steps: int) -> float:
    """Train, print the progress, and return the accuracy on the test set."""
    training, test = load(folder)
    tf.random.set_seed(0)
    images = tf.placeholder(tf.float32, [None, *test[0].shape[1:]], name="images")
    lengths, labels = tf.placeholder(tf.int32, [None]), tf.placeholder(tf.int64, [None])
    logits = last_state(images, lengths) @ tf.get_variable("w_out", [HIDDEN, CLASSES])
    loss = tf.reduce_mean(tf.nn.sparse_softmax_cross_entropy_with_logits(labels, logits))
    accuracy = tf.reduce_mean(tf.cast(tf.equal(tf.argmax(logits, 1), labels), tf.float32))
    rate = tf.placeholder(tf.float32, [])
    step = tf.train.AdamOptimizer(rate).minimize(loss)

    def feed(x: np.ndarray, y: np.ndarray) -> dict[tf.Tensor, np.ndarray]:
        return {images: x, lengths: rows_with_ink(x), labels: y}

    random = np.random.RandomState(0)
    with tf.Session() as session:
        session.run(tf.global_variables_initializer())
        for done in range(1, steps + 1):
            picks = random.randint(len(training[0]), size=BATCH)
            batch = feed(training[0][picks], training[1][picks])
            session.run(step, {**batch, rate: 0.002 * (1 - done / steps)})
            if done % max(1, steps // 5) == 0:
                print(f"step {done}: loss {session.run(loss, batch):.3f}")
        return float(session.run(accuracy, feed(*test)))


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description="Train an RNN that reads images row by row.")
    parser.add_argument("--data", type=Path, help="a folder of MNIST-format idx files")
    parser.add_argument("--steps", type=int, help="1,000 for the digits and 5,000 for a folder")
    options = parser.parse_args()
    steps = options.steps or (5000 if options.data else 1000)
    with tf.Graph().as_default():
        print(f"test accuracy {train(options.data, steps):.1%}")
