"""Steps that touch only the rows which a sparse gradient names.

They are for the rules under which a row with no gradient does not move, so that the result is that
of the dense step. Momentum and Adam move every row on every step, and get the whole gradient.
"""

from typing import Any

from minitf import ops
from minitf.core import Tensor, control_dependencies
from minitf.ops.array.indexed_slices import IndexedSlices
from minitf.ops.state.scatter_updates import add_rows
from minitf.ops.state.variable import Variable


def descend(variable: Variable, rate: Tensor, g: IndexedSlices) -> Any:
    """`variable -= rate * g`."""
    return add_rows(variable, g.indices, g.values * -rate)


def adagrad(variable: Variable, squares: Variable, rate: Tensor, g: IndexedSlices) -> Any:
    """`squares += g²`, and then `variable -= rate * g / sqrt(squares)`."""
    g = g.summed()
    with control_dependencies([add_rows(squares, g.indices, ops.square(g.values))]):
        totals = ops.gather(squares, g.indices)
    return add_rows(variable, g.indices, g.values * -rate * ops.rsqrt(totals))
