"""Find where a gradient went wrong, by following the real partial gradients back from it."""

from __future__ import annotations

import collections
import os
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from minitf.viz.record.program import is_input, type_of
from minitf.viz.scene import typed
from minitf.viz.views import notation, remedies, rules
from minitf.viz.views.reading import Reading

_VANISHING = 1e-6  # An activation that shrinks every element of a gradient by this is saturated.


@dataclass
class Finding:
    """What is wrong (`cause`), at which `op`, and the `path` of ops that it concerns."""

    verdict: str  # What the gradient is: "None", "NaN", "Inf", "zero" or "healthy".
    cause: str
    text: str
    op: Any = None
    path: list[Any] = field(default_factory=list)
    backward: bool = False  # It starts in the op's gradient, not in the op.


class Diagnosis:
    """Examines the gradient for one source `x` of a differentiated program."""

    def __init__(self, reading: Reading, x: Any, gradient: Any) -> None:
        assert reading.program.backward is not None
        self.reading, self.program, self.backward = (
            reading,
            reading.program,
            reading.program.backward,
        )
        self.x, self.gradient, self.name = x, gradient, reading.name(x)
        self.target = reading.name(self.program.targets[0])
        self.consumers = collections.defaultdict(list)  # id(tensor) -> (op, position)
        for op in self.program.ops:
            for i, tensor in enumerate(op.inputs):
                self.consumers[id(tensor)].append((op, i))

    def find(self) -> Finding:
        """The finding."""
        if self.gradient is None:
            return self._none()
        if self.program.values(self.gradient) is None:
            raise ValueError(
                f"The gradient for {self.name} is not None. Whether it is NaN, infinite or zero "
                "depends on values.\nPass feed= with one for each placeholder."
            )
        if self._is_bad(self.gradient):
            return self._not_finite()
        path = self._upstream(self._is_zero) if self._is_zero(self.gradient) else None
        return self._saturated() or self._healthy() if path is None else self._zero(path)

    def _arrays(self, tensor: Any) -> list[np.ndarray]:
        values = [] if tensor is None else self.program.values(tensor) or []
        values = [item for value in values for item in (value if type(value) is tuple else [value])]
        return [
            value for value in values if isinstance(value, np.ndarray) and value.dtype.kind == "f"
        ]

    def _is_bad(self, tensor: Any) -> bool:
        return any(not np.isfinite(value).all() for value in self._arrays(tensor))

    def _is_zero(self, tensor: Any) -> bool:
        return not any(value.any() for value in self._arrays(tensor))

    def _size(self, tensor: Any) -> float:
        return max((float(np.abs(v).max(initial=0)) for v in self._arrays(tensor)), default=0)

    def _place(self, op: Any) -> str:
        """As in "Log (lesson.py:3)"."""
        kind = notation.short_type(type_of(op))
        if op.origin is None:
            return kind
        return f"{kind} ({typed(os.path.basename(op.origin[0].co_filename))}:{op.origin[1]})"

    # None

    def _reached(self, passes: Callable[[Any, int], bool]) -> dict[Any, Any]:
        """The ops that depend on x along edges that `passes`, each with the op before it."""
        before = {self.program.producer(self.x): None}
        queue = collections.deque([self.x])
        while queue:
            tensor = queue.popleft()
            for op, i in self.consumers[id(tensor)]:
                if op not in before and passes(op, i):
                    before[op] = self.program.producer(tensor)
                    queue += op.outputs
        return before

    def _none(self) -> Finding:
        before = self._reached(lambda op, i: True)
        ends = [op for op in map(self.program.producer, self.program.targets) if op in before]
        if not ends:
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
            if op.type == "StopGradient":
                return self._cut("stop_gradient", op, path, remedies.STOPPED)
            if op.type == "Cast" and not has_floats:
                return self._cut("integer cast", op, path, remedies.INTEGER_CAST)
            if not has_floats or not any(map(op.rules.reaches, edges)):
                return self._cut("no gradient", op, path, remedies.FLAT)
        return self._cut("no gradient", path[-1], path, remedies.RULE_GAVE_NONE)

    def _cut(self, cause: str, op: Any, path: list[Any], remedy: str) -> Finding:
        text = f"The gradient is None: the path from {self.name} to {self.target} is cut at "
        return Finding(
            "None",
            cause,
            f"{text}{self._place(op)}. {remedy}",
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
                if any(id(x) not in recorded and not self.reading.is_literal(x) for x in op.inputs)
            ]
            if id(self.x) not in recorded and not self.x.dtype.is_handle:
                cause, op, text = "unwatched", source, remedies.UNWATCHED
            elif id(program.targets[0]) not in recorded and recorded:
                cause, text = "outside the tape", remedies.TARGET_OUTSIDE
            elif id(self.x) not in recorded:
                cause, op, text = "unwatched", source, remedies.UNREAD
            elif unrecorded:
                cause, op, text = "outside the tape", unrecorded[0], remedies.INPUT_OUTSIDE
        elif not self.consumers[id(self.x)] and self.x.dtype.is_handle:
            text = remedies.NO_PATH_FROM_VARIABLE
        text = text.format(x=self.name, y=self.target, op=self._place(op))
        return Finding("None", cause, f"The gradient is None: {text}", op, [source, op, end])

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

    def _upstream(self, test: Callable[[Any], bool]) -> dict[Any, int]:
        """From x towards the seed while the gradients pass `test`: each op, and the input used."""
        path = {self.program.producer(self.x): 0}
        tensors = [self.x]
        while sender := self._sender(tensors, test, path):
            op = sender[0]
            path[op] = sender[1]
            grads = zip(op.outputs, self.backward.last_visit[op].grads)
            tensors = [y for y, g in grads if g is not None and test(g)]
        return path

    # NaN and infinity

    def _not_finite(self) -> Finding:
        has_nan = any(np.isnan(value).any() for value in self._arrays(self.gradient))
        verdict = "NaN" if has_nan else "Inf"
        path = self._first_bad_rule(self._upstream(self._is_bad))
        op, position = list(path.items())[-1]
        visit = self.backward.last_visit.get(op)
        if visit is None or not self._is_bad(visit.partials[position]):
            text = f"{verdict} starts in the sum of the parts of a gradient. {remedies.OVERFLOW}"
            return Finding(verdict, verdict, text, op, list(path), backward=True)
        read = [x for x in self.backward.saved.get(op, {}).values() if self._is_bad(x)]
        if read:
            return self._bad_value(verdict, read[0], list(path))
        trip, index, kind = _first_bad(self._arrays(visit.partials[position]))
        g = next(g for g in visit.grads if g is not None)
        numbers = rules.rule_with(
            self.reading,
            op,
            position,
            self._element(g, index, trip),
            lambda x: self._element(x, index, trip, True),
        )
        text = f"{kind} starts in the gradient of {self._place(op)}{_where(index)}: {numbers}. "
        advice = self._masked(op, index) or remedies.IN_GRADIENT.get(op.type, remedies.OVERFLOW)
        later = f" It turns into NaN on the way to {self.name}." * (kind != verdict)
        return Finding(verdict, verdict, text + advice + later, op, list(path), backward=True)

    def _first_bad_rule(self, path: dict[Any, int]) -> dict[Any, int]:
        """In a loop a bad gradient goes all the way round, so the op that had it first is wanted."""
        if not any(type_of(op) == "NextIteration" for op in path):
            return path
        times: dict[int, int] = {}
        for time, report in enumerate(self.program.reports):
            for slot, y in zip(report.step.outputs, report.outputs):
                if isinstance(y, np.ndarray) and y.dtype.kind == "f" and not np.isfinite(y).all():
                    times.setdefault(id(slot.tensor), time)
        sends = [
            (times[id(g)], n, op, i)
            for n, (op, visit) in enumerate(self.backward.last_visit.items())
            for i, g in enumerate(visit.partials)
            if id(g) in times and op in self._reached(lambda op, i: True)
        ]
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
        ops = [op]
        for _ in range(4):
            ops += [user for one in ops for y in one.outputs for user, _ in self.consumers[id(y)]][
                :50
            ]
        if self._element(g, index, 0) != "0" or not any(one.type == "SelectV2" for one in ops):
            return None
        kind, x = notation.short_type(op.type), op.inputs[-1 if op.type == "RealDiv" else 0]
        return (
            f"Where sends 0 to the branch it does not pick, but {kind} still sees "
            f"{self.reading.name(x)} = {self._element(x, index, 0)}. Mask the input of {kind} too."
        )

    def _bad_value(self, verdict: str, tensor: Any, path: list[Any]) -> Finding:
        """The rule was sound, but read a bad forward value: follow that back to where it began."""
        found, stack = {}, [tensor]
        while stack:
            tensor = stack.pop()
            if (op := self.program.producer(tensor)) not in found:
                found[op] = tensor
                stack += [x for x in op.inputs if self._is_bad(x)]
        passed = {
            report.step.op: None
            for report in self.program.reports
            if any(
                isinstance(y, np.ndarray) and y.dtype.kind == "f" and not np.isfinite(y).all()
                for y in report.outputs
            )
        }
        order = [*filter(is_input, found), *passed, *self.program.ops]
        op = next(op for op in order if op in found)
        trip, index, kind = _first_bad(self._arrays(found[op]))
        if is_input(op):
            name = self.reading.name(found[op])
            text = f"{kind} is in the input {name} already{_where(index)}. {remedies.BAD_INPUT}"
        else:
            numbers = self.reading.expression(op, lambda x: self._element(x, index, trip))
            when = f", iteration {trip}" * (len(self._arrays(found[op])) > 1)
            advice = remedies.IN_VALUE.get(op.type, remedies.OVERFLOW)
            if op in self.backward.last_visit:
                advice = self._masked(op, index) or advice
            text = f"{kind} starts in {self._place(op)}{when}{_where(index)}: {numbers}. {advice}"
        return Finding(verdict, verdict, text, op, [*path, *found])

    # Zero

    def _zero(self, path: dict[Any, int]) -> Finding:
        ops = list(path)
        for switch in [
            op for op in ops if type_of(op) == "Switch" and op.outputs[0].outer is not None
        ]:
            side = str(bool(np.any(self.program.values(switch.inputs[1])))).lower()
            taken = [op for op in ops if op.context is switch.outputs[side == "true"].context]
            if all(self.reading.is_dead(op) for op in taken):
                text = remedies.UNTAKEN.format(x=self.name, side=side)
                return self._zero_at("untaken branch", switch, ops[: ops.index(switch) + 1], text)
        op = ops[-1]
        visit = self.backward.last_visit.get(op)
        if visit is None or all(self._is_zero(g) for g in visit.grads):
            return self._zero_at("cancellation", op, ops, remedies.CANCELLED)
        cause, remedy = remedies.ZERO.get(op.type, remedies.LEVEL)
        values = np.concatenate([value.ravel() for value in self._arrays(op.inputs[0])] or [[0]])
        low, high = notation.number(values.min()), notation.number(values.max())
        span = f"is {low}" if low == high else f"runs from {low} to {high}"
        rule = rules.in_numbers(self.reading, visit, path[op]) or rules.in_names(
            self.reading, visit, path[op]
        )
        return self._zero_at(cause, op, ops, remedy.format(span=span, rule=rule))

    def _zero_at(self, cause: str, op: Any, path: list[Any], remedy: str) -> Finding:
        text = f"The gradient becomes zero at {self._place(op)}. {remedy}"
        return Finding("zero", cause, text, op, path, backward=True)

    def _saturated(self) -> Finding | None:
        """Not quite zero, but as good as."""
        path = list(self._upstream(lambda g: True)) if self._size(self.gradient) < 1e-4 else []
        for op in [op for op in path if type_of(op) in ("Tanh", "Sigmoid")]:
            visit = self.backward.last_visit[op]
            if self._size(visit.partials[0]) < _VANISHING * self._size(visit.grads[0]):
                reach = f"reaches ±{notation.number(self._size(op.inputs[0]))}"
                text = (
                    f"The gradient all but vanishes at {self._place(op)}: it is at most "
                    f"{notation.number(self._size(self.gradient))}. "
                ) + remedies.ZERO[op.type][1].format(span=reach)
                return Finding(
                    "nearly zero", "saturation", text, op, path[: path.index(op) + 1], True
                )
        return None

    def _healthy(self) -> Finding:
        size = notation.number(self._size(self.gradient))
        value = self.reading.value(self.gradient)
        what = f"It is {value}." if value else f"Its largest element has size {size}."
        text = f"The gradient for {self.name} is healthy: finite, and not zero. {what}"
        return Finding("healthy", "healthy", text, None, list(self._upstream(lambda g: True)))


def _path_to(op: Any, before: dict[Any, Any]) -> list[Any]:
    path = [op]
    while before[path[-1]] is not None:
        path.append(before[path[-1]])
    return path[::-1]


def _first_bad(values: list[np.ndarray]) -> tuple[int, tuple[int, ...], str]:
    """The trip and the index of the first element that is not finite, and what it is."""
    trip = next(i for i, value in enumerate(values) if not np.isfinite(value).all())
    value = values[trip]
    bad = np.isnan(value) if np.isnan(value).any() else np.isinf(value)
    index = tuple(int(i) for i in np.unravel_index(bad.argmax(), value.shape))
    return trip, index, "NaN" if np.isnan(value[index]) else "Inf"


def _where(index: tuple[int, ...]) -> str:
    return f", element {index[0] if len(index) == 1 else list(index)}" if index else ""
