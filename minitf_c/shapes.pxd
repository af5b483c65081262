"""Sizes have 64 bits here, and as many as a pointer in NumPy. So shapes are copied, not cast."""

cimport numpy as cnp
from libc.stdint cimport int64_t

from minitf_c.values cimport MAX_RANK, Value, new_value


cdef inline Value* new_value_like(int kind, cnp.ndarray array) noexcept:
    cdef int64_t[MAX_RANK] shape
    for axis in range(cnp.PyArray_NDIM(array)):
        shape[axis] = cnp.PyArray_DIM(array, axis)
    return new_value(kind, cnp.PyArray_NDIM(array), shape)


cdef inline cnp.ndarray new_array_like(const Value* value, int numpy_type, void* data):
    """An array on the memory at `data`, or on its own if that is NULL."""
    cdef cnp.npy_intp[MAX_RANK] shape
    for axis in range(value.rank):
        shape[axis] = value.shape[axis]
    if data == NULL:
        return cnp.PyArray_SimpleNew(value.rank, shape, numpy_type)
    return cnp.PyArray_SimpleNewFromData(value.rank, shape, numpy_type, data)
