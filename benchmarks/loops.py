"""Time `while_loop` and its gradient, and watch their memory.

    python loops.py [minitf | tensorflow]

Each measurement has a process of its own, so that its peak memory is its own.
"""

import importlib
import multiprocessing
import resource
import sys
import time
from types import ModuleType
from typing import Any


def count(tf: ModuleType, trips: Any) -> Any:
    """A loop that only counts."""
    return tf.while_loop(lambda i: i < trips, lambda i: [i + 1], [0])


def loop_gradient(tf: ModuleType, trips: Any) -> Any:
    """The gradient of a recurrence on 16 numbers, for its start and its weights."""
    x, w = tf.ones([16]), tf.fill([16], 0.9)
    _, y = tf.while_loop(lambda i, _: i < trips, lambda i, h: (i + 1, tf.sin(h * w)), (0, x))
    return tf.gradients(y, [x, w])


def scan_gradient(tf: ModuleType, trips: Any) -> Any:
    """The gradient of a scan, which reads one TensorArray and writes another."""
    rows = tf.ones([trips, 16])
    return tf.gradients(tf.scan(lambda h, row: tf.sin(h * row), rows), rows)


def peak_megabytes() -> float:
    """The most memory that this process has held."""
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / (
        2**20 if sys.platform == "darwin" else 2**10
    )


def measure(engine: str, build: Any, trips: int) -> None:
    """Print the time of one run after a short one has warmed up, and the memory that it added."""
    tf = importlib.import_module(engine)
    with tf.Graph().as_default(), tf.compat.v1.Session() as session:
        limit = tf.compat.v1.placeholder(tf.int32, [])
        fetches = build(tf, limit)
        session.run(fetches, {limit: 10})
        memory, start = peak_megabytes(), time.perf_counter()
        session.run(fetches, {limit: trips})
        seconds = time.perf_counter() - start
    print(
        f"{engine}, {build.__name__}, {trips:,} trips: {seconds * 1e3:.1f} ms,"
        f" +{peak_megabytes() - memory:.1f} MB"
    )


if __name__ == "__main__":
    runs = [(count, 1_000_000)] + [
        (f, n) for f in (loop_gradient, scan_gradient) for n in (10_000, 100_000)
    ]
    for run in runs[:1] if sys.argv[1:] == ["tensorflow"] else runs:
        process = multiprocessing.Process(
            target=measure, args=(sys.argv[1] if sys.argv[1:] else "minitf", *run)
        )
        process.start()
        process.join()
