"""Why a gradient is NaN or infinite."""

from __future__ import annotations

import functools
from typing import Any

import numpy as np

from minitf.control_flow.primitives import Merge
from minitf.core import walk
from minitf.ops.math.arithmetic import RealDiv
from minitf.ops.math.selection import SelectV2
from minitf.ops.nn.cross_entropy import Softmax
from minitf.viz.model import notation, rules
from minitf.viz.model.names import CARRIERS
from minitf.viz.record.program import is_input
from minitf.viz.why import remedies
from minitf.viz.why.evidence import Evidence, Finding

_STEPS_TO_A_WHERE = 4


class Overflow(Evidence):
    """Looks for the place where a value first was not finite."""

    def find(self) -> Finding:
        """The first rule that gave such a value, or the forward op whose value it read."""
        verdict = "NaN" if self._has_nan(self.gradient) else "Inf"
        path = self._first_bad_rule(self.upstream(self.is_bad))
        op, position = list(path.items())[-1]
        visit = self.backward.last_visit.get(op)
        if visit is None or not self.is_bad(visit.partials[position]):
            text = f"{verdict} starts in the sum of the parts of a gradient. {remedies.OVERFLOW}"
            return Finding(verdict, verdict, text, op, list(path), backward=True)
        read = [x for x in self.backward.saved.get(op, {}).values() if self.is_bad(x)]
        if read:
            # A mask's −Inf is no fault by itself: the softmax that made a NaN of it is.
            is_masked = any(map(self._has_a_hidden_row, self.program.ops))
            test = self._has_nan if is_masked and self._has_nan(read[0]) else None
            return self._bad_value(verdict, read[0], list(path), test)
        trip, index, kind = _first_bad(self.arrays(visit.partials[position]))
        g = next(g for g in visit.grads if g is not None)
        numbers = rules.rule_with(
            self.reading,
            op,
            position,
            self._element(g, index, trip),
            lambda x: self._element(x, index, trip, True),
        )
        text = f"{kind} starts in the gradient of {self.place(op)}{_where(index)}: {numbers}. "
        advice = self._masked(op, index) or remedies.IN_GRADIENT.get(op.type, remedies.OVERFLOW)
        later = f" It turns into NaN on the way to {self.name}." if kind != verdict else ""
        return Finding(verdict, verdict, text + advice + later, op, list(path), backward=True)

    def in_target(self) -> Finding | None:
        """The gradient is finite. Is the loss?"""
        for y in filter(self.is_bad, self.program.targets):
            verdict = "NaN" if self._has_nan(y) else "Inf"
            finding = self._bad_value(verdict, y, [], self._has_nan if verdict == "NaN" else None)
            finding.text = (
                f"{self.target} is {verdict}, though its gradient is finite. {finding.text}"
            )
            finding.subject = self.target
            return finding
        return None

    def _has_a_hidden_row(self, op: Any) -> bool:
        scores = self.arrays(op.inputs[0]) if op.is_a(Softmax) else []
        return any(np.isneginf(value).all(axis=-1).any() for value in scores)

    def _has_nan(self, tensor: Any) -> bool:
        return any(np.isnan(value).any() for value in self.arrays(tensor))

    @functools.cached_property
    def _ages(self) -> dict[Any, int]:
        return {op: age for age, op in enumerate(self.program.ops)}

    def _first_times(self) -> dict[int, int]:
        """For each tensor that a run spoiled, when it was first not finite."""
        times: dict[int, int] = {}
        for time, report in enumerate(self.program.reports):
            for slot, y in zip(report.step.outputs, report.outputs):
                if isinstance(y, np.ndarray) and y.dtype.kind == "f" and not np.isfinite(y).all():
                    times.setdefault(id(slot.tensor), time)
        return times

    def _first_bad_rule(self, path: dict[Any, int]) -> dict[Any, int]:
        """In a loop a bad gradient goes all the way round, so ask which op had it first."""
        times = self._first_times() if any(op.is_a(Merge) for op in path) else {}
        sends = [
            (times[id(g)], n, op, i)
            for n, (op, visit) in enumerate(self.backward.last_visit.items())
            for i, g in enumerate(visit.partials)
            if id(g) in times and not op.is_a(*CARRIERS, Merge)
        ]
        if not sends:
            return path
        _, _, first, position = min(sends, key=lambda send: send[:2])
        return {**{op: i for op, i in path.items() if op is not first}, first: position}

    def _element(self, x: Any, index: tuple[int, ...], trip: int, forward: bool = False) -> str:
        """The element of `x` that meets `index` when it is broadcast; or else its name."""
        values = self.program.values(x) or []
        value = values[(-1 - trip if forward else trip) % len(values)] if values else None
        if not isinstance(value, np.ndarray) or not value.size:
            return self.reading.name(x)
        own = [0 if size == 1 else i for i, size in zip(index[::-1], value.shape[::-1])][::-1]
        if len(own) == value.ndim and all(i < size for i, size in zip(own, value.shape)):
            return notation.number(value[tuple(own)])
        return notation.shape(value.shape)

    def _masked(self, op: Any, index: tuple[int, ...]) -> str | None:
        """The classic: a Where hides a bad value from the result, and not from the gradient."""
        g = next(g for g in self.backward.last_visit[op].grads if g is not None)
        ops = {op}
        for _ in range(_STEPS_TO_A_WHERE):
            ops |= {user for one in ops for y in one.outputs for user, _ in self.consumers[id(y)]}
        if self._element(g, index, 0) != "0" or not any(one.is_a(SelectV2) for one in ops):
            return None
        kind, x = notation.short_type(op.type), op.inputs[-1 if op.is_a(RealDiv) else 0]
        return (
            f"Where sends 0 to the branch it does not pick, but {kind} still sees "
            f"{self.reading.name(x)} = {self._element(x, index, 0)}. Mask the input of {kind} too."
        )

    def _bad_value(self, verdict: str, tensor: Any, path: list[Any], test: Any = None) -> Finding:
        """The rule was sound, but read a bad forward value: follow that back to where it began."""
        found = {self.program.producer(tensor): tensor}

        def bad_inputs(op: Any) -> list[Any]:
            bad = {self.program.producer(x): x for x in op.inputs if (test or self.is_bad)(x)}
            found.update({maker: x for maker, x in bad.items() if maker not in found})
            return list(bad)

        walk(list(found), bad_inputs)
        times = self._first_times()
        op = min(found, key=lambda op: (times.get(id(found[op]), -1), self._ages[op]))
        trip, index, kind = _first_bad(self.arrays(found[op]))
        if is_input(op):
            name = self.reading.name(found[op])
            text = f"{kind} is in the input {name} already{_where(index)}. {remedies.BAD_INPUT}"
        else:
            numbers = self.reading.expression(op, lambda x: self._element(x, index, trip))
            when = f", iteration {trip}" if len(self.arrays(found[op])) > 1 else ""
            advice = remedies.IN_VALUE.get(op.type, remedies.OVERFLOW)
            if op in self.backward.last_visit:
                advice = self._masked(op, index) or advice
            text = f"{kind} starts in {self.place(op)}{when}{_where(index)}: {numbers}. {advice}"
        return Finding(verdict, verdict, text, op, [*path, *found])


def _first_bad(values: list[np.ndarray]) -> tuple[int, tuple[int, ...], str]:
    """The trip and the index of the first element that is not finite, and what it is."""
    trip = next(i for i, value in enumerate(values) if not np.isfinite(value).all())
    value = values[trip]
    bad = np.isnan(value) if np.isnan(value).any() else np.isinf(value)
    index = tuple(int(i) for i in np.unravel_index(bad.argmax(), value.shape))
    return trip, index, "NaN" if np.isnan(value[index]) else "Inf"


def _where(index: tuple[int, ...]) -> str:
    return f", element {index[0] if len(index) == 1 else list(index)}" if index else ""
