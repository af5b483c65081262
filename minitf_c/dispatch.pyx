"""Eager mode: run an op the moment that it is called.

`Op.run` finds the binding for the inputs, calls the kernel, and tells the open tapes. `Op.__call__`
is a short cut to it for the usual case, in which no graph is being built and the inputs are
tensors, variables or Python numbers. All else goes the long way, through `apply` in Python.
"""

from cpython.mem cimport PyMem_Free, PyMem_Malloc

from minitf_c.kernel cimport Call
from minitf_c.node cimport Rules, users_line
from minitf_c.routine cimport Binding, Routine, run_native
from minitf_c.tape cimport Entry, Tape
from minitf_c.tensor cimport NativeTensor, holds, key, scalar_like, wrap
from minitf_c.values cimport FLOAT64, INT32, Value

from minitf_c.tensor import from_numpy


cdef extern from "Python.h":
    void* PyThreadState_GetDict()
    void PyObject_GC_UnTrack(void* item)


cdef enum:
    FEW = 16
    WORTH_RELEASING_THE_GIL = 32768  # bytes

MOST_REMEMBERED = 512

cdef object fallback_graph = None


cdef class ThreadState:
    """The graph that this thread builds, if any, and its open tapes."""

    cdef public object graph
    cdef public tuple tapes
    cdef public bint is_eager  # Even if there is a fallback graph.

    cdef inline current_graph(self):
        return fallback_graph if self.graph is None and not self.is_eager else self.graph


cpdef ThreadState thread_state():
    """The calling thread's state."""
    cdef dict per_thread = <dict>PyThreadState_GetDict()
    cdef ThreadState state = per_thread.get(ThreadState)
    if state is None:
        state = per_thread[ThreadState] = ThreadState()
        state.tapes = ()
    return state


def set_fallback_graph(graph):
    """Make every thread build `graph` unless it has one of its own; None turns eager mode on."""
    global fallback_graph
    fallback_graph = graph


def current_graph():
    """The graph that ops go into, or None in eager mode."""
    return thread_state().current_graph()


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
        return self.call(inputs, attrs, name)

    def as_operators(self, str name):
        """The methods for `x * y` and for its reflection, which spare the call a Python frame."""
        def operator(x, y):
            return self.call((x, y), {}, name)

        def reflected(y, x):
            return self.call((x, y), {}, name)

        return operator, reflected

    cdef call(self, tuple inputs, dict attrs, name):
        cdef ThreadState state = thread_state()
        if state.current_graph() is None:
            tensors = self.as_tensors(inputs, state)
            if tensors is not None:
                return self.execute(self.routine_for(attrs, len(inputs)), tensors, state)
        return self.apply(inputs, attrs, name)

    def run(self, tuple tensors not None, dict attrs not None):
        """Compute the op on eager tensors."""
        return self.execute(self.routine_for(attrs, len(tensors)), tensors, thread_state())

    def routine(self, dict attrs not None, int input_count):
        """The routine for these attributes, made on first use."""
        return self.routine_for(attrs, input_count)

    cdef Routine routine_for(self, dict attrs, int input_count):
        if not attrs and self.plain is not None and input_count == self.plain_input_count:
            return self.plain
        variant = (input_count, *attrs, *attrs.values())
        routine = self.routines.get(variant)
        if routine is None:
            if len(self.routines) >= MOST_REMEMBERED:
                self.routines.clear()
            routine = self.routines[variant] = self.new_routine(attrs, input_count)
        if not attrs:
            self.plain, self.plain_input_count = routine, input_count
        return routine

    cdef tuple as_tensors(self, tuple inputs, ThreadState state):
        """`inputs` as eager tensors, or None if that takes more than reading and wrapping."""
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

    cdef execute(self, Routine routine, tuple inputs, ThreadState state):
        try:
            outputs = compute(routine, inputs)
        except Exception as error:
            raise self.failure(error, inputs) from error.__cause__
        if state.tapes and outputs:
            entry = record_entry(state, self, self.rules, inputs, outputs, routine.attrs)
            if entry is not None:
                # These are part of no cycle: spare the collector its visits to a long tape.
                PyObject_GC_UnTrack(<void*>entry)
                PyObject_GC_UnTrack(<void*>inputs)
                PyObject_GC_UnTrack(<void*>outputs)
        return outputs[0] if len(outputs) == 1 else outputs or None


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


cpdef tuple compute(Routine routine, tuple inputs):
    """Run the native kernel if there is one that agrees to, else the reference."""
    cdef Value* few_inputs[FEW]
    cdef Value* few_outputs[FEW]
    cdef Binding binding
    cdef bint done
    cdef Call call = Call(NULL, NULL, len(inputs), 0, NULL, 0)
    try:
        call.inputs = room(few_inputs, call.input_count)
        for i in range(call.input_count):
            if not isinstance(inputs[i], NativeTensor):
                raise TypeError(f"input {i} is not an eager tensor")
            call.inputs[i] = (<NativeTensor>inputs[i]).value
        binding = routine.binding_for(call.inputs, call.input_count)
        call.output_count = binding.bound.output_count
        call.outputs = room(few_outputs, call.output_count)
        if binding.bound.work < WORTH_RELEASING_THE_GIL:
            done = run_native(&binding.bound, &call)
        else:
            with nogil:
                done = run_native(&binding.bound, &call)
        if not done:
            routine.run_reference(&call)
        if call.output_count == 1:
            return (wrap(call.outputs[0]),)
        return tuple([wrap(call.outputs[i]) for i in range(call.output_count)])
    finally:
        if call.inputs != few_inputs:
            PyMem_Free(call.inputs)
        if call.outputs != few_outputs:
            PyMem_Free(call.outputs)


cdef inline Value** room(Value** few, int count) except NULL:
    cdef Value** many = few if count <= FEW else <Value**>PyMem_Malloc(count * sizeof(Value*))
    if many == NULL:
        raise MemoryError()
    return many


cpdef record_entry(ThreadState state, op_def, Rules rules, tuple inputs, tuple outputs, dict attrs):
    """Put one entry on each open tape that watches one of `inputs`, and return it."""
    cdef Entry entry = None
    cdef Tape tape
    for tape in state.tapes:
        if tape.follows(inputs):
            if entry is None:
                entry = Entry.__new__(Entry)
                entry.op_def, entry.rules, entry.attrs = op_def, rules, attrs
                entry.inputs, entry.outputs, entry.origin = inputs, outputs, users_line()
            tape.record(entry)
    return entry


cdef class NativeVariable:
    """What the short cut needs of a variable. `_reader` is set for an eager one only."""

    cdef public object _handle
    cdef public bint _trainable
    cdef public Routine _reader

    @property
    def handle(self):
        """The tensor that variable ops take. Gradients are taken with respect to it."""
        graph = None if self._reader is None else thread_state().current_graph()
        return self._handle if graph is None else graph.capture(self._handle, self.shape)

    def _read_eagerly(self):
        if self._reader is None:
            raise TypeError("This variable belongs to a graph.")
        return self.read_anew(thread_state())

    cdef read_anew(self, ThreadState state):
        self.announce(self._handle, state.tapes)
        return (<Op?>self._reader.op_def).execute(self._reader, (self._handle,), state)

    cdef read(self, ThreadState state):
        """The value, for use as an operand. Under a tape, one read serves until it changes."""
        cdef Tape tape = state.tapes[0] if len(state.tapes) == 1 else None
        cdef NativeTensor value = None if tape is None else tape.reads.get(key(self))
        if value is not None and holds(self._handle, value):
            return value
        value = self.read_anew(state)
        if tape is not None and key(self._handle) in tape.variables:
            tape.reads[key(self)] = value
        return value

    def _announce(self, handle, tuple tapes not None):
        """Tell `tapes` that the variable is being used. They watch trainable ones unasked."""
        self.announce(handle, tapes)

    cdef announce(self, handle, tuple tapes):
        cdef Tape tape
        for tape in tapes:
            if self._trainable and tape.watches_variables:
                tape.watch(handle)
                tape.variables[key(handle)] = self
