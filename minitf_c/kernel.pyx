"""The contract between an op and its native kernel.

A kernel is arithmetic on pointers. By the time it is called, the op's shape rule has accepted the
inputs, the outputs are allocated, and Python has boiled the attributes down to a list of integers
and a list of floats. It runs without the GIL.

It returns True when it is done. It returns False to decline: for a rare dtype, an index out of
range or a lack of memory. The op's NumPy reference then runs in its place, and either computes
the result or says what is wrong. So no kernel has to word an error message.
"""

from minitf_c.platform cimport widest_instruction_set

KERNELS = {}
WIDEST_INSTRUCTION_SET = widest_instruction_set()


cdef class Kernel:
    """A C function that Python can hold."""


cdef int register(str name, KernelFunction function, bint makes_outputs=False) except -1:
    """Offer a kernel to the ops. One that `makes_outputs` gets NULL outputs and fills them in."""
    cdef Kernel kernel = Kernel()
    kernel.function, kernel.makes_outputs = function, makes_outputs
    KERNELS[name] = kernel
    return 0
