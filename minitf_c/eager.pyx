"""Eager mode: compute an op at once, and tell the recorders."""

from cpython.mem cimport PyMem_Free, PyMem_Malloc

from minitf_c.kernel cimport Call
from minitf_c.recorder cimport Recorder, tell
from minitf_c.routine cimport Binding, run_native
from minitf_c.tensor cimport NativeTensor, wrap
from minitf_c.values cimport Value


cdef extern from "Python.h":
    void PyObject_GC_UnTrack(void* item)


cdef enum:
    FEW = 16
    WORTH_RELEASING_THE_GIL = 32768  # bytes


cdef execute(Routine routine, tuple inputs, ThreadState state):
    """The op's output, a tuple of them, or None."""
    if routine.has_effects:
        for recorder in state.recorders:
            (<Recorder?>recorder).before_effect(inputs)
    try:
        outputs = compute(routine, inputs)
    except Exception as error:
        raise routine.op_def.failure(error, inputs) from error.__cause__
    if state.recorders:
        op = tell(state.recorders, routine.op_def, routine.rules, inputs, outputs, routine.attrs)
        if op is not None:
            # These are part of no cycle: spare the collector its visits to a long tape.
            PyObject_GC_UnTrack(<void*>op)
            PyObject_GC_UnTrack(<void*>inputs)
            if outputs:
                PyObject_GC_UnTrack(<void*>outputs)
    return outputs[0] if len(outputs) == 1 else outputs or None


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
