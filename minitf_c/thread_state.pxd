cdef class ThreadState:
    cdef public object graph
    cdef public bint is_eager
    cdef public list stack
    cdef public tuple recorders
    cdef public object observer

    cdef object current_graph(self)


cpdef ThreadState thread_state()
