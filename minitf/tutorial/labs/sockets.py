"""A student's part in the place of one of minitf's: an op, a traversal, an optimizer or a pass.

Each socket only translates, between NumPy's arrays and minitf's tensors.

>>> cube = plug_op(Op("cube", lambda x: x**3, lambda g, z, x: (3 * x**2 * g,)))
>>> float(cube(2.0))
8.0
"""

from __future__ import annotations

import functools
from collections.abc import Callable, Hashable, Iterable, Sequence
from types import SimpleNamespace
from typing import Any

import numpy as np

from minitf import ops
from minitf.autodiff.custom import define_op
from minitf.core import (
    Node,
    Observer,
    OpDef,
    TensorShape,
    convert_to_tensor,
    executing_eagerly,
    to_eager,
)
from minitf.runtime.plan import draft
from minitf.tutorial.labs.records import Op, Plan, Step, Tensor
from minitf.tutorial.labs.stand_ins import Twins, borrowed, name_of


def plug_op(op: Op, tangent: Callable[..., Any] | None = None) -> Callable[..., Any]:
    """`op` as a function of minitf's tensors, by `tf.define_op`. It has first derivatives only.

    `tangent(d, z, *arrays)` is its rule for forward mode, where `d` has a tangent for each array.
    """
    defined = functools.cache(functools.partial(_define, op, tangent))
    return lambda *inputs: defined(len(inputs))(*inputs)


def _define(op: Op, tangent: Callable[..., Any] | None, count: int) -> OpDef:
    name = "My" + op.name.title().replace("_", "")
    inputs = ["x", "y"][:count] if count < 3 else [f"x{i}" for i in range(count)]

    def shape(*shapes: TensorShape) -> TensorShape:
        """The labs' ops have no shape rule, so try the op on ones."""
        if not all(one.is_fully_defined() for one in shapes):
            return TensorShape(None)
        with np.errstate(all="ignore"):
            return TensorShape(np.shape(op.forward(*(np.ones(one.as_list()) for one in shapes))))

    def helper(suffix: str, function: Callable[..., Any], like: int) -> OpDef:
        """A rule of minitf is made of ops, so the student's rule becomes an op too."""
        return define_op(name + suffix, "*arrays", function, lambda *shapes: shapes[like])

    def partial(index: int, *arrays: np.ndarray) -> Any:
        return op.backward(*arrays)[index]

    def rule(gradient: OpDef, node: Node, g: Any) -> Any:
        return gradient(g, *node.outputs, *node.inputs)

    result = define_op(name, " ".join(inputs), op.forward, shape)
    for i, input_name in enumerate(inputs):
        gradient = helper(f"Grad{i}", functools.partial(partial, i), like=2 + i)
        result.gradient(input_name, "backward(g)")(functools.partial(rule, gradient))
    if tangent is not None:
        push = helper("Tangent", lambda *all_: tangent(all_[:count], *all_[count:]), like=count)
        result.tangent(lambda node, *d: push(*_or_zeros(d, node), *node.outputs, *node.inputs))
    return result


def _or_zeros(tangents: Sequence[Any], node: Node) -> list[Any]:
    return [ops.zeros_like(x) if d is None else d for d, x in zip(tangents, node.inputs)]


def plug_traversal(start: Callable[[Tensor, list[Tensor]], Any]) -> Callable[..., list[Any]]:
    """For `viz.trace(f, x, traversal=...)`. `start(y, xs)` makes the student's traversal.

    That has `marked`, `pending`, `grads`, `queue` and `step()`. The picture shows what they hold.
    """

    def traversal(nodes: list[Node], y: Any, xs: list[Any], report: Observer) -> list[Any]:
        if any(len(op.outputs) > 1 or not op.outputs[0].dtype.is_floating for op in nodes):
            raise ValueError("The labs' picture is of ops with one float result, and no variables.")
        twins = Twins(nodes)
        walk = start(twins.of(y), list(map(twins.of, xs)))
        watcher = _Watcher(walk, {twins.of(op.outputs[0]): op for op in nodes}, report)
        watcher.begin()
        while walk.queue:
            watcher.step()
        return [watcher.totals.get(twins.of(x)) for x in xs]

    return traversal


class _Watcher:
    """Tells an observer what changes in a student's traversal, in the words of minitf's own."""

    def __init__(self, walk: Any, nodes: dict[Tensor, Node], report: Observer) -> None:
        self.walk, self.nodes, self.report = walk, nodes, report
        self.arrived: dict[Tensor, list[Any]] = {z: [] for z in nodes}
        self.totals: dict[Tensor, Any] = {}

    def _tensor(self, value: Any, like: Tensor) -> Any:
        return to_eager(np.array(value, like.value.dtype), None)

    def begin(self) -> None:
        walk, nodes = self.walk, self.nodes
        pending = {nodes[z]: walk.pending.get(z, 0) for z in walk.marked}
        wanted = {id(op.outputs[0]) for op in pending}
        self.report("mark", SimpleNamespace(pending=pending, wants=lambda x: id(x) in wanted))
        for z in walk.queue:
            self.arrived[z].append(self._tensor(walk.grads[z], z))
            self.report("seed", nodes[z].outputs[0], self.arrived[z][0])
            self.report("queue", nodes[z], [nodes[z]])

    def step(self) -> None:
        walk, nodes, report = self.walk, self.nodes, self.report
        (z, *waiting), counts = walk.queue, dict(walk.pending)
        if z in self.totals:
            raise ValueError(f"{z} is in your queue a second time. It went before its count was 0.")
        g = self.totals[z] = self._tensor(walk.grads[z], z)
        partials = self._overheard(z)
        if list(walk.queue)[: len(waiting)] != waiting:
            raise ValueError("The picture is of a queue: take from the front, and add at the back.")
        report("pop", nodes[z])
        if len(self.arrived[z]) > 1:
            report("sum", nodes[z].outputs[0], self.arrived[z], g)
        if partials:
            report("rule", nodes[z], [g], partials)
        for x, partial in zip(z.inputs, partials):
            self.arrived[x].append(partial)
        for x in dict.fromkeys(z.inputs):
            if x in walk.marked and walk.pending.get(x, 0) != counts.get(x, 0):
                report("count", nodes[x], walk.pending.get(x, 0))
        for x in list(walk.queue)[len(waiting) :]:
            report("queue", nodes[x], [nodes[x]])

    def _overheard(self, z: Tensor) -> list[Any]:
        """Take a step, and give what the rule of `z` returned in it."""
        op, partials = z.op, list[Any]()
        if op is not None:

            def backward(*arrays: Any) -> Any:
                partials[:] = op.backward(*arrays)
                return tuple(partials)

            z.op = op._replace(backward=backward)
        self.walk.step()
        return list(map(self._tensor, partials, z.inputs))


class plug_optimizer:
    """An optimizer for minitf's variables, from one whose `step(values, grads)` gives values."""

    def __init__(self, optimizer: Any) -> None:
        self.optimizer = optimizer

    def apply_gradients(self, grads_and_vars: Iterable[tuple[Any, Any]]) -> None:
        """Take one step. Give the same variables each time, in the same order."""
        if not executing_eagerly():
            raise RuntimeError("An optimizer on NumPy needs values. Call it outside tf.function.")
        pairs = list(grads_and_vars)
        values = [np.array(variable.numpy()) for _, variable in pairs]
        grads = [
            np.zeros_like(value) if g is None else np.array(convert_to_tensor(g))
            for (g, _), value in zip(pairs, values)
        ]
        moved = self.optimizer.step(values, grads)
        for (_, variable), old, new in zip(pairs, values, moved, strict=True):
            variable.assign(np.asarray(new, old.dtype))


def plug_pass(improve: Callable[[Plan], Plan]) -> Callable[[draft.Draft], list[draft.Step]]:
    """A pass for `tf.Session(passes=...)`, from a function of a `Plan`. List it before minitf's.

    It may drop steps, change which slots they read, and make slots constant. It sees only the pure
    steps: what the others make is fed to it, and what they read is among its results.
    """

    @functools.wraps(improve)
    def run(steps: draft.Draft) -> list[draft.Step]:
        if any(step.op_def is None or step.op_def.is_control_flow for step in steps):
            raise ValueError("The labs' plans have no branches, loops or fused steps.")
        pure = {s.outputs[0]: s for s in steps if s.op_def.is_pure and len(s.outputs) == 1}
        others = [step for step in steps if not any(slot in pure for slot in step.outputs)]
        before = _as_plan(steps, pure, others)
        ops_before = {step.output: step.op for step in before.steps}
        results, known = list[Any](before.results), set(before.constants)
        after: Any = improve(before)
        for step in after.steps:
            if ops_before.get(step.output) != step.op:
                raise ValueError(f"The step {step.op.name} is new. This socket cannot add steps.")
            pure[step.output].inputs = list(step.inputs)
        for slot in after.constants.keys() - known:
            value = np.asarray(after.constants[slot], slot.tensor.dtype.as_numpy_dtype)
            slot.constant = to_eager(value, None)
        steps.replace(dict(zip(results, after.results, strict=True)))
        kept = {*others, *(pure[step.output] for step in after.steps)}
        return [step for step in steps if step in kept]

    return run


def _as_plan(steps: draft.Draft, pure: dict[Any, draft.Step], others: list[draft.Step]) -> Plan:
    plan = Plan([], {}, [], [*steps.fetches, *(slot for step in others for slot in step.inputs)])
    known: dict[Hashable, Op] = {}  # Equal work gets the same op.
    for output, step in pure.items():
        dtypes = tuple(slot.tensor.dtype for slot in step.inputs)
        function = functools.partial(step.op_def, **step.attrs)
        op = borrowed(name_of(step.op_def, step.attrs), function, dtypes)
        op = known.setdefault((step.op_def, dtypes, *step.attrs.items()), op)
        plan.steps.append(Step(op, tuple(step.inputs), output))
    for slot in steps.readers():
        if slot.constant is not None and slot.constant.dtype.is_numeric:
            plan.constants[slot] = np.array(slot.constant)
        elif slot not in pure:
            plan.feeds.append(slot)
    return plan
