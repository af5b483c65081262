"""Notice when a built-in does the work that an exercise asks of the student.

Python's profiler hears of each call of a function, and a recorder of each op.

>>> import minitf as tf
>>> without(tf.nn.relu, "Relu")(tf.constant(1.0))
Traceback (most recent call last):
minitf.tutorial.checking.Wrong: The built-in Relu does the work here. Write that part yourself.
"""

from __future__ import annotations

import sys
from collections.abc import Callable
from types import FrameType
from typing import Any

from minitf.core.recorders import recording
from minitf.tutorial.checking import Wrong, given
from minitf_c.recorder import Recorder


class _Watcher(Recorder):
    def __init__(self, banned: tuple[str, ...]) -> None:
        self.banned = banned
        self.prefixes = tuple(f"{name}." for name in banned)
        self.caught: list[str] = []

    def follows(self, inputs: tuple[Any, ...]) -> bool:
        return True

    def record(self, op: Any) -> None:
        if op.type in self.banned or "minitf" in self.banned:
            self.caught.append(op.type)

    def hear_call(self, frame: FrameType, event: str, _: object) -> None:
        if event == "call" and not self.caught:
            name = f"{frame.f_globals.get('__name__')}.{frame.f_code.co_name}"
            if f"{name}.".startswith(self.prefixes) and not name.startswith("minitf.tutorial."):
                self.caught.append(name)


def without(answer: Callable[..., Any], *built_ins: str) -> Callable[..., Any]:
    """`answer`, as a function that raises `Wrong` if it uses one of `built_ins` or returns a blank.

    Each is the type of an op, such as "Conv2D", or a module or function, such as "minitf.autodiff".
    With "minitf", it may use none of minitf.
    """

    def watched(*arguments: Any, **named: Any) -> Any:
        watcher, profiler = _Watcher(built_ins), sys.getprofile()
        with recording(watcher):
            sys.setprofile(watcher.hear_call)
            try:
                result = answer(*arguments, **named)
            finally:
                sys.setprofile(profiler)
        if watcher.caught and "minitf" in built_ins:
            raise Wrong("This exercise is for NumPy alone. Use no built-in of minitf.")
        if watcher.caught:
            raise Wrong(
                f"The built-in {watcher.caught[0]} does the work here. Write that part yourself."
            )
        return given(result)

    return watched
