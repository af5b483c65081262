"""What makes tensors and variables feel like Python values: operators, `len`, `float` and `if`."""

from __future__ import annotations

import operator
from collections.abc import Callable, Iterator
from typing import TYPE_CHECKING, Any, NoReturn

import numpy as np

from minitf.core.support.dtypes import DType
from minitf.core.support.errors import OperatorNotAllowedInGraphError
from minitf.core.support.shapes import TensorShape


class Operand:
    """What tensors and variables share. `minitf.ops.operators` supplies the operators."""

    __slots__ = ()
    __array_priority__ = 100  # So that `array + tensor` is the tensor's business.

    if TYPE_CHECKING:
        dtype: DType
        shape: TensorShape
        dims: Any

        def _operator(self, *other: Any) -> Any: ...

        __add__ = __radd__ = __sub__ = __rsub__ = __mul__ = __rmul__ = _operator
        __truediv__ = __rtruediv__ = __floordiv__ = __rfloordiv__ = __mod__ = __rmod__ = _operator
        __pow__ = __rpow__ = __matmul__ = __rmatmul__ = __and__ = __or__ = __xor__ = _operator
        __lt__ = __le__ = __gt__ = __ge__ = __getitem__ = _operator
        __neg__ = __abs__ = __invert__ = _operator

    def get_shape(self) -> TensorShape:
        """The same as `.shape`."""
        return self.shape

    @property
    def ndim(self) -> Any:
        """The number of axes, or None if that is unknown."""
        return self.shape.rank

    def ref(self) -> Reference:
        """A key for sets and dicts, where `==` must not be an op."""
        return Reference(self)

    def __len__(self) -> int:
        if self.shape.rank == 0:
            raise TypeError("A scalar has no length and cannot be iterated over.")
        if self.shape[0] is None:
            raise OperatorNotAllowedInGraphError(
                f"The length of {self!r} is unknown until the graph runs.\n"
                "Use tf.shape(x)[0] for its size, and tf.map_fn or tf.while_loop to go through it."
            )
        return self.shape[0]

    def __iter__(self) -> Iterator[Any]:
        return (self[i] for i in range(len(self)))

    def __setitem__(self, key: Any, value: Any) -> NoReturn:
        raise TypeError(
            "A tensor never changes, so its elements cannot be assigned.\n"
            "Build a new one with tf.where or tf.tensor_scatter_nd_update, "
            "or use a variable: v[0].assign(value)."
        )


class Reference:
    """Stands for one tensor or variable, by identity."""

    def __init__(self, target: Any) -> None:
        self._target = target

    def deref(self) -> Any:
        """The tensor or variable."""
        return self._target

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Reference) and self._target is other._target

    def __hash__(self) -> int:
        return id(self._target)


class Concrete:
    """Conversions to Python and NumPy, for anything with a `numpy()` method."""

    __slots__ = ()
    numpy: Callable[[], Any]

    def _only_element(self) -> Any:
        value = self.numpy()
        if np.size(value) != 1:
            raise TypeError(f"Only one number converts to a Python one, not shape {value.shape}.")
        return np.asarray(value).item()

    def __array__(self, dtype: Any = None, copy: Any = None) -> np.ndarray:
        return np.asarray(self.numpy(), dtype)

    def __float__(self) -> float:
        return float(self._only_element())

    def __int__(self) -> int:
        return int(self._only_element())

    def __index__(self) -> int:
        return operator.index(self.numpy())

    def __bool__(self) -> bool:
        value = self.numpy()
        if np.size(value) != 1:
            raise ValueError(
                f"A tensor of shape {value.shape} is neither true nor false.\n"
                "Use tf.reduce_any or tf.reduce_all, or tf.where to choose element by element."
            )
        return bool(value)

    def __format__(self, spec: str) -> str:
        return format(self.numpy(), spec)


def is_tensor(value: Any) -> bool:
    """Whether `value` is a tensor or a variable."""
    return isinstance(value, Operand)
