"""An index, label, axis or size out of range is an error, never a read outside a buffer."""

import numpy as np
import pytest

import minitf as tf

x = np.arange(6, dtype=np.float32).reshape(2, 3)
image = np.zeros((1, 2, 2, 1), np.float32)


def loss(logits, label):
    return tf.nn.sparse_softmax_cross_entropy_with_logits([0, label], logits)


# Each takes a tensor and a number `n`: then the tensor, a good `n`, and bad ones.
CALLS = {
    "index": (lambda x, n: x[n], x, -2, [2, -3, 2**32]),
    "step": (lambda x, n: x[::n], x, 1, [0]),
    "gather": (lambda x, n: tf.gather(x, [0, n], axis=1), x, 2, [3, -1, 2**32]),
    "gather from nothing": (lambda x, n: tf.gather(x[:, :0], n), x, 1, [2]),
    "gather axis": (lambda x, n: tf.gather(x, 0, axis=n), x, -2, [2, -3]),
    "gather_nd": (lambda x, n: tf.gather_nd(x, [[0, n]]), x, 2, [3, -1, 2**32]),
    "scatter_nd": (lambda x, n: tf.scatter_nd([[0], [n]], x, [4, 3]), x, 3, [4, -1]),
    "scatter update": (lambda x, n: tf.tensor_scatter_nd_update(x, [[0, n]], [1]), x, 2, [3, -1]),
    "segment id": (lambda x, n: tf.math.unsorted_segment_sum(x, [0, n], 2), x, 1, [2, 2**32]),
    "segment max": (lambda x, n: tf.math.unsorted_segment_max(x, [0, n], 2), x, 1, [2]),
    "segment count": (lambda x, n: tf.math.unsorted_segment_sum(x, [0, 1], n), x, 2, [1, -1]),
    "sorted segment id": (lambda x, n: tf.math.segment_sum(x, [n, 1]), x, 0, [-1]),
    "bincount": (lambda x, n: tf.math.bincount([n, 1]), x, 0, [-1]),
    "confusion": (lambda x, n: tf.math.confusion_matrix([n], [0], 2), x, 1, [2, -1]),
    "label": (loss, x, 2, [3, -1, 2**32]),
    "target": (lambda x, n: tf.math.in_top_k([0, n], x, 1), x, 2, [3, -1]),
    "nce label": (lambda x, n: tf.nn.nce_loss(x, x[:, 0], [[n]], x[:1], 1, 2), x, 1, [2, -1]),
    "top_k": (tf.math.top_k, x, 3, [4, -1]),
    "sum axis": (tf.reduce_sum, x, -2, [2, -3, 2**32]),
    "axis twice": (lambda x, n: tf.reduce_max(x, [1, n]), x, 0, [1, -1]),
    "argmax axis": (tf.argmax, x, 1, [2, -3]),
    "argmax of nothing": (lambda x, n: tf.argmax(x[:n]), x, 1, [0]),
    "cumsum axis": (tf.cumsum, x, 1, [2, -3]),
    "expand_dims": (tf.expand_dims, x, 2, [3, -4]),
    "concat axis": (lambda x, n: tf.concat([x, x], n), x, 1, [2, -3]),
    "concat sizes": (lambda x, n: tf.concat([x, x[:, :n]], 0), x, 3, [2]),
    "split sizes": (lambda x, n: tf.split(x, [n, 3 - n], 1), x, 3, [5, -2]),
    "unstack": (lambda x, n: tf.unstack(x[:n], 2), x, 2, [1]),
    "transpose": (lambda x, n: tf.transpose(x, [1, n]), x, 0, [1, 2]),
    "reverse": (lambda x, n: tf.reverse(x, [n]), x, 1, [2, -3]),
    "reshape": (lambda x, n: tf.reshape(x, [n, -1]), x, 3, [4, 0, -1, -2]),
    "broadcast_to": (lambda x, n: tf.broadcast_to(x, [n, 3]), x, 2, [1, 0, 3, -1]),
    "tile": (lambda x, n: tf.tile(x, [n, 1]), x, 0, [-1]),
    "repeat": (lambda x, n: tf.repeat(x, n, 0), x, 0, [-1]),
    "repeats": (lambda x, n: tf.repeat(x, [3, n], 0), x, 0, [-1]),
    "slice start": (lambda x, n: tf.slice(x, [n, 0], [1, 1]), x, 1, [2, -1]),
    "slice size": (lambda x, n: tf.slice(x, [1, 0], [n, 1]), x, -1, [2, -2]),
    "pad": (lambda x, n: tf.pad(x, [[n, 0], [0, 0]]), x, 0, [-1]),
    "reflect": (lambda x, n: tf.pad(x, [[n, 0], [0, 0]], "REFLECT"), x, 1, [2]),
    "symmetric": (lambda x, n: tf.pad(x, [[0, n], [0, 0]], "SYMMETRIC"), x, 2, [3]),
    "fill": (lambda x, n: tf.fill([n], 1.0), x, 0, [-1]),
    "depth": (lambda x, n: tf.one_hot([0], n), x, 0, [-1]),
    "range": (lambda x, n: tf.range(0, 3, n), x, 1, [0, -1]),
    "mask": (lambda x, n: tf.boolean_mask(x, tf.ones([n], tf.bool)), x, 2, [1, 3]),
    "old where": (lambda x, n: tf.compat.v1.where(tf.ones([n], tf.bool), x, x), x, 2, [1, 3]),
    "matmul": (lambda x, n: tf.matmul(x, x[:n], transpose_a=True), x, 2, [1]),
    "einsum": (lambda x, n: tf.einsum("ij,ij", x, tf.reshape(x, [n, -1])), x, 2, [3]),
    "resize": (lambda x, n: tf.image.resize(x, [n, 2]), image, 1, [0, -1]),
    "crop": (lambda x, n: tf.image.crop_to_bounding_box(x, n, 0, 1, 1), image, 1, [2, -1]),
    "random crop": (lambda x, n: tf.image.random_crop(x, [n, 1]), x, 2, [3]),
    "integer division": (lambda x, n: tf.ones([999], n.dtype) // n, x, -1, [0]),
    "integer remainder": (lambda x, n: 7 % n, x, -1, [0]),
    "integer power": (lambda x, n: 2**n, x, 0, [-1]),
    "singular": (lambda x, n: tf.linalg.inv(tf.eye(2) * tf.cast(n, tf.float32)), x, 1, [0]),
    "indefinite": (lambda x, n: tf.linalg.cholesky([[tf.cast(n, tf.float32)]]), x, 1, [-1]),
}
CASES = [
    pytest.param(function, tensor, good, bad, id=f"{name} {bad}")
    for name, (function, tensor, good, bads) in CALLS.items()
    for bad in bads
]


def dtype_for(number):
    return tf.int64 if number >= 2**31 else tf.int32


@pytest.mark.parametrize(("function", "tensor", "good", "bad"), CASES)
def test_a_number_out_of_range_is_refused_eagerly(function, tensor, good, bad):
    function(tf.constant(tensor), tf.constant(good, dtype_for(bad)))
    with pytest.raises((tf.errors.InvalidArgumentError, ValueError)):
        function(tf.constant(tensor), tf.constant(bad, dtype_for(bad)))


@pytest.mark.parametrize(("function", "tensor", "good", "bad"), CASES)
def test_a_fed_number_out_of_range_is_refused_and_the_session_goes_on(function, tensor, good, bad):
    with tf.Graph().as_default(), tf.Session() as session:
        fed, n = (
            tf.placeholder(tf.float32, [None] * tensor.ndim),
            tf.placeholder(dtype_for(bad), []),
        )
        result = function(fed, n)
        session.run(result, {fed: tensor, n: good})
        with pytest.raises(tf.errors.InvalidArgumentError, match="test_bad_input.py"):
            session.run(result, {fed: tensor, n: bad})
        session.run(result, {fed: tensor, n: good})


@pytest.mark.parametrize(
    "make",
    [
        lambda: tf.zeros([2**30, 2**30, 2**30]),
        lambda: tf.tile(x, [2**30, 2**30]),
        lambda: tf.pad(x, [[2**31 - 1, 2**31 - 1], [2**30, 0]]),
        lambda: tf.one_hot(tf.zeros([2**20], tf.int32), 2**30),
        lambda: tf.range(2**60),
        lambda: tf.ones([2**21, 1]) + tf.ones([2**21]),
    ],
)
def test_a_result_beyond_all_memory_is_refused(make):
    with pytest.raises(tf.errors.ResourceExhaustedError):
        make()


@pytest.mark.parametrize(
    ("call", "words"),
    [
        (lambda: tf.pad(x, [[1, 1]] * 2, "WRAP"), "WRAP"),
        (lambda: tf.einsum("ij,jk->il", x, x.T), "cannot make 'il'"),
        (lambda: tf.einsum("ijk", x), "rank 2"),
        (lambda: tf.einsum("ii", x), "sizes 2 and 3"),
        (lambda: tf.tensordot(x, x, [[0, 0], [0, 1]]), "cannot pair"),
        (lambda: tf.norm(x, "fro"), "no norm of order"),
        (lambda: tf.sort(x, direction="UP"), "ASCENDING"),
        (lambda: tf.nn.dropout(x, 1.0), "below 1"),
        (lambda: tf.nn.sigmoid_cross_entropy_with_logits(x[0], x[0, :, None]), "label of its own"),
        (lambda: tf.image.resize(image, [2, 2], "bicubic"), "bicubic"),
        (lambda: tf.image.resize(image, [1, 1], antialias=True), "antialias"),
        (lambda: tf.image.resize(x, [2, 2]), "channel axis"),
    ],
)
def test_an_argument_without_a_meaning_is_named(call, words):
    with pytest.raises(ValueError, match=words):
        call()


def test_a_raw_op_refuses_an_attribute_that_it_does_not_have():
    with pytest.raises(TypeError, match="no input or attribute 'axis'"):
        tf.raw_ops.StopGradient(x=x, axis=0)
