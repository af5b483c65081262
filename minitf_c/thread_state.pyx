"""What each thread is doing: the graph that it builds, if any, and who is listening."""


cdef extern from "Python.h":
    void* PyThreadState_GetDict()


cdef object fallback_graph = None


cdef class ThreadState:
    """Only `minitf.core.recorders` changes `stack` and `recorders`, the part of it that listens.

    Only `minitf.core.observer` changes `observer`. `is_eager` holds even against a fallback graph.
    """

    def __cinit__(self):
        self.stack, self.recorders = [], ()

    cdef object current_graph(self):
        return fallback_graph if self.graph is None and not self.is_eager else self.graph


cpdef ThreadState thread_state():
    """The calling thread's state."""
    cdef dict per_thread = <dict>PyThreadState_GetDict()
    cdef ThreadState state = per_thread.get(ThreadState)
    if state is None:
        state = per_thread[ThreadState] = ThreadState()
    return state


def set_fallback_graph(graph):
    """Make every thread build `graph` unless it has one of its own; None turns eager mode on."""
    global fallback_graph
    fallback_graph = graph


def current_graph():
    """The graph that ops go into, or None in eager mode."""
    return thread_state().current_graph()
