"""What `viz.why` advises, for each way in which a gradient goes wrong."""

# None
STOPPED = (
    "tf.stop_gradient makes its input a constant. Remove it, or use the tensor from before it."
)
INTEGER_CAST = (
    "Integers have no gradient. Keep the value a float; to round and still learn, use "
    "x + tf.stop_gradient(tf.round(x) - x)."
)
FLAT = (
    "This op has no gradient: a small change of its input does not change its result. Use a smooth "
    "stand-in, such as softmax for argmax, or sigmoid for a comparison."
)
NO_RULE = (
    "Nobody has given this op a rule. Give it one with tf.RegisterGradient or tf.custom_gradient."
)
RULE_GAVE_NONE = "A rule on the way returned None. Check the custom gradients on this path."
NO_PATH = (
    "{y}, from {op}, does not depend on {x}. Was it computed from a copy, or before {x} was used?"
)
NO_PATH_FROM_VARIABLE = (
    "{y}, from {op}, never reads {x}. Use the variable itself: a gradient does not pass through "
    "assign or .numpy()."
)
UNWATCHED = (
    "the tape did not watch {x}. It watches only trainable variables unasked: call "
    "tape.watch({x}) at the start of its `with` block."
)
UNREAD = (
    "the tape did not watch {x}: it was not read inside the `with` block, or it is not trainable. "
    "Use it inside the block, or call tape.watch({x})."
)
TARGET_OUTSIDE = (
    "{y} is not on the tape: its last op ran outside the `with` block, or on nothing that was "
    "watched. Move the whole computation inside, and keep NumPy out of it."
)
INPUT_OUTSIDE = (
    "on the tape, {y} does not depend on {x}. {op} reads a tensor that is not on it: if that comes "
    "from {x}, it was computed outside the `with` block or by NumPy. Compute it inside, with ops."
)

# NaN and infinity
OVERFLOW = "The numbers have outgrown the dtype. Scale the inputs down, lower the rate, or clip."
BAD_INPUT = "Clean the data. If it is a variable, an earlier step spoiled it: lower the rate."
_ABOVE_ZERO = "Keep its input above 0, as with tf.maximum(x, 1e-7)."
_DIVISION = "Keep the divisor away from 0 with a small epsilon, or use tf.math.divide_no_nan."
IN_VALUE = {
    "Log": f"{_ABOVE_ZERO} For a cross-entropy, use the op that takes logits.",
    "Sqrt": _ABOVE_ZERO,
    "Rsqrt": _ABOVE_ZERO,
    "RealDiv": _DIVISION,
    "Reciprocal": _DIVISION,
    "Exp": "It overflows. Subtract the maximum first, or use softmax, softplus or logsumexp.",
    "Pow": "A negative base has no fractional power, and a large power overflows. Clip the base.",
    **dict.fromkeys(
        ["Softmax", "LogSoftmax"],
        "A row is −Inf throughout, or holds +Inf. Does a mask hide a whole row, as a causal mask "
        "does that is off by one?",
    ),
    "Asin": "Clip its input to between −1 and 1.",
    "Acos": "Clip its input to between −1 and 1.",
}
IN_GRADIENT = {
    **IN_VALUE,
    "Sqrt": "The slope of a square root is infinite at 0. Add a small epsilon under the root.",
    "Pow": "A power below 1 has an infinite slope at 0. Add a small epsilon to the base.",
}

# Zero: the cause, and the advice.
UNTAKEN = (
    "The {side} branch was taken, and no gradient comes from it to {x}. Feed values that take the "
    "other branch, or blend the two."
)
CANCELLED = "The parts of its gradient cancel. If this is no minimum, check their signs."
LEVEL = ("flat", "Its rule gives {rule} = 0: it is flat here. Try other values.")
_DEAD = (
    "dead Relu",
    "Its input {span}, where it is flat. Lower the learning rate, start the bias above 0, or use "
    "leaky_relu.",
)
_SATURATED = (
    "saturation",
    "It is saturated: its input {span}. Scale the inputs, or start with smaller weights.",
)
_NOT_PICKED = ("untaken branch", "It picks its other input everywhere, so this one has no effect.")
ZERO = {
    **dict.fromkeys(["Relu", "Relu6"], _DEAD),
    **dict.fromkeys(["Tanh", "Sigmoid", "Softmax", "Softplus", "Elu"], _SATURATED),
    **dict.fromkeys(["SelectV2", "Maximum", "Minimum", "Merge"], _NOT_PICKED),
    **dict.fromkeys(
        ["Mul", "MatMul", "BatchMatMulV2", "Conv2D"],
        (
            "zero factor",
            "Its rule is {rule}, and the other factor is zero. Start weights at random, not at 0.",
        ),
    ),
}

# Too small or too large
SIZES = {
    (
        "vanishing",
        "layer",
    ): "Use relu with He's initialisation, residual connections or normalisation.",
    ("vanishing", "step"): "Early steps then teach nothing. Use an LSTM or a GRU, or start the "
    "recurrent weights orthogonal.",
    ("exploding", "layer"): "Scale the first weights by 1 / √(inputs), as Glorot and He do, or add "
    "normalisation.",
    (
        "exploding",
        "step",
    ): "Clip it with tf.clip_by_global_norm, or start with smaller weights.",
}

# Slips
BROADCAST = (
    "broadcasts {a} {column} against {b} {row} to {both}, so each example meets every other, "
    "and the mean hides it. Give both one shape, with tf.squeeze or [:, None]."
)
TWICE = "takes {x}, which a softmax made already. The second one flattens it: drop one of them."
NOT_LOGITS = (
    "wants logits, but {x} holds probabilities, so softmax is applied twice. Pass "
    "what went into the "
    "softmax, or say from_logits=False."
)
