cdef void* take(Py_ssize_t size) noexcept nogil
cdef void give_back(void* block, Py_ssize_t size) noexcept nogil
