"""Max and average pooling, and their gradients. windows.pxd has their parameters.

A window is clipped to its image, so padding never wins a maximum and never counts in a mean. The
gradient of a maximum finds the winner again, which is cheaper than remembering it.
"""

from cython cimport floating
from libc.string cimport memset

from minitf_c.kernel cimport Call, register
from minitf_c.kernels.windows cimport (
    Axis, Sliding, Span, Window, add_scaled, image_size, out_pixels, patch_size, span_of,
    window_max_double, window_max_float, window_max_gradient_double, window_max_gradient_float,
    window_mean_double, window_mean_float,
)
from minitf_c.threads cimport parallel_for
from minitf_c.values cimport FLOAT32, FLOAT64


cdef enum Reduction:
    MAX, MAX_OF_RELU, MEAN


cdef struct Pooling:
    Sliding sliding
    Reduction reduction
    int kind
    const void* x
    const void* g  # NULL on the way forward.
    void* out


cdef bint max_pool(Call* call) noexcept nogil:
    """inputs: x."""
    return run(call, MAX, call.inputs[0].data, NULL)


cdef bint max_pool_gradient(Call* call) noexcept nogil:
    """inputs: x, the pooled x, g."""
    return run(call, MAX, call.inputs[0].data, call.inputs[2].data)


cdef bint relu_max_pool_gradient(Call* call) noexcept nogil:
    """The same, and on through the ReLU that gave x."""
    return run(call, MAX_OF_RELU, call.inputs[0].data, call.inputs[2].data)


cdef bint average_pool(Call* call) noexcept nogil:
    """inputs: x."""
    return run(call, MEAN, call.inputs[0].data, NULL)


cdef bint average_pool_gradient(Call* call) noexcept nogil:
    """inputs: the shape of x, g."""
    return run(call, MEAN, NULL, call.inputs[1].data)


cdef bint run(Call* call, Reduction reduction, const void* x, const void* g) noexcept nogil:
    cdef Pooling job
    job.sliding = (<Sliding*>call.parameters)[0]
    job.reduction, job.kind = reduction, call.outputs[0].kind
    job.x, job.g, job.out = x, g, call.outputs[0].data
    if job.kind != FLOAT32 and job.kind != FLOAT64:
        return False
    cdef double windows = job.sliding.batch * out_pixels(&job.sliding)
    if call.outputs[0].size > 0:
        parallel_for(
            do_images, &job, job.sliding.batch, windows * (5 + 0.1 * patch_size(&job.sliding))
        )
    return True


cdef void do_images(void* argument, Py_ssize_t start, Py_ssize_t stop) noexcept nogil:
    cdef const Pooling* job = <Pooling*>argument
    cdef Py_ssize_t image
    for image in range(start, stop):
        if job.g == NULL and job.kind == FLOAT32:
            forward(job, image, <float*>job.out)
        elif job.g == NULL:
            forward(job, image, <double*>job.out)
        elif job.kind == FLOAT32:
            backward(job, image, <float*>job.out)
        else:
            backward(job, image, <double*>job.out)


cdef inline Window clipped_window(const Sliding* sliding, Span down, Span across) noexcept nogil:
    cdef Window window
    window.rows, window.columns, window.channels = down.taps, across.taps, sliding.channels
    window.row_step = sliding.across.size * sliding.channels
    return window


cdef void forward(const Pooling* job, Py_ssize_t image, floating* out) noexcept nogil:
    cdef Sliding sliding = job.sliding
    cdef const floating* x = <floating*>job.x + image * image_size(&sliding)
    cdef const floating* corner
    cdef Span down, across
    cdef Window window
    cdef Py_ssize_t row, column
    out += image * out_pixels(&sliding) * sliding.channels
    for row in range(sliding.down.out_size):
        down = span_of(&sliding.down, row)
        for column in range(sliding.across.out_size):
            across = span_of(&sliding.across, column)
            window = clipped_window(&sliding, down, across)
            corner = x + down.start * window.row_step + across.start * window.channels
            reduce_window(job.reduction, &window, corner, out)
            out += window.channels


cdef inline void reduce_window(
    Reduction reduction, const Window* window, const floating* x, floating* out
) noexcept nogil:
    if floating is float:
        if reduction == MAX:
            window_max_float(window, x, out)
        else:
            window_mean_float(window, x, out)
    elif reduction == MAX:
        window_max_double(window, x, out)
    else:
        window_mean_double(window, x, out)


cdef inline bint covers_once(const Axis* axis) noexcept nogil:
    """Whether each input lies in exactly one window."""
    return axis.stride == axis.taps and axis.out_size * axis.taps - axis.padding >= axis.size


cdef void backward(const Pooling* job, Py_ssize_t image, floating* dx) noexcept nogil:
    cdef Sliding sliding = job.sliding
    cdef const floating* g = <floating*>job.g + image * out_pixels(&sliding) * sliding.channels
    cdef Py_ssize_t row, column, at, first = image * image_size(&sliding)
    cdef Span down, across
    cdef Window window
    cdef bint relu = job.reduction == MAX_OF_RELU
    cdef bint overlap = sliding.down.stride < sliding.down.taps
    overlap |= sliding.across.stride < sliding.across.taps
    if job.reduction == MEAN or not (covers_once(&sliding.down) and covers_once(&sliding.across)):
        memset(dx + first, 0, image_size(&sliding) * sizeof(floating))

    for row in range(sliding.down.out_size):
        down = span_of(&sliding.down, row)
        for column in range(sliding.across.out_size):
            across = span_of(&sliding.across, column)
            window = clipped_window(&sliding, down, across)
            at = first + down.start * window.row_step + across.start * window.channels
            if job.reduction == MEAN:
                spread_evenly(&window, g, dx + at)
            elif floating is float:
                window_max_gradient_float(&window, <float*>job.x + at, g, dx + at, overlap, relu)
            else:
                window_max_gradient_double(&window, <double*>job.x + at, g, dx + at, overlap, relu)
            g += window.channels


cdef inline void spread_evenly(
    const Window* window, const floating* g, floating* dx
) noexcept nogil:
    cdef floating share = 1.0 / (window.rows * window.columns)
    cdef Py_ssize_t row, column
    for row in range(window.rows):
        for column in range(window.columns):
            add_scaled(
                dx + row * window.row_step + column * window.channels, g, share, window.channels
            )


cdef Sliding fields
register("max_pool", max_pool, fields)
register("max_pool_gradient", max_pool_gradient, fields)
register("relu_max_pool_gradient", relu_max_pool_gradient, fields)
register("average_pool", average_pool, fields)
register("average_pool_gradient", average_pool_gradient, fields)
