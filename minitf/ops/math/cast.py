"""From one dtype to another."""

from minitf.core import (
    DType,
    DTypeLike,
    Node,
    Spec,
    Tensor,
    TensorLike,
    as_dtype,
    convert_to_tensor,
    dtypes,
)
from minitf.ops.math.elementwise import define_elementwise


def _infer_cast(x: Spec, *, DstT: DType) -> Spec:
    if not (DstT.is_numeric or DstT.is_bool):
        raise TypeError(f"nothing can be cast to {DstT.name}")
    return Spec(DstT, x.shape)


Cast = define_elementwise(
    "Cast",
    "x",
    lambda x, *, DstT: x.astype(DstT.numpy),
    infer=_infer_cast,
    accepts=(*dtypes.NUMBERS, dtypes.bool),
    linear_in="x",
)


@Cast.gradient("x", formula="g")
def _(op: Node, g: Tensor) -> Tensor:
    return cast(g, op.inputs[0].dtype)


def cast(x: TensorLike, dtype: DTypeLike, name: str | None = None) -> Tensor:
    """`x` in another dtype. Floats are cut towards zero, and no gradient passes an integer."""
    dtype = as_dtype(dtype)
    x = convert_to_tensor(x, dtype_hint=dtype if dtype.is_floating else None)
    return x if x.dtype is dtype else Cast(x, DstT=dtype, name=name)
