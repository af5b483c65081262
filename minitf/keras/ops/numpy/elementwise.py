"""Functions of each element by itself."""

from typing import Any

from minitf import ops
from minitf.core import TensorLike
from minitf.keras.engine.operators import symbolic_too
from minitf.keras.ops.operands import alike, binary, unary

__all__ = [
    "abs",
    "absolute",
    "add",
    "arccos",
    "arcsin",
    "arctan",
    "arctan2",
    "ceil",
    "clip",
    "copy",
    "cos",
    "cosh",
    "divide",
    "divide_no_nan",
    "equal",
    "exp",
    "expm1",
    "floor",
    "floor_divide",
    "greater",
    "greater_equal",
    "isfinite",
    "isinf",
    "isnan",
    "less",
    "less_equal",
    "log",
    "log1p",
    "logical_and",
    "logical_not",
    "logical_or",
    "logical_xor",
    "maximum",
    "minimum",
    "mod",
    "multiply",
    "negative",
    "not_equal",
    "power",
    "reciprocal",
    "round",
    "sign",
    "sin",
    "sinh",
    "sqrt",
    "square",
    "subtract",
    "tan",
    "tanh",
    "true_divide",
    "where",
]

exp = unary("exp", ops.exp)
expm1 = unary("expm1", ops.expm1)
log = unary("log", ops.log)
log1p = unary("log1p", ops.log1p)
sqrt = unary("sqrt", ops.sqrt)
sin = unary("sin", ops.sin)
cos = unary("cos", ops.cos)
tan = unary("tan", ops.tan)
sinh = unary("sinh", ops.sinh)
cosh = unary("cosh", ops.cosh)
tanh = unary("tanh", ops.tanh)
floor = unary("floor", ops.floor)
ceil = unary("ceil", ops.ceil)
reciprocal = unary("reciprocal", ops.reciprocal)
arcsin = unary("arcsin", ops.asin)
arccos = unary("arccos", ops.acos)
arctan = unary("arctan", ops.atan)
isnan = unary("isnan", ops.is_nan)
isinf = unary("isinf", ops.is_inf)
isfinite = unary("isfinite", ops.is_finite)
abs = unary("abs", ops.abs, floats=False)
absolute = unary("absolute", ops.abs, floats=False)
negative = unary("negative", ops.negative, floats=False)
sign = unary("sign", ops.sign, floats=False)
square = unary("square", ops.square, floats=False)
copy = unary("copy", ops.identity, floats=False)
add = binary("add", ops.add)
subtract = binary("subtract", ops.subtract)
multiply = binary("multiply", ops.multiply)
maximum = binary("maximum", ops.maximum)
minimum = binary("minimum", ops.minimum)
equal = binary("equal", ops.equal)
not_equal = binary("not_equal", ops.not_equal)
less = binary("less", ops.less)
less_equal = binary("less_equal", ops.less_equal)
greater = binary("greater", ops.greater)
greater_equal = binary("greater_equal", ops.greater_equal)
logical_and = binary("logical_and", ops.logical_and)
logical_or = binary("logical_or", ops.logical_or)
logical_xor = binary("logical_xor", ops.logical_xor)
logical_not = unary("logical_not", ops.logical_not, floats=False)
power = binary("power", ops.pow)
mod = binary("mod", ops.floormod)
floor_divide = binary("floor_divide", ops.floordiv)
divide = binary("divide", ops.divide, floats=True)
true_divide = binary("true_divide", ops.divide, floats=True)
divide_no_nan = binary("divide_no_nan", ops.divide_no_nan, floats=True)
arctan2 = binary("arctan2", ops.atan2, floats=True)


@symbolic_too
def clip(x: TensorLike, x_min: TensorLike, x_max: TensorLike) -> Any:
    """`x`, kept between two bounds."""
    x, low, high = alike(x, x_min, x_max)
    return ops.clip_by_value(x, low, high)


@symbolic_too
def round(x: TensorLike, decimals: int = 0) -> Any:
    """The nearest number with so many decimals; the even one at a tie."""
    scale = 10.0**decimals
    return ops.round(multiply(x, scale)) / scale if decimals else ops.round(x)


@symbolic_too
def where(condition: TensorLike, x1: Any = None, x2: Any = None) -> Any:
    """`x1` where the condition holds and else `x2`; or with neither, the places where it holds."""
    chosen = ops.cast(condition, bool)
    if x1 is None and x2 is None:
        return ops.cast(ops.transpose(ops.where(chosen)), "int32")
    return ops.where(chosen, *alike(x1, x2))
