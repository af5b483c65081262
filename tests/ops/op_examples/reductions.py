import numpy as np

import minitf as tf
from op_examples import Example, floats, ints, positive

x, rows = floats(2, 3, 4), floats(5, 3)
with_zeros = np.array([[2, 0, 1.5, -1, 0.5], [0, 0.7, 0, 2, 1], [1, 2, -0.5, 0.3, 1]])
ids = ints([0, 0, 2, 3, 3])


def along(reduce):
    return lambda x, axes: reduce(x, axis=tuple(axes.ravel()))


def by_segment(reduce):
    def truth(x, ids, count=4):
        return np.array([reduce(x[ids == i], 0) if i in ids else 0 * x[0] for i in range(count)])

    return truth


def log_softmax(x, axis=-1):
    return x - np.log(np.exp(x).sum(axis, keepdims=True))


def binary_loss(labels, logits, weight=1):
    p = 1 / (1 + np.exp(-logits))
    return -weight * labels * np.log(p) - (1 - labels) * np.log(1 - p)


REDUCTIONS = {
    tf.reduce_sum: np.sum,
    tf.reduce_mean: np.mean,
    tf.reduce_prod: np.prod,
    tf.reduce_max: np.max,
    tf.reduce_min: np.min,
    tf.reduce_logsumexp: lambda x, axis=None: np.log(np.exp(x).sum(axis)),
    tf.math.reduce_variance: np.var,
    tf.math.reduce_std: np.std,
    tf.math.count_nonzero: np.count_nonzero,
}
SEGMENTS = {
    tf.math.segment_sum: np.sum,
    tf.math.segment_mean: np.mean,
    tf.math.segment_max: np.max,
    tf.math.segment_min: np.min,
}
UNSORTED_SEGMENTS = {
    tf.math.unsorted_segment_sum: np.sum,
    tf.math.unsorted_segment_mean: np.mean,
    tf.math.unsorted_segment_max: np.max,
    tf.math.unsorted_segment_min: np.min,
}

EXAMPLES = [
    *[Example(f, x, ints([-1, 0]), truth=along(truth)) for f, truth in REDUCTIONS.items()],
    *[Example(f, rows, truth=truth) for f, truth in REDUCTIONS.items()],
    *[Example(f, rows, ids, truth=by_segment(truth)) for f, truth in SEGMENTS.items()],
    *[
        Example(f, rows, ints([1, -1, 0, 1, 0]), ints(2), truth=by_segment(truth))
        for f, truth in UNSORTED_SEGMENTS.items()
    ],
    Example(lambda x: tf.reduce_prod(x, 1, keepdims=True), with_zeros),
    Example(tf.reduce_prod, floats(0, 2), ints(0), truth=along(np.prod)),
    Example(tf.reduce_prod, floats(), truth=np.prod),
    Example(tf.reduce_all, x > -0.5, ints(1), truth=along(np.all)),
    Example(tf.reduce_any, x > 0.5, ints(1), truth=along(np.any)),
    Example(tf.argmax, x, ints(1), truth=np.argmax),
    Example(tf.argmin, x, ints(-1), truth=np.argmin),
    Example(tf.cumsum, x, ints(1), truth=np.cumsum),
    Example(lambda x: tf.cumsum(x, -1, exclusive=True, reverse=True), x),
    Example(tf.math.cumprod, with_zeros, ints(-1), truth=np.cumprod),
    Example(lambda x: tf.math.cumprod(x, 1, exclusive=True, reverse=True), with_zeros),
    Example(tf.math.bincount, ids, floats(5), truth=np.bincount),
    Example(
        tf.math.confusion_matrix,
        ints([1, 1, 0]),
        ints([0, 0, 0]),
        truth=lambda *_: ints([[1, 0], [2, 0]]),
    ),
    Example(tf.nn.moments, x, ints([0, 1]), truth=lambda x, _: [x.mean((0, 1)), x.var((0, 1))]),
    Example(lambda x: tf.nn.lrn(x, 1), floats(1, 2, 1, 4)),
    Example(
        tf.nn.batch_normalization,
        *[rows, floats(3), positive(3), floats(3, seed=1), floats(3, seed=2), 0.1],
        truth=lambda x, mean, var, offset, scale, e: (x - mean) / (var + e) ** 0.5 * scale + offset,
    ),
    *[
        Example(
            lambda x, how=how: tf.norm(x, *how),
            x,
            truth=lambda x, how=how: np.linalg.norm(x, *how),
            needs_rank=how == (2, (2, 0)),
        )
        for order in (1, 2, np.inf)
        for how in [(order, 1), (order, (2, 0))]
    ],
    Example(lambda x: tf.norm(x, 3), floats(4), truth=lambda x: np.linalg.norm(x, 3)),
    Example(tf.math.l2_normalize, floats(4), truth=lambda x: x / np.linalg.norm(x)),
    Example(tf.clip_by_norm, rows, 1.0, ints([1])),
    Example(lambda x, y: tf.clip_by_global_norm([x, y], 0.5), rows, floats(2)),
    Example(tf.nn.zero_fraction, ids, truth=lambda _: 0.4),
    Example(tf.nn.l2_loss, x, truth=lambda x: (x**2).sum() / 2),
    Example(tf.nn.softmax, x, truth=lambda x: np.exp(log_softmax(x))),
    Example(lambda x: tf.nn.log_softmax(x, 0), x, truth=lambda x: log_softmax(x, 0)),
    Example(
        tf.nn.softmax_cross_entropy_with_logits,
        *[positive(2, 3, 4), x],
        truth=lambda labels, x: -(labels * log_softmax(x)).sum(-1),
    ),
    Example(
        tf.nn.sparse_softmax_cross_entropy_with_logits,
        *[ids % 3, rows],
        truth=lambda labels, x: -log_softmax(x)[range(5), labels],
    ),
    Example(tf.nn.sigmoid_cross_entropy_with_logits, abs(x), 3 * x, truth=binary_loss),
    Example(tf.nn.weighted_cross_entropy_with_logits, abs(x), 3 * x, 2.0, truth=binary_loss),
]
