"""Turn the nodes of a file into ops, one at a time.

Most nodes are an op of the registry. The others are built from several, as `decompositions.py`
and `functions.py` say, and end in an Identity that carries the node's name.
"""

import contextlib
import functools
from collections.abc import Sequence
from typing import Any

import numpy as np

from minitf import ops
from minitf.control_flow import lists
from minitf.core import OPS, DType, Graph, OpDef, Operation, Tensor, dtypes, errors, nest
from minitf.io import summary_ops  # noqa: F401  It registers ops that files may hold.
from minitf.io.graph import stateless  # noqa: F401  So does this.
from minitf.io.graph.decompositions import DECOMPOSITIONS, RENAMED
from minitf.io.graph.functions import LOWERINGS, Function, Library
from minitf.io.graph.nodes import Node, Output, in_order
from minitf.io.graph.signatures import HINTS, REQUIRED, Signature, signatures
from minitf.io.graph.tf1 import containers as containers  # Registers its ops.
from minitf.io.graph.tf1.variables import REFERENCES, read


def op_def_for(kind: str) -> OpDef | None:
    """The op that a node of this type simply is, if there is one."""
    kind = RENAMED.get(kind, kind)
    return (
        OPS[kind]
        if kind in signatures() and kind in OPS and OPS[kind].defined_by != "user"
        else None
    )


class Builder:
    """Builds the nodes of one graph, or of one call of a function, in the current name scope."""

    trusts_shapes = True

    def __init__(self, graph: Graph, library: Library) -> None:
        self.graph, self.library = graph, library
        self.names: dict[str, str] = {}
        self.ops: dict[str, Operation] = {}
        self.tensors: dict[str, list[Any]] = {}
        self.references: set[Tensor] = set()  # Handles that stand for reference variables.

    def build_all(self, nodes: list[Node]) -> None:
        """Build `nodes`, which are in order."""
        self.names = {node.name: self.graph.unique_name(node.name) for node in nodes}
        for node in nodes:
            try:
                self.build(node)
            except (TypeError, ValueError, LookupError, AttributeError, ArithmeticError) as error:
                raise ValueError(f"Cannot import {node.op} '{node.name}': {error}") from None
            except MemoryError:
                message = f"Cannot import {node.op} '{node.name}': there is not enough memory."
                raise errors.ResourceExhaustedError(None, None, message) from None

    def tensor(self, output: Output) -> Any:
        """The tensor that was built for an output of a node."""
        name, index = output
        if index >= len(self.tensors.get(name, ())):
            raise ValueError(f"the graph has no tensor '{name}:{index}'")
        return self.tensors[name][index]

    def build(self, node: Node) -> None:
        """Build one node, whose inputs are built."""
        inputs = [self.tensor(output) for output in node.inputs]
        waits = [self.ops[name] for name in node.controls]
        with self.graph.control_dependencies(waits) if waits else contextlib.nullcontext():
            if self.references and not self.references.isdisjoint(inputs):
                inputs = self._read_references(node, inputs)
            op_def = op_def_for(node.op)
            if op_def is None or (node.op == "ZerosLike" and inputs[0].dtype.is_list):
                op, outputs = self._decompose(node, inputs)
            else:
                attrs = self.attributes(node, op_def)
                op = self.graph.create_op(op_def, inputs, attrs, self.names[node.name])
                outputs = list(op.outputs)
        op.device = node.device or op.device
        if node.op in REFERENCES:
            self.references.update(y for y in outputs if y.dtype.is_handle)
        self.ops[node.name], self.tensors[node.name] = op, outputs
        if self.trusts_shapes and not all([y.shape.is_fully_defined() for y in outputs]):
            for y, shape in zip(outputs, declared_shapes(node)):
                if y.dtype.kind <= dtypes.string.kind and y.shape.is_compatible_with(shape):
                    y.set_shape(shape)

    def _read_references(self, node: Node, inputs: list[Any]) -> list[Any]:
        """A reference turns into its value wherever an op takes a value."""
        kept = REFERENCES.get(node.op, 0)
        with self.graph.name_scope(self.names[node.name] + "/"):
            return [
                x if at < kept or x not in self.references else read(x)
                for at, x in enumerate(inputs)
            ]

    def attributes(self, node: Node, op_def: OpDef) -> dict[str, Any]:
        """The attributes that minitf's op takes. It is an error if another would matter."""
        signature = signatures()[op_def.type]
        attrs = dict(signature.own)
        for name in node.attrs:
            if name in attrs:
                attrs[name] = node.attr(name)
            elif _is_needless(node, name, signature):
                continue
            elif name not in signature.fixed:
                raise ValueError(f"minitf does not know its attribute '{name}'")
            elif not np.array_equal(node.attr(name), signature.fixed[name]):
                raise ValueError(f"minitf has it only with {name}={signature.fixed[name]!r}")
        for name, value in attrs.items():
            if value is REQUIRED:
                raise ValueError(f"it lacks the attribute '{name}'")
            if name.endswith(("type", "DstT", "out_idx")) and not isinstance(value, DType):
                raise ValueError(f"its attribute '{name}' is not a dtype")
        return attrs

    def _decompose(self, node: Node, inputs: list[Any]) -> tuple[Operation, list[Any]]:
        graph, name, start = self.graph, self.names[node.name], self.graph.version
        outputs: list[Any]
        effects: list[Any]
        with graph.name_scope(name + "/"):
            if node.op in LOWERINGS:
                *outputs, done = LOWERINGS[node.op](node, inputs, self.inline, self.library)
                effects = [done]
            elif node.op in self.library:
                *outputs, done = self.inline(node.op, inputs)
                effects = [done]
            else:
                outputs = _decomposed(node, inputs)
                effects = [op for op in graph.operations_since(start) if not op.outputs]
            self.keep_in_place(start, inputs)
        kind = ["NoOp", "Identity", "IdentityN"][min(len(outputs), 2)]
        with graph.control_dependencies(effects):
            op = graph.create_op(OPS[kind], list[Any](outputs), {}, name)
            if len(outputs) < 2:
                return op, list(op.outputs)
            # Readers bypass the IdentityN, so that asking for one output does not compute all.
            return op, [ops.identity(y, f"{name}/output/") for y in outputs] if effects else outputs

    def keep_in_place(self, start: int, inputs: list[Any]) -> None:
        """Keep the ops made since `start` in the loop or branch of `inputs`, if need be."""

    def inline(self, name: str, arguments: Sequence[Tensor]) -> list[Tensor]:
        """Build a function's body. Returns its results, and a tensor that waits for its effects."""
        function: Function = self.library[name]
        if len(arguments) != len(function.parameters):
            raise ValueError(f"'{name}' is given the wrong number of arguments")
        body = Builder(self.graph, self.library)
        body.trusts_shapes = self.trusts_shapes
        for parameter, argument in zip(function.parameters, arguments):
            body.tensors[parameter], body.ops[parameter] = [argument], argument.op
        body.build_all(in_order(function.nodes, function.parameters))
        for finish in function.once_built:
            finish(body)
        results = [body.tensor(output) for output in function.results]
        with self.graph.control_dependencies([body.ops[effect] for effect in function.effects]):
            return [*map(ops.identity, results), ops.constant(True, name="done")]


def _is_needless(node: Node, attribute: str, signature: Signature) -> bool:
    """Whether an attribute only repeats what the inputs say, or cannot change a result."""
    if (node.op, attribute) == ("IsVariableInitialized", "dtype"):
        return True
    return attribute in signature.derived or attribute in HINTS or attribute.startswith("_")


def declared_shapes(node: Node) -> Sequence[Any]:
    """The shapes that the file gives for a node's outputs, if any."""
    return node.attr("_output_shapes") if "_output_shapes" in node.attrs else ()


def _decomposed(node: Node, inputs: list[Any]) -> list[Any]:
    if node.op == "ZerosLike":
        return [lists.zeros_like_list(inputs[0])]
    decomposition = DECOMPOSITIONS[node.op]
    result = decomposition(
        *inputs, **{k: node.attr(k) for k in _keywords(decomposition) if k in node.attrs}
    )
    return [] if result is None else nest.flatten(result)


@functools.cache
def _keywords(decomposition: Any) -> tuple[str, ...]:
    code = decomposition.__code__
    return code.co_varnames[code.co_argcount : code.co_argcount + code.co_kwonlyargcount]
