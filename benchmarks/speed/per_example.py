"""The gradients for each of 64 examples: `tf.vectorized_map` beside `torch.func.vmap(grad)`.

    per_example.py PEERS/bin/python

Each engine has a process of its own, and they take turns. Their results must agree.
"""

import statistics
import subprocess
import sys
from collections.abc import Callable
from typing import Any

import models
import numpy as np
from engines import tf_functions, torch_functions
from worker import ROUND, WARM_UP, seconds_per_step

EXAMPLES, ROUNDS = 64, 7
KINDS = ["minitf eager", "minitf function", "torch"]


def mapped_gradients(kind: str, name: str) -> Callable[[], Any]:
    """A call that gives, for each weight, its gradients for all the examples."""
    model = models.build(name)
    x, y = (np.resize(array, (EXAMPLES, 1, *array.shape[1:])) for array in model.inputs)
    if kind == "torch":
        import torch

        F, weights = torch_functions(), list(map(torch.tensor, model.weights))
        one = torch.func.grad(lambda w, x, y: model.loss(F, w, x, y))
        return lambda: torch.func.vmap(one, (None, 0, 0))(weights, *map(torch.from_numpy, (x, y)))
    import minitf as tf

    F, weights = tf_functions(tf), list(map(tf.Variable, model.weights))

    def gradients(example: Any) -> Any:
        with tf.GradientTape() as tape:
            loss = model.loss(F, weights, *example)
        return tape.gradient(loss, weights)

    def for_all(x: Any, y: Any) -> Any:
        return tf.vectorized_map(gradients, (x, y), fallback_to_while_loop=False)

    run = tf.function(for_all) if kind == "minitf function" else for_all
    return lambda: run(x, y)


def work(kind: str, name: str) -> None:
    """Print a checksum of the result, and then the time of a call for each line that comes in."""
    call = mapped_gradients(kind, name)
    print(sum(float(np.square(g.numpy(), dtype=float).sum()) for g in call()), flush=True)
    for _ in sys.stdin:
        seconds_per_step(call, WARM_UP)
        print(seconds_per_step(call, ROUND), flush=True)


def compare(name: str, peers: str) -> list[float]:
    """The median seconds for each of `KINDS`."""
    pipes: dict[str, Any] = dict(stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True)
    workers = [
        subprocess.Popen(
            [peers if kind == "torch" else sys.executable, __file__, kind, name], **pipes
        )
        for kind in KINDS
    ]
    checksums = [float(worker.stdout.readline()) for worker in workers]
    np.testing.assert_allclose(checksums, checksums[-1], rtol=1e-3)

    def timed(worker: Any) -> float:
        print(file=worker.stdin, flush=True)
        return float(worker.stdout.readline())

    rounds = [list(map(timed, workers)) for _ in range(ROUNDS)]
    for worker in workers:
        worker.communicate()
    return list(map(statistics.median, zip(*rounds)))


if __name__ == "__main__" and len(sys.argv) == 3:
    work(*sys.argv[1:])
elif __name__ == "__main__":
    print(f"| ms | {' | '.join(KINDS)} |\n|---|---:|---:|---:|")
    for name in ["mlp", "cnn"]:
        print(f"| {name} | {' | '.join(f'{t * 1e3:.1f}' for t in compare(name, sys.argv[1]))} |")
