# A band: some rows of one image, copied with their padding into a buffer that fits in the cache.
#
# In a padded copy no window needs clipping, and element p of the window of output pixel i lies at
# pixels[i] + patch[p]. These two tables let a matrix product read the band as if it were the
# matrix that has one window in each row, which would be many times larger.

from libc.string cimport memcpy, memset

from minitf_c.kernels.product cimport pieces
from minitf_c.kernels.windows cimport Axis, Sliding, out_pixels, patch_size
from minitf_c.platform cimport allocate_aligned, free_aligned


cdef enum:
    MOST_BAND_PIXELS = 1024
    MOST_BAND_ELEMENTS = 64 * 1024
    FEWEST_BANDS = 8  # So that even one image is work for several threads.


cdef struct Band:
    Py_ssize_t item_size, row_step
    ptrdiff_t* pixels
    ptrdiff_t* patch
    char* padded
    # Of the rows that are loaded now, counted through the whole batch of outputs:
    Py_ssize_t first_pixel, pixel_count


cdef inline Py_ssize_t reach(const Axis* axis, Py_ssize_t outputs) noexcept nogil:
    # How many inputs, padding included, lie under this many neighbouring windows.
    return (outputs - 1) * axis.stride + (axis.taps - 1) * axis.dilation + 1


cdef inline Py_ssize_t band_rows(const Sliding* sliding) noexcept nogil:
    # How many rows of output a band gives.
    cdef Py_ssize_t row_size = sliding.down.stride * sliding.across.size * sliding.channels
    cdef Py_ssize_t rows = min(
        MOST_BAND_PIXELS // sliding.across.out_size,
        MOST_BAND_ELEMENTS // max(row_size, 1),
        sliding.batch * sliding.down.out_size // FEWEST_BANDS,
    )
    return pieces(sliding.down.out_size, pieces(sliding.down.out_size, max(rows, 1)))


cdef inline Py_ssize_t band_count(const Sliding* sliding) noexcept nogil:
    return sliding.batch * pieces(sliding.down.out_size, band_rows(sliding))


cdef inline bint open_band(Band* band, const Sliding* sliding, Py_ssize_t item_size) noexcept nogil:
    # Make the buffer and the tables. False if there is no room.
    cdef const Axis* down = &sliding.down
    cdef const Axis* across = &sliding.across
    cdef Py_ssize_t row, column, channel, rows = band_rows(sliding)
    cdef Py_ssize_t height = reach(down, rows), width = reach(across, across.out_size)
    if <double>height * width * sliding.channels > 1e9:
        return False
    band.item_size, band.row_step = item_size, width * sliding.channels
    cdef Py_ssize_t table_size = rows * across.out_size + patch_size(sliding)
    cdef Py_ssize_t padded_bytes = height * band.row_step * item_size
    band.pixels = <ptrdiff_t*>allocate_aligned(table_size * sizeof(ptrdiff_t) + padded_bytes)
    if band.pixels == NULL:
        return False
    band.patch = band.pixels + rows * across.out_size
    band.padded = <char*>(band.pixels + table_size)
    memset(band.padded, 0, padded_bytes)  # The left and right margins are never written again.

    cdef ptrdiff_t* entry = band.pixels
    for row in range(rows):
        for column in range(across.out_size):
            entry[0] = row * down.stride * band.row_step + column * across.stride * sliding.channels
            entry += 1
    for row in range(down.taps):
        for column in range(across.taps):
            for channel in range(sliding.channels):
                entry[0] = row * down.dilation * band.row_step + channel
                entry[0] += column * across.dilation * sliding.channels
                entry += 1
    return True


cdef inline void load_band(
    Band* band, const Sliding* sliding, const void* images, Py_ssize_t index
) noexcept nogil:
    cdef const Axis* down = &sliding.down
    cdef const Axis* across = &sliding.across
    cdef Py_ssize_t rows = band_rows(sliding), per_image = pieces(down.out_size, rows)
    cdef Py_ssize_t image = index // per_image, first_row = index % per_image * rows
    rows = min(rows, down.out_size - first_row)
    band.first_pixel = image * out_pixels(sliding) + first_row * across.out_size
    band.pixel_count = rows * across.out_size

    cdef Py_ssize_t pixel_bytes = sliding.channels * band.item_size
    cdef Py_ssize_t width = min(across.size, reach(across, across.out_size) - across.padding)
    cdef Py_ssize_t row, source_row
    cdef char* to
    for row in range(reach(down, rows) if width > 0 else 0):
        source_row = first_row * down.stride - down.padding + row
        to = band.padded + row * band.row_step * band.item_size + across.padding * pixel_bytes
        if 0 <= source_row < down.size:
            source_row += image * down.size
            memcpy(to, <char*>images + source_row * across.size * pixel_bytes, width * pixel_bytes)
        else:
            memset(to, 0, width * pixel_bytes)


cdef inline void close_band(Band* band) noexcept nogil:
    free_aligned(band.pixels)
