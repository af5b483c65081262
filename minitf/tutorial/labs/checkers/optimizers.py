"""Lab 6: momentum, Adam, clipping, batches and the training loop."""

from __future__ import annotations

import functools
from types import SimpleNamespace
from typing import Any

import numpy as np

from minitf import ops
from minitf.core import convert_to_tensor
from minitf.tutorial.checking import Wrong, close, exercise, fresh, fresh_sizes, given
from minitf.tutorial.labs.checkers.trying import own, same


def _shapes() -> list[tuple[int, ...]]:
    a, b = fresh_sizes(2, 5, 2)
    return [(a, b), (b,), (b,), ()]


def _arrays(what: str, got: Any, want: list[Any], hint: str) -> None:
    if not isinstance(got, (list, tuple)) or len(got) != len(want):
        raise Wrong(f"{what} must be a list of {len(want)} arrays.")
    for mine, its in zip(got, want):
        same(what, mine, its, hint)


def _on_copies(function: Any, grads: list[Any]) -> Any:
    copies = list(map(np.copy, grads))
    with np.errstate(all="ignore"):
        result = own(function, copies)
    if not all(map(np.array_equal, copies, grads)):
        raise Wrong("It changes the gradients that it was given.")
    return result


def _follow(optimizer: Any, step_of: Any, hints: list[str], scale: float = 1) -> None:
    """`step_of` gives the right step from all of a value's gradients so far, the latest first.

    There is a hint for the first step, and one for the rest.
    """
    values, past = [np.array(fresh(-1, 1, *shape)) for shape in _shapes()], list[Any]()
    for step in range(1, 7):
        grads = [
            np.array(scale * fresh(0.5, 3, *x.shape) * np.sign(fresh(-1, 1, *x.shape)))
            for x in values
        ]
        grads[0][0] = 0  # As for a pixel that is never inked.
        past.insert(0, grads)
        copies = list(map(np.copy, values))
        got = _on_copies(functools.partial(optimizer.step, copies[:]), grads)
        if not all(map(np.array_equal, copies, values)):
            raise Wrong("It changes the values that it was given. Return new arrays.")
        if not isinstance(got, (list, tuple)) or len(got) != len(values):
            raise Wrong(f"`step` must return a list of {len(values)} arrays.")
        for mine, x, its in zip(given(got), values, zip(*past)):
            if np.shape(mine) != x.shape:
                raise Wrong(f"A value of shape {x.shape} comes back with shape {np.shape(mine)}.")
            same(f"In step {step}, a value's move", mine - x, step_of(its), hints[step > 1])
        values = list(map(np.array, got))


def _faded(past: Any, beta: float) -> Any:
    """The sum in which what is k steps old has the weight beta ** k."""
    return sum(beta**age * g for age, g in enumerate(past))


@exercise
def lab6_momentum(answer: Any) -> None:
    """`answer(rate, beta)` has `step(values, grads)`, which gives the new values."""
    rate = float(fresh(0.05, 0.5))

    def step_of(beta: float) -> Any:
        return lambda past: -rate * _faded(past, beta)

    hints = [
        "The velocity starts at 0, so the first step is plain descent.",
        "Each value has a velocity of its own, which lasts from step to step.",
    ]
    for beta in fresh(0.5, 0.95, 2).tolist():
        _follow(own(answer, rate, beta), step_of(beta), hints)
    _follow(own(answer, rate), step_of(0.9), ["Unless it is given, beta is 0.9."] * 2)


@exercise
def lab6_adam(answer: Any) -> None:
    """`answer(rate, beta1, beta2)` has `step(values, grads)`, which gives the new values."""
    rate = float(fresh(0.05, 0.5))

    def step_of(beta1: float, beta2: float) -> Any:
        def mean(past: Any, beta: float) -> Any:
            return _faded(past, beta) / _faded([1] * len(past), beta)

        return lambda past: -rate * mean(past, beta1) / (mean(np.square(past), beta2) ** 0.5 + 1e-8)

    usual = [
        "With both averages corrected, a first step has the length `rate`, or 0 if g is 0.",
        "Keep the averages uncorrected, and count t once for each step, not for each value.",
    ]
    tiny = ["The gradients are tiny here. Add 1e-8 to the root of the corrected average."] * 2
    for scale, hints in [(1, usual), (100, usual), (1e-8, tiny)]:
        betas = float(fresh(0.5, 0.95)), float(fresh(0.9, 0.999))
        _follow(own(answer, rate, *betas), step_of(*betas), hints, scale)
    defaults = ["Unless they are given, the betas are 0.9 and 0.999."] * 2
    _follow(own(answer, rate), step_of(0.9, 0.999), defaults)


@exercise
def lab6_clip(answer: Any) -> None:
    """`answer(grads, most)` shortens all gradients together, to a length of at most `most`."""
    compare = "Compare the whole length with `most`, and not its square."
    for length, limit, hint in [
        (60, 2, "There is one length for all the arrays together, and so one factor."),
        (0.02, 2, "Gradients that are short enough stay as they are."),
        (0, 2, "A length of 0 must not be divided by."),
        (7, 9, compare),
        (0.4, 0.3, compare),
    ]:
        grads, most = [fresh(-1, 1, *s) for s in _shapes()], limit * float(fresh(0.9, 1.1))
        factor = length / np.linalg.norm(np.concatenate(grads, axis=None))
        grads = [np.array(factor * g) for g in grads]
        want, _ = ops.clip_by_global_norm(list(map(convert_to_tensor, grads)), most)
        got = _on_copies(lambda copies, most=most: answer(copies, most), grads)
        _arrays("A gradient", got, want, hint)


def _try_epoch(batches: list[Any], count: int, size: int) -> list[int]:
    case, order = f"For {count} examples in batches of {size},", [i for b in batches for i in b]
    if sorted(order) != list(range(count)):
        raise Wrong(f"{case} an epoch must have each example once. The last batch may be short.")
    if any(len(batch) != size for batch in batches[:-1]) or not 0 < len(batches[-1]) <= size:
        raise Wrong(f"{case} the batches have the sizes {list(map(len, batches))}.")
    if {frozenset(batch) for batch in batches} == {
        frozenset(range(count)[i : i + size]) for i in range(0, count, size)
    }:
        raise Wrong(f"{case} neighbours stay together. Shuffle the examples, and then cut.")
    return order


@exercise
def lab6_batches(answer: Any) -> None:
    """`answer(count, size, rng)` gives one epoch, as arrays of indices."""

    def epoch(count: int, size: int, rng: Any) -> list[int]:
        batches = own(answer, count, size, rng)
        return _try_epoch(own(list, batches), count, size)

    size, many = fresh_sizes(7, 12, 2)
    for count in (size * many, size * many + 3):
        (seed,) = fresh_sizes(0, 9999, 1)
        rng = np.random.default_rng(seed)
        first = epoch(count, size, rng)
        if epoch(count, size, rng) == first:
            raise Wrong("Two epochs have the same order. Draw it from `rng`.")
        if epoch(count, size, np.random.default_rng(seed)) != first:
            raise Wrong("The same seed gives another order. Draw it from `rng` alone.")


@exercise
def lab6_fit(answer: Any) -> None:
    """`answer(slopes, values, optimizer, x, y, epochs, size, rng)` gives values and losses."""
    (size, many), (epochs,) = fresh_sizes(7, 12, 2), fresh_sizes(2, 4, 1)
    one, other = fresh_sizes(0, 9999, 2)
    first, again, second = (_try_fit(answer, size, many, epochs, s) for s in (one, one, other))
    if first != again or first == second:
        raise Wrong("The order of the examples must be drawn from `rng`, and from that alone.")


def _try_fit(answer: Any, size: int, many: int, epochs: int, seed: int) -> list[int]:
    """Try one run, and give the order in which it saw the examples."""
    count, start, seen = size * many + 3, fresh(-1, 1, 2), list[Any]()
    x, y = np.arange(count)[:, None] * np.ones(2), np.arange(count)
    losses, push = fresh(0, 9, count), fresh(1, 2, 2)

    def slopes(values: Any, x_batch: Any, y_batch: Any) -> tuple[float, list[Any]]:
        if not np.array_equal(x_batch[:, 0], y_batch):
            raise Wrong("Examples and labels have come apart. Index both with the same batch.")
        if not close(values[0], start - len(seen) * push):
            raise Wrong("Each batch must see the values that the step before it returned.")
        seen.append(y_batch)
        return losses[y_batch].mean(), [push]

    optimizer = SimpleNamespace(step=lambda values, grads: [values[0] - grads[0]])
    arguments = slopes, [start.copy()], optimizer, x, y, epochs, size, np.random.default_rng(seed)
    values, history = given(own(answer, *arguments))
    if len(seen) != epochs * (many + 1):
        raise Wrong(f"{epochs} epochs of {many + 1} batches took {len(seen)} calls of `slopes`.")
    parts = [seen[i : i + many + 1] for i in range(0, len(seen), many + 1)]
    if len({tuple(_try_epoch(part, count, size)) for part in parts}) < epochs:
        raise Wrong("Two epochs have the same order. Make new batches for each.")
    _arrays("The last value", values, [start - len(seen) * push], "Return those of the last step.")
    hint = "Give each epoch's mean over its examples. A short batch weighs less."
    same("The list of losses", history, np.full(epochs, losses.mean()), hint)
    return np.concatenate(seen).tolist()
