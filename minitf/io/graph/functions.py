"""TensorFlow 2's control flow: ops that name functions of the graph's library.

A call is inlined. If and While are handed to `cond` and `while_loop`, whose branches and bodies
inline the functions, and so become Switch and Merge.
"""

from __future__ import annotations

import functools
from collections.abc import Callable, Mapping, Sequence
from typing import Any

from minitf import ops
from minitf.control_flow import cond, switch_case, while_loop
from minitf.core import Tensor, dtypes
from minitf.io.graph.nodes import Node, parse_output, read_nodes
from minitf.io.proto import schema

Inline = Callable[[str, Sequence[Tensor]], list[Tensor]]


class Function:
    """One function of a library: its parameters' names, its nodes, and what it returns and does."""

    def __init__(self, message: schema.FunctionDef) -> None:
        types = {node.name: node.op for node in message.node_def}
        self.parameters = [argument.name for argument in message.signature.input_arg]
        self.nodes = read_nodes(message.node_def, types)
        outputs = [message.ret.get(output.name, "") for output in message.signature.output_arg]
        self.results = [parse_output(text, types) for text in outputs]
        self.effects = sorted(message.control_ret.values())
        self.once_built: list[Callable[[Any], None]] = []  # Each is handed a call's `Builder`.

    def passes_on(self, position: int) -> bool:
        """Whether a result is simply the parameter at the same position."""
        name, _ = self.results[position]
        for _ in self.nodes:
            if name not in self.nodes or self.nodes[name].op != "Identity":
                break
            name, _ = self.nodes[name].inputs[0]
        return name == self.parameters[position]


def functions_called_by(node: Node, library: Mapping[str, Function]) -> list[str]:
    """The functions that `node` runs: the one that is its type, or those in its attributes."""
    if node.op not in LOWERINGS:
        return [node.op] if node.op in library else []
    values = [node.attrs[name] for name in node.attrs]
    return [f.name for value in values for f in (value.func, *value.list.func) if f.name in library]


Library = Mapping[str, Function]


def _call(node: Node, inputs: list[Tensor], inline: Inline, library: Library) -> list[Tensor]:
    return inline(node.attr("f"), inputs)


def _if(node: Node, inputs: list[Tensor], inline: Inline, library: Library) -> list[Tensor]:
    pred, *arguments = inputs
    return cond(
        ops.cast(pred, dtypes.bool),
        lambda: inline(node.attr("then_branch"), arguments),
        lambda: inline(node.attr("else_branch"), arguments),
    )


def _case(node: Node, inputs: list[Tensor], inline: Inline, library: Library) -> list[Tensor]:
    index, *arguments = inputs
    return switch_case(
        index, [functools.partial(inline, f, arguments) for f in node.attr("branches")]
    )


def _while(node: Node, inputs: list[Tensor], inline: Inline, library: Library) -> list[Tensor]:
    """While passes all that its body reads as loop variables. Those that never change stay out."""
    body = library[node.attr("body")]
    changing = [at for at in range(len(inputs)) if not body.passes_on(at)]
    declared = node.attr("output_shapes") if "output_shapes" in node.attrs else ()
    shapes = [
        inputs[at].shape.most_specific_compatible_shape(declared[at] if declared else None)
        for at in changing
    ]

    def with_invariants(values: Sequence[Tensor]) -> list[Tensor]:
        current = dict(zip(changing, values))
        return [current.get(at, start) for at, start in enumerate(inputs)]

    def trip(*values: Tensor) -> list[Tensor]:
        *results, _ = inline(node.attr("body"), with_invariants(values))
        return [
            x if x.shape.is_subtype_of(shape) else ops.ensure_shape(x, shape)
            for x, shape in zip([results[at] for at in changing], shapes)
        ]

    def goes_on(*values: Tensor) -> Tensor:
        return ops.cast(inline(node.attr("cond"), with_invariants(values))[0], dtypes.bool)

    last = while_loop(goes_on, trip, [inputs[at] for at in changing], shapes)
    return [*with_invariants(last), last[0]]


# Like `inline`, each returns the node's outputs, and then a tensor that waits for its effects.
LOWERINGS = {
    **dict.fromkeys(["PartitionedCall", "StatefulPartitionedCall"], _call),
    **dict.fromkeys(["If", "StatelessIf"], _if),
    **dict.fromkeys(["Case", "StatelessCase"], _case),
    **dict.fromkeys(["While", "StatelessWhile"], _while),
}
