"""What puts the step times in context: the peak of the machine, start-up, and shared cores."""

import math
import os
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from typing import Any

import models
from engines import tf_functions
from run import ROUNDS
from worker import Worker

import minitf as tf
from minitf.core import observing

HERE = Path(__file__).parent
FIRST_GRADIENT = """
import minitf as tf
x = tf.Variable(7.0)
with tf.GradientTape() as tape:
    y = x * x * 0.1
tape.gradient(y, x).numpy()
"""


def at_once(command: list[str], copies: int) -> list[str]:
    """What each of several processes prints, when they all run at the same time."""
    running = [subprocess.Popen(command, stdout=subprocess.PIPE, text=True) for _ in range(copies)]
    return [process.communicate()[0] for process in running]


def peak_gflops() -> float:
    """The multiply-adds that all cores together can do: the best of three tries of peak.c."""
    with tempfile.TemporaryDirectory() as folder:
        program = os.path.join(folder, "peak")
        cores = tf.config.threading.get_intra_op_parallelism_threads()
        subprocess.run(
            ["cc", "-O3", "-march=native", "-ffp-contract=fast", HERE / "peak.c", "-o", program],
            check=True,
        )
        return max(
            sum(float(out.split()[0]) for out in at_once([program], cores)) for _ in range(3)
        )


def product_flops(name: str) -> int:
    """The floating-point operations in the products and convolutions of one training step."""
    model, counts = models.build(name), []

    def count(event: str, *details: Any) -> None:
        step, ran, outputs, _ = details if event == "step" else (None,) * 4
        if ran and "MatMul" in step.type:
            is_turned = step.attrs.get("transpose_a") or step.attrs.get("adj_x")
            depth = step.op.inputs[0].dims[-2 if is_turned else -1]
            counts.append(2 * math.prod(outputs[0].dims) * depth)
        elif ran and step.type.startswith("Conv2D"):
            forward = step.op.forward_op or step.op
            counts.append(
                2 * math.prod(forward.outputs[0].dims) * math.prod(forward.inputs[1].dims[:3])
            )

    with tf.Graph().as_default():
        weights = [tf.constant(w) for w in model.weights]
        loss = model.loss(tf_functions(tf), weights, *map(tf.constant, model.inputs))
        slopes = tf.gradients(loss, weights)
        with observing(count):
            tf.Session(passes=[]).run(slopes)
    return sum(counts)


def start_up_seconds() -> tuple[float, float]:
    """The median time for a new process to import NumPy, and to reach a first gradient."""
    with tempfile.TemporaryDirectory() as cache:  # With bytecode, as after an ordinary install.
        environment = {**os.environ, "PYTHONDONTWRITEBYTECODE": "", "PYTHONPYCACHEPREFIX": cache}

        def once(code: str) -> float:
            start = time.perf_counter()
            subprocess.run([sys.executable, "-c", code], check=True, env=environment)
            return time.perf_counter() - start

        pairs = [(once("import numpy"), once(FIRST_GRADIENT)) for _ in range(16)][1:]
    numpy, gradient = map(statistics.median, zip(*pairs))
    return numpy, gradient


def slowdown_when_sharing(name: str) -> float:
    """How much longer a step takes while a second process trains on the same cores."""
    workers = [Worker(sys.executable, "minitf session", name, 1.0) for _ in range(2)]

    def slowest(busy: list[Worker]) -> float:
        for worker in busy:
            worker.ask()
        return max(worker.answer()["step"] for worker in busy)

    ratios = [slowest(workers) / slowest(workers[:1]) for _ in range(ROUNDS)]
    for worker in workers:
        worker.close()
    return statistics.median(ratios)
