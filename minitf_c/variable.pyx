"""Read an eager variable, as every op that is given one must, without a call into Python."""

from minitf_c.eager cimport execute
from minitf_c.recorder cimport Recorder
from minitf_c.tape cimport Tape
from minitf_c.tensor cimport NativeTensor, holds, key
from minitf_c.thread_state cimport thread_state


cdef class NativeVariable:
    """The base of `Variable`. `_reader` is the op that reads it, and is None in a graph."""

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
        for recorder in state.recorders:
            (<Recorder?>recorder).before_read(self, self._handle)
        return execute(self._reader, (self._handle,), state)

    cdef read(self, ThreadState state):
        """The value, for use as an operand. Under one tape, one read serves until it changes."""
        if len(state.recorders) != 1 or type(state.recorders[0]) is not Tape:
            return self.read_anew(state)
        cdef Tape tape = <Tape>state.recorders[0]
        cdef NativeTensor value = tape.reads.get(key(self))
        if value is None or not holds(self._handle, value):
            value = self.read_anew(state)
            if key(self._handle) in tape.variables:
                tape.reads[key(self)] = value
        return value
