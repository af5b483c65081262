"""Programs whose gradient is sound, but which are seldom what their author meant."""

from __future__ import annotations

from typing import Any

import numpy as np

from minitf.ops.array.shapes import ExpandDims
from minitf.ops.array.slicing import StridedSlice
from minitf.ops.math.arithmetic import Mul
from minitf.ops.math.reductions import Mean, Sum
from minitf.ops.nn import cross_entropy
from minitf.ops.nn.cross_entropy import LogSoftmax, Softmax
from minitf.viz.model import notation
from minitf.viz.record.program import is_input
from minitf.viz.why import remedies
from minitf.viz.why.evidence import Evidence, Finding

_TAKE_LOGITS = (
    cross_entropy.SoftmaxCrossEntropyWithLogits,
    cross_entropy.SparseSoftmaxCrossEntropyWithLogits,
)
_STEPS_TO_A_MEAN = 6


class Slips(Evidence):
    """Looks at each op that a gradient passed."""

    def find(self) -> Finding | None:
        """The first slip, if there is one."""
        for op in [op for op in self.reading.number if op in self.backward.last_visit]:
            if found := self._broadcast(op) or self._probabilities(op):
                cause, what = found
                text = f"{self.place(op)} {what} It may be meant."
                return Finding("suspicious", cause, text, op, [op])
        return None

    def _maker(self, x: Any) -> Any:
        return self.program.producer(self.reading.resolve(x))

    def _broadcast(self, op: Any) -> tuple[str, str] | None:
        """A column of n against a vector of n gives n × n, which a mean then hides."""
        if len(op.inputs) != 2 or not op.op_def.is_elementwise:
            return None
        column, row = sorted(op.inputs, key=lambda x: -len(self.program.dims(x) or ()))
        dims = tuple(self.program.dims(row) or ())
        if len(dims) != 1 or dims[0] in (1, None) or self.program.dims(column) != (*dims, 1):
            return None
        is_outer_product = op.is_a(Mul) and all(is_input(self._maker(x)) for x in op.inputs)
        was_asked_for = self._maker(column).is_a(ExpandDims) or (
            self._maker(column).is_a(StridedSlice) and self._maker(column).attrs["new_axis_mask"]
        )
        if is_outer_product or was_asked_for or not self._is_averaged(op):
            return None
        shapes = {"column": (*dims, 1), "row": dims, "both": dims * 2}
        words = {key: notation.shape(shape) for key, shape in shapes.items()}
        return "broadcast", remedies.BROADCAST.format(
            a=self.reading.name(column), b=self.reading.name(row), **words
        )

    def _is_averaged(self, op: Any) -> bool:
        ops = [op]
        for _ in range(_STEPS_TO_A_MEAN):
            users = [user for one in ops for user, _ in self.reading.readers[id(one.outputs[0])]]
            totals = [
                user for user in users if user.is_a(Mean) or (user.is_a(Sum) and not op.is_a(Mul))
            ]
            if any(self.program.dims(user.outputs[0]) == () or user.is_a(Mean) for user in totals):
                return True
            ops = [user for user in users if user.op_def.is_elementwise]
        return False

    def _probabilities(self, op: Any) -> tuple[str, str] | None:
        if not op.is_a(Softmax, LogSoftmax, *_TAKE_LOGITS):
            return None
        x = op.inputs[0]
        is_softmax = self._maker(x).is_a(Softmax)
        if op.is_a(*_TAKE_LOGITS) and (is_softmax or self._look_like_probabilities(x)):
            return "probabilities as logits", remedies.NOT_LOGITS.format(x=self.reading.name(x))
        return (
            ("softmax twice", remedies.TWICE.format(x=self.reading.name(x))) if is_softmax else None
        )

    def _look_like_probabilities(self, x: Any) -> bool:
        return any(
            value.size > value.shape[-1] > 1
            and value.min() > 0
            and np.allclose(value.sum(-1), 1, atol=1e-4)
            for value in self.arrays(x)[:1]
        )
