"""Call an op: the short cut that most eager calls take.

If no graph is being built, and the inputs are tensors, variables or Python numbers, the op runs at
once (`eager.pyx`). All else goes the long way, through `minitf/core/apply.py`.
"""

from functools import wraps

from minitf_c.eager cimport execute
from minitf_c.node cimport Rules
from minitf_c.routine cimport Routine
from minitf_c.tensor cimport NativeTensor, scalar_like
from minitf_c.thread_state cimport ThreadState, thread_state
from minitf_c.values cimport FLOAT64, INT32
from minitf_c.variable cimport NativeVariable

from minitf_c.tensor import from_numpy


cdef enum:
    FEW = 16
    MOST_REMEMBERED = 512


cdef class Op:
    """The callable part of an op's definition."""

    cdef public Rules rules
    cdef public bint takes_numbers  # All inputs share a dtype, which a Python number can adopt.
    cdef public tuple int_inputs  # The positions of axes, shapes and the like.
    cdef dict routines
    cdef Routine plain  # The latest one without attributes, as most are.
    cdef int plain_input_count

    def __cinit__(self):
        self.rules = Rules()
        self.int_inputs, self.routines = (), {}

    def __call__(self, *inputs, name=None, **attrs):
        cdef ThreadState state = thread_state()
        tensors = self.as_tensors(inputs, state)
        if tensors is None:
            return self.apply(inputs, attrs, name)
        return execute(self.routine_for(attrs, len(inputs)), tensors, state)

    def short_cut(self, method):
        """Decorate an operator that calls this op, to spare eager calls its Python frame."""
        cdef bint reflected = method.__name__.startswith("__r")

        def operator(x, y):
            cdef ThreadState state = thread_state()
            tensors = self.as_tensors((y, x) if reflected else (x, y), state)
            if tensors is None:
                return method(x, y)
            return execute(self.routine_for({}, 2), tensors, state)

        return wraps(method)(operator)

    def run(self, tuple tensors not None, dict attrs not None):
        """Compute the op on eager tensors."""
        return execute(self.routine_for(attrs, len(tensors)), tensors, thread_state())

    def routine(self, dict attrs not None, int input_count):
        """The op with these attributes, made on first use."""
        return self.routine_for(attrs, input_count)

    cdef Routine routine_for(self, dict attrs, int input_count):
        if not attrs and self.plain is not None and input_count == self.plain_input_count:
            return self.plain
        variant = (input_count, *attrs, *attrs.values())
        routine = self.routines.get(variant)
        if routine is None:
            if len(self.routines) >= MOST_REMEMBERED:
                self.routines.clear()
            routine = self.routines[variant] = <Routine?>self.new_routine(attrs, input_count)
        if not attrs:
            self.plain, self.plain_input_count = routine, input_count
        return routine

    cdef tuple as_tensors(self, tuple inputs, ThreadState state):
        """`inputs` as eager tensors, or None if that takes more than reading and wrapping."""
        if state.current_graph() is not None:
            return None
        cdef list items = None
        cdef bint has_numbers = False
        for i, x in enumerate(inputs):
            if isinstance(x, NativeTensor):
                continue
            if items is None:
                items = list(inputs)
            if isinstance(x, NativeVariable) and (<NativeVariable>x)._reader is not None:
                items[i] = (<NativeVariable>x).read(state)
            elif self.takes_numbers and (type(x) is float or type(x) is int):
                has_numbers = True
            elif i in self.int_inputs and (constant := int_constant(x)) is not None:
                items[i] = constant
            else:
                return None
        if not has_numbers:
            return inputs if items is None else tuple(items)
        for like in items:
            if isinstance(like, NativeTensor) and (<NativeTensor>like).value.kind <= FLOAT64:
                return tuple([
                    x if isinstance(x, NativeTensor) else scalar_like(like, x) for x in items
                ])
        return None


cdef dict int_constants = {}


cdef int_constant(x):
    """An int, or a few of them, as an int32 tensor; else None. The same ones keep coming."""
    if type(x) is list or type(x) is tuple:
        if len(x) > FEW:
            return None
        x = numbers = tuple(x)
    else:
        numbers = (x,)
    for n in numbers:
        if type(n) is not int:  # 1.0 and True would find the constant 1.
            return None
    constant = int_constants.get(x)
    if constant is None and all([-2**31 <= n < 2**31 for n in numbers]):
        if len(int_constants) >= MOST_REMEMBERED:
            int_constants.clear()
        constant = int_constants[x] = from_numpy(x, INT32)
    return constant
