"""What every diagnosis starts from: the real partial gradients, and a way to follow them back."""

import collections
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from minitf.core import messages
from minitf.viz.model import notation
from minitf.viz.model.reading import Reading
from minitf.viz.model.scene import typed
from minitf.viz.record.program import type_of


@dataclass
class Finding:
    """What is wrong (`cause`), at which `op`, and the `path` of ops that it concerns."""

    verdict: str  # What the gradient is, such as "None", "NaN", "vanishing" or "healthy".
    cause: str
    text: str
    op: Any = None
    path: list[Any] = field(default_factory=list)
    backward: bool = False  # It starts in the op's gradient, not in the op.
    subject: str = ""  # What the verdict is about, if not the gradient.


class Evidence:
    """The record of the gradient for one source `x` of a differentiated program."""

    def __init__(self, reading: Reading, x: Any, gradient: Any) -> None:
        assert reading.program.backward is not None
        self.reading, self.program = reading, reading.program
        self.backward = reading.program.backward
        self.x, self.gradient, self.name = x, gradient, reading.name(x)
        self.target = reading.name(self.program.targets[0])
        self.consumers = collections.defaultdict(list)  # id(tensor) -> (op, position)
        for op in self.program.ops:
            for i, tensor in enumerate(op.inputs):
                self.consumers[id(tensor)].append((op, i))

    def arrays(self, tensor: Any) -> list[np.ndarray]:
        """The float values that `tensor` had, those inside lists included."""
        values = [] if tensor is None else self.program.values(tensor) or []
        values = [item for value in values for item in (value if type(value) is tuple else [value])]
        return [
            value for value in values if isinstance(value, np.ndarray) and value.dtype.kind == "f"
        ]

    def is_bad(self, tensor: Any) -> bool:
        """Whether it ever held a NaN or an infinity."""
        return any(not np.isfinite(value).all() for value in self.arrays(tensor))

    def is_zero(self, tensor: Any) -> bool:
        """Whether it was all zeros, or dead."""
        return not any(value.any() for value in self.arrays(tensor))

    def size(self, tensor: Any) -> float:
        """Its largest element, in magnitude."""
        return max((float(np.abs(v).max(initial=0)) for v in self.arrays(tensor)), default=0)

    def place(self, op: Any) -> str:
        """As in "Log (lesson.py:3)"."""
        kind = notation.short_type(type_of(op))
        if op.origin is None:
            return kind
        return f"{kind} ({typed(messages.describe_place(op.origin))})"

    def _sender(
        self, tensors: Any, test: Callable[[Any], bool], seen: Any
    ) -> tuple[Any, int] | None:
        """The op, and its input, from which a gradient that passes `test` came to `tensors`."""
        found = [
            (op, i)
            for tensor in tensors
            for op, i in self.consumers[id(tensor)]
            if op in self.backward.last_visit and op not in seen
            if (g := self.backward.last_visit[op].partials[i]) is not None and test(g)
        ]
        return found[0] if found else None

    def upstream(self, test: Callable[[Any], bool]) -> dict[Any, int]:
        """From x towards the seed while the gradients pass `test`: each op, and the input used."""
        path = {self.program.producer(self.x): 0}
        tensors = [self.x]
        while sender := self._sender(tensors, test, path):
            op = sender[0]
            path[op] = sender[1]
            grads = zip(op.outputs, self.backward.last_visit[op].grads)
            tensors = [y for y, g in grads if g is not None and test(g)]
        return path
