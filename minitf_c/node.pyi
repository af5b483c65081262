from collections.abc import Callable
from types import CodeType
from typing import Any

class Rules:
    by_input: dict[int, Any]
    reads: dict[int | None, set[int]]
    joint: Callable[..., Any] | None
    blocks: bool
    takes_none: bool
    def reaches(self, index: int) -> bool: ...

class Node:
    op_def: Any
    inputs: tuple[Any, ...]
    outputs: tuple[Any, ...]
    attrs: dict[str, Any]
    rules: Rules
    origin: tuple[CodeType, int]
    place: tuple[Any, ...] | None
    @property
    def type(self) -> str: ...
    def is_a(self, *op_defs: Any) -> bool: ...
    def get_attr(self, name: str) -> Any: ...
