"""Matrix products: `a @ b + addend`, with optional transposes and a ReLU.

The arithmetic is in simd_product.h. This file feeds it: it gives each thread a part of the output,
and cuts that part into blocks whose operands fit in the cache. A thread owns whole sums and adds
them up in a fixed order, so the result is the same for any number of threads.
"""

from cython cimport floating
from libc.stdint cimport int32_t, int64_t

from minitf_c.kernel cimport Call, register
from minitf_c.kernels.product cimport (
    BLOCK_COLUMNS, BLOCK_DEPTH, TILE_ROWS, Product, dot, fill_offsets, lanes, multiply, pack_b,
    packed_bytes, pieces, product_cost, use_b_in_place,
)
from minitf_c.platform cimport allocate_aligned, atomic_write, free_aligned
from minitf_c.threads cimport parallel_for
from minitf_c.values cimport FLOAT32, FLOAT64


cdef enum:
    NO_ADDEND, BIAS_ROW, FULL_ADDEND


cdef enum:
    BLOCK_ROWS = 32 * TILE_ROWS
    SMALL_BYTES = 32 * 1024  # A `b` up to this size stays in the nearest cache.
    FEW_ROWS = 4 * TILE_ROWS  # They read `b` too seldom to pay for a copy of it.
    DOT_DEPTH = 4096


cdef struct Operands:
    int64_t m, n, k, transpose_a, transpose_b


cdef struct Layer:
    Operands operands
    int64_t addend, relu  # The kind of addend, and whether a ReLU follows.


cdef struct Batch:
    Operands operands
    int64_t count
    int64_t pairs[1]  # For each output matrix, which one of `a` and which of `b`.


cdef struct Matmul:
    # out (m, n) = a (m, k) @ b (k, n). The steps lead from one stored row to the next.
    Py_ssize_t m, n, k, item_size
    const char* a
    const char* b
    const char* addend
    char* out
    Py_ssize_t a_step, b_step, addend_step, out_step
    bint transpose_a, transpose_b, relu
    bint by_dots
    const int64_t* pairs  # Those of a `Batch`.
    int32_t* failed


cdef bint matmul(Call* call) noexcept nogil:
    cdef const Layer* layer = <Layer*>call.parameters
    cdef Matmul job
    cdef int32_t failed = False
    if not describe(call, &layer.operands, &job, &failed):
        return False
    if layer.addend != NO_ADDEND:
        job.addend = <char*>call.inputs[2].data
        job.addend_step = job.n if layer.addend == FULL_ADDEND else 0
    elif job.n == 1 and job.transpose_a:
        # One column would fill one lane of each vector. Its transpose is the same in memory.
        job.a, job.b, job.m, job.n = job.b, job.a, 1, job.m
        job.a_step, job.b_step, job.out_step = job.k, job.n, job.n
        job.transpose_a = job.transpose_b = False
    job.relu = layer.relu
    share_out(&job)
    return not failed


cdef bint batch_matmul(Call* call) noexcept nogil:
    cdef const Batch* batch = <Batch*>call.parameters
    cdef Matmul job
    cdef int32_t failed = False
    if not describe(call, &batch.operands, &job, &failed):
        return False
    job.pairs = &batch.pairs[0]
    parallel_for(do_batches, &job, batch.count, batch.count * (50 + cost_of(&job)))
    return not failed


cdef inline bint describe(
    Call* call, const Operands* operands, Matmul* job, int32_t* failed
) noexcept nogil:
    """Fill in what both kernels have in common. False if the dtype is not one of ours."""
    cdef int kind = call.outputs[0].kind
    job.m, job.n, job.k = operands.m, operands.n, operands.k
    job.item_size = call.outputs[0].item_size
    job.a, job.b = <char*>call.inputs[0].data, <char*>call.inputs[1].data
    job.out = <char*>call.outputs[0].data
    # A single row or column is stored just as its transpose is.
    job.transpose_a = operands.transpose_a and job.m > 1
    job.transpose_b = operands.transpose_b or job.n == 1
    job.a_step = job.m if job.transpose_a else job.k
    job.b_step = job.k if job.transpose_b else job.n
    job.out_step = job.n
    job.addend, job.addend_step, job.relu, job.failed = NULL, 0, False, failed
    # With a vector on either side most of a tile would be idle.
    job.by_dots = job.transpose_b and not job.transpose_a and min(job.m, job.n) == 1 and job.k > 16
    return kind == FLOAT32 or kind == FLOAT64


cdef inline double cost_of(const Matmul* job) noexcept nogil:
    if job.by_dots:
        return job.m * job.n * (5 + 0.1 * job.k)
    return product_cost(job.m + 4, job.n, job.k, job.item_size)  # Reading b costs about 4 rows.


cdef void share_out(Matmul* job) noexcept nogil:
    """Split the longer side, since each thread has to read all of the other operand."""
    if job.m == 0 or job.n == 0:
        return
    if job.m > job.n:
        parallel_for(do_rows, job, pieces(job.m, TILE_ROWS), cost_of(job))
    else:
        parallel_for(do_columns, job, pieces(job.n, lanes(job.item_size)), cost_of(job))


cdef void do_batches(void* job, Py_ssize_t start, Py_ssize_t stop) noexcept nogil:
    cdef const Matmul* batch = <Matmul*>job
    cdef Matmul one = batch[0]
    cdef Py_ssize_t i
    for i in range(start, stop):
        one.a = batch.a + batch.pairs[2 * i] * one.m * one.k * one.item_size
        one.b = batch.b + batch.pairs[2 * i + 1] * one.k * one.n * one.item_size
        one.out = batch.out + i * one.m * one.n * one.item_size
        share_out(&one)  # Finds the other threads free if this is the only matrix.


cdef void do_rows(void* job, Py_ssize_t start, Py_ssize_t stop) noexcept nogil:
    """Compute some rows of the output. `start` and `stop` count tiles."""
    cdef Matmul part = (<Matmul*>job)[0]
    cdef Py_ssize_t first = start * TILE_ROWS
    part.m = min(part.m, stop * TILE_ROWS) - first
    part.a += first * (1 if part.transpose_a else part.a_step) * part.item_size
    part.out += first * part.out_step * part.item_size
    if part.addend != NULL:
        part.addend += first * part.addend_step * part.item_size
    compute(&part)


cdef void do_columns(void* job, Py_ssize_t start, Py_ssize_t stop) noexcept nogil:
    """Compute some columns of the output. `start` and `stop` count vectors."""
    cdef Matmul part = (<Matmul*>job)[0]
    cdef Py_ssize_t first = start * lanes(part.item_size)
    part.n = min(part.n, stop * lanes(part.item_size)) - first
    part.b += first * (part.b_step if part.transpose_b else 1) * part.item_size
    part.out += first * part.item_size
    if part.addend != NULL:
        part.addend += first * part.item_size
    compute(&part)


cdef void compute(const Matmul* job) noexcept nogil:
    """Do a whole job on this thread."""
    if job.by_dots:
        if job.item_size == sizeof(float):
            by_dots(job, <float*>job.out)
        else:
            by_dots(job, <double*>job.out)
        return

    cdef char[SMALL_BYTES + 64] on_stack
    cdef char* panels = on_stack + (-<size_t>on_stack) % 64  # The start of a cache line.
    cdef Py_ssize_t size = packed_bytes(
        min(job.k, <Py_ssize_t>BLOCK_DEPTH), min(job.n, <Py_ssize_t>BLOCK_COLUMNS), job.item_size
    )
    if size > SMALL_BYTES:
        # Not from the pool, whose last block may be in another core's cache.
        panels = <char*>allocate_aligned(size)
    if panels == NULL:
        atomic_write(job.failed, True)
    elif job.item_size == sizeof(float):
        by_blocks(job, <float*>panels)
    else:
        by_blocks(job, <double*>panels)
    if size > SMALL_BYTES:
        free_aligned(panels)


cdef void by_blocks(const Matmul* job, floating* panels) noexcept nogil:
    """Go through the blocks of `b`, and multiply each by the columns of `a` that meet it."""
    cdef ptrdiff_t[BLOCK_ROWS] a_rows
    cdef ptrdiff_t[BLOCK_DEPTH] a_columns
    fill_offsets(a_rows, min(job.m, <Py_ssize_t>BLOCK_ROWS), 1 if job.transpose_a else job.a_step)
    fill_offsets(
        a_columns, min(job.k, <Py_ssize_t>BLOCK_DEPTH), job.a_step if job.transpose_a else 1
    )
    cdef Product block
    block.a_rows, block.a_columns, block.out_step = a_rows, a_columns, job.out_step

    cdef Py_ssize_t j, p, column_block, depth_block
    cdef Py_ssize_t depth_blocks = max(1, pieces(job.k, BLOCK_DEPTH))
    cdef Py_ssize_t depth = pieces(job.k, depth_blocks)  # Even blocks leave no thin last one.
    for column_block in range(pieces(job.n, BLOCK_COLUMNS)):
        j = column_block * BLOCK_COLUMNS
        block.columns = min(job.n - j, <Py_ssize_t>BLOCK_COLUMNS)
        for depth_block in range(depth_blocks):
            p = depth_block * depth
            block.depth = min(job.k - p, depth)
            block.relu = job.relu and depth_block == depth_blocks - 1
            choose_b(job, &block, p, j, panels)
            multiply_block(job, &block, p, j, <floating*>job.out + j)


cdef inline void choose_b(
    const Matmul* job, Product* block, Py_ssize_t p, Py_ssize_t j, floating* panels
) noexcept nogil:
    """Point `block` at the part of `b` that starts at (p, j). Pack it if that pays."""
    cdef const floating* b = <floating*>job.b
    b += j * job.b_step + p if job.transpose_b else p * job.b_step + j
    cdef bint has_whole_vectors = not job.transpose_b and job.n % lanes(sizeof(floating)) == 0
    cdef bint is_small = block.depth * job.b_step * job.item_size <= SMALL_BYTES
    if has_whole_vectors and (is_small or job.m <= FEW_ROWS):
        use_b_in_place(block, b, job.b_step)
    else:
        pack_b(block, b, job.b_step, job.transpose_b, panels)


cdef inline void multiply_block(
    const Matmul* job, Product* block, Py_ssize_t p, Py_ssize_t j, floating* out
) noexcept nogil:
    """Add the product with the block of `b` at (p, j) to every row of the output."""
    cdef const floating* a = <floating*>job.a
    cdef Py_ssize_t i, row_block
    for row_block in range(pieces(job.m, BLOCK_ROWS)):
        i = row_block * BLOCK_ROWS
        block.rows = min(job.m - i, <Py_ssize_t>BLOCK_ROWS)
        block.a = a + (p * job.a_step + i if job.transpose_a else i * job.a_step + p)
        if p > 0:
            block.addend, block.addend_step = out + i * job.out_step, job.out_step
        elif job.addend != NULL:
            block.addend = <floating*>job.addend + i * job.addend_step + j
            block.addend_step = job.addend_step
        else:
            block.addend, block.addend_step = NULL, 0
        multiply(block, out + i * job.out_step)


cdef void by_dots(const Matmul* job, floating* out) noexcept nogil:
    """Each output as a dot product of two stored rows."""
    cdef const floating* a
    cdef const floating* b
    cdef Py_ssize_t i, j, p, piece
    cdef double total
    for i in range(job.m):
        for j in range(job.n):
            a, b = <floating*>job.a + i * job.a_step, <floating*>job.b + j * job.b_step
            total = 0 if job.addend == NULL else (<floating*>job.addend)[i * job.addend_step + j]
            for piece in range(pieces(job.k, DOT_DEPTH)):
                p = piece * DOT_DEPTH
                total += dot(a + p, b + p, min(job.k - p, <Py_ssize_t>DOT_DEPTH))
            out[i * job.out_step + j] = 0 if job.relu and total < 0 else total


cdef Layer layer_fields
cdef Batch batch_fields
register("matmul", matmul, layer_fields)
register("batch_matmul", batch_matmul, batch_fields)
