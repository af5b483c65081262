"""The general kernels against the NumPy references, over shapes, broadcasts and dtypes."""

import numpy as np
import pytest
from hypothesis import given, settings, strategies as st
from hypothesis.extra import numpy as hnp

import minitf as tf
from minitf.core import OPS
from minitf.ops.array.slicing import spell
from minitf.ops.native.elementwise import FORMULAS

ELEMENTWISE = {type for type, op in OPS.items() if op.is_elementwise}

quick = settings(max_examples=60, deadline=None, derandomize=True, database=None)

NUMBERS = [dtype.name for dtype in tf.dtypes.NUMBERS]
FLOATS = ["float32", "float64", "float16"]
SPECIAL = [0.0, -0.0, 1.0, -1.0, 2.0, np.nan, np.inf, -np.inf, 1e-30, -1e-6, 1e30, 90.0, -100.0]

any_dtype = st.sampled_from([*NUMBERS, "bool"])
index_dtype = st.sampled_from(["int32", "int64"])
# Long axes reach the vector loops, the blocks of 512 and their remainders.
long_shapes = st.permutations([1, 3, 7, 70, 530]).map(lambda sizes: tuple(sizes[:2]))
small_shapes = hnp.array_shapes(min_dims=0, max_dims=4, min_side=0, max_side=4)
shapes = small_shapes | long_shapes | st.sampled_from([(3, 300, 5), (40, 2, 600)])
shapes_with_axes = shapes.filter(len)


def array(data, shape, dtype, special=True):
    """Random elements. Some arrays are sprinkled with the dtype's edge cases."""
    random = np.random.default_rng(data.draw(st.integers(0, 999)))
    if dtype == "bool":
        return np.asarray(random.random(shape) < 0.5)
    if dtype in FLOATS:
        values, edges = random.normal(0, 3, shape), SPECIAL
    else:
        limits = np.iinfo(dtype)
        values = random.integers(max(limits.min, -9), 10, shape)
        edges = [limits.min, limits.max, max(limits.min, -1)]
    share = data.draw(st.sampled_from([0, 0.02, 0.5])) * special
    with np.errstate(over="ignore"):  # In float16, 1e30 is infinite.
        rare = random.choice(np.array(edges, dtype), shape)
    return np.where(random.random(shape) < share, rare, np.asarray(values).astype(dtype))


def rounding_of_sums(x):
    """What a float64 total may lose, in rounding errors of the dtype of `x`."""
    return abs(x[np.isfinite(x)].astype(float)).sum() * (2.0**-29 if x.dtype == np.float32 else 1)


def axis_of(data, shape):
    return data.draw(st.integers(-len(shape), len(shape) - 1))


def check(type, *arrays, slack=0.0, **attrs):
    """The op, run as usual, gives its reference's values or refuses what that refuses."""
    op = OPS[type]
    inputs = [tf.constant(x if isinstance(x, np.ndarray) else np.int32(x)) for x in arrays]
    try:
        expected = op.routine(attrs, len(inputs)).reference(inputs)
    except (ValueError, IndexError, ArithmeticError):
        with pytest.raises(tf.errors.InvalidArgumentError):
            op(*inputs, **attrs)
        return
    results = tf.nest.flatten(op(*inputs, **attrs))
    assert [(y.dtype, y.shape) for y in results] == [(y.dtype, y.shape) for y in expected]
    for ours, theirs in zip(results, expected):
        if ours.dtype.is_floating:
            limits = np.finfo(ours.dtype.name)
            np.testing.assert_allclose(
                ours, theirs, 16 * limits.eps, limits.tiny + slack * limits.eps
            )
        else:
            np.testing.assert_array_equal(ours, theirs)


@pytest.mark.parametrize("type", sorted(ELEMENTWISE & FORMULAS.keys() - {"Cast"}))
@settings(quick, max_examples=25)
@given(data=st.data())
def test_elementwise_formulas(type, data):
    op = OPS[type]
    roles = op.declared_roles
    dtype = data.draw(st.sampled_from([x.name for x in op.accepts if x is not tf.string]))
    full, inputs = data.draw(shapes), []
    for role in roles:
        shape = [data.draw(st.sampled_from([size, size, 1])) for size in full]
        shape = shape[data.draw(st.integers(0, len(full))) :]
        inputs.append(array(data, shape, dtype if role.kind == "T" else role.kind))
    # Near 1 these cancel, and a fused multiply-add rounds otherwise than NumPy.
    if type in ("TanhGrad", "SigmoidGrad"):
        inputs[0] = np.asarray(np.tanh(inputs[0] / 10) / 2, dtype)
    check(type, *inputs)


@quick
@given(st.data(), shapes, any_dtype, any_dtype)
def test_cast(data, shape, source, target):
    x = array(data, shape, source, special=source not in FLOATS or target in (*FLOATS, "bool"))
    check("Cast", np.asarray(abs(x)) if target[0] == "u" else x, DstT=tf.as_dtype(target))


@quick
@given(st.data(), shapes, st.sampled_from(NUMBERS), st.integers(1, 20))
def test_add_n(data, shape, dtype, count):
    check("AddN", *[array(data, shape, dtype) for _ in range(count)])


@pytest.mark.parametrize("type", ["Sum", "Mean", "Max", "Min"])
@quick
@given(st.data(), shapes, st.sampled_from([*FLOATS, "int32", "int64", "uint8"]), st.booleans())
def test_reductions(type, data, shape, dtype, keep_dims):
    axes = [axis - len(shape) for axis in range(len(shape)) if data.draw(st.booleans())]
    x = array(data, shape, dtype)
    slack = rounding_of_sums(x) if type in ("Sum", "Mean") else 0
    check(type, x, axes, keep_dims=keep_dims, slack=slack)


@quick
@given(st.data(), st.sampled_from(["ArgMax", "ArgMin"]), shapes_with_axes, index_dtype)
def test_arg_extremes(data, type, shape, result):
    x = array(data, shape, data.draw(st.sampled_from([*FLOATS, "int32"]))).round()
    check(type, x, axis_of(data, shape), output_type=tf.as_dtype(result))


@quick
@given(st.data(), shapes, any_dtype)
def test_transposing_reversing_and_repeating(data, shape, dtype):
    x, axes = array(data, shape, dtype), data.draw(st.permutations(range(len(shape))))
    check("Transpose", x, axes)
    check("ReverseV2", x, axes[: data.draw(st.integers(0, len(shape)))])
    check("Tile", x, [data.draw(st.integers(0, 3)) for _ in shape])
    check("BroadcastTo", x, [2, *[3 if size == 1 else size for size in shape]])
    check("Fill", shape, array(data, (), dtype))
    check("Reshape", x, shape[::-1])


@quick
@given(st.data(), small_shapes, any_dtype)
def test_strided_slice_is_numpys_indexing(data, shape, dtype):
    x = array(data, shape, dtype)
    key = data.draw(hnp.basic_indices(shape, allow_newaxis=True))
    np.testing.assert_array_equal(tf.constant(x)[key], x[key], strict=True)
    bounds, masks = spell(key)
    check("StridedSliceGrad", shape, *bounds, np.asarray(x[key]), **masks)


@quick
@given(st.data(), shapes, any_dtype, st.sampled_from(["REFLECT", "SYMMETRIC"]))
def test_padding_and_slicing(data, shape, dtype, mode):
    x = array(data, shape, dtype)
    widths = np.int32([data.draw(st.integers(0, min(size, 5))) for size in shape for _ in "ab"])
    widths = widths.reshape(-1, 2)
    check("Pad", x, widths)
    check("PadV2", x, widths, array(data, (), dtype))
    check("MirrorPad", x, widths, mode=mode)
    check("Slice", x, widths[:, 0], widths[:, 1] - 1)


@quick
@given(st.data(), shapes_with_axes, any_dtype, st.lists(st.integers(0, 3), min_size=1, max_size=20))
def test_joining_and_splitting(data, shape, dtype, sizes):
    axis = axis_of(data, shape)
    at = axis % len(shape)
    parts = [array(data, (*shape[:at], size, *shape[at + 1 :]), dtype) for size in sizes]
    whole = np.concatenate(parts, axis)
    check("ConcatV2", *parts, axis)
    check("SplitV", whole, sizes, axis, num_split=len(sizes))
    check("Split", axis, whole, num_split=2)
    check("Pack", whole, whole[::-1], axis=axis)
    if sum(sizes):
        check("Unpack", whole, num=sum(sizes), axis=axis)


def indices(data, shape, count, dtype):
    """Indices below `count`. Now and then one lies just outside, or far outside."""
    values = np.asarray(array(data, shape, dtype, special=False) % max(count, 1))
    if values.size and data.draw(st.integers(0, 3)) == 3:
        limits = np.iinfo(dtype)
        values.flat[-1] = data.draw(st.sampled_from([-1, count, limits.min, limits.max]))
    return values


@quick
@given(st.data(), shapes_with_axes, any_dtype, index_dtype)
def test_gather(data, shape, dtype, index_dtype):
    axis = axis_of(data, shape)
    batch_dims = data.draw(st.integers(0, axis % len(shape)))
    picks = indices(
        data, shape[:batch_dims] + data.draw(small_shapes)[:2], shape[axis], index_dtype
    )
    check("GatherV2", array(data, shape, dtype), picks, axis, batch_dims=batch_dims)


@quick
@given(st.data(), shapes, st.sampled_from([*FLOATS, "int32"]), index_dtype, st.integers(0, 5))
def test_segment_sum(data, shape, dtype, index_dtype, count):
    ids = indices(data, shape[: data.draw(st.integers(0, len(shape)))], count, index_dtype)
    x = array(data, shape, dtype)
    check("UnsortedSegmentSum", x, ids, count, slack=rounding_of_sums(x))


@quick
@given(st.data(), long_shapes | small_shapes.map(lambda s: (*s, 2, 3)[:2]), st.sampled_from(FLOATS))
def test_softmax_and_cross_entropy(data, shape, dtype):
    logits = array(data, shape, dtype)
    labels = array(data, shape, dtype, special=False).clip(0) / max(shape[1], 1)
    classes = indices(data, shape[:1], shape[1], data.draw(index_dtype))
    check("Softmax", logits, slack=64)
    check("LogSoftmax", logits, slack=64)
    check("SoftmaxCrossEntropyWithLogits", logits, labels, slack=64)
    check("SparseSoftmaxCrossEntropyWithLogits", logits, classes, slack=64)
