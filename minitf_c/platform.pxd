from libc.stdint cimport int32_t, int64_t, uint64_t


cdef extern from "platform.h" nogil:
    ctypedef void (*ForkHook)() noexcept nogil
    const bint SANITIZING
    int32_t atomic_add(int32_t* at, int32_t step)
    int32_t atomic_swap(int32_t* at, int32_t value)
    int32_t atomic_read(int32_t* at)
    void atomic_write(int32_t* at, int32_t value)
    void yield_core()
    void* allocate_aligned(size_t size)
    void free_aligned(void* block)
    int64_t nanoseconds()
    int64_t available_memory()
    int highest_bit(uint64_t x)
    void around_fork(ForkHook before, ForkHook in_parent, ForkHook in_child)
    int widest_instruction_set()


cdef inline void lock(int32_t* flag) noexcept nogil:
    # For short stretches that never wait for the GIL.
    while atomic_swap(flag, 1):
        yield_core()


cdef inline void unlock(int32_t* flag) noexcept nogil:
    atomic_write(flag, 0)
