from minitf_c.node cimport Node


cdef class LoopState:
    cpdef begin(self, traversal)
    cpdef list release(self, Node op)
    cpdef needs_zeros(self, Node op, list grads)
    cpdef bint closes_loop(self, Node op)


cdef class Traversal:
    cdef readonly object queue
    cdef readonly dict pending
    cdef readonly dict arrived
    cdef readonly set marked
    cdef LoopState loops
    cdef public object observer

    cpdef Node producer(self, tensor)
    cpdef list apply_rules(self, Node op, list grads)
    cpdef bint wants(self, tensor)
    cdef mark(self, list ys, list xs, set stops)
    cdef start(self, list ys, list seeds)
    cdef Node pop(self)
    cdef list pass_back(self, Node op, list grads)
    cdef report(self, str event, first, second=*, third=*)
    cdef list gradients_of_outputs(self, Node op)
    cdef let_go(self, Node op)
    cdef total(self, tensor)
    cdef send(self, tensor, gradient)
    cdef count_down(self, Node op)
    cdef enqueue(self, Node op)
