# The sum and the maximum of one row.
#
# A compiler may not reorder a sum of floats, so it cannot vectorise a single running total. It can
# vectorise several that stand side by side. Their number is fixed, and so is the result on any CPU.

from cython cimport floating


cdef enum:
    ABREAST = 16


cdef inline double row_sum(const floating* x, Py_ssize_t size) noexcept nogil:
    cdef double[ABREAST] totals
    cdef double total = 0
    cdef Py_ssize_t group, i, groups = size // ABREAST
    if groups:
        for i in range(ABREAST):
            totals[i] = x[i]
        for group in range(1, groups):
            for i in range(ABREAST):
                totals[i] += x[group * ABREAST + i]
        for i in range(4):
            totals[i] = (totals[i] + totals[i + 8]) + (totals[i + 4] + totals[i + 12])
        total += (totals[0] + totals[2]) + (totals[1] + totals[3])
    for i in range(groups * ABREAST, size):
        total += x[i]
    return total


cdef inline floating row_max(const floating* x, Py_ssize_t size) noexcept nogil:
    # A NaN may be passed over.
    cdef floating[ABREAST] largest
    cdef floating best = x[0], item
    cdef Py_ssize_t group, i, groups = size // ABREAST
    if groups:
        for i in range(ABREAST):
            largest[i] = x[i]
        for group in range(1, groups):
            for i in range(ABREAST):
                item = x[group * ABREAST + i]
                largest[i] = item if item > largest[i] else largest[i]
        for i in range(ABREAST):
            best = largest[i] if largest[i] > best else best
    for i in range(groups * ABREAST, size):
        best = x[i] if x[i] > best else best
    return best
