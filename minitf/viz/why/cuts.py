"""Why a gradient is None."""

import collections
from typing import Any

from minitf.ops.array.identity import StopGradient
from minitf.ops.math.cast import Cast
from minitf.viz.why import remedies
from minitf.viz.why.evidence import Evidence, Finding
from minitf_c.tensor import key_of


class Cut(Evidence):
    """Looks for the place where the path is broken."""

    def _reached(self) -> dict[Any, Any]:
        """The ops that depend on x, each with the op before it."""
        before = {self.program.producer(self.x): None}
        queue = collections.deque([self.x])
        while queue:
            tensor = queue.popleft()
            for op, _ in self.consumers[id(tensor)]:
                if op not in before:
                    before[op] = self.program.producer(tensor)
                    queue += op.outputs
        return before

    def find(self) -> Finding:
        """The first op at which a path from x to the target is cut, or why there is no path."""
        before = self._reached()
        ends = [op for op in map(self.program.producer, self.program.targets) if op in before]
        tape = self.program.tape
        if not ends or (tape is not None and key_of(self.x) not in tape.producers):
            return self._unconnected()
        path = _path_to(ends[0], before)
        dtype = self.x.dtype.element or self.x.dtype
        if self.backward.failed is not None:
            return self._cut("no gradient", self.backward.failed, path, remedies.NO_RULE)
        if not dtype.is_differentiable:
            text = f"{self.name} is {dtype.name}, and only floats have gradients. Write 7.0, not 7."
            return Finding("None", "integer", f"The gradient is None: {text}", path[0], path)
        for previous, op in zip(path, path[1:]):
            edges = [i for i, x in enumerate(op.inputs) if self.program.producer(x) is previous]
            has_floats = any(y.dtype.is_differentiable for y in op.outputs)
            if op.is_a(StopGradient):
                return self._cut("stop_gradient", op, path, remedies.STOPPED)
            if op.is_a(Cast) and not has_floats:
                return self._cut("integer cast", op, path, remedies.INTEGER_CAST)
            if not has_floats or not any(map(op.rules.reaches, edges)):
                return self._cut("no gradient", op, path, remedies.FLAT)
        return self._cut("no gradient", path[-1], path, remedies.RULE_GAVE_NONE)

    def _cut(self, cause: str, op: Any, path: list[Any], remedy: str) -> Finding:
        text = f"The gradient is None: the path from {self.name} to {self.target} is cut at "
        return Finding(
            "None",
            cause,
            f"{text}{self.place(op)}. {remedy}",
            op,
            [*path, op] if op not in path else path,
        )

    def _unconnected(self) -> Finding:
        program, source = self.program, self.program.producer(self.x)
        end = program.producer(program.targets[0])
        cause, op, text = "no path", end, remedies.NO_PATH
        if program.tape is not None:
            recorded = program.tape.producers
            unrecorded = [
                op
                for op in program.ops
                if any(
                    key_of(x) not in recorded and not self.reading.is_literal(x) for x in op.inputs
                )
            ]
            if key_of(self.x) not in recorded and not self.x.dtype.is_handle:
                cause, op, text = "unwatched", source, remedies.UNWATCHED
            elif key_of(program.targets[0]) not in recorded and recorded:
                cause, text = "outside the tape", remedies.TARGET_OUTSIDE
            elif key_of(self.x) not in recorded:
                cause, op, text = "unwatched", source, remedies.UNREAD
            elif unrecorded:
                cause, op, text = "outside the tape", unrecorded[0], remedies.INPUT_OUTSIDE
        elif not self.consumers[id(self.x)] and self.x.dtype.is_handle:
            text = remedies.NO_PATH_FROM_VARIABLE
        text = text.format(x=self.name, y=self.target, op=self.place(op))
        return Finding("None", cause, f"The gradient is None: {text}", op, [source, op, end])


def _path_to(op: Any, before: dict[Any, Any]) -> list[Any]:
    path = [op]
    while before[path[-1]] is not None:
        path.append(before[path[-1]])
    return path[::-1]
