"""Share a loop among the cores.

`parallel_for` cuts a range into one share for each thread. The caller offers a share to each
worker, does the first one itself, and then takes back any offer that is still open. So a worker
that is asleep, or whose core runs another process, holds nobody up. Worker i always gets share i,
whose data is often still in its cache from the last call.

Waking a thread takes longer than many kernels do, so a worker stays alert for a moment after each
share. Then it sleeps, and an idle pool costs nothing.
"""

import operator
import os
import warnings

from cpython.pythread cimport PyThread_type_lock
from libc.stdint cimport int32_t, int64_t

from minitf_c.platform cimport atomic_read, atomic_swap, atomic_write, nanoseconds, yield_core


cdef extern from "pythread.h" nogil:
    # CPython's portable threads. None of these needs the GIL.
    unsigned long PyThread_start_new_thread(void (*run)(void*) noexcept nogil, void* argument)
    PyThread_type_lock PyThread_allocate_lock()
    void PyThread_free_lock(PyThread_type_lock lock)
    int PyThread_acquire_lock(PyThread_type_lock lock, int wait)
    void PyThread_release_lock(PyThread_type_lock lock)


cdef extern from "spin.h" nogil:
    void relax_core()


cdef enum:
    MOST_THREADS = 64
    SMALLEST_SHARE = 4500  # Nanoseconds. Less does not pay, if the cores share no cache.
    ALERT_TIME = 300000  # Nanoseconds that an idle worker waits before it sleeps.
    LOOKS_PER_YIELD = 128


cdef struct Worker:
    int32_t offered  # Whoever swaps this from 1 to 0 does the share.
    int32_t finished
    int32_t asleep
    PyThread_type_lock alarm  # A worker sleeps by waiting for this lock.
    Task task
    void* job
    Py_ssize_t start
    Py_ssize_t stop
    char[128] spacer  # Keeps each worker's flags on a cache line of their own.


cdef Worker workers[MOST_THREADS]
cdef int started = 0
cdef int32_t wanted_threads = 1  # The caller counts as one.
cdef int32_t busy = 0


cdef void parallel_for(Task task, void* job, Py_ssize_t count, double cost) noexcept nogil:
    """Call `task` on ranges that cover `range(count)`. `cost` guesses the whole in nanoseconds."""
    cdef Py_ssize_t i, shares = min(count, atomic_read(&wanted_threads))
    if cost < shares * SMALLEST_SHARE:
        shares = <Py_ssize_t>(cost / <double>SMALLEST_SHARE)
    if shares < 2 or atomic_swap(&busy, 1):
        task(job, 0, count)
        return

    shares = 1 + start_workers(shares - 1)
    for i in range(1, shares):
        offer(&workers[i - 1], task, job, count * i // shares, count * (i + 1) // shares)
    task(job, 0, count // shares)
    for i in range(shares - 1):
        do_share_if_open(&workers[i])
    for i in range(shares - 1):
        while not turns_on_soon(&workers[i].finished):
            yield_core()
    atomic_write(&busy, 0)


cdef inline void offer(
    Worker* worker, Task task, void* job, Py_ssize_t start, Py_ssize_t stop
) noexcept nogil:
    worker.task, worker.job, worker.start, worker.stop = task, job, start, stop
    atomic_write(&worker.finished, 0)
    atomic_write(&worker.offered, 1)
    # A worker that dozes off just now misses this offer. No harm: the caller takes it back.
    if atomic_read(&worker.asleep):
        atomic_write(&worker.asleep, 0)
        PyThread_release_lock(worker.alarm)


cdef inline void do_share_if_open(Worker* worker) noexcept nogil:
    if atomic_read(&worker.offered) and atomic_swap(&worker.offered, 0):
        worker.task(worker.job, worker.start, worker.stop)
        atomic_write(&worker.finished, 1)


cdef inline bint turns_on_soon(int32_t* flag) noexcept nogil:
    """Watch `flag` for a few microseconds."""
    for _ in range(LOOKS_PER_YIELD):
        if atomic_read(flag):
            return True
        relax_core()
    return False


cdef void work(void* argument) noexcept nogil:
    """The life of a worker."""
    cdef Worker* worker = <Worker*>argument
    cdef int64_t last_needed = nanoseconds()
    while True:
        if turns_on_soon(&worker.offered):
            do_share_if_open(worker)
            last_needed = nanoseconds()
        elif nanoseconds() - last_needed < ALERT_TIME:
            yield_core()  # Anyone with real work for this core goes first.
        else:
            atomic_write(&worker.asleep, 1)
            PyThread_acquire_lock(worker.alarm, True)
            last_needed = nanoseconds()


cdef int start_workers(int count) noexcept nogil:
    """Have `count` workers running if the system allows, and return how many can be used."""
    global started
    cdef Worker* worker
    while started < count:
        worker = &workers[started]
        worker.offered = worker.asleep = 0
        worker.alarm = PyThread_allocate_lock()
        if worker.alarm == NULL:
            return started
        PyThread_acquire_lock(worker.alarm, True)
        if PyThread_start_new_thread(work, worker) == <unsigned long>-1:
            PyThread_free_lock(worker.alarm)
            return started
        started += 1
    return count


def thread_count():
    """How many threads a kernel may use, the calling one included."""
    return wanted_threads


def set_thread_count(count):
    """Let kernels use `count` threads, up to 64. Zero restores the default.

    The default is the environment variable MINITF_THREADS, or else the number of cores that this
    process may run on.
    """
    count = operator.index(count)
    if count < 0:
        raise ValueError(f"The thread count cannot be negative, but it is {count}.")
    asked = count or _threads_in_environment()
    if asked > MOST_THREADS:
        warnings.warn(f"minitf uses at most {MOST_THREADS} threads, not {asked}.")
    atomic_write(&wanted_threads, min(asked or _core_count(), <int>MOST_THREADS))


def _threads_in_environment():
    setting = os.environ.get("MINITF_THREADS", "").strip() or "0"
    if not setting.isdecimal():
        raise ValueError(f"MINITF_THREADS must be a number of threads, but it is {setting!r}.")
    return int(setting)


def _core_count():
    if hasattr(os, "sched_getaffinity"):
        return len(os.sched_getaffinity(0))
    return os.cpu_count() or 1


def _forget_workers():
    """A forked child has none of its parent's threads. It starts its own when it needs them."""
    global started, busy
    started = busy = 0


set_thread_count(0)
if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_forget_workers)
