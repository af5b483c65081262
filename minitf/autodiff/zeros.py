"""The gradient of something that nothing depends on."""

from minitf import ops
from minitf.control_flow import lists
from minitf.core import EagerTensor, Tensor, uncaptured
from minitf.ops.state.variable_ops import ReadVariableOp, value_of


def zero_gradient(x: Tensor) -> Tensor:
    """Zeros for a tensor, a list, or the variable whose handle `x` is."""
    if x.dtype.is_list:
        return lists.zeros_like_list(x)
    if not x.dtype.is_handle:
        return ops.zeros_like(x)
    if isinstance(x, EagerTensor):
        return ops.zeros_like(value_of(x))
    if x.shape.is_fully_defined():
        return ops.zeros(x.dims, x.dtype.element)  # type: ignore[arg-type]
    return ops.zeros_like(ReadVariableOp(uncaptured(x), dtype=x.dtype.element))  # type: ignore[arg-type]
