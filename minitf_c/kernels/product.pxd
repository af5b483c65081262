# The matrix product of simd_product.h, for either float type.

from cython cimport floating


cdef extern from "simd.h" nogil:
    ctypedef struct Product:
        ptrdiff_t rows, columns, depth
        const void* a
        const ptrdiff_t* a_rows
        const ptrdiff_t* a_columns
        const void* b
        ptrdiff_t b_step, panel_step
        const void* addend
        ptrdiff_t addend_step
        void* out
        ptrdiff_t out_step
        bint relu

    enum:
        VECTOR_BYTES, TILE_ROWS, lanes_float, lanes_double

    void multiply_float(const Product*)
    void multiply_double(const Product*)
    void pack_float(const float*, ptrdiff_t, ptrdiff_t, ptrdiff_t, float*)
    void pack_double(const double*, ptrdiff_t, ptrdiff_t, ptrdiff_t, double*)
    void pack_transposed_float(const float*, ptrdiff_t, ptrdiff_t, ptrdiff_t, float*)
    void pack_transposed_double(const double*, ptrdiff_t, ptrdiff_t, ptrdiff_t, double*)
    float dot_float(const float*, const float*, ptrdiff_t)
    double dot_double(const double*, const double*, ptrdiff_t)


cdef enum:
    # A product is done in blocks, so that the packed part of b stays in the second-level cache.
    # Summing block by block also keeps the rounding error of a long sum small.
    BLOCK_DEPTH = 256
    BLOCK_COLUMNS = 256


cdef inline Py_ssize_t pieces(Py_ssize_t size, Py_ssize_t piece) noexcept nogil:
    # How many pieces it takes to cover `size`.
    return (size + piece - 1) // piece


cdef inline Py_ssize_t lanes(Py_ssize_t item_size) noexcept nogil:
    return <Py_ssize_t>lanes_float if item_size == sizeof(float) else <Py_ssize_t>lanes_double


cdef inline Py_ssize_t packed_bytes(
    Py_ssize_t depth, Py_ssize_t columns, Py_ssize_t item_size
) noexcept nogil:
    cdef Py_ssize_t panel_width = 2 * lanes(item_size)
    return pieces(columns, panel_width) * panel_width * depth * item_size


cdef inline double product_cost(
    double rows, Py_ssize_t columns, double depth, Py_ssize_t item_size
) noexcept nogil:
    # In nanoseconds. Storing a vector counts as a few multiply-adds.
    return 0.25 * rows * pieces(columns, lanes(item_size)) * (depth + 4)


cdef inline void fill_offsets(ptrdiff_t* offsets, Py_ssize_t count, ptrdiff_t step) noexcept nogil:
    cdef ptrdiff_t offset = 0
    cdef Py_ssize_t i
    for i in range(count):
        offsets[i] = offset
        offset += step


cdef inline void pack_b(
    Product* product, const floating* b, Py_ssize_t step, bint transposed, floating* panels
) noexcept nogil:
    # Copy `b` into `panels`, and make those the product's second operand.
    if floating is float:
        if transposed:
            pack_transposed_float(b, step, product.depth, product.columns, panels)
        else:
            pack_float(b, step, product.depth, product.columns, panels)
    elif transposed:
        pack_transposed_double(b, step, product.depth, product.columns, panels)
    else:
        pack_double(b, step, product.depth, product.columns, panels)
    product.b, product.b_step = panels, 2 * lanes(sizeof(floating))
    product.panel_step = product.depth * product.b_step


cdef inline void use_b_in_place(
    Product* product, const floating* b, Py_ssize_t step
) noexcept nogil:
    # The product's columns must be a whole number of vectors.
    product.b, product.b_step, product.panel_step = b, step, 2 * lanes(sizeof(floating))


cdef inline void multiply(Product* product, floating* out) noexcept nogil:
    product.out = out
    if floating is float:
        multiply_float(product)
    else:
        multiply_double(product)


cdef inline floating dot(const floating* x, const floating* y, Py_ssize_t size) noexcept nogil:
    if floating is float:
        return dot_float(x, y, size)
    else:
        return dot_double(x, y, size)


cdef inline void multiply_in_blocks(const Product* whole, floating* out) noexcept nogil:
    # For a product of any size whose `b` is ready. Its depth must not be 0.
    cdef Product block = whole[0]
    cdef Py_ssize_t j, p, panel, column_block, depth_block
    cdef Py_ssize_t depth_blocks = pieces(whole.depth, BLOCK_DEPTH)
    cdef Py_ssize_t depth = pieces(whole.depth, depth_blocks)
    for column_block in range(pieces(whole.columns, BLOCK_COLUMNS)):
        j = column_block * BLOCK_COLUMNS
        panel = j // (2 * lanes(sizeof(floating)))
        block.columns = min(whole.columns - j, <Py_ssize_t>BLOCK_COLUMNS)
        block.addend = NULL if whole.addend == NULL else <floating*>whole.addend + j
        block.addend_step = whole.addend_step
        for depth_block in range(depth_blocks):
            p = depth_block * depth
            block.depth, block.a_columns = min(whole.depth - p, depth), whole.a_columns + p
            block.b = <floating*>whole.b + panel * whole.panel_step + p * whole.b_step
            block.relu = whole.relu and depth_block == depth_blocks - 1
            multiply(&block, out + j)
            block.addend, block.addend_step = out + j, whole.out_step
