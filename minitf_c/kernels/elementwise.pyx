"""One kernel for all elementwise ops, alone or fused.

It runs a short program, such as `t = x * w; t = t + b; out = tanh(t)`, on one block of elements at
a time. The temporaries of a block stay in the cache, so a chain of ops reads and writes main memory
once. A single op is a program of one step. An input that is broadcast is first spread over a block
of its own, which lets every formula be a plain loop.

`minitf.ops.native.elementwise` writes the `Program`. Operands are numbered inputs first, then
outputs, then temporaries.
"""

from cython cimport floating
from libc.stdint cimport int32_t, int64_t, uint8_t, uint16_t
from libc.string cimport memcpy

from minitf_c.kernel cimport Call, register
from minitf_c.kernels cimport formulas as f
from minitf_c.kernels.formulas cimport number
from minitf_c.pool cimport give_back, take
from minitf_c.threads cimport parallel_for
from minitf_c.values cimport BOOL, FLOAT32, FLOAT64, INT32, INT64, MAX_RANK, UINT8, Value


cdef extern from * nogil:
    """
    #ifdef __GNUC__
    #define prefetch(address) __builtin_prefetch(address, 0, 2)
    #else
    #define prefetch(address)
    #endif
    """
    void prefetch(const void* address)


FORMULAS = """
    AddV2 Sub Mul Neg Square SquaredDifference Abs Sign Maximum Minimum Relu ReluGrad
    Identity ZerosLike OnesLike
    RealDiv Reciprocal Sqrt Rsqrt SqrtGrad Exp Log Tanh TanhGrad Sigmoid SigmoidGrad
    Sin Cos Pow Floor DivNoNan MulNoNan
    Elu Softplus Erf
    FloorDiv FloorMod
    Less LessEqual Greater GreaterEqual Equal NotEqual LogicalAnd LogicalOr LogicalNot
    SelectV2 Cast
""".split()


cdef struct Step:
    int64_t formula, kind, result_kind, out, x, y, z


cdef struct Program:
    int64_t size, block, rank, temporaries, step_count, cost
    Step steps[1]  # Then a `Mode` for each input, the output's sizes, and each input's strides.


cdef enum Mode:
    DIRECT, SPREAD_ONCE, SPREAD_EACH_BLOCK


cdef struct Job:
    Call* call
    bint failed


ctypedef fused word:
    uint8_t
    uint16_t
    int32_t
    int64_t


cdef inline bint run_step(const Step* step, char** at, Py_ssize_t size) noexcept nogil:
    if step.kind == FLOAT32:
        return run_typed(step, at, <float*>at[step.x], size)
    if step.kind == FLOAT64:
        return run_typed(step, at, <double*>at[step.x], size)
    if step.kind == INT32:
        return run_typed(step, at, <int32_t*>at[step.x], size)
    if step.kind == INT64:
        return run_typed(step, at, <int64_t*>at[step.x], size)
    if step.kind == UINT8 or step.kind == BOOL:
        return run_typed(step, at, <uint8_t*>at[step.x], size)
    return False


cdef inline bint run_typed(const Step* step, char** at, number* x, Py_ssize_t size) noexcept nogil:
    cdef number* out = <number*>at[step.out]
    cdef number* y = <number*>at[step.y]
    if step.formula < f.DIV:
        return f.arithmetic(step.formula, out, x, y, size)
    if step.formula < f.ELU:
        if number in floating:
            return f.calculus(step.formula, out, x, y, size)
    elif step.formula < f.FLOOR_DIV:
        if number in floating:
            return f.rectify(step.formula, out, x, size)
    elif step.formula < f.LESS:
        if number is int32_t or number is int64_t:
            return f.divide_integers(step.formula, out, x, y, size)
    elif step.formula < f.SELECT:
        return f.compare(step.formula, <uint8_t*>out, x, y, size)
    elif step.formula == f.SELECT:
        f.select(out, <uint8_t*>x, y, <number*>at[step.z], size)
        return True
    else:
        return cast_to(step.result_kind, out, x, size)
    return False


cdef inline bint run_on_one_float(const Step* step, char** at) noexcept nogil:
    """The commonest steps of a chain of scalars, which cost far less than setting up a loop."""
    if step.kind != FLOAT32 or step.formula > f.MUL:
        return False
    cdef float x = (<float*>at[step.x])[0], y = (<float*>at[step.y])[0]
    cdef float* out = <float*>at[step.out]
    out[0] = x * y if step.formula == f.MUL else x + y if step.formula == f.ADD else x - y
    return True


cdef bint cast_to(int kind, void* out, number* x, Py_ssize_t size) noexcept nogil:
    if kind == FLOAT32:
        f.cast(<float*>out, x, size)
    elif kind == FLOAT64:
        f.cast(<double*>out, x, size)
    elif kind == INT32:
        f.cast(<int32_t*>out, x, size)
    elif kind == INT64:
        f.cast(<int64_t*>out, x, size)
    elif kind == UINT8:
        f.cast(<uint8_t*>out, x, size)
    elif kind == BOOL:
        for i in range(size):
            (<uint8_t*>out)[i] = x[i] != 0
    else:
        return False
    return True


cdef void spread_words(
    word* out, const word* source, Py_ssize_t start, Py_ssize_t count,
    int rank, const int64_t* sizes, const int64_t* strides,
) noexcept nogil:
    """Copy what elements `start` to `start + count` of the output see of a broadcast input."""
    cdef int64_t index[MAX_RANK]
    cdef Py_ssize_t offset = 0, run, i
    cdef int last = rank - 1, axis
    cdef word repeated
    for axis in range(last, -1, -1):
        start, index[axis] = start // sizes[axis], start % sizes[axis]
        offset += index[axis] * strides[axis]
    while count > 0:
        run = min(count, sizes[last] - index[last])
        if strides[last] == 0:
            repeated = source[offset]
            for i in range(run):
                out[i] = repeated
        else:
            memcpy(out, source + offset, run * sizeof(word))
        out, count = out + run, count - run
        index[last] += run
        offset += run * strides[last]
        axis = last
        while axis > 0 and index[axis] == sizes[axis]:  # Carry, as an odometer does.
            offset += strides[axis - 1] - sizes[axis] * strides[axis]
            index[axis] = 0
            axis -= 1
            index[axis] += 1


cdef void spread(
    char* out, const Value* x, Py_ssize_t start, Py_ssize_t count,
    int rank, const int64_t* sizes, const int64_t* strides,
) noexcept nogil:
    if x.item_size == 4:
        spread_words(<int32_t*>out, <int32_t*>x.data, start, count, rank, sizes, strides)
    elif x.item_size == 8:
        spread_words(<int64_t*>out, <int64_t*>x.data, start, count, rank, sizes, strides)
    elif x.item_size == 2:
        spread_words(<uint16_t*>out, <uint16_t*>x.data, start, count, rank, sizes, strides)
    else:
        spread_words(<uint8_t*>out, <uint8_t*>x.data, start, count, rank, sizes, strides)


cdef inline void fetch_ahead(const char* start, Py_ssize_t size) noexcept nogil:
    """Have the next block on its way while the formulas work on this one."""
    cdef Py_ssize_t line
    for line in range(size // 64):
        prefetch(start + 64 * line)


cdef bint run_blocks_with(
    Call* call, Py_ssize_t first, Py_ssize_t last, char** at, char* scratch, Py_ssize_t pitch
) noexcept nogil:
    """`at` will point at each operand's current block; `scratch` has `pitch` bytes for each."""
    cdef const Program* program = <const Program*>call.parameters
    cdef const Step* steps = &program.steps[0]
    cdef const int64_t* modes = <const int64_t*>(steps + program.step_count)
    cdef const int64_t* sizes = modes + call.input_count
    cdef int inputs = call.input_count, outputs = call.output_count, rank = program.rank
    cdef Py_ssize_t start, count, block, i
    cdef Value* value
    for i in range(inputs + outputs + program.temporaries):
        at[i] = scratch + i * pitch
    for block in range(first, last):
        start = block * program.block
        count = min(program.block, program.size - start)
        for i in range(inputs):
            value = call.inputs[i]
            if modes[i] == DIRECT:
                at[i] = <char*>value.data + start * value.item_size
                if block + 2 < last and program.step_count > 1:
                    fetch_ahead(at[i] + count * value.item_size, count * value.item_size)
            elif modes[i] == SPREAD_EACH_BLOCK or block == first:
                spread(at[i], value, start, count, rank, sizes, sizes + (i + 1) * rank)
        for i in range(outputs):
            at[inputs + i] = <char*>call.outputs[i].data + start * call.outputs[i].item_size
        for i in range(program.step_count):
            if count == 1 and run_on_one_float(&steps[i], at):
                continue
            if not run_step(&steps[i], at, count):
                return False
    return True


cdef void run_blocks(void* shared, Py_ssize_t first, Py_ssize_t last) noexcept nogil:
    cdef Job* job = <Job*>shared
    cdef const Program* program = <const Program*>job.call.parameters
    cdef Py_ssize_t operands = job.call.input_count + job.call.output_count + program.temporaries
    cdef Py_ssize_t pitch = 8 if program.block == 1 else (8 * program.block + 63) // 64 * 64
    cdef Py_ssize_t size = operands * (pitch + sizeof(char*))
    cdef int64_t small[64]
    cdef char* scratch = <char*>small if size <= 512 else <char*>take(size)
    if scratch == NULL:
        job.failed = True
        return
    if not run_blocks_with(
        job.call, first, last, <char**>(scratch + operands * pitch), scratch, pitch
    ):
        job.failed = True
    if size > 512:
        give_back(scratch, size)


cdef bint elementwise(Call* call) noexcept nogil:
    cdef const Program* program = <const Program*>call.parameters
    cdef Job job = Job(call, False)
    if program.size > program.block:
        parallel_for(run_blocks, &job, (program.size - 1) // program.block + 1, program.cost)
    elif program.size > 0:
        run_blocks(&job, 0, 1)
    return not job.failed


def supports(int formula, int kind, int result_kind):
    """Is there a loop for this formula on these dtypes?"""
    cdef char* nothing = NULL
    cdef Step step = Step(formula, kind, result_kind, 0, 0, 0, 0)
    return run_step(&step, &nothing, 0)


cdef Program fields
register("elementwise", elementwise, dict(fields, modes=[0], sizes=[0], strides=[[0]]))
