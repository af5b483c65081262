from minitf_c.node cimport Node


cdef class Entry(Node):
    pass


cdef class Tape:
    cdef readonly dict producers
    cdef readonly dict variables
    cdef readonly dict reads
    cdef public bint watches_variables

    cpdef watch(self, tensor)
    cpdef bint follows(self, tuple inputs)
    cpdef record(self, Node entry)
