"""What the labs use, in which a student builds an engine of their own on NumPy.

    records.py     the plain data on which the student's parts and minitf agree
    stand_ins.py   minitf in the place of the parts that earlier labs build
    sockets.py     a student's part in the place of one of minitf's
    checkers/      a file for each lab

None of them holds a solution. They get their answers from minitf, or ask what an answer must obey.
"""

from minitf.tutorial.labs import checkers
from minitf.tutorial.labs.checkers.trying import solved
from minitf.tutorial.labs.records import Op, Plan, Step, Tensor
from minitf.tutorial.labs.sockets import plug_op, plug_optimizer, plug_pass, plug_traversal
from minitf.tutorial.labs.stand_ins import plan_of, record

__all__ = [
    "Op",
    "Plan",
    "Step",
    "Tensor",
    "plan_of",
    "plug_op",
    "plug_optimizer",
    "plug_pass",
    "plug_traversal",
    "record",
    "solved",
]

_EXERCISES = checkers  # They register.
