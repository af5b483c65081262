"""`while_loop`: the body is built once, and runs as often as the data says.

Each loop variable becomes a ring of Enter, Merge, Switch, NextIteration and Exit; `contexts.Loop`
has the picture. The condition reads the Merges, and the body reads the true side of the Switches.
"""

import itertools
from collections.abc import Callable
from contextlib import nullcontext
from numbers import Integral
from typing import Any

from minitf import ops
from minitf.control_flow.checks import as_predicate, check_callable, check_depth, mistake
from minitf.control_flow.contexts import Loop
from minitf.control_flow.tensor_array import TensorArray, flow_of
from minitf.core import (
    Graph,
    Operand,
    Operation,
    TensorShape,
    TensorSpec,
    convert_to_tensor,
    graph_of,
    nest,
)


def while_loop(
    cond: Callable[..., Any],
    body: Callable[..., Any],
    loop_vars: Any,
    shape_invariants: Any = None,
    parallel_iterations: int = 10,
    back_prop: bool = True,
    swap_memory: bool = False,
    maximum_iterations: Any = None,
    name: str | None = None,
    *,
    checkpoint_every: int | None = None,
) -> Any:
    """Repeat `loop_vars = body(*loop_vars)` while `cond(*loop_vars)` holds.

    Each variable keeps its structure, dtype and shape, unless `shape_invariants` gives it a looser
    shape. Trips run one after another, so `parallel_iterations` and `swap_memory` are only hints.

    With `checkpoint_every=k`, a gradient keeps the variables of each k-th trip only, and makes the
    other trips again. For n trips, k = √n needs the least memory.
    """
    check_callable("tf.while_loop", cond=cond, body=body)
    if not isinstance(loop_vars, (list, tuple)) or not nest.flatten(loop_vars):
        raise mistake(
            TypeError,
            "tf.while_loop",
            f"loop_vars must be a list or tuple of at least one value, not {loop_vars!r}",
        )
    graph = graph_of(nest.flatten(loop_vars))
    if checkpoint_every is not None:
        with nullcontext() if graph is None else graph.as_default():
            segments = Segments(cond, body, shape_invariants, maximum_iterations, checkpoint_every)
            results = segments.run(loop_vars, name)
    elif graph is None:
        results = _run_in_python(cond, body, loop_vars, maximum_iterations)
    else:
        check_depth("tf.while_loop", graph.scope.context)
        with graph.as_default(), graph.name_scope(name or "while") as scope:
            results = _Builder(graph, scope, loop_vars).build(
                cond, body, shape_invariants, maximum_iterations
            )
    if back_prop:
        return results
    return nest.map_structure(
        lambda x: _like(x, ops.stop_gradient(flow_of(x))) if graph or isinstance(x, Operand) else x,
        results,
    )


class Segments:
    """A loop as a loop over stretches of `length` trips, each of which is recomputed."""

    recomputed: Callable[..., Any]  # From `autodiff/recomputation.py`.

    def __init__(self, cond: Any, body: Any, invariants: Any, most: Any, length: int) -> None:
        if isinstance(length, bool) or not isinstance(length, Integral) or length < 1:
            cause = f"checkpoint_every must be a whole number of at least 1, not {length!r}"
            raise mistake(ValueError, "tf.while_loop", cause)
        self._cond: Callable[..., Any] = cond
        self._body: Callable[..., Any] = body
        self._most: Any = most
        self._length: int = int(length)
        self._invariants: Any = (
            None if invariants is None else (TensorShape([]),) * 2 + (invariants,)
        )

    def run(self, loop_vars: Any, name: str | None) -> Any:
        """The last values. The condition is a variable, so that it is asked once for each trip."""
        values = nest.map_structure(lambda x: _like(x, flow_of(x)), loop_vars)
        trips = ops.constant(0, convert_to_tensor(0 if self._most is None else self._most).dtype)
        state = self._goes_on(trips, values), trips, values
        return while_loop(
            lambda going, *_: going, self._segment, state, self._invariants, name=name
        )[2]

    def _goes_on(self, trips: Any, values: Any) -> Any:
        pred = ops.reshape(as_predicate("tf.while_loop", self._cond(*values)), [])
        return pred if self._most is None else pred & (trips < self._most)

    def _trip(self, going: Any, trips: Any, values: Any) -> Any:
        pairs = zip(nest.flatten(values), _next_values("tf.while_loop", self._body, values))
        leaves = [_like(new, flow_of(new, getattr(old, "dtype", None))) for old, new in pairs]
        values = nest.pack_sequence_as(values, leaves)
        return self._goes_on(trips + 1, values), trips + 1, values

    def _segment(self, *state: Any) -> Any:
        def call() -> Any:
            own = nest.map_structure(_with_own_list, state)
            return while_loop(
                lambda going, *_: going,
                self._trip,
                own,
                self._invariants,
                maximum_iterations=self._length,
            )

        return Segments.recomputed(call)


def _with_own_list(x: Any) -> Any:
    """An eager TensorArray is written in place, and a second run must find it as the first did."""
    return x.with_flow(list(x.flow)) if isinstance(x, TensorArray) and type(x.flow) is list else x


def _next_values(construct: str, body: Callable[..., Any], current: Any) -> list[Any]:
    """Call the body, and check that it gives back what it got. One variable may come back bare."""
    result = body(*current)
    if len(current) == 1 and (not isinstance(result, (list, tuple)) or len(result) != 1):
        result = [result]
    try:
        nest.assert_same_structure(current, result, check_types=False)
    except ValueError as error:
        raise mistake(
            ValueError, construct, f"the body must return the structure of loop_vars, but {error}"
        ) from None
    return nest.flatten(result)


def _run_in_python(cond: Any, body: Any, loop_vars: Any, most: Any) -> Any:
    values = nest.map_structure(
        lambda x: x if x is None or isinstance(x, TensorArray) else convert_to_tensor(x), loop_vars
    )
    for _ in itertools.count() if most is None else range(int(most)):
        if not cond(*values):
            break
        pairs = zip(nest.flatten(values), _next_values("tf.while_loop", body, values))
        leaves = [
            convert_to_tensor(new, dtype_hint=old.dtype) if isinstance(old, Operand) else new
            for old, new in pairs
        ]
        values = nest.pack_sequence_as(values, leaves)
    return values


def _like(original: Any, flow: Any) -> Any:
    """The reverse of `flow_of`."""
    return original.with_flow(flow) if isinstance(original, TensorArray) else flow


class _Builder:
    """Builds one loop in a graph, and checks that each variable keeps its dtype and shape."""

    def __init__(self, graph: Graph, scope: str, loop_vars: Any) -> None:
        self.graph, self.loop_vars = graph, loop_vars
        self.loop = Loop(graph, graph.scope.context, scope)
        self.construct = f"tf.while_loop '{scope[:-1]}'"
        self.paths, self.originals = zip(*nest.flatten_with_paths(loop_vars, "loop_vars"))

    def build(self, cond: Any, body: Any, invariants: Any, most: Any) -> Any:
        loop, graph = self.loop, self.graph
        starts = [flow_of(value) for value in self.originals]
        shapes = self._invariants(starts, invariants)
        if most is not None:  # One more variable counts the trips.
            most = convert_to_tensor(most, name="maximum_iterations")
            starts.append(ops.constant(0, most.dtype))
            shapes.append(TensorShape([]))
        merged = [loop.merge(loop.enter(start), shape) for start, shape in zip(starts, shapes)]
        with graph.inside(loop):
            pred = as_predicate(self.construct, cond(*self._packed(merged)))
            loop.set_condition(pred if most is None else (merged[-1] < most) & pred)
            switches = [loop.switch(value) for value in merged]
            current = [switch.outputs[1] for switch in switches]
            results = _next_values(self.construct, body, self._packed(current))
            following = [self._checked(*row) for row in zip(self.paths, merged, results)]
            if most is not None:
                following.append(current[-1] + 1)
            for value, next_value in zip(merged, following):
                loop.close(value, next_value)
        self.originals = tuple(new if isinstance(new, TensorArray) else None for new in results)
        return self._packed([loop.exit(switch) for switch in switches])

    def _packed(self, flows: list[Any]) -> Any:
        return nest.pack_sequence_as(self.loop_vars, list(map(_like, self.originals, flows)))

    def _invariants(self, starts: list[Any], invariants: Any) -> list[TensorShape]:
        if invariants is None:
            return [start.shape for start in starts]
        given = nest.flatten(invariants)
        if len(given) != len(starts):
            raise mistake(
                ValueError,
                self.construct,
                f"there are {len(starts)} loop variables but {len(given)} shape invariants.\nGive"
                " each a tf.TensorShape.",
            )
        shapes = []
        for path, start, invariant in zip(self.paths, starts, given):
            shape = invariant.shape if isinstance(invariant, TensorSpec) else TensorShape(invariant)
            shapes.append(start.shape if start.dtype.is_list else shape)
            if not start.shape.is_subtype_of(shapes[-1]):
                raise mistake(
                    ValueError,
                    self.construct,
                    f"{path} starts with shape {start.shape}, which does not fit its invariant"
                    f" {shape}",
                )
        return shapes

    def _checked(self, path: str, before: Any, result: Any) -> Any:
        if result is None or isinstance(result, Operation):
            raise mistake(
                ValueError,
                self.construct,
                f"the body returns {result!r} for {path}, which is no tensor",
            )
        after = flow_of(result, None if before.dtype.is_list else before.dtype)
        if after.dtype != before.dtype:
            cause = (
                f"{path} is {before.dtype.name} before a trip and {after.dtype.name} after"
                " it.\nStart it in the right dtype (0.0, not 0), or use tf.cast."
            )
            raise mistake(TypeError, self.construct, cause)
        if not after.shape.is_subtype_of(before.shape):
            loose = before.shape.most_specific_compatible_shape(after.shape)
            cause = (
                f"{path} has shape {before.shape} before a trip and {after.shape} after it.\nIf it"
                f" should change, give it the shape invariant tf.{loose!r}. If not, use"
                " tf.ensure_shape."
            )
            raise mistake(ValueError, self.construct, cause)
        return after
