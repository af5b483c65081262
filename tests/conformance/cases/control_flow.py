"""Conditionals, loops and TensorArray inside a graph, and their gradients."""

import collections
import functools

import numpy as np
from kit import data, raised, right

DATAFLOW_CONTROL_FLOW = True


def _in_graph(case):
    """Run a case with a fresh default graph and a default session."""

    @functools.wraps(case)
    def wrapper(tf):
        with tf.Graph().as_default(), tf.compat.v1.Session():
            return case(tf)

    return wrapper


def _run(tf, fetches, feeds=None):
    return tf.compat.v1.get_default_session().run(fetches, feed_dict=feeds)


def _sweep(tf, fetches, placeholder, values):
    """Run `fetches` once for each value of one placeholder."""
    return [_run(tf, fetches, {placeholder: value}) for value in values]


def _scalar(tf, dtype):
    return tf.compat.v1.placeholder(dtype, [])


def _initialize(tf):
    _run(tf, tf.compat.v1.global_variables_initializer())


def _gradients(tf, y, xs):
    return [None if grad is None else tf.convert_to_tensor(grad) for grad in tf.gradients(y, xs)]


def _repeat(tf, times, step, start):
    """Apply `step` to `start` in a while loop, `times` times."""
    return tf.while_loop(lambda i, _: i < times, lambda i, value: (i + 1, step(value)), (0, start))[
        1
    ]


# Conditionals


@_in_graph
def cond_builds_both_branches_once_and_runs_one(tf):
    x, built = _scalar(tf, tf.float32), []

    def branch(name, scale):
        built.append(name)
        return x * scale

    y = tf.cond(x > 0, true_fn=lambda: branch("true", 2.0), false_fn=lambda: branch("false", -10.0))
    return _sweep(tf, y, x, [3, -3, 0]), built


@_in_graph
def cond_branches_may_return_constants_or_outside_tensors(tf):
    flag, outside = _scalar(tf, tf.bool), tf.constant(7)
    ys = [
        tf.cond(flag, lambda: 1, lambda: outside),
        tf.cond(flag, lambda: flag, lambda: tf.constant(True)),
    ]
    return _sweep(
        tf,
        ys + [tf.cond(tf.constant(False), lambda: outside, lambda: -outside)],
        flag,
        [True, False],
    )


@_in_graph
def cond_returns_the_structure_of_its_branches(tf):
    Pair = collections.namedtuple("Pair", "first second")
    flag, x = _scalar(tf, tf.bool), tf.constant([1.0, 2.0])
    y = tf.cond(
        flag, lambda: {"p": Pair(x, 1), "q": [x * 2]}, lambda: {"q": [-x], "p": Pair(x + 1, 2)}
    )
    return type(y["p"]).__name__, _sweep(tf, y, flag, [True, False])


@_in_graph
def cond_keeps_the_dimensions_its_branches_agree_on(tf):
    flag = _scalar(tf, tf.bool)
    y = tf.cond(flag, lambda: tf.zeros([2, 3]), lambda: tf.ones([1, 3]))
    unranked = tf.cond(flag, lambda: tf.zeros([2]), lambda: tf.ones([]))
    return y.shape.as_list(), unranked.shape.rank, _sweep(tf, [y, unranked], flag, [True, False])


@_in_graph
def cond_refuses_branches_that_do_not_match(tf):
    flag, x = _scalar(tf, tf.bool), tf.constant(1.0)
    return {
        "dtype": raised(lambda: tf.cond(flag, lambda: x, lambda: tf.constant(1))) is not None,
        "length": raised(lambda: tf.cond(flag, lambda: (x, x), lambda: (x, x, x))),
        "not callable": raised(lambda: tf.cond(flag, x, lambda: x)),
    }


@_in_graph
def nested_conds(tf):
    x = _scalar(tf, tf.float32)
    y = tf.cond(
        x > 0,
        lambda: tf.cond(x > 2, lambda: x * x, lambda: 3 * x),
        lambda: tf.cond(x < -2, lambda: -x, lambda: 0.0),
    )
    return _sweep(tf, [y, _gradients(tf, y, x)], x, [4, 1, -1, -4])


@_in_graph
def side_effects_happen_only_in_the_taken_branch(tf):
    flag, yes, no = _scalar(tf, tf.bool), tf.Variable(0), tf.Variable(0)
    as_value = tf.cond(flag, lambda: yes.assign_add(1), lambda: no.assign_add(1))
    as_op = tf.cond(flag, lambda: tf.group(yes.assign_add(100)), tf.no_op)
    _initialize(tf)
    values = _sweep(tf, as_value, flag, [True, True, False])
    _sweep(tf, as_op, flag, [False, True, False])
    return values, _run(tf, [yes, no])


@_in_graph
def an_op_built_outside_the_cond_runs_whichever_branch_is_taken(tf):
    flag, count = _scalar(tf, tf.bool), tf.Variable(0)
    outside = tf.identity(count.assign_add(1))
    y = tf.cond(flag, lambda: outside * 10, lambda: -1)
    _initialize(tf)
    return _sweep(tf, y, flag, [False, False, True]), _run(tf, count)


@_in_graph
def an_error_in_the_untaken_branch_does_not_happen(tf):
    i, table = _scalar(tf, tf.int32), tf.constant([10, 20])
    safe = tf.cond(i < 2, lambda: tf.gather(table, i), lambda: -1)
    unsafe = tf.cond(i > 0, lambda: tf.gather(table, i), lambda: -1)
    return (
        _sweep(tf, safe, i, [1, 5]),
        raised(lambda: _run(tf, unsafe, {i: 5})),
        _run(tf, unsafe, {i: 1}),
    )


@_in_graph
def the_untaken_branch_contributes_a_zero_gradient(tf):
    flag, a, b, v = (
        _scalar(tf, tf.bool),
        tf.constant([1.0, 2.0]),
        tf.constant(3.0),
        tf.Variable([4.0, 5.0]),
    )
    y = tf.cond(flag, lambda: a * a, lambda: b * v)
    _initialize(tf)
    return _sweep(tf, _gradients(tf, y, [a, b, v]), flag, [True, False])


@_in_graph
def no_nan_comes_from_the_untaken_branch(tf):
    x = _scalar(tf, tf.float32)
    y = tf.cond(x > 0, lambda: tf.sqrt(x) + tf.math.log(x), lambda: 2 * x)
    return _sweep(tf, [y, _gradients(tf, y, x)], x, [4, 0, -1])


@_in_graph
def cond_gradient_with_an_unused_output_and_a_gather(tf):
    flag, table = _scalar(tf, tf.bool), tf.constant(data(3, 2))
    used, _ = tf.cond(
        flag, lambda: (tf.gather(table, [2, 2]), table), lambda: (tf.square(table[:2]), -table)
    )
    return _sweep(tf, _gradients(tf, used * used, table), flag, [True, False])


@_in_graph
def second_derivative_through_cond(tf):
    x = _scalar(tf, tf.float64)
    y = tf.cond(x > 0, lambda: x * x * x, lambda: tf.sin(x))
    [first] = _gradients(tf, y, x)
    return _sweep(tf, [first, _gradients(tf, first, x)], x, [2, -1])


@_in_graph
def case_takes_the_first_true_predicate(tf):
    x = _scalar(tf, tf.float32)
    pairs = [(x > 10, lambda: x * x), (x > 0, lambda: 5 * x)]
    y, strict = (
        tf.case(pairs, default=lambda: -x),
        tf.case(pairs, default=lambda: -x, exclusive=True),
    )
    values = _sweep(tf, [y, _gradients(tf, y, x)], x, [20, 2, -3])
    return values, _run(tf, strict, {x: 2}), raised(lambda: _run(tf, strict, {x: 20}))


@_in_graph
def switch_case_falls_back_to_the_default_or_the_last_branch(tf):
    i, x = _scalar(tf, tf.int32), tf.constant(3.0)
    branches = [lambda: x + 1, lambda: x * x]
    ys = [tf.switch_case(i, branches), tf.switch_case(i, branches, default=lambda: -x)]
    return _sweep(tf, [ys, _gradients(tf, ys[1], x)], i, [0, 1, 2, -1])


# Loops


@_in_graph
def while_loop_runs_a_fed_number_of_times_even_zero(tf):
    n = _scalar(tf, tf.int32)
    result = tf.while_loop(lambda i, a, b: i < n, lambda i, a, b: (i + 1, b, a + b), (0, 0, 1))
    return _sweep(tf, result, n, [10, 0, 1, -3])


@_in_graph
def a_long_loop_gives_one_answer_however_parallel(tf):
    def total(width):
        start = [tf.constant(0, tf.int64), tf.constant(0, tf.int64)]
        return tf.while_loop(
            lambda i, s: i < 3000, lambda i, s: [i + 1, s + i * i], start, parallel_iterations=width
        )

    return _run(tf, [total(1), total(32)])


@_in_graph
def loop_variables_keep_their_structure(tf):
    State = collections.namedtuple("State", "position extras")

    def body(i, state):
        return i + 1, State(
            state.position + state.extras["speed"], {"speed": state.extras["speed"] * 0.5}
        )

    _, state = tf.while_loop(
        lambda i, _: i < 3, body, (0, State(tf.zeros([2]), {"speed": tf.constant([1.0, 4.0])}))
    )
    single = tf.while_loop(lambda i: i < 5, lambda i: [i + 2], [tf.constant(0)])
    return type(state).__name__, _run(tf, [state, single])


@_in_graph
def the_body_may_return_constants_and_loop_invariants(tf):
    n, outside = _scalar(tf, tf.int32), tf.constant(4.0)
    result = tf.while_loop(
        lambda i, *_: i < n, lambda i, a, b: (i + 1, outside, tf.constant(9.0)), (0, 1.0, 2.0)
    )
    return _sweep(tf, [result, _gradients(tf, result[1], outside)], n, [0, 1, 3])


@_in_graph
def an_inner_loop_depends_on_the_outer_counter(tf):
    n = _scalar(tf, tf.int32)
    _, total = tf.while_loop(
        lambda i, _: i < n, lambda i, s: (i + 1, _repeat(tf, i, lambda t: t + i, s)), (0, 0)
    )
    return _sweep(tf, total, n, [0, 1, 5])


@_in_graph
def cond_in_while_counts_collatz_steps(tf):
    def body(value, steps):
        return tf.cond(tf.equal(value % 2, 0), lambda: value // 2, lambda: 3 * value + 1), steps + 1

    start = _scalar(tf, tf.int32)
    return _sweep(
        tf, tf.while_loop(lambda value, _: value > 1, body, (start, 0))[1], start, [1, 6, 27]
    )


@_in_graph
def while_in_cond_and_its_gradient(tf):
    x = _scalar(tf, tf.float32)
    y = tf.cond(
        x > 1, lambda: tf.while_loop(lambda v: v < 100, lambda v: [v * x], [x])[0], lambda: 2 * x
    )
    return _sweep(tf, [y, _gradients(tf, y, x)], x, [3, 0.5, 200])


@_in_graph
def shape_invariants_let_a_loop_variable_grow(tf):
    x = tf.constant([[1.0, 2.0]])

    def grow(**options):
        def body(i, rows):
            return i + 1, tf.concat([rows, rows[-1:] * x], 0)

        return tf.while_loop(lambda i, _: i < 3, body, (0, x), **options)[1]

    rows = grow(shape_invariants=(tf.TensorShape([]), tf.TensorShape([None, 2])))
    return rows.shape.as_list(), _run(tf, [rows, _gradients(tf, rows, x)]), raised(grow)


@_in_graph
def maximum_iterations_cuts_a_loop_short(tf):
    limit, x = _scalar(tf, tf.int32), tf.constant(1.5)
    i, y = tf.while_loop(
        lambda i, _: i < 4, lambda i, v: (i + 1, v * x), (0, x), maximum_iterations=limit
    )
    return _sweep(tf, [i, y, _gradients(tf, y, x)], limit, [0, 2, 9])


@_in_graph
def while_loop_refuses_a_body_that_does_not_match(tf):
    start = (tf.constant(0), tf.constant(1.0))
    return {
        "length": raised(
            lambda: tf.while_loop(lambda i, x: i < 3, lambda i, x: (i + 1, x, x), start)
        ),
        "shape": raised(
            lambda: tf.while_loop(lambda i, x: i < 3, lambda i, x: (i + 1, tf.stack([x, x])), start)
        ),
        "not callable": raised(lambda: tf.while_loop(start[0] < 3, lambda i, x: (i + 1, x), start)),
    }


@_in_graph
def control_dependencies_in_a_body_run_on_every_iteration(tf):
    n, total = _scalar(tf, tf.int32), tf.Variable(0)

    def body(i, seen):
        with tf.control_dependencies([seen]):
            add = total.assign_add(i + 1)
        with tf.control_dependencies([add]):
            return i + 1, seen * 100 + total.read_value()

    _, seen = tf.while_loop(lambda i, _: i < n, body, (0, 0))
    _initialize(tf)
    return _sweep(tf, seen, n, [3, 0, 2]), _run(tf, total)


@_in_graph
def a_dependency_on_an_op_outside_the_loop_runs_it_once(tf):
    around, inside = tf.Variable(0), tf.Variable(0)
    bump_around, bump_inside = tf.group(around.assign_add(1)), tf.group(inside.assign_add(1))

    def step(value):
        with tf.control_dependencies([bump_inside]):
            return value + around + inside

    with tf.control_dependencies([bump_around]):
        y = _repeat(tf, 4, step, 0)
    _initialize(tf)
    return _run(tf, y), _run(tf, [around, inside])


@_in_graph
def a_loop_output_that_is_not_fetched_is_not_computed(tf):
    never_fed = _scalar(tf, tf.float32)
    _, used, unused = tf.while_loop(
        lambda i, *_: i < 3, lambda i, a, b: (i + 1, a * 2, b + never_fed), (0, 1.0, 0.0)
    )
    return _run(tf, used), raised(lambda: _run(tf, unused))


# Gradients of loops


@_in_graph
def loop_gradient_for_the_start_and_for_an_invariant(tf):
    n, start, scale = _scalar(tf, tf.int32), tf.constant([0.5, -1.0]), tf.constant(1.5)
    y = _repeat(tf, n, lambda v: tf.sin(v) * scale, start)
    return _sweep(tf, [y, _gradients(tf, y, [start, scale])], n, [3, 0, 1])


@_in_graph
def loop_gradient_for_variables_read_in_the_body(tf):
    n, w, b = _scalar(tf, tf.int32), tf.Variable(data(2, 2)), tf.Variable(data(2, seed=1))
    y = _repeat(tf, n, lambda h: tf.tanh(tf.matmul(h, w) + b), tf.constant(data(3, 2, seed=2)))
    grads = _gradients(tf, y, [w, b])
    _initialize(tf)
    before = _sweep(tf, grads, n, [4, 0])
    _run(tf, w.assign(w * 2))
    return before, _run(tf, grads, {n: 4})


@_in_graph
def loop_gradient_flows_through_outputs_that_are_not_used(tf):
    x, y, z = tf.constant(1.1), tf.constant(0.7), tf.constant(5.0)
    _, a, _, _ = tf.while_loop(
        lambda i, *_: i < 3, lambda i, a, b, c: (i + 1, a * b, b + a, c * 2), (0, x, y, z)
    )
    return _run(tf, [a, tf.gradients(a, [x, y, z], unconnected_gradients="zero")])


@_in_graph
def loop_gradient_when_the_data_decides_the_trip_count(tf):
    x = _scalar(tf, tf.float64)
    [root] = tf.while_loop(lambda r: tf.abs(r * r - x) > 1e-9, lambda r: [(r + x / r) / 2], [x])
    return _sweep(tf, [root, _gradients(tf, root, x)], x, [2, 81, 1])


@_in_graph
def gradient_of_nested_loops_with_varying_inner_trips(tf):
    n, x = _scalar(tf, tf.int32), tf.constant(1.1, tf.float64)

    def body(i, value):
        return i + 1, _repeat(tf, i, lambda v: tf.sin(v) * x + value, value)

    _, y = tf.while_loop(lambda i, _: i < n, body, (0, x))
    return _sweep(tf, [y, _gradients(tf, y, x)], n, [4, 1, 0])


@_in_graph
def gradient_of_cond_in_while_replays_each_choice(tf):
    x, a, b = _scalar(tf, tf.float64), tf.constant(0.4, tf.float64), tf.constant(1.3, tf.float64)
    y = _repeat(tf, 5, lambda v: tf.cond(v > 1, lambda: tf.sqrt(v - 1) * a, lambda: v + b), x)
    return _sweep(tf, [y, _gradients(tf, y, [x, a, b])], x, [3, -0.5, -20])


@_in_graph
def loop_gradient_of_a_gather_and_a_stopped_path(tf):
    table, ids = tf.Variable(data(4, 2)), tf.constant([3, 0, 3])

    def body(i, h):
        return i + 1, h * tf.gather(table, ids[i]) + tf.stop_gradient(h)

    _, y = tf.while_loop(lambda i, _: i < 3, body, (0, tf.ones([2])))
    _initialize(tf)
    return _run(tf, [y, _gradients(tf, y, table)])


@_in_graph
def two_loops_in_a_row_and_two_calls_of_tf_gradients(tf):
    x = tf.constant(0.8, tf.float64)
    middle = _repeat(tf, 2, lambda v: v * v + x, x)
    y = _repeat(tf, 3, lambda v: tf.cos(v) * middle, middle)
    return _run(tf, [y, _gradients(tf, y, [x, middle]), _gradients(tf, y * middle, x)])


@_in_graph
def tf_gradients_inside_a_body_does_gradient_descent(tf):
    target = tf.constant([1.0, -2.0])

    def step(point):
        return point - 0.25 * tf.gradients(tf.reduce_sum(tf.square(point - target)), point)[0]

    return _run(tf, _repeat(tf, 4, step, tf.zeros([2])))


@right([32.0, 80.0, 160.0])
@_in_graph
def second_derivative_of_a_power_loop(tf):
    """y = x^5 at x = 2, so y' = 5x^4 and y'' = 20x^3."""
    x = _scalar(tf, tf.float64)
    y = _repeat(tf, 4, lambda v: v * x, x)
    [first] = tf.gradients(y, x)
    return [float(value) for value in _run(tf, [y, first, *tf.gradients(first, x)], {x: 2})]


@right([np.float64([[0, 12], [12, 36]]), np.float64([[0, 1], [1, 0]]), np.zeros((2, 2))])
@_in_graph
def second_derivatives_by_the_start_and_an_invariant(tf):
    """y = a w^n at (a, w) = (3, 2), whose Hessian is [[0, n w^(n-1)], [n w^(n-1), n(n-1) a w^(n-2)]]."""
    n, point = _scalar(tf, tf.int32), tf.constant([3.0, 2.0], tf.float64)
    a, w = tf.unstack(point)
    [slope] = tf.gradients(_repeat(tf, n, lambda v: v * w, a), point)
    return _sweep(tf, tf.stack([tf.gradients(slope[k], point)[0] for k in range(2)]), n, [3, 1, 0])


@right([np.float64(29.0), np.float64(6.0)])
@_in_graph
def second_derivative_of_cond_in_while(tf):
    """Near 1.5 the loop gives x^4 + x^2, so y'' = 12x^2 + 2; near 4 it gives x + 3x^2, so y'' = 6."""
    x = _scalar(tf, tf.float64)
    y = _repeat(tf, 3, lambda v: tf.cond(v < 3, lambda: v * v, lambda: v + x * x), x)
    [first] = tf.gradients(y, x)
    return _sweep(tf, tf.gradients(first, x)[0], x, [1.5, 4])


# TensorArray and the loops built on it


@_in_graph
def tensor_array_writes_reads_and_stacks(tf):
    x = tf.constant([1.0, 2.0])
    array = (
        tf.TensorArray(tf.float32, size=3, clear_after_read=False)
        .write(2, x * x)
        .write(0, x)
        .write(1, -x)
    )
    y = array.stack() * array.read(2)
    return _run(tf, [array.size(), y, _gradients(tf, y, x)])


@_in_graph
def tensor_array_unstacks_gathers_and_concatenates(tf):
    x = tf.constant(data(3, 2))
    picked = tf.TensorArray(tf.float32, size=3).unstack(x).gather([2, 0])
    joined = (
        tf.TensorArray(tf.float32, size=2, infer_shape=False)
        .write(0, x[:1])
        .write(1, x * x)
        .concat()
    )
    return _run(tf, [picked, joined, _gradients(tf, picked * picked, x), _gradients(tf, joined, x)])


@_in_graph
def a_dynamic_tensor_array_grows_and_a_fixed_one_does_not(tf):
    n = _scalar(tf, tf.int32)

    def squares(array):
        return tf.while_loop(
            lambda i, _: i < n, lambda i, a: (i + 1, a.write(i, i * i)), (0, array)
        )[1].stack()

    growing = squares(tf.TensorArray(tf.int32, size=0, dynamic_size=True, element_shape=[]))
    fixed = squares(tf.TensorArray(tf.int32, size=2))
    return (
        _sweep(tf, growing, n, [4, 0]),
        _run(tf, fixed, {n: 2}),
        raised(lambda: _run(tf, fixed, {n: 3})),
    )


@_in_graph
def a_recurrent_network_over_a_sequence_of_any_length(tf):
    sequence, w = (
        tf.compat.v1.placeholder(tf.float32, [None, 1, 2]),
        tf.Variable(data(2, 2, seed=1)),
    )
    steps = tf.shape(sequence)[0]
    inputs = tf.TensorArray(tf.float32, size=steps).unstack(sequence)

    def body(t, h, outputs):
        h = tf.tanh(tf.matmul(h, w) + inputs.read(t))
        return t + 1, h, outputs.write(t, h)

    start = (0, tf.zeros([1, 2]), tf.TensorArray(tf.float32, size=steps))
    states = tf.while_loop(lambda t, *_: t < steps, body, start)[2].stack()
    _initialize(tf)
    return _sweep(
        tf,
        [states, _gradients(tf, states, [sequence, w])],
        sequence,
        [data(4, 1, 2), data(1, 1, 2)],
    )


@_in_graph
def scan_forward_and_in_reverse(tf):
    x, start = tf.constant([1.0, 2.0, 3.0, 4.0]), tf.constant(10.0)
    products = tf.scan(lambda a, b: a * b, x)
    returns = tf.scan(
        lambda later, reward: reward + 0.5 * later, x, initializer=start, reverse=True
    )
    grads = _gradients(tf, products, x) + _gradients(tf, returns, [x, start])
    return products.shape.as_list(), _run(tf, [products, returns, grads])


@_in_graph
def scan_with_structured_elements_and_state(tf):
    x, gates = tf.constant(data(3, 2)), tf.constant([0.5, 0.25, 2.0])
    states, counts = tf.scan(
        lambda s, e: (s[0] * e[1] + e[0], s[1] + 1), (x, gates), (tf.ones([2]), tf.constant(0))
    )
    return _run(tf, [states, counts, _gradients(tf, states, [x, gates])])


@_in_graph
def map_fn_over_rows_with_another_output_type(tf):
    x, scale = tf.compat.v1.placeholder(tf.float32, [None, 2]), tf.constant(3.0)
    y = tf.map_fn(lambda row: row * row[0] * scale, x)
    best = tf.map_fn(
        lambda pair: tf.argmax(pair[0] - pair[1]), (x, y), fn_output_signature=tf.int64
    )
    return y.shape.as_list(), _run(tf, [y, best, _gradients(tf, y, [x, scale])], {x: data(3, 2)})


@_in_graph
def map_fn_nested_around_a_cond(tf):
    x = tf.constant([[4.0, -1.0], [0.0, 9.0]])
    y = tf.map_fn(
        lambda row: tf.map_fn(
            lambda v: tf.cond(v > 0, lambda: tf.sqrt(v), lambda: v * row[0]), row
        ),
        x,
    )
    return _run(tf, [y, _gradients(tf, y, x)])


@_in_graph
def foldl_and_foldr_evaluate_polynomials(tf):
    coefficients, x = tf.constant([1.0, -2.0, 3.0]), tf.constant(2.0)
    left = tf.foldl(lambda total, c: total * x + c, coefficients)
    started = [
        fold(lambda total, c: total * x + c, coefficients, initializer=x)
        for fold in [tf.foldl, tf.foldr]
    ]
    return _run(tf, [[y, _gradients(tf, y, [coefficients, x])] for y in [left, *started]])


# Tensors that have no value


@_in_graph
def fetching_a_dead_tensor_is_an_error(tf):
    flag = _scalar(tf, tf.bool)
    if_false, if_true = tf.raw_ops.Switch(data=tf.constant(1.0), pred=flag)
    dead = [
        raised(lambda: _run(tf, if_false, {flag: True})),
        raised(lambda: _run(tf, if_true * 2, {flag: False})),
    ]
    return dead, _run(tf, if_true * 2, {flag: True})


@_in_graph
def tensors_inside_a_loop_or_a_branch_cannot_be_fetched(tf):
    flag, leaked = _scalar(tf, tf.bool), []

    def double(value):
        leaked.append(value * 2)
        return leaked[-1]

    ys = [_repeat(tf, 3, double, 1), tf.cond(flag, lambda: double(tf.constant(4)), lambda: 0)]
    errors = [raised(functools.partial(_run, tf, tensor, {flag: False})) for tensor in leaked]
    return (
        ["ValueError" in error for error in errors],
        raised(lambda: leaked[0] + 1),
        _run(tf, ys, {flag: True}),
    )
