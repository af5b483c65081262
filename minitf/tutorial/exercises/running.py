"""Checkers for the lessons on tracing, saving and plans."""

from __future__ import annotations

import tempfile
from collections.abc import Callable
from typing import Any

import numpy as np

from minitf import ops, train
from minitf.core import Graph
from minitf.runtime.plan.compiler import Plan
from minitf.runtime.plan.resources import Resources
from minitf.tracing.function import function
from minitf.tutorial.checking import Wrong, close, exercise, fresh, fresh_sizes, given


@exercise
def trace_counts(answer: list[int]) -> None:
    """How many traces there have been after each of five calls."""
    calls = {
        "tf.constant(1.0)": (ops.constant(1.0), "The first call always traces."),
        "tf.constant(2.0)": (
            ops.constant(2.0),
            "A tensor becomes a placeholder. Does its value matter?",
        ),
        "tf.constant([1.0, 2.0])": (
            ops.constant([1.0, 2.0]),
            "What does a placeholder fix, besides its dtype?",
        ),
        "1.0": (1.0, "A Python number is frozen into the graph."),
        "2.0": (2.0, "A Python number is frozen into the graph."),
    }
    if len(answer) != len(calls):
        raise Wrong(f"Give {len(calls)} numbers: the total so far, after each call.")
    double = function(lambda x: x * 2)
    for guess, (text, (argument, hint)) in zip(answer, calls.items()):
        double(argument)
        if guess != double.experimental_get_tracing_count():
            raise Wrong(f"The count after double({text}) is not {guess}. {hint}")


@exercise
def same_in_both_modes(answer: Callable[..., Any]) -> None:
    """`answer(w)` returns a step whose n-th call does `w -= 1 / n`."""
    for mode, wrap in [("Eagerly", lambda step: step), ("As a tf.function", function)] * 2:
        w, got = ops.Variable(float(fresh(5, 9))), []
        want = float(w) - np.cumsum(1 / np.arange(1, *fresh_sizes(6, 12, 1)))
        step = wrap(given(answer(w)))
        for _ in want:
            step()
            got.append(round(float(w), 4))
        if not close(got, want, 1e-3):
            hint = " Python runs only while tracing. Where else can a count live?"
            hint = hint if wrap is function else ""
            raise Wrong(f"{mode}, w goes through {got} instead of {want.round(4).tolist()}.{hint}")


@exercise
def resume(answer: Callable[..., Any]) -> None:
    """`answer(w, optimizer)` returns a checkpoint from which training goes on exactly."""
    start, rate = float(fresh(1, 9)), float(fresh(0.05, 0.15))

    def run(steps: int, load: str | None, folder: str) -> tuple[float, str]:
        w, optimizer = ops.Variable(start), train.MomentumOptimizer(rate, 0.9)
        checkpoint = given(answer(w, optimizer))
        checkpoint.restore(load).expect_partial()  # With no steps, no velocity is made.
        for _ in range(steps):
            optimizer.minimize(lambda: w * w)
        return float(w), checkpoint.save(f"{folder}/{steps}")

    with tempfile.TemporaryDirectory() as folder:
        whole, (halfway, saved) = run(5, None, folder)[0], run(2, None, folder)
        run(1, None, folder)  # An answer that holds on to its objects no longer has the right ones.
        if (restored := run(0, saved, folder)[0]) != halfway:
            raise Wrong(
                f"w was saved at {halfway:.4f}, and is {restored:.4f} after a restore. The"
                " checkpoint must hold w itself."
            )
        resumed = run(3, saved, folder)[0]
    if resumed != whole:
        raise Wrong(
            f"Five steps end at w = {whole:.4f}, but two and then three end at {resumed:.4f}. What"
            " else has a memory?"
        )


@exercise
def one_multiplication(answer: Callable[..., Any]) -> None:
    """`answer(x, a, b)` is x * a / b * sqrt(a), in one instruction once constants are folded."""
    fed: Any = ops.constant(fresh(1, 9, 2) * [1, -1], "float32")
    for a, b in (fresh(2, 9, 2), fresh(0.1, 0.9, 2) * [1, -1]):
        _try_scaling(answer, fed, float(a), float(b))


def _try_scaling(answer: Callable[..., Any], fed: Any, a: float, b: float) -> None:
    with Graph().as_default():
        x: Any = ops.placeholder("float32", [2])
        y = given(answer(x, ops.constant(a), ops.constant(b)))
    plan = Plan([x], [y], [], Resources(), passes=["fold_constants"])
    if not close(plan.run([fed])[0], fed * a / b * a**0.5):
        raise Wrong("That is another function: it must still equal x * a / b * sqrt(a).")
    if any(step.op and step.op.op_def.defined_by == "user" for step in plan.steps):
        raise Wrong("An op of your own only hides the arithmetic. Use minitf's operators.")
    if len(plan.steps) > 1:
        left = ", ".join(step.type for step in plan.steps)
        raise Wrong(
            f"The plan still has {left}. An op folds only if *all* its inputs are constant, and"
            " Python groups from the left."
        )
