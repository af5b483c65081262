"""Depthwise convolution and its two gradients. windows.pxd has their parameters.

Channels do not mix, so there is no matrix product here. Each tap of each window ties together a
pixel of x, a row of the filter and a pixel of y. All three kernels visit these same triples, and
add the product of two members to the third.
"""

from cython cimport floating
from libc.string cimport memset

from minitf_c.kernel cimport Call, register
from minitf_c.kernels.windows cimport (
    Sliding, Span, add_scaled, image_size, out_pixels, patch_size, span_of,
)
from minitf_c.pool cimport give_back, take
from minitf_c.threads cimport parallel_for
from minitf_c.values cimport FLOAT32, FLOAT64, Value, byte_size


cdef enum Unknown:
    X, FILTER, Y


cdef enum:
    MOST_GROUPS = 32  # Partial sums for the filter. Fixed, so the threads do not change the result.


cdef struct Depthwise:
    Sliding sliding
    Unknown unknown
    Py_ssize_t item_size, groups
    void* x
    void* filters
    void* y


cdef bint depthwise(Call* call) noexcept nogil:
    """inputs: x, the filter."""
    return run(call, Y, call.inputs[0], call.inputs[1], call.outputs[0])


cdef bint depthwise_input_gradient(Call* call) noexcept nogil:
    """inputs: the shape of x, the filter, g."""
    return run(call, X, call.outputs[0], call.inputs[1], call.inputs[2])


cdef bint depthwise_filter_gradient(Call* call) noexcept nogil:
    """inputs: x, the shape of the filter, g."""
    return run(call, FILTER, call.inputs[0], call.outputs[0], call.inputs[2])


cdef bint run(Call* call, Unknown unknown, Value* x, Value* filters, Value* y) noexcept nogil:
    cdef Value* out = call.outputs[0]
    if out.kind != FLOAT32 and out.kind != FLOAT64:
        return False
    memset(out.data, 0, byte_size(out))
    if x.size == 0 or filters.size == 0 or y.size == 0:
        return True

    cdef Depthwise job
    job.sliding, job.unknown, job.item_size = (<Sliding*>call.parameters)[0], unknown, out.item_size
    job.x, job.filters, job.y = x.data, filters.data, y.data
    job.groups = min(job.sliding.batch, <Py_ssize_t>MOST_GROUPS)
    cdef double cost = 0.3 * y.size * job.sliding.down.taps * job.sliding.across.taps
    if unknown != FILTER:
        parallel_for(do_groups, &job, job.groups, cost)
        return True

    job.filters = take(job.groups * byte_size(out))
    if job.filters == NULL:
        return False
    memset(job.filters, 0, job.groups * byte_size(out))
    parallel_for(do_groups, &job, job.groups, cost)
    cdef Py_ssize_t group
    for group in range(job.groups):
        if out.kind == FLOAT32:
            add_scaled(<float*>out.data, <float*>job.filters + group * out.size, <float>1, out.size)
        else:
            add_scaled(<double*>out.data, <double*>job.filters + group * out.size, 1.0, out.size)
    give_back(job.filters, job.groups * byte_size(out))
    return True


cdef void do_groups(void* argument, Py_ssize_t start, Py_ssize_t stop) noexcept nogil:
    cdef const Depthwise* job = <Depthwise*>argument
    cdef const Sliding* sliding = &job.sliding
    cdef Py_ssize_t filter_size = patch_size(sliding) // sliding.channels * sliding.out_channels
    cdef Py_ssize_t group, image, own_sum, batch = sliding.batch
    for group in range(start, stop):
        own_sum = group * filter_size if job.unknown == FILTER else 0
        for image in range(batch * group // job.groups, batch * (group + 1) // job.groups):
            if job.item_size == sizeof(float):
                visit_image(job, image, <float*>job.filters + own_sum)
            else:
                visit_image(job, image, <double*>job.filters + own_sum)


cdef void visit_image(const Depthwise* job, Py_ssize_t image, floating* filters) noexcept nogil:
    cdef Sliding sliding = job.sliding
    cdef floating* x = <floating*>job.x + image * image_size(&sliding)
    cdef floating* y = <floating*>job.y + image * out_pixels(&sliding) * sliding.out_channels
    cdef Py_ssize_t row, column, i, j, x_row, pixel, tap
    cdef Py_ssize_t copies = sliding.out_channels // sliding.channels
    cdef Span down, across
    for row in range(sliding.down.out_size):
        down = span_of(&sliding.down, row)
        for column in range(sliding.across.out_size):
            across = span_of(&sliding.across, column)
            for i in range(down.taps):
                x_row = down.start + i * sliding.down.dilation
                pixel = x_row * sliding.across.size + across.start
                tap = (down.first_tap + i) * sliding.across.taps + across.first_tap
                for j in range(across.taps):
                    visit_triple(
                        job.unknown,
                        x + (pixel + j * sliding.across.dilation) * sliding.channels,
                        filters + (tap + j) * sliding.out_channels,
                        y,
                        sliding.channels,
                        copies,
                    )
            y += sliding.out_channels


cdef inline void visit_triple(
    Unknown unknown, floating* x, floating* w, floating* y, Py_ssize_t channels, Py_ssize_t copies
) noexcept nogil:
    """Each channel of `x` feeds `copies` neighbouring channels of `y`."""
    cdef Py_ssize_t c, k
    if copies == 1:
        if unknown == X:
            add_products(x, w, y, channels)
        elif unknown == FILTER:
            add_products(w, x, y, channels)
        else:
            add_products(y, x, w, channels)
        return
    for c in range(channels):
        for k in range(c * copies, (c + 1) * copies):
            if unknown == X:
                x[c] += w[k] * y[k]
            elif unknown == FILTER:
                w[k] += x[c] * y[k]
            else:
                y[k] += x[c] * w[k]


cdef inline void add_products(
    floating* total, const floating* a, const floating* b, Py_ssize_t size
) noexcept nogil:
    cdef Py_ssize_t i
    for i in range(size):
        total[i] += a[i] * b[i]


cdef Sliding fields
register("depthwise", depthwise, fields)
register("depthwise_input_gradient", depthwise_input_gradient, fields)
register("depthwise_filter_gradient", depthwise_filter_gradient, fields)
