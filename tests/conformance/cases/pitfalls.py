"""Mistakes that automatic differentiation engines make in ordinary use.

Where the chain rule itself gives NaN, the recorded NaN is the answer. Where a finite answer is
clear and TensorFlow misses it, the case states that answer with `right`.
"""

import contextlib
import os
import tempfile

import numpy as np
from kit import data, right, tolerance

DATAFLOW_CONTROL_FLOW = True


def _f32(values):
    return np.array(values, np.float32)


def _aligned(values):
    """A float32 copy that starts on a 64-byte boundary: the kind an engine is tempted to borrow."""
    values = _f32(values)
    raw = np.empty(values.nbytes + 64, np.uint8)
    array = raw[-raw.ctypes.data % 64 :][: values.nbytes].view(np.float32).reshape(values.shape)
    array[...] = values
    return array


@contextlib.contextmanager
def _session(tf):
    with tf.Graph().as_default(), tf.compat.v1.Session() as session:
        yield session


def _differentiate(tf, function, *arrays):
    """[value, gradient for each array], on a tape and in a graph that knows ranks but not sizes."""
    inputs = [tf.constant(array) for array in arrays]
    with tf.GradientTape() as tape:
        tape.watch(inputs)
        output = function(*inputs)
    on_tape = [tf.convert_to_tensor(t).numpy() for t in [output, *tape.gradient(output, inputs)]]
    with _session(tf) as session:
        inputs = [tf.compat.v1.placeholder(array.dtype, [None] * array.ndim) for array in arrays]
        output = function(*inputs)
        fetches = [tf.convert_to_tensor(t) for t in [output, *tf.gradients(output, inputs)]]
        return {"tape": on_tape, "graph": session.run(fetches, dict(zip(inputs, arrays)))}


def _in_both(*values):
    """What `_differentiate` returns when the tape and the graph both give these float32 values."""
    return dict.fromkeys(["tape", "graph"], [_f32(value) for value in values])


# The backward walk


def reused_node_collects_every_path(tf):
    def diamond(x, y):
        total, product = x + y, x * y
        return total * product + total + x * x * x

    def ladder(x):  # 2**40 paths: a walk that follows each of them never ends
        for _ in range(40):
            x = x + x
        return x

    return [
        _differentiate(tf, diamond, _f32(1.5), _f32(-4)),
        _differentiate(tf, ladder, _f32(0.75)),
    ]


def chain_deeper_than_the_recursion_limit(tf):
    def chain(x):
        for _ in range(2500):
            x = tf.sin(x)
        return x

    return _differentiate(tf, chain, np.array([0.05, -0.3]))


# Broadcasting


def broadcast_gradients_have_their_operands_shapes(tf):
    shapes = [((3, 1), (1, 2)), ((1,), (2, 2)), ((), (2, 1)), ((2, 1, 2), (3, 1)), ((1, 1), ())]
    return [
        _differentiate(
            tf, lambda a, b: (a - b) * a / b, data(*left), data(*other, seed=1, low=1, high=2)
        )
        for left, other in shapes
    ]


def broadcast_decided_anew_on_every_run(tf):
    with _session(tf) as session:
        a, b = (tf.compat.v1.placeholder(tf.float32, [None, None]) for _ in range(2))
        gradients = tf.gradients(tf.reduce_mean(a * b + b), [a, b])
        shapes = [((2, 3), (2, 3)), ((1, 3), (2, 3)), ((2, 3), (2, 1)), ((2, 1), (1, 3))]
        return [
            session.run(gradients, {a: data(*left), b: data(*other, seed=1)})
            for left, other in shapes
        ]


def squared_difference_scales_by_the_incoming_gradient(tf):
    weights = _f32([[2, -3, 0], [0.5, 1, -1]])
    return _differentiate(
        tf, lambda a, b: weights * tf.math.squared_difference(a, b), data(2, 3), data(3, seed=1)
    )


# Edge values


@right(_in_both(5, -2))
def polynomial_gradient_at_zero(tf):
    """5 - 2x + 3x**2 has slope -2 at zero: the constant term adds 0, not 0 * inf."""
    return _differentiate(
        tf, lambda x: tf.reduce_sum(_f32([5, -2, 3]) * x ** _f32([0, 1, 2])), _f32(0)
    )


def pow_gradients_at_zero_and_negative_bases(tf):
    return _differentiate(tf, tf.pow, _f32([0, 0, 0, -3, -2, 4]), _f32([1, 1.5, 2, 2, 3, 0]))


def norm_has_no_gradient_at_zero_and_other_rows_keep_theirs(tf):
    return _differentiate(tf, lambda x: tf.norm(x, axis=1), _f32([[0, 0], [5, -12]]))


def clip_by_norm_leaves_a_zero_vector_alone(tf):
    def clipped(x):
        return tf.clip_by_norm(x, 2.0) * _f32([1, -3])

    return [_differentiate(tf, clipped, _f32(x)) for x in ([0, 0], [0.3, 0.4], [6, 8])]


def zero_gradient_into_sqrt_stays_zero(tf):
    """The gradient of sqrt turns an incoming 0 into 0 even where its own slope is infinite or NaN."""
    return [
        _differentiate(tf, lambda x: tf.norm(x) ** 2, _f32([0, 0])),
        _differentiate(tf, lambda x: tf.where(x > 0, tf.sqrt(x), -x), _f32([-4, 0, 9])),
    ]


def where_lets_nan_out_of_the_unselected_branch(tf):
    def plain(x):
        return tf.where(x > 0, x * tf.math.log(x), -x)

    def guarded(x):
        return tf.where(x > 0, x * tf.math.log(tf.where(x > 0, x, 1.0)), -x)

    return [_differentiate(tf, function, _f32([-4, 0, 9])) for function in (plain, guarded)]


def logsumexp_of_huge_and_infinite_values(tf):
    rows = _f32([[500, 501], [-900, -900], [-np.inf, 3], [-np.inf, -np.inf]])
    return _differentiate(tf, lambda x: tf.reduce_logsumexp(x, axis=1), rows)


def softmax_family_with_huge_logits(tf):
    logits = _f32([[2000, 0, -2000], [-3000, -3001, -3002]])
    functions = [
        lambda x: tf.nn.softmax(x) * _f32([1, 2, 4]),
        tf.nn.log_softmax,
        lambda x: tf.nn.sparse_softmax_cross_entropy_with_logits(labels=[2, 1], logits=x),
    ]
    return [_differentiate(tf, function, logits) for function in functions]


def sigmoid_family_at_zero_and_far_out(tf):
    """Stable formulas built from abs and maximum tend to lose the slope at exactly zero."""
    logits, labels = _f32([0, 0, 150, -150]), _f32([0, 1, 0, 1])
    functions = [
        tf.sigmoid,
        tf.nn.softplus,
        lambda x: tf.nn.sigmoid_cross_entropy_with_logits(labels=labels, logits=x),
    ]
    return [_differentiate(tf, function, logits) for function in functions]


@right(_in_both([np.log(2), 0], [[-0.5, 0.5], [0, 0]]))
def cross_entropy_of_an_all_zero_label_row(tf):
    """A padding row's loss is zero whatever its logits are, so its gradient is zero too."""
    labels, logits = _f32([[1, 0], [0, 0]]), _f32([[3, 3], [1, -1]])
    return _differentiate(
        tf, lambda x: tf.nn.softmax_cross_entropy_with_logits(labels=labels, logits=x), logits
    )


def reduce_prod_gradient_with_zeros(tf):
    x = _f32([[3, 0, 5], [0, 7, 0], [2, -1, 4]])
    return [
        _differentiate(tf, lambda x, axis=axis: tf.reduce_prod(x, axis), x)
        for axis in (-1, 0, None)
    ]


@right(_in_both([3, 0, 0, 0], [1, 48, 0, 0]))
def cumprod_gradient_with_a_zero(tf):
    """The zero itself has slope 3 + 3*5 + 3*5*2."""
    return _differentiate(tf, tf.math.cumprod, _f32([3, 0, 5, 2]))


def ties_share_one_gradient(tf):
    return [
        _differentiate(tf, tf.maximum, _f32([1, 2, 3]), _f32([1, 5, 0])),
        _differentiate(tf, lambda x: tf.minimum(x, x), _f32([1, -2])),
        _differentiate(tf, lambda x: tf.reduce_max(x, axis=1), _f32([[4, 4, 1], [2, 2, 2]])),
    ]


def nan_is_not_swallowed(tf):
    x = tf.constant([[np.nan, 1, -1], [1, -1, np.nan], [1, -1, 0]], tf.float32)
    results = [
        tf.nn.relu(x),
        tf.maximum(x, 0.0),
        tf.maximum(0.0, x),
        tf.reduce_max(x, 1),
        tf.reduce_min(x, 1),
    ]
    return [result.numpy() for result in results]


# Indexing and empty tensors


def slices_that_run_backwards_or_select_nothing(tf):
    keys = [
        np.s_[::-1],
        np.s_[4:0:-2],
        np.s_[-2::-3],
        np.s_[20:-20:-4],
        np.s_[0::-1],
        np.s_[1:4:-1],
        np.s_[3:3:2],
    ]
    x = _f32([1, 2, 3, 4, 5, 6])
    return [_differentiate(tf, lambda x, key=key: tf.square(x[key]), x) for key in keys]


def repeated_gather_indices_add_up(tf):
    return [
        _differentiate(tf, lambda x: tf.gather(x, [2, 0, 2, 2]) * data(4, 2, seed=1), data(3, 2)),
        _differentiate(
            tf, lambda x: tf.gather(x, [[1, 1], [0, 1]], axis=1) * data(2, 2, seed=2), data(2, 3)
        ),
    ]


def empty_batch_gives_zero_gradients(tf):
    def loss(x, weights, bias):
        return tf.reduce_sum(tf.nn.softmax(tf.nn.relu(tf.matmul(x, weights) + bias)) * _f32([1, 2]))

    nothing = data(0, 3)
    return [
        _differentiate(tf, loss, nothing, data(3, 2), data(2)),
        _differentiate(tf, lambda x: tf.reduce_mean(x, axis=0), nothing),
        _differentiate(tf, tf.nn.softmax, data(2, 1, 0)),
    ]


# Rounding


@right([_f32([0.1, 0.7]), _f32([2e5, 1.4e6]), _f32(1.6e6)])
@tolerance(1e-4)
def float32_sums_of_two_million_rows(tf):
    """Adding row after row into one float32 total is off by about one part in a hundred."""
    x = tf.constant(np.tile(_f32([0.1, 0.7]), (2_000_000, 1)))
    return [
        tf.reduce_mean(x, axis=0).numpy(),
        tf.reduce_sum(x, axis=0).numpy(),
        tf.reduce_sum(x).numpy(),
    ]


def variance_of_values_far_from_zero(tf):
    x = tf.constant(_f32([[0, 0], [0.5, 0], [1, 0], [2.5, 0]]) + _f32([30000, 77777]))
    return [t.numpy() for t in (*tf.nn.moments(x, axes=[0]), tf.math.reduce_std(x, axis=0))]


# Memory shared with NumPy, and state


def changing_the_source_array_changes_no_tensor(tf):
    source, assigned = _aligned([1, 2, 3]), tf.Variable(tf.zeros(3))
    assigned.assign(source)
    made = [tf.constant(source), tf.convert_to_tensor(source), tf.Variable(source), assigned]
    source[:] = -1
    return [tensor.numpy() for tensor in made]


def arrays_taken_from_tensors_are_snapshots(tf):
    constant, variable = tf.constant([1.0, 2.0]), tf.Variable([3.0, 4.0])
    array, view = variable.numpy(), tf.reshape(variable, [2, 1])
    variable.assign_add([10.0, 10.0])
    constant.numpy()[0] = -1
    variable.numpy()[0] = -1
    return [array, view.numpy(), constant.numpy(), variable.numpy()]


@right([_f32([1.5, -2, 3])] * 2)
def constants_from_a_big_endian_array(tf):
    """Data set files often hold big-endian numbers, and NumPy keeps that byte order."""
    source = np.array([1.5, -2, 3], ">f4")
    eager = tf.constant(source).numpy()
    with _session(tf) as session:
        return [eager, session.run(tf.constant(source))]


def gradient_uses_the_values_of_the_forward_pass(tf):
    first, second = tf.Variable(data(2, 2)), tf.Variable(data(2, 1, seed=1))
    with tf.GradientTape(persistent=True) as tape:
        loss = tf.reduce_sum(tf.square(tf.matmul(first, second)))
    second.assign_sub(tape.gradient(loss, second))
    first.assign(tf.zeros([2, 2]))
    return [gradient.numpy() for gradient in tape.gradient(loss, [first, second])]


def reads_ordered_around_an_assignment(tf):
    with _session(tf) as session:
        counter = tf.Variable([0, 100])
        before = counter.read_value()
        with tf.control_dependencies([before]):
            bump = counter.assign_add([1, 1])
        with tf.control_dependencies([bump]):
            after = counter * 2
        session.run(counter.initializer)
        return [session.run([after, before]) for _ in range(3)]


# Branches and loops


def cond_skips_only_what_was_built_inside_it(tf):
    with _session(tf) as session:
        flag = tf.compat.v1.placeholder(tf.bool, [])
        inside, outside = tf.Variable(0), tf.Variable(0)
        always = tf.identity(outside.assign_add(1))
        result = tf.cond(flag, lambda: inside.assign_add(10) + always, lambda: tf.constant(-1))
        session.run(tf.compat.v1.global_variables_initializer())
        return [
            [session.run(result, {flag: on}), session.run([inside, outside])]
            for on in (False, True, False)
        ]


def loop_gradient_with_no_trips_and_an_untouched_variable(tf):
    with _session(tf) as session:
        trips = tf.compat.v1.placeholder(tf.int32, [])
        start, carried, weight = tf.constant([1.0, 2.0]), tf.constant(3.0), tf.constant([0.5, -2.0])
        _, x, same = tf.while_loop(
            lambda i, x, same: i < trips,
            lambda i, x, same: (i + 1, x * weight, same),
            [0, start, carried],
        )
        gradients = tf.gradients(tf.reduce_sum(x) * same, [start, carried, weight])
        return [session.run(gradients, {trips: count}) for count in (0, 1, 3, 0)]


def nested_loop_gradient_with_varying_inner_trips(tf):
    with _session(tf) as session:
        start, weight = tf.constant(0.4), tf.constant(1.3)

        def outer(i, x):
            _, x = tf.while_loop(
                lambda j, x: j < i, lambda j, x: (j + 1, tf.sin(x * weight)), [0, x]
            )
            return i + 1, x + 0.1 * weight

        _, end = tf.while_loop(lambda i, x: i < 4, outer, [0, start])
        return session.run([end, *tf.gradients(end, [start, weight])])


# Checkpoints


def old_checkpoints_are_dropped_under_a_relative_path(tf):
    with tempfile.TemporaryDirectory() as folder, _session(tf) as session:
        os.chdir(folder)
        os.mkdir("run")
        step = tf.Variable(0, name="step")
        saver = tf.compat.v1.train.Saver(max_to_keep=2)
        for number in (1, 9, 10, 11):
            session.run(step.assign(number))
            saver.save(session, "run/model", global_step=number)
        session.run(step.initializer)
        saver.restore(session, tf.train.latest_checkpoint("run"))
        kept = {name.split(".")[0] for name in os.listdir("run") if name.startswith("model-")}
        return [session.run(step), sorted(kept)]


@right(_f32([7, 8]))
def latest_checkpoint_of_a_renamed_folder(tf):
    with tempfile.TemporaryDirectory() as folder, _session(tf) as session:
        old, new = os.path.join(folder, "old"), os.path.join(folder, "new")
        os.mkdir(old)
        weights = tf.Variable([0.0, 0.0], name="weights")
        saver = tf.compat.v1.train.Saver()
        session.run(weights.assign([7.0, 8.0]))
        saver.save(session, os.path.join(old, "model"))
        os.rename(old, new)
        session.run(weights.initializer)
        saver.restore(session, tf.train.latest_checkpoint(new))
        return session.run(weights)
