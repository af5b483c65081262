from minitf_c.routine cimport Routine
from minitf_c.thread_state cimport ThreadState


cdef execute(Routine routine, tuple inputs, ThreadState state)
cpdef tuple compute(Routine routine, tuple inputs)
