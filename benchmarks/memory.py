"""Check that memory stays flat over long runs, and that time and memory hold no surprises.

    python memory.py

It reads /proc, so it runs on Linux only.
"""

import gc
import resource
import sys
from collections.abc import Callable
from pathlib import Path

import numpy as np

import minitf as tf

sys.path.insert(0, str(Path(__file__).with_name("speed")))
import models
from engines import ENGINES


def megabytes() -> float:
    """The memory that this process holds now."""
    gc.collect()
    return int(Path("/proc/self/statm").read_text().split()[1]) * resource.getpagesize() / 2**20


def watch(what: str, step: Callable[[], object], count: int) -> None:
    """Print the memory after a tenth of `count` steps, after half, and after all of them."""
    marks = []
    for done in range(1, count + 1):
        step()
        if done in (count // 10, count // 2, count):
            marks.append(f"{megabytes():.1f} MB after {done:,}")
    print(f"{what}: {', '.join(marks)}", flush=True)


def discard_a_graph() -> None:
    """Build, train and drop a small model with a loop."""
    ENGINES["minitf session"][2](models.build("rnn", 0.25))()


def feeder() -> Callable[[], object]:
    """A step that feeds a new batch size each time."""
    with tf.Graph().as_default():
        x = tf.placeholder(tf.float32, [None, 8])
        slopes, session = tf.gradients(tf.nn.softmax(x @ tf.ones([8, 8])) * x, x), tf.Session()
    sizes = iter(np.random.RandomState(0).permutation(2000))
    return lambda: session.run(slopes, {x: np.ones((next(sizes), 8), np.float32)})


if __name__ == "__main__":
    watch("eager steps of moons", ENGINES["minitf eager"][2](models.build("moons")), 100_000)
    watch("discarded graphs", discard_a_graph, 1_000)
    watch("feed shapes", feeder(), 2_000)
    watch("session steps of cnn", ENGINES["minitf session"][2](models.build("cnn")), 10_000)
