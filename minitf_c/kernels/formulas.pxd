# The elementwise ops, each as one loop that the compiler can vectorise.
# `out` may be the same array as an input. A function returns False for a formula that it lacks.

from cython cimport floating
from libc cimport math
from libc.stdint cimport int32_t, int64_t, uint8_t

from minitf_c.kernels.vector_math cimport erf, exp, log, sigmoid, tanh


ctypedef fused number:
    float
    double
    int32_t
    int64_t
    uint8_t

ctypedef fused other_number:
    float
    double
    int32_t
    int64_t
    uint8_t

ctypedef fused signed_integer:
    int32_t
    int64_t


cdef enum:
    # In the order of `elementwise.FORMULAS`.
    ADD, SUB, MUL, NEG, SQUARE, SQUARED_DIFFERENCE, ABS, SIGN, MAXIMUM, MINIMUM, RELU, RELU_GRAD
    COPY, ZEROS, ONES
    DIV, RECIPROCAL, SQRT, RSQRT, SQRT_GRAD, EXP, LOG, TANH, TANH_GRAD, SIGMOID, SIGMOID_GRAD
    SIN, COS, POW, FLOOR, DIV_NO_NAN, MUL_NO_NAN
    ELU, SOFTPLUS, ERF
    FLOOR_DIV, FLOOR_MOD
    LESS, LESS_EQUAL, GREATER, GREATER_EQUAL, EQUAL, NOT_EQUAL, AND, OR, NOT
    SELECT, CAST


cdef inline bint arithmetic(
    int formula, number* out, const number* x, const number* y, Py_ssize_t size
) noexcept nogil:
    cdef Py_ssize_t i
    cdef number a, b  # Loaded before a choice, so that the compiler can vectorise it.
    if formula == ADD:
        for i in range(size):
            out[i] = x[i] + y[i]
    elif formula == SUB:
        for i in range(size):
            out[i] = x[i] - y[i]
    elif formula == MUL:
        for i in range(size):
            out[i] = x[i] * y[i]
    elif formula == NEG:
        for i in range(size):
            out[i] = -x[i]
    elif formula == SQUARE:
        for i in range(size):
            out[i] = x[i] * x[i]
    elif formula == SQUARED_DIFFERENCE:
        for i in range(size):
            out[i] = (x[i] - y[i]) * (x[i] - y[i])
    elif formula == ABS:
        for i in range(size):
            a = x[i]
            out[i] = a if a > 0 else 0 - a
    elif formula == SIGN:
        for i in range(size):
            a = x[i]
            out[i] = <number>((a > 0) - (a < 0)) if a == a else a
    elif formula == MAXIMUM:
        for i in range(size):
            a, b = x[i], y[i]
            out[i] = a if (a >= b) | (a != a) else b  # NaN wins, on either side.
    elif formula == MINIMUM:
        for i in range(size):
            a, b = x[i], y[i]
            out[i] = a if (a <= b) | (a != a) else b
    elif formula == RELU:
        for i in range(size):
            a = x[i]
            out[i] = 0 if a < 0 else a
    elif formula == RELU_GRAD:
        for i in range(size):
            a = x[i]
            out[i] = a if y[i] > 0 else 0
    elif formula == COPY:
        for i in range(size):
            out[i] = x[i]
    elif formula == ZEROS or formula == ONES:
        for i in range(size):
            out[i] = formula == ONES
    else:
        return False
    return True


cdef inline bint calculus(
    int formula, floating* out, const floating* x, const floating* y, Py_ssize_t size
) noexcept nogil:
    cdef Py_ssize_t i
    cdef floating a, one = 1, half = 0.5
    if formula == DIV:
        for i in range(size):
            out[i] = x[i] / y[i]
    elif formula == RECIPROCAL:
        for i in range(size):
            out[i] = one / x[i]
    elif formula == SQRT:
        for i in range(size):
            out[i] = <floating>math.sqrt(x[i])
    elif formula == RSQRT:
        for i in range(size):
            out[i] = one / <floating>math.sqrt(x[i])
    elif formula == SQRT_GRAD:  # The *_GRAD formulas take the op's result, then the gradient.
        for i in range(size):
            a = half * y[i] / x[i]
            out[i] = 0 if y[i] == 0 else a
    elif formula == EXP:
        for i in range(size):
            out[i] = exp(x[i])
    elif formula == LOG:
        for i in range(size):
            out[i] = log(x[i])
    elif formula == TANH:
        for i in range(size):
            out[i] = tanh(x[i])
    elif formula == TANH_GRAD:
        for i in range(size):
            out[i] = y[i] * (one - x[i] * x[i])
    elif formula == SIGMOID:
        for i in range(size):
            out[i] = sigmoid(x[i])
    elif formula == SIGMOID_GRAD:
        for i in range(size):
            out[i] = y[i] * x[i] * (one - x[i])
    elif formula == SIN:
        for i in range(size):
            out[i] = <floating>math.sin(x[i])
    elif formula == COS:
        for i in range(size):
            out[i] = <floating>math.cos(x[i])
    elif formula == POW:
        for i in range(size):
            out[i] = x[i] * x[i] if y[i] == 2 else <floating>math.pow(x[i], y[i])
    elif formula == FLOOR:
        for i in range(size):
            out[i] = <floating>math.floor(x[i])
    elif formula == DIV_NO_NAN:
        for i in range(size):
            a = x[i] / y[i]
            out[i] = 0 if y[i] == 0 else a
    elif formula == MUL_NO_NAN:
        for i in range(size):
            a = x[i] * y[i]
            out[i] = 0 if y[i] == 0 else a
    else:
        return False
    return True


cdef inline bint rectify(
    int formula, floating* out, const floating* x, Py_ssize_t size
) noexcept nogil:
    """Beside 1, a small number loses its digits. Dividing by what was kept of it restores them."""
    cdef Py_ssize_t i
    cdef floating a, small, rounded, restored, one = 1
    if formula == ELU:
        for i in range(size):
            a = x[i]
            rounded = exp(a)
            restored = (rounded - one) * (a / log(rounded))  # exp(a) - 1
            restored = a if rounded == one else restored
            restored = rounded - one if a < -one else restored
            out[i] = restored if a < 0 else a
    elif formula == SOFTPLUS:
        for i in range(size):
            a = x[i]
            small = exp(a if a < 0 else -a)
            rounded = one + small
            restored = log(rounded) * (small / (rounded - one))  # log(1 + small)
            out[i] = (0 if a < 0 else a) + (small if rounded == one else restored)
    else:
        for i in range(size):
            out[i] = erf(x[i])
    return True


cdef inline bint divide_integers(
    int formula, signed_integer* out, const signed_integer* x, const signed_integer* y,
    Py_ssize_t size,
) noexcept nogil:
    """Round down, as Python does. C rounds towards zero, and traps on 0 and on MIN / -1."""
    cdef Py_ssize_t i
    cdef signed_integer quotient, remainder
    for i in range(size):
        if y[i] == 0:
            return False
    for i in range(size):
        quotient = -x[i] if y[i] == -1 else x[i] // y[i]
        remainder = x[i] - quotient * y[i]
        if remainder != 0 and (remainder < 0) != (y[i] < 0):
            quotient, remainder = quotient - 1, remainder + y[i]
        out[i] = quotient if formula == FLOOR_DIV else remainder
    return True


cdef inline bint compare(
    int formula, uint8_t* out, const number* x, const number* y, Py_ssize_t size
) noexcept nogil:
    cdef Py_ssize_t i
    if formula == GREATER or formula == GREATER_EQUAL:
        x, y = y, x
    if formula == LESS or formula == GREATER:
        for i in range(size):
            out[i] = x[i] < y[i]
    elif formula == LESS_EQUAL or formula == GREATER_EQUAL:
        for i in range(size):
            out[i] = x[i] <= y[i]
    elif formula == EQUAL or formula == NOT_EQUAL:
        for i in range(size):
            out[i] = (x[i] == y[i]) == (formula == EQUAL)
    elif formula == AND or formula == OR:
        for i in range(size):
            out[i] = (x[i] != 0) + (y[i] != 0) > (formula == AND)
    else:
        for i in range(size):
            out[i] = x[i] == 0
    return True


cdef inline void select(
    number* out, const uint8_t* condition, const number* x, const number* y, Py_ssize_t size
) noexcept nogil:
    cdef number a, b
    for i in range(size):
        a, b = x[i], y[i]
        out[i] = a if condition[i] else b


cdef inline void cast(other_number* out, const number* x, Py_ssize_t size) noexcept nogil:
    for i in range(size):
        if other_number is uint8_t and number in floating:
            out[i] = <uint8_t><int32_t>x[i]  # Wraps, where the direct cast is undefined.
        else:
            out[i] = <other_number>x[i]
