"""One training step of a model on each engine: NumPy inputs in, the loss as a float out."""

import importlib
from collections.abc import Callable
from types import ModuleType, SimpleNamespace
from typing import Any

from models import RATE, Model

Step = Callable[[], float]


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

    return SimpleNamespace(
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
    F = tf_functions(tf)
    weights = [tf.Variable(w) for w in model.weights]
    optimizer = tf_optimizer(tf, model)

    def step(*inputs: Any) -> Any:
        with tf.GradientTape() as recorded:
            loss = model.loss(F, weights, *inputs)
        optimizer.apply_gradients(zip(recorded.gradient(loss, weights), weights))
        return loss

    run = tf.function(step, autograph=False, **function) if function else step
    return lambda: float(run(*map(tf.convert_to_tensor, model.inputs)))


def pytorch(model: Model) -> Step:
    """Eager PyTorch, with its fused Adam."""
    import torch
    import torch.nn.functional as nn

    def fold(step: Any, h: Any, xs: Any) -> Any:
        for x in xs:
            h = step(h, x)
        return h

    def conv_relu_pool(x: Any, k: Any, b: Any) -> Any:
        x = nn.conv2d(x.permute(0, 3, 1, 2), k.permute(3, 2, 0, 1), b, padding=1)
        return nn.max_pool2d(nn.relu(x), 2).permute(0, 2, 3, 1)

    F = SimpleNamespace(
        tanh=torch.tanh,
        relu=torch.relu,
        mean=torch.mean,
        flatten=lambda x: x.flatten(1),
        cross_entropy=nn.cross_entropy,
        conv_relu_pool=conv_relu_pool,
        fold=fold,
    )
    weights = [torch.tensor(w, requires_grad=True) for w in model.weights]
    adam = model.optimizer == "adam"
    optimizer = (
        torch.optim.Adam(weights, RATE, fused=True) if adam else torch.optim.SGD(weights, RATE)
    )

    def step() -> Any:
        optimizer.zero_grad()
        loss = model.loss(F, weights, *map(torch.from_numpy, model.inputs))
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

    F = SimpleNamespace(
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
}
