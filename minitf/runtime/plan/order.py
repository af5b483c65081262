"""Choose the ops that a run needs, and put them in an order.

Ops run in the order in which they were created, as far as their inputs allow. That makes every run
repeatable: a read that was written before an assignment sees the old value. A loop counts as one
op, and its own ops are ordered among themselves.

Which ops are in which loop is worked out from the edges: Enter leads in and Exit leads out.
"""

from __future__ import annotations

from collections.abc import Callable, Collection, Iterable
from typing import Any

from minitf.control_flow.primitives import Enter, Exit, NextIteration
from minitf.core import GraphTensor, Operation, walk
from minitf.ops.array.creation import Placeholder


class Frame:
    """A loop, or with no `parent` the top level. `items` are its ops and inner loops, in order."""

    def __init__(self, name: str, parent: Frame | None) -> None:
        self.name, self.parent = name, parent
        self.items: list[Any] = []
        self.enters: list[Operation] = []
        self.loops: dict[str, Frame] = {}

    def loop(self, name: str) -> Frame:
        """The inner loop called `name`, added on first use."""
        if name not in self.loops:
            self.loops[name] = Frame(name, self)
            self.items.append(self.loops[name])
        return self.loops[name]


def order_ops(targets: Iterable[Operation], fed: Collection[GraphTensor]) -> Frame:
    """The top-level frame of all that `targets` need. Nothing runs to compute a `fed` tensor."""

    def needs(op: Operation) -> list[Operation]:
        waits = [x.op for x in op.inputs if x not in fed] + op.control_inputs
        needed[op] = [x for x in waits if not (x.is_a(Placeholder) and x.outputs[0] in fed)]
        return needed[op]

    def follows(op: Operation) -> list[Operation]:
        return [other for other in needed[op] if not other.is_a(NextIteration)]

    needed: dict[Operation, list[Operation]] = {}
    walk(targets, needs)
    top = Frame("", None)
    ops = _after_dependencies(sorted(needed, key=_turn), follows)
    if not any([op.op_def.is_control_flow for op in ops]):
        top.items = ops
        return top
    frame_of = _assign_frames(ops, follows, top)

    def waits_for(item: Any) -> list[Any]:
        if isinstance(item, Frame):
            return item.enters
        return [frame_of[op] if op.is_a(Exit) else op for op in follows(item) if not op.is_a(Enter)]

    frames = [top]
    for frame in frames:
        frame.items = _after_dependencies(sorted(frame.items, key=_turn), waits_for)
        frames += frame.loops.values()
    return top


def _turn(item: Operation | Frame) -> tuple[float, int]:
    if isinstance(item, Frame):
        return min(op.index for op in item.enters), 0
    if item.op_def.reads_shape_only:
        return item.inputs[0].op.turn + 0.125, 0  # At once, so that it keeps no tensor alive.
    # Loop variables move on together, when the trip is over: think of `a, b = b, a`.
    return float("inf") if item.is_a(NextIteration) else item.turn, item.index


def _after_dependencies(items: list[Any], dependencies: Callable[[Any], list[Any]]) -> list[Any]:
    """`items` in their order, except that each is preceded by what it depends on."""

    def refuse(item: Any) -> None:
        raise ValueError(f"'{item.name}' depends on itself, and not through a NextIteration.")

    return walk(items, lambda item: sorted(dependencies(item), key=_turn), refuse)


def _assign_frames(
    ops: list[Operation], follows: Callable[[Operation], list[Operation]], top: Frame
) -> dict[Operation, Frame]:
    """Put each op in the frame that its inputs are in."""
    frame_of: dict[Operation, Frame] = {}
    output_frame: dict[Operation, Frame] = {}
    for op in ops:
        frames = {output_frame[other] for other in follows(op)} or {top}
        frame = frame_of[op] = output_frame[op] = frames.pop()
        if frames or (frame.parent is None and op.is_a(Exit, NextIteration)):
            raise ValueError(
                f"{op.type} '{op.name}' mixes the inside of a loop with the outside.\n"
                "Every value must come into a loop through an Enter, and leave through an Exit."
            )
        frame.items.append(op)
        if op.is_a(Enter):
            output_frame[op] = frame.loop(op.attrs["frame_name"])
            output_frame[op].enters.append(op)
        elif op.is_a(Exit):
            output_frame[op] = frame.parent or top
    return frame_of
