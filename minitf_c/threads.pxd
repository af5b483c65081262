ctypedef void (*Task)(void* job, Py_ssize_t start, Py_ssize_t stop) noexcept nogil

cdef void parallel_for(Task task, void* job, Py_ssize_t count, double cost) noexcept nogil
