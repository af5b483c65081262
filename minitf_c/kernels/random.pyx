"""Random numbers, each a hash of its position in a stream.

A stream is a variable that holds a key and a count of the numbers drawn so far. An op reserves the
next positions and hashes them (SplitMix64), so no number depends on the one before it. The NumPy
references in `minitf.ops.random` do the same arithmetic and get the same numbers.
"""

from cython cimport floating
from libc.math cimport cos, fabs, log, sqrt
from libc.stdint cimport int64_t, uint64_t

from minitf_c.kernel cimport Call, register
from minitf_c.kernels.cells cimport writable
from minitf_c.platform cimport lock, unlock
from minitf_c.values cimport FLOAT32, FLOAT64, Cell, Value


cdef double TWO_PI = 6.283185307179586  # M_PI is not in standard C.

cdef enum:
    UNIFORM, NORMAL, TRUNCATED_NORMAL


cdef struct Draw:
    int64_t distribution


cdef inline uint64_t bits_at(uint64_t key, uint64_t position) noexcept nogil:
    cdef uint64_t z = key + (position + 1) * 0x9E3779B97F4A7C15ULL
    z = (z ^ (z >> 30)) * 0xBF58476D1CE4E5B9ULL
    z = (z ^ (z >> 27)) * 0x94D049BB133111EBULL
    return z ^ (z >> 31)


cdef inline double normal(uint64_t bits) noexcept nogil:
    """Box and Muller's transform of the two halves of `bits`."""
    cdef double radius = sqrt(-2 * log(((bits >> 32) + 0.5) / 4294967296.0))
    return radius * cos(TWO_PI * (bits & 0xFFFFFFFFULL) / 4294967296.0)


cdef void draw(
    int distribution, floating* out, Py_ssize_t size, uint64_t key, uint64_t first
) noexcept nogil:
    cdef int digits = 24 if floating is float else 53
    cdef floating unit = 1.0 / (<uint64_t>1 << digits)
    cdef uint64_t bits
    cdef double sample
    cdef Py_ssize_t i
    if distribution == UNIFORM:
        for i in range(size):
            out[i] = <floating><int64_t>(bits_at(key, first + i) >> (64 - digits)) * unit
        return
    for i in range(size):
        bits = bits_at(key, first + i)
        sample = normal(bits)
        while distribution == TRUNCATED_NORMAL and fabs(sample) > 2:
            bits = bits_at(bits, 0)
            sample = normal(bits)
        out[i] = <floating>sample


cdef bint random(Call* call) noexcept nogil:
    """Inputs: the shape and the stream. Parameter: the distribution."""
    cdef Value* out = call.outputs[0]
    cdef Cell* cell = <Cell*>call.inputs[1].data
    cdef uint64_t key, first
    if out.kind > FLOAT64:
        return False
    lock(&cell.guard)
    cdef uint64_t* stream = <uint64_t*>writable(cell)
    if stream != NULL:
        key, first = stream[0], stream[1]
        stream[1] += out.size
    unlock(&cell.guard)
    if stream == NULL:
        return False
    if out.kind == FLOAT32:
        draw((<Draw*>call.parameters).distribution, <float*>out.data, out.size, key, first)
    else:
        draw((<Draw*>call.parameters).distribution, <double*>out.data, out.size, key, first)
    return True


cdef Draw fields
register("random", random, fields)
