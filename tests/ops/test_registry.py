"""Every op of the registry, through the examples in `op_examples/`."""

import fnmatch
import itertools
from pathlib import Path

import numpy as np
import pytest
from op_examples import families, floats

import minitf as tf
from minitf import core
from minitf_c.dropped import drop_from

OPS = {type: op for type, op in core.OPS.items() if op.defined_by == "minitf"}
FAMILIES = families()
EXAMPLES = {
    f"{family}.{example.name}.{number}": example
    for family, module in FAMILIES.items()
    for number, example in enumerate(getattr(module, "EXAMPLES", []))
}
KNOWLEDGE = {
    "shapes": lambda x: x.shape,
    "ranks": lambda x: [None] * x.ndim,
    "nothing": lambda x: None,
}


def each(wanted=lambda example: True):
    chosen = {name: example for name, example in EXAMPLES.items() if wanted(example)}
    return pytest.mark.parametrize("example", chosen.values(), ids=chosen)


def outputs_of(example, inputs):
    return tf.nest.flatten(example.function(*inputs))


def eager_inputs(example):
    return [tf.constant(x) for x in example.inputs]


def placeholders(example, known):
    return [tf.placeholder(x.dtype, KNOWLEDGE[known](x)) for x in example.inputs]


def assert_same(got, expected, single=False, what=""):
    assert len(got) == len(expected), what
    for ours, theirs in zip(map(np.asarray, got), map(np.asarray, expected)):
        assert ours.shape == theirs.shape, what
        tolerance = 1e-5 if single or ours.dtype == np.float32 else 1e-9
        np.testing.assert_allclose(ours, theirs, tolerance, tolerance, err_msg=what)


def mixed(tensors):
    """One number that depends on every float element. The sine gives linear ops curvature."""
    total = tf.constant(0, tf.float64)
    for y in tensors:
        if y is not None and y.dtype.is_floating:
            weights = tf.cos(tf.cast(tf.range(tf.size(y)), tf.float64))
            total += tf.reduce_sum(
                weights * tf.sin(tf.reshape(tf.cast(y, tf.float64), [-1]) / 4 + 1)
            )
    return total


def derivatives(example, inputs, order):
    """The outputs for order 0. Else the gradients of the mix of the order below."""
    if order == 0:
        return outputs_of(example, inputs)
    sources = [x for x in inputs if x.dtype.is_floating]
    with tf.GradientTape() as tape:
        tape.watch(sources)
        total = mixed(derivatives(example, inputs, order - 1))
    return tape.gradient(total, sources, unconnected_gradients="zero")


def is_differentiable(example):
    finite = [np.isfinite(x).all() for x in example.inputs if x.dtype.kind == "f"]
    return example.smooth and finite and all(finite)


@pytest.mark.parametrize("op", OPS.values(), ids=OPS)
def test_an_op_has_a_gradient_or_is_marked_as_having_none(op):
    assert op.rules.blocks != bool(op.rules.by_input or op.rules.joint)


def test_every_op_has_an_example_or_names_its_tests():
    covered = set()
    for example in EXAMPLES.values():
        with tf.Graph().as_default() as graph:
            outputs_of(example, placeholders(example, "ranks" if example.needs_rank else "nothing"))
            outputs_of(example, placeholders(example, "ranks"))
        covered |= {op.type for op in graph.get_operations()}
    for module in FAMILIES.values():
        for path, patterns in getattr(module, "COVERED_BY", {}).items():
            assert (Path(__file__).parents[2] / path).exists(), path
            covered.update(*[fnmatch.filter(OPS, pattern) for pattern in patterns.split()])
    missing = sorted(set(OPS) - covered)
    assert missing == [], "Add these to a module in tests/ops/op_examples/."


@each(lambda example: example.truth)
def test_the_result_is_numpys(example):
    expected = example.truth(*example.inputs)
    expected = expected if isinstance(expected, (list, tuple)) else [expected]
    assert_same(outputs_of(example, eager_inputs(example)), expected, example.single)


@each(is_differentiable)
@pytest.mark.parametrize("order", [1, 2, 3])
def test_a_derivative_matches_finite_differences_of_the_one_below(example, order):
    step, tolerance = (1e-2, 2e-3) if example.single else (1e-6, 1e-6)
    inputs = eager_inputs(example)
    places = [i for i, x in enumerate(inputs) if x.dtype.is_floating]
    for i, gradient in zip(places, derivatives(example, inputs, order)):
        direction = floats(*inputs[i].shape, seed=7)
        above, below = (
            mixed(derivatives(example, [*inputs[:i], moved, *inputs[i + 1 :]], order - 1))
            for moved in (inputs[i] + step * direction, inputs[i] - step * direction)
        )
        slope = float(above - below) / (2 * step)
        assert gradient.shape == inputs[i].shape
        assert np.sum(gradient * direction) == pytest.approx(slope, tolerance, tolerance / 100)


def run_in_graph(example, known):
    """Outputs and gradients as a plan computes them; then every op, and every tensor's value."""
    with tf.Graph().as_default() as graph, tf.Session() as session:
        inputs = placeholders(example, known)
        results = outputs_of(example, inputs)
        if is_differentiable(example):
            results += derivatives(example, inputs, 1)
        feeds = dict(zip(inputs, example.inputs))
        tensors = {y.name: y for op in graph.get_operations() for y in op.outputs}
        return session.run(results, feeds), graph.get_operations(), session.run(tensors, feeds)


@each()
@pytest.mark.parametrize("known", KNOWLEDGE)
def test_a_graph_gives_the_eager_results_in_the_shapes_that_it_inferred(example, known):
    known = "ranks" if known == "nothing" and example.needs_rank else known
    results, operations, values = run_in_graph(example, known)

    expected = outputs_of(example, eager_inputs(example))
    if is_differentiable(example):
        expected += derivatives(example, eager_inputs(example), 1)
    assert_same(results, expected, example.single)
    for y in (y for op in operations for y in op.outputs):
        assert y.shape.is_compatible_with(np.shape(values[y.name])), y
        assert y.dtype == np.asarray(values[y.name]).dtype, y


@each()
def test_each_native_kernel_gives_what_the_reference_gives(example):
    _, operations, values = run_in_graph(example, "ranks")
    for op in operations:
        if op.op_def.native is not None:
            inputs = [tf.constant(values[x.name]) for x in op.inputs]
            expected = op.op_def.routine(op.attrs, len(inputs)).reference(inputs)
            assert_same(
                tf.nest.flatten(op.op_def.run((*inputs,), op.attrs)), expected, what=op.name
            )


def floating(tensors):
    return [y for y in tensors if y.dtype.is_floating]


def slope_forward(example, inputs, directions):
    with tf.autodiff.ForwardAccumulator(floating(inputs), directions) as accumulator:
        total = mixed(outputs_of(example, inputs))
    return accumulator.jvp(total, "zero")


@each(is_differentiable)
@pytest.mark.parametrize("mode", [lambda f: f, tf.function], ids=["eager", "function"])
def test_the_tangent_is_the_gradient_in_that_direction(example, mode):
    inputs = eager_inputs(example)
    directions = [tf.constant(floats(*x.shape, seed=7), x.dtype) for x in floating(inputs)]
    expected = sum(np.sum(g * v) for g, v in zip(derivatives(example, inputs, 1), directions))
    slope = mode(lambda inputs: slope_forward(example, inputs, directions))(inputs)
    assert_same([slope], [expected], example.single or inputs[0].dtype == tf.float32)


@each(is_differentiable)
def test_a_tape_that_drops_all_it_may_gives_the_same_derivatives(example):
    expected = derivatives(example, eager_inputs(example), 2)
    usual = drop_from(0)
    try:
        found = derivatives(example, eager_inputs(example), 2)
    finally:
        drop_from(usual)
    assert_same(found, expected)


def three_examples(x):
    """Floats move a little, which keeps them in the op's domain. Others may be axes or sizes."""
    return np.stack([x * (1 - k / 64) if x.dtype.kind == "f" else x for k in range(3)])


@each(lambda example: example.inputs)
@pytest.mark.parametrize("mode", [lambda f: f, tf.function], ids=["eager", "function"])
def test_a_map_is_a_loop_for_each_choice_of_batched_inputs(example, mode):
    count = len(example.inputs)
    for chosen in itertools.chain(
        *(itertools.combinations(range(count), n + 1) for n in range(count))
    ):

        def one(rows, chosen=chosen):
            own = dict(zip(chosen, rows))
            inputs = [own.get(i, x) for i, x in enumerate(eager_inputs(example))]
            gradients = derivatives(example, inputs, 1) if is_differentiable(example) else []
            return outputs_of(example, inputs) + gradients

        batches = [tf.constant(three_examples(example.inputs[i])) for i in chosen]
        expected = [np.stack(ys) for ys in zip(*map(one, zip(*batches)))]
        is_float = all(x.dtype.is_floating for x in batches)  # A size cannot differ by example.
        found = mode(
            lambda batches, one=one, may_loop=not is_float: tf.vectorized_map(
                one, batches, may_loop, warn=False
            )
        )(batches)
        assert_same(found, expected, example.single, f"inputs {chosen}")


def test_every_pure_op_with_an_output_of_fixed_shape_has_a_batch_rule():
    lacking = [
        type
        for type, op in OPS.items()
        if op.batch_rule is None and not (op.stateful or op.is_source or op.is_control_flow)
    ]
    shaped_by_values = {"BroadcastGradientArgs", "Range", "Unique", "Where"}
    assert set(lacking) == shaped_by_values | {"NoOp"}
