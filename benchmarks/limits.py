"""Try each limit under a cap on memory and time, and see how costs grow at ten times the size.

    python limits.py

Each case has a process of its own, with 4 GB and 60 s. It runs on Linux only.
"""

import multiprocessing
import os
import resource
import tempfile
import time
from collections.abc import Callable
from typing import Any

import numpy as np

import minitf as tf

MOST_BYTES, MOST_SECONDS = 4 * 2**30, 60
Work = Callable[[], Any]  # Each case prepares, and returns the work to be measured.


def gradient_of(f: Callable[[Any], Any], x: Any) -> Any:
    """The gradient of `f` at `x`, by a tape."""
    with tf.GradientTape() as tape:
        tape.watch(x)
        y = f(x)
    return tape.gradient(y, x)


def chain(x: Any, ops: int) -> Any:
    """So many ops, one after the other."""
    for _ in range(ops):
        x = tf.sin(x)
    return x


def axes(rank: int) -> Work:
    """A transpose and its gradient."""
    return lambda: gradient_of(tf.transpose, tf.ones([2] * rank))


def megabytes_in_a_tensor(size: int) -> Work:
    """An op on it, and its gradient."""
    return lambda: gradient_of(tf.square, tf.ones([size, 250_000]))


def nested(wrap: Callable[[Any, Any], Any], depth: int) -> Work:
    """Build, differentiate and run."""

    def level(x: Any, left: int) -> Any:
        return wrap(x, lambda x: level(x, left - 1)) if left else x * x

    return lambda: tf.function(lambda x: gradient_of(lambda x: level(x, depth), x))(tf.ones([]))


def nested_conds(depth: int) -> Work:
    """Each in the true branch of the last."""
    return nested(lambda x, inner: tf.cond(x > 0, lambda: inner(x), lambda: x), depth)


def nested_loops(depth: int) -> Work:
    """Each makes one trip."""

    def one_trip(x: Any, inner: Any) -> Any:
        return tf.while_loop(lambda i, _: i < 1, lambda i, h: (i + 1, inner(h)), (0, x))[1]

    return nested(one_trip, depth)


def items_in_a_tensor_array(size: int) -> Work:
    """Write the last one."""
    return lambda: tf.function(lambda: tf.TensorArray("float32", size).write(size - 1, 1).size())()


def parts_of_a_split(count: int) -> Work:
    """One number in each."""
    return lambda: tf.split(tf.ones([count]), count)


def ops_on_a_tape(ops: int) -> Work:
    """Forwards and backwards."""
    return lambda: gradient_of(lambda x: chain(x, ops), tf.ones([]))


def ops_in_a_graph_file(ops: int) -> Work:
    """Write it, and import it."""
    with tf.Graph().as_default() as graph:
        chain(tf.placeholder(tf.float32, []), ops)

    def work() -> None:
        tf.train.write_graph(graph, ".", "graph.pb", as_text=False)
        with tf.Graph().as_default(), open("graph.pb", "rb") as file:
            tf.import_graph_def(tf.compat.v1.GraphDef.FromString(file.read()))

    return work


def megabytes_in_a_checkpoint(size: int) -> Work:
    """Save it, and restore it."""
    checkpoint = tf.train.Checkpoint(all=[tf.Variable(tf.ones([10**6])) for _ in range(size // 4)])
    return lambda: checkpoint.restore(checkpoint.save("model"))


def megabytes_in_a_keras_file(size: int) -> Work:
    """Save it, and load it."""
    layers = [tf.keras.layers.Dense(1000, kernel_initializer="ones") for _ in range(size // 4)]
    model = tf.keras.Sequential(layers)
    model(np.ones((1, 1000), "float32"))
    return lambda: (model.save("model.keras"), tf.keras.models.load_model("model.keras"))


def megabytes_in_a_meta_graph(size: int) -> Work:
    """Import a file of zeros, which is no graph."""
    with open("graph.meta", "wb") as file:
        file.truncate(size * 2**20)
    tf.compat.v1.disable_eager_execution()
    return lambda: tf.train.import_meta_graph("graph.meta")


CASES = {
    axes: [12, 13],
    megabytes_in_a_tensor: [40, 400, 5_000, 1_000_000],
    nested_conds: [12, 128, 129],
    nested_loops: [10, 100, 129],
    items_in_a_tensor_array: [10**8, 10**8 + 1],
    parts_of_a_split: [10**5, 10**6, 10**6 + 1],
    ops_on_a_tape: [10**5, 10**6],
    ops_in_a_graph_file: [10**4, 10**5],
    megabytes_in_a_checkpoint: [40, 400],
    megabytes_in_a_keras_file: [40, 400],
    megabytes_in_a_meta_graph: [2048],
}


def measure(case: Callable[[int], Work], size: int, folder: str) -> None:
    """Print the time, the memory that the work added to the peak, and the error if there is one."""
    resource.setrlimit(resource.RLIMIT_AS, (MOST_BYTES, MOST_BYTES))
    os.chdir(folder)
    work, outcome = case(size), "works"
    memory, start = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss, time.perf_counter()
    try:
        work()
    except (ValueError, tf.errors.OpError) as error:
        outcome = f"{type(error).__name__}: {str(error).splitlines()[0]}"
    seconds = time.perf_counter() - start
    added = (resource.getrusage(resource.RUSAGE_SELF).ru_maxrss - memory) / 1024
    print(f"{case.__name__} {size:,}: {seconds:.2f} s, +{added:.0f} MB, {outcome}")


if __name__ == "__main__":
    for case, sizes in CASES.items():
        for size in sizes:
            with tempfile.TemporaryDirectory() as folder:
                process = multiprocessing.Process(target=measure, args=(case, size, folder))
                process.start()
                process.join(MOST_SECONDS)
                process.kill()
                process.join()
            if process.exitcode:
                print(f"{case.__name__} {size:,}: FAILED with status {process.exitcode}")
