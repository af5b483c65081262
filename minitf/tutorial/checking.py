"""Check an answer. A wrong one gets the smallest case that fails and a hint, never the solution."""

import difflib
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


def exercise(checker: Checker) -> Checker:
    """Register a checker under its own name."""
    EXERCISES[checker.__name__] = checker
    return checker


def check(name: str, answer: Any) -> Verdict:
    """Try `answer` for the exercise called `name`."""
    if name not in EXERCISES:
        nearest = difflib.get_close_matches(name, EXERCISES, 1, 0)[0]
        raise KeyError(f"There is no exercise {name!r}. Did you mean {nearest!r}?")
    try:
        with eagerly():
            EXERCISES[name](given(answer))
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
    return np.random.default_rng().uniform(low, high, shape).round(2)
