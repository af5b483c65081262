"""Reading and updating variables.

A read shares the variable's value, and an assignment swaps one pointer. An update, from
`assign_add` to Adam, is one pass over the variable and its slots, in place. Each holds the
variable's lock, so that threads lose no updates.
"""

from cython cimport floating
from libc.float cimport DBL_MIN, FLT_MIN
from libc.math cimport fabs, sqrt
from libc.stdint cimport int32_t, int64_t

from minitf_c.kernel cimport Call, register
from minitf_c.kernels.cells cimport writable
from minitf_c.platform cimport lock, unlock
from minitf_c.threads cimport parallel_for
from minitf_c.values cimport (
    FLOAT32, FLOAT64, INT32, INT64, Cell, Value, integer_at, release, retain, same_form,
)


cdef enum:
    # In the order of `minitf.ops.state.updates.UPDATES`.
    ADD, SUBTRACT, DESCENT, ADAM, MOMENTUM, ADAMAX, RMSPROP
    MOST_VARIABLES = 4
    MOST_SETTINGS = 8
    BLOCK = 1024

ctypedef fused number:
    float
    double
    int32_t
    int64_t


cdef struct Parameters:
    int64_t rule, nesterov
    int64_t handles, gradient_at  # How many inputs are variables, and which is the gradient.


cdef struct Update:
    int rule
    bint nesterov
    Value* gradient
    void* state[MOST_VARIABLES]  # The variable, then its slots.
    double settings[MOST_SETTINGS]  # The scalar inputs, in order.


cdef bint read(Call* call) noexcept nogil:
    cdef Cell* cell = <Cell*>call.inputs[0].data
    lock(&cell.guard)
    if cell.current != NULL:
        call.outputs[0] = retain(cell.current)
    unlock(&cell.guard)
    return call.outputs[0] != NULL


cdef bint assign(Call* call) noexcept nogil:
    cdef Cell* cell = <Cell*>call.inputs[0].data
    if call.inputs[1].kind != cell.kind:
        return False
    lock(&cell.guard)
    cdef Value* old = cell.current
    cell.current = retain(call.inputs[1])
    unlock(&cell.guard)
    release(old)
    return True


cdef inline floating flushed(floating x) noexcept nogil:
    """A running average of zeros decays into denormals, which many CPUs handle very slowly."""
    cdef floating tiny = FLT_MIN if floating is float else DBL_MIN
    return 0 if (x < tiny) & (x > -tiny) else x


cdef void adam(
    const Update* update, const floating* g, Py_ssize_t start, Py_ssize_t stop
) noexcept nogil:
    cdef floating* w = <floating*>update.state[0]
    cdef floating* m = <floating*>update.state[1]
    cdef floating* v = <floating*>update.state[2]
    cdef const double* s = &update.settings[0]  # beta1^t, beta2^t, rate, beta1, beta2, epsilon
    cdef floating rate = s[2] * sqrt(1 - s[1]) / (1 - s[0]), epsilon = s[5]
    cdef floating m_gain = 1 - s[3], v_gain = 1 - s[4], mean, square
    for i in range(start, stop):
        mean = flushed(m[i] + (g[i] - m[i]) * m_gain)
        square = flushed(v[i] + (g[i] * g[i] - v[i]) * v_gain)
        w[i] -= rate * mean / (<floating>sqrt(square) + epsilon)
        m[i], v[i] = mean, square


cdef void momentum(
    const Update* update, const floating* g, Py_ssize_t start, Py_ssize_t stop
) noexcept nogil:
    cdef floating* w = <floating*>update.state[0]
    cdef floating* velocity = <floating*>update.state[1]
    cdef floating rate = update.settings[0], inertia = update.settings[1], step
    cdef bint nesterov = update.nesterov
    for i in range(start, stop):
        step = flushed(velocity[i] * inertia + g[i])
        w[i] -= rate * (g[i] + inertia * step if nesterov else step)
        velocity[i] = step


cdef void adamax(
    const Update* update, const floating* g, Py_ssize_t start, Py_ssize_t stop
) noexcept nogil:
    cdef floating* w = <floating*>update.state[0]
    cdef floating* m = <floating*>update.state[1]
    cdef floating* largest = <floating*>update.state[2]
    cdef const double* s = &update.settings[0]  # beta1^t, rate, beta1, beta2, epsilon
    cdef floating rate = s[1] / (1 - s[0]), m_gain = 1 - s[2], beta2 = s[3], epsilon = s[4]
    cdef floating mean, size
    for i in range(start, stop):
        mean = flushed(m[i] + (g[i] - m[i]) * m_gain)
        size = flushed(max(beta2 * largest[i], <floating>fabs(g[i])))
        w[i] -= rate * mean / (size + epsilon)
        m[i], largest[i] = mean, size


cdef void rmsprop(
    const Update* update, const floating* g, Py_ssize_t start, Py_ssize_t stop
) noexcept nogil:
    cdef floating* w = <floating*>update.state[0]
    cdef floating* mean_square = <floating*>update.state[1]
    cdef floating* velocity = <floating*>update.state[2]
    cdef const double* s = &update.settings[0]  # rate, rho, momentum, epsilon
    cdef floating rate = s[0], gain = 1 - s[1], inertia = s[2], epsilon = s[3], square, step
    for i in range(start, stop):
        square = flushed(mean_square[i] + (g[i] * g[i] - mean_square[i]) * gain)
        step = flushed(velocity[i] * inertia + rate * g[i] / <floating>sqrt(square + epsilon))
        w[i] -= step
        mean_square[i], velocity[i] = square, step


cdef void run_typed(
    const Update* update, const number* g, Py_ssize_t start, Py_ssize_t stop
) noexcept nogil:
    cdef number* w = <number*>update.state[0]
    cdef number scale = 1 if update.rule == ADD else -1
    if update.rule <= DESCENT:
        if update.rule == DESCENT:
            scale = <number>-update.settings[0]
        for i in range(start, stop):
            w[i] += scale * g[i]
    elif number in floating:
        if update.rule == ADAM:
            adam(update, g, start, stop)
        elif update.rule == ADAMAX:
            adamax(update, g, start, stop)
        elif update.rule == RMSPROP:
            rmsprop(update, g, start, stop)
        else:
            momentum(update, g, start, stop)


cdef void run_blocks(void* shared, Py_ssize_t first, Py_ssize_t last) noexcept nogil:
    cdef const Update* update = <Update*>shared
    cdef Value* g = update.gradient
    cdef Py_ssize_t start = first * BLOCK, stop = min(last * BLOCK, g.size)
    if g.kind == FLOAT32:
        run_typed(update, <float*>g.data, start, stop)
    elif g.kind == FLOAT64:
        run_typed(update, <double*>g.data, start, stop)
    elif g.kind == INT32:
        run_typed(update, <int32_t*>g.data, start, stop)
    else:
        run_typed(update, <int64_t*>g.data, start, stop)


cdef bint update(Call* call) noexcept nogil:
    cdef const Parameters* given = <Parameters*>call.parameters
    cdef Update job
    cdef int handles = given.handles, settings = 0, i, j
    cdef Value* g = call.inputs[given.gradient_at]
    cdef Cell* cell = <Cell*>call.inputs[0].data
    cdef Cell* slot
    cdef bint ready = g.kind in (FLOAT32, FLOAT64, INT32, INT64)
    job.rule, job.nesterov, job.gradient = given.rule, given.nesterov, g
    for i in range(handles, call.input_count):
        if i != given.gradient_at:
            if call.inputs[i].kind > FLOAT64:
                return False
            job.settings[settings] = scalar(call.inputs[i])
            settings += 1
    for i in range(handles):
        for j in range(i):
            ready = ready and call.inputs[i] != call.inputs[j]
    if not ready:
        return False
    for i in range(handles):
        slot = <Cell*>call.inputs[i].data
        lock(&slot.guard)
        job.state[i] = writable(slot)
        ready = ready and job.state[i] != NULL and same_form(slot.current, g)
    if ready:
        parallel_for(run_blocks, &job, (g.size + BLOCK - 1) // BLOCK, 0.15 * handles * g.size)
    for i in range(handles):
        cell = <Cell*>call.inputs[i].data
        unlock(&cell.guard)
    return ready


cdef void add_typed_rows(floating* table, Value* rows, Value* indices) noexcept nogil:
    cdef Py_ssize_t width = rows.size // max(indices.size, 1), i, j
    cdef floating* target
    cdef const floating* source
    for i in range(indices.size):
        target, source = table + integer_at(indices, i) * width, <floating*>rows.data + i * width
        for j in range(width):
            target[j] += source[j]


cdef bint rows_fit(Value* table, Value* indices, Value* rows) noexcept nogil:
    cdef int axis
    if rows.kind != table.kind or table.rank == 0 or rows.rank != indices.rank + table.rank - 1:
        return False
    for axis in range(1, table.rank):
        if rows.shape[indices.rank + axis - 1] != table.shape[axis]:
            return False
    for i in range(indices.size):
        if not 0 <= integer_at(indices, i) < table.shape[0]:
            return False
    return True


cdef bint add_rows(Call* call) noexcept nogil:
    """Add rows to a variable at some indices, and touch no others."""
    cdef Cell* cell = <Cell*>call.inputs[0].data
    cdef Value* indices = call.inputs[1]
    cdef Value* rows = call.inputs[2]
    if rows.kind > FLOAT64:
        return False
    lock(&cell.guard)
    cdef void* table = writable(cell)
    cdef bint ready = table != NULL and rows_fit(cell.current, indices, rows)
    if ready and rows.kind == FLOAT32:
        add_typed_rows(<float*>table, rows, indices)
    elif ready:
        add_typed_rows(<double*>table, rows, indices)
    unlock(&cell.guard)
    return ready


cdef inline double scalar(const Value* x) noexcept nogil:
    return (<float*>x.data)[0] if x.kind == FLOAT32 else (<double*>x.data)[0]


cdef Parameters fields
register("read", read, {}, makes_outputs=True)
register("assign", assign)
register("add_rows", add_rows)
register("update", update, fields)
