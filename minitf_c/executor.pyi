import enum
from collections.abc import Callable
from typing import Any

class Opcode(enum.IntEnum):
    COMPUTE = 0
    FORWARD = 1
    SWITCH = 2
    MERGE = 3
    REPEAT = 4

class Executor:
    position: int
    def __init__(
        self,
        steps: list[Any],
        slot_count: int,
        constants: list[Any],
        feeds: list[int],
        fetches: list[int],
    ) -> None: ...
    def run(
        self, values: list[Any], observer: Callable[..., object] | None = None
    ) -> list[Any]: ...
