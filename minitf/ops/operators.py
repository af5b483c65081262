"""Python's operators, on tensors and variables: `x * y` is the op Mul, in both modes.

`Operand` is the base of tensors and variables. Ops have TensorFlow's names, so addition is AddV2.
`short_cut` is only there for speed.
"""

from typing import Any

import numpy as np

from minitf import ops
from minitf.core import (
    GraphTensor,
    Operand,
    Tensor,
    TensorLike,
    as_shape,
    broadcast_shapes,
    current_graph,
    method_of,
)
from minitf.ops.math.arithmetic import AddV2, Mul, Neg, Sub


class Operators:
    """The methods that `Operand` gets. For `2 * y`, Python calls `y.__rmul__(2)`."""

    # fmt: off
    @AddV2.short_cut
    def __add__(x: Any, y: TensorLike) -> Tensor: return AddV2(x, y, name="add")
    @AddV2.short_cut
    def __radd__(y: Any, x: TensorLike) -> Tensor: return AddV2(x, y, name="add")
    @Sub.short_cut
    def __sub__(x: Any, y: TensorLike) -> Tensor: return Sub(x, y, name="sub")
    @Sub.short_cut
    def __rsub__(y: Any, x: TensorLike) -> Tensor: return Sub(x, y, name="sub")
    @Mul.short_cut
    def __mul__(x: Any, y: TensorLike) -> Tensor: return Mul(x, y, name="mul")
    @Mul.short_cut
    def __rmul__(y: Any, x: TensorLike) -> Tensor: return Mul(x, y, name="mul")
    def __truediv__(x: Any, y: TensorLike) -> Tensor: return ops.divide(x, y, name="truediv")
    def __rtruediv__(y: Any, x: TensorLike) -> Tensor: return ops.divide(x, y, name="truediv")
    def __floordiv__(x: Any, y: TensorLike) -> Tensor: return ops.floordiv(x, y, name="floordiv")
    def __rfloordiv__(y: Any, x: TensorLike) -> Tensor: return ops.floordiv(x, y, name="floordiv")
    def __mod__(x: Any, y: TensorLike) -> Tensor: return ops.floormod(x, y, name="mod")
    def __rmod__(y: Any, x: TensorLike) -> Tensor: return ops.floormod(x, y, name="mod")
    def __pow__(x: Any, y: TensorLike) -> Tensor: return ops.pow(x, y, name="pow")
    def __rpow__(y: Any, x: TensorLike) -> Tensor: return ops.pow(x, y, name="pow")
    def __matmul__(x: Any, y: TensorLike) -> Tensor: return ops.matmul(x, y, name="matmul")
    def __rmatmul__(y: Any, x: TensorLike) -> Tensor: return ops.matmul(x, y, name="matmul")
    def __and__(x: Any, y: TensorLike) -> Tensor: return ops.logical_and(x, y, name="and")
    def __rand__(y: Any, x: TensorLike) -> Tensor: return ops.logical_and(x, y, name="and")
    def __or__(x: Any, y: TensorLike) -> Tensor: return ops.logical_or(x, y, name="or")
    def __ror__(y: Any, x: TensorLike) -> Tensor: return ops.logical_or(x, y, name="or")
    def __xor__(x: Any, y: TensorLike) -> Tensor: return ops.logical_xor(x, y, name="xor")
    def __rxor__(y: Any, x: TensorLike) -> Tensor: return ops.logical_xor(x, y, name="xor")
    def __lt__(x: Any, y: TensorLike) -> Tensor: return ops.less(x, y)
    def __le__(x: Any, y: TensorLike) -> Tensor: return ops.less_equal(x, y)
    def __gt__(x: Any, y: TensorLike) -> Tensor: return ops.greater(x, y)
    def __ge__(x: Any, y: TensorLike) -> Tensor: return ops.greater_equal(x, y)
    def __eq__(x: Any, y: object) -> Any: return _compare(x, y, equal=True)
    def __ne__(x: Any, y: object) -> Any: return _compare(x, y, equal=False)
    def __neg__(x: Any) -> Tensor: return Neg(x)
    def __abs__(x: Any) -> Tensor: return ops.abs(x)
    def __invert__(x: Any) -> Tensor: return ops.logical_not(x)
    def __getitem__(x: Any, key: Any) -> Tensor: return ops.get_item(x, key)
    # fmt: on


for _method in filter(callable, vars(Operators).values()):
    method_of(Operand)(_method)


def _compare(x: Any, other: Any, equal: bool) -> Any:
    """`x == other` or `x != other`. Where it is not an op, Python goes by identity.

    That is so in a plain graph, whose tensors are the keys of feeds.
    """
    handle = x if isinstance(x, Tensor) else x._handle
    graph = handle.graph if isinstance(handle, GraphTensor) else current_graph()
    is_data = isinstance(
        other, (Operand, int, float, str, bytes, list, tuple, np.ndarray, np.generic)
    )
    if not is_data or (graph is not None and not graph.building_function):
        return NotImplemented
    try:
        broadcast_shapes(x.shape, as_shape(getattr(other, "shape", None)))
    except ValueError:
        return ops.constant(not equal)  # Tensors of such shapes simply differ.
    return ops.equal(x, other) if equal else ops.not_equal(x, other)
