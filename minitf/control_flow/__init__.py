"""Branches and loops inside a graph, made of Switch, Merge, Enter, Exit and NextIteration.

Outside a graph, the same functions run as plain Python.
"""

from minitf.control_flow.assertions import Assert
from minitf.control_flow.branches import case, cond, switch_case
from minitf.control_flow.folds import foldl, foldr, map_fn, scan
from minitf.control_flow.loops import while_loop
from minitf.control_flow.primitives import close_loop, merge, switch
from minitf.control_flow.tensor_array import TensorArray

__all__ = [
    "Assert",
    "TensorArray",
    "case",
    "close_loop",
    "cond",
    "foldl",
    "foldr",
    "map_fn",
    "merge",
    "scan",
    "switch",
    "switch_case",
    "while_loop",
]
