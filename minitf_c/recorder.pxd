from minitf_c.node cimport Node, Rules


cdef class Recorder:
    cdef public int order

    cpdef bint follows(self, tuple inputs)
    cpdef record(self, Node op)
    cpdef before_read(self, variable, handle)
    cpdef before_effect(self, tuple inputs)


cpdef Node tell(tuple recorders, op_def, Rules rules, tuple inputs, tuple outputs, dict attrs)
