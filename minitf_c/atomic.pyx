"""Change variables from Python, in one step that other threads cannot interrupt.

A native kernel holds a variable's lock while it computes. Python code must not, since it may have
to wait for the GIL. So it computes without the lock, and stores its results only if no other thread
has stored any meanwhile. Otherwise it starts again. This is known as compare-and-swap.
"""

from minitf_c.platform cimport lock, unlock
from minitf_c.tensor cimport NativeTensor
from minitf_c.values cimport VARIABLE, Cell, Value, release, retain


cdef enum:
    MOST_VARIABLES = 4


def compare_and_swap(tuple handles not None, list old not None, list new not None):
    """Give the variables their `new` values if all still hold the `old`, and say whether they did.

    Addresses are enough to compare: while a tensor holds a value, any update makes a new one.
    """
    cdef Cell* cells[MOST_VARIABLES]
    cdef Value* expected[MOST_VARIABLES]
    cdef Value* wanted[MOST_VARIABLES]
    cdef int i, count = 0
    for handle, before, after in zip(handles, old, new, strict=True):
        if count == MOST_VARIABLES or value_of(handle).kind != VARIABLE:
            raise TypeError(f"An update takes the handles of up to {MOST_VARIABLES} variables.")
        cells[count] = <Cell*>value_of(handle).data
        expected[count], wanted[count] = value_of(before), value_of(after)
        if wanted[count].kind != cells[count].kind:
            raise TypeError(f"the variable does not hold {after.dtype.name}")
        for i in range(count):
            if cells[i] == cells[count]:
                raise ValueError("a variable and its slots must be different variables")
        count += 1

    cdef bint unchanged = True
    for i in range(count):
        lock(&cells[i].guard)
        unchanged = unchanged and cells[i].current == expected[i]
    for i in range(count):
        if unchanged:
            cells[i].current = retain(wanted[i])
            release(expected[i])
        unlock(&cells[i].guard)
    return unchanged


cdef Value* value_of(NativeTensor tensor) except NULL:
    if tensor is None:
        raise TypeError("Expected a tensor, not None.")
    return tensor.value
