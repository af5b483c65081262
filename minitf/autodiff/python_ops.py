"""Call Python from inside a graph: `py_function` and `numpy_function`.

The function runs each time that the graph does, on real values. That makes it the place for a
breakpoint, or for a library that minitf knows nothing about.
"""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from minitf import ops
from minitf.autodiff.custom import with_traceback
from minitf.autodiff.reverse import as_list
from minitf.autodiff.tape import GradientTape
from minitf.core import (
    DType,
    Node,
    Spec,
    TensorSpec,
    as_dtype,
    convert_to_tensor,
    define_op,
    eagerly,
    executing_eagerly,
    nest,
    paused,
)


def _call(*inputs: Any, func: Callable[..., Any], Tout: tuple[DType, ...]) -> list[Any]:
    results = func(*map(convert_to_tensor, inputs))
    is_one_value = len(Tout) == 1 and not isinstance(results, tuple) and not _is_wrapped(results)
    results = [results] if is_one_value else as_list(results)
    if Tout and len(results) != len(Tout):
        raise ValueError(f"the function returned {len(results)} values, and Tout lists {len(Tout)}")
    return [convert_to_tensor(result, dtype) for result, dtype in zip(results, Tout)]


def _is_wrapped(results: Any) -> bool:
    return isinstance(results, list) and len(results) == 1 and hasattr(results[0], "shape")


def _call_from_a_run(*inputs: Any, **attrs: Any) -> list[Any]:
    with eagerly(), paused():
        return with_traceback(_call)(*inputs, **attrs)


EagerPyFunc = define_op(
    "EagerPyFunc",
    "*inputs:any",
    infer=lambda *inputs, func, Tout: [Spec(dtype, None) for dtype in Tout],
    reference=_call_from_a_run,
    stateful=True,
)


@EagerPyFunc.gradients(formula="the function again, under a tape")
def _(op: Node, g: Any) -> list[Any]:
    count, attrs = len(op.inputs), op.attrs
    upstream = [
        ops.zeros_like(y) if u is None else u
        for y, u in zip(op.outputs, nest.flatten(g))
        if y.dtype.is_floating
    ]

    def backward(*values: Any) -> list[Any]:
        floats = [x for x in values[:count] if x.dtype.is_floating]
        with GradientTape() as tape:
            tape.watch(floats)
            ys = [y for y in _call(*values[:count], **attrs) if y.dtype.is_floating]
        return tape.gradient(ys, floats, list(values[count:]), "zero")

    dtypes = [x.dtype for x in op.inputs if x.dtype.is_floating]
    found = iter(py_function(backward, [*op.inputs, *upstream], dtypes))
    return [next(found) if x.dtype.is_floating else None for x in op.inputs]


def py_function(
    func: Callable[..., Any] | None = None,
    inp: Sequence[Any] = (),
    Tout: Any = (),
    name: str | None = None,
) -> Any:
    """`func(*inp)` on eager tensors, as an op whose results have the dtypes `Tout`.

    Gradients flow to `inp`; in a graph, `func` is called a second time to get them. Without `func`,
    this is a decorator.
    """
    if func is None:
        return lambda func: lambda *args: py_function(func, args, Tout, name)
    dtypes = tuple(x.dtype if isinstance(x, TensorSpec) else as_dtype(x) for x in as_list(Tout))
    if executing_eagerly():
        results = _call(*inp, func=func, Tout=dtypes)
    else:
        results = EagerPyFunc(*inp, func=func, Tout=dtypes, name=name)
        results = nest.flatten(results) if dtypes else results
    return results[0] if dtypes and not isinstance(Tout, (list, tuple)) else results


def numpy_function(
    func: Callable[..., Any],
    inp: Sequence[Any],
    Tout: Any,
    stateful: bool = True,
    name: str | None = None,
) -> Any:
    """`func(*inp)` on NumPy arrays, as an op without a gradient. `stateful` is only a hint."""

    def on_arrays(*tensors: Any) -> Any:
        results = func(*[x.numpy() for x in tensors])
        return results if results is None or nest.is_nested(Tout) else np.asarray(results)

    return py_function(on_arrays, [ops.stop_gradient(x) for x in inp], Tout, name)
