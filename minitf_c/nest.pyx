"""The two halves of `minitf.core.support.nest` that every run and every gradient goes through."""

cdef extern from "Python.h":
    # C recursion has no limit of its own, and a list may contain itself.
    int Py_EnterRecursiveCall(const char* where) except *
    void Py_LeaveRecursiveCall()


cdef inline bint is_nested(value):
    return isinstance(value, (list, tuple, dict))


def flatten(structure):
    """The leaves in order. A dict's values come in the order of its sorted keys."""
    cdef list leaves = []
    collect(structure, leaves)
    return leaves


cdef collect(structure, list leaves):
    if not is_nested(structure):
        leaves.append(structure)
        return
    if isinstance(structure, dict):
        structure = [structure[key] for key in sorted(structure)]
    Py_EnterRecursiveCall(" in nested lists, tuples or dicts")
    try:
        for item in structure:
            collect(item, leaves)
    finally:
        Py_LeaveRecursiveCall()


cpdef refill(structure, leaves):
    """`structure` with its leaves taken from an iterator."""
    if not is_nested(structure):
        return next(leaves)
    Py_EnterRecursiveCall(" in nested lists, tuples or dicts")
    try:
        if isinstance(structure, dict):
            filled = structure.copy()
            filled.update({key: refill(structure[key], leaves) for key in sorted(structure)})
            return filled
        items = [refill(item, leaves) for item in structure]
    finally:
        Py_LeaveRecursiveCall()
    kind = type(structure)
    return items if kind is list else kind(*items) if hasattr(kind, "_fields") else kind(items)
