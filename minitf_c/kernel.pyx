"""The contract between an op and its native kernel.

A kernel is arithmetic on pointers. By the time it is called, the op's shape rule has accepted the
inputs, the outputs are allocated, and Python has boiled shapes and attributes down to its
parameters. It runs without the GIL.

The parameters are a struct, declared beside the kernel, that Python fills by name. Its fields are
`int64_t`, `double` or structs of those. The last may be an array, declared `[1]`, of any length.

It returns True when it is done. It returns False to decline: for a rare dtype, an index out of
range or a lack of memory. The op's NumPy reference then runs in its place, and either computes
the result or says what is wrong. So no kernel has to word an error message.
"""

from libc.stdint cimport int64_t

from minitf_c.platform cimport widest_instruction_set

KERNELS = {}
WIDEST_INSTRUCTION_SET = widest_instruction_set()


cdef class Kernel:
    """A C function that Python can hold."""

    cdef bytes pack(self, parameters):
        """The bytes of this kernel's struct, from a dict with a value for each field."""
        cdef bytearray packed = bytearray()
        append(packed, parameters, self.fields)
        return bytes(packed)


cdef int append(bytearray packed, value, field) except -1:
    cdef int64_t whole
    cdef double real
    if isinstance(field, int):
        whole = value
        packed += (<char*>&whole)[:sizeof(whole)]
    elif isinstance(field, float):
        real = value
        packed += (<char*>&real)[:sizeof(real)]
    elif isinstance(field, list):
        for item in value:
            append(packed, item, field[0])
    elif len(value) == len(field):
        for name in field:
            append(packed, value[name], field[name])
    else:
        raise TypeError(f"the kernel takes {list(field)}, and was given {list(value)}")
    return 0


cdef int register(
    str name, KernelFunction function, fields=None, bint makes_outputs=False
) except -1:
    """Offer a kernel to the ops. One that `makes_outputs` gets NULL outputs and fills them in.

    For `fields`, pass a variable of the kernel's struct. Cython turns it into a dict, which tells
    the names, order and types of the fields.
    """
    cdef Kernel kernel = Kernel()
    kernel.function, kernel.fields, kernel.makes_outputs = function, fields or {}, makes_outputs
    KERNELS[name] = kernel
    return 0
