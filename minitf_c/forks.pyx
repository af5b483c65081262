"""Let a fork wait for the kernels that are using a variable.

A forked child gets a copy of memory, but only the thread that forked. Had another thread been in
the middle of an update, the child would find the variable half changed, and locked for ever. So
such kernels pass a gate. A fork closes it, and waits until those inside have left. They never wait
for Python, so that is soon.
"""

from libc.stdint cimport int32_t

from minitf_c.platform cimport around_fork, atomic_add, atomic_read, atomic_write, yield_core


cdef enum:
    CLOSED = 0x10000

cdef int32_t gate = 0  # The number of kernels inside, plus CLOSED for each fork that waits.


cdef void enter_gate() noexcept nogil:
    while atomic_add(&gate, 1) >= CLOSED:
        leave_gate()
        while atomic_read(&gate) >= CLOSED:
            yield_core()


cdef void leave_gate() noexcept nogil:
    atomic_add(&gate, -1)


cdef void close_gate() noexcept nogil:
    atomic_add(&gate, CLOSED)
    while atomic_read(&gate) % CLOSED:
        yield_core()


cdef void open_in_parent() noexcept nogil:
    atomic_add(&gate, -CLOSED)


cdef void open_in_child() noexcept nogil:
    atomic_write(&gate, 0)


# Not os.register_at_fork: Python's other hooks would run at a closed gate, and may read variables.
around_fork(close_gate, open_in_parent, open_in_child)
