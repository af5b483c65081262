"""What a recorder is told. `minitf/core/recorders.py` has the idea, and the stack of them."""

from minitf_c.callers cimport users_line


cdef class Recorder:
    """Hears of ops as they are applied. A subclass overrides what it wants to hear.

    `order` is how many derivatives it may ask of an op. One that asks for none is never paused.
    """

    cpdef bint follows(self, tuple inputs):
        """Does it want to hear of an op on these inputs?"""
        return False

    cpdef record(self, Node op):
        """`op` has run, or has joined a graph."""

    cpdef before_read(self, variable, handle):
        """A variable is about to be read, through this handle."""

    cpdef before_effect(self, tuple inputs):
        """An eager op is about to change the variables or random streams among `inputs`."""

    def after_creation(self, variable):
        """A variable has been made."""


cpdef Node tell(tuple recorders, op_def, Rules rules, tuple inputs, tuple outputs, dict attrs):
    """Make a node of an eager call for the recorders that follow it; None if there are none."""
    cdef Node op = None
    cdef Recorder recorder
    for recorder in recorders:
        if recorder.follows(inputs):
            if op is None:
                op = Node.__new__(Node)
                op.op_def, op.rules, op.attrs = op_def, rules, attrs
                op.inputs, op.outputs, op.origin = inputs, outputs, users_line()
            recorder.record(op)
    return op
