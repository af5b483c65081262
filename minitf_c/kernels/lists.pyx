"""Lists of arrays: what a `TensorArray` is, and where a loop saves values for its gradient.

A list is a value like any other, so "push" returns a new list. It stays cheap because the old list
is nearly always spent, and is then changed in place.

An item that was never set stands for zeros, and only a window around the set items is stored. The
gradient of reading one item of a long list is therefore small, and so is the cost of adding it to
another list. That keeps the gradient of a loop linear in its trips.
"""

from cython cimport floating
from libc.stdint cimport int32_t, int64_t
from libc.stdlib cimport calloc, free
from libc.string cimport memcpy, memset

from minitf_c.kernel cimport Call, may_overwrite, register
from minitf_c.values cimport (
    FLOAT32, FLOAT64, LIST, MAX_RANK, Items, Value, byte_size, copy_of, integer_at, is_numeric,
    is_unshared, new_value, release, retain, same_form,
)


cdef enum:
    MOST_ITEMS = 100000000  # As in `minitf.control_flow.lists`, which words the error.


cdef struct Making:
    int64_t item_kind  # For a kernel that may have to make zeros.


cdef struct Setting:
    int64_t may_grow


cdef inline int item_kind(const Call* call) noexcept nogil:
    return (<Making*>call.parameters).item_kind


cdef inline Items* items_of(Value* value) noexcept nogil:
    return <Items*>value.data


cdef inline Value* item_at(const Items* items, Py_ssize_t index) noexcept nogil:
    cdef Py_ssize_t place = index - items.first
    return items.window[place] if 0 <= place < items.capacity else NULL


cdef bint move_window(Items* items, Py_ssize_t first, Py_ssize_t capacity) noexcept nogil:
    cdef Value** window = <Value**>calloc(capacity + 1, sizeof(Value*))
    if window == NULL:
        return False
    if items.capacity:
        memcpy(window + items.first - first, items.window, items.capacity * sizeof(Value*))
    free(items.window)
    items.window, items.first, items.capacity = window, first, capacity
    return True


cdef bint put(Items* items, Py_ssize_t index, Value* item) noexcept nogil:
    """Store a share of `item`. The window at least doubles when it grows, on the side that must."""
    cdef Py_ssize_t first = items.first, end = items.first + items.capacity
    if items.capacity == 0:
        first, end = index, index + 1
    elif index < first:
        first = max(0, min(index, first - items.capacity))
    elif index >= end:
        end = max(index + 1, end + items.capacity)
    if end - first != items.capacity and not move_window(items, first, end - first):
        return False
    retain(item)
    release(items.window[index - first])
    items.window[index - first] = item
    return True


cdef Items* new_list(Call* call, Py_ssize_t length) noexcept nogil:
    call.outputs[0] = new_value(LIST, 0, NULL)
    if call.outputs[0] == NULL or not 0 <= length <= MOST_ITEMS:
        return NULL
    items_of(call.outputs[0]).length = length
    return items_of(call.outputs[0])


cdef Items* editable(Call* call, int position) noexcept nogil:
    """Make output 0 the list at `position`, or a copy of it if someone else still needs it."""
    if may_overwrite(call, position):
        call.outputs[0] = retain(call.inputs[position])
        return items_of(call.outputs[0])
    cdef Items* old = items_of(call.inputs[position])
    cdef Items* items = new_list(call, old.length)
    if items == NULL or not move_window(items, old.first, old.capacity):
        return NULL
    for i in range(old.capacity):
        if old.window[i] != NULL:
            items.window[i] = retain(old.window[i])
    return items


cdef int read_shape(const Value* vector, int64_t* shape) noexcept nogil:
    """Fill `shape` and return the rank; or -1 if the `element_shape` input leaves sizes open."""
    if vector.rank != 1 or vector.size >= MAX_RANK:
        return -1
    for axis in range(vector.size):
        shape[axis] = integer_at(vector, axis)
        if shape[axis] < 0:
            return -1
    return vector.size


cdef Value* any_item(const Items* items) noexcept nogil:
    for i in range(items.capacity):
        if items.window[i] != NULL:
            return items.window[i]
    return NULL


cdef Value* item_or_zeros(
    const Items* items, Py_ssize_t index, int kind, const Value* element_shape
) noexcept nogil:
    cdef Value* item = item_at(items, index)
    if item != NULL:
        return retain(item)
    cdef int64_t shape[MAX_RANK]
    cdef int rank = read_shape(element_shape, shape)
    cdef Value* like = any_item(items) if rank < 0 else NULL
    if kind == LIST:
        item = new_value(LIST, 0, NULL)
    elif like != NULL:
        item = new_value(like.kind, like.rank, like.shape)
    elif rank >= 0:
        item = new_value(kind, rank, shape)
    if item != NULL and item.kind != LIST and not is_numeric(item):
        release(item)
        return NULL
    if item != NULL:
        memset(item.data, 0, byte_size(item))
    return item


cdef bint empty(Call* call) noexcept nogil:
    return new_list(call, 0) != NULL


cdef bint reserve(Call* call) noexcept nogil:
    return new_list(call, integer_at(call.inputs[1], 0)) != NULL


cdef bint length(Call* call) noexcept nogil:
    (<int32_t*>call.outputs[0].data)[0] = <int32_t>items_of(call.inputs[0]).length
    return True


cdef bint push(Call* call) noexcept nogil:
    cdef Items* items = editable(call, 0)
    if items == NULL or not put(items, items.length, call.inputs[1]):
        return False
    items.length += 1
    return True


cdef bint pop(Call* call) noexcept nogil:
    """Parameter, here and wherever zeros may be needed: the kind of the items."""
    cdef Items* items = items_of(call.inputs[0])
    if items.length == 0:
        return False
    call.outputs[1] = item_or_zeros(items, items.length - 1, item_kind(call), call.inputs[1])
    return call.outputs[1] != NULL and cut(editable(call, 0), items.length - 1)


cdef bint cut(Items* items, Py_ssize_t length) noexcept nogil:
    cdef Py_ssize_t index
    if items == NULL or not 0 <= length <= MOST_ITEMS:
        return False
    for index in range(max(length, items.first), min(items.length, items.first + items.capacity)):
        release(items.window[index - items.first])
        items.window[index - items.first] = NULL
    items.length = length
    return True


cdef bint resize(Call* call) noexcept nogil:
    return cut(editable(call, 0), integer_at(call.inputs[1], 0))


cdef bint get_item(Call* call) noexcept nogil:
    cdef Items* items = items_of(call.inputs[0])
    cdef int64_t index = integer_at(call.inputs[1], 0)
    if 0 <= index < items.length:
        call.outputs[0] = item_or_zeros(items, index, item_kind(call), call.inputs[2])
    return call.outputs[0] != NULL


cdef bint set_item(Call* call) noexcept nogil:
    """Parameter: whether the list may grow."""
    cdef int64_t index = integer_at(call.inputs[1], 0)
    cdef bint may_grow = (<Setting*>call.parameters).may_grow
    if not 0 <= index < (MOST_ITEMS if may_grow else items_of(call.inputs[0]).length):
        return False
    cdef Items* items = editable(call, 0)
    if items == NULL or not put(items, index, call.inputs[2]):
        return False
    items.length = max(items.length, index + 1)
    return True


cdef bint from_array(Call* call) noexcept nogil:
    cdef Value* x = call.inputs[0]
    cdef Items* items = new_list(call, x.shape[0])
    cdef Value* row
    cdef Py_ssize_t i
    if items == NULL or not is_numeric(x) or not move_window(items, 0, items.length):
        return False
    for i in range(items.length):
        row = items.window[i] = new_value(x.kind, x.rank - 1, x.shape + 1)
        if row == NULL:
            return False
        memcpy(row.data, <char*>x.data + i * byte_size(row), byte_size(row))
    return True


cdef bint stack(Call* call) noexcept nogil:
    cdef Items* items = items_of(call.inputs[0])
    cdef Value* like = any_item(items)
    cdef Value* item
    cdef Py_ssize_t i
    cdef int64_t shape[MAX_RANK + 1]
    cdef int rank = read_shape(call.inputs[1], shape + 1) if like == NULL else like.rank
    if not 0 <= rank < MAX_RANK:
        return False
    shape[0] = items.length
    if like != NULL:
        memcpy(shape + 1, like.shape, rank * sizeof(int64_t))
    cdef Value* out = new_value(item_kind(call), rank + 1, shape)
    call.outputs[0] = out
    if out == NULL or not is_numeric(out):
        return False
    cdef Py_ssize_t row = byte_size(out) // max(1, items.length)
    for i in range(items.length):
        item = item_at(items, i)
        if item == NULL:
            memset(<char*>out.data + i * row, 0, row)
        elif item.kind == out.kind and same_form(item, like):
            memcpy(<char*>out.data + i * row, item.data, row)
        else:
            return False
    return True


cdef void accumulate(floating* total, const floating* x, Py_ssize_t size) noexcept nogil:
    for i in range(size):
        total[i] += x[i]


cdef bint add_item(Items* items, Py_ssize_t index, Value* item) noexcept nogil:
    cdef Value* total = item_at(items, index)
    if total == NULL:
        return put(items, index, item)
    if not same_form(total, item) or item.kind > FLOAT64:
        return False
    if not is_unshared(total):
        total = copy_of(total)
        if total == NULL:
            return False
        put(items, index, total)
        release(total)
    if item.kind == FLOAT32:
        accumulate(<float*>total.data, <float*>item.data, item.size)
    else:
        accumulate(<double*>total.data, <double*>item.data, item.size)
    return True


cdef bint add(Call* call) noexcept nogil:
    """AddN of lists: the others are added into the one that stores the most."""
    cdef int fullest = 0, i
    cdef Items* other
    cdef Py_ssize_t place
    for i in range(call.input_count):
        if items_of(call.inputs[i]).capacity > items_of(call.inputs[fullest]).capacity:
            fullest = i
    cdef Items* items = editable(call, fullest)
    if items == NULL:
        return False
    for i in range(call.input_count):
        other = items_of(call.inputs[i])
        items.length = max(items.length, other.length)
        for place in range(other.capacity if i != fullest else 0):
            if other.window[place] != NULL:
                if not add_item(items, other.first + place, other.window[place]):
                    return False
    return True


cdef Making making
cdef Setting setting
register("list_empty", empty, {}, makes_outputs=True)
register("list_reserve", reserve, {}, makes_outputs=True)
register("list_length", length)
register("list_push", push, {}, makes_outputs=True)
register("list_pop", pop, making, makes_outputs=True)
register("list_resize", resize, {}, makes_outputs=True)
register("list_get", get_item, making, makes_outputs=True)
register("list_set", set_item, setting, makes_outputs=True)
register("list_from_array", from_array, {}, makes_outputs=True)
register("list_stack", stack, making, makes_outputs=True)
register("list_add", add, {}, makes_outputs=True)
