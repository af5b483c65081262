from typing import Any, TypeVar

from minitf_c.node import Rules
from minitf_c.routine import Routine

Method = TypeVar("Method")

class Op:
    rules: Rules
    takes_numbers: bool
    int_inputs: tuple[int, ...]
    def __call__(self, *inputs: Any, name: str | None = None, **attrs: Any) -> Any: ...
    def short_cut(self, method: Method) -> Method: ...
    def run(self, tensors: tuple[Any, ...], attrs: dict[str, Any]) -> Any: ...
    def routine(self, attrs: dict[str, Any], input_count: int) -> Routine: ...
