"""One training step of a model on each engine: NumPy inputs in, the loss as a float out.

Each engine is used as its own users would use it, fused layers included.
"""

import importlib
from collections.abc import Callable
from types import ModuleType, SimpleNamespace
from typing import Any

import numpy as np
from models import RATE, Model

Step = Callable[[], float]
EPSILON = 1e-5


def tf_functions(tf: ModuleType) -> SimpleNamespace:
    """The functions that the models use, from minitf or TensorFlow."""

    def fold(step: Any, h: Any, xs: Any) -> Any:
        if tf.executing_eagerly():
            for x in tf.unstack(xs):
                h = step(h, x)
            return h
        steps = int(xs.shape[0])
        return tf.while_loop(
            lambda t, h: t < steps,
            lambda t, h: (t + 1, step(h, tf.gather(xs, t))),
            (0, h),
            maximum_iterations=steps,
        )[1]

    def normalized(x: Any, scale: Any, shift: Any, axes: Any) -> Any:
        mean, variance = tf.nn.moments(x, axes, keepdims=True)
        return tf.nn.batch_normalization(x, mean, variance, shift, scale, EPSILON)

    def causal_attention(q: Any, k: Any, v: Any) -> Any:
        steps, size = q.shape[-2:]
        future = np.triu(np.full((steps, steps), -1e9, np.float32), 1)
        return tf.nn.softmax(tf.matmul(q, k, transpose_b=True) * size**-0.5 + future) @ v

    def lstm(xs: Any, h: Any, kernel: Any, recurrent: Any, bias: Any) -> Any:
        def step(state: Any, x: Any) -> Any:
            i, f, g, o = tf.split(x @ kernel + state[0] @ recurrent + bias, 4, -1)
            c = tf.sigmoid(f) * state[1] + tf.sigmoid(i) * tf.tanh(g)
            return tf.sigmoid(o) * tf.tanh(c), c

        return fold(step, (h, h), xs)[0]

    def slope(f: Any) -> Any:
        def derivative(x: Any) -> Any:
            with tf.GradientTape() as recorded:
                recorded.watch(x)
                y = f(x)
            return recorded.gradient(y, x)

        return derivative

    def jacobian(f: Any, x: Any) -> Any:
        with tf.GradientTape() as recorded:
            recorded.watch(x)
            y = f(x)
        return recorded.jacobian(y, x)

    return SimpleNamespace(
        sum=tf.reduce_sum,
        reshape=tf.reshape,
        transpose=tf.transpose,
        split=lambda x, parts: tf.split(x, parts, -1),
        embed=lambda table, ids, sparse=False: tf.gather(table, ids),
        gelu=tf.nn.gelu,
        layer_norm=lambda x, scale, shift: normalized(x, scale, shift, [-1]),
        batch_norm=lambda x, scale, shift: normalized(x, scale, shift, [0, 1, 2]),
        conv=lambda x, k: tf.nn.conv2d(x, k, 1, "SAME"),
        average_pool=lambda x: tf.nn.avg_pool2d(x, 2, 2, "VALID"),
        causal_attention=causal_attention,
        lstm=lstm,
        slope=slope,
        jacobian=jacobian,
        tanh=tf.tanh,
        relu=tf.nn.relu,
        mean=tf.reduce_mean,
        flatten=lambda x: tf.reshape(x, [int(x.shape[0]), -1]),
        cross_entropy=lambda z, y: tf.reduce_mean(
            tf.nn.sparse_softmax_cross_entropy_with_logits(labels=y, logits=z)
        ),
        conv_relu_pool=lambda x, k, b: tf.nn.max_pool2d(
            tf.nn.relu(tf.nn.conv2d(x, k, 1, "SAME") + b), 2, 2, "VALID"
        ),
        fold=fold,
    )


def tf_optimizer(tf: ModuleType, model: Model) -> Any:
    """The optimizer that the model asks for."""
    train = tf.compat.v1.train
    return (
        train.AdamOptimizer(RATE)
        if model.optimizer == "adam"
        else train.GradientDescentOptimizer(RATE)
    )


def session(module: str, model: Model) -> Step:
    """A graph, run by a Session."""
    tf = importlib.import_module(module)
    with tf.Graph().as_default():
        inputs = [tf.compat.v1.placeholder(x.dtype, x.shape) for x in model.inputs]
        loss = model.loss(tf_functions(tf), [tf.Variable(w) for w in model.weights], *inputs)
        train = tf_optimizer(tf, model).minimize(loss)
        sess = tf.compat.v1.Session()
        sess.run(tf.compat.v1.global_variables_initializer())
    feeds = dict(zip(inputs, model.inputs))
    return lambda: float(sess.run([loss, train], feeds)[0])


def tape(module: str, model: Model, **function: Any) -> Step:
    """A GradientTape: eager, or inside a tf.function with these arguments."""
    tf = importlib.import_module(module)
    F, weights, optimizer = (
        tf_functions(tf),
        [tf.Variable(w) for w in model.weights],
        tf_optimizer(tf, model),
    )

    def step(*inputs: Any) -> Any:
        with tf.GradientTape() as recorded:
            loss = model.loss(F, weights, *inputs)
        pairs = zip(recorded.gradient(loss, weights), weights)
        optimizer.apply_gradients([(g, w) for g, w in pairs if g is not None])
        return loss

    run = tf.function(step, autograph=False, **function) if function else step
    return lambda: float(run(*map(tf.convert_to_tensor, model.inputs)))


def torch_functions() -> SimpleNamespace:
    """The functions that the models use, from PyTorch."""
    import torch
    import torch.nn.functional as nn

    def fold(step: Any, h: Any, xs: Any) -> Any:
        for x in xs:
            h = step(h, x)
        return h

    def conv_relu_pool(x: Any, k: Any, b: Any) -> Any:
        x = nn.conv2d(x.permute(0, 3, 1, 2), k.permute(3, 2, 0, 1), b, padding=1)
        return nn.max_pool2d(nn.relu(x), 2).permute(0, 2, 3, 1)

    def channels_first(layer: Any) -> Any:
        return lambda x, *weights: layer(x.permute(0, 3, 1, 2), *weights).permute(0, 2, 3, 1)

    def lstm(xs: Any, h: Any, kernel: Any, recurrent: Any, bias: Any) -> Any:
        weights = [kernel.T.contiguous(), recurrent.T.contiguous(), bias, torch.zeros_like(bias)]
        return torch.lstm(xs, (h[None], h[None]), weights, True, 1, 0.0, True, False, False)[1][0]

    def slope(f: Any) -> Any:
        def derivative(x: Any) -> Any:
            x = x.requires_grad_()
            return torch.autograd.grad(f(x).sum(), x, create_graph=True)[0]

        return derivative

    return SimpleNamespace(
        sum=torch.sum,
        reshape=torch.reshape,
        transpose=torch.permute,
        gelu=nn.gelu,
        lstm=lstm,
        slope=slope,
        split=lambda x, parts: x.chunk(parts, -1),
        embed=lambda table, ids, sparse=False: nn.embedding(ids, table, sparse=sparse),
        layer_norm=lambda x, scale, shift: nn.layer_norm(x, scale.shape, scale, shift, EPSILON),
        batch_norm=channels_first(
            lambda x, scale, shift: nn.batch_norm(x, None, None, scale, shift, True, eps=EPSILON)
        ),
        conv=channels_first(lambda x, k: nn.conv2d(x, k.permute(3, 2, 0, 1), padding=1)),
        average_pool=channels_first(lambda x: nn.avg_pool2d(x, 2)),
        causal_attention=lambda q, k, v: nn.scaled_dot_product_attention(q, k, v, is_causal=True),
        jacobian=lambda f, x: torch.func.jacrev(f)(x),
        tanh=torch.tanh,
        relu=torch.relu,
        mean=torch.mean,
        flatten=lambda x: x.flatten(1),
        cross_entropy=nn.cross_entropy,
        conv_relu_pool=conv_relu_pool,
        fold=fold,
    )


def pytorch(model: Model, compiled: bool = False) -> Step:
    """PyTorch with its fused Adam: eager, or under torch.compile."""
    import torch

    F = torch_functions()
    weights = [torch.tensor(w, requires_grad=True) for w in model.weights]
    adam = model.optimizer == "adam"
    optimizer = (
        torch.optim.Adam(weights, RATE, fused=True) if adam else torch.optim.SGD(weights, RATE)
    )

    loss_of = torch.compile(model.loss) if compiled else model.loss

    def step() -> Any:
        optimizer.zero_grad()
        loss = loss_of(F, weights, *map(torch.from_numpy, model.inputs))
        loss.backward()
        optimizer.step()
        return loss.item()

    return step


def jax_jit(model: Model) -> Step:
    """One jitted function for the whole step, with its state donated."""
    import jax
    import jax.numpy as jnp

    def conv_relu_pool(x: Any, k: Any, b: Any) -> Any:
        x = jax.lax.conv_general_dilated(
            x, k, (1, 1), "SAME", dimension_numbers=("NHWC", "HWIO", "NHWC")
        )
        return jax.lax.reduce_window(
            jax.nn.relu(x + b), -jnp.inf, jax.lax.max, (1, 2, 2, 1), (1, 2, 2, 1), "VALID"
        )

    def normalized(x: Any, scale: Any, shift: Any, axes: Any) -> Any:
        return (x - x.mean(axes, keepdims=True)) * jax.lax.rsqrt(
            x.var(axes, keepdims=True) + EPSILON
        ) * scale + shift

    def causal_attention(q: Any, k: Any, v: Any) -> Any:
        steps, size = q.shape[-2:]
        future = np.triu(np.full((steps, steps), -1e9, np.float32), 1)
        return jax.nn.softmax(q @ k.swapaxes(-1, -2) * size**-0.5 + future) @ v

    def lstm(xs: Any, h: Any, kernel: Any, recurrent: Any, bias: Any) -> Any:
        def step(state: Any, x: Any) -> Any:
            i, f, g, o = jnp.split(x + state[0] @ recurrent, 4, -1)
            c = jax.nn.sigmoid(f) * state[1] + jax.nn.sigmoid(i) * jnp.tanh(g)
            return (jax.nn.sigmoid(o) * jnp.tanh(c), c), None

        return jax.lax.scan(step, (h, h), xs @ kernel + bias)[0][0]

    F = SimpleNamespace(
        sum=jnp.sum,
        reshape=jnp.reshape,
        transpose=jnp.transpose,
        causal_attention=causal_attention,
        lstm=lstm,
        split=lambda x, parts: jnp.split(x, parts, -1),
        embed=lambda table, ids, sparse=False: table[ids],
        gelu=lambda x: jax.nn.gelu(x, approximate=False),
        layer_norm=lambda x, scale, shift: normalized(x, scale, shift, -1),
        batch_norm=lambda x, scale, shift: normalized(x, scale, shift, (0, 1, 2)),
        conv=lambda x, k: jax.lax.conv_general_dilated(
            x, k, (1, 1), "SAME", dimension_numbers=("NHWC", "HWIO", "NHWC")
        ),
        average_pool=lambda x: x.reshape(len(x), x.shape[1] // 2, 2, x.shape[2] // 2, 2, -1).mean(
            (2, 4)
        ),
        slope=lambda f: jax.grad(lambda x: f(x).sum()),
        jacobian=lambda f, x: jax.jacrev(f)(x),
        tanh=jnp.tanh,
        relu=jax.nn.relu,
        mean=jnp.mean,
        flatten=lambda x: x.reshape(len(x), -1),
        cross_entropy=lambda z, y: (
            -jnp.take_along_axis(jax.nn.log_softmax(z), y[:, None], 1).mean()
        ),
        conv_relu_pool=conv_relu_pool,
        fold=lambda step, h, xs: jax.lax.scan(lambda h, x: (step(h, x), None), h, xs)[0],
    )

    def update(state: Any, *inputs: Any) -> Any:
        w, m, v, t = state
        loss, g = jax.value_and_grad(lambda w: model.loss(F, w, *inputs))(w)
        if model.optimizer == "sgd":
            return loss, ([w - RATE * g for w, g in zip(w, g)], m, v, t)
        m = [0.9 * m + 0.1 * g for m, g in zip(m, g)]
        v = [0.999 * v + 0.001 * g * g for v, g in zip(v, g)]
        rate = RATE * jnp.sqrt(1 - 0.999 ** (t + 1)) / (1 - 0.9 ** (t + 1))
        return loss, (
            [w - rate * m / (jnp.sqrt(v) + 1e-8) for w, m, v in zip(w, m, v)],
            m,
            v,
            t + 1,
        )

    update = jax.jit(update, donate_argnums=0)
    moments = [
        [jnp.zeros_like(w) for w in model.weights if model.optimizer == "adam"] for _ in "mv"
    ]
    state = ([jnp.array(w) for w in model.weights], *moments, jnp.float32(0))

    def step() -> Any:
        nonlocal state
        loss, state = update(state, *model.inputs)
        return float(loss)

    return step


# name: (the module it needs, "compiled" or "eager", the maker of its step)
ENGINES = {
    "minitf session": ("minitf", "compiled", lambda m: session("minitf", m)),
    "minitf function": ("minitf", "compiled", lambda m: tape("minitf", m, jit_compile=False)),
    "minitf eager": ("minitf", "eager", lambda m: tape("minitf", m)),
    "tf session": ("tensorflow", "compiled", lambda m: session("tensorflow", m)),
    "tf xla": ("tensorflow", "compiled", lambda m: tape("tensorflow", m, jit_compile=True)),
    "tf eager": ("tensorflow", "eager", lambda m: tape("tensorflow", m)),
    "jax jit": ("jax", "compiled", jax_jit),
    "torch": ("torch", "eager", pytorch),
    "torch compile": ("torch", "compiled", lambda m: pytorch(m, compiled=True)),
}
