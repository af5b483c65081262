# A window that slides over a batch of images, which are stored as (batch, row, column, channel).

from cython cimport floating
from libc.stdint cimport int64_t


cdef struct Axis:
    # Output i looks at the inputs i * stride + tap * dilation - padding, for tap in range(taps).
    int64_t size, out_size, taps, stride, dilation, padding


cdef struct Sliding:
    # The parameters of the convolution and pooling kernels.
    int64_t batch, channels, out_channels
    Axis down, across


cdef struct Span:
    # The taps of one window that fall inside the image, and the input that the first one sees.
    Py_ssize_t first_tap, taps, start


cdef extern from "simd.h" nogil:
    ctypedef struct Window:
        ptrdiff_t rows, columns, channels, row_step

    void window_max_float(const Window*, const float*, float*)
    void window_max_double(const Window*, const double*, double*)
    void window_max_gradient_float(const Window*, const float*, const float*, float*, bint, bint)
    void window_max_gradient_double(
        const Window*, const double*, const double*, double*, bint, bint
    )
    void window_mean_float(const Window*, const float*, float*)
    void window_mean_double(const Window*, const double*, double*)
    void add_scaled_float(float*, const float*, float, ptrdiff_t)
    void add_scaled_double(double*, const double*, double, ptrdiff_t)


cdef inline Span span_of(const Axis* axis, Py_ssize_t output) noexcept nogil:
    cdef Span span
    span.first_tap, span.taps, span.start = 0, axis.taps, output * axis.stride - axis.padding
    while span.taps > 0 and span.start < 0:
        span.first_tap += 1
        span.taps -= 1
        span.start += axis.dilation
    while span.taps > 0 and span.start + (span.taps - 1) * axis.dilation >= axis.size:
        span.taps -= 1
    return span


cdef inline Py_ssize_t image_size(const Sliding* sliding) noexcept nogil:
    return sliding.down.size * sliding.across.size * sliding.channels


cdef inline Py_ssize_t out_pixels(const Sliding* sliding) noexcept nogil:
    return sliding.down.out_size * sliding.across.out_size


cdef inline Py_ssize_t patch_size(const Sliding* sliding) noexcept nogil:
    # How many numbers one window holds.
    return sliding.down.taps * sliding.across.taps * sliding.channels


cdef inline void add_scaled(
    floating* to, const floating* source, floating scale, Py_ssize_t size
) noexcept nogil:
    if floating is float:
        add_scaled_float(to, source, scale, size)
    else:
        add_scaled_double(to, source, scale, size)
