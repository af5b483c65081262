"""What the stepper goes through: the events of a traversal or of a run.

A long trace has many events in a step. The page holds them all, so that it can go op by op through
a scope that is open. A time is the number of an event, as in `History`.
"""

import copy
import math
from collections.abc import Mapping, Sequence
from typing import Any

from minitf.viz.model.reading import Reading
from minitf.viz.model.scene import plain
from minitf.viz.page.arrays import Json
from minitf.viz.steps.execution import RunSteps
from minitf.viz.steps.history import History

MOST_EVENTS = 4000
_LONGEST_QUEUE = 12


def _times(count: int, ends: Sequence[int]) -> list[int]:
    return list(range(count) if count <= MOST_EVENTS else ends)


def traversal(history: History, ends: Sequence[int] | None, ids: Mapping[Any, int]) -> Json:
    """The pops of a backward pass. Without `ends`, each pop of an op in `ids` is a step."""
    visits = history.visits
    if ends is None:
        shown = [time for time, visit in enumerate(visits) if visit.op is None or visit.op in ids]
        stride = math.ceil(len(shown) / MOST_EVENTS)
        times = ends = sorted({*shown[::stride], len(visits) - 1})
    else:
        times = _times(len(visits), ends)
    events = [
        _event(time, visits[time].op, history.sentence(time), history.queue(time), ids)
        for time in times
    ]
    pending = {
        ids[op]: [(-1, count), *history.counts[op]]
        for op, count in history.backward.pending.items()
        if op in ids
    }
    passed = {ids[op]: when for op, when in history.popped.items() if op in ids and when}
    return {
        "kind": "backward",
        "events": events,
        "ends": ends,
        "passed": passed,
        "pending": pending,
    }


def run(steps: RunSteps, ids: Mapping[Any, int]) -> Json:
    """The instructions of a run."""
    fine = copy.copy(steps)
    fine.ends = _times(len(steps.reports), steps.ends)
    events, passed = [], dict[int, list[int]]()
    for index, time in enumerate(fine.ends):
        report = steps.reports[time]
        event = _event(
            time, report and report.step.op, fine.sentence(index), steps.ready(time), ids
        )
        events.append({**event, "nanoseconds": report.nanoseconds} if report else event)
    for time, report in enumerate(steps.reports[1:], 1):
        when = passed.setdefault(ids[report.step.op], [])
        when[1:] = [time]  # The first time, and the last.
    return {"kind": "run", "events": events, "ends": steps.ends, "passed": passed, "pending": {}}


def live_times(steps: RunSteps) -> dict[int, list[int]]:
    """By a tensor's id, the times at which it got a value. For a very long run, nothing."""
    times: dict[int, list[int]] = {}
    for time, report in enumerate(
        steps.reports[1:] if len(steps.reports) <= MOST_EVENTS else [], 1
    ):
        for slot, value in zip(report.step.outputs, report.outputs):
            if value is not None:
                times.setdefault(id(slot.tensor), []).append(time)
    return times


def _event(time: int, op: Any, text: str, queue: list[Any], ids: Mapping[Any, int]) -> Json:
    shown = [ids[other] for other in queue if other in ids]
    event = {"time": time, "op": ids.get(op), "text": plain(text)}
    return {**event, "queue": shown[:_LONGEST_QUEUE], "queued": len(shown)}


def history_of(reading: Reading) -> History | None:
    """The history of the backward pass, if there was one and its ops are not what is shown."""
    is_raw_graph = reading.raw and any(getattr(op, "forward_op", None) for op in reading.ops)
    return None if reading.program.backward is None or is_raw_graph else History(reading)
