import math

import numpy as np

import minitf as tf
from op_examples import Example, floats, ints, positive, raw

x, wide = floats(2, 3), floats(2, 5, low=-8, high=8)
odd = np.array([0.0, np.nan, np.inf, -np.inf])
flags = np.array([[True], [False]]), np.array([True, False])


def logistic(x):
    return 1 / (1 + np.exp(-x))


erf = np.vectorize(math.erf)

BINARY = {
    tf.add: np.add,
    tf.subtract: np.subtract,
    tf.multiply: np.multiply,
    tf.divide: np.divide,
    tf.pow: np.power,
    tf.atan2: np.arctan2,
    tf.maximum: np.maximum,
    tf.minimum: np.minimum,
    tf.math.divide_no_nan: np.divide,
    tf.math.multiply_no_nan: np.multiply,
    tf.math.floordiv: np.floor_divide,
    tf.math.floormod: np.mod,
    tf.math.squared_difference: lambda x, y: (x - y) ** 2,
    tf.math.xlogy: lambda x, y: x * np.log(y),
    tf.less: np.less,
    tf.less_equal: np.less_equal,
    tf.greater: np.greater,
    tf.greater_equal: np.greater_equal,
    tf.equal: np.equal,
    tf.not_equal: np.not_equal,
}
ANYWHERE = {
    tf.negative: np.negative,
    tf.square: np.square,
    tf.abs: np.abs,
    tf.sign: np.sign,
    tf.floor: np.floor,
    tf.math.ceil: np.ceil,
    tf.round: np.rint,
    tf.sin: np.sin,
    tf.cos: np.cos,
    tf.atan: np.arctan,
    tf.asinh: np.arcsinh,
    tf.tanh: np.tanh,
    tf.sigmoid: logistic,
    tf.math.erf: erf,
    tf.math.log_sigmoid: lambda x: np.log(logistic(x)),
    tf.nn.relu: lambda x: x.clip(0),
    tf.nn.relu6: lambda x: x.clip(0, 6),
    tf.nn.leaky_relu: lambda x: np.maximum(x, 0.2 * x),
    tf.nn.elu: lambda x: x.clip(0) + np.expm1(x.clip(None, 0)),
    tf.nn.selu: lambda x: 1.05070098736 * x.clip(0) + 1.75809934085 * np.expm1(x.clip(None, 0)),
    tf.nn.softplus: lambda x: np.log1p(np.exp(x)),
    tf.nn.softsign: lambda x: x / (1 + abs(x)),
    tf.nn.silu: lambda x: x * logistic(x),
    tf.nn.gelu: lambda x: x * (1 + erf(x / 2**0.5)) / 2,
}
BELOW_ONE = {
    tf.exp: np.exp,
    tf.math.expm1: np.expm1,
    tf.math.log1p: np.log1p,
    tf.tan: np.tan,
    tf.asin: np.arcsin,
    tf.acos: np.arccos,
    tf.sinh: np.sinh,
    tf.cosh: np.cosh,
    tf.atanh: np.arctanh,
}
ABOVE_ONE = {
    tf.sqrt: np.sqrt,
    tf.math.rsqrt: lambda x: x**-0.5,
    tf.math.reciprocal: np.reciprocal,
    tf.math.log: np.log,
    tf.acosh: np.arccosh,
}

EXAMPLES = [
    *[Example(f, positive(2, 1, 3), positive(4, 1), truth=truth) for f, truth in BINARY.items()],
    *[Example(f, wide, truth=truth) for f, truth in ANYWHERE.items()],
    *[Example(f, 0.9 * x, truth=truth) for f, truth in BELOW_ONE.items()],
    *[Example(f, 1 + positive(4), truth=truth) for f, truth in ABOVE_ONE.items()],
    Example(tf.multiply, floats(), floats(0, 3), truth=np.multiply),
    Example(lambda x, y: tf.add_n([x, y, x]), x, x**2, truth=lambda x, y: 2 * x + y),
    Example(tf.nn.bias_add, floats(2, 2, 3), floats(3), truth=np.add),
    Example(tf.logical_and, *flags, truth=np.logical_and),
    Example(tf.logical_or, *flags, truth=np.logical_or),
    Example(tf.math.logical_xor, *flags, truth=np.logical_xor),
    Example(tf.logical_not, flags[0], truth=np.logical_not),
    Example(tf.math.is_nan, odd, truth=np.isnan),
    Example(tf.math.is_inf, odd, truth=np.isinf),
    Example(tf.math.is_finite, odd, truth=np.isfinite),
    Example(tf.where, flags[0], x, floats(3), truth=np.where),
    Example(tf.where, x > 0, truth=np.argwhere),
    Example(
        tf.compat.v1.where, flags[1], x, x**2, truth=lambda c, x, y: np.where(c[:, None], x, y)
    ),
    Example(tf.compat.v1.where, x > 0, x, x**2, truth=np.where),
    Example(lambda x: tf.cast(x, tf.float32), x, single=True),
    Example(lambda x: tf.cast(x, tf.int32), wide, truth=np.trunc),
    Example(tf.clip_by_value, wide, -2.0, positive(5), truth=np.clip),
    Example(lambda x: tf.debugging.check_numerics(x, "x"), x, truth=np.copy),
    Example(tf.identity, x, truth=np.copy),
    Example(tf.stop_gradient, x, truth=np.copy, smooth=False),
    Example(raw("IdentityN"), x, floats(2), truth=lambda *inputs: inputs),
    Example(raw("ReluGrad"), x, floats(2, 3, seed=1)),
    Example(raw("TanhGrad"), x, floats(2, 3, seed=1)),
    Example(raw("SigmoidGrad"), x, floats(2, 3, seed=1)),
    Example(raw("SqrtGrad"), positive(2, 3), x),
    Example(raw("ZerosLike"), x, truth=np.zeros_like),
    Example(raw("OnesLike"), x, truth=np.ones_like),
    Example(
        raw("BroadcastGradientArgs"), ints([3, 1]), ints([2, 1, 4]), truth=lambda *_: [[0, 2], [1]]
    ),
]
