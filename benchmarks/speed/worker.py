"""One engine, training one model, in a process of its own.

    worker.py ENGINE MODEL SCALE

It prints a line of JSON when it has taken its first ten steps. After that it times one round of
steps for each line that it reads, so that several engines can take turns on the same cores.
"""

import json
import resource
import subprocess
import sys
import tempfile
import time

import models
from engines import ENGINES, Step

WARM_UP, ROUND = 0.05, 0.15  # Seconds. In the warm-up, the last engine's threads fall asleep.


class Worker:
    """The other end: starts the process, and asks it for rounds."""

    def __init__(self, python: str, engine: str, name: str, scale: float) -> None:
        self._title = f"{name} on {engine}"
        self._log = tempfile.TemporaryFile("w+")  # noqa: SIM115
        self._process = subprocess.Popen(
            [python, __file__, engine, name, str(scale)],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=self._log,
            text=True,
        )
        self.start = self.answer()

    def ask(self) -> None:
        """Have it begin a round."""
        print(file=self._process.stdin, flush=True)

    def answer(self) -> dict[str, float]:
        """Wait for its next report."""
        for line in self._process.stdout:
            if line.startswith("{"):
                return json.loads(line)
        self._log.seek(0)
        raise RuntimeError(f"{self._title} failed: {self._log.read().strip().splitlines()[-1:]}")

    def close(self) -> None:
        """Let the process end."""
        self._process.communicate()
        self._log.close()


def seconds_per_step(step: Step, duration: float) -> float:
    """The mean over as many steps as fill `duration`."""
    start, steps = time.perf_counter(), 0
    while (elapsed := time.perf_counter() - start) < duration:
        step()
        steps += 1
    return elapsed / steps


def peak_megabytes() -> float:
    """The most memory that this process has used."""
    unit = 2**20 if sys.platform == "darwin" else 2**10
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / unit


def main(engine: str, name: str, scale: str) -> None:
    """Report the first step's seconds, with building, and the tenth loss; then time rounds."""
    module, _, make_step = ENGINES[engine]
    __import__(module)
    model = models.build(name, float(scale))
    start = time.perf_counter()
    step = make_step(model)
    step()
    first = time.perf_counter() - start
    losses = [step() for _ in range(9)]
    print(json.dumps({"first": first, "loss": losses[-1]}), flush=True)
    for _ in sys.stdin:
        seconds_per_step(step, WARM_UP)
        report = {"step": seconds_per_step(step, ROUND), "megabytes": peak_megabytes()}
        print(json.dumps(report), flush=True)


if __name__ == "__main__":
    main(*sys.argv[1:])
