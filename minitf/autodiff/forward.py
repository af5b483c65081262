"""Forward mode, from two backward passes.

A backward pass computes `Jᵀ u` for a seed `u`. That is linear in `u`, so differentiating it with
respect to `u`, with the seed `v`, gives `J v`: how the outputs move when the inputs move along `v`.
So forward mode needs no rules of its own.

>>> x = ops.constant(3.0)
>>> with ForwardAccumulator(x, ops.constant(0.5)) as accumulator:
...     y = x * x
>>> float(accumulator.jvp(y))
3.0
"""

from __future__ import annotations

import contextlib
from typing import Any

from minitf import ops
from minitf.autodiff.reverse import UnconnectedGradients
from minitf.autodiff.tape import GradientTape, backward
from minitf.core import Recorder, convert_to_tensor, listening, nest, paused, recording


class ForwardAccumulator:
    """Records its `with` block, to tell how results move when `primals` move along `tangents`."""

    def __init__(self, primals: Any, tangents: Any) -> None:
        self._primals, given = nest.flatten(primals), nest.flatten(tangents)
        if len({id(x) for x in self._primals}) != len(given) or len(self._primals) != len(given):
            raise ValueError("There must be one tangent for each primal, and no primal twice.")
        self._tangents = [convert_to_tensor(v, x.dtype) for x, v in zip(self._primals, given)]
        for x, v in zip(self._primals, self._tangents):
            if not x.shape.is_compatible_with(v.shape):
                raise ValueError(
                    f"A primal of shape {x.shape} cannot have a tangent of shape {v.shape}."
                )
        self._tape = GradientTape(persistent=True, watch_accessed_variables=False)
        self._tape.watch(self._primals)
        self._tape.record.order = 2  # It takes two backward passes.
        self._outer: tuple[Recorder, ...] = ()

    def __enter__(self) -> ForwardAccumulator:
        self._outer = listening()
        self._tape.__enter__()
        return self

    def __exit__(self, *error: object) -> None:
        self._tape.__exit__()

    def jvp(self, primals: Any, unconnected_gradients: Any = UnconnectedGradients.NONE) -> Any:
        """The Jacobian of these results times the tangents; None for one that is not connected."""
        zeros = UnconnectedGradients(unconnected_gradients) is UnconnectedGradients.ZERO
        # To what was open around it, this work counts as done along with the forward pass.
        others = dict.fromkeys([*self._outer, *listening()])
        with paused(), contextlib.ExitStack() as stack:
            for recorder in others:
                if recorder.order and recorder is not self._tape.record:
                    stack.enter_context(recording(recorder))
            return nest.map_structure(lambda y: self._jvp(y, zeros), primals)

    def _jvp(self, y: Any, zeros: bool) -> Any:
        with GradientTape(watch_accessed_variables=False) as second:
            seed = ops.ones_like(y)
            second.watch(seed)
            grads = backward(self._tape.record, [y], [seed], self._primals)
        reached = [g for g in grads if g is not None]
        tangents = [v for g, v in zip(grads, self._tangents) if g is not None]
        (jvp,) = backward(second.record, reached, tangents, [seed], zeros)
        return jvp
