"""Checkers for the lessons on a GPT and on several machines."""

from collections.abc import Callable
from typing import Any

import numpy as np

from minitf.tutorial.checking import Wrong, exercise, fresh, fresh_sizes, given
from minitf.tutorial.exercises.comparing import expect, in_numpy


@exercise
def nucleus(answer: Callable[..., Any]) -> None:
    """`answer(chances, p)` keeps the fewest likeliest characters whose chances reach `p`."""
    for size in fresh_sizes(2, 100, 8):
        ranked = np.sort(fresh(0.3, 1, size) ** 4)[::-1]
        ranked /= ranked.sum()
        order, ranks = fresh(0, 1, size).argsort(), np.arange(size)
        for kept in (*fresh_sizes(1, size, 1), 1, size):
            # Well inside the last kept character's share, so that no rounding can decide.
            p = float(ranked[:kept].sum() - fresh(0.2, 0.8) * ranked[kept - 1])
            cut, fewer = ranked * (ranks < kept), ranked * (ranks < max(1, kept - 1))
            mistakes = {
                "What is kept must add up to 1 again.": cut[order],
                "Each character must stay in its own place.": cut / cut.sum(),
                "Those that you keep fall short of p.": (fewer / fewer.sum())[order],
            }
            got, case = in_numpy(answer, ranked[order], p), f"For {size} characters and p = {p:.3f}"
            hint = "Take characters from the likeliest down, until their chances have reached p."
            expect(f"{case}, the result", got, (cut / cut.sum())[order], hint, mistakes)
    # Sums of these fractions are exact, but ten tenths fall just short of 1.
    _try_nucleus(answer, [1 / 16, 1 / 2, 3 / 16, 1 / 4], 0.75, 2, "A sum of exactly p is enough.")
    _try_nucleus(answer, [1 / 8] * 4 + [1 / 2], 0.7, 3, "Of equal chances, keep just enough.")
    _try_nucleus(answer, [0.1] * 10, 1.0, 10, "With rounding, the sum may never reach p.")


def _try_nucleus(answer: Any, chances: list[float], p: float, kept: int, hint: str) -> None:
    """Which of several equal chances stay is up to the answer."""
    got, what = np.asarray(in_numpy(answer, np.array(chances), p)), f"For {chances} and p = {p}"
    best = np.sort(chances) * (np.arange(len(chances)) >= len(chances) - kept)
    expect(f"{what}, the result", np.sort(got), best / best.sum(), hint)
    want = (got > 0) * np.array(chances) / best.sum()
    expect(f"{what}, the result", got, want, "Each character must stay in its own place.")


@exercise
def whole_batch(answer: Callable[..., Any]) -> None:
    """`answer(means, rows)` joins the machines' mean gradients into that of all their rows."""
    for idle in (0, 1, 2):
        shape = fresh_sizes(2, 6, 1 + idle % 2)
        rows = [*fresh_sizes(1, 40, *fresh_sizes(2, 6, 1)), *[0] * idle]
        rows = [rows[i] for i in fresh(0, 1, len(rows)).argsort()]
        each = [fresh(-9, 9, count, *shape) for count in rows]
        means = [part.mean(0) if len(part) else np.full(shape, np.nan) for part in each]
        got = in_numpy(answer, means, rows)
        if idle and np.isnan(got).any():
            raise Wrong(f"For rows = {rows} the result is NaN. Even 0 times NaN is NaN.")
        mistakes = {
            "Should a machine with few rows count as much as one with many?": np.mean(means, 0),
            "That is the gradient of the sum over all rows.": np.concatenate(each).sum(0),
        }
        hint = "What did each machine's rows add up to?"
        expect(f"For rows = {rows}, the result", got, np.concatenate(each).mean(0), hint, mistakes)


@exercise
def ring(answer: Callable[..., Any]) -> None:
    """`answer(machine, turn, n)` is the piece that a machine sends on, in a ring all-reduce."""
    for n in [2, 3, 4, *sorted(fresh_sizes(5, 15, 2)), 16]:
        # How often the piece [machine, piece] holds each machine's gradient.
        held = np.repeat(np.eye(n, dtype=int)[:, None], n, axis=1)
        for turn in range(2 * (n - 1)):
            before = held.copy()
            for machine in range(n):
                piece, right = given(answer(machine, turn, n)), (machine + 1) % n
                if piece not in range(n):
                    raise Wrong(f"With n = {n} the pieces are 0 to {n - 1}, and not {piece}.")
                own = before[right, int(piece)] * (turn < n - 1)
                held[right, int(piece)] = own + before[machine, int(piece)]
            if turn == n - 2 and not (is_summed := (held == 1).all(2).any(0)).all():
                raise Wrong(
                    f"With n = {n}, when the adding ends no machine has the sum of piece"
                    f" {is_summed.argmin()}. Follow one piece: who has its sum so far, each turn?"
                )
        if (held != 1).any():
            machine, piece = np.argwhere((held != 1).any(2))[0]
            raise Wrong(
                f"With n = {n} the sums get made, but machine {machine} ends without that of piece"
                f" {piece}. Which piece does each machine have complete, when the adding ends?"
            )
