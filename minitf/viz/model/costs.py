"""What `colour=` shows on each box: the size of its gradient, its time or its bytes."""

from __future__ import annotations

import collections
import math
import time
from typing import Any

import numpy as np

from minitf.viz.model import notation
from minitf.viz.model.reading import Reading
from minitf.viz.model.scene import Box, Scene
from minitf.viz.model.tiles import rms
from minitf.viz.record.program import Program, is_input
from minitf_c.eager import compute

_LEGENDS = {
    "gradient": "■ deeper: a larger gradient, on a log scale",
    "time": "■ deeper: more time, forward",
    "memory": "■ deeper: more bytes of results",
}


def colour_in(scene: Scene, reading: Reading, kind: str, boxes: list[tuple[Box, Any]]) -> None:
    """Give each box the figure of its ops, and a depth of colour from 0 to 1."""
    program = reading.program
    if program.graph is not None and not program.reports:
        raise ValueError(f"colour={kind!r} comes from a run. Pass arguments, or feed=.")
    if kind == "gradient" and program.backward is None:
        raise ValueError("colour='gradient' needs a backward pass: call viz.backprop.")
    times = _times(program) if kind == "time" else {}
    figures = []
    for box, ops in boxes:
        computing = [op for op in ops if not is_input(op)]
        if kind == "gradient" and (size := _gradient_size(program, ops)) is not None:
            box.figure = f"∂ rms {notation.size(size)}"
            figures.append((box, math.log(size) if 0 < size < math.inf else math.nan))
        elif kind == "time" and computing:
            figures.append((box, sum(times.get(op, 0) for op in computing)))
            box.figure = notation.duration(figures[-1][1])
        elif kind == "memory" and computing:
            values = [v for op in computing for y in op.outputs for v in program.values(y) or ()]
            figures.append((box, sum(getattr(value, "nbytes", 0) for value in values)))
            box.figure = notation.in_bytes(figures[-1][1])
    known = [(box, figure) for box, figure in figures if not math.isnan(figure)]
    high = max((figure for _, figure in known), default=0)
    low = min([high - 1, *(figure for _, figure in known)]) if kind == "gradient" else 0
    for box, figure in known:
        box.heat = (figure - low) / (high - low or 1)
    scene.marks["heat"] = _LEGENDS[kind]


def _gradient_size(program: Program, ops: list[Any]) -> float | None:
    assert program.backward is not None
    totals = [program.backward.totals.get(id(y)) for op in reversed(ops) for y in op.outputs]
    values = [value for g in totals if g is not None for value in (program.values(g) or ())[:1]]
    return next((rms(value) for value in values if isinstance(value, np.ndarray)), None)


def _times(program: Program) -> dict[Any, int]:
    """A graph's run has reported them. A tape has none, so its ops without state run again."""
    times = collections.Counter[Any]()
    for report in program.reports:
        times[report.step.op] += report.nanoseconds
    for op in program.ops if program.graph is None else ():
        if not is_input(op) and not op.op_def.stateful and op.rules is op.op_def.rules:
            routine, started = op.op_def.routine(op.attrs, len(op.inputs)), time.perf_counter_ns()
            compute(routine, op.inputs)
            times[op] = time.perf_counter_ns() - started
    return times
