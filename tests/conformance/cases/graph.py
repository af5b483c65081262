"""Building and running graphs: names, static shapes, collections, ordering, feeds, variables and errors."""

import collections
import functools

import numpy as np
from kit import data, raised


def _in_graph(case):
    """Run a case with a fresh default graph and a default session."""

    @functools.wraps(case)
    def wrapper(tf):
        with tf.Graph().as_default(), tf.compat.v1.Session():
            return case(tf)

    return wrapper


def _run(tf, fetches, feeds=None):
    return tf.compat.v1.get_default_session().run(fetches, feed_dict=feeds)


def _names(items):
    return [item.name for item in items]


def _shapes(*tensors):
    return [None if tensor.shape.rank is None else tensor.shape.as_list() for tensor in tensors]


def _waits_for(tensor):
    return sorted(_names(tensor.op.control_inputs))


# Graphs and names


def a_default_graph_turns_eager_execution_off(tf):
    outer, inner = tf.Graph(), tf.Graph()
    seen = [tf.executing_eagerly()]
    with outer.as_default() as entered:
        seen += [tf.executing_eagerly(), entered is outer]
        with inner.as_default():
            seen += [tf.constant(1).graph is inner, tf.compat.v1.get_default_graph() is inner]
        seen.append(tf.constant(1).graph is outer)
    return seen + [tf.executing_eagerly()]


@_in_graph
def operators_and_constants_have_default_names(tf):
    a, b = tf.constant(2.0), tf.constant(3.0)
    x = tf.compat.v1.placeholder(tf.float32, [2, 2])
    return _names(
        [a, b, x, a * b, a * 2, a + b, a - b, tf.identity(a), tf.matmul(x, x), tf.no_op()]
    )


@_in_graph
def repeated_names_get_the_next_free_suffix(tf):
    made = [tf.constant(0, name=name) for name in ["x", "x", "x_2", "x", "x_1", "y"]]
    graph = tf.compat.v1.get_default_graph()
    return _names(made), graph.unique_name("y"), tf.constant(0, name="y").name


@_in_graph
def names_that_differ_only_in_case_collide(tf):
    a = tf.constant(1.0)
    return _names([a + a, tf.add(a, a), tf.constant(0, name="Loss"), tf.constant(0, name="loss")])


@_in_graph
def name_scopes_nest_and_are_made_unique(tf):
    made = []
    for _ in range(2):
        with tf.name_scope("layer") as scope:
            x = tf.constant(1.0, name="x")
            with tf.name_scope("inner") as inner:
                made.append([scope, inner, x.name, (x * x).name])
    return made, tf.constant(1.0, name="x").name, tf.constant(1.0, name="layer").name


@_in_graph
def a_name_scope_can_be_reentered_or_reset(tf):
    with tf.name_scope("model") as model:
        first = tf.constant(1, name="x")
    with tf.name_scope("other"):
        with tf.name_scope(model):
            second = tf.constant(2, name="x")
        with tf.compat.v1.get_default_graph().name_scope(None):
            third = tf.constant(3, name="x")
        fourth = tf.constant(4, name="x")
    return _names([first, second, third, fourth])


@_in_graph
def the_graph_can_be_walked_and_searched_by_name(tf):
    graph = tf.compat.v1.get_default_graph()
    a, b = tf.constant(1.0, name="a"), tf.constant(2.0, name="b")
    c = tf.multiply(a, b, name="c")
    tf.identity(a, name="d")
    return {
        "operations": _names(graph.get_operations()),
        "edges": [_names(c.op.inputs), _names(c.op.outputs), sorted(_names(a.consumers()))],
        "found": [graph.get_tensor_by_name("c:0") is c, graph.get_operation_by_name("c") is c.op],
        "missing": [
            raised(lambda: graph.get_tensor_by_name("e:0")),
            raised(lambda: graph.get_tensor_by_name("c:1")),
        ],
        "not a tensor name": raised(lambda: graph.get_tensor_by_name("c")),
    }


@_in_graph
def outputs_of_one_op_are_numbered(tf):
    parts = tf.split(tf.range(6), 3, name="parts")
    return (
        _names(parts),
        [part.value_index for part in parts],
        parts[0].op is parts[2].op,
        _run(tf, "parts:1"),
    )


@_in_graph
def graph_tensors_print_their_name_shape_and_dtype(tf):
    x = tf.compat.v1.placeholder(tf.float32, [None, 3], name="x")
    anything = tf.compat.v1.placeholder(tf.int64, name="anything")
    return repr(x), str(x), repr(anything), repr(tf.constant(True)), str(x.shape), x.dtype.name


# Static shapes


@_in_graph
def broadcasting_infers_unknown_dimensions(tf):
    def added(*shapes):
        return tf.add(*[tf.compat.v1.placeholder(tf.float32, shape) for shape in shapes])

    known = _shapes(
        added([None, 3], [3]), added([None, 1], [1, 4]), added([None], [5]), added([None], [1])
    )
    return (
        known,
        _shapes(added([2, 3], None), added([], [None, None])),
        raised(lambda: added([None, 3], [4])),
    )


@_in_graph
def array_ops_infer_shapes_around_an_unknown_batch(tf):
    x = tf.compat.v1.placeholder(tf.float32, [None, 4, 6])
    return {
        "reshape": _shapes(tf.reshape(x, [-1, 24]), tf.reshape(tf.zeros([2, 6]), [3, -1])),
        "axes": _shapes(
            tf.transpose(x, [2, 0, 1]), tf.expand_dims(x, -1), tf.squeeze(x[:, :1], [1])
        ),
        "join": _shapes(
            tf.concat([x, x], 2), tf.concat([x, x], 0), tf.concat([x, tf.zeros([5, 1, 6])], 1)
        ),
        "stack and split": _shapes(tf.stack([x, x], 1), *tf.split(x, [1, 5], 2)),
        "slice": _shapes(x[0], x[:, 1:3, ::4], x[..., None, -1], tf.gather(x, [[0, 1]], axis=2)),
        "grow": _shapes(tf.pad(x, [[1, 1], [0, 2], [0, 0]]), tf.tile(x, [2, 2, 1])),
        "reduce": _shapes(
            tf.reduce_sum(x),
            tf.reduce_mean(x, -1),
            tf.reduce_max(x, 0, keepdims=True),
            tf.argmax(x, 1),
        ),
    }


@_in_graph
def a_small_network_infers_its_shapes(tf):
    images = tf.compat.v1.placeholder(tf.float32, [None, 9, None, 3])
    same = tf.nn.conv2d(images, tf.zeros([3, 3, 3, 8]), 2, "SAME")
    pooled = tf.nn.max_pool2d(same, 2, 2, "VALID")
    logits = tf.matmul(tf.reduce_mean(pooled, [1, 2]), tf.zeros([8, 10]))
    labels = tf.one_hot(tf.compat.v1.placeholder(tf.int32, [None]), 10)
    return _shapes(
        same, pooled, logits, labels, tf.nn.softmax_cross_entropy_with_logits(labels, logits)
    )


@_in_graph
def shapes_given_as_tensors_keep_their_known_parts(tf):
    x = tf.compat.v1.placeholder(tf.float32, [None, 6])
    batch = tf.shape(x)[0]
    made = [
        tf.shape(x),
        tf.reshape(x, [batch, 2, 3]),
        tf.zeros([batch, 5]),
        tf.zeros_like(x),
        tf.range(batch),
    ]
    return _shapes(*made), _run(tf, made, {x: data(2, 6)})


@_in_graph
def set_shape_refines_and_ensure_shape_checks(tf):
    x = tf.compat.v1.placeholder(tf.float32)
    y = tf.identity(x)
    y.set_shape([None, 3])
    y.set_shape([2, None])
    checked = tf.ensure_shape(x, [None, 2])
    return {
        "shapes": _shapes(x, y, y * 2, checked),
        "queries": [
            x.shape.is_fully_defined(),
            y.shape.is_fully_defined(),
            checked.shape.is_compatible_with([7, 2]),
        ],
        "dimensions": [checked.shape[0], checked.shape[-1], len(checked.shape)],
        "conflict": raised(lambda: y.set_shape([2, 4])),
        "unknown rank": raised(x.shape.as_list),
        "at run time": raised(lambda: _run(tf, checked, {x: data(2, 3)})),
    }


# Collections


@_in_graph
def get_collection_copies_and_get_collection_ref_does_not(tf):
    v1 = tf.compat.v1
    live = v1.get_collection_ref("things")
    v1.add_to_collection("things", 1)
    v1.add_to_collection("things", 1)
    v1.get_collection("things").append("lost")
    live.append("kept")
    before = v1.get_collection("things")
    v1.get_default_graph().clear_collection("things")
    return before, v1.get_collection("things"), v1.get_collection("never used")


@_in_graph
def collections_are_filtered_by_name_prefix(tf):
    v1 = tf.compat.v1
    for scope in ["encoder", "encoder2", "decoder"]:
        with tf.name_scope(scope):
            tf.Variable(0.0, name="w")
            tf.Variable(0, name="steps", trainable=False)
    return {
        "all": _names(v1.global_variables()),
        "trainable": _names(v1.get_collection(v1.GraphKeys.TRAINABLE_VARIABLES)),
        "prefix": _names(v1.trainable_variables("encoder")),
        "scope": _names(v1.get_collection(v1.GraphKeys.GLOBAL_VARIABLES, scope="encoder/")),
        "pattern": _names(v1.global_variables(".*coder/w")),
        "other graph": tf.Graph().get_collection(v1.GraphKeys.GLOBAL_VARIABLES),
    }


# Control dependencies


@_in_graph
def nested_control_dependencies_accumulate(tf):
    a, b, c = tf.constant(1, name="a"), tf.constant(2, name="b"), tf.no_op(name="c")
    with tf.control_dependencies([a]):
        with tf.control_dependencies([b.op, c, a]):
            inner = tf.constant(0)
        outer = tf.constant(0)
    return _waits_for(inner), _waits_for(outer), _waits_for(tf.constant(0))


@_in_graph
def control_dependencies_of_none_clear_the_enclosing_ones(tf):
    a, b = tf.constant(1, name="a"), tf.constant(2, name="b")
    with tf.control_dependencies([a]):
        with tf.control_dependencies(None):
            cleared = tf.constant(0)
            with tf.control_dependencies([b]):
                fresh = tf.constant(0)
        with tf.control_dependencies([]):
            unchanged = tf.constant(0)
        restored = tf.constant(0)
    return [_waits_for(tensor) for tensor in [cleared, fresh, unchanged, restored]]


@_in_graph
def a_dependency_implied_by_an_input_is_left_out(tf):
    a, b, x = tf.constant(1, name="a"), tf.constant(2, name="b"), tf.constant(3, name="x")
    with tf.control_dependencies([a]):
        first = x * x
        dominated = first * x
        direct = a * x
        with tf.control_dependencies([b]):
            half_dominated = first * x
    return [_waits_for(tensor) for tensor in [first, dominated, direct, half_dominated]]


@_in_graph
def control_dependencies_order_side_effects(tf):
    v = tf.Variable(1.0)
    before = v * 1.5
    with tf.control_dependencies([before]):
        add = v.assign_add(2.0)
    with tf.control_dependencies([add]):
        scale = v.assign(v * 10.0)
    with tf.control_dependencies([scale]):
        after = v.read_value()
    _run(tf, v.initializer)
    return _run(tf, [after, before]), _run(tf, after), _run(tf, v)


@_in_graph
def only_ops_created_in_the_block_get_the_dependency(tf):
    count = tf.Variable(0)
    tick = count.assign_add(1)
    old = tf.constant(5)
    with tf.control_dependencies([tick]):
        same, new = tf.convert_to_tensor(old), tf.identity(old)
        late = tf.Variable(7)
    _run(tf, count.initializer)
    return [(_run(tf, fetch), _run(tf, count)) for fetch in [same, new, late.initializer]]


@_in_graph
def group_runs_each_op_once_and_returns_none(tf):
    a, b = tf.Variable(0), tf.Variable(0)
    bump_a, bump_b = a.assign_add(1), b.assign_add(10)
    both = tf.group(bump_a, [bump_b, bump_a], name="both")
    _run(tf, tf.compat.v1.global_variables_initializer())
    fetched = _run(tf, [both, both, bump_a, tf.no_op(), tf.group()])
    return both.name, isinstance(both, tf.Operation), len(both.outputs), fetched, _run(tf, [a, b])


# Feeds and fetches


@_in_graph
def fed_values_are_converted_and_checked(tf):
    x = tf.compat.v1.placeholder(tf.float32, [None, 2])
    n = tf.compat.v1.placeholder(tf.int64)
    return {
        "list of ints": _run(tf, x * 2, {x: [[1, 2]]}),
        "float64 array": _run(tf, x, {x: np.ones((3, 2))}),
        "no rows": _run(tf, x + 1, {x: np.zeros((0, 2))}),
        "any shape": [_run(tf, n + 1, {n: 4}), _run(tf, n + 1, {n: [[4]]})],
        "wrong shape": raised(lambda: _run(tf, x, {x: [1.0, 2.0]})),
        "a tensor as value": raised(lambda: _run(tf, x, {x: tf.zeros([1, 2])})),
        "not fed": raised(lambda: _run(tf, x * 2)),
        "not needed": _run(tf, tf.constant(3) * 2),
    }


@_in_graph
def placeholder_with_default_is_optional(tf):
    rate = tf.compat.v1.placeholder_with_default(0.5, [])
    rows = tf.compat.v1.placeholder_with_default([[1.0, 2.0]], [None, 2])
    y = rows * rate
    return (
        _shapes(y),
        _run(tf, y),
        _run(tf, y, {rate: 2}),
        _run(tf, y, {rows: data(3, 2)}),
        _run(tf, y),
    )


@_in_graph
def feeding_any_tensor_cuts_off_what_computes_it(tf):
    x = tf.compat.v1.placeholder(tf.float32, [2])
    scale = tf.constant(3.0)
    hidden = tf.square(x)
    left, right = tf.unstack(hidden * scale)
    return [
        _run(tf, left + right, {hidden: [1, 2]}),
        _run(tf, left + right, {x: [1, 2], scale: 10}),
        _run(tf, [left, right], {x: [1, 2], left: -1}),
        _run(tf, left + right, {x: [1, 2]}),
    ]


@_in_graph
def feeds_and_fetches_may_be_names(tf):
    with tf.name_scope("net"):
        tf.multiply(tf.compat.v1.placeholder(tf.int32, name="in"), 2, name="out")
    found = _run(tf, ["net/out:0", "net/out"], {"net/in:0": [1, 2]})
    return (
        found,
        raised(lambda: _run(tf, "net/gone:0")),
        raised(lambda: _run(tf, "net/out:0", {"gone:0": 1})),
    )


@_in_graph
def fetches_keep_their_structure(tf):
    Pair = collections.namedtuple("Pair", "low high")
    a, b = tf.constant(1.0), tf.constant([2, 3])
    got = _run(tf, {"pair": Pair(a, b), "mixed": [a, (b, tf.no_op())], "empty": []})
    kinds = [
        type(item).__name__ for item in [got["pair"], got["mixed"], got["mixed"][1], *got["pair"]]
    ]
    return got, kinds, raised(lambda: _run(tf, [a, None])), raised(lambda: _run(tf, 3.0))


@_in_graph
def fetched_and_fed_arrays_do_not_alias_the_graph(tf):
    source = np.array([1.0, 2.0], np.float32)
    constant, v = tf.constant(source), tf.Variable([0.0, 0.0])
    x = tf.compat.v1.placeholder(tf.float32, [2])
    _run(tf, v.assign(x), {x: source})
    earlier = _run(tf, v)
    _run(tf, v.assign_add([10.0, 10.0]))
    _run(tf, constant)[0] = -1
    _run(tf, v)[0] = -1
    return source, earlier, _run(tf, [constant, v])


def eval_and_run_use_the_default_session(tf):
    with tf.Graph().as_default():
        x = tf.compat.v1.placeholder(tf.float32)
        v = tf.Variable(2.0)
        y = v * x
        without = raised(lambda: y.eval({x: 1}))
        with tf.compat.v1.Session() as session:
            v.initializer.run()
            values = [v.eval(), y.eval({x: 4}), y.eval(feed_dict={x: 5}, session=session)]
        return without, values, raised(lambda: session.run(v))


# Variables


@_in_graph
def a_variable_must_be_initialised_before_use(tf):
    a, b = tf.Variable([1.0, 2.0]), tf.Variable(3)
    before = [raised(lambda: _run(tf, a * 2)), _run(tf, tf.compat.v1.is_variable_initialized(a))]
    _run(tf, tf.compat.v1.variables_initializer([a]))
    after = [
        _run(tf, a * 2),
        _run(tf, tf.compat.v1.is_variable_initialized(a)),
        raised(lambda: _run(tf, b)),
    ]
    return before, after, _run(tf, b.assign(4)), _run(tf, b)


@_in_graph
def assignments_take_effect_only_when_run(tf):
    v = tf.Variable([1.0, 2.0])
    v1 = tf.compat.v1
    steps = [
        v.assign([5.0, 6.0]),
        v.assign_add([1.0, 1.0]),
        v.assign_sub([0.5, 0.0]),
        v1.assign(v, v * 2),
    ]
    _run(tf, v.initializer)
    history = [
        _run(tf, fetch) for fetch in [v, *steps, v1.assign_add(v, [1.0, 0.0]), v.initializer, v]
    ]
    return (
        history,
        raised(lambda: v.assign([1.0, 2.0, 3.0])),
        raised(lambda: v.assign(tf.constant([1, 2]))),
    )


@_in_graph
def a_variable_may_start_from_another_or_from_a_feed(tf):
    start = tf.compat.v1.placeholder(tf.float32, [2])
    first = tf.Variable(start)
    second = tf.Variable(first.initial_value * 2)
    third = tf.Variable(lambda: tf.ones([2], tf.float64))
    _run(tf, tf.compat.v1.global_variables_initializer(), {start: [1, 2]})
    return _run(tf, [first, second, third])


def each_session_has_its_own_variable_values(tf):
    graph = tf.Graph()
    with graph.as_default():
        v = tf.Variable(0)
        bump = v.assign_add(1)
    one, two = tf.compat.v1.Session(graph=graph), tf.compat.v1.Session(graph=graph)
    one.run(v.initializer)
    counted = [one.run(bump), one.run(bump), raised(lambda: two.run(v))]
    two.run(v.initializer)
    return counted, two.run(bump), one.run(v), one.graph is graph


@_in_graph
def variables_print_their_name_shape_and_dtype(tf):
    made = [tf.Variable(1.0), tf.Variable([[1, 2]]), tf.Variable([1.0], name="w", dtype=tf.float64)]
    with tf.name_scope("layer"):
        made.append(tf.Variable(True, name="w", trainable=False))
    return [(repr(v), v.op.name, v.shape.as_list(), v.trainable) for v in made]


@_in_graph
def get_variable_shares_only_when_asked_to(tf):
    v1 = tf.compat.v1
    with v1.variable_scope("dense") as scope:
        w = v1.get_variable("w", [2], initializer=v1.constant_initializer(3.0))
        twice = raised(lambda: v1.get_variable("w", [2]))
    with v1.variable_scope("dense", reuse=True):
        shared = [v1.get_variable("w") is w]
        refused = [
            raised(lambda: v1.get_variable("b", [2])),
            raised(lambda: v1.get_variable("w", [3])),
        ]
    with v1.variable_scope(scope, reuse=v1.AUTO_REUSE):
        shared.append(v1.get_variable("w", [2]) is w)
        b = v1.get_variable("b", initializer=tf.constant([1.0, 2.0]))
    _run(tf, v1.global_variables_initializer())
    return twice, shared, refused, _names(v1.global_variables()), _run(tf, w + b)


@_in_graph
def variable_scopes_pass_on_reuse_and_ignore_name_scopes(tf):
    v1 = tf.compat.v1
    with v1.variable_scope("net", initializer=v1.ones_initializer()) as net:
        with tf.name_scope("ops"), v1.variable_scope("cell"):
            w = v1.get_variable("w", [2], dtype=tf.float64)
            inside = [v1.get_variable_scope().name, tf.constant(0, name="x").name]
        net.reuse_variables()
        with v1.variable_scope("cell"):
            same = v1.get_variable("w", dtype=tf.float64) is w
    with v1.variable_scope("net"):
        b = v1.get_variable("b", [], initializer=v1.zeros_initializer(), trainable=False)
        again = tf.constant(0, name="x").name
    _run(tf, v1.global_variables_initializer())
    return _names([w, b]), inside, same, again, _names(v1.trainable_variables()), _run(tf, [w, b])


# Errors


@_in_graph
def a_finalized_graph_runs_but_does_not_grow(tf):
    graph = tf.compat.v1.get_default_graph()
    y = tf.constant(2) * 3
    before = graph.finalized
    graph.finalize()
    refused = [
        raised(lambda: y + 1),
        raised(tf.no_op),
        raised(lambda: graph.add_to_collection("late", y)),
    ]
    return before, graph.finalized, refused, _run(tf, y)


@_in_graph
def tensors_of_two_graphs_do_not_mix(tf):
    here = tf.constant(1.0)
    other = tf.Graph()
    with other.as_default():
        there = tf.constant(2.0)
    return {
        "combine": raised(lambda: tf.add(here, there)),
        "fetch": raised(lambda: _run(tf, there)),
        "feed": raised(lambda: _run(tf, here, {there: 1.0})),
        "depend": raised(lambda: tf.control_dependencies([there])),
        "ops follow their inputs": tf.square(there).graph is other,
    }


@_in_graph
def mistakes_visible_while_building_raise_at_once(tf):
    x = tf.compat.v1.placeholder(tf.float32, [2, 3])
    return {
        "mixed dtypes": raised(lambda: x + tf.constant(1)),
        "float into int": raised(lambda: tf.constant(1) * 0.5),
        "matmul": raised(lambda: tf.matmul(x, x)),
        "reshape": raised(lambda: tf.reshape(x, [4, -1])),
        "axis": raised(lambda: tf.reduce_sum(x, 2)),
        "index": raised(lambda: x[2]),
        "bad name": raised(lambda: tf.identity(x, name="two words")),
        "truth value": raised(lambda: bool(x[0, 0] > 0)),
        "numpy": raised(lambda: x.numpy()),
    }


@_in_graph
def mistakes_in_the_data_raise_when_run(tf):
    x, i = tf.compat.v1.placeholder(tf.float32), tf.compat.v1.placeholder(tf.int32, [])
    product = tf.matmul(x, x, name="product")
    broken = [product, tf.reshape(x, [4]), x + tf.ones([2]), tf.gather(x, i), x[i], 1 // (i - 2)]
    broken += [tf.debugging.check_numerics(x / 0.0, "x"), tf.debugging.Assert(i < 0, [i])]
    feeds = {x: data(2, 3), i: 2}
    try:
        _run(tf, product, feeds)
    except tf.errors.OpError as error:
        blamed = [
            error.op.name,
            isinstance(error, tf.errors.InvalidArgumentError),
            isinstance(error, ValueError),
        ]
    return (
        [raised(functools.partial(_run, tf, fetch, feeds)) for fetch in broken],
        blamed,
        _run(tf, i + 1, feeds),
    )
