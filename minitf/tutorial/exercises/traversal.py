"""The exercise in which the student writes the traversal, compared with the real one."""

from __future__ import annotations

import contextlib
import itertools
import sys
from collections.abc import Callable, Iterator
from typing import Any

from minitf import ops
from minitf.autodiff.reverse import gradients
from minitf.core import Graph, Operation, Tensor, observing
from minitf.runtime.session import Session
from minitf.tracing.autograph.source import is_library
from minitf.tutorial.checking import Wrong, close, exercise, fresh, fresh_sizes, given


def chain_rule(op: Operation, g: Any) -> list[Tensor]:
    """From the gradient of the output of `op` to a gradient for each of its inputs."""
    first, *others = op.outputs
    if others and not isinstance(g, list):  # Cross-entropy, say, has a second one for its own rule.
        if any(y.dtype == first.dtype and y.ndim == first.ndim for y in others):
            raise ValueError(f"'{op.name}' has several outputs. Give a list, with a g for each.")
        g = [g, *map(ops.zeros_like, others)]
    rules, wanted = op.rules, range(len(op.inputs))
    if rules.joint is not None:  # One rule for all inputs, as AddN has.
        found = rules.joint(op, g)
    else:
        found = [rules.by_input[i](op, g) if rules.reaches(i) else None for i in wanted]
    # An input that only lends its shape, as to `ones_like`, has no rule and no effect.
    return [ops.zeros_like(x) if part is None else part for x, part in zip(op.inputs, found)]


def _diamond(x: Tensor) -> Tensor:
    a = ops.sin(x, "a")
    return ops.add(ops.exp(ops.tanh(a, "b"), "c"), a, "y")


def _unused_consumer(x: Tensor) -> Tensor:
    a = ops.sin(x, "a")
    ops.exp(a, "unused")
    return ops.tanh(a, "y")


def _ladder(x: Tensor) -> Tensor:
    for _ in range(30):
        x = ops.sin(x) * ops.cos(x) + x
    return x


def _cross_entropy(x: Tensor) -> Tensor:
    logits = x * ops.constant(fresh(-2, 2, 2, 3), "float32")
    return ops.reduce_sum(ops.sparse_softmax_cross_entropy_with_logits([0, 2], logits))


def _tangle(x: Tensor) -> Tensor:
    made = [x, ops.cos(x)]
    for _ in range(20):
        a, b = (made[-i] for i in fresh_sizes(1, min(len(made), 6), 2))
        made.append(ops.sin(a * b) + a)
    return made[-1]


def _long_chain(x: Tensor) -> Tensor:
    for _ in range(5000):
        x = -x
    return x


_CASES: dict[str, Callable[[Tensor], Tensor]] = {
    "y = tanh(sin(x))": lambda x: ops.tanh(ops.sin(x, "a"), "y"),
    "y = x * x": lambda x: ops.multiply(x, x, "y"),
    "a = sin(x); b = tanh(a); c = exp(b); y = c + a": _diamond,
    "a = sin(x); unused = exp(a); y = tanh(a)": _unused_consumer,
    "a cross-entropy, which has two outputs": _cross_entropy,
    "60 ops joined at random": _tangle,
    "30 times x = sin(x) * cos(x) + x": _ladder,
    "a chain of 5,000 ops": _long_chain,
}


@exercise
def traversal(answer: Callable[..., Tensor]) -> None:
    """`answer(y, x, rule)` returns dy/dx, and calls `rule(op, g)` once for each op."""
    for text, build in _CASES.items():
        with Graph().as_default(), Session() as session:
            x = ops.constant(float(fresh(0.3, 0.9)), name="x")
            _compare(answer, build(x), x, session, f"For {text}:")


@contextlib.contextmanager
def _in_few_steps(op_count: int, case: str) -> Iterator[None]:
    """Stop a walk along every path, which would not end in a lifetime, by counting its lines."""
    lines, most = itertools.count(), 1000 + 100 * op_count * min(op_count, 200)

    def count(frame: Any, event: str, detail: Any) -> Any:
        if next(lines) > most:
            raise Wrong(f"{case} it takes too many steps. Go into each op once, not once per path.")
        return count

    before = sys.gettrace()
    sys.settrace(lambda frame, *_: None if is_library(frame.f_code.co_filename) else count)
    try:
        yield
    finally:
        sys.settrace(before)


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

    def refuse_help(event: str, *details: Any) -> None:
        if event in ("gradients", "backward"):
            raise Wrong("The built-in traversal did the work. Write your own, with `rule`.")

    try:
        with observing(refuse_help), _in_few_steps(len(real), case):
            got = answer(y, x, rule)
    except RecursionError:
        raise Wrong(
            f"{case} Python runs out of stack. Use a list or a queue, not recursion."
        ) from None
    if not yours and given(got) is not None:
        raise Wrong(f"{case} `rule` is never called. The checker follows your steps through it.")
    if len(yours) < len(real):
        raise wrong("it stops early. Does an op wait for a consumer that y does not depend on?")
    mine, its = session.run([given(got), want])
    if not close(mine, its):
        raise wrong(
            f"your gradient is {mine:.4g}, and it should be {its:.4g}. When two gradients reach one"
            " tensor, they add up."
        )
