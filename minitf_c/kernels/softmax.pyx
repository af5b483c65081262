"""Softmax along the last axis, and the cross-entropies that are built on it.

exp(1000) overflows, but softmax does not change when a row is shifted. So each row is shifted until
its largest element is 0. The exponentials of many short rows are taken in one long loop, which
fills the vector registers even when there are only two classes.

Parameters: the number of classes.
"""

from cython cimport floating
from libc.stdint cimport int64_t

from minitf_c.kernel cimport Call, register
from minitf_c.kernels.rows cimport row_max, row_sum
from minitf_c.kernels.vector_math cimport exp, log
from minitf_c.threads cimport parallel_for
from minitf_c.values cimport FLOAT32, FLOAT64, Value, integer_at


cdef enum:
    SOFTMAX, LOG_SOFTMAX, DENSE_LOSS, SPARSE_LOSS
    ROWS = 64  # At a time.


cdef struct Job:
    int kind
    int64_t rows, classes
    Value* logits
    Value* labels
    Value* loss
    Value* out


cdef inline void exponentiate(
    const floating* x, floating* out, floating* shifts, floating* sums, int rows, int64_t classes
) noexcept nogil:
    """out = softmax(x), so that log_softmax(x) = x - shifts - log(sums)."""
    cdef floating largest, scale
    cdef double total
    cdef Py_ssize_t row, i
    for row in range(rows):
        largest = row_max(x + row * classes, classes)
        for i in range(row * classes, (row + 1) * classes):
            out[i] = x[i] - largest
        shifts[row] = largest
    for i in range(rows * classes):
        out[i] = exp(out[i])
    for row in range(rows):
        total = row_sum(out + row * classes, classes)
        sums[row], scale = <floating>total, <floating>(1 / total)
        for i in range(row * classes, (row + 1) * classes):
            out[i] *= scale


cdef void run_rows(const Job* job, const floating* x, Py_ssize_t first, int rows) noexcept nogil:
    cdef floating shifts[ROWS]
    cdef floating logs[ROWS]
    cdef int64_t classes = job.classes, row, i
    cdef floating* out = <floating*>job.out.data + first * classes
    cdef const floating* labels
    cdef double loss, weight
    x += first * classes
    exponentiate(x, out, shifts, logs, rows, classes)
    if job.kind == SOFTMAX:
        return
    for row in range(rows):
        logs[row] = log(logs[row])
    for row in range(rows):
        if job.kind == LOG_SOFTMAX:
            for i in range(row * classes, (row + 1) * classes):
                out[i] = (x[i] - shifts[row]) - logs[row]
        elif job.kind == SPARSE_LOSS:  # The second output is the loss's gradient: softmax - labels.
            i = row * classes + integer_at(job.labels, first + row)
            (<floating*>job.loss.data)[first + row] = logs[row] - (x[i] - shifts[row])
            out[i] -= 1
        else:
            labels, loss, weight = <floating*>job.labels.data + first * classes, 0, 0
            for i in range(row * classes, (row + 1) * classes):
                if labels[i] != 0:  # A class that is masked with -inf costs nothing.
                    loss += labels[i] * (logs[row] - (x[i] - shifts[row]))
                weight += labels[i]
            for i in range(row * classes, (row + 1) * classes):
                out[i] = out[i] * <floating>weight - labels[i]
            (<floating*>job.loss.data)[first + row] = <floating>loss


cdef void run_groups(void* shared, Py_ssize_t first, Py_ssize_t last) noexcept nogil:
    cdef const Job* job = <Job*>shared
    cdef int rows
    cdef Py_ssize_t group
    for group in range(first, last):
        rows = min(ROWS, job.rows - group * ROWS)
        if job.logits.kind == FLOAT32:
            run_rows(job, <float*>job.logits.data, group * ROWS, rows)
        else:
            run_rows(job, <double*>job.logits.data, group * ROWS, rows)


cdef bint run(int kind, Call* call) noexcept nogil:
    cdef Value* logits = call.inputs[0]
    if logits.kind > FLOAT64 or logits.size == 0 or logits.rank == 0:
        return False
    cdef Py_ssize_t classes = logits.shape[logits.rank - 1]
    cdef Job job = Job(
        kind, logits.size // classes, classes, logits, call.inputs[call.input_count - 1],
        call.outputs[0], call.outputs[call.output_count - 1],
    )
    if kind == SPARSE_LOSS:
        for row in range(job.rows):
            if not 0 <= integer_at(job.labels, row) < job.classes:
                return False
    parallel_for(run_groups, &job, (job.rows + ROWS - 1) // ROWS, 2.0 * logits.size)
    return True


cdef bint softmax(Call* call) noexcept nogil:
    return run(SOFTMAX, call)


cdef bint log_softmax(Call* call) noexcept nogil:
    return run(LOG_SOFTMAX, call)


cdef bint cross_entropy(Call* call) noexcept nogil:
    return run(DENSE_LOSS, call)


cdef bint sparse_cross_entropy(Call* call) noexcept nogil:
    return run(SPARSE_LOSS, call)


register("softmax", softmax)
register("log_softmax", log_softmax)
register("cross_entropy", cross_entropy)
register("sparse_cross_entropy", sparse_cross_entropy)
