from minitf_c.recorder cimport Recorder


cdef class Tape(Recorder):
    cdef readonly dict producers
    cdef readonly dict variables
    cdef readonly dict reads
    cdef size_t opened_in
    cdef public bint watches_variables

    cpdef watch(self, tensor)
