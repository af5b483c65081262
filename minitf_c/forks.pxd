from minitf_c.kernel cimport Call, KernelFunction
from minitf_c.values cimport VARIABLE


cdef void enter_gate() noexcept nogil
cdef void leave_gate() noexcept nogil


cdef inline bint call_between_forks(KernelFunction kernel, Call* call) noexcept nogil:
    """Run a kernel. If it is given a variable, no fork happens meanwhile."""
    cdef bint done
    for i in range(call.input_count):
        if call.inputs[i].kind == VARIABLE:
            enter_gate()
            done = kernel(call)
            leave_gate()
            return done
    return kernel(call)
