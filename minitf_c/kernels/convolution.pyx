"""2-D convolution and its two gradients. windows.pxd has their parameters.

Let P be the matrix that has one window of the input in each row, and W the filter with its first
three axes flattened. Then all three are matrix products:

    y = P @ W        dW = P.T @ g        dP = g @ W.T

P is never built: the product reads it out of the image (see bands.pxd). dP is made a few rows at a
time, and each row is added to the place in dx that its window came from. But where windows
move by single steps, dx is simply a convolution of g with the filter turned round.
"""

from cython cimport floating
from libc.stdint cimport int32_t, int64_t
from libc.string cimport memset

from minitf_c.kernel cimport Call, register
from minitf_c.kernels.bands cimport Band, band_count, band_rows, close_band, load_band, open_band
from minitf_c.kernels.product cimport (
    Product, fill_offsets, lanes, multiply_in_blocks, pack_b, packed_bytes, pieces, product_cost,
    use_b_in_place,
)
from minitf_c.kernels.windows cimport (
    Axis, Sliding, Span, add_scaled, image_size, out_pixels, patch_size, span_of,
)
from minitf_c.platform cimport allocate_aligned, atomic_write, free_aligned
from minitf_c.pool cimport give_back, take
from minitf_c.threads cimport Task, parallel_for
from minitf_c.values cimport FLOAT32, FLOAT64, Value, byte_size, new_value, release


cdef enum:
    PIXELS_AT_ONCE = 48  # Rows of dP. A whole number of tiles.
    MOST_GROUPS = 8  # Partial sums of dW. Fixed, so that the threads do not change the result.


cdef struct Layer:
    Sliding sliding
    int64_t relu


cdef struct Convolution:
    const Sliding* sliding
    Py_ssize_t item_size
    const void* x
    const void* g
    void* out
    Product product  # What all threads' products have in common.
    Py_ssize_t groups
    int32_t failed


cdef bint conv2d(Call* call) noexcept nogil:
    """inputs: x, the filter, and maybe a bias."""
    cdef Convolution job
    if not describe(call, &job):
        return False
    job.x = call.inputs[0].data
    job.product.addend = call.inputs[2].data if call.input_count > 2 else NULL
    job.product.relu = (<Layer*>call.parameters).relu
    return convolve(&job, call.inputs[1])


cdef bint convolve(Convolution* job, const Value* filters) noexcept nogil:
    job.product.depth, job.product.columns = patch_size(job.sliding), job.sliding.out_channels
    return run_with_filter(job, filters, False, do_outputs, band_count(job.sliding))


cdef bint conv2d_input_gradient(Call* call) noexcept nogil:
    """inputs: the shape of x, the filter, g."""
    cdef Convolution job
    if not describe(call, &job):
        return False
    job.g = call.inputs[2].data
    cdef bint fills_vectors = job.sliding.channels % lanes(job.item_size) == 0
    if fills_vectors and can_turn_round(&job.sliding.down) and can_turn_round(&job.sliding.across):
        return convolve_backwards(&job, call.inputs[1])
    job.product.depth, job.product.columns = job.sliding.out_channels, patch_size(job.sliding)
    return run_with_filter(&job, call.inputs[1], True, do_input_gradients, job.sliding.batch)


cdef inline bint can_turn_round(const Axis* axis) noexcept nogil:
    return axis.stride == 1 and axis.padding <= (axis.taps - 1) * axis.dilation


cdef inline void turn_round(Axis* axis) noexcept nogil:
    """Describe instead the window of outputs that looked at each input."""
    axis.size, axis.out_size = axis.out_size, axis.size
    axis.padding = (axis.taps - 1) * axis.dilation - axis.padding


cdef bint convolve_backwards(Convolution* job, const Value* filters) noexcept nogil:
    cdef const Sliding* forwards = job.sliding
    cdef Sliding backwards = forwards[0]
    backwards.channels, backwards.out_channels = forwards.out_channels, forwards.channels
    turn_round(&backwards.down)
    turn_round(&backwards.across)
    cdef Value* turned = new_value(filters.kind, filters.rank, filters.shape)
    if turned == NULL:
        return False
    if job.item_size == sizeof(float):
        turn_filter(forwards, <float*>filters.data, <float*>turned.data)
    else:
        turn_filter(forwards, <double*>filters.data, <double*>turned.data)
    job.sliding, job.x = &backwards, job.g
    cdef bint done = convolve(job, turned)
    release(turned)
    return done


cdef void turn_filter(const Sliding* sliding, const floating* w, floating* out) noexcept nogil:
    """Reverse the order of the taps, and swap the two kinds of channel."""
    cdef Py_ssize_t tap, c, k, taps = sliding.down.taps * sliding.across.taps
    cdef Py_ssize_t channels = sliding.channels, kinds = sliding.out_channels
    for tap in range(taps - 1, -1, -1):
        for k in range(kinds):
            for c in range(channels):
                out[c] = w[(tap * channels + c) * kinds + k]
            out += channels


cdef bint conv2d_filter_gradient(Call* call) noexcept nogil:
    """inputs: x, the shape of the filter, g."""
    cdef Convolution job
    if not describe(call, &job):
        return False
    cdef Value* out = call.outputs[0]
    job.x, job.g = call.inputs[0].data, call.inputs[2].data
    job.groups = min(band_count(job.sliding), <Py_ssize_t>MOST_GROUPS)
    job.out = take(job.groups * byte_size(out))
    if job.out == NULL:
        return False
    parallel_for(do_filter_gradients, &job, job.groups, cost_of(&job))
    if job.item_size == sizeof(float):
        add_groups(<float*>job.out, job.groups, out.size, <float*>out.data)
    else:
        add_groups(<double*>job.out, job.groups, out.size, <double*>out.data)
    give_back(job.out, job.groups * byte_size(out))
    return not job.failed


cdef bint describe(Call* call, Convolution* job) noexcept nogil:
    """Start a job. False for another dtype or an empty tensor, which the reference handles."""
    cdef Value* out = call.outputs[0]
    memset(job, 0, sizeof(Convolution))
    job.sliding, job.item_size, job.out = <Sliding*>call.parameters, out.item_size, out.data
    cdef Py_ssize_t i
    for i in range(call.input_count):
        if call.inputs[i].size == 0:
            return False
    return out.size > 0 and (out.kind == FLOAT32 or out.kind == FLOAT64)


cdef inline double cost_of(const Convolution* job) noexcept nogil:
    cdef double pixels = job.sliding.batch * out_pixels(job.sliding)
    return product_cost(pixels, job.sliding.out_channels, patch_size(job.sliding), job.item_size)


cdef bint run_with_filter(
    Convolution* job, const Value* filters, bint transposed, Task task, Py_ssize_t count
) noexcept nogil:
    """Pack the filter once, and let all threads multiply by it."""
    cdef Py_ssize_t step = job.sliding.out_channels
    cdef Py_ssize_t size = packed_bytes(job.product.depth, job.product.columns, job.item_size)
    cdef void* panels = take(size)
    if panels == NULL:
        return False
    if job.item_size == sizeof(float):
        pack_b(&job.product, <float*>filters.data, step, transposed, <float*>panels)
    else:
        pack_b(&job.product, <double*>filters.data, step, transposed, <double*>panels)
    job.product.out_step = job.product.columns
    parallel_for(task, job, count, cost_of(job))
    give_back(panels, size)
    return not job.failed


cdef void do_outputs(void* argument, Py_ssize_t start, Py_ssize_t stop) noexcept nogil:
    """y = P @ W, for some bands."""
    cdef Convolution* job = <Convolution*>argument
    cdef Band band
    if not open_band(&band, job.sliding, job.item_size):
        atomic_write(&job.failed, True)
        return
    cdef Product product = job.product
    product.a, product.a_rows, product.a_columns = band.padded, band.pixels, band.patch
    cdef Py_ssize_t index
    for index in range(start, stop):
        load_band(&band, job.sliding, job.x, index)
        product.rows = band.pixel_count
        if job.item_size == sizeof(float):
            multiply_in_blocks(&product, <float*>job.out + band.first_pixel * product.columns)
        else:
            multiply_in_blocks(&product, <double*>job.out + band.first_pixel * product.columns)
    close_band(&band)


cdef void do_filter_gradients(void* argument, Py_ssize_t start, Py_ssize_t stop) noexcept nogil:
    """dW = P.T @ g, summed over each of some groups of bands."""
    cdef Convolution* job = <Convolution*>argument
    cdef Py_ssize_t group, most_pixels = band_rows(job.sliding) * job.sliding.across.out_size
    cdef void* panels = allocate_aligned(
        packed_bytes(most_pixels, job.sliding.out_channels, job.item_size)
    )
    cdef Band band
    if panels != NULL and open_band(&band, job.sliding, job.item_size):
        for group in range(start, stop):
            if job.item_size == sizeof(float):
                sum_group(job, group, &band, <float*>panels)
            else:
                sum_group(job, group, &band, <double*>panels)
        close_band(&band)
    else:
        atomic_write(&job.failed, True)
    free_aligned(panels)


cdef void sum_group(
    const Convolution* job, Py_ssize_t group, Band* band, floating* panels
) noexcept nogil:
    cdef Product product = job.product
    product.a, product.a_rows, product.a_columns = band.padded, band.patch, band.pixels
    product.rows, product.columns = patch_size(job.sliding), job.sliding.out_channels
    product.out_step = product.addend_step = product.columns
    cdef floating* total = <floating*>job.out + group * product.rows * product.columns
    cdef Py_ssize_t vector = lanes(sizeof(floating)), bands = band_count(job.sliding), index
    cdef const floating* g
    for index in range(bands * group // job.groups, bands * (group + 1) // job.groups):
        load_band(band, job.sliding, job.x, index)
        product.depth = band.pixel_count
        g = <floating*>job.g + band.first_pixel * product.columns
        if product.columns == vector or product.columns == 2 * vector:
            use_b_in_place(&product, g, product.columns)  # It is a panel already.
        else:
            pack_b(&product, g, product.columns, False, panels)
        multiply_in_blocks(&product, total)
        product.addend = total


cdef void add_groups(
    const floating* sums, Py_ssize_t groups, Py_ssize_t size, floating* out
) noexcept nogil:
    cdef Py_ssize_t group
    memset(out, 0, size * sizeof(floating))
    for group in range(groups):
        add_scaled(out, sums + group * size, <floating>1, size)


cdef void do_input_gradients(void* argument, Py_ssize_t start, Py_ssize_t stop) noexcept nogil:
    """dP = g @ W.T, added up into some images of dx."""
    cdef Convolution* job = <Convolution*>argument
    cdef Product product = job.product
    cdef ptrdiff_t[PIXELS_AT_ONCE] g_rows
    cdef ptrdiff_t* g_columns = <ptrdiff_t*>allocate_aligned(product.depth * sizeof(ptrdiff_t))
    cdef void* patches = allocate_aligned(PIXELS_AT_ONCE * product.columns * job.item_size)
    cdef Py_ssize_t image
    if g_columns != NULL and patches != NULL:
        fill_offsets(g_rows, PIXELS_AT_ONCE, product.depth)
        fill_offsets(g_columns, product.depth, 1)
        product.a_rows, product.a_columns = g_rows, g_columns
        for image in range(start, stop):
            if job.item_size == sizeof(float):
                input_gradient(job, &product, image, <float*>patches)
            else:
                input_gradient(job, &product, image, <double*>patches)
    else:
        atomic_write(&job.failed, True)
    free_aligned(g_columns)
    free_aligned(patches)


cdef void input_gradient(
    const Convolution* job, Product* product, Py_ssize_t image, floating* patches
) noexcept nogil:
    cdef Sliding sliding = job.sliding[0]
    cdef floating* dx = <floating*>job.out + image * image_size(&sliding)
    cdef Py_ssize_t chunk, i, first, row = 0, column = 0, pixels = out_pixels(&sliding)
    memset(dx, 0, image_size(&sliding) * sizeof(floating))
    for chunk in range(pieces(pixels, PIXELS_AT_ONCE)):
        first = chunk * PIXELS_AT_ONCE
        product.rows = min(pixels - first, <Py_ssize_t>PIXELS_AT_ONCE)
        product.a = <floating*>job.g + (image * pixels + first) * product.depth
        multiply_in_blocks(product, patches)
        for i in range(product.rows):
            add_patch(&sliding, row, column, patches + i * product.columns, dx)
            column += 1
            if column == sliding.across.out_size:
                row, column = row + 1, 0


cdef inline void add_patch(
    const Sliding* sliding, Py_ssize_t row, Py_ssize_t column, const floating* patch, floating* dx
) noexcept nogil:
    """Add `patch` to the window of `dx` that the output at (row, column) looked at."""
    cdef Span down = span_of(&sliding.down, row), across = span_of(&sliding.across, column)
    cdef Py_ssize_t j, channels = sliding.channels, dilation = sliding.across.dilation
    cdef floating one = 1
    patch += (down.first_tap * sliding.across.taps + across.first_tap) * channels
    dx += (down.start * sliding.across.size + across.start) * channels
    for _ in range(down.taps):
        if dilation == 1:  # Neighbouring taps are one run in memory.
            add_scaled(dx, patch, one, across.taps * channels)
        else:
            for j in range(across.taps):
                add_scaled(dx + j * dilation * channels, patch + j * channels, one, channels)
        patch += sliding.across.taps * channels
        dx += sliding.down.dilation * sliding.across.size * channels


cdef Sliding fields
cdef Layer layer_fields
register("conv2d", conv2d, layer_fields)
register("conv2d_input_gradient", conv2d_input_gradient, fields)
register("conv2d_filter_gradient", conv2d_filter_gradient, fields)
