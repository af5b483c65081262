from libc.stdint cimport uint64_t

from minitf_c.values cimport Value, is_unshared


cdef struct Call:
    Value** inputs
    Value** outputs
    int input_count
    int output_count
    const void* parameters  # The kernel's own struct, filled in once for each set of shapes.
    uint64_t spent  # Bit i is set if the caller will never look at input i again.


ctypedef bint (*KernelFunction)(Call* call) noexcept nogil


cdef class Kernel:
    cdef KernelFunction function
    cdef bint makes_outputs
    cdef dict fields

    cdef bytes pack(self, parameters)


cdef int register(str name, KernelFunction function, fields=*, bint makes_outputs=*) except -1


cdef inline bint may_overwrite(Call* call, int i) noexcept nogil:
    return i < 64 and (call.spent >> i) & 1 and is_unshared(call.inputs[i])
