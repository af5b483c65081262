"""A gradient that vanishes or explodes.

Its size alone says nothing: a loss scaled by 1e-12 has tiny gradients everywhere, and learns. What
counts is a factor that applies again and again along the path, at each layer or each step.
"""

from __future__ import annotations

import collections
import math
from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np

from minitf.control_flow.primitives import Merge
from minitf.viz.model import notation
from minitf.viz.model.names import CARRIERS, is_loop_merge
from minitf.viz.model.scene import typed
from minitf.viz.model.tiles import rms
from minitf.viz.why import remedies
from minitf.viz.why.evidence import Evidence, Finding

_VANISHES, _EXPLODES = -5, 4  # Powers of ten, from the last layer back to the first.
_FEWEST_STAGES = 4


class _Trend(NamedTuple):
    """The norms of the gradient, from the first stage to the last."""

    ops: list[Any]
    norms: list[float]
    stage: str

    def change(self) -> float:
        """By how many powers of ten it grows on its way back; 0 unless it does so all along."""
        logs = np.log10([norm for norm in self.norms if 0 < norm < math.inf])
        if len(logs) < _FEWEST_STAGES:
            return 0
        thirds = -np.diff(logs[np.linspace(0, len(logs) - 1, 4).round().astype(int)])
        total = float(thirds.sum())
        return total if total and (thirds / total > 0.1).all() else 0


class Sizes(Evidence):
    """Follows the size of the gradient along the path from the source to the target."""

    def find(self) -> Finding | None:
        """The finding, if it shrinks or grows beyond use."""
        path = list(self.upstream(lambda g: True))
        trends = [*self._by_layer(path), *self._by_trip(path)]
        trend = max(trends, key=lambda trend: abs(trend.change()), default=None)
        if trend is None or _VANISHES < trend.change() < _EXPLODES:
            return None
        norms = [norm for norm in trend.norms if 0 < norm < math.inf]
        factor = notation.size(10 ** (trend.change() / (len(norms) - 1)))
        verdict = "vanishing" if trend.change() < 0 else "exploding"
        text = (
            f"The gradient is {verdict}: on its way back it is multiplied by {factor} at each "
            f"of {len(trend.norms):,} {trend.stage}s. Its norm is {notation.size(trend.norms[-1])} "
            f"at the last, and {notation.size(trend.norms[0])} at the first, "
            f"{self._layer_of(trend.ops[0])}. {remedies.SIZES[verdict, trend.stage]}"
        )
        return Finding(verdict, verdict, text, trend.ops[0], path, backward=True)

    def _layer_of(self, op: Any) -> str:
        scope = typed("/".join(self.reading.paths.get(op, ())))
        return f"{self.place(op)} in {scope}" if scope else self.place(op)

    def _norms(self, op: Any) -> list[float]:
        grads = [g for g in self.backward.last_visit[op].grads if g is not None]
        return [rms(value) * value.size**0.5 for g in grads[:1] for value in self.arrays(g)]

    def _by_layer(self, path: list[Any]) -> Iterator[_Trend]:
        """The stages are the uses of the op that the path meets most often, by the same line."""
        uses = collections.defaultdict(list)
        for op in path:
            is_plain = op in self.backward.last_visit and not op.is_a(*CARRIERS, Merge)
            if is_plain and op.inputs and len(self._norms(op)) == 1:
                uses[op.op_def, op.origin].append(op)
                uses[op.op_def].append(op)
        # One line is the surer sign, but layers that are written out have a line each.
        by_line = [ops for key, ops in uses.items() if type(key) is tuple]
        enough = [ops for ops in by_line if len(ops) >= _FEWEST_STAGES] or list(uses.values())
        if enough:
            ops = max(
                enough,
                key=lambda ops: (
                    (not ops[0].op_def.is_elementwise, len(ops))
                    if len(ops) >= _FEWEST_STAGES
                    else (False, 0)
                ),
            )
            weights = [{id(x) for _, x in self.reading.operands.get(op, ())} for op in ops[:2]]
            stage = "step" if set.intersection(*weights) else "layer"
            yield _Trend(ops, [self._norms(op)[0] for op in ops], stage)

    def _by_trip(self, path: list[Any]) -> Iterator[_Trend]:
        """In a loop the stages are the trips. The state that keeps its gradient best counts."""
        loops = {getattr(op, "context", None) for op in path}
        merges = [
            op for op in self.backward.last_visit if is_loop_merge(op) and op.context in loops
        ]
        states = [op for op in merges if not op.outputs[0].dtype.is_list]
        trends = [_Trend([op], self._norms(op)[:0:-1], "step") for op in states]
        yield from sorted(trends, key=lambda trend: abs(trend.change()))[:1]
