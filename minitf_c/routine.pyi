from collections.abc import Mapping
from typing import Any

from minitf_c.kernel import Kernel

class Binding:
    def __init__(
        self,
        inputs: list[Any],
        static: tuple[int, ...],
        outputs: list[Any],
        kernel: Kernel | None = None,
        parameters: Mapping[str, Any] | None = None,
        in_place: bool = False,
    ) -> None: ...

class Routine:
    op_def: Any
    attrs: dict[str, Any]
    static: tuple[int, ...]
    def __init__(self, op_def: Any, attrs: dict[str, Any], static: tuple[int, ...]) -> None: ...
    def bind(self, inputs: list[Any]) -> Binding: ...
    def reference(self, inputs: list[Any]) -> list[Any]: ...
