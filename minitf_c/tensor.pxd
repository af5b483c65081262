from minitf_c.values cimport Value


cdef class Keyed:
    cdef object serial


cdef class NativeTensor(Keyed):
    cdef Value* value
    cdef tuple known_dims


cdef object next_serial()


cdef inline object key(tensor):
    # What tables know a tensor by, since `==` on it is an op. An eager one's is never given again.
    if not isinstance(tensor, Keyed):
        return <Py_ssize_t><void*>tensor
    if (<Keyed>tensor).serial is None:
        (<Keyed>tensor).serial = next_serial()
    return (<Keyed>tensor).serial


cdef NativeTensor wrap(Value* value)
cdef NativeTensor scalar_like(NativeTensor other, double number)
cdef bint holds(NativeTensor handle, NativeTensor tensor) except -1
cdef list wrap_all(Value** values, int count)
