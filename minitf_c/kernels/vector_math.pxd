from cython cimport floating
from libc cimport math


cdef extern from "vector_math.h" nogil:
    float exp_float(float x)
    float log_float(float x)
    float tanh_float(float x)
    float sigmoid_float(float x)
    float erf_float(float x)


cdef inline floating exp(floating x) noexcept nogil:
    if floating is float:
        return exp_float(x)
    else:
        return math.exp(x)


cdef inline floating log(floating x) noexcept nogil:
    if floating is float:
        return log_float(x)
    else:
        return math.log(x)


cdef inline floating tanh(floating x) noexcept nogil:
    if floating is float:
        return tanh_float(x)
    else:
        return math.tanh(x)


cdef inline floating sigmoid(floating x) noexcept nogil:
    if floating is float:
        return sigmoid_float(x)
    else:
        return (math.exp(x) if x < 0 else 1) / (1 + math.exp(-math.fabs(x)))


cdef inline floating erf(floating x) noexcept nogil:
    if floating is float:
        return erf_float(x)
    else:
        return math.erf(x)
