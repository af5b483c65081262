cdef class Rules:
    cdef readonly dict by_input
    cdef readonly dict reads
    cdef public object joint
    cdef public bint blocks
    cdef public bint takes_none

    cpdef bint reaches(self, Py_ssize_t index)


cdef class Node:
    cdef public object op_def
    cdef public tuple inputs
    cdef public tuple outputs
    cdef public dict attrs
    cdef public Rules rules
    cdef public object origin
    cdef public tuple place
