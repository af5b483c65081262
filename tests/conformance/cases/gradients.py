"""Symbolic differentiation with tf.gradients, and the gradient rules that are easiest to get wrong."""

import functools
import itertools

import numpy as np
from kit import data, raised


def _in_graph(case):
    """Run a case with a fresh default graph."""

    @functools.wraps(case)
    def wrapper(tf):
        with tf.Graph().as_default():
            return case(tf)

    return wrapper


def _run(tf, tensors, feeds=None):
    """Evaluate a list of tensors as dense arrays, leaving each None in its place."""
    with tf.compat.v1.Session() as session:
        session.run(tf.compat.v1.global_variables_initializer())
        return [None if t is None else session.run(tf.convert_to_tensor(t), feeds) for t in tensors]


def _weighted(tf, y, xs, feeds=None):
    """The value of `y`, then the gradients of a sum that gives each of its elements a different weight."""
    [value] = _run(tf, [y], feeds)
    weights = tf.constant(data(*value.shape, seed=99, dtype=value.dtype, low=0.5, high=1.5))
    return [value, *_run(tf, tf.gradients(y, xs, grad_ys=weights), feeds)]


def _broadcast(tf, function, left, right, static=np.shape):
    """Differentiate a binary op on placeholders whose declared shapes are `static(value)`."""
    x, y = [tf.compat.v1.placeholder(tf.float32, static(value)) for value in (left, right)]
    return _weighted(tf, function(x, y), [x, y], {x: left, y: right})


def _positive(*shape, seed=0):
    return data(*shape, seed=seed, low=0.5, high=2.0)


# The arguments of tf.gradients


@_in_graph
def the_result_is_a_list_with_one_entry_per_x(tf):
    x = tf.constant([[1.0, 2.0], [3.0, 4.0]])
    single, repeated = tf.gradients(x * x, x), tf.gradients(x * x, [x, x])
    return (
        type(single).__name__,
        single[0].shape.as_list(),
        _run(tf, single + repeated + tf.gradients(x, x)),
    )


@_in_graph
def several_ys_are_summed(tf):
    a, b = tf.constant([1.0, 2.0]), tf.constant(3.0)
    product = a * b
    return _run(tf, tf.gradients([product, tf.reduce_sum(tf.square(product)), b, product], [a, b]))


@_in_graph
def grad_ys_weight_each_y(tf):
    x = tf.constant([1.0, 2.0, 3.0])
    weights = tf.compat.v1.placeholder(tf.float32, [3])
    grads = tf.gradients([x * x, tf.sin(x), x], x, grad_ys=[weights, None, np.float32([0, 0, 100])])
    return _run(tf, grads, {weights: [1, 0, -1]})


@_in_graph
def bad_arguments_are_refused(tf):
    x = tf.constant([1.0, 2.0])
    return {
        "too few grad_ys": raised(lambda: tf.gradients([x * x, x], x, grad_ys=[x])),
        "integer grad_ys": raised(lambda: tf.gradients(x * x, x, grad_ys=tf.constant([1, 2]))),
        "unconnected_gradients": raised(
            lambda: tf.gradients(x * x, x, unconnected_gradients="ones")
        ),
        "aggregation_method": raised(lambda: tf.gradients(x * x, x, aggregation_method=17)),
    }


def tf_gradients_is_refused_in_eager_mode(tf):
    x = tf.constant(1.0)
    return raised(lambda: tf.gradients(x * x, x))


@_in_graph
def xs_may_lie_on_the_path_to_each_other(tf):
    a = tf.constant(1.5)
    b = a * a
    c = b * a
    return _run(tf, tf.gradients(c + b, [a, b, c]))


@_in_graph
def stop_gradients_gives_partial_derivatives(tf):
    a = tf.constant(2.0)
    b = 3 * a
    y = a * b
    return [
        _run(tf, tf.gradients(y, [a, b], stop_gradients=stops)) for stops in [None, [b], [a, b]]
    ]


@_in_graph
def stop_gradient_blocks_one_path(tf):
    x = tf.constant([0.3, 1.6])
    straight_through = x + tf.stop_gradient(tf.round(x) - x)
    ys = [x * tf.stop_gradient(x), tf.stop_gradient(x * x), tf.square(straight_through)]
    return _run(tf, [tf.gradients(y, x)[0] for y in ys])


@_in_graph
def unconnected_xs_get_none(tf):
    x, unused, ordering = tf.constant(2.0), tf.constant([1.0, 2.0]), tf.constant(5.0)
    with tf.control_dependencies([ordering]):
        y = x * x
    return _run(tf, tf.gradients(y, [unused, x, ordering, y * 2]))


@_in_graph
def unconnected_xs_get_zeros_on_request(tf):
    x, v = tf.constant(2.0), tf.Variable(np.ones((1, 2)))
    rows = tf.compat.v1.placeholder(tf.float32, [None, 2])
    by_name = tf.gradients(x * x, [x, v, rows], unconnected_gradients="zero")
    by_enum = tf.gradients(
        tf.stop_gradient(x), x, unconnected_gradients=tf.UnconnectedGradients.ZERO
    )
    return _run(tf, by_name + by_enum, {rows: data(3, 2)})


@_in_graph
def integer_and_boolean_paths_carry_no_gradient(tf):
    x, n = tf.compat.v1.placeholder(tf.float32, [None]), tf.constant([1, 2])
    through = [tf.cast(x, tf.int32), x > 0, tf.argmax(x), tf.shape(x)]
    blocked = [tf.gradients(tf.cast(t, tf.float32), x)[0] for t in through]
    mixed = tf.gradients(x * tf.cast(tf.cast(x, tf.int32) * n, tf.float32), [x, n])
    return _run(tf, blocked + mixed + tf.gradients(n * n, n), {x: [1.5, -2.5]})


@_in_graph
def a_gradient_has_the_dtype_of_its_x(tf):
    single, double = tf.constant([0.5, 1.5]), tf.constant([2.0, 4.0], tf.float64)
    y = tf.cast(tf.cast(single, tf.float64) * double, tf.float32)
    return _run(tf, tf.gradients(y * y, [single, double]))


@_in_graph
def every_read_of_a_variable_contributes(tf):
    w, frozen = tf.Variable([1.0, 2.0]), tf.Variable(3.0, trainable=False)
    y = w * w + frozen * w.read_value() + w[0]
    return _run(tf, tf.gradients(y, [w, frozen]))


# Aggregation


@_in_graph
def fan_out_adds_the_contributions(tf):
    x = tf.constant(7.0)
    return _run(
        tf,
        [
            tf.gradients(y, x)[0]
            for y in [x * x * 0.1, x * x * x * 0.1, x - x, tf.add_n([x, x, x * x])]
        ],
    )


@_in_graph
def a_deep_chain_of_diamonds_is_differentiated_once_per_op(tf):
    x = y = tf.constant(0.5, tf.float64)
    for _ in range(400):
        y = tf.sin(y) * 0.25 + y * 0.75
    return _run(tf, [y, *tf.gradients(y, x)])


@_in_graph
def unused_outputs_of_an_op_count_as_zeros(tf):
    x = tf.constant(data(3, 2))
    first, _, last = tf.split(x, 3)
    _, column = tf.unstack(x, axis=1)
    return _weighted(tf, last * last + last * first, x), _weighted(tf, column, x)


@_in_graph
def aggregation_method_and_gating_do_not_change_the_result(tf):
    x, w = tf.constant(data(2, 2)), tf.constant(data(2, 2, seed=1))
    y = tf.matmul(x, w) * x + tf.tanh(x) * w + x
    methods = [
        tf.AggregationMethod.ADD_N,
        tf.AggregationMethod.EXPERIMENTAL_TREE,
        tf.AggregationMethod.DEFAULT,
    ]
    options = itertools.product(methods, [False, True])
    return [
        _run(tf, tf.gradients(y, [x, w], aggregation_method=m, gate_gradients=gate))
        for m, gate in options
    ]


# Higher orders


@_in_graph
def second_and_third_derivatives(tf):
    x = tf.constant([0.3, 1.2], tf.float64)
    results = []
    for y in [
        x**4,
        tf.tanh(x),
        tf.sigmoid(x),
        tf.sqrt(x),
        tf.exp(x) / x,
        tf.math.log(x) * tf.sin(x),
    ]:
        orders = [y]
        for _ in range(3):
            orders += tf.gradients(orders[-1], x)
        results.append(_run(tf, orders[1:]))
    return results


@_in_graph
def hessians_have_the_shape_of_x_twice(tf):
    v, m = tf.constant(data(3, dtype=np.float64)), tf.constant(data(2, 3, seed=1, dtype=np.float64))
    y = tf.reduce_logsumexp(tf.reduce_sum(m * v, 1)) + tf.reduce_sum(v**3)
    return _run(tf, tf.hessians(y, [v, m]))


@_in_graph
def hessian_vector_product_of_a_classifier(tf):
    x, w = data(4, 3, dtype=np.float64), tf.Variable(data(3, 3, seed=1, dtype=np.float64))
    logits = tf.matmul(tf.nn.relu(tf.matmul(x, w)), w)
    loss = tf.reduce_mean(tf.nn.sparse_softmax_cross_entropy_with_logits([0, 2, 1, 1], logits))
    [grad] = tf.gradients(loss, w)
    return _weighted(tf, grad, w)


@_in_graph
def gradients_of_array_ops_are_differentiable(tf):
    x = tf.constant(data(1, 2, 3, 1))
    padded = tf.pad(x, [[0, 0], [1, 0], [0, 2], [0, 0]], "REFLECT")
    y = tf.concat([padded[:, ::-1, 1::2], tf.tile(x[:, :1, :2], [1, 3, 1, 1])], 2)
    [grad] = tf.gradients(tf.reduce_mean(y**3), x)
    return _weighted(tf, grad, x)


@_in_graph
def a_gradient_penalty_differentiates_through_a_convolution(tf):
    image, kernel = tf.constant(data(1, 4, 4, 1)), tf.constant(data(2, 2, 1, 2, seed=1))
    score = tf.nn.avg_pool2d(tf.tanh(tf.nn.conv2d(image, kernel, 1, "SAME")), 2, 2, "VALID")
    [slope] = tf.gradients(score, image)
    return _run(tf, tf.gradients(tf.reduce_sum(tf.square(slope)), [image, kernel]))


@_in_graph
def differentiating_by_grad_ys_gives_a_forward_derivative(tf):
    x = tf.constant(data(2, 3))
    y = tf.nn.softmax(x * x)
    dummy = tf.zeros_like(y) + 1.0
    backward = tf.gradients(y, x, grad_ys=dummy)
    return _run(tf, tf.gradients(backward, dummy, grad_ys=tf.constant(data(2, 3, seed=1))))


# User-defined gradients


@_in_graph
def custom_gradient_replaces_the_derivative(tf):
    @tf.custom_gradient
    def clipped_square(x):
        return x * x, lambda dy: tf.clip_by_value(2 * x * dy, -1.0, 1.0)

    x = tf.constant([-3.0, 0.1, 2.0])
    return _weighted(tf, clipped_square(x * 2) + x, x)


@_in_graph
def custom_gradient_with_several_inputs_and_outputs(tf):
    @tf.custom_gradient
    def sum_and_product(a, b):
        return (a + b, a * b), lambda d_sum, d_product: (d_sum + 10 * d_product, None)

    a, b = tf.constant(2.0), tf.constant(5.0)
    total, product = sum_and_product(a, b)
    return _run(tf, tf.gradients(total * product, [a, b])), _run(tf, tf.gradients(product, [a, b]))


@_in_graph
def gradient_override_map_applies_to_ops_built_inside_it(tf):
    @tf.RegisterGradient("Reversed")
    def reversed_gradient(op, grad):
        return -grad * op.inputs[0] * op.outputs[0]

    x = tf.constant([1.0, 2.0])
    with tf.compat.v1.get_default_graph().gradient_override_map({"Identity": "Reversed"}):
        inside = tf.identity(x * 3)
    outside = tf.identity(x * 3)
    duplicate = raised(lambda: tf.RegisterGradient("Reversed")(reversed_gradient))
    return _run(tf, [inside, *tf.gradients(inside, x), *tf.gradients(outside, x)]), duplicate


@_in_graph
def a_missing_or_malformed_gradient_function_is_an_error(tf):
    tf.RegisterGradient("TooMany")(lambda op, grad: [grad, grad])
    graph, x = tf.compat.v1.get_default_graph(), tf.constant(1.0)
    with graph.gradient_override_map({"Identity": "TooMany"}):
        malformed = tf.identity(x)
    with graph.gradient_override_map({"Identity": "NeverRegistered"}):
        missing = tf.identity(x)
    off_the_path = _run(tf, tf.gradients(missing * missing, missing))
    return (
        raised(lambda: tf.gradients(malformed, x)),
        raised(lambda: tf.gradients(missing, x)),
        off_the_path,
    )


# Gather


@_in_graph
def gather_adds_up_repeated_indices(tf):
    table, variable = tf.constant(data(4, 2)), tf.Variable(data(4, 2))
    picks = [
        tf.gather(table, [[3, 0], [3, 3]]),
        tf.gather(table, 1),
        tf.gather(table, [1, 1, 0], axis=1),
    ]
    return [_weighted(tf, y, table) for y in picks], _weighted(
        tf, tf.gather(variable, [2, 2, 0]), variable
    )


@_in_graph
def gather_gradients_mix_with_dense_ones_and_flow_on(tf):
    v = tf.Variable(data(4, 2))
    two_gathers = tf.gather(v, [0, 1]) * tf.gather(v, [1, 3])
    upstream = tf.gather(tf.tanh(v), [2, 2])
    return [
        _weighted(tf, y, v) for y in [two_gathers, two_gathers + tf.reduce_sum(v * v), upstream]
    ]


# Broadcasting

_SHAPE_PAIRS = [
    ((2, 3), (2, 3)),
    ((2, 1), (1, 3)),
    ((1, 3), (2, 3)),
    ((2, 1, 2), (3, 1)),
    ((), (2,)),
    ((1, 1), ()),
]


@_in_graph
def subtract_sums_over_broadcast_axes(tf):
    return [
        _broadcast(tf, tf.subtract, data(*a), data(*b, seed=1))
        for a, b in _SHAPE_PAIRS + [((0, 2), (1, 2))]
    ]


@_in_graph
def divide_sums_over_broadcast_axes(tf):
    return [_broadcast(tf, tf.realdiv, data(*a), _positive(*b, seed=1)) for a, b in _SHAPE_PAIRS]


@_in_graph
def pow_sums_over_broadcast_axes(tf):
    return [_broadcast(tf, tf.pow, _positive(*a), data(*b, seed=1)) for a, b in _SHAPE_PAIRS]


@_in_graph
def broadcasting_is_found_at_run_time_when_shapes_are_unknown(tf):
    left, right = _positive(2, 1), _positive(1, 3, seed=1)
    statics = [lambda value: None, lambda value: [None, None]]
    return [
        _broadcast(tf, f, left, right, s)
        for f in [tf.subtract, tf.realdiv, tf.pow, tf.multiply]
        for s in statics
    ]


@_in_graph
def pow_has_a_zero_exponent_gradient_where_the_base_is_not_positive(tf):
    base, exponent = np.float32([0, 0, 0, -2, -2, -2, 2]), np.float32([2, 1, 0.5, 2, 3, 0.5, 0])
    return _broadcast(tf, tf.pow, base, exponent)


@_in_graph
def sum_and_mean_spread_the_gradient_with_or_without_static_shapes(tf):
    results = []
    for static in [[2, 3, 2], [None, 3, None], None]:
        x, axes = (
            tf.compat.v1.placeholder(tf.float32, static),
            tf.compat.v1.placeholder(tf.int32, [None]),
        )
        ys = [
            tf.reduce_sum(x),
            tf.reduce_sum(x, -2, keepdims=True),
            tf.reduce_sum(x, axes),
            tf.reduce_mean(x, axes),
        ]
        results.append([_weighted(tf, y, x, {x: data(2, 3, 2), axes: [-1, 0]}) for y in ys])
    return results


# Pad, slice, select and resize


@_in_graph
def pad_folds_the_border_back_in_every_mode(tf):
    x = tf.constant(data(2, 3))
    ys = [tf.pad(x, [[1, 0], [2, 2]], mode) for mode in ["CONSTANT", "REFLECT", "SYMMETRIC"]]
    return [_weighted(tf, y, x) for y in ys + [tf.pad(x, [[0, 1], [1, 0]], constant_values=9.0)]]


@_in_graph
def pad_with_fed_paddings_and_an_unknown_shape(tf):
    x, paddings = (
        tf.compat.v1.placeholder(tf.float32),
        tf.compat.v1.placeholder(tf.int32, [None, 2]),
    )
    feeds = {x: data(3, 2), paddings: [[2, 1], [0, 1]]}
    return [
        _weighted(tf, tf.pad(x, paddings, mode), x, feeds)
        for mode in ["CONSTANT", "REFLECT", "SYMMETRIC"]
    ]


@_in_graph
def strided_slice_honours_each_mask(tf):
    x = tf.constant(data(3, 2, 4))
    masks = [{}, {"begin_mask": 1}, {"end_mask": 1}, {"ellipsis_mask": 1}, {"new_axis_mask": 2}]
    masks += [{"shrink_axis_mask": 1}]
    ys = [tf.strided_slice(x, [1, 1], [2, 2], [1, 1], **mask) for mask in masks]
    together = {
        "begin_mask": 8,
        "end_mask": 8,
        "ellipsis_mask": 4,
        "new_axis_mask": 2,
        "shrink_axis_mask": 1,
    }
    ys.append(tf.strided_slice(x, [2, 0, 0, 1], [3, 0, 0, 1], [1, 1, 1, -2], **together))
    return [_weighted(tf, y, x) for y in ys]


@_in_graph
def indexing_with_fed_bounds_scatters_the_gradient(tf):
    x, i = (
        tf.compat.v1.placeholder(tf.float32, [None, None]),
        tf.compat.v1.placeholder(tf.int32, []),
    )
    ys = [x[i], x[-i:, ::-1], x[None, ..., i], x[i:i], x[:100, 3:0:-i]]
    return [_weighted(tf, y, x, {x: data(3, 4), i: 2}) for y in ys]


@_in_graph
def the_old_where_picks_rows_and_the_new_one_broadcasts(tf):
    condition, x, y = (
        tf.constant([True, False]),
        tf.constant(data(2, 2)),
        tf.constant(data(2, 2, seed=1)),
    )
    scalar = tf.constant(5.0)
    return {
        "rows": _weighted(tf, tf.compat.v1.where(condition, x, y), [x, y]),
        "elements": _weighted(tf, tf.compat.v1.where(x > y, x, y), [x, y]),
        "columns": _weighted(tf, tf.where(condition, x, y), [x, y]),
        "scalar": _weighted(tf, tf.where(condition, x, scalar), [x, scalar]),
        "the old one does not broadcast": raised(lambda: tf.compat.v1.where(x > y, x, scalar)),
    }


@_in_graph
def where_lets_nan_through_unless_the_input_is_guarded(tf):
    x = tf.compat.v1.placeholder(tf.float32, [3])
    naive = tf.where(x > 0, tf.math.log(x), x)
    guarded = tf.where(x > 0, tf.math.log(tf.where(x > 0, x, 1.0)), x)
    return _run(tf, [naive, *tf.gradients(naive, x), *tf.gradients(guarded, x)], {x: [-1, 0, 4]})


@_in_graph
def nearest_neighbor_resize_in_each_convention(tf):
    x = tf.constant(data(1, 3, 4, 1))
    conventions = [{}, {"align_corners": True}, {"half_pixel_centers": True}]
    options = itertools.product([(5, 7), (2, 3), (1, 1)], conventions)
    return [
        _weighted(tf, tf.compat.v1.image.resize_nearest_neighbor(x, size, **how), x)
        for size, how in options
    ]


@_in_graph
def nearest_neighbor_resize_with_sizes_known_only_at_run_time(tf):
    x, size = (
        tf.compat.v1.placeholder(tf.float32, [None, None, None, 2]),
        tf.compat.v1.placeholder(tf.int32, [2]),
    )
    resize = tf.compat.v1.image.resize_nearest_neighbor
    ys = [resize(x, size, half_pixel_centers=True), resize(x, tf.shape(x)[1:3] * 2)]
    return [
        (y.shape.as_list(), _weighted(tf, y, x, {x: data(2, 2, 3, 2), size: [3, 2]})) for y in ys
    ]


# Switch and Merge


@_in_graph
def switch_and_merge_route_the_gradient_through_the_live_side(tf):
    x, flag = tf.constant([1.0, 2.0]), tf.compat.v1.placeholder(tf.bool, [])
    if_false, if_true = tf.raw_ops.Switch(data=x, pred=flag)
    y, index = tf.raw_ops.Merge(inputs=[if_false * 3.0, tf.square(if_true)])
    return [_run(tf, [y, index, *tf.gradients(y, x)], {flag: value}) for value in [False, True]]


@_in_graph
def a_switch_output_that_is_not_used_gets_a_zero_gradient(tf):
    x, w, flag = tf.constant(2.0), tf.constant(5.0), tf.compat.v1.placeholder(tf.bool, [])
    _, x_if_true = tf.raw_ops.Switch(data=x, pred=flag)
    w_if_false, _ = tf.raw_ops.Switch(data=w, pred=flag)
    y, _ = tf.raw_ops.Merge(inputs=[tf.square(w_if_false), tf.square(x_if_true)])
    return [_run(tf, [y, *tf.gradients(y, [x, w])], {flag: value}) for value in [False, True]]
