"""Ask Python once, then run without it.

Shape rules are written in Python, where they are easy to read and far too slow to call for every
op. But their answer depends only on the dtypes and shapes of the inputs, and on the values of a few
small ones, such as the axes of a sum. A `Routine` is an op with its attributes. The first time that
it meets such a combination it asks Python, and keeps the answer as a `Binding`: the shapes of the
outputs, the kernel, and the kernel's parameters. Eager calls and the executor both work this way.
"""

from cpython.mem cimport PyMem_Calloc, PyMem_Free
from libc.stdint cimport uint8_t
from libc.string cimport memcmp

from minitf_c.forks cimport call_between_forks
from minitf_c.kernel cimport Kernel, may_overwrite
from minitf_c.tensor cimport NativeTensor, wrap_all
from minitf_c.values cimport (
    MAX_RANK, byte_size, is_numeric, new_value, release, retain, same_form,
)

MOST_BINDINGS = 512


cdef void* zeroed(Py_ssize_t count, size_t size) except NULL:
    cdef void* block = PyMem_Calloc(count + 1, size)
    if block == NULL:
        raise MemoryError()
    return block


cdef class Binding:
    """How to run one routine on inputs like `inputs`.

    `outputs` holds a (kind, shape) pair for each result, or the result itself where the shapes of
    the inputs decide it. Without a kernel, the reference runs.
    """

    def __cinit__(
        self, list inputs not None, tuple static not None, list outputs not None,
        Kernel kernel=None, parameters=None, bint in_place=False,
    ):
        cdef Bound* bound = &self.bound
        bound.forms = <Value*>zeroed(len(inputs) + len(outputs), sizeof(Value))
        bound.known = <Value**>zeroed(len(inputs) + len(outputs), sizeof(Value*))
        bound.input_count, bound.output_count = len(inputs), len(outputs)
        for i, item in enumerate(inputs + outputs):
            if isinstance(item, NativeTensor):
                bound.forms[i] = (<NativeTensor>item).value[0]
                if i >= len(inputs) or i in static:
                    bound.known[i] = retain((<NativeTensor>item).value)
            else:
                describe(&bound.forms[i], item[0], item[1])
            bound.work += byte_size(&bound.forms[i])
        if kernel is not None:
            bound.function, bound.makes_outputs = kernel.function, kernel.makes_outputs
            self.parameters = kernel.pack(parameters)
            bound.parameters = <char*>self.parameters
        bound.in_place = in_place

    def __dealloc__(self):
        for i in range(self.bound.input_count + self.bound.output_count):
            release(self.bound.known[i])
        PyMem_Free(self.bound.forms)
        PyMem_Free(self.bound.known)


cdef int describe(Value* form, int kind, shape) except -1:
    if len(shape) > MAX_RANK:
        raise ValueError(f"the result would have {len(shape)} axes, and the limit is {MAX_RANK}")
    form.kind, form.rank, form.size = kind, len(shape), 1
    form.item_size = 4  # Whatever the kind: it only serves to guess how much work there is.
    for axis, size in enumerate(shape):
        form.shape[axis] = size
        form.size *= form.shape[axis]
    return 0


cdef bint fits(const Bound* bound, Value** inputs, int count) noexcept nogil:
    """Was `bound` made for inputs like these?"""
    if bound == NULL or bound.input_count != count:
        return False
    for i in range(count):
        if not same_form(&bound.forms[i], inputs[i]):
            return False
        if bound.known[i] != NULL and bound.known[i] != inputs[i]:
            if memcmp(bound.known[i].data, inputs[i].data, byte_size(inputs[i])) != 0:
                return False
    return True


cdef bint run_native(const Bound* bound, Call* call) noexcept nogil:
    """Fill `call.outputs`; or return False, with all of them NULL, if the reference must run."""
    cdef Value** answers = bound.known + bound.input_count
    cdef bint ready = bound.function != NULL
    cdef int i
    for i in range(call.output_count):
        if answers[i] != NULL:
            call.outputs[i] = retain(answers[i])
        elif ready and not bound.makes_outputs:
            call.outputs[i] = room_for(&bound.forms[bound.input_count + i], bound.in_place, call)
            ready = call.outputs[i] != NULL
        else:
            call.outputs[i] = NULL
    if call.output_count > 0 and answers[0] != NULL:
        return True
    call.parameters = bound.parameters
    if ready and call_between_forks(bound.function, call):
        return True
    for i in range(call.output_count):
        release(call.outputs[i])
        call.outputs[i] = NULL
    return False


cdef inline Value* room_for(const Value* form, bint in_place, Call* call) noexcept nogil:
    """Memory for an output: that of an input which nobody needs any more, or new."""
    if in_place and call.spent:
        for i in range(call.input_count):
            if may_overwrite(call, i) and same_form(form, call.inputs[i]):
                return retain(call.inputs[i])
    return new_value(form.kind, form.rank, form.shape)


cdef inline uint64_t mix(uint64_t digest, uint64_t number) noexcept nogil:
    return (digest ^ number ^ (digest >> 32)) * 0x9E3779B97F4A7C15ULL


cdef class Routine:
    """An op with its attributes. `static` lists the inputs whose values decide shapes."""

    def __init__(self, op_def, dict attrs, tuple static not None):
        self.op_def, self.attrs, self.static = op_def, attrs, static
        self.bindings = {}
        if op_def is not None:
            self.rules, self.has_effects = op_def.rules, op_def.has_effects or op_def.is_random

    def bind(self, inputs):
        """Check `inputs` against the shape rule and return a `Binding` for them."""
        raise NotImplementedError

    def reference(self, inputs):
        """Compute the outputs with NumPy."""
        raise NotImplementedError

    cdef Binding binding_for(self, Value** inputs, int count):
        if self.latest is not None and fits(&self.latest.bound, inputs, count):
            return self.latest
        cdef uint64_t digest = 0
        for i in range(count):
            digest = mix(digest, inputs[i].kind + 256 * inputs[i].rank + 1)
            for axis in range(inputs[i].rank):
                digest = mix(digest, inputs[i].shape[axis])
        for position in self.static:
            value = inputs[<int>position]
            for byte in range(byte_size(value) if is_numeric(value) else 0):
                digest = mix(digest, (<uint8_t*>value.data)[byte] + 1)
        cdef Binding binding = self.bindings.get(digest)
        if binding is None or not fits(&binding.bound, inputs, count):
            binding = <Binding?>self.bind(wrap_all(inputs, count))
            if len(self.bindings) >= MOST_BINDINGS:
                self.bindings.clear()
            self.bindings[digest] = binding
        self.latest = binding
        return binding

    cdef int run_reference(self, Call* call) except -1:
        results = self.reference(wrap_all(call.inputs, call.input_count))
        if len(results) != call.output_count:
            raise ValueError(f"it gave {len(results)} results instead of {call.output_count}")
        if not all([isinstance(result, NativeTensor) for result in results]):
            raise TypeError("one of its results is not a tensor")
        for i in range(call.output_count):
            call.outputs[i] = retain((<NativeTensor>results[i]).value)
        return 0
