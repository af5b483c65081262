"""The processes of a job. `mpiexec` starts them, and mpi4py carries their messages.

A *collective* is something that all processes do together. If one of them did something else, the
others would wait for ever. So each first says what it is about to do, and ending counts too.
"""

from __future__ import annotations

import atexit
import functools
import os
import sys
import time
import zlib
from typing import Any

import numpy as np

from minitf_c.threads import set_thread_count, thread_count

# What MPICH, Open MPI and Slurm's srun call the number of processes.
_SIZES = "PMI_SIZE", "OMPI_COMM_WORLD_SIZE", "SLURM_STEP_NUM_TASKS"


class World:
    """A job of one process, which needs no MPI. The process of `rank` 0 is the first."""

    rank, size = 0, 1

    def sum(self, array: np.ndarray) -> np.ndarray:
        """The sum of every process's array."""
        return array

    def gather(self, what: str, value: Any) -> list[Any]:
        """Every process's value. `what` finishes the sentence "Process 0 is about to"."""
        return [value]

    def broadcast(self, what: str, value: Any) -> Any:
        """The first process's value."""
        return value

    def scatter(self, what: str, values: list[Any]) -> Any:
        """This process's item of the first one's list."""
        return values[0]


class _MpiWorld(World):
    def __init__(self, mpi: Any) -> None:
        self._mpi, self._all = mpi, mpi.COMM_WORLD.Dup()  # Apart from the user's own messages.
        self.rank, self.size = self._all.rank, self._all.size
        self._show_error, sys.excepthook = sys.excepthook, self._fail
        atexit.register(self._end, os.getpid())
        self._share_cores()

    def _share_cores(self) -> None:
        """A launcher may have given each process cores of its own already."""
        cores = getattr(os, "sched_getaffinity", lambda pid: {0})(0)
        neighbours = self._all.Split_type(self._mpi.COMM_TYPE_SHARED).allgather(cores)
        if not os.environ.get("MINITF_THREADS"):
            set_thread_count(max(1, thread_count() // sum(bool(cores & c) for c in neighbours)))

    def _agree(self, what: str) -> None:
        code = zlib.crc32(what.encode())
        extremes = np.array([code, -code], np.int64)
        self._all.Allreduce(self._mpi.IN_PLACE, extremes, self._mpi.MAX)
        if extremes.sum():
            plans = {plan: rank for rank, plan in [*enumerate(self._all.allgather(what))][::-1]}
            lines = sorted(f"  Process {rank} is about to {plan}." for plan, rank in plans.items())
            hint = "All must build the same model, and take the same steps in the same order."
            raise RuntimeError("\n".join(["The processes are out of step.", *lines, hint]))

    def _fail(self, *error: Any) -> None:
        print(f"Process {self.rank} of {self.size} has failed:", file=sys.stderr)
        self._show_error(*error)
        sys.stdout.flush()
        sys.stderr.flush()
        time.sleep(0.5)  # The launcher drops what it has not yet passed on.
        self._all.Abort(1)

    def _end(self, pid: int) -> None:
        try:
            if pid == os.getpid():  # A forked child is no part of the job.
                self._agree("end")
        except RuntimeError as error:
            self._fail(RuntimeError, error, None)

    def sum(self, array: np.ndarray) -> np.ndarray:
        self._agree(f"add up {array.dtype} of shape {array.shape}")
        wide = np.asarray(array, np.float32 if array.dtype == np.float16 else None, order="C")
        total = np.empty_like(wide)
        self._all.Allreduce(wide, total)
        return total

    def gather(self, what: str, value: Any) -> list[Any]:
        self._agree(what)
        return self._all.allgather(value)

    def broadcast(self, what: str, value: Any) -> Any:
        self._agree(what)
        return self._all.bcast(value)

    def scatter(self, what: str, values: list[Any]) -> Any:
        self._agree(what)
        return self._all.scatter(values)


@functools.cache
def world() -> World:
    """This job. The first call joins it."""
    launched = next((int(os.environ[name]) for name in _SIZES if name in os.environ), 1)
    if launched == 1:
        return World()
    try:
        from mpi4py import MPI
    except ImportError as error:
        hint = "Install it with minitf's extra: pip install '.[mpi]'."
        raise ImportError(f"A job of {launched} processes needs mpi4py.\n{hint}") from error
    if MPI.COMM_WORLD.size != launched:
        raise RuntimeError(
            f"{launched} processes were started, but MPI has joined {MPI.COMM_WORLD.size}.\n"
            "The launcher must belong to the MPI that mpi4py uses."
        )
    return _MpiWorld(MPI)
