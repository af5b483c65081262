"""From a graph to instructions, once; then run them as often as asked.

order.py      which ops are needed, and in what order
draft.py      copy them into a draft
passes/       make the draft faster
this file     number the slots, note each value's last use, and hand it all to the executor
"""

from collections.abc import Iterable, Sequence
from typing import Any

from minitf.core import (
    EagerTensor,
    GraphTensor,
    Operation,
    collector_paused,
    messages,
    thread_state,
)
from minitf.runtime.plan.draft import Draft, Slot
from minitf.runtime.plan.fusion import PartFailed
from minitf.runtime.plan.order import Frame, order_ops
from minitf.runtime.plan.passes import Pass, choose_passes, run_pass
from minitf.runtime.plan.resources import Resources
from minitf_c.executor import Executor, Opcode


class Plan:
    """The instructions that compute `fetches` from `feeds`, and run the ops in `targets`."""

    def __init__(
        self,
        feeds: Sequence[GraphTensor],
        fetches: Sequence[GraphTensor],
        targets: Sequence[Operation],
        resources: Resources,
        passes: Iterable[str | Pass] | None = None,
    ) -> None:
        fed = set(feeds)
        with collector_paused():
            top = order_ops([*targets, *(y.op for y in fetches if y not in fed)], fed)
            draft = Draft(top, feeds, fetches, resources)
            for improve in choose_passes(passes):
                run_pass(improve, draft)
            self.steps, self._program = list(draft), _assemble(draft)
        self._idle: list[Executor] = []  # One for each thread that has run the plan at once.

    def run(self, values: list[Any]) -> list[EagerTensor]:
        """The fetched tensors, given one for each feed. None stands for a dead value."""
        observer = thread_state().observer
        try:
            executor = self._idle.pop()
        except IndexError:
            executor = Executor(*self._program)
        try:
            if observer is None:
                return executor.run(values)
            return executor.run(
                values, lambda at, *report: observer("step", self.steps[at], *report)
            )
        except PartFailed as failure:
            raise _explained(*failure.args) from None
        except Exception as error:
            raise _explained(self.steps[executor.position].op, error) from error.__cause__
        finally:
            self._idle.append(executor)


def _explained(op: Operation | None, error: Exception) -> Exception:
    if op is None:
        return error
    message = messages.explain(error, f"{op.type} '{op.name}'", op.inputs, op.origin)
    return messages.run_time_error(error, message, op)


def _assemble(draft: Draft) -> tuple[Any, ...]:
    """The arguments of an `Executor`."""
    slots = [*draft.feeds, *draft.fetches]
    for step in draft:
        slots += step.inputs + step.guards + step.outputs
    constants = [slot for slot in dict.fromkeys(slots) if slot.constant is not None]
    number = {slot: i for i, slot in enumerate(dict.fromkeys(constants + slots))}
    starts: dict[Frame | None, int] = {}
    for position, step in enumerate(draft):
        frame: Frame | None = step.frame
        while frame is not None and frame not in starts:
            starts[frame], frame = position, frame.parent
    instructions = []
    drops = _last_uses(draft)
    for position, step in enumerate(draft):
        routine = step.routine
        if routine is None and step.opcode == Opcode.COMPUTE:
            routine = step.op_def.routine(step.attrs, len(step.inputs))
        outputs = step.outputs
        if step.opcode == Opcode.MERGE and outputs[1] in drops[position]:
            outputs = outputs[:1]  # Nobody asks which input it was.
            drops[position].remove(step.outputs[1])
        groups = (step.inputs, step.guards, outputs, drops[position])
        operands = [[number[slot] for slot in group] for group in groups]
        instructions.append((step.opcode, routine, *operands, starts[step.frame]))
    ends = ([number[slot] for slot in group] for group in (draft.feeds, draft.fetches))
    return instructions, len(number), [slot.constant for slot in constants], *ends


def _last_uses(draft: Draft) -> list[list[Slot]]:
    """For each step, the slots that can be emptied after it."""
    end_of = {step.frame: i for i, step in enumerate(draft) if step.opcode == Opcode.REPEAT}
    last: dict[Slot, int] = {}
    for position, step in enumerate(draft):
        for slot in step.inputs + step.guards if step.opcode != Opcode.REPEAT else ():
            # A value from outside a loop is needed on every trip, so it lives until the loop ends.
            frame, until = step.frame, position
            while frame is not slot.frame and frame.parent is not None:
                frame, until = frame.parent, end_of[frame]
            last[slot] = max(until, last.get(slot, 0))
        for slot in step.outputs:
            last.setdefault(slot, position)
    drops: list[list[Slot]] = [[] for _ in draft]
    fetched = set(draft.fetches)
    for slot, position in last.items():
        if slot.constant is None and slot not in fetched:
            drops[position].append(slot)
    return drops
