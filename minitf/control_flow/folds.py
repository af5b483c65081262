"""Loops over the rows of a tensor: `map_fn`, `scan`, `foldl` and `foldr`.

All four are one `while_loop`, which reads rows from a `TensorArray`, carries a state, and may write
a row of output on each trip. `parallel_iterations` and `swap_memory` are only hints.

>>> scan(lambda total, x: total + x, ops.constant([1, 2, 3])).numpy()
array([1, 3, 6], dtype=int32)
"""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

from minitf import ops
from minitf.control_flow.checks import check_callable, mistake
from minitf.control_flow.loops import while_loop
from minitf.control_flow.tensor_array import TensorArray
from minitf.core import (
    DTypeLike,
    TensorLike,
    TensorSpec,
    convert_to_tensor,
    method_of,
    name_scope,
    nest,
)


class _Rows:
    """Tensors of equal length, perhaps nested, to be read row by row in either direction."""

    def __init__(self, construct: str, fn: Any, elems: Any, reverse: bool = False) -> None:
        check_callable(construct, fn=fn)
        if isinstance(elems, list) and not any(hasattr(x, "shape") for x in nest.flatten(elems)):
            elems = convert_to_tensor(elems)  # Plain numbers are one tensor, not a nest.
        self.elems, self.reverse = nest.map_structure(convert_to_tensor, elems), reverse
        tensors = nest.flatten(self.elems)
        lengths = {x.shape[0] for x in tensors if x.shape.rank} - {None}
        if len(lengths) > 1 or any(x.shape.rank == 0 for x in tensors):
            raise mistake(
                ValueError,
                construct,
                "elems must have rows, equally many in each, but the shapes are"
                f" {[x.dims for x in tensors]}",
            )
        self.count = lengths.pop() if lengths else ops.shape(tensors[0])[0]
        self._arrays = [TensorArray(x.dtype, self.count).unstack(x) for x in tensors]

    def place(self, trip: Any) -> Any:
        return self.count - 1 - trip if self.reverse else trip

    def read(self, place: Any) -> Any:
        return nest.pack_sequence_as(self.elems, [array.read(place) for array in self._arrays])

    def start(self, initializer: Any) -> tuple[int, Any]:
        """The first trip and the first state, which is the first row if none is given."""
        if initializer is None:
            return 1, self.read(self.place(0))
        return 0, nest.map_structure(
            lambda x: x if isinstance(x, TensorArray) else convert_to_tensor(x), initializer
        )

    def loop(
        self,
        first: int,
        step: Callable[..., Any],
        state: Any,
        arrays: list[TensorArray],
        back_prop: bool,
        checkpoint_every: int | None = None,
    ) -> Any:
        """Run `state, output = step(state, row)`; return the last state and the stacked outputs."""

        def body(trip: Any, state: Any, arrays: list[TensorArray]) -> Any:
            place = self.place(trip)
            state, output = step(state, self.read(place))
            return (
                trip + 1,
                state,
                [array.write(place, y) for array, y in zip(arrays, nest.flatten(output))],
            )

        _, state, arrays = while_loop(
            lambda trip, *_: trip < self.count,
            body,
            (first, state, arrays),
            checkpoint_every=checkpoint_every,
        )
        results = state, [array.stack() for array in arrays]
        return results if back_prop else nest.map_structure(ops.stop_gradient, results)


def map_fn(
    fn: Callable[[Any], Any],
    elems: Any,
    dtype: DTypeLike | None = None,
    parallel_iterations: int | None = None,
    back_prop: bool = True,
    swap_memory: bool = False,
    infer_shape: bool = True,
    name: str | None = None,
    fn_output_signature: Any = None,
) -> Any:
    """Stack `fn(row)` for each row. `fn_output_signature` gives its dtypes, if they are new."""
    with name_scope(name or "map"):
        rows = _Rows("tf.map_fn", fn, elems)
        signature = (
            fn_output_signature or dtype or nest.map_structure(lambda x: x.dtype, rows.elems)
        )
        specs = [
            x if isinstance(x, TensorSpec) else TensorSpec(None, x) for x in nest.flatten(signature)
        ]

        def step(state: Any, row: Any) -> Any:
            output = fn(row)
            found = [
                getattr(y, "dtype", spec.dtype) for y, spec in zip(nest.flatten(output), specs)
            ]
            if len(nest.flatten(output)) != len(specs) or found != [spec.dtype for spec in specs]:
                raise mistake(
                    ValueError,
                    "tf.map_fn",
                    f"fn returns {output!r}, but {signature!r} is expected.\nSay what it returns"
                    " with fn_output_signature.",
                )
            return state, output

        arrays = [
            TensorArray(x.dtype, rows.count, infer_shape=infer_shape, element_shape=x.shape)
            for x in specs
        ]
        return nest.pack_sequence_as(signature, rows.loop(0, step, (), arrays, back_prop)[1])


def scan(
    fn: Callable[[Any, Any], Any],
    elems: Any,
    initializer: Any = None,
    parallel_iterations: int = 10,
    back_prop: bool = True,
    swap_memory: bool = False,
    infer_shape: bool = True,
    reverse: bool = False,
    name: str | None = None,
    *,
    checkpoint_every: int | None = None,
) -> Any:
    """Run `state = fn(state, row)` over the rows, and stack all the states.

    `checkpoint_every` is as for `while_loop`.
    """
    with name_scope(name or "scan"):
        rows = _Rows("tf.scan", fn, elems, reverse)
        first, state = rows.start(initializer)
        leaves = nest.flatten(state)
        arrays = [
            TensorArray(
                x.dtype,
                rows.count,
                element_shape=x.shape if infer_shape else None,
                infer_shape=infer_shape,
            )
            for x in leaves
        ]
        if first:
            arrays = [array.write(rows.place(0), x) for array, x in zip(arrays, leaves)]
        _, states = rows.loop(
            first,
            lambda state, row: (fn(state, row),) * 2,
            state,
            arrays,
            back_prop,
            checkpoint_every,
        )
        return nest.pack_sequence_as(state, states)


def _fold(name: str, fn: Any, rows: _Rows, initializer: Any, back_prop: bool) -> Any:
    with name_scope(name):
        first, state = rows.start(initializer)
        return rows.loop(first, lambda state, row: (fn(state, row), ()), state, [], back_prop)[0]


def foldl(
    fn: Callable[[Any, Any], Any],
    elems: Any,
    initializer: Any = None,
    parallel_iterations: int = 10,
    back_prop: bool = True,
    swap_memory: bool = False,
    name: str | None = None,
) -> Any:
    """Run `state = fn(state, row)` from the first row to the last, and return the last state."""
    return _fold(name or "foldl", fn, _Rows("tf.foldl", fn, elems), initializer, back_prop)


def foldr(
    fn: Callable[[Any, Any], Any],
    elems: Any,
    initializer: Any = None,
    parallel_iterations: int = 10,
    back_prop: bool = True,
    swap_memory: bool = False,
    name: str | None = None,
) -> Any:
    """Run `state = fn(state, row)` from the last row to the first, and return the last state."""
    return _fold(
        name or "foldr", fn, _Rows("tf.foldr", fn, elems, reverse=True), initializer, back_prop
    )


@method_of(TensorArray)
def scatter(
    self: TensorArray, indices: TensorLike, value: TensorLike, name: str | None = None
) -> TensorArray:
    """The array with the rows of `value` written at `indices`."""
    return foldl(
        lambda array, pair: array.write(*pair),
        (convert_to_tensor(indices), convert_to_tensor(value, self.dtype)),
        self,
        name=name,
    )
