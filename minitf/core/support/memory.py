"""Refuse a tensor that cannot fit, before any of it is written.

Linux grants nearly any request for memory, and kills the process later, when the pages are touched
and there are none. A notebook would lose all its state. So a large request is first held against
what is free.
"""

import math
from collections.abc import Sequence

from minitf.core.support.dtypes import DType
from minitf_c.pool import LARGE_BLOCK, free_bytes


def require_room(dtype: DType, dims: Sequence[int], copies: int = 1) -> None:
    """Raise MemoryError unless there is room for so many `copies` of such a result."""
    size = math.prod(dims) * dtype.size
    if size * copies > LARGE_BLOCK and size * copies > (free := free_bytes()):
        more = "" if size > free else f" and up to {copies} times that while it is computed"
        raise MemoryError(
            f"its result, {dtype.name} {tuple(dims)}, would take {size / 1e9:,.1f} GB{more}, "
            f"and {free / 1e9:.1f} GB are free.\n"
            "Look for a broadcast that you did not mean, or work in smaller batches."
        )
