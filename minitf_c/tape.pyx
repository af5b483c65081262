"""The record that eager mode keeps in place of a graph.

An eager tensor is only a value: it does not know which op made it. While a tape is open, each op
that reads a watched tensor leaves an entry, and its outputs are watched in turn. The entries are a
graph in all but name, and the same traversal walks them.
"""

from minitf_c.callers cimport users_frame, users_place
from minitf_c.dropped cimport any_large, without_unread
from minitf_c.node cimport Node, Rules
from minitf_c.tensor cimport NativeTensor, key
from minitf_c.traversal cimport Traversal


cdef extern from "Python.h":
    bint PyGC_Disable()
    bint PyGC_Enable()


cdef Rules NO_RULES = Rules()


cdef inline bint are_piling_up(list partials):
    """A weight that a loop uses gets a partial on every trip, and large ones should not wait."""
    if partials is None or len(partials) < 4 or not isinstance(partials[0], NativeTensor):
        return False
    return (<NativeTensor>partials[0]).value.size >= 4096


cdef class Tape(Recorder):
    """Entries, found by the keys of their outputs. Each keeps the tensors that its rules read."""

    def __cinit__(self):
        self.order, self.producers = 1, {}
        self.variables = {}  # handle's key -> variable
        self.reads = {}  # variable's key -> its latest read
        self.opened_in = users_frame()

    cpdef watch(self, tensor):
        """Start following `tensor`, with an entry that has no op and no inputs."""
        if key(tensor) in self.producers:
            return
        cdef Node source = Node.__new__(Node)
        source.inputs, source.outputs, source.rules = (), (tensor,), NO_RULES
        self.producers[key(tensor)] = source

    cpdef bint follows(self, tuple inputs):
        """Is one of `inputs` watched?"""
        for x in inputs:
            if key(x) in self.producers:
                return True
        return False

    cpdef record(self, Node entry):
        """Keep `entry`, and watch its outputs."""
        entry = without_unread(entry, self.producers)
        entry.place = users_place(self.opened_in)
        for y in entry.outputs:
            self.producers[key(y)] = entry

    cpdef before_read(self, variable, handle):
        """Trainable variables are watched unasked."""
        if self.watches_variables and key(handle) not in self.variables and variable.trainable:
            self.watch(handle)
            self.variables[key(handle)] = variable


cdef class TapeTraversal(Traversal):
    """The traversal over a tape's entries. It is given the three functions that need ops.

    It lets go of a large gradient once that has been passed on; if it `consumes`, of the entry too.
    That is all that `mark` and `let_go` add, and it only saves memory.
    """

    cdef dict producers
    cdef set answers
    cdef public bint consumes
    cdef readonly object add, zeros, no_gradient

    def __init__(self, Tape tape not None, add, zeros, no_gradient):
        self.producers = tape.producers
        self.add, self.zeros, self.no_gradient = add, zeros, no_gradient

    def run(self, ys, seeds, xs):
        """Traverse with the cycle collector paused, since it would search our lists in vain."""
        self.answers = {key(x) for x in xs}
        cdef bint was_on = PyGC_Disable()
        try:
            return Traversal.run(self, ys, seeds, xs)
        finally:
            if was_on:
                PyGC_Enable()

    cpdef Node producer(self, tensor):
        return self.producers.get(key(tensor))

    cdef mark(self, list ys, list xs, set stops):
        Traversal.mark(self, ys, xs, stops)
        for op in self.marked if self.consumes else ():
            if not (<Node>op).rules.by_input and (<Node>op).rules.joint is None:
                self.consumes = False  # This may end in an error, and viz.why will need the tape.

    cdef let_go(self, Node op):
        if op.rules.joint is None and not (any_large(op.outputs) or any_large(op.inputs)):
            return  # Too little to be worth the time. A joint rule may hold more than it shows.
        for x in op.inputs if self.observer is None else ():
            if are_piling_up(self.arrived.get(key(x))):
                self.total(x)  # The sum is the same, since it goes from left to right either way.
        for y in op.outputs:
            if key(y) not in self.answers:
                self.arrived.pop(key(y), None)
            if self.consumes:
                self.producers.pop(key(y), None)
        if self.consumes:
            del self.pending[op]
            self.marked.discard(op)
