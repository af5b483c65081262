from typing import Any

from minitf_c.node import Node, Rules

class Recorder:
    order: int
    def follows(self, inputs: tuple[Any, ...]) -> bool: ...
    def record(self, op: Node) -> None: ...
    def before_read(self, variable: Any, handle: Any) -> None: ...
    def before_effect(self, inputs: tuple[Any, ...]) -> None: ...
    def after_creation(self, variable: Any) -> None: ...

def tell(
    recorders: tuple[Recorder, ...],
    op_def: Any,
    rules: Rules,
    inputs: tuple[Any, ...],
    outputs: tuple[Any, ...],
    attrs: dict[str, Any],
) -> Node | None: ...
