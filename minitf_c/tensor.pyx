"""A native value as a Python object, and the way to and from NumPy.

Arrays are copied on the way in and on the way out, so that editing one never changes a tensor.
Only an op's NumPy reference sees the memory itself, and only to read it.
"""

cimport cython
cimport numpy as cnp
from cpython.ref cimport Py_INCREF
from libc.stdint cimport int64_t
from libc.stdlib cimport calloc
from libc.string cimport memcpy

from minitf_c.platform cimport lock, unlock
from minitf_c.shapes cimport new_array_like, new_value_like
from minitf_c.values cimport (
    FLOAT32, LIST, MAX_RANK, STRING, VARIABLE, Cell, Items, Value, byte_size, is_numeric, new_value,
    release, retain,
)

cnp.import_array()

cdef int[13] NUMPY_TYPE = [
    cnp.NPY_FLOAT32, cnp.NPY_FLOAT64, cnp.NPY_INT8, cnp.NPY_INT16, cnp.NPY_INT32, cnp.NPY_INT64,
    cnp.NPY_UINT8, cnp.NPY_UINT16, cnp.NPY_UINT32, cnp.NPY_UINT64, cnp.NPY_FLOAT16, cnp.NPY_BOOL,
    cnp.NPY_OBJECT,
]

cdef int64_t[1] NO_ELEMENTS = [0]
cdef Value* BLANK = new_value(FLOAT32, 1, NO_ELEMENTS)

cdef type tensor_class = NativeTensor
cdef list dtypes = []
cdef list handle_dtypes = []


def install(type subclass, list dtype_of_kind, list dtype_of_handle):
    """Tell this layer, which knows nothing of `minitf`, which class and dtypes to hand out."""
    global tensor_class, dtypes, handle_dtypes
    tensor_class, dtypes, handle_dtypes = subclass, dtype_of_kind, dtype_of_handle


cdef int64_t serials = 0


cdef object next_serial():
    global serials
    serials -= 1  # Negative, so that none is an address.
    return serials


def key_of(tensor):
    """What a tape knows `tensor` by."""
    return key(tensor)


@cython.no_gc
cdef class Keyed:
    """A tensor, or what a tape keeps of one."""


@cython.no_gc
cdef class NativeTensor(Keyed):
    """One owner of a `Value`."""

    def __cinit__(self):
        self.value = BLANK  # Never NULL, even if Python code calls the class.

    def __dealloc__(self):
        if self.value != BLANK:
            release(self.value)

    @property
    def dtype(self):
        """The type of the elements."""
        if self.value.kind == VARIABLE:
            return handle_dtypes[(<Cell*>self.value.data).kind]
        return dtypes[self.value.kind]

    @property
    def dims(self):
        """The shape as a plain tuple."""
        if self.value.rank == 0:
            return ()
        if self.known_dims is None:
            self.known_dims = tuple([self.value.shape[axis] for axis in range(self.value.rank)])
        return self.known_dims

    def __float__(self):
        if self.value.kind == FLOAT32 and self.value.size == 1:  # The loss, in every step.
            return (<float*>self.value.data)[0]
        return float(self._only_element())

    def numpy(self):
        """A copy of the value: a NumPy array, or a NumPy scalar if there are no axes."""
        if self.value.kind == STRING:
            return (<object>self.value.data).copy()[()]
        require_array(self.value)
        if self.value.rank == 0:
            descriptor = cnp.PyArray_DescrFromType(NUMPY_TYPE[self.value.kind])
            return PyArray_Scalar(self.value.data, descriptor, None)
        cdef cnp.ndarray array = new_array_like(self.value, NUMPY_TYPE[self.value.kind], NULL)
        memcpy(cnp.PyArray_DATA(array), self.value.data, byte_size(self.value))
        return array


cdef extern from "Python.h":
    """
    #define instantiate(kind, arguments) \
        ((PyTypeObject*)(kind))->tp_new((PyTypeObject*)(kind), arguments, NULL)
    """
    object instantiate(type kind, tuple arguments)  # `kind.__new__(kind)`, without the look-up.
    bint PyObject_IS_GC(object item)
    void PyObject_GC_UnTrack(void* item)


cdef extern from "numpy/arrayobject.h":
    object PyArray_Scalar(void* data, cnp.dtype descriptor, object base)


cdef int require_array(Value* value) except -1:
    if not is_numeric(value):
        raise TypeError("A variable's handle or a list has no NumPy value.")
    return 0


cdef NativeTensor wrap(Value* value):
    """A tensor that takes over the caller's share of `value`."""
    if value == NULL:
        raise MemoryError()
    cdef NativeTensor tensor = instantiate(tensor_class, ())
    if PyObject_IS_GC(tensor):
        PyObject_GC_UnTrack(<void*>tensor)  # It is part of no cycle: spare the collector the visit.
    tensor.value = value
    return tensor


cdef list wrap_all(Value** values, int count):
    """Tensors that share `values`, with None for a dead one."""
    return [None if values[i] == NULL else wrap(retain(values[i])) for i in range(count)]


cdef NativeTensor scalar_like(NativeTensor other, double number):
    """A Python number in the float type of `other`."""
    cdef NativeTensor scalar = wrap(new_value(other.value.kind, 0, NULL))
    if other.value.kind == FLOAT32:
        (<float*>scalar.value.data)[0] = <float>number
    else:
        (<double*>scalar.value.data)[0] = number
    return scalar


def forms_of(tuple items not None):
    """The dtype and shape of each item, as a key; None unless all of them are tensors."""
    cdef list forms = []
    for x in items:
        if not isinstance(x, NativeTensor):
            return None
        forms.append(x.dtype)
        forms.append(x.dims)
    return tuple(forms)


def from_numpy(source, int kind):
    """A tensor with a copy of `source`, whatever its strides, byte order and dtype."""
    if not 0 <= kind <= STRING:
        raise TypeError("Only numbers, booleans and strings can be made into a tensor.")
    cdef cnp.ndarray array = cnp.PyArray_FROMANY(
        source, NUMPY_TYPE[kind], 0, 0, cnp.NPY_ARRAY_CARRAY_RO | cnp.NPY_ARRAY_FORCECAST
    )
    if array.ndim > MAX_RANK:
        raise ValueError(f"A tensor has at most {MAX_RANK} axes, and this one has {array.ndim}.")
    if NUMPY_TYPE[kind] == cnp.NPY_BOOL:  # NumPy lets any byte but 0 be True, and kernels only 1.
        array = cnp.PyArray_Cast(array.view("uint8"), cnp.NPY_BOOL)
    cdef Value* value = new_value_like(kind, array)
    if value == NULL:
        shape, size = (<object>array).shape, (<object>array).nbytes / 1e9
        raise MemoryError(f"There is no room for a tensor of shape {shape}: {size:.1f} GB.")
    cdef NativeTensor tensor = wrap(value)
    if kind == STRING:
        array = array.copy()
        Py_INCREF(array)
        tensor.value.data = <void*>array
    else:
        memcpy(tensor.value.data, cnp.PyArray_DATA(array), byte_size(tensor.value))
    return tensor


def view(NativeTensor tensor not None):
    """The tensor's own memory as a read-only array, which keeps the tensor alive."""
    cdef Value* value = tensor.value
    cdef cnp.ndarray array
    if value.kind == STRING:
        array = (<object>value.data).view()
    else:
        require_array(value)
        array = new_array_like(value, NUMPY_TYPE[value.kind], value.data)
        cnp.set_array_base(array, tensor)
    cnp.PyArray_CLEARFLAGS(array, cnp.NPY_ARRAY_WRITEABLE)
    return array


def new_handle(int kind):
    """The handle of a new variable, not yet initialised, for values of one kind."""
    if not 0 <= kind <= STRING:
        raise TypeError("A variable holds numbers, booleans or strings.")
    cdef NativeTensor handle = wrap(new_value(VARIABLE, 0, NULL))
    (<Cell*>handle.value.data).kind = kind
    return handle


cdef Cell* cell_of(NativeTensor handle) except NULL:
    if handle.value.kind != VARIABLE:
        raise TypeError("This tensor is not a variable's handle.")
    return <Cell*>handle.value.data


cdef bint holds(NativeTensor handle, NativeTensor tensor) except -1:
    """Is `tensor` still the variable's value? While it is held, any update makes a new one."""
    return cell_of(handle).current == tensor.value


def load(NativeTensor handle not None):
    """The variable's current value, or None before it has one."""
    cdef Cell* cell = cell_of(handle)
    lock(&cell.guard)
    cdef Value* current = NULL if cell.current == NULL else retain(cell.current)
    unlock(&cell.guard)
    return None if current == NULL else wrap(current)


def store(NativeTensor handle not None, NativeTensor tensor not None):
    """Make `tensor` the variable's value."""
    cdef Cell* cell = cell_of(handle)
    if tensor.value.kind != cell.kind:
        raise TypeError(f"the variable holds {dtypes[cell.kind].name}, not {tensor.dtype.name}")
    lock(&cell.guard)
    cdef Value* old = cell.current
    cell.current = retain(tensor.value)
    unlock(&cell.guard)
    release(old)


def list_items(NativeTensor tensor not None):
    """The items of a list, with None for one that was never set."""
    if tensor.value.kind != LIST:
        raise TypeError("This tensor is not a list.")
    cdef Items* items = <Items*>tensor.value.data
    cdef list stored = [None] * items.first + wrap_all(items.window, items.capacity)
    return (stored + [None] * items.length)[:items.length]


def new_list(list tensors not None):
    """The reverse of `list_items`."""
    cdef NativeTensor result = wrap(new_value(LIST, 0, NULL))
    cdef Items* items = <Items*>result.value.data
    items.window = <Value**>calloc(len(tensors) + 1, sizeof(Value*))
    if items.window == NULL:
        raise MemoryError()
    items.length = items.capacity = len(tensors)
    for i, tensor in enumerate(tensors):
        if tensor is not None:
            items.window[i] = retain((<NativeTensor?>tensor).value)
    return result
