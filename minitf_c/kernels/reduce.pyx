"""Sums, means, maxima and minima along axes.

Any reduction is a few passes over an array seen as (outer, count, inner), each of which removes the
middle axis. A pass keeps a row of running totals, wide enough to fill the vector registers: where
`inner` is narrow, several rows of the input are laid side by side and folded at the end.

Totals are kept in 64 bits. In float32, adding 0.1 two million times would be off by one per cent.
"""

from cython cimport floating
from libc.math cimport INFINITY
from libc.stdint cimport INT32_MAX, INT32_MIN, INT64_MAX, INT64_MIN, int32_t, int64_t

from minitf_c.kernel cimport Call, register
from minitf_c.kernels.rows cimport row_sum
from minitf_c.threads cimport parallel_for
from minitf_c.values cimport FLOAT32, FLOAT64, INT32, INT64, Value, new_value, release, retain


cdef enum:
    SUM, MAX, MIN
    WIDTH = 256

ctypedef fused number:
    float
    double
    int32_t
    int64_t

ctypedef fused wide:
    double
    int64_t


cdef struct Sizes:
    int64_t outer, count, inner


cdef struct Reduction:
    int64_t reduction, divisor, pass_count
    Sizes passes[1]


cdef struct Extreme:
    int64_t count, inner, sign  # 1 for the first maximum, and -1 for the first minimum.


cdef struct Pass:
    int reduction
    int64_t divisor, count, inner, tiles
    Value* source
    Value* result


cdef inline void absorb(
    int reduction, wide* totals, const number* x, Py_ssize_t size
) noexcept nogil:
    cdef Py_ssize_t i
    cdef wide a, b
    if reduction == SUM:
        for i in range(size):
            totals[i] += <wide>x[i]
    elif reduction == MAX:
        for i in range(size):
            a, b = totals[i], <wide>x[i]
            totals[i] = b if (b > a) | (b != b) else a  # NaN wins.
    else:
        for i in range(size):
            a, b = totals[i], <wide>x[i]
            totals[i] = b if (b < a) | (b != b) else a


cdef void reduce_tiles(
    const Pass* job, Py_ssize_t first, Py_ssize_t last, const number* source, wide start
) noexcept nogil:
    """A tile is up to WIDTH columns of one outer slice."""
    cdef wide totals[WIDTH]
    cdef Py_ssize_t tile, column, width, row, rows, place, i
    cdef const number* x
    cdef Py_ssize_t abreast = max(1, min(WIDTH // job.inner, job.count // 8))
    for tile in range(first, last):
        column = tile % job.tiles * WIDTH
        width = min(WIDTH, job.inner - column)
        x = source + tile // job.tiles * job.count * job.inner + column
        place = tile // job.tiles * job.inner + column
        for i in range(width * abreast):
            totals[i] = start
        row = 0
        while row < job.count:
            rows = min(abreast, job.count - row)
            absorb(job.reduction, totals, x + row * job.inner, width * rows)
            row += abreast
        fold(job.reduction, totals, abreast, width)
        if job.divisor != 1:
            for i in range(width):
                totals[i] /= job.divisor
        write_totals(job.result, place, totals, width)


cdef void sum_rows(
    const Pass* job, Py_ssize_t first, Py_ssize_t last, const float* source
) noexcept nogil:
    """The commonest case, a sum along the last axis, keeps its totals in registers."""
    cdef double total
    cdef Py_ssize_t row
    for row in range(first, last):
        total = row_sum(source + row * job.count, job.count) / job.divisor
        write_totals(job.result, row, &total, 1)


cdef inline void write_totals(
    Value* result, Py_ssize_t place, const wide* totals, Py_ssize_t size
) noexcept nogil:
    cdef Py_ssize_t i
    if result.kind == FLOAT32:
        for i in range(size):
            (<float*>result.data)[place + i] = <float>totals[i]
    elif result.kind == INT32:
        for i in range(size):
            (<int32_t*>result.data)[place + i] = <int32_t>totals[i]
    else:
        for i in range(size):
            (<wide*>result.data)[place + i] = totals[i]


cdef inline void fold(
    int reduction, wide* totals, Py_ssize_t rows, Py_ssize_t width
) noexcept nogil:
    cdef Py_ssize_t half
    while rows > 1:
        half = rows // 2
        rows -= half
        absorb(reduction, totals, totals + rows * width, half * width)


cdef void run_tiles(void* shared, Py_ssize_t first, Py_ssize_t last) noexcept nogil:
    cdef const Pass* job = <Pass*>shared
    cdef void* x = job.source.data
    cdef int kind = job.source.kind
    cdef double real = 0
    cdef int64_t whole = 0
    if job.reduction == MIN:
        real, whole = INFINITY, INT32_MAX if kind == INT32 else INT64_MAX
    elif job.reduction == MAX:
        real, whole = -INFINITY, INT32_MIN if kind == INT32 else INT64_MIN
    if kind == FLOAT32 and job.reduction == SUM and job.inner == 1:
        sum_rows(job, first, last, <float*>x)
    elif kind == FLOAT32:
        reduce_tiles(job, first, last, <float*>x, real)
    elif kind == FLOAT64:
        reduce_tiles(job, first, last, <double*>x, real)
    elif kind == INT32:
        reduce_tiles(job, first, last, <int32_t*>x, whole)
    else:
        reduce_tiles(job, first, last, <int64_t*>x, whole)


cdef bint reduce(Call* call) noexcept nogil:
    cdef Value* x = call.inputs[0]
    if x.size == 0 or x.kind not in (FLOAT32, FLOAT64, INT32, INT64):
        return False
    cdef const Reduction* given = <Reduction*>call.parameters
    cdef const Sizes* sizes = &given.passes[0]
    cdef int64_t size
    cdef int wide_kind = FLOAT64 if x.kind in (FLOAT32, FLOAT64) else INT64
    cdef Pass job
    job.reduction, job.source = given.reduction, retain(x)
    for remaining in range(given.pass_count - 1, -1, -1):
        size, job.count, job.inner = sizes.outer * sizes.inner, sizes.count, sizes.inner
        job.tiles = (job.inner + WIDTH - 1) // WIDTH
        job.divisor = 1 if remaining else given.divisor
        job.result = new_value(wide_kind, 1, &size) if remaining else retain(call.outputs[0])
        if job.result != NULL:
            parallel_for(run_tiles, &job, sizes.outer * job.tiles, 0.1 * job.source.size + 5 * size)
        release(job.source)
        if job.result == NULL:
            return False
        job.source, sizes = job.result, sizes + 1
    release(job.source)
    return True


cdef void find_extremes(
    const floating* x, Value* out, int64_t count, int64_t inner, floating sign
) noexcept nogil:
    cdef const floating* column
    cdef int64_t best, row, i
    for i in range(out.size):
        column, best = x + i // inner * count * inner + i % inner, 0
        for row in range(1, count):
            if column[best * inner] != column[best * inner]:
                break  # The first NaN wins.
            if not sign * column[row * inner] <= sign * column[best * inner]:
                best = row
        if out.kind == INT32:
            (<int32_t*>out.data)[i] = <int32_t>best
        else:
            (<int64_t*>out.data)[i] = best


cdef bint arg_extreme(Call* call) noexcept nogil:
    cdef Value* x = call.inputs[0]
    cdef const Extreme* given = <Extreme*>call.parameters
    cdef Value* out = call.outputs[0]
    if x.kind == FLOAT32:
        find_extremes(<float*>x.data, out, given.count, given.inner, <float>given.sign)
    elif x.kind == FLOAT64:
        find_extremes(<double*>x.data, out, given.count, given.inner, <double>given.sign)
    return x.kind <= FLOAT64


cdef Reduction reduction_fields
cdef Extreme extreme_fields
register("reduce", reduce, reduction_fields)
register("arg_extreme", arg_extreme, extreme_fields)
