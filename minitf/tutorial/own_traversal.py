"""The exercise in which the student writes the traversal, compared with the real one."""

from __future__ import annotations

import itertools
from collections.abc import Callable

from minitf import ops
from minitf.autodiff.reverse import gradients
from minitf.core import Graph, Operation, Tensor
from minitf.runtime.session import Session
from minitf.tutorial.checking import Wrong, close, exercise, given


def chain_rule(op: Operation, g: Tensor) -> list[Tensor]:
    """From the gradient of the output of `op` to a gradient for each of its inputs."""
    if op.rules.joint is not None:  # One rule for all inputs, as AddN has.
        return list(op.rules.joint(op, g))
    return [
        # An input that only lends its shape, as to `ones_like`, has no rule and no effect.
        op.rules.by_input[i](op, g) if op.rules.reaches(i) else ops.zeros_like(x)
        for i, x in enumerate(op.inputs)
    ]


def _diamond(x: Tensor) -> Tensor:
    a = ops.sin(x, "a")
    return ops.add(ops.exp(ops.tanh(a, "b"), "c"), a, "y")


def _unused_consumer(x: Tensor) -> Tensor:
    a = ops.sin(x, "a")
    ops.exp(a, "unused")
    return ops.tanh(a, "y")


def _long_chain(x: Tensor) -> Tensor:
    for _ in range(5000):
        x = -x
    return x


_CASES: dict[str, Callable[[Tensor], Tensor]] = {
    "y = tanh(sin(x))": lambda x: ops.tanh(ops.sin(x, "a"), "y"),
    "y = x * x": lambda x: ops.multiply(x, x, "y"),
    "a = sin(x); b = tanh(a); c = exp(b); y = c + a": _diamond,
    "a = sin(x); unused = exp(a); y = tanh(a)": _unused_consumer,
    "a chain of 5,000 ops": _long_chain,
}


@exercise
def traversal(answer: Callable[..., Tensor]) -> None:
    """`answer(y, x, rule)` returns dy/dx, and calls `rule(op, g)` once for each op."""
    for text, build in _CASES.items():
        with Graph().as_default(), Session() as session:
            x = ops.constant(0.7, name="x")
            _compare(answer, build(x), x, session, f"For {text}:")


def _compare(
    answer: Callable[..., Tensor], y: Tensor, x: Tensor, session: Session, case: str
) -> None:
    real: list[Operation] = []
    yours: list[Operation] = []
    (want,) = gradients(y, x, observer=lambda event, op, *_: event == "rule" and real.append(op))  # type: ignore[func-returns-value]
    consumers: dict[Operation, list[Operation]] = {op: [] for op in real}
    for op in real:
        for tensor in op.inputs:
            consumers.setdefault(tensor.op, []).append(op)
    done: set[Operation] = set()

    def wrong(hint: str) -> Wrong:
        rows = itertools.zip_longest(
            [op.name for op in yours[:8]], [op.name for op in real[:8]], fillvalue=""
        )
        table = "".join(f"\n  {i:<6}{mine:<8}{its}" for i, (mine, its) in enumerate(rows, 1))
        return Wrong(f"{case} {hint}\n  step  yours   built-in{table}")

    def rule(op: Operation, g: Tensor) -> list[Tensor]:
        if not op.inputs:
            return []
        yours.append(op)
        if op in done:
            raise wrong(f"{op.name} is visited twice. Wait until all of its gradients are there.")
        if late := [other.name for other in consumers.get(op, ()) if other not in done]:
            raise wrong(
                f"{op.name} is visited before its consumer {late[0]}. Queue an op only when its"
                " count is 0."
            )
        done.add(op)
        return chain_rule(op, g)

    try:
        got = answer(y, x, rule)
    except RecursionError:
        raise Wrong(
            f"{case} Python runs out of stack. Use a list or a queue, not recursion."
        ) from None
    if 0 < len(yours) < len(real):
        raise wrong("it stops early. Does an op wait for a consumer that y does not depend on?")
    mine, its = session.run([given(got), want])
    if not close(mine, its):
        raise wrong(
            f"your gradient is {mine:.4g}, and it should be {its:.4g}. When two gradients reach one"
            " tensor, they add up."
        )
