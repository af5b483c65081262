"""From the slope of an elementwise op to its gradient rule: call it, then undo the broadcast.

This runs for most edges of every backward pass, which is why it is not written in Python.
"""

from minitf_c.node cimport Node
from minitf_c.tensor cimport NativeTensor
from minitf_c.values cimport same_form


def gradient_rule(slope, Py_ssize_t index, unbroadcast):
    """`rule(op, g)` for the input at `index`, given `slope(g, *inputs, z)`."""

    def rule(Node op not None, g):
        if not 0 <= index < len(op.inputs):
            raise IndexError(f"{op.type} has no input {index}.")
        x, partial = op.inputs[index], slope(*((g,) + op.inputs + op.outputs))
        return partial if are_alike(partial, x) else unbroadcast(partial, x, op)

    return rule


cdef inline bint are_alike(a, b):
    """Whether both are eager tensors of one shape, so that nothing was stretched."""
    if not isinstance(a, NativeTensor) or not isinstance(b, NativeTensor):
        return False
    return same_form((<NativeTensor>a).value, (<NativeTensor>b).value)
