"""Symbolic tensors, with which the functional API records how layers are wired.

A layer that is called on a `KerasTensor` computes nothing. It is traced once, in a graph that is
thrown away, to learn the shapes of its results, and the call is kept as a `Node`.
"""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any, NoReturn

from minitf.core import Operand, TensorShape, TensorSpec, nest
from minitf.tracing.function_graph import FunctionGraph


class KerasTensor:
    """A shape and a dtype, and the `node` whose output it is. `operators.py` adds its operators."""

    __array_ufunc__ = None  # So that `array * x` is this class's business.

    def __init__(self, shape: Any, dtype: Any, node: Node) -> None:
        self.shape, self.dtype, self.node = TensorShape(shape), dtype, node
        self.name = node.layer.name

    @property
    def ndim(self) -> int | None:
        """The number of axes."""
        return self.shape.rank

    def __repr__(self) -> str:
        return f"<KerasTensor '{self.name}' shape={self.shape} dtype={self.dtype.name}>"

    def _has_no_value(self, *args: Any, **kwargs: Any) -> NoReturn:
        raise ValueError(
            f"{self!r} has no value, so only layers can take it.\n"
            "Wrap the computation in one: keras.layers.Lambda(lambda x: ...)(x)."
        )

    __tf_tensor__ = __array__ = __bool__ = __iter__ = _has_no_value


@dataclass(eq=False)
class Node:
    """One call of a layer. A shared layer has several."""

    layer: Any
    args: tuple[Any, ...]
    kwargs: dict[str, Any]
    outputs: Any = None

    def __setstate__(self, state: dict[str, Any]) -> None:
        """A copy joins its layer's copy. So copying one layer does not copy all before it."""
        vars(self).update(state)
        vars(self.layer)["_nodes"] = (*(n for n in self.layer._nodes if n is not self), self)

    @property
    def inputs(self) -> list[KerasTensor]:
        """The symbolic tensors among its arguments."""
        return keras_tensors([self.args, self.kwargs])


def keras_tensors(structure: Any) -> list[KerasTensor]:
    """The `KerasTensor`s in `structure`."""
    return [x for x in nest.flatten(structure) if type(x) is KerasTensor]


def replace(structure: Any, value_for: Any) -> Any:
    """`structure` with `value_for(x)` in place of each symbolic tensor `x`."""
    return nest.map_structure(lambda x: value_for(x) if type(x) is KerasTensor else x, structure)


def dry_run(call: Any, args: Any, kwargs: Any) -> Any:
    """Trace `call` on placeholders. That builds the layers in it, and changes no variable."""
    graph = FunctionGraph("shapes")

    def placeholder(x: Any) -> Any:
        is_symbolic = isinstance(x, (KerasTensor, TensorSpec))
        return graph.add_input(TensorSpec(x.shape, x.dtype), "x") if is_symbolic else x

    with graph.as_default():
        args, kwargs = nest.map_structure(placeholder, (args, kwargs))
        return call(*args, **kwargs)


def record_call(layer: Any, args: tuple[Any, ...], kwargs: dict[str, Any]) -> Node:
    """The node for a call of `layer` on symbolic tensors, with new ones as its outputs."""
    node = Node(layer, args, kwargs)
    node.outputs = nest.map_structure(
        lambda y: KerasTensor(y.shape.sizes, y.dtype, node) if isinstance(y, Operand) else y,
        dry_run(layer, args, kwargs),
    )
    return node
