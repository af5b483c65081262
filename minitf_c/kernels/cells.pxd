from minitf_c.values cimport Cell, Value, copy_of, is_numeric, is_unshared, release


cdef inline void* writable(Cell* cell) noexcept nogil:
    """The elements of a locked variable, to update in place; NULL if it has none.

    If an earlier read still holds the value, the variable moves to a copy and the read keeps its
    own. That is all that it takes for a tensor never to change.
    """
    cdef Value* copy
    if cell.current == NULL or not is_numeric(cell.current):
        return NULL
    if not is_unshared(cell.current):
        copy = copy_of(cell.current)
        if copy == NULL:
            return NULL
        release(cell.current)
        cell.current = copy
    return cell.current.data
