"""What flows along an edge: an array, a list or a variable's handle.

A `Value` is a C struct with a count of its owners, so that the executor can pass values around
without the GIL. A value never changes while anyone else can see it. That one rule makes sharing
free: reading a variable or reshaping an array adds an owner and copies nothing. And when a value
has a single owner who is done with it, an op may write its result into the same memory.
"""

from cpython.ref cimport PyObject, Py_XDECREF
from libc.stdlib cimport free
from libc.string cimport memcpy, memset

from minitf_c.pool cimport give_back, take


cdef uint8_t[15] ITEM_SIZE = [4, 8, 1, 2, 4, 8, 1, 2, 4, 8, 2, 1, 0, 0, 0]


cdef inline Py_ssize_t block_size(int kind, Py_ssize_t size) noexcept nogil:
    """The header and its data are one block."""
    return sizeof(Value) + (size * ITEM_SIZE[kind] if kind <= BOOL else sizeof(Items))


cdef inline Value* new_header(
    int kind, int rank, const int64_t* shape, bint with_elements
) noexcept nogil:
    cdef Py_ssize_t size = 1
    cdef double unwrapped_size = 1
    for axis in range(rank):
        size *= shape[axis]
        unwrapped_size *= shape[axis]
    if unwrapped_size > 1e17:
        return NULL
    cdef Value* value = <Value*>take(block_size(kind, size if with_elements else 0))
    if value == NULL:
        return NULL
    value.owners, value.kind, value.item_size = 1, kind, ITEM_SIZE[kind]
    value.rank, value.size, value.data, value.base = rank, size, value + 1, NULL
    for axis in range(rank):
        value.shape[axis] = shape[axis]
    return value


cdef Value* new_value(int kind, int rank, const int64_t* shape) noexcept nogil:
    """An array with unset elements, an empty list or an empty variable; NULL if out of memory."""
    cdef Value* value = new_header(kind, rank, shape, True)
    if value != NULL and kind > BOOL:
        memset(value.data, 0, sizeof(Items))
    return value


cdef Value* new_view(Value* base, int rank, const int64_t* shape) noexcept nogil:
    """The elements of the array `base` under another shape."""
    cdef Value* view = new_header(base.kind, rank, shape, False)
    if view != NULL:
        view.data = base.data
        view.base = retain(base if base.base == NULL else base.base)  # Views never form chains.
    return view


cdef Value* copy_of(Value* array) noexcept nogil:
    cdef Value* copy = new_value(array.kind, array.rank, array.shape)
    if copy != NULL:
        memcpy(copy.data, array.data, byte_size(array))
    return copy


cdef void destroy(Value* value) noexcept nogil:
    """Free a value that has lost its last owner."""
    cdef Items* items = <Items*>value.data
    if value.base != NULL:
        release(value.base)
    elif value.kind == VARIABLE:
        release((<Cell*>value.data).current)
    elif value.kind == LIST:
        for i in range(items.capacity):
            release(items.window[i])
        free(items.window)
    elif value.kind == STRING:
        with gil:
            Py_XDECREF(<PyObject*>value.data)
    give_back(value, block_size(value.kind, value.size if value.base == NULL else 0))
