"""Seeded random programs of mixed ops and shapes, computed in every way that minitf can.

Run this file to try more of them than the test does: `python random_graphs.py FIRST LAST`.
"""

import random
import sys

import numpy as np

import minitf as tf
from minitf.runtime.plan.compiler import Plan
from minitf.runtime.plan.resources import Resources
from minitf_c.executor import Opcode


def _axis(x, r):
    return r.randrange(-x.ndim, x.ndim)


def _matrix(x):
    return tf.reshape(x, [tf.shape(x)[0], -1])


def _fit(x, y, r):
    """Some of `y`, in a shape that broadcasts against `x`."""
    shape = tf.stack(
        [1 if r.random() < 0.4 else tf.shape(x)[i] for i in range(r.randrange(x.ndim), x.ndim)]
    )
    flat = tf.reshape(y, [-1])
    return tf.reshape(tf.gather(flat, tf.range(tf.reduce_prod(shape)) % tf.size(flat)), shape)


def _image(x):
    return _matrix(x)[None, ..., None]


# Each takes two tensors and a source of choices. All keep values moderate and leave an axis.
STEPS = [
    lambda x, y, r: r.choice([tf.tanh, tf.sin, tf.sigmoid, tf.nn.softplus, tf.nn.elu, tf.atan])(x),
    lambda x, y, r: tf.sqrt(tf.square(x) + 1) - tf.math.log(2 + tf.cos(x)),
    lambda x, y, r: r.choice([tf.add, tf.subtract, tf.multiply])(x, tf.tanh(_fit(x, y, r))),
    lambda x, y, r: _fit(x, y, r) / (1 + x * x),
    lambda x, y, r: tf.where(tf.random.uniform([], 1, 2) > r.choice([0, 3]), x, _fit(x, y, r)),
    lambda x, y, r: r.choice([tf.reduce_sum, tf.reduce_mean, tf.reduce_logsumexp])(
        x, _axis(x, r), True
    ),
    lambda x, y, r: r.choice([tf.nn.softmax, tf.nn.log_softmax, tf.cumsum])(x, _axis(x, r)),
    lambda x, y, r: tf.transpose(x, r.sample(range(x.ndim), x.ndim)),
    lambda x, y, r: x[..., :: r.choice([-2, -1, 2])],
    lambda x, y, r: tf.concat([x, tf.sin(x)], _axis(x, r)),
    lambda x, y, r: tf.stack([x, -x], _axis(x, r)) if x.ndim < 3 else tf.reshape(x, [-1]),
    lambda x, y, r: tf.pad(
        x,
        [[r.randrange(2), r.randrange(2)] for _ in range(x.ndim)],
        r.choice(["CONSTANT", "SYMMETRIC"]),
    ),
    lambda x, y, r: tf.gather(x, tf.constant([2, 0, 2]) % tf.shape(x)[-1], axis=-1),
    lambda x, y, r: tf.tanh(
        tf.matmul(_matrix(x), tf.sin(_matrix(x)), transpose_b=True) + tf.reduce_mean(y)
    ),
    lambda x, y, r: tf.nn.conv2d(
        _image(x), tf.tanh(_image(y)[0, :2, :2, :, None]), r.choice([1, 2]), "SAME"
    )[0],
    lambda x, y, r: tf.nn.avg_pool2d(_image(x), 2, r.choice([1, 2]), "SAME")[0],
    lambda x, y, r: tf.nn.sparse_softmax_cross_entropy_with_logits(
        tf.zeros(tf.shape(x)[:1], tf.int32), _matrix(x)
    ),
]


def program(seed):
    """A function from two tensors to a number."""

    def run(*inputs):
        r, values = random.Random(seed), list(inputs)
        for _ in range(r.randint(2, 6)):
            values.append(r.choice(STEPS)(r.choice(values[-2:]), r.choice(values), r))
        return tf.add_n([tf.reduce_mean(tf.sin(value)) for value in values])

    return run


def value_and_gradients(f, inputs):
    with tf.GradientTape() as tape:
        tape.watch(inputs)
        y = f(*inputs)
    return [y, *tape.gradient(y, inputs)]


def with_references(inputs, outputs, arrays):
    """Run an unoptimised plan on NumPy references alone."""
    steps, values = (
        Plan(inputs, outputs, [], Resources(), passes=[]).steps,
        dict(zip(inputs, arrays)),
    )
    for step in steps:
        given = [
            values[slot.tensor] if slot.constant is None else slot.constant for slot in step.inputs
        ]
        if step.opcode == Opcode.COMPUTE:
            given = step.op.op_def.routine(step.op.attrs, len(given)).reference(given)
        values.update(zip(step.op.outputs, given))
    return [values[y] for y in outputs]


def check(seed):
    """Eager mode, a session, a function, the references and finite differences must all agree."""
    f, random = program(seed), np.random.RandomState(seed)
    arrays = [random.uniform(-1, 1, random.randint(1, 5, random.randint(1, 4))) for _ in range(2)]
    tensors = [tf.constant(array) for array in arrays]
    want = value_and_gradients(f, tensors)
    found = [tf.function(lambda *xs: value_and_gradients(f, xs), autograph=False)(*tensors)]
    with tf.Graph().as_default():
        inputs = [
            tf.placeholder(tf.float64, [random.choice([n, None]) for n in x.shape]) for x in arrays
        ]
        y = f(*inputs)
        outputs = [y, *tf.gradients(y, inputs)]
        found.append(tf.Session().run(outputs, dict(zip(inputs, arrays))))
    found.append(with_references(inputs, outputs, tensors))
    for results in found:
        for got, wanted in zip(results, want):
            assert got.shape == wanted.shape, f"program {seed}"
            assert np.allclose(got, wanted, rtol=1e-9, atol=1e-11), f"program {seed}"
    direction, h = [random.uniform(-1, 1, x.shape) for x in arrays], 1e-6
    ahead, behind = (
        f(*[tf.constant(x + step * v) for x, v in zip(arrays, direction)]) for step in (h, -h)
    )
    slope = sum(np.sum(g * v) for g, v in zip(want[1:], direction))
    assert abs(float(ahead - behind) / (2 * h) - slope) < 1e-5 * max(1, abs(slope)), (
        f"program {seed}"
    )


# Each transform turns a function from a tensor to a number into another. Beside it stands what it
# must equal, written with nothing but eager ops and a tape.


def _weights(x):
    return tf.reshape(tf.cos(tf.cast(tf.range(tf.size(x)), x.dtype)), tf.shape(x))


def _gradient(f, x):
    with tf.GradientTape() as tape:
        tape.watch(x)
        y = f(x)
    return tape.gradient(y, x, unconnected_gradients="zero")


def _gradient_step(f):
    return lambda x: tf.reduce_sum(tf.sin(_gradient(f, x) + x))


def _tangent(f):
    def run(x):
        with tf.autodiff.ForwardAccumulator(x, _weights(x) * x) as accumulator:
            y = f(x)
        return accumulator.jvp(y, "zero")

    return run


def _examples(x):
    return tf.stack([x, tf.sin(x + 1), -x / 2])


def _with_control_flow(f):
    """The branch and the number of trips depend on the input, and so differ by example."""

    def run(x):
        trips = 1 + tf.cast(tf.reduce_sum(x) > 0.1, tf.int32)
        _, y = tf.while_loop(
            lambda i, y: i < trips, lambda i, y: (i + 1, tf.sin(y) * x), (0, x + 1)
        )
        return tf.cond(tf.reduce_sum(x) > -0.2, lambda: f(y), lambda: tf.reduce_mean(y * y))

    return run


TRANSFORMS = {
    "gradient": (_gradient_step, _gradient_step),
    "tangent": (_tangent, lambda f: lambda x: tf.reduce_sum(_gradient(f, x) * _weights(x) * x)),
    "map": (
        lambda f: lambda x: tf.reduce_sum(tf.sin(tf.vectorized_map(f, _examples(x), warn=False))),
        lambda f: lambda x: tf.add_n([tf.sin(f(row)) for row in tf.unstack(_examples(x))]),
    ),
    "recomputation": (tf.recompute_grad, lambda f: f),
    "function": (lambda f: tf.function(f, autograph=False), lambda f: f),
}


def check_transforms(seed):
    """Three transforms in a random order give the value and the gradient of their plain twins."""
    r, arrays = random.Random(seed), np.random.RandomState(seed)
    x, y = (tf.constant(arrays.uniform(-1, 1, arrays.randint(1, 4, r.randint(1, 3)))) for _ in "xy")
    names, two_inputs = r.choices(list(TRANSFORMS), k=3), program(seed)
    ours = plain = lambda x: two_inputs(x, y)
    if r.random() < 0.3:
        ours = plain = _with_control_flow(plain)
    for name in names:
        ours, plain = TRANSFORMS[name][0](ours), TRANSFORMS[name][1](plain)
    for got, wanted in ((ours(x), plain(x)), (_gradient(ours, x), _gradient(plain, x))):
        assert np.allclose(got, wanted, rtol=1e-7, atol=1e-9), f"program {seed} under {names}"


if __name__ == "__main__":
    seeds = range(*map(int, sys.argv[1:]))
    for seed in seeds:
        check(seed)
        check_transforms(seed)
    print(f"{len(seeds)} programs agree")
