import numpy as np

import minitf as tf
from op_examples import Example, floats, ints, raw

x, matrix = floats(2, 3, 4), floats(3, 4)
border, positions = ints([[2, 0], [1, 3]]), ints([[2, 1], [0, 3], [2, 1]])


def written(x, positions, updates, add):
    x = x.copy()
    for position, update in zip(map(tuple, positions), updates):
        x[position] = update + add * x[position]
    return x


EXAMPLES = [
    Example(lambda: tf.constant([1, 2], shape=[2, 1]), truth=lambda: ints([[1], [2]])),
    Example(lambda x: tf.placeholder_with_default(x, None), x, truth=np.copy),
    Example(lambda x: tf.ensure_shape(x, [None, 3, 4]), x, truth=np.copy),
    Example(lambda x: [tf.shape(x), tf.size(x), tf.rank(x)], x, truth=lambda x: [(2, 3, 4), 24, 3]),
    Example(tf.fill, ints([2, 3]), 0.5, truth=np.full),
    Example(tf.range, ints(7), ints(0), ints(-3), truth=np.arange),
    Example(tf.linspace, floats(2), 3.0, ints(4), truth=np.linspace),
    Example(tf.meshgrid, floats(2), floats(3), floats(1), truth=np.meshgrid),
    Example(tf.reshape, x, ints([4, -1]), truth=np.reshape),
    Example(tf.expand_dims, x, ints(-2), truth=lambda x, _: x[:, :, None]),
    Example(tf.squeeze, floats(1, 3, 1), truth=np.squeeze),
    Example(tf.broadcast_to, floats(3, 1), ints([2, 3, 2]), truth=np.broadcast_to),
    Example(tf.transpose, x, ints([1, 2, 0]), truth=np.transpose),
    Example(tf.linalg.matrix_transpose, x, truth=lambda x: x.swapaxes(1, 2)),
    Example(tf.reverse, x, ints([0, -1]), truth=lambda x, _: x[::-1, :, ::-1]),
    Example(lambda x: tf.roll(x, [1, -5], [0, 2]), x, truth=lambda x: np.roll(x, [1, -5], [0, 2])),
    Example(tf.tile, matrix, ints([2, 3]), truth=np.tile),
    Example(tf.tile, matrix, ints([0, 1]), truth=np.tile),
    Example(lambda x: tf.repeat(x, 2, axis=1), x, truth=lambda x: x.repeat(2, 1)),
    Example(tf.repeat, floats(2, 2), ints([0, 2, 1, 0]), truth=np.repeat),
    Example(lambda x, y: tf.stack([x, y], -2), x, 2 * x, truth=lambda *xs: np.stack(xs, -2)),
    Example(lambda x: tf.unstack(x, 3, 1), x, truth=lambda x: list(x.swapaxes(0, 1))),
    Example(
        lambda x, y, axis: tf.concat([x, y], axis),
        *[matrix, floats(3, 1), ints(-1)],
        truth=lambda x, y, _: np.hstack([x, y]),
    ),
    Example(lambda x: tf.split(x, 2, -1), x, truth=lambda x: np.split(x, 2, -1)),
    Example(lambda x: tf.split(x, [1, -1], 1), x, truth=lambda x: np.split(x, [1], 1)),
    Example(
        lambda x, i: x[i, None, ..., ::-i], x, ints(1), truth=lambda x, i: x[i, None, ..., ::-1]
    ),
    Example(raw("StridedSliceGrad"), ints([5]), ints([4]), ints([0]), ints([-2]), floats(2)),
    Example(tf.slice, x, ints([1, 0, 2]), ints([1, -1, 2]), truth=lambda x, *_: x[1:, :, 2:]),
    Example(tf.pad, matrix, border, truth=np.pad),
    Example(
        lambda x, border, c: tf.pad(x, border, constant_values=c),
        *[matrix, border, 0.3],
        truth=lambda x, border, c: np.pad(x, border, constant_values=c),
    ),
    *[
        Example(
            lambda x, border, mode=mode: tf.pad(x, border, mode),
            *[matrix, border],
            truth=lambda x, border, mode=mode: np.pad(x, border, mode),
        )
        for mode in ("reflect", "symmetric")
    ],
    Example(tf.gather, matrix, ints([[2, 0], [2, 2]]), truth=lambda x, i: x[i]),
    Example(
        lambda x, i: tf.gather(x, i, batch_dims=1),
        *[matrix, positions],
        truth=lambda x, i: np.take_along_axis(x, i, 1),
    ),
    Example(lambda x, i: tf.nn.embedding_lookup(x, i, max_norm=1.0), matrix, ints([[2, 0, 2, 1]])),
    Example(tf.gather_nd, matrix, positions, truth=lambda x, i: x[tuple(i.T)]),
    Example(
        lambda x, i: tf.gather_nd(x, i, 1), x, positions[:2], truth=lambda x, i: x[(range(2), *i.T)]
    ),
    Example(
        tf.scatter_nd,
        *[positions, floats(3), ints([3, 4])],
        truth=lambda i, updates, shape: written(np.zeros(shape), i, updates, add=True),
    ),
    Example(
        tf.tensor_scatter_nd_update,
        matrix,
        positions,
        floats(3),
        truth=lambda *a: written(*a, add=False),
    ),
    Example(
        tf.tensor_scatter_nd_add,
        matrix,
        positions,
        floats(3),
        truth=lambda *a: written(*a, add=True),
    ),
    Example(tf.one_hot, positions, ints(4), truth=lambda i, depth: np.eye(depth)[i]),
    Example(tf.sequence_mask, ints([2, 0]), truth=lambda _: np.array([[1, 1], [0, 0]])),
    Example(tf.boolean_mask, x, x[..., 0] > 0, truth=lambda x, mask: x[mask], needs_rank=True),
    Example(
        tf.math.top_k,
        x,
        ints(2),
        truth=lambda x, k: [-np.sort(-x)[..., :2], np.argsort(-x)[..., :2]],
    ),
    Example(lambda x: tf.sort(x, 1), x, truth=lambda x: np.sort(x, 1)),
    Example(tf.argsort, ints([3, 1, 3, 1, 2]), truth=lambda x: np.argsort(x, kind="stable")),
    Example(
        tf.searchsorted, ints([1, 3, 3, 7]), ints([9, 3, 0]), truth=np.searchsorted, needs_rank=True
    ),
    Example(
        lambda *rows: tf.searchsorted(*rows, "right"),
        ints([[1, 3], [2, 2]]),
        ints([[3, 0, 1], [2, 1, 5]]),
        truth=lambda *_: ints([[2, 0, 1], [2, 0, 2]]),
        needs_rank=True,
    ),
    Example(
        lambda x, n: tf.reverse_sequence(x, n, 0, 1),
        ints([[1, 4], [2, 5], [3, 6]]),
        ints([2, 3]),
        truth=lambda *_: ints([[2, 6], [1, 5], [3, 4]]),
        needs_rank=True,
    ),
    Example(tf.math.in_top_k, ints([0, 1, 3]), matrix, ints(2)),
    Example(
        tf.unique_with_counts,
        ints([7, 2, 7, 5]),
        truth=lambda _: [[7, 2, 5], [0, 1, 0, 2], [2, 1, 1]],
    ),
]
