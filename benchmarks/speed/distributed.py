"""Two processes of one thread against one, on the same global batch, beside PyTorch's.

    distributed.py PEERS/bin/python

A step is the median of 20, after 3 that are not counted.
"""

import os
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from typing import Any

import models
import numpy as np
from engines import Step, tf_functions, tf_optimizer, torch_functions


def own_rows(model: models.Model, rank: int, size: int) -> list[Any]:
    """This process's part of the inputs. Labels may come several to a row."""
    return [np.array_split(x, size)[rank] for x in model.inputs]


def minitf_step(model: models.Model, rank: int, size: int, meeting_place: str) -> Step:
    """A `tf.function` around `strategy.run`."""
    import minitf as tf

    strategy, F = tf.distribute.MirroredStrategy(), tf_functions(tf)
    with strategy.scope():
        weights, optimizer = list(map(tf.Variable, model.weights)), tf_optimizer(tf, model)

    def step(*inputs: Any) -> Any:
        with tf.GradientTape() as tape:
            loss = model.loss(F, weights, *inputs) / size
        optimizer.apply_gradients(zip(tape.gradient(loss, weights), weights))
        return loss

    run = tf.function(lambda *inputs: strategy.run(step, inputs), autograph=False)
    inputs = own_rows(model, rank, size)
    return lambda: float(run(*inputs))


def torch_step(model: models.Model, rank: int, size: int, meeting_place: str) -> Step:
    """Eager PyTorch, with `DistributedDataParallel` on Gloo."""
    import torch

    class Loss(torch.nn.Module):
        def forward(self, *inputs: Any) -> Any:
            return model.loss(F, list(self.weights), *inputs)

    F, loss_of = torch_functions(), Loss()
    loss_of.weights = torch.nn.ParameterList(map(torch.tensor, model.weights))
    optimizer = torch.optim.Adam(loss_of.parameters(), models.RATE, fused=True)
    if size > 1:
        torch.distributed.init_process_group("gloo", meeting_place, world_size=size, rank=rank)
        loss_of = torch.nn.parallel.DistributedDataParallel(loss_of)
    inputs = list(map(torch.from_numpy, own_rows(model, rank, size)))

    def step() -> float:
        optimizer.zero_grad()
        (loss := loss_of(*inputs)).backward()
        optimizer.step()
        return loss.item()

    return step


def work(engine: str, name: str, meeting_place: str) -> None:
    """The first process prints the seconds of a step."""
    rank, size = int(os.environ["PMI_RANK"]), int(os.environ["PMI_SIZE"])
    make = minitf_step if engine == "minitf" else torch_step
    step, times = make(models.build(name), rank, size, meeting_place), []
    for _ in range(23):
        start = time.perf_counter()
        step()
        times.append(time.perf_counter() - start)
    if rank == 0:
        print(statistics.median(times[3:]))


def measure(python: str, engine: str, name: str, count: int) -> float:
    """Milliseconds for a step of `count` processes."""
    settings = {"MINITF_THREADS": "1", "OMP_NUM_THREADS": "1", "GLOO_SOCKET_IFNAME": "lo"}
    launcher = [Path(sys.executable).with_name("mpiexec"), "-n", str(count)]
    with tempfile.TemporaryDirectory() as folder:
        command = [*launcher, python, __file__, engine, name, Path(folder, "meet").as_uri()]
        return 1e3 * float(subprocess.check_output(command, env=os.environ | settings).split()[-1])


if __name__ == "__main__" and len(sys.argv) == 4:
    work(*sys.argv[1:])
elif __name__ == "__main__":
    print(
        "| | weights, MB | one process, ms | two, ms | times as fast |\n|---|---:|---:|---:|---:|"
    )
    for name in ["resnet", "gpt"]:
        megabytes = sum(w.nbytes for w in models.build(name).weights) / 1e6
        for engine, python in {"minitf": sys.executable, "torch": sys.argv[1]}.items():
            one, two = (measure(python, engine, name, count) for count in (1, 2))
            print(
                f"| {name}, {engine} | {megabytes:.1f} | {one:.1f} | {two:.1f} | {one / two:.2f} |"
            )
