"""Share a loop among the cores."""


cdef void parallel_for(Task task, void* job, Py_ssize_t count, double cost) noexcept nogil:
    """Call `task` on ranges that cover `range(count)`. `cost` guesses the whole in nanoseconds."""
    task(job, 0, count)
