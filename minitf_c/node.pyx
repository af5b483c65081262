"""What a graph's operation and a tape's entry have in common.

The traversal and the gradient rules see only a `Node`: the inputs, outputs and attributes of one
use of an op. That is why one set of rules serves graphs and tapes.
"""

import os
import threading


cdef extern from "frameobject.h":
    ctypedef struct PyFrameObject
    PyFrameObject* PyEval_GetFrame()
    object PyFrame_GetCode "(PyObject*)PyFrame_GetCode"(PyFrameObject* frame)
    int PyFrame_GetLineNumber(PyFrameObject* frame)
    void PyObject_GC_UnTrack(void* item)


cdef str library = os.path.dirname(os.path.dirname(__file__)) + os.sep + "minitf" + os.sep
cdef list judged = [None] * 61  # The same few functions make most ops. Each has a place here,
cdef bint[61] verdicts  # which its address chooses.


class _EagerScope(threading.local):
    prefix = ""  # Eager tensors have no names, but variables do, and pictures fold by it.


eager_scope = _EagerScope()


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


cdef inline bint is_library(code) except -1:
    cdef size_t at = (<size_t><void*>code >> 4) % 61
    if judged[at] is not code:
        verdicts[at] = (<str>code.co_filename).startswith(library)
        judged[at] = code
    return verdicts[at]


cpdef tuple users_line():
    """The innermost caller outside minitf, as (code object, line number)."""
    if PyEval_GetFrame() == NULL:
        return None
    frame = <object>PyEval_GetFrame()
    code = PyFrame_GetCode(<PyFrameObject*>frame)
    while is_library(code) and frame.f_back is not None:
        frame = frame.f_back
        code = PyFrame_GetCode(<PyFrameObject*>frame)
    return code, PyFrame_GetLineNumber(<PyFrameObject*>frame)


cpdef Py_ssize_t users_frame():
    """The address of the innermost frame outside minitf. Holding it would keep its locals alive."""
    if PyEval_GetFrame() == NULL:
        return 0
    frame = <object>PyEval_GetFrame()
    while is_library(PyFrame_GetCode(<PyFrameObject*>frame)) and frame.f_back is not None:
        frame = frame.f_back
    return <Py_ssize_t><void*>frame


cdef inline tuple untracked(tuple plain):
    """It is part of no cycle, so spare the collector its visits."""
    PyObject_GC_UnTrack(<void*>plain)
    return plain


cpdef tuple users_place(Py_ssize_t outermost):
    """The name scope, then (code, instruction, frame) for each caller up to `outermost`."""
    cdef list place = [eager_scope.prefix]
    frame = None if PyEval_GetFrame() == NULL else <object>PyEval_GetFrame()
    while frame is not None:
        code = PyFrame_GetCode(<PyFrameObject*>frame)
        if not is_library(code):
            place.append(untracked((code, frame.f_lasti, <Py_ssize_t><void*>frame)))
        frame = None if <Py_ssize_t><void*>frame == outermost else frame.f_back
    return untracked(tuple(place))
