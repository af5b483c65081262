from libc.stdint cimport uint64_t

from minitf_c.kernel cimport Call, KernelFunction
from minitf_c.node cimport Rules
from minitf_c.values cimport Value


cdef struct Bound:
    # The part of a Binding that can be read without the GIL.
    int input_count
    int output_count
    Value* forms  # The kind and shape of each input, then of each output.
    Value** known  # Likewise: the values that it was made for or that it has worked out, or NULL.
    KernelFunction function
    bint makes_outputs
    bint in_place
    const void* parameters
    Py_ssize_t work  # Bytes read and written.


cdef class Binding:
    cdef Bound bound
    cdef bytes parameters


cdef class Routine:
    cdef readonly object op_def
    cdef readonly dict attrs
    cdef readonly tuple static
    cdef Rules rules
    cdef bint has_effects
    cdef dict bindings
    cdef Binding latest

    cdef Binding binding_for(self, Value** inputs, int count)
    cdef int run_reference(self, Call* call) except -1


cdef bint fits(const Bound* bound, Value** inputs, int count) noexcept nogil
cdef bint run_native(const Bound* bound, Call* call) noexcept nogil
