"""Run the real traversal, and keep what its observer reports.

Nothing here works a gradient out. On a graph the traversal builds its backward ops, in a copy of
the user's graph; on a tape it computes at once. Either way, this file only listens.
"""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import Any

from minitf.autodiff import tape
from minitf.autodiff.reverse import gradients
from minitf.core import Node, off_the_record, uncaptured
from minitf.viz.record.program import Program
from minitf.viz.record.run import run
from minitf_c.dispatch import thread_state
from minitf_c.tape import Tape


@dataclass(eq=False)
class Visit:
    """One pop of the queue, or one deed of a loop-state `hook`; the first is the seeding."""

    op: Any = None
    hook: str = ""
    details: tuple[Any, ...] = ()
    grads: list[Any] = field(default_factory=list)  # One for each output.
    partials: list[Any] = field(default_factory=list)  # One for each input.
    sums: list[tuple[Any, list[Any], Any]] = field(default_factory=list)
    zeros: list[Any] = field(default_factory=list)
    sent: list[tuple[Any, Any]] = field(default_factory=list)  # (tensor, its partial gradient)
    counts: list[tuple[Node, int]] = field(default_factory=list)
    queued: list[Node] = field(default_factory=list)
    held: list[Node] = field(default_factory=list)


class Backward:
    """The observer of one traversal, and its record."""

    def __init__(self) -> None:
        self.visits = [Visit()]
        self.pending: dict[Node, int] = {}  # The counts at the start.
        self._wants: Any = None
        self.totals: dict[int, Any] = {}  # id(tensor) -> its whole gradient
        self.last_visit: dict[Any, Visit] = {}  # Of each op whose rules were called.
        self.saved: dict[
            Node, dict[int, Any]
        ] = {}  # The forward tensors that each op's rules read.
        self.stacks: dict[int, tuple[Any, Any]] = {}  # For some: what is pushed, what is popped.
        self.results: list[Any] = []
        self.failed: Node | None = None  # An op on the path that has no rule.
        self.popped = self.visits[0]

    def __call__(self, event: str, *details: Any) -> None:
        """Hear one event of `minitf_c/traversal.pyx` or of the loop state."""
        visit = self.popped
        if event == "mark":
            self.pending, self._wants = dict(details[0].pending), details[0].wants
        elif event == "seed":
            if details[1] is not None and self._wants(details[0]):
                visit.sent.append(details)
        elif event == "pop":
            self.popped = Visit(details[0])
            self.visits.append(self.popped)
        elif event == "sum":
            visit.sums.append(details)
        elif event == "zeros":
            visit.zeros.append(details[0])
        elif event == "rule":
            self._hear_rule(*details)
        elif event == "count":
            visit.counts.append(details)
        elif event == "queue":
            visit.queued += details[1]
            visit.held += [] if details[1] else [details[0]]
        else:
            self.visits.append(Visit(hook=event, details=details))

    def _hear_rule(self, op: Node, grads: list[Any], partials: list[Any]) -> None:
        visit = self.popped
        visit.grads = list(grads)
        visit.partials = [
            g if self._wants(x) and op.rules.reaches(i) else None
            for i, (x, g) in enumerate(zip(op.inputs, partials))
        ]
        if op in self.last_visit:  # A loop's Switch sends nothing on its second visit.
            visit.partials = self.last_visit[op].partials
        else:
            visit.sent = [(x, g) for x, g in zip(op.inputs, visit.partials) if g is not None]
        self.last_visit[op] = visit
        self.totals.update({id(y): g for y, g in zip(op.outputs, grads) if g is not None})

    def finish(self, sources: list[Any], results: list[Any]) -> None:
        """Take note of the answer."""
        self.results = results
        self.totals.update({id(x): g for x, g in zip(sources, results) if g is not None})


def differentiate(program: Program, forgiving: bool = False) -> None:
    """Record the backward pass of `program`. If `forgiving`, an op with no rule is no error."""
    program.backward = backward = Backward()
    try:
        with off_the_record():
            results = _on_graph(program) if program.graph else _on_tape(program)
    except LookupError:
        op = backward.popped.op
        if not forgiving or op is None or op.rules.by_input or op.rules.joint:
            raise
        backward.failed, results = op, [None] * len(program.sources)
    backward.finish(program.sources, results)
    if program.graph is not None:
        run(program, [g for g in results if g is not None])


def _on_graph(program: Program) -> list[Any]:
    graph, backward = program.graph, program.backward
    assert graph is not None and backward is not None
    forward_count = graph.version
    with graph.as_default():
        results = gradients(program.targets, program.sources, observer=backward)
    saves = [visit.details for visit in backward.visits if visit.hook == "save"]
    popped = {pop.outputs[1]: tensor for tensor, _, pop in saves}
    for op in graph.operations_since(forward_count):
        if op.forward_op is None or op.op_def.reads_shape_only:
            continue
        own = {uncaptured(x): x for x in (*op.forward_op.inputs, *op.forward_op.outputs)}
        for x in map(uncaptured, op.inputs):
            if (read := own.get(popped.get(x, x))) is not None:
                backward.saved.setdefault(op.forward_op, {})[id(read)] = read
                backward.stacks.update({id(read): (popped[x], x)} if x in popped else {})
    return results


def _on_tape(program: Program) -> list[Any]:
    """A second tape, open only while an op's rules run, tells which forward tensors they read."""
    backward, state = program.backward, thread_state()
    assert backward is not None

    def hear(event: str, *details: Any) -> None:
        backward(event, *details)
        if event == "pop":
            state.tapes = (Tape(),)
            for x in (*details[0].inputs, *details[0].outputs):
                state.tapes[0].watch(x)
        elif event == "rule":
            op, (spy,), state.tapes = details[0], state.tapes, ()
            entries = [entry for entry in spy.producers.values() if entry.op_def is not None]
            read = {id(x) for e in entries if not e.op_def.reads_shape_only for x in e.inputs}
            backward.saved[op] = {id(x): x for x in (*op.inputs, *op.outputs) if id(x) in read}

    graph, state.graph = state.graph, None
    try:
        weights = [None] * len(program.targets)
        return tape.backward(program.tape, program.targets, weights, program.sources, observer=hear)
    finally:
        state.graph = graph
