"""Replay one example's graph for a batch, branches and loops included.

Where a predicate differs by example, each branch gets only the examples that take it, so that an
untaken branch can make no NaN and raise no error. Such a loop runs until its last example has
finished, each trip on those that have not.
"""

from __future__ import annotations

from typing import Any

from minitf import ops
from minitf.autodiff.batch_ops import (
    batch_op,
    for_each,
    interleave,
    report,
    row,
    take,
    with_batch_axis,
)
from minitf.autodiff.custom import IdentityN
from minitf.autodiff.loops.interpreter import Interpreter, fitted
from minitf.autodiff.loops.template import Template
from minitf.control_flow import while_loop
from minitf.control_flow.contexts import Branch, Loop
from minitf.control_flow.primitives import Merge, Switch
from minitf.core import (
    GraphTensor,
    Node,
    Operation,
    TensorShape,
    errors,
    listening,
    messages,
    name_scope,
)
from minitf.ops.batching import Batch


class Replay(Interpreter):
    """Does a template for `size` examples. The values of `batched` tensors have a batch axis."""

    def __init__(self, template: Template, size: Any, fallback: str) -> None:
        super().__init__(template)
        self.size, self.fallback = size, fallback
        self.batched: set[GraphTensor] = set()
        self.picks: Any = None  # On a trip: which of the outer examples are still going.
        self._takers: dict[Branch, Any] = {}

    def run(self, batches: dict[Any, Any], ys: list[Any]) -> list[Any]:
        """The batches of `ys`, given those of the template's placeholders."""
        template = self.template
        stale = template.stale([*(x.op for x in batches), *filter(_differs, template.ops)])
        self.include(stale)
        self.values.update(batches)
        self._find_batched(stale, batches)
        for variable in template.graph.variables_read.values() if template.is_apart else ():  # type: ignore[attr-defined]
            for recorder in listening():
                recorder.before_read(variable, variable.handle)
        if ragged := self.forward is None and next(filter(self._is_ragged, stale), None):
            for op in stale:
                _refuse_assignment(op)
            report(ragged, "the shape of its result may differ by example", self.fallback)
            return self._one_by_one(batches, ys)
        with template.discarding(stale):
            self.do(stale)
            return [self.result(y, None) for y in ys]

    def _find_batched(self, stale: list[Operation], given: Any) -> None:
        """A loop can carry a batch axis round to earlier ops, so go on until nothing changes."""
        self.batched.update(given)
        count = None
        while count != len(self.batched):
            count = len(self.batched)
            for op in filter(self._has_batched_outputs, stale):
                self.batched.update(y for y in op.outputs if not y.dtype.is_handle)

    def _has_batched_outputs(self, op: Operation) -> bool:
        inputs = list(op.inputs[:1] if op.is_a(Switch) else op.inputs)
        if op.is_a(Merge):
            inside = op.inputs[0].context
            inputs += [inside.cond.pred] if isinstance(inside, Branch) else []
            inputs += [inside.pred] if isinstance(inside, Loop) and op in inside.merges else []
        if op.op_def.reads_shape_only and not op.inputs[0].dtype.is_list:
            return False
        return _differs(op) or not self.batched.isdisjoint(inputs)

    def _is_ragged(self, op: Operation) -> bool:
        """Whether the shape of the result may differ by example, as that of `tf.where(x)` does."""
        has_no_rule = op.op_def.batch_rule is None and not op.op_def.is_control_flow
        is_unsure = not all(y.shape.is_fully_defined() for y in op.outputs)
        return has_no_rule and is_unsure and not self.batched.isdisjoint(op.inputs)

    def _one_by_one(self, batches: dict[Any, Any], ys: list[Any]) -> list[Any]:
        """The whole function in a loop. Only its results must then agree in shape."""
        self.template.is_whole = True
        stale = self.template.stale(())

        def one_example(i: Any) -> list[Any]:
            plain = Interpreter(self.template)
            plain.include(stale)
            plain.values.update({x: row(batch, i, x) for x, batch in batches.items()})
            plain.do(stale)
            return list(map(plain.value, ys))

        with self.template.discarding(stale), name_scope("vectorized_map"):
            return for_each(self.size, one_example, ys)

    def shape(self, x: GraphTensor) -> TensorShape:
        """That of one example, after the number of examples."""
        if x not in self.batched or x.dtype.is_list:
            return x.shape
        return [None] + x.shape

    def result(self, x: GraphTensor, merged: GraphTensor | None) -> Any:
        """The value of `x`, with a batch axis if `merged` has one, or if that is None."""
        if x in self.batched or (merged is not None and merged not in self.batched):
            return self.value(x)
        return with_batch_axis(self.value(x), self._size_in(x.context))

    # One op.

    def apply(self, op: Operation, inputs: list[Any]) -> list[Any]:
        """Do `op` for all examples. What goes wrong is reported at the user's line for `op`."""
        batch = Batch(self._size_in(op.context), inputs, [x in self.batched for x in op.inputs])
        _refuse_assignment(op)
        start = self.graph and self.graph.version
        try:
            outputs = self._outputs(op, batch)
        except errors.OpError as error:
            first, *rest = error.message.split("\n")
            lines = [first.partition(": ")[2], *(line for line in rest if line[:1] != " ")]
            raise type(error)(None, op, _in_the_map(ValueError("\n".join(lines)), op)) from None
        for new in self.graph.operations_since(start) if self.graph else ():
            new.origin, new.device = op.origin, op.device
        return outputs

    def _outputs(self, op: Operation, batch: Batch) -> list[Any]:
        if not any(batch.batched) and not _differs(op):
            return ops.apply_like(op, batch.inputs)
        if op.is_a(IdentityN):
            outputs = [self.result(x, y) for x, y in zip(op.inputs, op.outputs)]
        else:
            outputs = batch_op(op, batch, self.fallback)
        for y, value in zip(op.outputs, outputs):
            if y in self.batched and not y.dtype.is_list:
                value.set_shape([batch.size if type(batch.size) is int else None] + y.shape)
        return outputs

    def for_rule(
        self, op: Operation, template: Template, seeds: dict[Any, Any], partials: dict[int, Any]
    ) -> Any:
        """What the examples share gets the gradients of all of them."""
        again = Replay(template, self._size_in(op.context), self.fallback)
        again.forward, again.batched = self, set(self.batched)
        found = zip(partials, again.run(seeds, list(partials.values())))
        return {i: g if op.inputs[i] in self.batched else ops.reduce_sum(g, 0) for i, g in found}

    # Branches.

    def _splits(self, context: Any) -> bool:
        is_own = isinstance(context, Branch) and context is not self.template.here
        return is_own and context.cond.pred in self.batched

    def _chosen(self, branch: Branch) -> Any:
        with self.inside(branch.outer):
            pred = ops.reshape(self.value(branch.cond.pred), [-1])
            return pred if branch.side else ~pred

    def _examples_of(self, branch: Branch) -> tuple[Any, Any]:
        """Which of the examples around `branch` take it, and how many those are."""
        if branch not in self._takers:
            with self.inside(branch.outer):
                self._takers[branch] = _places(self._chosen(branch))
        return self._takers[branch]

    def _size_in(self, context: Any) -> Any:
        while isinstance(context, Branch) and context is not self.template.here:
            if self._splits(context):
                return self._examples_of(context)[1]
            context = context.outer
        return self.size

    def captured(self, x: GraphTensor) -> Any:
        """Only the examples that get there."""
        picks = self.picks if x.context is self.loop else None
        picks = self._examples_of(x.context)[0] if self._splits(x.context) else picks
        value = super().captured(x)
        if picks is None or x not in self.batched:
            return value
        with self.inside(x.context):
            return take(value, picks, x)

    def is_taken(self, branch: Branch) -> bool:
        """Both sides of a split run, even for no examples."""
        return self._splits(branch) or super().is_taken(branch)

    def context_for(self, context: Any) -> Any:
        """A split needs no cond."""
        return (
            self.context_for(context.outer)
            if self._splits(context)
            else super().context_for(context)
        )

    def merge(self, op: Operation, *sides: GraphTensor) -> Any:
        """Put the examples of a split back in their order."""
        if not self._splits(sides[1].context):
            return super().merge(op, *sides)
        if not sides[0].shape.is_compatible_with(sides[1].shape):
            cause = ValueError(
                f"its branches give the shapes {sides[1].shape} and {sides[0].shape}, so the shape"
                " would differ by example.\nPad them to one shape."
            )
            raise ValueError(_in_the_map(cause, op))
        others, own = (self.result(x, None) for x in sides)
        return interleave(self._chosen(sides[1].context), others, own, op.outputs[0])

    # Loops.

    def on_trip(self, loop: Loop, values: Any, trip: Any) -> Any:
        """It has all the examples that get to the loop, until it is told otherwise."""
        inner = super().on_trip(loop, values, trip)
        inner.size, inner.picks, inner._takers = self._size_in(loop.outer), None, {}
        return inner

    def run_loop(self, loop: Loop, starts: list[Any], shapes: list[TensorShape]) -> list[Any]:
        """If the examples make different numbers of trips, one more variable says who is going."""
        if loop.pred not in self.batched:
            return super().run_loop(loop, starts, shapes)
        merged = [op.outputs[0] for op in self.merges(loop)]

        def for_some(values: list[Any], picks: Any, size: Any) -> Any:
            inner = self.on_trip(loop, values, None)
            inner.picks, inner.size = picks, size
            return inner

        def body(going: Any, values: list[Any]) -> Any:
            (picks, size), (others, _) = _places(going), _places(~going)
            some = for_some(
                [take(x, picks, like) for x, like in zip(values, merged)], picks, size
            ).step()
            again = ops.reshape(for_some(some, picks, size).test(), [-1])
            rows = zip(values, some, merged)
            values = [interleave(going, take(x, others, like), new, like) for x, new, like in rows]
            going = interleave(going, take(going, others, going), again, going)
            return going, fitted(values, shapes)

        going = ops.reshape(self.on_trip(loop, starts, None).test(), [-1])
        state, invariants = (going, fitted(starts, shapes)), (TensorShape([None]), shapes)
        return while_loop(lambda going, _: ops.reduce_any(going), body, state, invariants)[1]


def _differs(op: Node) -> bool:
    """Whether each example has an `op` of its own, even if they share its inputs."""
    return op.op_def.is_random or op.op_def.has_effects or op.rules is not op.op_def.rules


def _refuse_assignment(op: Node) -> None:
    changes = op.op_def.has_effects and any(x.dtype.is_handle for x in op.inputs)
    if changes and op.op_def.batch_rule is None:
        cause = ValueError(
            "all examples would change the variable at once.\n"
            "Return the values, and assign their sum or mean after the map; or use tf.map_fn."
        )
        raise ValueError(_in_the_map(cause, op))


def _places(chosen: Any) -> tuple[Any, Any]:
    picks = ops.where(chosen)[:, 0]
    return picks, ops.shape_of(picks)[0]


def _in_the_map(cause: Exception, op: Node) -> str:
    return messages.explain(cause, f"{op.type} in tf.vectorized_map", (), op.origin)
