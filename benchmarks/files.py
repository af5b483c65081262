"""How long a large meta graph takes to export and import, and how much memory a save needs.

    python benchmarks/files.py                      minitf
    python benchmarks/files.py --engine tensorflow  with a Python that has TensorFlow

Times are the best of three, in seconds of CPU time, and include writing and reading the file.
"""

import argparse
import importlib
import resource
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

VARIABLES, MEGABYTES_EACH = 10, 40


def best_time(work: Callable[[], Any]) -> float:
    """The least CPU time of three calls."""
    times = []
    for _ in range(3):
        start = time.process_time()
        work()
        times.append(time.process_time() - start)
    return min(times)


def time_meta_graph(tf: Any, nodes: int, path: str) -> None:
    """A chain of small layers, with a variable for every hundred ops."""
    v1 = tf.compat.v1
    with tf.Graph().as_default() as graph:
        h = v1.placeholder(tf.float32, [None, 4])
        while graph.version < nodes:
            w = tf.identity(tf.Variable(tf.ones([4, 4])))
            for _ in range(25):
                h = tf.tanh(tf.matmul(h, w) + 0.5)
        exporting = best_time(lambda: v1.train.export_meta_graph(path))

    def load() -> None:
        with tf.Graph().as_default():
            v1.train.import_meta_graph(path)

    count = len(graph.get_operations())
    print(f"{count:>6} nodes: export {exporting:.2f} s, import {best_time(load):.2f} s")


def peak_megabytes() -> float:
    """The most memory that this process has held so far."""
    unit = 1 if sys.platform == "darwin" else 1024
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * unit / 1e6


def measure_saving(tf: Any, prefix: str) -> None:
    """Save 400 MB, and see how far that raises the peak."""
    variables = [tf.Variable(tf.ones([MEGABYTES_EACH * 250_000])) for _ in range(VARIABLES)]
    checkpoint, before = tf.train.Checkpoint(variables=variables), peak_megabytes()
    checkpoint.write(prefix)
    print(
        f"saving {VARIABLES} variables of {MEGABYTES_EACH} MB raises the peak memory "
        f"from {before:.0f} MB by {peak_megabytes() - before:.0f} MB"
    )


def main() -> None:
    """Measure memory first, while the peak is still that of the variables."""
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("--engine", choices=["minitf", "tensorflow"], default="minitf")
    parser.add_argument("--nodes", type=int, nargs="+", default=[5_000, 20_000, 80_000])
    arguments = parser.parse_args()
    tf = importlib.import_module(arguments.engine)
    with tempfile.TemporaryDirectory() as folder:
        measure_saving(tf, str(Path(folder, "large")))
        for nodes in arguments.nodes:
            time_meta_graph(tf, nodes, str(Path(folder, "graph.meta")))


if __name__ == "__main__":
    main()
