from minitf_c.routine cimport Routine
from minitf_c.thread_state cimport ThreadState


cdef class NativeVariable:
    cdef public object _handle
    cdef public Routine _reader

    cdef read_anew(self, ThreadState state)
    cdef read(self, ThreadState state)
