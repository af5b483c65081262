"""What the course's notebooks use: exercise checkers, and a way to show minitf's own source.

>>> bool(check("neuron", (1, 1)))
False
"""

from minitf.tutorial import control_exercises, gradient_exercises, graph_exercises, practice
from minitf.tutorial.checking import Verdict, check
from minitf.tutorial.excerpts import source
from minitf.tutorial.own_traversal import chain_rule

__all__ = ["Verdict", "chain_rule", "check", "source"]

_EXERCISES = (control_exercises, gradient_exercises, graph_exercises, practice)  # They register.
