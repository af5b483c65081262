from typing import Any

class Dropped:
    dtype: Any
    dims: Any
    shape: Any
    ndim: int
    def original(self) -> Any: ...

def drop_from(size: int) -> int: ...
