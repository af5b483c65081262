from minitf_c.values cimport Value


cdef class NativeTensor:
    cdef Value* value


cdef NativeTensor wrap(Value* value)
cdef NativeTensor scalar_like(NativeTensor other, double number)
cdef list wrap_all(Value** values, int count)
