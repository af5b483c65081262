"""tf.function: when it traces, what it captures, how it differentiates, and Python control flow on tensors."""

import numpy as np
from kit import data, raised


def _traces_after_each(tf, arguments, **options):
    """Call a fresh tf.function with each argument; return the running number of traces."""
    traces, counts = [], []

    @tf.function(**options)
    def traced(x):
        traces.append(x)
        return tf.constant(0)

    for argument in arguments:
        traced(argument)
        counts.append(len(traces))
    return counts


def tensors_retrace_on_a_new_shape_or_dtype_only(tf):
    tensors = [tf.constant(value) for value in (1.0, 2.0, [1.0], [2.0], 1, [1.0, 2.0], 3.0)]
    return [
        _traces_after_each(tf, tensors),
        _traces_after_each(tf, [data(2), data(2, seed=1), data(3)]),
    ]


def python_values_retrace_on_a_new_value_or_structure(tf):
    one, two = tf.constant(1.0), tf.constant(2.0)
    return {
        "values": _traces_after_each(tf, [2, 3, 2, "a", None, "a", 2.5]),
        "lists": _traces_after_each(tf, [[one], [two], [one, two], [two, one]]),
        "dicts": _traces_after_each(
            tf, [{"a": one, "b": two}, {"b": one, "a": two}, {"a": one, "c": two}]
        ),
    }


def keywords_and_defaults_share_one_trace(tf):
    traces = []

    @tf.function
    def affine(x, scale=2.0, shift=None):
        traces.append(tf.executing_eagerly())
        return {"y": x * scale if shift is None else x * scale + shift, "extras": (scale, None)}

    x = tf.constant([1.0, 2.0])
    results = [affine(x), affine(x, 2.0), affine(scale=2.0, x=x), affine(x, shift=x)]
    scale, nothing = results[0]["extras"]
    return [traces, [result["y"].numpy() for result in results], scale.numpy(), nothing]


def an_input_signature_traces_once_and_refuses_other_inputs(tf):
    shapes = []

    @tf.function(input_signature=[tf.TensorSpec([None, 2], tf.float32)])
    def mean_row(x):
        shapes.append(x.shape.as_list())
        return tf.reduce_sum(x, axis=0) / tf.cast(tf.shape(x)[0], tf.float32)

    means = [mean_row(x).numpy() for x in (tf.constant(data(3, 2)), data(1, 2), [[1, 2], [3, 4]])]
    refused = [
        raised(lambda: mean_row(x))
        for x in (tf.zeros([2, 3]), tf.zeros([2]), tf.zeros([2, 2], tf.int32))
    ]
    return [shapes, means, refused]


def python_values_are_frozen_and_variables_stay_live(tf):
    settings, offset, v = {"scale": 2.0}, tf.constant(0.5), tf.Variable(10.0)
    affine = tf.function(lambda x: x * settings["scale"] + offset + v)
    before = affine(tf.constant(1.0))
    settings["scale"] = 3.0
    v.assign(20.0)
    return [before.numpy(), affine(tf.constant(1.0)).numpy(), affine(tf.constant([1.0])).numpy()]


def reads_and_updates_of_variables_run_in_program_order(tf):
    a, b = tf.Variable(1.0), tf.Variable(2.0)

    @tf.function
    def step(x):
        before = a.read_value()
        a.assign(b * x)
        b.assign_add(a)
        middle = a + b
        a.assign_sub(before)
        return before, middle

    return [
        [[value.numpy() for value in step(tf.constant(3.0))], a.numpy(), b.numpy()]
        for _ in range(3)
    ]


def a_variable_argument_is_passed_by_reference(tf):
    @tf.function
    def bump(v, amount):
        v.assign_add(amount)

    first, second = tf.Variable([0, 0]), tf.Variable([10, 10])
    results = [bump(v, tf.constant([1, 2])) for v in (first, second, first)]
    return [results, first.numpy(), second.numpy()]


def variables_may_be_created_on_the_first_call_only(tf):
    class Total:
        def __init__(self):
            self.total = None

        @tf.function
        def add(self, x):
            if self.total is None:
                self.total = tf.Variable(tf.ones(x.shape))
            self.total.assign_add(x)
            return self.total.read_value()

    @tf.function
    def always_creates(x):
        return tf.Variable(1.0) * x

    one, other, x = Total(), Total(), tf.constant([1.0, 2.0])
    totals = [total.add(x).numpy() for total in (one, one, other, one)]
    return [totals, raised(lambda: always_creates(x))]


def a_tape_differentiates_through_nested_functions(tf):
    w, x, captured = (
        tf.Variable(data(3, 2)),
        tf.constant(data(4, 3, seed=1)),
        tf.constant(data(2, seed=2)),
    )
    layer = tf.function(lambda x: tf.tanh(x @ w + captured))
    loss_and_best = tf.function(
        lambda x: (tf.reduce_mean(layer(x) * layer(2 * x)), tf.argmax(layer(x), axis=1))
    )
    with tf.GradientTape() as tape:
        tape.watch([x, captured])
        loss, best = loss_and_best(x)
    return [
        loss.numpy(),
        best.numpy(),
        [gradient.numpy() for gradient in tape.gradient(loss, [w, x, captured])],
    ]


def a_training_step_with_a_tape_inside(tf):
    w, b = tf.Variable(data(3, 1)), tf.Variable(0.0)

    @tf.function
    def step(x, y):
        with tf.GradientTape() as tape:
            loss = tf.reduce_mean(tf.square(x @ w + b - y))
        for v, gradient in zip([w, b], tape.gradient(loss, [w, b])):
            v.assign_sub(0.3 * gradient)
        return loss

    return [
        [step(data(5, 3, seed=i), data(5, 1, seed=9)).numpy() for i in range(4)],
        w.numpy(),
        b.numpy(),
    ]


def second_derivatives_around_and_inside_a_function(tf):
    def curve(x):
        return tf.sin(x) * x**3

    def derivatives(function, x):
        with tf.GradientTape() as outer:
            outer.watch(x)
            with tf.GradientTape() as inner:
                inner.watch(x)
                y = function(x)
            first = inner.gradient(y, x)
        return first, outer.gradient(first, x)

    x = tf.constant(data(3, dtype=np.float64))
    around, inside = (
        derivatives(tf.function(curve), x),
        tf.function(lambda x: derivatives(curve, x))(x),
    )
    symbolic = tf.function(lambda x: tf.gradients(tf.gradients(curve(x), x), x))(x)
    return [value.numpy() for value in (*around, *inside, *symbolic)]


def if_on_a_tensor_traces_every_branch_and_runs_one(tf):
    traced, large = [], tf.Variable(0)

    @tf.function
    def huber(x):
        if x > 1 or x < -1:
            traced.append("linear")
            large.assign_add(1)
            y = abs(x) - 0.5
        elif x >= 0 and not x == 0.25:
            traced.append("square")
            y = 0.5 * x * x
        else:
            traced.append("rest")
            y = x if x > 0 else 2 * x
        return y

    return [
        [huber(tf.constant(x)).numpy() for x in (3.0, 0.5, -2.0, 0.25, -0.5)],
        sorted(traced),
        large.numpy(),
    ]


def early_return_under_a_tensor_condition(tf):
    @tf.function
    def normalize(x):
        length = tf.sqrt(tf.reduce_sum(x * x))
        if length < 1:
            return x
        x = x / length
        if x[0] < 0:
            return -x
        return x

    return [normalize(tf.constant(x)).numpy() for x in ([0.1, 0.2], [3.0, 4.0], [-3.0, 4.0])]


def while_on_a_tensor_is_traced_once_for_any_number_of_turns(tf):
    traces = []

    @tf.function
    def collatz(n):
        traces.append(n)
        steps = 0
        while n != 1:
            if n % 2 == 0:
                n //= 2
            else:
                n = 3 * n + 1
            steps += 1
        return steps

    return [[collatz(tf.constant(n)).numpy() for n in (1, 6, 27)], len(traces)]


def for_on_a_tensor_with_break_and_continue(tf):
    @tf.function
    def sum_of_positives(values, limit):
        total = 0.0
        for value in values:
            if value < 0:
                continue
            if total + value > limit:
                break
            total += value
        return total

    values = tf.constant([1.0, -5.0, 2.0, 4.0, -1.0, 0.5])
    return [sum_of_positives(values, tf.constant(limit)).numpy() for limit in (0.0, 3.5, 100.0)]


def a_python_range_unrolls_and_a_tensor_range_does_not(tf):
    bodies = []

    @tf.function
    def powers(x, n):
        y, rows = x, tf.TensorArray(tf.float32, size=n)
        for i in tf.range(n):
            bodies.append("tensor")
            for _ in range(2):
                bodies.append("python")
                y = y * x
            rows = rows.write(i, y)
        return rows.stack()

    return [
        powers(tf.constant([2.0, -1.0]), tf.constant(4)).numpy(),
        bodies.count("python") // bodies.count("tensor"),
    ]


def gradient_through_a_converted_loop_in_a_called_function(tf):
    w = tf.Variable(data(2, 2))

    def recur(state, n):
        for i in tf.range(n):
            state = tf.tanh(state @ w)
            if i % 2 == 1:
                state = state * 2
        return state

    run, x, results = (
        tf.function(lambda x, n: tf.reduce_sum(recur(x, n))),
        tf.Variable(data(1, 2, seed=1)),
        [],
    )
    for n in (0, 1, 4):
        with tf.GradientTape() as tape:
            y = run(x * 1, tf.constant(n))
        results.append([y.numpy()] + [gradient.numpy() for gradient in tape.gradient(y, [x, w])])
    return results


def what_cannot_be_traced_is_refused(tf):
    def one_sided(x):
        if x > 0:
            y = x
        return y

    def growing(x):
        for _ in tf.range(3):
            x = tf.concat([x, x], axis=0)
        return x

    def needs_autograph():
        try:
            tf.function(one_sided, autograph=False)(tf.constant(1.0))
        except TypeError:
            return "refused"

    def leak(x):
        leaked.append(x + 1)

    leaked = []
    tf.function(leak)(tf.constant(1.0))
    return {
        "defined in one branch": raised(lambda: tf.function(one_sided)(tf.constant(1.0))),
        "shape changes in a loop": raised(lambda: tf.function(growing)(tf.ones([1]))),
        "numpy while tracing": raised(lambda: tf.function(lambda x: x.numpy())(tf.constant(1.0))),
        "leaked tensor": raised(lambda: leaked[0] * 2),
        "without autograph": needs_autograph(),
    }


def a_concrete_function_shows_its_graph(tf):
    @tf.function
    def project(x, w):
        return tf.nn.relu(x @ w), tf.shape(x)[0]

    concrete = project.get_concrete_function(
        tf.TensorSpec([None, 3], tf.float32), tf.constant(data(3, 2))
    )
    graph = concrete.graph
    return {
        "inputs": [[t.name, t.op.type, t.shape.as_list(), t.dtype.name] for t in graph.inputs],
        "outputs": [[t.shape.as_list(), t.dtype.name] for t in graph.outputs],
        "operations": [
            {"MatMul", "Relu"} <= {op.type for op in graph.get_operations()},
            isinstance(graph, tf.Graph),
        ],
        "call": [
            t.numpy() for t in concrete(tf.constant(data(4, 3, seed=1)), tf.constant(data(3, 2)))
        ],
    }


def run_functions_eagerly_switches_tracing_off(tf):
    modes = []

    @tf.function
    def double(x):
        modes.append(tf.executing_eagerly())
        return 2 * x

    results = []
    for eagerly in (True, True, False, False):
        tf.config.run_functions_eagerly(eagerly)
        results.append(double(tf.constant(2)).numpy())
    return [modes, results]
