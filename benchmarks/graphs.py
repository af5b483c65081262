"""Time building, differentiating and first running a long chain of ops.

python graphs.py [minitf | tensorflow]
"""

import importlib
import sys
import time
from types import ModuleType


def seconds_for_chain(tf: ModuleType, ops: int) -> list[float]:
    """The time to build `ops` ops, to differentiate them, and to run value and gradient once."""
    marks = [time.perf_counter()]
    with tf.Graph().as_default(), tf.compat.v1.Session() as session:
        x = y = tf.compat.v1.placeholder(tf.float32, [])
        for _ in range(ops // 2):
            y = tf.tanh(y) * x
        marks.append(time.perf_counter())
        slopes = tf.gradients(y, x)
        marks.append(time.perf_counter())
        session.run([y, slopes], {x: 1.1})
        marks.append(time.perf_counter())
    return [after - before for before, after in zip(marks, marks[1:])]


if __name__ == "__main__":
    engine = sys.argv[1] if sys.argv[1:] else "minitf"
    for ops in [20_000, 100_000] if engine == "minitf" else [20_000]:
        build, differentiate, run = parts = seconds_for_chain(importlib.import_module(engine), ops)
        print(
            f"{engine}, {ops:,} ops: {sum(parts):.2f} s (build {build:.2f}, gradients"
            f" {differentiate:.2f}, first run {run:.2f})"
        )
