from typing import Any

from minitf_c.node import Rules
from minitf_c.routine import Routine
from minitf_c.tape import Entry, Tape

class ThreadState:
    graph: Any
    tapes: tuple[Tape, ...]
    is_eager: bool

class Op:
    rules: Rules
    takes_numbers: bool
    int_inputs: tuple[int, ...]
    def __call__(self, *inputs: Any, name: str | None = None, **attrs: Any) -> Any: ...
    def as_operators(self, name: str) -> tuple[Any, Any]: ...
    def run(self, tensors: tuple[Any, ...], attrs: dict[str, Any]) -> Any: ...
    def routine(self, attrs: dict[str, Any], input_count: int) -> Routine: ...

class NativeVariable:
    _handle: Any
    _trainable: bool
    _reader: Routine | None
    @property
    def handle(self) -> Any: ...
    def _read_eagerly(self) -> Any: ...
    def _announce(self, handle: Any, tapes: tuple[Tape, ...]) -> None: ...

def thread_state() -> ThreadState: ...
def current_graph() -> Any: ...
def set_fallback_graph(graph: Any) -> None: ...
def compute(routine: Routine, inputs: tuple[Any, ...]) -> tuple[Any, ...]: ...
def record_entry(
    state: ThreadState,
    op_def: Any,
    rules: Rules,
    inputs: tuple[Any, ...],
    outputs: tuple[Any, ...],
    attrs: dict[str, Any],
) -> Entry | None: ...
