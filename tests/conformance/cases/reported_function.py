"""Faults that users have met in the arguments of a tf.function, and in those of version 1.

Where the answer is clear and TensorFlow misses it, the case states that answer with `right`.
"""

import copy
import gc
import weakref

import numpy as np
from kit import data, raised, right

# tf.function


@right([[2, 1], [1, 2]])
def a_dict_argument_keeps_its_order_on_every_call(tf):
    join = tf.function(lambda columns: tf.stack(list(columns.values())))
    one, two = tf.constant(1), tf.constant(2)
    return [
        join(columns).numpy().tolist() for columns in ({"b": two, "a": one}, {"a": one, "b": two})
    ]


def a_trace_does_not_keep_its_argument_alive(tf):
    class Scale(tf.Module):
        def __init__(self):
            self.factor = tf.Variable(3.0)

    apply, scale = tf.function(lambda module, x: module.factor * x), Scale()
    result, watcher = float(apply(scale, tf.constant(2.0))), weakref.ref(scale)
    del scale
    gc.collect()
    return [result, watcher() is None]


def one_variable_may_be_passed_twice_and_then_apart(tf):
    @tf.function
    def bump_and_read(bumped, read):
        bumped.assign_add(1.0)
        return read * 1.0

    u, v = tf.Variable(1.0), tf.Variable(10.0)
    return [float(bump_and_read(*pair)) for pair in [(u, u), (u, v), (v, u), (v, v)]]


def reduce_retracing_leaves_a_changing_size_open(tf):
    shapes = []

    @tf.function(reduce_retracing=True)
    def total(x):
        shapes.append(x.shape.as_list())
        return tf.reduce_sum(x)

    return [[float(total(tf.ones([2, n]))) for n in range(1, 6)], shapes]


def an_inner_function_is_traced_once(tf):
    w, traces = tf.Variable(3.0), []

    @tf.function
    def inner(x):
        traces.append(1)
        return tf.sin(x) * w

    @tf.function
    def outer(x):
        first = inner(x) + inner(tf.constant(2.0))
        with tf.GradientTape() as tape:
            y = inner(inner(first))
        return y, tape.gradient(y, w)

    return [[value.numpy() for value in outer(tf.constant(1.0))], len(traces)]


def an_inner_function_tells_its_argument_from_its_closure(tf):
    @tf.function
    def outer(x, y):
        shifted = tf.function(lambda a: a * 10 + x)
        return shifted(x), shifted(y)

    return [int(value) for value in outer(tf.constant(1), tf.constant(2))]


def an_inner_function_takes_each_calls_own_sizes(tf):
    count = tf.function(lambda n: tf.reduce_sum(tf.ones_like(tf.range(n))))
    return [int(n) for n in tf.function(lambda: [count(tf.constant(n)) for n in (2, 5)])()]


def an_inner_function_repeats_its_effects_in_a_loop(tf):
    v = tf.Variable(0)
    bump = tf.function(lambda x: v.assign_add(x) * 1)

    @tf.function
    def outer():
        total = 0
        for i in tf.range(3):
            total += bump(i) * bump(i + 1)
        return total

    return [int(outer()), int(v)]


def an_assignment_has_an_op_and_eager_tensors_may_be_waited_for(tf):
    v, done = tf.Variable(1), tf.constant(5)

    @tf.function
    def step():
        with tf.control_dependencies([v.assign(2).op, done]):
            return v * 3

    return int(step())


@right([2.0, 10.0])
def a_copied_module_has_functions_of_its_own(tf):
    class Scale(tf.Module):
        def __init__(self):
            self.factor, self.apply = tf.Variable(2.0), tf.function(self.times)

        def times(self, x):
            return self.factor * x

    original = Scale()
    original.apply(tf.ones([]))
    twin = copy.deepcopy(original)
    twin.factor.assign(10.0)
    return [float(module.apply(tf.ones([]))) for module in (original, twin)]


def a_dimension_has_a_value(tf):
    return tf.zeros([2, 3]).shape.dims[1].value


def an_element_that_is_cleared_cannot_be_read_again(tf):
    array = tf.TensorArray(tf.int32, 2, clear_after_read=True).write(0, 7)
    return [int(array.read(0)), raised(lambda: array.read(0))]


def compute_gradient_works_in_a_graph(tf):
    with tf.Graph().as_default(), tf.compat.v1.Session():
        w = tf.constant([2.0, 3.0], tf.float64)
        found = tf.test.compute_gradient(lambda x: x * x * w, [tf.constant([1.0, 2.0], tf.float64)])
    return [np.round(pair[0], 6) for pair in found]


# Version 1


def _run(tf, build):
    with tf.Graph().as_default(), tf.compat.v1.Session() as session:
        fetches = build(tf.compat.v1)
        session.run(tf.compat.v1.global_variables_initializer())
        return session.run(fetches)


def a_loop_and_a_cond_of_one_value_return_it_bare(tf):
    def build(v1):
        loop = (lambda x: x < 10), (lambda x: x * 2), [v1.constant(1)]
        return [
            v1.while_loop(*loop) * 2,
            v1.while_loop(*loop, return_same_structure=True),
            v1.while_loop(*loop, None, 10, True, False, "named", 2),
        ]

    v1, branches = tf.compat.v1, {"fn1": lambda: [1], "fn2": lambda: [2]}
    return [_run(tf, build), v1.cond(True, **branches), v1.cond(False, *branches.values(), True)]


def array_functions_take_their_old_positions(tf):
    def build(v1):
        x = v1.constant(data(2, 3))
        return [
            v1.pad(x, [[0, 0], [1, 0]], "CONSTANT", "p", 7.0),
            v1.shape(x, "s", tf.int64),
            v1.size(x, "n"),
            v1.gather(x, [1], None, "g", 1),
            v1.gather_nd(x, [[1, 1]], "h"),
            v1.boolean_mask(x, [True, False, True], "b", 1),
            v1.transpose(x, [1, 0], "t"),
            v1.arg_max(x, 1, tf.int32),
            v1.math.argmin(x, 1, "a"),
            v1.math.reduce_sum(x, reduction_indices=1, keep_dims=True),
            v1.confusion_matrix([0, 1], [1, 1], 2, tf.float32, "c", [0.5, 2.0]),
            v1.multinomial([[0.0, 99.0]], 2, 1, "m", tf.int32),
            v1.gradients(x * x * 2, x, None, "d", False, False, None, [x]),
            v1.Variable(3, False, ["variables"], use_resource=True),
        ]

    return _run(tf, build)


def network_functions_take_their_old_positions(tf):
    def build(v1):
        x, rows, kernel = v1.constant(data(2, 3)), data(1, 5, 2), data(2, 2, 3, seed=1)
        return [
            list(v1.nn.moments(x, [0], None, "m")),
            v1.nn.in_top_k(x, [0, 1], 1),
            v1.nn.convolution(rows, kernel, "VALID", [2]),
            v1.nn.conv1d(rows, kernel, 1, "SAME", True, "NWC"),
            v1.nn.embedding_lookup(x, [1], "mod", "e", True, 0.25),
            v1.losses.mean_squared_error(x, 2 * x, 1.0, None, "losses", "weighted_sum"),
        ]

    return _run(tf, build)


def names_land_where_version_1_put_them(tf):
    v1 = tf.compat.v1
    with tf.Graph().as_default():
        x = v1.placeholder(tf.float32, [None])
        with v1.name_scope(None, "default", [x]):
            return [v1.shape(x, "s").name, v1.summary.scalar("loss", x[0], family="train").name]


def the_old_compute_gradient_has_a_row_for_each_input(tf):
    with tf.Graph().as_default(), tf.compat.v1.Session():
        x = tf.constant(data(1, 2, dtype=np.float64))
        y = x @ data(2, 3, dtype=np.float64)
        return [
            np.round(rows, 6) for rows in tf.compat.v1.test.compute_gradient(x, [1, 2], y, [1, 3])
        ]
