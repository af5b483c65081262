"""Say what is wrong with a gradient, if anything. The causes of a zero gradient are here."""

from typing import Any

import numpy as np

from minitf.control_flow.primitives import Merge, Switch
from minitf.core import encloses
from minitf.ops.nn.activations import Sigmoid, Tanh
from minitf.viz.model import notation, rules
from minitf.viz.model.names import CARRIERS, is_loop_merge
from minitf.viz.why import remedies
from minitf.viz.why.cuts import Cut
from minitf.viz.why.evidence import Evidence, Finding
from minitf.viz.why.overflows import Overflow
from minitf.viz.why.sizes import Sizes

_VANISHING = 1e-6  # An activation that shrinks every element of a gradient by this is saturated.


class Diagnosis(Evidence):
    """Examines the gradient for one source `x` of a differentiated program."""

    def find(self) -> Finding:
        """The finding."""
        if self.gradient is None:
            return Cut(self.reading, self.x, None).find()
        if self.program.values(self.gradient) is None:
            raise ValueError(
                f"The gradient for {self.name} is not None. Whether it is NaN, infinite or zero "
                "depends on values.\nPass feed= with one for each placeholder."
            )
        if self.is_bad(self.gradient):
            return Overflow(self.reading, self.x, self.gradient).find()
        evidence = self.reading, self.x, self.gradient
        if finding := Overflow(*evidence).in_target():
            return finding
        trend = Sizes(*evidence).find()
        if self.is_zero(self.gradient) and (trend is None or trend.verdict != "vanishing"):
            return self._zero(self.upstream(self.is_zero))
        return trend or self._saturated() or self._healthy()

    def _zero(self, path: dict[Any, int]) -> Finding:
        ops = list(path)
        switches = [op for op in ops if op.is_a(Switch)]
        for switch in [op for op in switches if op.outputs[0].outer is not None]:
            side = str(bool(np.any(self.program.values(switch.inputs[1])))).lower()
            taken = [op for op in ops if op.context is switch.outputs[side == "true"].context]
            if all(self.reading.is_dead(op) for op in taken):
                text = remedies.UNTAKEN.format(x=self.name, side=side)
                return self._zero_at("untaken branch", switch, ops[: ops.index(switch) + 1], text)
        if is_loop_merge(ops[-1]):
            path.update(self._zero_on_a_trip(ops[-1].context))
            ops = list(path)
        op = ops[-1]
        visit = self.backward.last_visit.get(op)
        if visit is None or all(self.is_zero(g) for g in visit.grads):
            return self._zero_at("cancellation", op, ops, remedies.CANCELLED)
        cause, remedy = remedies.ZERO.get(op.type, remedies.LEVEL)
        values = np.concatenate(
            [value.ravel() for value in self.arrays(op.inputs[0])] or [np.zeros(1)]
        )
        low, high = notation.number(values.min()), notation.number(values.max())
        span = f"is {low}" if low == high else f"runs from {low} to {high}"
        rule = rules.in_numbers_or_names(self.reading, visit, path[op])
        return self._zero_at(cause, op, ops, remedy.format(span=span, rule=rule))

    def _zero_on_a_trip(self, loop: Any) -> dict[Any, int]:
        """An op in `loop` that turned a gradient to zero on one trip, which is enough."""
        for op, visit in self.backward.last_visit.items():
            if not encloses(loop, op.context) or op.is_a(*CARRIERS, Merge):
                continue
            for i, partial in enumerate(visit.partials):
                trips = zip(self.arrays(visit.grads[0]), self.arrays(partial))
                if any(g.any() and not sent.any() for g, sent in trips):
                    return {op: i}
        return {}

    def _zero_at(self, cause: str, op: Any, path: list[Any], remedy: str) -> Finding:
        text = f"The gradient becomes zero at {self.place(op)}. {remedy}"
        return Finding("zero", cause, text, op, path, backward=True)

    def _saturated(self) -> Finding | None:
        """Not quite zero, but as good as."""
        path = list(self.upstream(lambda g: True)) if self.size(self.gradient) < 1e-4 else []
        for op in [op for op in path if op.is_a(Tanh, Sigmoid)]:
            visit = self.backward.last_visit[op]
            if self.size(visit.partials[0]) < _VANISHING * self.size(visit.grads[0]):
                reach = f"reaches ±{notation.number(self.size(op.inputs[0]))}"
                text = (
                    f"The gradient all but vanishes at {self.place(op)}: it is at most "
                    f"{notation.number(self.size(self.gradient))}. "
                ) + remedies.ZERO[op.type][1].format(span=reach)
                return Finding(
                    "nearly zero", "saturation", text, op, path[: path.index(op) + 1], True
                )
        return None

    def _healthy(self) -> Finding:
        size = notation.number(self.size(self.gradient))
        value = self.reading.value(self.gradient)
        what = f"It is {value}." if value else f"Its largest element has size {size}."
        text = f"The gradient for {self.name} is healthy: finite, and not zero. {what}"
        return Finding("healthy", "healthy", text, None, list(self.upstream(lambda g: True)))
