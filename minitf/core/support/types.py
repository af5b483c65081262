"""Names for what an argument may be."""

from collections.abc import Mapping, Sequence
from typing import Any, Protocol, TypeAlias, TypeVar

import numpy as np

from minitf.core.support.dtypes import DType
from minitf.core.support.shapes import TensorShape

Leaf = TypeVar("Leaf")


class Shaped(Protocol):
    """A tensor, a variable or a NumPy array."""

    @property
    def shape(self) -> Any:
        """The size of each axis."""


TensorLike = Shaped | float | str | bytes | Sequence[Any] | TensorShape
Shape = TensorShape | Sequence[Any] | Shaped | int  # Sizes, as numbers or in a tensor.
Axis = int | Sequence[int] | Shaped  # One axis or several. A negative one counts from the end.
DTypeLike = DType | np.dtype | type | str
Nest: TypeAlias = Leaf | Sequence[Any] | Mapping[Any, Any]  # Leaves in lists, tuples and dicts.
