from collections.abc import Callable
from typing import Any

from minitf_c.recorder import Recorder

class ThreadState:
    graph: Any
    is_eager: bool
    stack: list[Any]
    recorders: tuple[Recorder, ...]
    observer: Callable[..., object] | None

def thread_state() -> ThreadState: ...
def current_graph() -> Any: ...
def set_fallback_graph(graph: Any) -> None: ...
