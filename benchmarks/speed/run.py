#!/usr/bin/env python3
"""Time one training step of each model on minitf and its peers, side by side.

    run.py --python VENV/bin/python --python PEERS/bin/python [MODEL ...]

Each engine runs in a process of its own, under the first interpreter that has its module.
All start from the same weights, and a row counts only if their losses agree after ten steps.
"""

import argparse
import json
import os
import resource
import statistics
import subprocess
import sys
import time
from collections.abc import Iterable, Sequence

import models
from engines import ENGINES

Row = dict[str, dict[str, float]]  # One model's measurements, by engine.


def measure(engine: str, name: str, scale: float) -> dict[str, float]:
    """Seconds for the first step, with building, and for a steady one; the tenth loss; memory."""
    __import__(ENGINES[engine][0])
    model = models.build(name, scale)
    start = time.perf_counter()
    step = ENGINES[engine][2](model)
    step()
    first = time.perf_counter() - start
    loss = [step() for _ in range(9)][-1]
    rounds = []
    for _ in range(7):
        start, steps = time.perf_counter(), 0
        while (elapsed := time.perf_counter() - start) < 0.15:
            step()
            steps += 1
        rounds.append(elapsed / steps)
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / (
        2**20 if sys.platform == "darwin" else 2**10
    )
    return {"first": first, "step": statistics.median(rounds), "loss": loss, "megabytes": peak}


def interpreter_for(module: str, pythons: Sequence[str]) -> str | None:
    """The first of `pythons` that has the module."""
    probe = f"import importlib.util, sys; sys.exit(not importlib.util.find_spec({module!r}))"
    return next(
        (p for p in pythons if subprocess.run([p, "-I", "-c", probe]).returncode == 0), None
    )


def compare(
    names: Sequence[str],
    pythons: Sequence[str],
    scale: float = 1.0,
    engines: Iterable[str] = ENGINES,
) -> dict[str, Row]:
    """Return {model: {engine: measurement}} for the engines that are installed and that run."""
    table = {name: {} for name in names}
    homes = {engine: interpreter_for(ENGINES[engine][0], pythons) for engine in engines}
    environment = {k: v for k, v in os.environ.items() if not k.startswith("OPENBLAS_")}
    for name in names:
        for engine in filter(homes.get, engines):
            command = [homes[engine], __file__, "--engine", engine, "--scale", str(scale), name]
            done = subprocess.run(command, capture_output=True, text=True, env=environment)
            if done.returncode:
                print(
                    f"{name} on {engine} failed: {done.stderr.strip().splitlines()[-1:]}",
                    file=sys.stderr,
                )
            else:
                table[name][engine] = json.loads(done.stdout.splitlines()[-1])
    return table


def leads(row: Row) -> dict[str, float]:
    """How many times faster than the best peer each minitf engine is; 0 where its loss is off.

    Compiled engines are held against every peer, the eager one against the eager peers.
    """
    peers = {engine: result for engine, result in row.items() if ENGINES[engine][0] != "minitf"}
    ratios = {}
    for engine in row.keys() - peers.keys() if peers else ():
        rivals = [
            r["step"]
            for e, r in peers.items()
            if ENGINES[engine][1] != "eager" or ENGINES[e][1] == "eager"
        ]
        want = statistics.median(result["loss"] for result in peers.values())
        agrees = abs(row[engine]["loss"] - want) <= 5e-3 * max(1.0, abs(want))
        ratios[engine] = min(rivals, default=0) / row[engine]["step"] if agrees else 0.0
    return ratios


def main() -> None:
    """Print a line for each model and engine."""
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawTextHelpFormatter
    )
    parser.add_argument("names", nargs="*", metavar="MODEL", help=", ".join(models.NAMES))
    parser.add_argument(
        "--python", action="append", help="an interpreter to find engines in; repeat it"
    )
    parser.add_argument(
        "--scale", type=float, default=1.0, help="multiplies batch sizes and widths"
    )
    parser.add_argument("--engine", help=argparse.SUPPRESS)
    options = parser.parse_args()
    if options.engine:
        print(json.dumps(measure(options.engine, options.names[0], options.scale)))
        return
    for name in options.names or models.NAMES:
        row = compare([name], options.python or [sys.executable], options.scale)[name]
        ratios = leads(row)
        for engine, r in row.items():
            lead = f"  {ratios[engine]:.2f}x the best peer" if engine in ratios else ""
            print(
                f"{name:7}{engine:16}{r['step'] * 1e6:10.1f} us/step  first {r['first']:6.3f} s "
                f" loss {r['loss']:.4f}{lead}",
                flush=True,
            )


if __name__ == "__main__":
    main()
