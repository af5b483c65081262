"""Let a tape forget the values that no rule will read.

For `sigmoid(h @ w + b)` the rules read `h`, `w` and the result. Of the product and the sum they
need only the shapes, so the entries hold a `Dropped` in their place, and the memory is freed as
soon as the program lets go of it. Small tensors stay: a stand-in would cost more than it saves.
"""

from weakref import ref

from minitf_c.tensor cimport Keyed, NativeTensor, key
from minitf_c.values cimport FLOAT64, byte_size


cdef Py_ssize_t smallest = 16384


def drop_from(Py_ssize_t size):
    """Drop tensors of this many bytes or more. Returns the size that held before."""
    global smallest
    smallest, size = size, smallest
    return size


cdef class Dropped(Keyed):
    """A tensor's dtype and shape. `original()` is the tensor, while anyone else holds it."""

    cdef readonly object dtype, dims, shape, ndim, original

    def __init__(self, tensor):
        self.serial, self.original = key(tensor), ref(tensor)
        self.dtype, self.dims, self.shape = tensor.dtype, tensor.dims, tensor.shape
        self.ndim = len(self.dims)

    def __tf_tensor__(self):
        raise RuntimeError(
            f"A gradient rule reads a tensor of shape {self.shape} that the tape has dropped.\n"
            "The rule's formula= must name each input that it reads, and z for the output."
        )


cdef inline bint is_large(tensor):
    if not isinstance(tensor, NativeTensor) or (<NativeTensor>tensor).value.kind > FLOAT64:
        return False
    return byte_size((<NativeTensor>tensor).value) >= smallest


cdef bint any_large(tuple tensors):
    for x in tensors:
        if type(x) is Dropped or is_large(x):
            return True
    return False


cdef Node without_unread(Node entry, dict watched):
    """`entry`, or a copy that holds only what the rules for its `watched` inputs read.

    What the tape could not compute again stays too, so that a picture can show every value.
    """
    if not (any_large(entry.outputs) or any_large(entry.inputs)) or entry.op_def.stateful:
        return entry
    cdef dict reads = entry.rules.reads
    cdef set read = set()
    for i, x in enumerate(entry.inputs):
        if key(x) in watched and entry.rules.reaches(i):
            if i not in reads and None not in reads:
                return entry
            read |= reads[i if i in reads else None]
    cdef Node lean = Node.__new__(Node)
    lean.op_def, lean.rules = entry.op_def, entry.rules
    lean.attrs, lean.origin = entry.attrs, entry.origin
    lean.inputs = tuple([
        Dropped(x) if i not in read and is_large(x) and key(x) in watched else x
        for i, x in enumerate(entry.inputs)
    ])
    lean.outputs = tuple([
        Dropped(y) if -1 not in read and is_large(y) else y for y in entry.outputs
    ])
    return lean
