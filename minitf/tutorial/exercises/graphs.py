"""Checkers for the lessons on graphs and on the order of the traversal."""

from typing import Any

from minitf import ops, viz
from minitf.core import Graph
from minitf.runtime.plan.compiler import Plan
from minitf.runtime.plan.resources import Resources
from minitf.tutorial.checking import Wrong, close, exercise


@exercise
def needed_ops(answer: dict[str, Any]) -> None:
    """For each fetch, the ops that a session runs."""
    with Graph().as_default():
        x: Any = ops.placeholder("float32", [], "x")
        a = ops.multiply(x, x, "a")
        b, c, d = ops.multiply(a, 0.1, "b"), ops.add(a, x, "c"), ops.tanh(x, "d")
        fetches: dict[str, Any] = {"b": b, "d": d, "e": ops.multiply(c, d, "e")}
    for name, fetch in fetches.items():
        steps = Plan([x], [fetch], [], Resources(), passes=[]).steps
        run, listed = {step.op.name for step in steps if step.op}, set(answer.get(name, ())) - {"x"}
        if extra := sorted(listed - run):
            raise Wrong(
                f"Fetching {name} does not run {extra[0]}. Is there a path of arrows from it to"
                f" {name}?"
            )
        if run - listed:
            raise Wrong(
                f"Fetching {name} runs more than that. Start with {name}, and follow its inputs"
                " back to x."
            )


@exercise
def neuron(answer: tuple[float, float]) -> None:
    """∂w and ∂b of tanh(w * 2 + b) at w = 0.5, b = -1."""
    steps: Any = viz.trace(lambda w, b: ops.tanh(w * 2 + b), 0.5, -1)
    want = steps.gradients
    w, b = answer
    if not close(b, want["b"], 1e-2):
        raise Wrong("∂b is off. What goes into tanh here, and how steep is tanh at that point?")
    if close(w, b):
        raise Wrong("∂b is right, but w passes one more op. What does Mul multiply a gradient by?")
    if not close(w, want["w"], 1e-2):
        raise Wrong("∂b is right, and ∂w is not. Mul's rule uses its *other* input.")


def _two_squares(x: Any) -> Any:
    a = x * x
    b = a + x
    c = a * a
    y = b * c
    return y


_CONSUMERS = {"y": [], "b": ["y"], "c": ["y"], "a": ["b", "c"], "x": ["a", "b"]}


@exercise
def pending_counts(answer: dict[str, int]) -> None:
    """The counts before the first pop."""
    counts = viz.trace(_two_squares, 2)[0].pending
    for name, consumers in _CONSUMERS.items():
        if answer.get(name) == len(consumers) != counts[name]:
            raise Wrong(
                f"{name} does have {len(consumers)} consumers, but one gradient comes back along"
                " each *edge*."
            )
        if answer.get(name) != counts[name]:
            raise Wrong(
                f"The count of {name} is off. How often does {name} stand to the right of an `=`?"
            )


@exercise
def pop_order(answer: list[str]) -> None:
    """Any order in which each op comes after its consumers."""
    if sorted(answer) != sorted(_CONSUMERS):
        raise Wrong("List each of x, a, b, c and y once.")
    for place, name in enumerate(answer):
        if late := [other for other in _CONSUMERS[name] if other not in answer[:place]]:
            raise Wrong(f"{name} is popped too early: {late[0]} has not sent its gradient yet.")
