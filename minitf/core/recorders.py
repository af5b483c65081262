"""Recorders hear of each op as it is applied. A gradient tape is one.

Each thread has a stack of them, which only this file changes. A subclass of `Recorder` says which
ops it `follows`, and is given each of those to `record`:

>>> import minitf as tf
>>> class Printer(Recorder):
...     def follows(self, inputs): return True
...     def record(self, op): print(op.type)
>>> with recording(Printer()):
...     y = tf.constant(7.0) * 2 + 1
Mul
AddV2

Some work must stay off the tapes, such as making a variable. It puts a *pause* on the stack, which
hides them. A tape that is opened after the pause listens as usual.
"""

from __future__ import annotations

import contextlib
from collections.abc import Iterator

from minitf_c.recorder import Recorder
from minitf_c.thread_state import ThreadState, thread_state


def listening() -> tuple[Recorder, ...]:
    """The recorders that would hear of an op now, the outermost first."""
    return thread_state().recorders


def start_recording(recorder: Recorder) -> ThreadState:
    """Put `recorder` on top of this thread's stack. `stop_recording` needs the result."""
    state = thread_state()
    state.stack.append(recorder)
    state.recorders += (recorder,)
    return state


def stop_recording(item: Recorder | paused, state: ThreadState) -> None:
    """Take `item` off the stack. It need not be on top: a generator can close a tape any time."""
    del state.stack[~state.stack[::-1].index(item)]
    state.recorders = _listeners(state.stack) if state.stack else ()


@contextlib.contextmanager
def recording(recorder: Recorder) -> Iterator[None]:
    """Tell `recorder` of the ops in a `with` block."""
    state = start_recording(recorder)
    try:
        yield
    finally:
        stop_recording(recorder, state)


class paused:
    """Hide a `with` block from the tapes around it; or from `first` and those inside that one."""

    def __init__(self, first: Recorder | None = None) -> None:
        self.first = first

    def __enter__(self) -> None:
        self._state = thread_state()
        self._state.stack.append(self)
        self._state.recorders = _listeners(self._state.stack)

    def __exit__(self, *error: object) -> None:
        stop_recording(self, self._state)


def _listeners(stack: list[Recorder | paused]) -> tuple[Recorder, ...]:
    found: list[Recorder] = []
    for item in stack:
        if not isinstance(item, paused):
            found.append(item)
        elif item.first is None or item.first in found:
            outside = 0 if item.first is None else found.index(item.first)
            found[outside:] = [recorder for recorder in found[outside:] if not recorder.order]
    return tuple(found)
