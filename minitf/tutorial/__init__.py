"""What the course's notebooks use: exercise checkers, and a way to show minitf's own source.

>>> bool(check("neuron", (1, 1)))
False
"""

from minitf.tutorial import exercises, labs
from minitf.tutorial.checking import (
    Verdict,
    Wrong,
    check,
    close,
    exercise,
    fresh,
    fresh_sizes,
    given,
)
from minitf.tutorial.excerpts import source
from minitf.tutorial.exercises.traversal import chain_rule
from minitf.tutorial.own_work import without

__all__ = [
    "Verdict",
    "Wrong",
    "chain_rule",
    "check",
    "close",
    "exercise",
    "fresh",
    "fresh_sizes",
    "given",
    "source",
    "without",
]

_EXERCISES = (exercises, labs)  # They register.
