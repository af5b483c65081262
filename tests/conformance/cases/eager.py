"""Eager tensors, variables, gradient tapes and forward-mode differentiation."""

import numpy as np
from kit import data, raised


def _plain(value):
    """Replace every tensor or variable in a nest by its NumPy value."""
    if isinstance(value, dict):
        return {key: _plain(item) for key, item in value.items()}
    if type(value) in (list, tuple):
        return [_plain(item) for item in value]
    return value.numpy() if hasattr(value, "numpy") else value


def _gradient(tf, function, *values):
    """The gradients of `function` with respect to each of its arguments."""
    inputs = [tf.constant(value) for value in values]
    with tf.GradientTape() as tape:
        tape.watch(inputs)
        output = function(*inputs)
    return _plain(tape.gradient(output, inputs))


# Tensors


def python_values_become_32_bit_and_numpy_values_keep_their_dtype(tf):
    python = [1, 1.5, True, [1, 2], [1, 2.5], [[True], [False]], [], 2**40]
    numpy = [np.float64(1), np.int64(1), np.arange(3), np.zeros(2), np.array([7], np.uint8)]
    return _plain([tf.constant(value) for value in python + numpy])


def constant_takes_a_dtype_and_a_shape(tf):
    return _plain(
        [
            tf.constant([1, 2], dtype=tf.float64),
            tf.constant(0.1, dtype=tf.float64),
            tf.constant(7, shape=[2, 3]),
            tf.constant([1, 2, 3, 4], shape=[2, 2], dtype="int64"),
            tf.convert_to_tensor(np.array([0.5, 1.5]), dtype=tf.float32),
            tf.convert_to_tensor([tf.constant(1.0), 2, tf.Variable(3.0)]),
        ]
    )


def lossy_and_ragged_conversions_are_refused(tf):
    return {
        "float to int": raised(lambda: tf.constant(1.5, dtype=tf.int32)),
        "ragged": raised(lambda: tf.constant([[1, 2], [3]])),
        "none": raised(lambda: tf.constant(None)),
        "wrong size": raised(lambda: tf.constant([1, 2, 3], shape=[2, 2])),
        "tensor to other dtype": raised(
            lambda: tf.convert_to_tensor(tf.constant(1), dtype=tf.float32)
        ),
    }


def python_and_numpy_operands_take_the_dtype_of_the_tensor(tf):
    single, double = tf.constant([1.0, 2.0]), tf.constant([1.0, 2.0], tf.float64)
    return _plain(
        [
            single + 1,
            2 * single,
            double * 0.1,
            0.1 + double,
            single * np.array([0.5, 0.25]),
            tf.constant([1, 2], tf.int64) + [10, 20],
            tf.constant([250, 3], tf.uint8) + 10,
        ]
    )


def tensors_of_different_dtypes_are_never_promoted(tf):
    return [
        raised(lambda: tf.constant(1.0) + tf.constant(1.0, tf.float64)),
        raised(lambda: tf.constant(1) * tf.constant(1.0)),
        raised(lambda: tf.constant(1) - tf.constant(1, tf.int64)),
        raised(lambda: tf.constant(2) * 0.5),
    ]


def arithmetic_operators_and_their_reflections(tf):
    x, y = tf.constant(data(2, 3)), tf.constant(data(3, seed=1, low=0.5, high=2.0))
    return _plain(
        [
            x + y,
            x - y,
            1 - x,
            x * y,
            x / y,
            2 / y,
            -x,
            abs(x),
            x**2,
            2**x,
            y**x,
            x @ tf.transpose(x),
        ]
    )


def integer_division_floors_and_true_division_gives_float64(tf):
    x, y = tf.constant([7, -7, 7, -7]), tf.constant([2, 2, -2, -2])
    real = tf.constant([5.5, -5.5])
    return _plain([x // y, x % y, x / y, 20 // x, 20 % x, y**3, real // 2, real % 2])


def comparisons_and_logical_operators_work_by_element(tf):
    x, y = tf.constant([[1], [2], [3]]), tf.constant([2, 3])
    p, q = x < y, x == y
    return _plain([p, q, x <= y, x > y, x >= y, x != y, 2 < x, p & q, p | q, p ^ ~q])


def tensors_are_unhashable_but_their_refs_are_keys(tf):
    x, twin, v = tf.constant(1.0), tf.constant(1.0), tf.Variable(1.0)
    table = {x.ref(): "x", twin.ref(): "twin", v.ref(): "v"}
    return [
        raised(lambda: hash(x)),
        raised(lambda: {v}),
        len(table),
        table[twin.ref()],
        v.ref().deref() is v,
    ]


def numpy_functions_accept_tensors_and_operators_return_tensors(tf):
    array = data(2, 2)
    x = tf.constant(array)
    return {
        "numpy": [
            np.asarray(x),
            np.array(x, dtype=np.float64),
            np.exp(x),
            np.mean(x),
            np.concatenate([x, x]),
        ],
        "array on the left": [
            tf.is_tensor(array + x),
            tf.is_tensor(array @ x),
            (array - 2 * x).numpy(),
        ],
        "array is no tensor": tf.is_tensor(array),
        "scalar is a numpy scalar": isinstance(tf.constant(1.0).numpy(), np.float32),
        "strided input": tf.add(array.T[::-1], 1).numpy(),
    }


def a_tensor_shares_no_memory_with_numpy(tf):
    source = np.array([1.0, 2.0, 3.0], np.float32)
    x, v = tf.constant(source), tf.Variable(source)
    source[0] = -1
    x.numpy()[1] = -2
    v.numpy()[1] = -2
    return _plain([x, v])


def repr_and_str_show_value_shape_and_dtype(tf):
    values = [
        tf.constant(3),
        tf.constant([1.5, 2.0]),
        tf.constant([[1, 2], [3, 4]], tf.int64),
        tf.constant(True),
    ]
    return [[repr(x), str(x)] for x in values] + [f"{tf.constant(3.14159):.2f}", repr(tf.float32)]


def shape_and_dtype_attributes(tf):
    x = tf.zeros([2, 3, 4])
    return {
        "shape": [
            x.shape.as_list(),
            list(x.shape),
            x.shape.rank,
            x.ndim,
            x.shape[-1],
            x.shape.num_elements(),
        ],
        "slice": x.shape[1:].as_list(),
        "equal": [x.shape == (2, 3, 4), x.shape == [2, 3, 4], x.shape == (2, 3)],
        "text": [str(x.shape), repr(x.shape), str(x[0, 0].shape)],
        "dtype": [x.dtype.name, x.dtype == tf.float32, x.dtype == np.float32, x.dtype.is_floating],
    }


def single_values_convert_to_python_numbers(tf):
    return {
        "numbers": [
            float(tf.constant(2.5)),
            int(tf.constant(2.9)),
            float(tf.constant(3)),
            int(tf.Variable(4)),
        ],
        "truth": [bool(tf.constant(0.0)), bool(tf.constant([3])), bool(tf.constant(2) > 1)],
        "index": [["a", "b", "c"][tf.constant(1)], list(range(tf.constant(3)))],
        "many": [
            raised(lambda: bool(tf.constant([1, 2]))),
            raised(lambda: float(tf.constant([1.0, 2.0]))),
        ],
    }


def length_and_iteration_follow_the_first_axis(tf):
    x = tf.constant(data(3, 2))
    first, second = x[0]
    return _plain(
        [
            len(x),
            list(x),
            first,
            second,
            list(tf.zeros([0, 2])),
            list(tf.Variable([1, 2])),
            raised(lambda: len(tf.constant(1))),
            raised(lambda: list(tf.constant(1))),
        ]
    )


def slices_with_open_ends_and_negative_strides(tf):
    x = tf.reshape(tf.range(20), [4, 5])
    return _plain(
        [x[1:], x[:-1, 3:], x[::2, 1::3], x[::-1], x[-1:0:-2, ::-2], x[2:100], x[-100:1], x[3:1]]
    )


def indices_ellipsis_and_new_axes(tf):
    x = tf.reshape(tf.range(24), [2, 3, 4])
    i = tf.constant(1)
    return _plain(
        [
            x[1],
            x[-1, -2, -3],
            x[..., 0],
            x[0, ..., ::-1],
            x[:, tf.newaxis, 1],
            x[None, ..., None, 2],
            x[0, 1, ..., 2],
            x[i, i:, : i + 1],
            x[x % 7 == 0],
            x[tf.constant([False, True])],
        ]
    )


def strided_slice_with_each_of_the_five_masks(tf):
    x = tf.reshape(tf.range(24), [2, 3, 4])
    masks = [
        {},
        {"begin_mask": 0b10},
        {"end_mask": 0b10},
        {"ellipsis_mask": 0b01},
        {"new_axis_mask": 0b01},
        {"shrink_axis_mask": 0b10},
        {"ellipsis_mask": 0b01, "shrink_axis_mask": 0b10},
        {"begin_mask": 0b01, "end_mask": 0b10, "new_axis_mask": 0b01},
    ]
    return _plain([tf.strided_slice(x, [1, 1], [2, 2], [1, 1], **mask) for mask in masks])


def gradient_of_a_slice_lands_where_the_slice_was_taken(tf):
    keys = [
        np.s_[1],
        np.s_[:, 1:, ::2],
        np.s_[..., ::-1],
        np.s_[None, -1, ..., None, 1],
        np.s_[:, 2:2],
        np.s_[0, 1, 2],
    ]

    def weighted(x, key):
        return x[key] * data(*x[key].shape, seed=1)

    return [_gradient(tf, lambda x: weighted(x, key), data(2, 3, 3)) for key in keys]


def bad_indices_are_refused(tf):
    x = tf.zeros([2, 3])

    def store():
        x[0] = 1.0

    return {
        "out of range": raised(lambda: x[2]),
        "too many": raised(lambda: x[0, 0, 0]),
        "zero stride": raised(lambda: x[::0]),
        "two ellipses": raised(lambda: x[..., 0, ...]),
        "float": raised(lambda: x[0.5]),
        "assignment": raised(store),
    }


def failing_kernels_raise_invalid_argument(tf):
    x = tf.zeros([2, 3])
    return {
        "broadcast": raised(lambda: x + tf.zeros([2])),
        "matmul": raised(lambda: x @ x),
        "reshape": raised(lambda: tf.reshape(x, [4])),
        "axis": raised(lambda: tf.reduce_sum(x, axis=2)),
        "concat": raised(lambda: tf.concat([x, tf.zeros([2, 2])], axis=0)),
        "gather": raised(lambda: tf.gather(x, [2])),
        "integer division by zero": raised(lambda: tf.constant(1) // 0),
        "float division by zero": (tf.constant([1.0, -1.0, 0.0]) / 0).numpy(),
        "family": [
            issubclass(tf.errors.InvalidArgumentError, base)
            for base in (tf.errors.OpError, ValueError)
        ],
    }


def where_broadcasts_and_sums_its_gradient_back(tf):
    condition = tf.constant([[True, False, True], [False, False, True]])
    x, y = data(3), data(2, 1, seed=1)
    return _plain(
        [
            tf.where(condition),
            tf.where(condition, x, y),
            tf.where(condition, 1, 0),
            _gradient(tf, lambda x, y: tf.where(condition, x, y) * data(2, 3, seed=2), x, y),
        ]
    )


def old_where_picks_rows_and_new_where_picks_columns(tf):
    condition, x, y = [True, False], tf.ones([2, 2]), tf.zeros([2, 2])
    return _plain(
        [
            tf.compat.v1.where(condition, x, y),
            tf.where(condition, x, y),
            raised(lambda: tf.compat.v1.where(condition, x, 0.0)),
        ]
    )


def where_does_not_hide_a_nan_gradient(tf):
    x = np.float32([-4, 0, 4])
    return {
        "naive": _gradient(tf, lambda x: tf.where(x > 0, x * tf.math.log(x), 0.0), x),
        "guarded": _gradient(
            tf, lambda x: tf.where(x > 0, x * tf.math.log(tf.where(x > 0, x, 1.0)), 0.0), x
        ),
        "power": _gradient(tf, tf.pow, x, np.float32([2, 2, 2])),
    }


def one_function_agrees_eagerly_and_in_a_graph(tf):
    def loss(x, w):
        return tf.reduce_mean(tf.tanh(x[:, ::-1] @ w) ** 2 / (1 + tf.exp(w[0])))

    values = [data(4, 3), data(3, 2, seed=1)]
    eager = [
        tf.executing_eagerly(),
        loss(*map(tf.constant, values)).numpy(),
        _gradient(tf, loss, *values),
    ]
    with tf.Graph().as_default(), tf.compat.v1.Session() as session:
        inputs = [tf.constant(value) for value in values]
        output = loss(*inputs)
        graph = [tf.executing_eagerly(), *session.run([output, tf.gradients(output, inputs)])]
    return [eager, graph, tf.executing_eagerly()]


def graph_only_functions_refuse_to_run_eagerly(tf):
    x = tf.constant(1.0)
    return [
        raised(lambda: tf.compat.v1.placeholder(tf.float32)),
        raised(lambda: tf.gradients(x * x, x)),
        raised(lambda: x.op),
    ]


# Variables


def assignments_update_in_place_and_earlier_reads_keep_their_value(tf):
    v = tf.Variable([1.0, 2.0])
    before = [v.read_value(), tf.identity(v), tf.convert_to_tensor(v), tf.reshape(v, [2, 1]), v[:]]
    steps = [
        v.assign_add([1, 1]).numpy(),
        v.assign_sub(np.float32([0.5, 0])).numpy(),
        v.assign(v * 2).numpy(),
    ]
    v.assign([0, 0]).assign_add([5, 6])
    return _plain([before, steps, v])


def assignment_keeps_shape_and_dtype(tf):
    v = tf.Variable([1.0, 2.0])

    def add_in_place(v):
        v += 1

    return {
        "shape": raised(lambda: v.assign([1.0, 2.0, 3.0])),
        "no broadcast": raised(lambda: v.assign(1.0)),
        "no broadcast in add": raised(lambda: v.assign_add(1.0)),
        "dtype": raised(lambda: v.assign(tf.constant([1, 2]))),
        "operator": raised(lambda: add_in_place(v)),
        "unchanged": v.numpy(),
    }


def slices_of_a_variable_can_be_assigned(tf):
    v = tf.Variable(tf.zeros([3, 4], tf.int32))
    v[0].assign([1, 2, 3, 4])
    v[1:, ::-2].assign([[5, 6], [7, 8]])
    v[2, 0].assign(9)
    return _plain([v, v[..., 1]])


def variable_attributes_and_repr(tf):
    source = tf.Variable([1.5, 2.0], name="weights")
    copy, counter = tf.Variable(source), tf.Variable(lambda: 3, dtype=tf.int64, trainable=False)
    source.assign_add([1, 1])
    return [
        [repr(v), v.name, v.trainable, v.shape.as_list(), v.dtype.name, isinstance(v, tf.Variable)]
        for v in (source, copy, counter)
    ]


# Tapes


def a_tape_watches_trainable_variables_and_what_it_is_told_to(tf):
    trained, frozen = tf.Variable(2.0, name="trained"), tf.Variable(3.0, trainable=False)
    watched, unwatched = tf.constant(5.0), tf.constant(7.0)
    with tf.GradientTape() as tape:
        tape.watch(watched)
        y = trained * frozen * watched * unwatched
    names = [v.name for v in tape.watched_variables()]
    return _plain([names, tape.gradient(y, [trained, frozen, watched, unwatched])])


def a_tape_can_be_told_to_ignore_variables(tf):
    a, b = tf.Variable(2.0), tf.Variable(3.0, trainable=False)
    with tf.GradientTape(watch_accessed_variables=False) as tape:
        tape.watch(b)
        y = a * b * b
        refused = raised(lambda: tape.watch(np.float32(1)))
    return _plain([tape.gradient(y, [a, b]), refused])


def only_a_persistent_tape_answers_twice(tf):
    x = tf.Variable([1.0, 2.0])
    with tf.GradientTape() as once, tf.GradientTape(persistent=True) as always:
        y = x * x
        z = y * y
    return _plain(
        [
            once.gradient(z, x),
            raised(lambda: once.gradient(y, x)),
            always.gradient(z, x),
            always.gradient(z, y),
            always.gradient(y, x),
            always.gradient(y, y),
        ]
    )


def nested_tapes_give_higher_derivatives(tf):
    x = tf.Variable(data(3, dtype=np.float64))
    with tf.GradientTape() as outer:
        with tf.GradientTape() as middle:
            with tf.GradientTape() as inner:
                y = tf.sin(x) * tf.exp(x[::-1]) / (2 + tf.tanh(x))
            first = inner.gradient(y, x)
        second = middle.gradient(first, x)
    return _plain([first, second, outer.gradient(second, x)])


def gradients_have_the_structure_of_the_sources(tf):
    w, b = tf.Variable(data(3, 2)), tf.Variable(data(2, seed=1))
    with tf.GradientTape() as tape:
        y = tf.sigmoid(data(4, 3, seed=2) @ w + b)
    gradients = tape.gradient(y, {"layer": (w, b), "again": [w]})
    return [_plain(gradients), type(gradients["layer"]).__name__, type(gradients["again"]).__name__]


def unconnected_gradients_are_none_or_zero(tf):
    x, unused = tf.Variable([1.5, 2.5]), tf.Variable([[1.0, 1.0]])
    with tf.GradientTape(persistent=True) as tape:
        square = x * x
        broken = [
            tf.stop_gradient(x) * 2,
            tf.cast(tf.cast(x, tf.int32), tf.float32),
            tf.constant(square.numpy()),
        ]
    return _plain(
        [
            tape.gradient(square, [x, unused]),
            tape.gradient(square, [x, unused], unconnected_gradients=tf.UnconnectedGradients.ZERO),
            [tape.gradient(y, x) for y in broken + [square * 2]],
        ]
    )


def several_targets_are_summed_with_their_output_gradients(tf):
    x = tf.Variable([1.0, 2.0, 3.0])
    with tf.GradientTape(persistent=True) as tape:
        y, z = x * x, tf.reduce_sum(3 * x)
    seed = tf.constant([1.0, 0.0, -1.0])
    return _plain(
        [
            tape.gradient([y, z], x),
            tape.gradient(y, x, output_gradients=seed),
            tape.gradient([y, z], x, output_gradients=[seed, tf.constant(10.0)]),
        ]
    )


def recording_can_be_paused_resumed_and_reset(tf):
    x = tf.Variable(3.0)
    with tf.GradientTape() as tape:
        forgotten = x * 100
        tape.reset()
        with tape.stop_recording():
            paused = x * x
        y = paused * x + forgotten
    with tape:
        y = y + x * x
    return tape.gradient(y, x).numpy()


def a_gradient_uses_the_value_that_the_variable_had_when_read(tf):
    v = tf.Variable([2.0, 3.0])
    with tf.GradientTape() as tape:
        y = v * v
        v.assign_add([10.0, 10.0])
        y = y + v * v
    v.assign([0.0, 0.0])
    return _plain([y, tape.gradient(y, v)])


def gradients_do_not_flow_through_an_assignment(tf):
    source, target = tf.Variable(2.0), tf.Variable(0.0)
    with tf.GradientTape() as tape:
        target.assign(source * 3)
        y = target * target
    return _plain(tape.gradient(y, [source, target]))


def a_tape_follows_python_control_flow(tf):
    def grow(x):
        while tf.reduce_sum(x) < 20:
            x = x * x if x[0] > 2 else x + tf.sqrt(x)
        return x

    return [_gradient(tf, grow, np.float32(start)) for start in ([1, 2], [3, 0.5], [30, 1])]


def gradient_of_gather_converts_to_a_dense_tensor(tf):
    table = tf.Variable(data(4, 2))
    with tf.GradientTape() as tape:
        y = tf.gather(table, [3, 0, 3]) ** 2
    return tf.convert_to_tensor(tape.gradient(y, table)).numpy()


def jacobian_has_the_target_shape_then_the_source_shape(tf):
    w, b = tf.Variable(data(3, 2)), tf.Variable(data(2, seed=1))
    with tf.GradientTape() as tape:
        y = tf.tanh(data(2, 3, seed=2) @ w + b)
    return _plain(tape.jacobian(y, [w, b]))


def jacobian_of_a_gradient_is_the_hessian(tf):
    x = tf.Variable(data(3, dtype=np.float64))
    with tf.GradientTape() as outer:
        with tf.GradientTape() as inner:
            y = tf.math.log(tf.reduce_sum(tf.exp(x))) + x[0] * x[2] ** 2
        gradient = inner.gradient(y, x)
    return outer.jacobian(gradient, x).numpy()


def batch_jacobian_treats_rows_separately(tf):
    x = tf.constant(data(2, 3))
    with tf.GradientTape(persistent=True) as tape:
        tape.watch(x)
        y = tf.nn.softmax(x @ data(3, 4, seed=1))
        fewer_rows = y[:1]
    return [tape.batch_jacobian(y, x).numpy(), raised(lambda: tape.batch_jacobian(fewer_rows, x))]


def custom_gradient_replaces_the_derivative(tf):
    @tf.custom_gradient
    def round_through(x):
        return tf.round(x), lambda upstream: upstream

    @tf.custom_gradient
    def sum_and_product(x, y):
        return (x + y, x * y), lambda d_sum, d_product: (10 * d_sum + d_product * y, d_product * x)

    x, y = data(3, low=-3, high=3), data(3, seed=1)
    return [
        _gradient(tf, lambda x: round_through(x) ** 2, x),
        _gradient(tf, sum_and_product, x, y),
        _gradient(tf, lambda x, y: sum_and_product(x, y)[0], x, y),
    ]


def custom_gradient_is_given_the_variables_it_reads(tf):
    scale, x = tf.Variable([2.0, 3.0]), tf.Variable([1.0, -1.0])

    @tf.custom_gradient
    def scaled(x):
        def backward(upstream, variables):
            return upstream * scale, [100 * upstream * x for _ in variables]

        return x * scale, backward

    with tf.GradientTape() as tape:
        y = scaled(x * 1) ** 2
    return _plain(tape.gradient(y, [x, scale]))


def a_custom_gradient_can_itself_be_differentiated(tf):
    @tf.custom_gradient
    def cube(x):
        return x**3, lambda upstream: upstream * tf.sin(x)

    x = tf.constant([0.5, 2.0])
    with tf.GradientTape() as outer:
        outer.watch(x)
        with tf.GradientTape() as inner:
            inner.watch(x)
            y = cube(x)
        first = inner.gradient(y, x)
    return _plain([y, first, outer.gradient(first, x)])


def forward_accumulator_gives_jacobian_vector_products(tf):
    x, w = tf.constant(data(2, 3)), tf.Variable(data(3, 2, seed=1))
    tangents = [tf.constant(data(2, 3, seed=2)), tf.constant(data(3, 2, seed=3))]
    with tf.autodiff.ForwardAccumulator([x, w], tangents) as accumulator:
        hidden = tf.tanh(x @ w)
        y = tf.reduce_sum(hidden[:, ::-1] * hidden, axis=0)
        unrelated = tf.constant(2.0) * 3
    return _plain([accumulator.jvp(value) for value in (x, hidden, y, unrelated)])


def forward_over_reverse_gives_a_hessian_vector_product(tf):
    x = tf.Variable(data(3, dtype=np.float64))
    with tf.autodiff.ForwardAccumulator(
        x, tf.constant([1.0, 0.0, -2.0], tf.float64)
    ) as accumulator:
        with tf.GradientTape() as tape:
            y = tf.reduce_sum(x**3) * tf.cos(x[0])
        gradient = tape.gradient(y, x)
    return _plain([gradient, accumulator.jvp(gradient)])
