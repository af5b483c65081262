"""Ops that move elements without computing anything, so one kernel serves every dtype.

Transposing, slicing, padding, tiling, joining and splitting are all *moves*: copy a strided window
of an input onto a strided window of an output. `minitf.ops.native.moves` describes them.
"""

from cython cimport floating
from libc.stdint cimport int32_t, int64_t, uint8_t, uint16_t
from libc.string cimport memcpy, memset

from minitf_c.kernel cimport Call, register
from minitf_c.threads cimport parallel_for
from minitf_c.values cimport (
    FLOAT32, FLOAT64, MAX_RANK, Value, byte_size, integer_at, is_numeric, new_value, new_view,
    release, retain,
)

ctypedef fused word:
    uint8_t
    uint16_t
    int32_t
    int64_t


cdef enum:
    CLEAR, ADD, ROUND  # The sweeps of a segment sum.
    WORTH_SHARING = 32768  # Elements of one move.


cdef struct Axis:
    int64_t size, source_stride, target_stride


cdef struct Move:
    int64_t source, source_offset, target, target_offset, rank
    Axis axes[1]


cdef struct Moves:
    int64_t zero_first, count
    Move moves[1]  # Each starts where the axes of the one before it end.


cdef struct Copy:
    char* out
    char* x
    const Axis* axes
    int rank, width


cdef struct View:
    int64_t rank
    int64_t shape[1]


cdef struct Gather:
    # x is seen as (batches, outer, size, inner), and the indices as (batches, picks).
    int64_t batches, outer, size, inner, picks


cdef struct Segments:
    int64_t count, width


cdef void copy_window(word* out, const word* x, const Axis* axis, int rank) noexcept nogil:
    cdef Py_ssize_t i, size = axis.size, step = axis.source_stride, out_step = axis.target_stride
    cdef word repeated
    if rank > 1:
        for i in range(size):
            copy_window(out + i * out_step, x + i * step, axis + 1, rank - 1)
    elif step == 1 and out_step == 1:
        memcpy(out, x, size * sizeof(word))
    elif step == 0 and out_step == 1:
        repeated = x[0]
        for i in range(size):
            out[i] = repeated
    else:
        for i in range(size):
            out[i * out_step] = x[i * step]


cdef void copy_part(void* shared, Py_ssize_t first, Py_ssize_t last) noexcept nogil:
    """Copy the part of a window that lies between two positions on its first axis."""
    cdef const Copy* job = <Copy*>shared
    cdef Axis axes[MAX_RANK]
    memcpy(axes, job.axes, job.rank * sizeof(Axis))
    axes[0].size = last - first
    copy_any(
        job.out + first * axes[0].target_stride * job.width,
        job.x + first * axes[0].source_stride * job.width,
        axes, job.rank, job.width,
    )


cdef inline void copy_any(char* out, char* x, const Axis* axes, int rank, int width) noexcept nogil:
    if width == 4:
        copy_window(<int32_t*>out, <int32_t*>x, axes, rank)
    elif width == 8:
        copy_window(<int64_t*>out, <int64_t*>x, axes, rank)
    elif width == 2:
        copy_window(<uint16_t*>out, <uint16_t*>x, axes, rank)
    else:
        copy_window(<uint8_t*>out, <uint8_t*>x, axes, rank)


cdef bint moves(Call* call) noexcept nogil:
    cdef const Moves* given = <Moves*>call.parameters
    cdef const Move* move = &given.moves[0]
    cdef Copy job
    cdef double size
    if not is_numeric(call.outputs[0]):
        return False
    if given.zero_first:
        memset(call.outputs[0].data, 0, byte_size(call.outputs[0]))
    job.width = call.outputs[0].item_size
    for _ in range(given.count):
        job.axes = &move.axes[0]
        job.rank, size = move.rank, 1
        job.out = <char*>call.outputs[move.target].data + job.width * move.target_offset
        job.x = <char*>call.inputs[move.source].data + job.width * move.source_offset
        for i in range(job.rank):
            size *= job.axes[i].size
        if size > WORTH_SHARING and job.rank <= MAX_RANK:
            parallel_for(copy_part, &job, job.axes[0].size, 0.2 * size)
        else:
            copy_any(job.out, job.x, job.axes, job.rank, job.width)
        move = <const Move*>(job.axes + job.rank)
    return True


cdef bint identity(Call* call) noexcept nogil:
    for i in range(call.output_count):
        call.outputs[i] = retain(call.inputs[i])
    return True


cdef bint view(Call* call) noexcept nogil:
    """The same memory under another shape."""
    cdef const View* given = <View*>call.parameters
    if is_numeric(call.inputs[0]) and given.rank <= MAX_RANK:
        call.outputs[0] = new_view(call.inputs[0], given.rank, &given.shape[0])
    return call.outputs[0] != NULL


cdef bint gather(Call* call) noexcept nogil:
    """out[batch, o, i] = x[batch, o, indices[batch, i]]."""
    cdef const Gather* given = <Gather*>call.parameters
    cdef Value* indices = call.inputs[1]
    cdef int64_t outer = given.outer, size = given.size, picks = given.picks, index
    cdef Py_ssize_t row = given.inner * call.inputs[0].item_size, block, i
    cdef char* x = <char*>call.inputs[0].data
    cdef char* out = <char*>call.outputs[0].data
    if not is_numeric(call.inputs[0]) or call.outputs[0].size == 0:
        return False
    for block in range(given.batches * outer):
        for i in range(picks):
            index = integer_at(indices, block // outer * picks + i)
            if not 0 <= index < size:
                return False
            memcpy(out, x + (block * size + index) * row, row)
            out += row
    return True


cdef void add_rows(
    floating* out, double* totals, const floating* x, const Value* ids, int64_t width
) noexcept nogil:
    """Totals are kept in 64 bits. Only the segments in use are touched: a table may be huge."""
    cdef int64_t start, row, i
    for sweep in range(3):
        for row in range(ids.size):
            if integer_at(ids, row) < 0:  # That means "leave this row out".
                continue
            start = integer_at(ids, row) * width
            if sweep == CLEAR:
                for i in range(width):
                    totals[start + i] = 0
            elif sweep == ADD:
                for i in range(width):
                    totals[start + i] += x[row * width + i]
            else:
                for i in range(width):
                    out[start + i] = <floating>totals[start + i]


cdef bint segment_sum(Call* call) noexcept nogil:
    """out[ids[i]] += x[i], the transpose of a gather."""
    cdef const Segments* segments = <Segments*>call.parameters
    cdef Value* x = call.inputs[0]
    cdef Value* ids = call.inputs[1]
    cdef Value* out = call.outputs[0]
    cdef int64_t size = out.size, width = segments.width
    if x.kind != FLOAT32 and x.kind != FLOAT64:
        return False
    for row in range(ids.size):
        if integer_at(ids, row) >= segments.count:
            return False
    cdef Value* totals = retain(out) if x.kind == FLOAT64 else new_value(FLOAT64, 1, &size)
    if totals == NULL:
        return False
    memset(out.data, 0, byte_size(out))
    if x.kind == FLOAT32:
        add_rows(<float*>out.data, <double*>totals.data, <float*>x.data, ids, width)
    else:
        add_rows(<double*>out.data, <double*>totals.data, <double*>x.data, ids, width)
    release(totals)
    return True


cdef bint add_one_row(Call* call) noexcept nogil:
    """out = total, with out[index] += row. It may be the same memory as the total."""
    cdef Value* total = call.inputs[0]
    cdef Value* row = call.inputs[1]
    cdef Value* out = call.outputs[0]
    cdef int64_t index = integer_at(call.inputs[2], 0), i
    if out.kind > FLOAT64 or not 0 <= index < out.shape[0]:
        return False
    if out.data != total.data:
        memcpy(out.data, total.data, byte_size(out))
    if out.kind == FLOAT32:
        for i in range(row.size):
            (<float*>out.data)[index * row.size + i] += (<float*>row.data)[i]
    else:
        for i in range(row.size):
            (<double*>out.data)[index * row.size + i] += (<double*>row.data)[i]
    return True


cdef Moves moves_fields
cdef View view_fields
cdef Gather gather_fields
cdef Segments segments_fields
register("moves", moves, moves_fields)
register("identity", identity, {}, makes_outputs=True)
register("view", view, view_fields, makes_outputs=True)
register("add_one_row", add_one_row)
register("gather", gather, gather_fields)
register("segment_sum", segment_sum, segments_fields)
