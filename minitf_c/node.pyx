"""What a graph's operation and a tape's entry have in common.

The traversal and the gradient rules see only a `Node`: the inputs, outputs and attributes of one
use of an op. That is why one set of rules serves graphs and tapes.
"""


cdef class Rules:
    """How gradients pass back through an op.

    `by_input` maps an input's position to `rule(op, g)`. Or `joint(op, g)` gives all at once. An op
    that `blocks` has no gradient on purpose. One that `takes_none` is told which outputs got no
    gradient, where the others are given zeros.

    `reads` maps the same positions, or None for all, to the inputs whose elements a rule reads,
    with -1 for the outputs. Where it says nothing, all may be read.
    """

    def __cinit__(self):
        self.by_input, self.reads = {}, {}

    cpdef bint reaches(self, Py_ssize_t index):
        """Can a gradient get to this input? It can if the rules are missing: that is an error."""
        return not self.blocks and (not self.by_input or index in self.by_input)


cdef class Node:
    """One use of an op. `origin` is the code object and line number of the user's call.

    On a tape, `place` is what `users_place` gave.
    """

    @property
    def type(self):
        """The name of the op, such as "MatMul"."""
        return self.op_def.type

    def is_a(self, *op_defs):
        """Whether it is a use of one of these ops."""
        return self.op_def in op_defs

    def get_attr(self, name):
        """The value of an attribute."""
        if name not in self.attrs:
            raise ValueError(f"{self.type} has no attribute {name!r}; it has {sorted(self.attrs)}.")
        return self.attrs[name]
