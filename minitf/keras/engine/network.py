"""The layer calls that lead from a functional model's inputs to its outputs.

A node's *depth* is the length of the longest path from it to an output. Run from the deepest to
the shallowest, every node finds its inputs ready.
"""

from __future__ import annotations

from collections import Counter
from typing import Any

from minitf import ops
from minitf.core import TensorSpec, as_dtype, convert_to_tensor, nest
from minitf.keras.engine.arguments import check_unused
from minitf.keras.engine.layer import Layer
from minitf.keras.engine.naming import unique_name
from minitf.keras.engine.symbolic import KerasTensor, Node, replace
from minitf.keras.engine.tensors import with_mask_of
from minitf.keras.engine.weights import distinct


class InputLayer(Layer):
    """Where data enters a model. `shape` leaves out the batch axis."""

    def __init__(
        self,
        shape: Any = None,
        batch_size: int | None = None,
        dtype: Any = None,
        *,
        batch_shape: Any = None,
        input_shape: Any = None,
        batch_input_shape: Any = None,
        name: str | None = None,
        **unused: Any,
    ) -> None:
        check_unused(self, unused)
        batch_shape = batch_input_shape if batch_shape is None else batch_shape
        super().__init__(name=name or unique_name("input_layer"), dtype=dtype)
        shape = input_shape if shape is None else shape
        if (shape is None) == (batch_shape is None):
            raise ValueError("An Input takes either a shape, such as (784,), or a batch_shape.")
        if batch_shape is None:
            batch_shape = (batch_size, *([shape] if isinstance(shape, int) else shape))
        node = Node(self, (), {})
        node.outputs = KerasTensor(batch_shape, as_dtype(self.dtype), node)
        self._nodes, self.built = (node,), True
        self._first_call = (TensorSpec(batch_shape, self.dtype),) * 2

    def __getstate__(self) -> dict[str, Any]:
        """Its one node is a part of it."""
        return super().__getstate__() | {"_nodes": self._nodes}

    def get_config(self) -> dict[str, Any]:
        """Its shape, dtype and name."""
        return {"batch_shape": self.output.shape.sizes, "dtype": self.dtype, "name": self.name}


def Input(
    shape: Any = None, batch_size: int | None = None, dtype: Any = None, **options: Any
) -> KerasTensor:
    """A model's input, as a symbolic tensor. `shape` leaves out the batch axis."""
    return InputLayer(shape, batch_size, dtype, **options).output


def fitted(value: Any, wanted: KerasTensor, model: str, layer: str) -> Any:
    """`value` with the dtype of an input, and with a last axis of size 1 added or dropped."""
    x = given = convert_to_tensor(value)
    if x.shape.rank == wanted.shape.rank - 1 and wanted.shape[-1] == 1:
        x = ops.expand_dims(x, -1)
    elif x.shape.rank == wanted.shape.rank + 1 and x.shape[-1] == 1:
        x = ops.squeeze(x, -1)
    if not x.shape.is_compatible_with([None, *wanted.shape[1:]]):
        raise ValueError(
            f"The model '{model}' takes inputs of shape {wanted.shape} for its layer '{layer}',"
            f" but was given shape {given.shape}."
        )
    return with_mask_of(given, x if x.dtype == wanted.dtype else ops.cast(x, wanted.dtype))


class Network:
    """The `nodes` between `inputs` and `outputs`, in the order in which they run."""

    def __init__(self, name: str, inputs: Any, outputs: Any) -> None:
        for x in nest.flatten([inputs, outputs]):
            if not isinstance(x, KerasTensor):
                raise ValueError(
                    f"A model's inputs and outputs come from keras.Input and layers, not {x!r:.60}."
                )
        if isinstance(outputs, (list, tuple)) and len(outputs) == 1:
            outputs = outputs[0]
        # First, so that a copy goes from the inputs onwards and need not recurse from the outputs.
        self.nodes = _by_depth(nest.flatten(inputs), nest.flatten(outputs))
        self.name, self.inputs, self.outputs = name, inputs, outputs
        entries = [x.node.layer for x in nest.flatten(inputs)]
        self.layers = distinct(
            [layer for layer in entries if isinstance(layer, InputLayer)]
            + [node.layer for node in self.nodes]
        )
        for layer_name, count in Counter(layer.name for layer in self.layers).items():
            if count > 1:
                raise ValueError(f"{count} layers of '{name}' are called '{layer_name}'.")

    def operations(self) -> list[Any]:
        """`layers` in Keras's order, by which its files number them.

        There an input is only as deep as its first use, and a shared layer as its deepest call.
        """
        inputs, ranks, depths = nest.flatten(self.inputs), {}, {}  # type: ignore[var-annotated]
        stack, seen = nest.flatten(self.outputs)[::-1], set()
        while stack:
            if (x := stack.pop()).node not in seen:
                seen.add(x.node)
                ranks.setdefault(x.node.layer, len(ranks))
                stack += [] if x in inputs else x.node.inputs[::-1]
        for node in [*reversed(self.nodes), *(x.node for x in inputs)]:
            depth = max(depths.get(node, 0), depths.get(node.layer, 0))
            depths[node] = depths[node.layer] = depth
            for x in node.inputs:
                depths[x.node] = max(depths.get(x.node, 0), depth + 1)
        return sorted(self.layers, key=lambda layer: (-depths[layer], ranks.get(layer, -1)))

    def run(self, inputs: Any, symbolic: bool = False) -> Any:
        """Call each layer on real tensors, or on other `symbolic` ones."""
        values = {}
        for x, value in zip(nest.flatten(self.inputs), self._in_order(inputs)):
            reader = next((node.layer for node in self.nodes if x in node.inputs), x)
            values[x] = value if symbolic else fitted(value, x, self.name, reader.name)
        for node in self.nodes:
            args, kwargs = replace((node.args, node.kwargs), values.__getitem__)
            results = node.layer(*args, **kwargs)
            values.update(zip(nest.flatten(node.outputs), nest.flatten(results)))
        return replace(self.outputs, values.__getitem__)

    def _in_order(self, inputs: Any) -> list[Any]:
        wanted = nest.flatten(self.inputs)
        names = sorted(self.inputs) if isinstance(self.inputs, dict) else [x.name for x in wanted]
        if isinstance(inputs, dict) and set(names) <= set(inputs):
            return [inputs[name] for name in names]
        given = nest.flatten(inputs)
        if isinstance(inputs, dict) or len(given) != len(wanted):
            found = sorted(inputs) if isinstance(inputs, dict) else len(given)
            raise ValueError(f"The model '{self.name}' has the inputs {names}, but got {found}.")
        return given


def _by_depth(inputs: list[KerasTensor], outputs: list[KerasTensor]) -> list[Node]:
    def producers(tensors: list[KerasTensor]) -> list[Node]:
        return [x.node for x in tensors if x not in inputs]

    # Walk back from the outputs, and count how often each node's results are used.
    uses: Counter[Node] = Counter()
    stack = producers(outputs)[::-1]
    while stack:
        node = stack.pop()
        if isinstance(node.layer, InputLayer):
            raise ValueError(
                f"The outputs need '{node.layer.name}', which is not among the inputs."
            )
        uses[node] += 1
        stack += producers(node.inputs)[::-1] if uses[node] == 1 else []
    # A node's depth is settled once all of its uses have been seen.
    depths = dict.fromkeys(uses, 0)
    arrivals = [(node, 0) for node in producers(outputs)]
    for node, depth in arrivals:
        depths[node] = max(depths[node], depth)
        uses[node] -= 1
        if not uses[node]:
            arrivals += [(producer, depths[node] + 1) for producer in producers(node.inputs)]
    return sorted(depths, key=lambda node: -depths[node])
