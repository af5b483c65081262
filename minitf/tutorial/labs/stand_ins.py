"""minitf in the place of the parts that earlier labs build, so that any lab can come first.

A program is written with minitf's ops. What ran comes back in the labs' own form, as tensors whose
ops ask minitf for their values and their gradients.

>>> y, (x,) = record(lambda x: x * x * 0.1, 7)
>>> y, y.inputs
(<mul 4.9>, (<mul 49>, <leaf 0.1>))
"""

from __future__ import annotations

import inspect
import itertools
from collections.abc import Callable, Hashable, Iterable, Sequence
from typing import Any

import numpy as np

from minitf.autodiff.tape import GradientTape
from minitf.core import Node, OpDef, Recorder, convert_to_tensor, eagerly, nest, recording
from minitf.tutorial.labs.records import Op, Plan, Step, Tensor

_NAMES = {"AddV2": "add", "RealDiv": "div"}


class _Listener(Recorder):
    def __init__(self) -> None:
        self.nodes: list[Node] = []

    def follows(self, inputs: tuple[Any, ...]) -> bool:
        return True

    def record(self, op: Node) -> None:
        self.nodes.append(op)


def borrowed(name: str, function: Callable[..., Any], dtypes: Sequence[Any]) -> Op:
    """A function of minitf's tensors, as an op of the labs."""

    def tensors(values: Sequence[Any]) -> list[Any]:
        pairs = zip(values, dtypes, strict=True)
        return [convert_to_tensor(np.asarray(x, dtype.as_numpy_dtype)) for x, dtype in pairs]

    def forward(*values: Any) -> np.ndarray:
        with eagerly():
            return np.array(function(*tensors(values)))

    def backward(g: Any, z: Any, *values: Any) -> tuple[np.ndarray, ...]:
        with eagerly():
            xs = tensors(values)
            with GradientTape() as tape:
                tape.watch(xs)
                y = function(*xs)
            seed = np.asarray(g, y.dtype.as_numpy_dtype)
            return tuple(map(np.array, tape.gradient(y, xs, convert_to_tensor(seed), "zero")))

    return Op(name, forward, backward)


def name_of(op_def: OpDef, attrs: dict[str, Any]) -> str:
    """What the labs call one of minitf's ops."""
    is_transposed = attrs.get("transpose_a") or attrs.get("transpose_b")
    return _NAMES.get(op_def.type, op_def.type.lower()) + ("_transposed" if is_transposed else "")


class Twins:
    """A tensor of the labs for each float that `nodes` make or read."""

    def __init__(self, nodes: Iterable[Node]) -> None:
        self._twins: dict[int, tuple[Any, Tensor]] = {}  # Holding the original keeps its id taken.
        self._ops: dict[Hashable, Op] = {}
        self.made: list[Tensor] = []  # Those with an op, oldest first.
        for node in nodes:
            floats = [x for x in node.inputs if x.dtype.is_floating]
            for index, y in enumerate(node.outputs):
                if floats and y.dtype.is_floating:
                    inputs = tuple(map(self.of, floats))
                    self.made.append(Tensor(np.array(y), self._op(node, index), inputs))
                    self._twins[id(y)] = y, self.made[-1]

    def of(self, tensor: Any) -> Tensor:
        """The twin of one of minitf's tensors: a leaf, if none of the nodes made it."""
        if id(tensor) not in self._twins:
            self._twins[id(tensor)] = tensor, Tensor(np.array(tensor))
        return self._twins[id(tensor)][1]

    def _op(self, node: Node, index: int) -> Op:
        """Axes, labels and the like become part of the op. Equal work gets the same op."""
        if node.op_def is None or node.rules is not node.op_def.rules:
            raise ValueError("The labs take plain ops, with no tf.function or custom gradient.")

        def function(*floats: Any) -> Any:
            rest = iter(floats)
            inputs = [next(rest) if x.dtype.is_floating else x for x in node.inputs]
            return nest.flatten(node.op_def(*inputs, **node.attrs))[index]

        fixed = [x.dtype if x.dtype.is_floating else np.array(x).tolist() for x in node.inputs]
        dtypes = [x.dtype for x in node.inputs if x.dtype.is_floating]
        op = borrowed(name_of(node.op_def, node.attrs), function, dtypes)
        return self._ops.setdefault((node.op_def, index, repr((node.attrs, fixed))), op)


def _run(function: Callable[..., Any], values: Sequence[Any]) -> tuple[Twins, Any, list[Tensor]]:
    with eagerly():
        xs, listener = [convert_to_tensor(np.array(x, float)) for x in values], _Listener()
        with recording(listener):
            result = function(*xs)
        twins = Twins(listener.nodes)
        return twins, nest.map_structure(twins.of, result), list(map(twins.of, xs))


def record(function: Callable[..., Any], *values: Any) -> tuple[Tensor, list[Tensor]]:
    """Call `function` on minitf's tensors, and give its result and its arguments as the labs'."""
    return _run(function, values)[1:]


def plan_of(function: Callable[..., Any], *values: Any) -> Plan:
    """A plan of all that `function` does with these values. Its slots are short names.

    >>> print(plan_of(lambda x: x * x + 1, 7))
    feed x
    c1 = 1.
    t1 = mul(x, x)
    t2 = add(t1, c1)
    return t2
    """
    twins, result, xs = _run(function, values)
    ys = list(result) if isinstance(result, (list, tuple)) else [result]
    slots: dict[Tensor, Hashable] = {z: f"t{i}" for i, z in enumerate(twins.made, 1)}
    parameters = list(inspect.signature(function).parameters)
    for i, x in enumerate(xs):
        is_free = i < len(parameters) and not parameters[i][1:].isdigit()
        slots[x] = parameters[i] if is_free else f"x{i + 1}"
    read = dict.fromkeys(itertools.chain(*(z.inputs for z in twins.made), ys))
    leaves = {x: f"c{i}" for i, x in enumerate((x for x in read if x not in slots), 1)}
    slots.update(leaves)
    return Plan(
        [slots[x] for x in xs],
        {slot: x.value for x, slot in leaves.items()},
        [Step(z.op, tuple(slots[x] for x in z.inputs), slots[z]) for z in twins.made if z.op],
        [slots[y] for y in ys],
    )
