#!/usr/bin/env python3
"""Time one training step of each model on minitf and its peers, side by side.

    run.py --python VENV/bin/python --python PEERS/bin/python [MODEL ...]

Each engine runs in a process of its own, under the first interpreter that has its module.
All start from the same weights, and a row counts only if their losses agree after ten steps.
They are timed in turns, so that a slow spell of the machine falls on all alike.
"""

import argparse
import statistics
import subprocess
import sys
from collections.abc import Iterable, Sequence

import models
from engines import ENGINES
from worker import Worker

Row = dict[str, dict[str, float]]  # One model's measurements, by engine.
ROUNDS = 15


def interpreter_for(module: str, pythons: Sequence[str]) -> str | None:
    """The first of `pythons` that has the module."""
    probe = f"import importlib.util, sys; sys.exit(not importlib.util.find_spec({module!r}))"
    return next(
        (p for p in pythons if subprocess.run([p, "-I", "-c", probe]).returncode == 0), None
    )


def compare(
    name: str,
    pythons: Sequence[str],
    scale: float = 1.0,
    engines: Iterable[str] = ENGINES,
    count: int = ROUNDS,
) -> Row:
    """Measure one model on each of the engines that is installed and that runs."""
    print(f"Timing {name} at scale {scale:g}.", file=sys.stderr)
    workers = {}
    for engine in engines:
        if python := interpreter_for(ENGINES[engine][0], pythons):
            try:
                workers[engine] = Worker(python, engine, name, scale)
            except RuntimeError as error:
                print(error, file=sys.stderr)
    rounds = {engine: [] for engine in workers}
    for _ in range(count):
        for engine, worker in workers.items():
            worker.ask()
            rounds[engine].append(worker.answer())
    for worker in workers.values():
        worker.close()
    return {
        engine: workers[engine].start
        | reports[-1]
        | {"step": statistics.median(report["step"] for report in reports)}
        for engine, reports in rounds.items()
    }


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
    options = parser.parse_args()
    for name in options.names or models.NAMES:
        row = compare(name, options.python or [sys.executable], options.scale)
        ratios = leads(row)
        for engine, r in row.items():
            lead = f"  {ratios[engine]:.2f}x the best peer" if engine in ratios else ""
            print(
                f"{name:10}{engine:16}{r['step'] * 1e6:10.1f} us/step  first {r['first']:6.3f} s "
                f" loss {r['loss']:.4f}{lead}",
                flush=True,
            )


if __name__ == "__main__":
    main()
