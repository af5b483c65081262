from minitf_c.values cimport Value


cdef class NativeTensor:
    cdef Value* value
    cdef object address
    cdef tuple known_dims


cdef inline object key(tensor):
    # `id(tensor)`, remembered. A tensor cannot be a key itself, since `==` on it is an op.
    if not isinstance(tensor, NativeTensor):
        return <Py_ssize_t><void*>tensor
    if (<NativeTensor>tensor).address is None:
        (<NativeTensor>tensor).address = <Py_ssize_t><void*>tensor
    return (<NativeTensor>tensor).address


cdef NativeTensor wrap(Value* value)
cdef NativeTensor scalar_like(NativeTensor other, double number)
cdef bint holds(NativeTensor handle, NativeTensor tensor) except -1
cdef list wrap_all(Value** values, int count)
