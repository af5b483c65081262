"""Forward mode: carry, beside each value, how fast it moves when the inputs move along `v`.

That speed is its *tangent*. An accumulator is a recorder that works out each op's tangent the
moment that it hears of the op (`tangents.py`). It keeps no record: a tangent goes when its value
goes. One pass gives `J v`, a column of the Jacobian, where a backward pass gives a row.

>>> x = ops.constant(3.0)
>>> with ForwardAccumulator(x, ops.constant(0.5)) as accumulator:
...     y = x * x
>>> float(accumulator.jvp(y))
3.0

While it works, only the recorders outside it listen. So a tape or an accumulator around it can
differentiate its tangents, and one inside it never mistakes them for its own.
"""

from __future__ import annotations

from typing import Any

from minitf import ops
from minitf.autodiff.identity_map import IdentityMap
from minitf.autodiff.loops.forward import GraphTangents
from minitf.autodiff.reverse import UnconnectedGradients
from minitf.autodiff.tangents import output_tangents
from minitf.autodiff.tape import source_of
from minitf.autodiff.zeros import zero_gradient
from minitf.core import (
    Nest,
    Node,
    Operand,
    Recorder,
    Tensor,
    TensorLike,
    convert_to_tensor,
    current_graph,
    messages,
    nest,
    paused,
    start_recording,
    stop_recording,
    users_line,
)


class EagerTangents(Recorder):
    """The tangents of eager tensors. One that cannot be had is the error to raise for it."""

    def __init__(self) -> None:
        self.order = 2  # A transposed rule takes two backward passes.
        self.known = IdentityMap()

    def follows(self, inputs: tuple[Any, ...]) -> bool:
        """Does one of `inputs` move?"""
        return self.known.has_any(inputs)

    def record(self, op: Node) -> None:
        """Work out the tangents of the outputs now."""
        given = [
            self.known.get(x) if op.rules.reaches(i) else None for i, x in enumerate(op.inputs)
        ]
        failures = [dx for dx in given if isinstance(dx, LookupError)]
        try:
            with paused(self):
                found = failures[:1] * len(op.outputs) or output_tangents(op, given)
        except LookupError as error:
            found = [error] * len(op.outputs)
        for y, dy in zip(op.outputs, found):
            if dy is not None and y.dtype.is_differentiable:
                self.known[y] = dy

    def tangent(self, y: Tensor) -> Any:
        """The tangent of `y`, or None."""
        if isinstance(dy := self.known.get(y), LookupError):
            raise dy
        return dy


class ForwardAccumulator:
    """Tells how the results of its `with` block move when `primals` move along `tangents`."""

    def __init__(self, primals: Nest[Operand], tangents: Nest[TensorLike]) -> None:
        self._primals = [source_of(x) for x in nest.flatten(primals)]
        given = nest.flatten(tangents) if nest.is_nested(primals) else [tangents]
        if len({id(x) for x in self._primals}) != len(given) or len(self._primals) != len(given):
            raise _mistake("there must be one tangent for each primal, and no primal twice")
        graph = current_graph()
        self._recorder = EagerTangents() if graph is None else GraphTangents(graph)
        self._thread: Any = None
        for primal, x, v in zip(nest.flatten(primals), self._primals, given):
            v = convert_to_tensor(v, primal.dtype)
            if not primal.shape.is_compatible_with(v.shape):
                raise _mistake(
                    f"a primal of shape {primal.shape} cannot have a tangent of shape {v.shape}.\n"
                    "Give one number for each element, as tf.ones_like(primal) does."
                )
            if primal.dtype.is_floating:
                is_sure = v.shape.is_subtype_of(primal.shape)
                self._recorder.known[x] = v if is_sure else ops.ensure_shape(v, primal.shape)

    def __enter__(self) -> ForwardAccumulator:
        if self._thread is not None:
            raise ValueError("This accumulator is recording already.")
        if isinstance(self._recorder, GraphTangents):
            self._recorder.note_outer_recorders()
        self._thread = start_recording(self._recorder)
        return self

    def __exit__(self, *error: object) -> None:
        stop_recording(self._recorder, self._thread)
        self._thread = None

    def jvp(
        self, primals: Nest[Operand], unconnected_gradients: Any = UnconnectedGradients.NONE
    ) -> Any:
        """The Jacobian of these results times the tangents; None for one that is not connected."""
        zeros = UnconnectedGradients(unconnected_gradients) is UnconnectedGradients.ZERO

        def tangent(y: Any) -> Any:
            dy = self._recorder.tangent(source := source_of(y))
            return zero_gradient(source) if dy is None and zeros else dy

        return nest.map_structure(tangent, primals)


def _mistake(cause: str) -> ValueError:
    return ValueError(messages.explain(ValueError(cause), "ForwardAccumulator", (), users_line()))
