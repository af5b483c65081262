from typing import Any

from minitf_c.routine import Routine

class NativeVariable:
    _handle: Any
    _reader: Routine | None
    @property
    def handle(self) -> Any: ...
    def _read_eagerly(self) -> Any: ...
