"""Functions that few programs call, and what a tf.function says of itself."""

import numpy as np
from kit import data, plain, raised


def _with_gradients(tf, f, *values):
    xs = [tf.constant(value) for value in values]
    with tf.GradientTape() as tape:
        tape.watch(xs)
        y = f(*xs)
        total = tf.reduce_sum(y * data(*y.shape, seed=3))
    return plain(
        [y, [None if g is None else tf.convert_to_tensor(g) for g in tape.gradient(total, xs)]]
    )


def small_functions_of_math(tf):
    m, x, y = tf.math, np.float32([0, 2, -3]), np.float32([4, 0.5, 2])
    return [
        _with_gradients(tf, lambda a: m.reduce_euclidean_norm(a, 1), data(2, 3)),
        _with_gradients(
            tf,
            lambda a: m.segment_prod(a, [0, 0, 0, 2]),
            data(4, 2) * np.float32([[1], [0], [1], [1]]),
        ),
        _with_gradients(tf, m.xdivy, x[1:], y[1:]),
        _with_gradients(tf, m.xlog1py, x[1:], y[1:]),
        _with_gradients(tf, m.nextafter, x, y),
        _with_gradients(tf, tf.linalg.tensor_diag, data(2, 2)),
        plain([m.xdivy(0.0, 0.0), m.xlog1py(0.0, -1.0), m.reduce_euclidean_norm([3, 5])]),
    ]


def scattering_keeps_the_extreme(tf):
    x, at, new = data(3, 2), [[0], [2], [0]], data(3, 2, seed=1)
    return [
        _with_gradients(tf, lambda a, b: f(a, at, b), x, new)
        for f in (tf.tensor_scatter_nd_max, tf.tensor_scatter_nd_min)
    ]


def max_pool_works_over_channels(tf):
    return plain(tf.nn.max_pool(data(1, 2, 2, 6), [1, 1, 1, 3], [1, 1, 1, 3], "VALID"))


def gradients_pass_through(tf):
    v = tf.Variable([0.0, 0.0])
    return [
        _with_gradients(tf, tf.grad_pass_through(tf.round), data(3) * 4),
        _with_gradients(tf, tf.grad_pass_through(v.assign), data(2)),
        _with_gradients(
            tf, lambda a, b: tf.multiply(*tf.identity_n([a, b])), data(2), data(2, seed=1)
        ),
    ]


def static_values_are_known_while_tracing(tf):
    found = []
    tf.function(lambda x: found.extend(map(tf.get_static_value, [x, tf.constant([1, 2]), 3])))(
        tf.ones([])
    )
    return found


def loop_options_let_a_variable_grow(tf):
    @tf.function
    def grow(n):
        x, count = tf.constant([1]), tf.constant(0)
        for i in tf.range(n):
            tf.autograph.experimental.set_loop_options(
                shape_invariants=[(x, tf.TensorShape([None]))]
            )
            x = tf.concat([x, [i]], 0)
        while count < n:
            tf.autograph.experimental.set_loop_options(maximum_iterations=2)
            count += 1
        return x, count

    return plain(grow(tf.constant(3)))


def version_1_updates_prints_and_calls_python(tf):
    v1 = tf.compat.v1
    with tf.Graph().as_default(), v1.Session() as session:
        with v1.variable_scope("s", use_resource=True):
            table = v1.get_variable("t", initializer=data(3, 2))
        session.run(table.initializer)
        session.run(v1.scatter_update(table, [2, 0], [[1.0, 2.0], [3.0, 4.0]]))
        return session.run(
            v1.py_func(np.square, [v1.Print(table, [table], "now", first_n=0)], tf.float32)
        )


def a_function_lists_its_traces(tf):
    @tf.function
    def power(a, b):
        return a**b

    square = power.get_concrete_function(tf.TensorSpec([None], tf.float32), 2)
    power(tf.constant(2), tf.constant(3))
    kinds = tf.types.experimental
    signature = square.function_def.signature
    return [
        power.pretty_printed_concrete_signatures(),
        [str(square), str(square.function_type), str(square.structured_input_signature)],
        [isinstance(square, kinds.ConcreteFunction), isinstance(power, kinds.PolymorphicFunction)],
        [[(x.name, x.type) for x in signature.input_arg], [x.type for x in signature.output_arg]],
        "Pow" in [node.op for node in square.function_def.node_def],
        raised(lambda: square(tf.ones([1]), b=3)),
    ]


def a_trace_has_its_python_object_built_in(tf):
    class Line:
        slope, offset = 2.0, 1.0

    def evaluate(model, x):
        return model.slope * x + model.offset

    model, x = Line(), tf.constant(10.0)
    concrete = tf.function(evaluate).get_concrete_function(model, x)
    model.offset = 5.0
    return plain([concrete(x), concrete(model, x)])
