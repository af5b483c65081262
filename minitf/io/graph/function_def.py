"""A trace as FunctionDef messages: the reverse of `functions.py`.

A function may not hold Switches and Merges. So each loop becomes a While node and each cond an If
node, which name further functions for their parts. Writing starts from the results and the effects,
and asks for what they need. A tensor that a part needs from outside becomes its next parameter.

Stateful ops run in the order of their creation, which a file must spell out as control edges.

A gradient adds to the branches of the cond that it undoes, and one If cannot wait for itself. So a
gradient's Merge gets an If of its own, which computes the forward values again.
"""

from __future__ import annotations

import functools
import itertools
import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import Any

from minitf.control_flow.contexts import Branch, Cond, Loop
from minitf.control_flow.primitives import Exit, LoopCond, Merge, Switch
from minitf.core import Operation, Spec, TensorShape, dtypes, encloses
from minitf.io.graph.attributes import type_number, write_attribute
from minitf.io.graph.exporting import NodeWriter, add_node, refusal
from minitf.io.graph.functions import Function
from minitf.io.graph.nodes import in_order
from minitf.io.graph.signatures import signatures
from minitf.io.proto import schema, tensors
from minitf_c.tensor import from_numpy

GRADIENT = "_gradient_op_type"  # The attribute that names a custom gradient.
_COUNT = Spec(dtypes.int32, [])


def to_function_def(trace: Any) -> schema.FunctionDef:
    """The message for a `ConcreteFunction`, to be looked at."""
    library = schema.FunctionDefLibrary()
    write_function(
        library, trace.graph, trace.inputs, trace.outputs, trace.graph.effects, portable=False
    )
    return library.function[0]


def write_function(
    library: Any,
    graph: Any,
    inputs: Sequence[Any],
    outputs: Sequence[Any],
    effects: Sequence[Operation],
    *,
    portable: bool = True,
    write_gradient: Callable[..., str | None] | None = None,
) -> str:
    """Add part of a trace's `graph` to a library, with the functions that it calls; and name it.

    `write_gradient(op, function, name_of)` adds the custom gradient of an op, and names that.
    """
    job = _Job(library, graph, effects, portable, write_gradient)
    main = _Function(job, None, f"__inference_{graph.name}")
    main.known = {x: main.parameter(x, x.op.name) for x in inputs}
    main.need_effects(effects)
    for y in outputs:
        main.result(y, main.need(y))
    for task in job.tasks:  # The list grows as we go.
        task()
    for function in job.functions:
        function.finish()
        body = Function(function.message)
        in_order(body.nodes, body.parameters)  # It raises, where a reader would find a cycle.
    return main.name


def _shape_of(x: Any) -> TensorShape:
    return TensorShape([]) if x.dtype.is_handle else x.shape


@dataclass
class _Job:
    """What the functions of one trace share."""

    library: Any
    graph: Any
    effects: Sequence[Operation]
    portable: bool
    write_gradient: Callable[..., str | None] | None
    tasks: list[Callable[[], object]] = field(default_factory=list)
    functions: list[_Function] = field(default_factory=list)


class _Function:
    """The ops of one context. Until `finish`, a tensor is called "node:number"."""

    def __init__(self, job: _Job, context: Any, name: str, construct: Any = None) -> None:
        self.job, self.context, self.construct = job, context, construct
        self.name = re.sub(r"\W", "_", f"{name}_{len(job.library.function)}", flags=re.ASCII)
        self.message = job.library.function.add(signature={"name": self.name})
        self.writer = NodeWriter(job.graph, self.message.node_def, True, job.portable)
        self.known: dict[Any, Any] = {}  # For tensors and ops, names; for contexts, constructs.
        self.stateful: list[tuple[int, str]] = []  # Nodes, each with the time of its creation.
        self.repeats_at: int = construct.repeats_at if construct else 0  # In a gradient's own If.
        self._taken: set[str] = set()
        job.functions.append(self)

    def unique(self, text: str) -> str:
        """A name like `text` that TensorFlow allows, and that nothing else here has."""
        text = re.sub(r"^(?=[^A-Za-z])", "n", re.sub(r"[^A-Za-z0-9_./]", "_", text))
        names = itertools.chain([text], (f"{text}_{n}" for n in itertools.count(len(self._taken))))
        self._taken.add(name := next(name for name in names if name not in self._taken))
        return name

    def parameter(self, like: Any, name: str) -> str:
        """Add a parameter for tensors like `like`."""
        write_attribute(self.message.attr, "_input_shapes", [_shape_of(like)])
        name = self.unique(re.sub(r"\W", "_", name.lower()))
        argument = self.message.signature.input_arg.add(name=name, type=type_number(like.dtype))
        if (element := like.dtype.element) is not None:
            dims = like.shape.dims if like.dtype.is_handle else None
            argument.handle_data.add(dtype=type_number(element), shape=tensors.from_shape(dims))
        return name

    def result(self, like: Any, tensor: str) -> None:
        """Add a result."""
        name = self.unique("identity")
        self.message.signature.output_arg.add(name=name, type=type_number(like.dtype))
        self.message.ret[name] = tensor

    def add(self, kind: str, name: str, inputs: Sequence[str] = (), **attrs: Any) -> Any:
        """Add a node that is no op of the trace."""
        return add_node(self.message.node_def, kind, self.unique(name), inputs, **attrs)

    def count(self, value: int) -> str:
        """Add an int32 constant."""
        tensor = from_numpy(value, dtypes.int32.kind)
        return self.add("Const", "count", value=tensor, dtype=dtypes.int32).name

    def copy(self, x: Any) -> str:
        """`x`, through an Identity of its own: gradients tell results apart by their tensors."""
        return self.add("Identity", "result", [self.need(x)], T=dtypes.as_dtype(x.dtype.name)).name

    def need(self, x: Any) -> str:
        """The name of a tensor, which is now sure to be written."""
        while x.outer is None and (x.op.is_a(LoopCond) or _starts_a_trip(x)):
            x = x.op.inputs[0]
        if x in self.known:
            return self.known[x]
        if x.context is not self.context:
            raise refusal(x.op, "it is used outside the loop or branch that made it")
        if x.outer is not None or x.op in getattr(self.context, "merges", ()):
            self.construct.take_in(x)
        elif x.op.is_a(Exit):
            switch = x.op.inputs[0].op
            self.known[x] = self.inner(x.op.inputs[0].context).give_out(switch.inputs[0])
        elif x.op.is_a(Merge) and isinstance(x.op.inputs[0].context, Branch) and not x.value_index:
            self.known[x] = self.inner(x.op.inputs[0].context, x.op).give_out(x)
        else:
            self.known[x] = f"{self.need_op(x.op)}:{x.value_index}"
        return self.known[x]

    def need_op(self, op: Operation) -> str:
        """The name of an op, which is now sure to be written."""
        if op not in self.known:
            if op.op_def.is_control_flow:
                raise refusal(op, "it is no part of a tf.cond or a tf.while_loop")
            self.known[op] = self.unique(op.name)
            self.job.tasks.append(functools.partial(self._write, op))
        return self.known[op]

    def _write(self, op: Operation) -> None:
        is_stateful = op.op_def.stateful and not op.op_def.is_source
        if self.repeats_at and is_stateful and not self._can_repeat(op):
            raise refusal(op, "the gradient of its branch would run it again, with another result")
        pivots = getattr(self.context, "pivots", ())
        waits = [
            f"^{self.need_op(other)}"
            for other in op.control_inputs
            if other.context is self.context
            and not self.repeats_at
            and not (other in pivots or other.op_def.is_control_flow or other.op_def.is_source)
        ]
        self.writer.write(op, self.known[op], [*map(self.need, op.inputs), *waits])
        if op.rules is not op.op_def.rules and self.job.write_gradient is not None:
            node = self.message.node_def[-1]
            if kind := self.job.write_gradient(op, self.name, self.need):
                write_attribute(node.attr, GRADIENT, kind)
        if is_stateful:
            self.stateful.append((op.index, self.known[op]))

    def _can_repeat(self, op: Operation) -> bool:
        """Whether `op` only reads a variable that has not changed since."""
        between = [x for x in self.job.effects if op.index < x.index < self.repeats_at]
        changed = {_origin(x) for effect in between for x in effect.inputs}
        return op.op_def.only_reads and _origin(op.inputs[0]) not in changed

    def need_effects(self, effects: Sequence[Any]) -> None:
        """Write those of `effects` that are here, and the constructs around the deeper ones."""
        for op in () if self.repeats_at else effects:
            if (context := op.context) is self.context:
                self.need_op(op)
            elif encloses(self.context, context):
                while context.outer is not self.context:
                    context = context.outer
                self.inner(context)

    def inner(self, context: Any, merge: Any = None) -> Any:
        """The While or If for a context that is directly inside this one."""
        is_loop = isinstance(context, Loop)
        is_late = merge is not None and merge.forward_op is not None and context.forward is None
        key = context if is_loop else merge if is_late else context.cond
        if key not in self.known:
            time = merge.index if is_late else 0
            self.known[key] = _While(self, key) if is_loop else _If(self, context.cond, time)
        return self.known[key]

    def finish(self) -> None:
        """Chain the stateful nodes, and call tensors "node:label:number", as functions do."""
        message, nodes = self.message, {node.name: node for node in self.message.node_def}

        def labelled(tensor: str) -> str:
            name, _, number = tensor.partition(":")
            if name not in nodes:
                return tensor
            labels = getattr(signatures().get(nodes[name].op), "outputs", None) or ["output"]
            at = int(number or 0)
            return f"{name}:{labels[at]}:0" if labels[1:] else f"{name}:{labels[0]}:{at}"

        chain = [name for _, name in sorted(self.stateful)]
        for earlier, later in itertools.pairwise(chain):
            nodes[later].input.append(f"^{earlier}")
        for node in nodes.values():
            node.input[:] = [labelled(tensor) for tensor in node.input]
        message.ret.update({name: labelled(tensor) for name, tensor in message.ret.items()})
        message.control_ret.update({name: name for name in chain})
        message.signature.control_output.extend(chain)
        message.signature.is_stateful = bool(chain)


def _origin(x: Any) -> Any:
    while x.outer is not None or (x.dtype.is_handle and x.op.op_def.passes_on):
        x = x.op.inputs[0]
    return x


def _starts_a_trip(x: Any) -> bool:
    return x.op.is_a(Switch) and x.op.inputs[1].op.is_a(LoopCond)


class _While:
    """A loop. TensorFlow's gradient wants a counter and a limit as the first two variables."""

    def __init__(self, outer: _Function, loop: Loop) -> None:
        self.outer, self.loop, self.repeats_at = outer, loop, outer.repeats_at
        self.node = outer.add("While", loop.name[:-1], _lower_using_switch_merge=True)
        outer.stateful.append((loop.pred.op.index, self.node.name))
        self.cond = _Function(outer.job, loop, "while_cond", self)
        self.body = body = _Function(outer.job, loop, "while_body", self)
        self.node.attr["cond"].func.name = self.cond.name
        self.node.attr["body"].func.name = body.name
        self.places: dict[Any, int] = {}
        trips = self._variable(_COUNT, "trips", outer.count(0))
        body.result(_COUNT, body.add("AddV2", "add", [trips, body.count(1)], T=dtypes.int32).name)
        body.result(_COUNT, self._variable(_COUNT, "most_trips", outer.count(-1)))
        outer.job.tasks.append(self._start)

    def _start(self) -> None:
        self.cond.result(self.loop.pred, self.cond.copy(self.loop.pred))
        effects, body_start = self.outer.job.effects, self.loop.pred.op.index
        self.cond.need_effects([op for op in effects if op.index < body_start])
        self.body.need_effects([op for op in effects if op.index > body_start])

    def _variable(self, x: Any, name: str, start: str) -> str:
        self.node.input.append(start)
        write_attribute(self.node.attr, "T", [x.dtype])
        write_attribute(self.node.attr, "output_shapes", [_shape_of(x)])
        self.cond.known[x] = self.cond.parameter(x, name)
        self.body.known[x] = self.body.parameter(x, name)
        return self.body.known[x]

    def take_in(self, x: Any) -> None:
        """Make a variable of an invariant, or of the output of one of the loop's Merges."""
        start = self.outer.need(x.op.inputs[0].op.inputs[0] if x.outer is None else x.outer)
        self.places[x] = len(self.node.input)
        name = self._variable(x, "loop_value", start)
        self.body.result(x, name)
        if x.outer is None:
            result, following = self.body.message.signature.output_arg[-1], x.op.inputs[1]
            self.outer.job.tasks.append(lambda: self._close(result.name, following.op.inputs[0]))

    def _close(self, result: str, following: Any) -> None:
        self.body.message.ret[result] = self.body.copy(following)

    def give_out(self, merged: Any) -> str:
        """The name, outside, of the last value of a variable."""
        self.body.need(merged)
        return f"{self.node.name}:{self.places[merged]}"


class _If:
    """A cond. Both branches take all that either of them needs."""

    def __init__(self, outer: _Function, cond: Cond, time: int) -> None:
        self.outer, self.count, self.repeats_at = outer, 0, time or outer.repeats_at
        self.node = outer.add(
            "If", cond.name[:-1], [outer.need(cond.pred)], Tcond=dtypes.bool, Tin=[], Tout=[]
        )
        write_attribute(self.node.attr, "_lower_using_switch_merge", True)
        outer.stateful.append((time or cond.branches[0].pivots[0].index, self.node.name))
        self.branches = [_Function(outer.job, side, "cond_branch", self) for side in cond.branches]
        for key, branch in zip(["else_branch", "then_branch"], self.branches):
            self.node.attr[key].func.name = branch.name
            outer.job.tasks.append(functools.partial(branch.need_effects, outer.job.effects))

    def take_in(self, x: Any) -> None:
        """Make a parameter of what a Switch brings in."""
        self.node.input.append(self.outer.need(x.outer))
        write_attribute(self.node.attr, "Tin", [x.dtype])
        for branch, side in zip(self.branches, x.op.outputs):
            branch.known[side] = branch.parameter(x, "branch_value")

    def give_out(self, merged: Any) -> str:
        """The name, outside, of the output of a Merge."""
        write_attribute(self.node.attr, "Tout", [merged.dtype])
        write_attribute(self.node.attr, "output_shapes", [_shape_of(merged)])
        for x in merged.op.inputs:
            self.outer.job.tasks.append(functools.partial(self._close, x))
        self.count += 1
        return f"{self.node.name}:{self.count - 1}"

    def _close(self, x: Any) -> None:
        branch = self.branches[x.context.side]
        branch.result(x, branch.copy(x))
