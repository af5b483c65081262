"""Recycle memory.

A training step asks for the same few sizes again and again. The system's allocator hands large
blocks back to the kernel and then pays a page fault for each 4 kB of the next one. So freed blocks
wait here, on one stack for each size class. The block freed last is taken first, while it is still
in the cache.
"""

import os

from libc.stdint cimport int32_t

from minitf_c.platform cimport (
    SANITIZING, allocate_aligned, available_memory, free_aligned, highest_bit, lock, unlock,
)


cdef enum:
    SMALLEST = 192
    CLASSES = 8 * 64
    MOST_IDLE_BYTES = 256 * 1024 * 1024

cdef void* stacks[CLASSES]  # An idle block starts with a pointer to the next one.
cdef Py_ssize_t idle_total = 0, used_total = 0, used_peak = 0
cdef int32_t guard = 0

LARGE_BLOCK = MOST_IDLE_BYTES  # Above this, a block is never kept, and is taken only if it fits.


cdef inline int size_class(Py_ssize_t* size) noexcept nogil:
    """Round `size` up to one of eight steps between two powers of two, and number that step."""
    cdef Py_ssize_t last_byte = max(size[0], SMALLEST) - 1
    cdef int shift = highest_bit(last_byte) - 3
    size[0] = ((last_byte >> shift) + 1) << shift
    return 8 * shift + ((last_byte >> shift) & 7)


cdef void* take(Py_ssize_t size) noexcept nogil:
    """A block of `size` bytes on a 64-byte boundary, or NULL if there is no room."""
    global idle_total, used_total, used_peak
    if size < 0 or (size > MOST_IDLE_BYTES and size > available_memory()):
        return NULL
    if SANITIZING:
        return allocate_aligned(size)
    cdef Py_ssize_t asked = size
    cdef int kind = size_class(&size)
    lock(&guard)
    used_total += asked
    used_peak = max(used_peak, used_total)
    cdef void* block = stacks[kind]
    if block != NULL:
        stacks[kind] = (<void**>block)[0]
        idle_total -= size
    unlock(&guard)
    return block if block != NULL else allocate_aligned(size)


cdef void give_back(void* block, Py_ssize_t size) noexcept nogil:
    """Return what `take(size)` gave."""
    global idle_total, used_total
    if SANITIZING:
        free_aligned(block)
        return
    cdef Py_ssize_t asked = size
    cdef int kind = size_class(&size)
    lock(&guard)
    used_total -= asked
    if size > MOST_IDLE_BYTES:
        unlock(&guard)
        free_aligned(block)
        return
    if idle_total + size > MOST_IDLE_BYTES:
        empty_stacks()  # The sizes in use have changed; the ones that still matter will be back.
    (<void**>block)[0] = stacks[kind]
    stacks[kind] = block
    idle_total += size
    unlock(&guard)


cdef void empty_stacks() noexcept nogil:
    global idle_total
    cdef void* block
    for kind in range(CLASSES):
        while stacks[kind] != NULL:
            block = stacks[kind]
            stacks[kind] = (<void**>block)[0]
            free_aligned(block)
    idle_total = 0


def free_bytes():
    """How much more memory the system could give this process."""
    return available_memory()


def idle_bytes():
    """How much memory waits in the pool."""
    return idle_total


def used_bytes():
    """How much memory tensors and kernels hold now."""
    return used_total


def peak_bytes():
    """The most that they have held at once since this was last asked."""
    global used_peak
    peak, used_peak = used_peak, used_total
    return peak


def _recover_in_child():
    """A thread that held the lock at the fork is gone, and may have left a stack half changed.

    Taking the lock around the fork would not do: other fork hooks run then, and may free a tensor.
    """
    global idle_total
    if guard:
        for kind in range(CLASSES):
            stacks[kind] = NULL
        idle_total = 0
        unlock(&guard)


if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_recover_in_child)
