"""Rounding, overflow, NaN and awkward arrays."""

import numpy as np
import pytest

import minitf as tf

MILLIONS = 2_000_000
TENTH = float(np.float32(0.1))


def gradient(function, x):
    x = tf.constant(x)
    with tf.GradientTape() as tape:
        tape.watch(x)
        y = function(x)
    return tape.gradient(y, x).numpy()


@pytest.mark.parametrize(
    "total",
    [
        tf.reduce_sum,
        lambda x: tf.reduce_sum(tf.reshape(x, [1000, 1, -1]), [0, 2])[0],
        lambda x: tf.cumsum(x)[-1],
        lambda x: tf.math.unsorted_segment_sum(x, np.zeros(MILLIONS, int), 1)[0],
        lambda x: tf.math.unsorted_segment_sum(x, np.zeros(MILLIONS, int), 2 * MILLIONS)[0],
        lambda x: tf.scatter_nd(np.zeros((MILLIONS, 1), int), x, [1])[0],
        lambda x: gradient(lambda w: tf.gather(w, np.zeros(MILLIONS, int)) * x, [1.0])[0],
        lambda x: gradient(lambda w: tf.tile(w, [MILLIONS]) * x, [1.0])[0],
        lambda x: gradient(lambda w: w * x, 1.0),
    ],
)
def test_a_float32_sum_of_millions_is_accurate(total):
    # One float32 total would be off by about a hundredth.
    assert float(total(tf.fill([MILLIONS], 0.1))) == pytest.approx(MILLIONS * TENTH, 1e-6)


@pytest.mark.parametrize("value", [np.int32(2**31 - 1), np.uint8(255), np.float32(3e38)])
@pytest.mark.parametrize("axes", [None, [0, 2]])
def test_a_mean_does_not_overflow_on_the_way(value, axes):
    assert (tf.reduce_mean(np.full((3, 2, 3), value), axes).numpy() == value).all()


@pytest.mark.parametrize("dtype", ["int8", "int32", "int64"])
def test_the_lowest_integer_over_minus_one_wraps(dtype):
    lowest = tf.constant(np.iinfo(dtype).min, dtype)
    assert (int(lowest // -1), int(lowest % -1)) == (int(lowest), 0)


@pytest.mark.parametrize(
    ("function", "truth"),
    [
        (tf.nn.softplus, lambda x: np.logaddexp(x, 0)),
        (tf.nn.elu, lambda x: np.where(x < 0, np.expm1(x), x)),
        (tf.math.log_sigmoid, lambda x: -np.logaddexp(-x, 0)),
        (tf.sigmoid, lambda x: 1 / (1 + np.exp(-x))),
        (tf.tanh, np.tanh),
        (
            lambda x: tf.nn.sigmoid_cross_entropy_with_logits(tf.ones_like(x), x),
            lambda x: np.logaddexp(-x, 0),
        ),
    ],
)
def test_a_curve_keeps_its_digits_near_zero_and_far_out(function, truth):
    sizes = np.geomspace(1e-20, 80, 2000, dtype=np.float32)
    x = np.concatenate([-sizes, sizes])
    np.testing.assert_allclose(function(tf.constant(x)), truth(x.astype(float)), 1e-6)


@pytest.mark.parametrize(
    "function",
    [
        *[tf.nn.relu6, tf.nn.leaky_relu, tf.nn.elu, tf.nn.selu, tf.nn.softplus, tf.nn.gelu],
        *[tf.nn.softmax, tf.reduce_logsumexp, tf.reduce_prod, tf.sort],
        lambda x: tf.clip_by_value(x, 0, 1),
        lambda x: tf.clip_by_norm(x, 9),
        lambda x: tf.clip_by_global_norm([x], 9)[0],
        lambda x: tf.math.segment_max(x, [0, 0, 0]),
    ],
)
def test_nan_is_not_swallowed(function):
    assert np.isnan(function(tf.constant([1, np.nan, 2]))).any()


@pytest.mark.parametrize(
    "disguise",
    [
        lambda x: np.repeat(x, 2, axis=1)[:, ::2],
        lambda x: x[::-1].copy()[::-1],
        np.asfortranarray,
        lambda x: np.broadcast_to(x, x.shape),
        lambda x: x.astype(x.dtype.newbyteorder()),
        lambda x: np.frombuffer(b"." + x.tobytes(), x.dtype, offset=1).reshape(x.shape),
    ],
    ids=["strided", "backwards", "by columns", "read-only", "byte-swapped", "unaligned"],
)
def test_any_layout_of_an_array_gives_its_values(disguise):
    x, ids = np.arange(6.0).reshape(2, 3), np.array([[1, 0], [1, 1]])
    np.testing.assert_array_equal(tf.gather(disguise(x), disguise(ids)), x[ids], strict=True)
    with tf.Graph().as_default(), tf.Session() as session:
        fed = tf.placeholder(tf.float64)
        np.testing.assert_array_equal(session.run(fed + 1, {fed: disguise(x)}), x + 1)


def test_a_slice_bound_beyond_int32_is_clamped_and_does_not_wrap():
    assert tf.range(3)[: tf.constant(2**32 + 1)].numpy().tolist() == [0, 1, 2]


def test_bytes_survive_the_trip_through_floats():
    every = np.arange(256, dtype=np.uint8)
    as_floats = tf.image.convert_image_dtype(every, tf.float32)
    np.testing.assert_array_equal(tf.image.convert_image_dtype(as_floats, tf.uint8), every)
    assert tf.image.convert_image_dtype([-0.5, 1.5], tf.uint8).numpy().tolist() == [0, 255]


def test_the_slope_of_a_sum_of_singular_values_is_finite_where_they_are_equal():
    slope = gradient(lambda a: tf.linalg.svd(a, compute_uv=False), np.eye(3))
    np.testing.assert_allclose(slope, np.eye(3), atol=1e-12)


@pytest.mark.parametrize(
    "function",
    [
        *[tf.cumsum, tf.math.cumprod, tf.reduce_prod, tf.reduce_logsumexp, tf.sort, tf.norm],
        *[tf.linalg.diag, tf.linalg.diag_part, tf.nn.softmax, tf.nn.gelu, tf.random.shuffle],
        lambda x: tf.pad(x, [[0, 0], [0, 0]], "REFLECT"),
        lambda x: tf.pad(x, [[1, 1], [0, 2]]),
        lambda x: tf.tile(x, [2, 2]),
        lambda x: tf.repeat(x, 2, 0),
        lambda x: tf.repeat(x, [1] * len(x), 0),
        lambda x: tf.roll(x, 1, 0),
        lambda x: tf.nn.dropout(x, 0.5),
        lambda x: tf.nn.moments(x, [0])[1],
        lambda x: tf.einsum("ij,kj->ik", x, x),
        lambda x: tf.boolean_mask(x, x > 0),
        lambda x: tf.gather_nd(x, tf.zeros([0, 2], tf.int32)),
        lambda x: tf.math.segment_max(x, tf.range(len(x))),
        lambda x: tf.nn.softmax_cross_entropy_with_logits(x[None], x[None]),
    ],
)
@pytest.mark.parametrize("shape", [(0, 3), (2, 0)])
def test_an_empty_tensor_has_an_empty_gradient(function, shape):
    assert gradient(function, np.zeros(shape)).shape == shape
