"""Check an answer. A wrong one gets the smallest case that fails and a hint, never the solution.

An exercise is a function that tries an answer, and raises `Wrong` to say what is amiss:

>>> @exercise
... def cube_slope(answer):
...     x = fresh(-9, 9, 3)
...     if not close(answer(x), 3 * x**2):
...         raise Wrong("The exponent comes down as a factor.")
>>> check("cube_slope", lambda x: x**2)
✗ The exponent comes down as a factor.
>>> del EXERCISES["cube_slope"]
"""

import difflib
import os
import traceback
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np

from minitf.core import eagerly, nest
from minitf.tracing.autograph.source import is_library

Checker = Callable[[Any], None]

EXERCISES: dict[str, Checker] = {}


class Wrong(Exception):
    """Raised by a checker, with what to tell the student."""


@dataclass(frozen=True, repr=False)
class Verdict:
    """The outcome of `check`. It is true if the answer is right, and shows itself in a notebook."""

    right: bool
    text: str

    def __bool__(self) -> bool:
        return self.right

    def __repr__(self) -> str:
        return f"{'✓' if self.right else '✗'} {self.text}"


class _Marked(Verdict):
    def _ipython_display_(self) -> None:
        print(self)  # nbgrader would try to read a cell's result as a number of points.


def exercise(checker: Checker) -> Checker:
    """Register a checker under its own name. It gets the answer, and raises `Wrong` or returns."""
    EXERCISES[checker.__name__] = checker
    return checker


def check(name: str, answer: Any) -> Verdict:
    """Try `answer` for the exercise called `name`.

    While nbgrader marks or validates, a wrong answer raises `Wrong`, which costs the cell's points.
    """
    if name not in EXERCISES:
        nearest = difflib.get_close_matches(name, EXERCISES, 1, 0)[0]
        raise KeyError(f"There is no exercise {name!r}. Did you mean {nearest!r}?")
    verdict = _verdict(EXERCISES[name], answer)
    if os.environ.get("NBGRADER_EXECUTION") not in ("autograde", "validate"):
        return verdict
    if not verdict:
        raise Wrong(verdict.text)
    return _Marked(True, verdict.text)


def _verdict(checker: Checker, answer: Any) -> Verdict:
    try:
        with eagerly():
            checker(given(answer))
    except Wrong as wrong:
        return Verdict(False, str(wrong))
    except Exception as error:
        frames = [
            frame
            for frame in traceback.extract_tb(error.__traceback__)
            if not is_library(frame.filename) and not frame.filename.endswith((".pyx", ".pxd"))
        ]
        where = f"\n  in {frames[-1].name}: {frames[-1].line}" if frames else ""
        return Verdict(False, f"Trying your answer raised {type(error).__name__}: {error}{where}")
    return Verdict(True, "Right.")


def given(answer: Any) -> Any:
    """`answer`, unless it or a part of it is still blank."""
    parts = nest.flatten(answer)
    if not parts or any(part is ... or part is None for part in parts):
        raise Wrong("There is no answer yet: fill in each `...`, and return what is asked for.")
    return answer


def close(got: Any, want: Any, tolerance: float = 1e-4) -> bool:
    """Whether two arrays have the same shape and nearly the same values."""
    got, want = np.asarray(got), np.asarray(want)
    return got.shape == want.shape and np.allclose(got, want, tolerance, tolerance / 100)


def fresh(low: float, high: float, *shape: int) -> Any:
    """Numbers that no answer can have been fitted to. They leave the student's own seed alone."""
    return np.random.default_rng().uniform(low, high, shape)


def fresh_sizes(low: int, high: int, count: int) -> list[int]:
    """Different whole numbers from `low` to `high`, so that no two axes can be mixed up."""
    return np.random.default_rng().choice(np.arange(low, high + 1), count, replace=False).tolist()
