from libc.stdint cimport int8_t, int16_t, int32_t, int64_t, uint8_t

from minitf_c.platform cimport atomic_add, atomic_read


cdef enum:
    MAX_RANK = 12


cpdef enum Kind:
    # Arrays of numbers...
    FLOAT32, FLOAT64, INT8, INT16, INT32, INT64, UINT8, UINT16, UINT32, UINT64, FLOAT16, BOOL
    # ...and the rest.
    STRING, VARIABLE, LIST


cdef struct Value:
    int32_t owners
    uint8_t kind
    uint8_t item_size
    int16_t rank
    Py_ssize_t size  # The number of elements.
    void* data  # The elements in C order; or a Cell, an Items, or a NumPy array of strings.
    Value* base  # Where a view's elements live, else NULL.
    int64_t shape[MAX_RANK]


cdef struct Cell:
    # A variable: the one thing that changes. It points at its current value.
    Value* current  # NULL until it is initialised.
    int32_t guard
    int8_t kind  # Of the values that it holds.


cdef struct Items:
    # A list. Only a window of it is stored. An item outside it, or NULL, stands for zeros.
    Py_ssize_t length
    Py_ssize_t first
    Py_ssize_t capacity
    Value** window


cdef Value* new_value(int kind, int rank, const int64_t* shape) noexcept nogil
cdef Value* new_view(Value* base, int rank, const int64_t* shape) noexcept nogil
cdef Value* copy_of(Value* array) noexcept nogil
cdef void destroy(Value* value) noexcept nogil


cdef inline Value* retain(Value* value) noexcept nogil:
    atomic_add(&value.owners, 1)
    return value


cdef inline void release(Value* value) noexcept nogil:
    # A sole owner has nobody to race with, and skips the atomic step.
    if value != NULL and (atomic_read(&value.owners) == 1 or atomic_add(&value.owners, -1) == 0):
        destroy(value)


cdef inline bint is_unshared(Value* value) noexcept nogil:
    return atomic_read(&value.owners) == 1 and value.base == NULL


cdef inline bint is_numeric(const Value* value) noexcept nogil:
    return value.kind <= BOOL


cdef inline Py_ssize_t byte_size(const Value* value) noexcept nogil:
    return value.size * value.item_size


cdef inline bint same_form(const Value* a, const Value* b) noexcept nogil:
    if a.kind != b.kind or a.rank != b.rank:
        return False
    for axis in range(a.rank):
        if a.shape[axis] != b.shape[axis]:
            return False
    return True


cdef inline int64_t integer_at(const Value* indices, Py_ssize_t i) noexcept nogil:
    # For inputs that the op declares as `int`: int32 or int64.
    return (<int32_t*>indices.data)[i] if indices.kind == INT32 else (<int64_t*>indices.data)[i]
