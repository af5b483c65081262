"""What is kept of the observer's events: of a traversal, and of a run."""

from dataclasses import dataclass, field
from typing import Any, NamedTuple

from minitf.core import EagerTensor, GraphTensor, Node, Operation
from minitf.runtime.plan.draft import Step
from minitf.runtime.plan.resources import Resources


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


class Report(NamedTuple):
    """One instruction, as the executor passed it. A dead output is None."""

    step: Step
    ran: bool
    outputs: list[Any]
    nanoseconds: int


@dataclass
class Setup:
    """What a run starts from. Without a session's `resources`, variables are initialised."""

    feeds: dict[GraphTensor, EagerTensor] = field(default_factory=dict)
    resources: Resources | None = None
    initializers: dict[Operation, Operation] = field(default_factory=dict)  # By variable.
    insist: bool = False  # The user gave a feed, so a missing one is a mistake.
