"""One case per family of ops: the values, and the gradient with respect to each float input, in graph mode."""

import numpy as np
from kit import data, tolerance


def _check(tf, function, *inputs):
    """Feed `inputs` to `function`; report each output, with the gradients of a weighted sum of its elements."""
    with tf.Graph().as_default(), tf.compat.v1.Session() as session:
        xs = [tf.compat.v1.placeholder(tf.as_dtype(value.dtype), value.shape) for value in inputs]
        feeds = dict(zip(xs, inputs))
        floats = [x for x in xs if x.dtype.is_floating]
        report = []
        for y in tf.nest.flatten(function(*xs)):
            value = session.run(y, feeds)
            report.append({"value": value})
            if floats and y.dtype.is_floating:
                weights = tf.constant(
                    data(*value.shape, seed=99, dtype=value.dtype, low=0.5, high=1.5)
                )
                grads = tf.gradients(y, floats, grad_ys=weights, unconnected_gradients="zero")
                report[-1]["gradients"] = session.run(
                    [tf.convert_to_tensor(grad) for grad in grads], feeds
                )
        return report


def _each(tf, functions, *inputs):
    return [_check(tf, function, *inputs) for function in functions]


def _positive(*shape, seed=0):
    return data(*shape, seed=seed, low=0.5, high=2.0)


def _doubles(*shape, seed=0):
    return data(*shape, seed=seed, dtype=np.float64)


def _positive_definite(*batch, size):
    a = _doubles(*batch, size, size)
    return a @ np.swapaxes(a, -1, -2) + np.eye(size)


_AROUND_ZERO = np.float32([-7, -1.5, -0.25, 0, 0.25, 1.5, 6, 7])
_EXTREMES = np.float32([-200, -20, -1, 0, 1, 20, 200])
_TIES = np.float32([[1, 3, 3], [2, 2, 2], [3, 0, -1]])


# Elementwise mathematics


def arithmetic_broadcasts(tf):
    return _each(
        tf, [tf.add, tf.subtract, tf.multiply, tf.divide], data(2, 1, 3), _positive(2, 1, seed=1)
    )


def arithmetic_on_scalars_and_empty_tensors(tf):
    return [
        _check(tf, lambda x, y: x * y - x / y, data(*a), _positive(*b))
        for a, b in [((), ()), ((0, 3), (3,))]
    ]


def python_and_numpy_operands_take_the_dtype_of_the_tensor(tf):
    return _check(
        tf, lambda x: [2 - x, 0.1 * x, 1 / x, 2**x, x**2, -x, abs(x), np.ones(3) + x], _doubles(3)
    )


def integer_floor_division_and_mod_round_down(tf):
    x, y = np.int32([7, -7, 7, -7, 0, -6]), np.int32([2, 2, -2, -2, -3, 3])
    return _check(
        tf, lambda x, y: [x // y, x % y, tf.math.floordiv(x, 3), tf.math.floormod(x, 3)], x, y
    )


def float_floor_division_and_mod_round_down(tf):
    return _check(
        tf, lambda x, y: [x // y, x % y], np.float32([5.5, -5.5, 4]), np.float32([[2], [-2]])
    )


def true_division_of_integers_gives_floats(tf):
    return [
        _check(tf, lambda x: x / x[::-1], np.array([7, 2, 3], dtype))
        for dtype in [np.int32, np.int64, np.uint8]
    ]


def integer_arithmetic_keeps_its_dtype_and_wraps(tf):
    small = _check(tf, lambda x: [x + x, x * x, x - x[::-1]], np.uint8([200, 3]))
    return small, _check(
        tf, lambda x: [x + 1, x**2, tf.abs(x), tf.sign(x)], np.int64([-3, 0, 2**31 + 1])
    )


def division_by_zero_and_divide_no_nan(tf):
    return _each(
        tf, [tf.divide, tf.math.divide_no_nan], np.float32([1, -1, 0, 3]), np.float32([0, 0, 0, 2])
    )


def exponentials_and_logarithms(tf):
    return _each(
        tf, [tf.exp, tf.math.expm1, tf.math.log, tf.math.log1p], np.float32([1e-6, 0.5, 3, 20])
    )


def squares_roots_and_reciprocals(tf):
    return _each(
        tf, [tf.square, tf.sqrt, tf.math.rsqrt, tf.math.reciprocal, tf.negative], _positive(2, 2)
    )


def roots_and_logarithms_outside_their_domain(tf):
    return _each(tf, [tf.sqrt, tf.math.log], np.float32([-1, 0, 4]))


def trigonometric_functions(tf):
    unary = _each(tf, [tf.sin, tf.cos, tf.tan, tf.asin, tf.acos, tf.atan], _doubles(4))
    return unary, _check(tf, tf.atan2, np.float64([1, -2]), np.float64([[3], [-1]]))


def hyperbolic_functions_and_erf(tf):
    return _each(tf, [tf.sinh, tf.cosh, tf.tanh, tf.math.erf], 2 * _doubles(5))


def abs_and_sign_at_zero(tf):
    return _each(tf, [tf.abs, tf.sign], _AROUND_ZERO)


def rounding_sends_halves_to_even(tf):
    return _each(
        tf, [tf.round, tf.floor, tf.math.ceil], np.float32([-2.5, -1.5, -0.4, 0.5, 1.5, 2.5, 2.6])
    )


def maximum_and_minimum_give_ties_to_the_first_argument(tf):
    return _each(tf, [tf.maximum, tf.minimum], _TIES, np.float32([2, 3, 0]))


def squared_difference_and_add_n(tf):
    summed = _check(tf, lambda x, y: [tf.add_n([x, y, x]), tf.add_n([y])], data(2), data(2, seed=1))
    return summed, _check(tf, tf.math.squared_difference, data(2, 3), data(3, seed=1))


def comparisons_broadcast_and_nan_equals_nothing(tf):
    def compare(x, y):
        return [x < y, x <= y, x > y, x >= y, tf.equal(x, y), tf.not_equal(x, y)]

    return _check(tf, compare, np.float32([1, 2, np.nan]), np.float32([[2], [np.nan]]))


def logical_ops_and_finiteness(tf):
    def combine(p, q):
        return [
            p & q,
            p | q,
            p ^ q,
            ~p,
            tf.logical_and(p, True),
            tf.logical_or(p, q),
            tf.logical_not(q),
        ]

    tests = _each(
        tf, [tf.math.is_nan, tf.math.is_inf, tf.math.is_finite], np.float32([0, np.nan, -np.inf])
    )
    return tests, _check(tf, combine, np.array([True, False]), np.array([[True], [False]]))


def cast_truncates_toward_zero(tf):
    floats = _check(
        tf,
        lambda x: [tf.cast(x, t) for t in [tf.int32, tf.int64, tf.bool, tf.float64]],
        _AROUND_ZERO,
    )
    ints = _check(
        tf, lambda n: [tf.cast(n, tf.uint8), tf.cast(n > 0, tf.float32)], np.int32([-1, 0, 300])
    )
    return floats, ints


def clip_by_value_passes_the_gradient_at_its_bounds(tf):
    fixed = _check(tf, lambda x: tf.clip_by_value(x, -1.5, 6), _AROUND_ZERO)
    return fixed, _check(tf, tf.clip_by_value, data(2, 3), np.float32([0, 0, 0.3]), np.float32(0.4))


def clip_by_norm_only_shrinks(tf):
    x = np.float32([[3, 4], [0.3, 0.4], [0, 0]])
    return _check(
        tf,
        lambda x: [tf.clip_by_norm(x, 2), tf.clip_by_norm(x, 9), tf.clip_by_norm(x, 1, axes=[1])],
        x,
    )


def clip_by_global_norm_scales_all_tensors_alike(tf):
    return _check(
        tf,
        lambda x, y: [tf.clip_by_global_norm([x, y], 0.2), tf.linalg.global_norm([x])],
        data(3),
        data(),
    )


# Reductions


def reduce_sum_over_any_axes(tf):
    axes = [None, 1, -1, [0, -1], []]
    return _check(
        tf,
        lambda x: [tf.reduce_sum(x, a) for a in axes] + [tf.reduce_sum(x, 0, True)],
        data(2, 3, 2),
    )


def reduce_mean_of_floats_and_integers(tf):
    floats = _check(
        tf, lambda x: [tf.reduce_mean(x), tf.reduce_mean(x, [0, 2], keepdims=True)], data(2, 3, 2)
    )
    return floats, _check(
        tf, lambda n: [tf.reduce_mean(n, 1), tf.reduce_sum(n)], np.int32([[1, 2], [-1, -2]])
    )


def reduce_max_and_min_share_the_gradient_among_ties(tf):
    return _check(
        tf,
        lambda x: [tf.reduce_max(x), tf.reduce_max(x, -1), tf.reduce_min(x, 1, keepdims=True)],
        _TIES,
    )


def reduce_prod_with_zeros(tf):
    x = np.float32([[2, 3, 4], [2, 0, 5], [0, 7, 0]])
    return _check(
        tf, lambda x: [tf.reduce_prod(x, -1), tf.reduce_prod(x, 0), tf.reduce_prod(x[:2])], x
    )


def reductions_of_nothing_and_of_a_scalar(tf):
    reductions = [tf.reduce_sum, tf.reduce_mean, tf.reduce_prod, tf.reduce_max, tf.reduce_min]
    return _check(tf, lambda x: [reduce(x, 0) for reduce in reductions], data(0, 2)), _each(
        tf, reductions, data()
    )


def reduce_any_all_and_count_nonzero(tf):
    def reduce(x):
        return [
            tf.reduce_any(x > 2, 1),
            tf.reduce_all(x > 0, 0),
            tf.reduce_all(x[:0] > 9),
            tf.math.count_nonzero(x, 1),
        ]

    return _check(tf, reduce, _TIES)


def reduce_logsumexp_does_not_overflow(tf):
    x = np.float64([[1000, 1001, 999], [-1000, -np.inf, -1002]])
    return _check(
        tf, lambda x: [tf.reduce_logsumexp(x, 1), tf.reduce_logsumexp(x, keepdims=True)], x
    )


def variance_and_standard_deviation(tf):
    return _check(tf, lambda x: [tf.math.reduce_variance(x, 0), tf.math.reduce_std(x)], data(3, 2))


def argmax_and_argmin_take_the_first_tie(tf):
    return _check(
        tf, lambda x: [tf.argmax(x), tf.argmax(x, -1), tf.argmin(x, 1, output_type=tf.int32)], _TIES
    )


def cumsum_exclusive_and_reversed(tf):
    options = [
        {},
        {"axis": -1, "exclusive": True},
        {"axis": 1, "reverse": True},
        {"exclusive": True, "reverse": True},
    ]
    return _check(tf, lambda x: [tf.cumsum(x, **how) for how in options], data(2, 3))


def cumprod_exclusive_and_reversed(tf):
    return _check(
        tf, lambda x: [tf.math.cumprod(x, 1), tf.math.cumprod(x, 0, True, True)], _positive(3, 2)
    )


def sorted_segments_may_skip_an_id(tf):
    return _each(
        tf, [tf.math.segment_sum, tf.math.segment_mean], data(4, 2), np.int32([0, 0, 2, 3])
    )


def unsorted_segments_drop_negative_ids(tf):
    def reduce(x, ids):
        return [
            tf.math.unsorted_segment_sum(x, ids, 4),
            tf.math.unsorted_segment_mean(x, tf.abs(ids), 4),
        ]

    return _check(tf, reduce, data(4, 2), np.int32([2, -1, 0, 2]))


def top_k_prefers_lower_indices(tf):
    return _check(
        tf, lambda x: [tf.math.top_k(x, 2), tf.math.top_k(x[0]), tf.math.top_k(x, k=3)], _TIES
    )


def sort_and_argsort(tf):
    def order(x):
        return [
            tf.sort(x),
            tf.sort(x, axis=0, direction="DESCENDING"),
            tf.argsort(x),
            tf.argsort(x, axis=0),
        ]

    return _check(tf, order, data(3, 4))


# Products


def matmul_with_each_transpose(tf):
    flags = [(False, False), (True, False), (False, True), (True, True)]
    shapes = [((3, 2) if ta else (2, 3), (4, 3) if tb else (3, 4)) for ta, tb in flags]
    return [
        _check(
            tf,
            lambda x, y, ta=ta, tb=tb: tf.matmul(x, y, transpose_a=ta, transpose_b=tb),
            data(*a),
            data(*b),
        )
        for (ta, tb), (a, b) in zip(flags, shapes)
    ]


def matmul_broadcasts_batches(tf):
    return [
        _check(tf, lambda x, y: x @ y, data(2, 1, 2, 3), data(3, 3, 1, seed=1)),
        _check(
            tf, lambda x, y: tf.matmul(x, y, transpose_b=True), data(2, 2, 3), data(4, 3, seed=1)
        ),
        _check(
            tf, lambda x, y: tf.matmul(x, y, transpose_a=True), data(2, 3, 2), data(2, 3, 1, seed=1)
        ),
    ]


def matmul_of_empty_and_integer_matrices(tf):
    empty = [
        _check(tf, tf.matmul, data(2, 0), data(0, 3)),
        _check(tf, tf.matmul, data(0, 2), data(2, 3)),
    ]
    return empty, _check(tf, tf.matmul, np.int32([[1, -2], [3, 4]]), np.int32([[5], [6]]))


def matvec_and_tensordot(tf):
    def contract(x, m):
        return [
            tf.linalg.matvec(x, m[0]),
            tf.tensordot(x, m, [[1, 2], [0, 1]]),
            tf.tensordot(m, x[0, :2], axes=1),
        ]

    return _check(tf, contract, data(2, 3, 2), data(3, 2, seed=1)), _check(
        tf, lambda v: tf.tensordot(v, v, 0), data(2)
    )


def einsum_of_two_operands(tf):
    equations = ["bij,bkj->bik", "bij,bij->b", "...ij,...kj->...ki", "abc,ade->ce", "aij,bij"]
    return _check(
        tf,
        lambda x, y: [tf.einsum(e, x, y) for e in equations],
        data(2, 2, 3),
        data(2, 2, 3, seed=1),
    )


def einsum_of_one_and_three_operands(tf):
    single = _check(
        tf, lambda m: [tf.einsum(e, m) for e in ["ij->ji", "ij->j", "ii->i", "ii"]], data(3, 3)
    )
    return single, _check(
        tf, lambda u, m, v: tf.einsum("i,ij,j->", u, m, v), data(2), data(2, 3), data(3, seed=1)
    )


# Making and rearranging arrays


def zeros_ones_fill_and_eye(tf):
    def make(x, n):
        like = [tf.zeros_like(x), tf.ones_like(n), tf.ones_like(x, dtype=tf.bool)]
        return like + [
            tf.zeros([n, 0]),
            tf.ones([n], tf.int64),
            tf.fill([n, 2], x[0]),
            tf.eye(n),
            tf.eye(2, 3),
        ]

    return _check(tf, make, data(2), np.int32(3))


def range_linspace_and_meshgrid(tf):
    def make(n):
        ranges = [
            tf.range(n),
            tf.range(n, -2, -2),
            tf.range(n, n),
            tf.range(0, 1, 0.3),
            tf.range(3, dtype=tf.float64),
        ]
        return ranges + [tf.linspace(-1.0, 2.0, n), tf.meshgrid(tf.range(2), tf.range(n))]

    return _check(tf, make, np.int32(4))


def shape_size_and_rank(tf):
    def measure(x):
        return [tf.shape(x), tf.shape(x, out_type=tf.int64), tf.size(x), tf.rank(x)]

    return [_check(tf, measure, data(*shape)) for shape in [(), (0, 3), (2, 1, 3)]]


def reshape_infers_one_dimension(tf):
    def reshape(x):
        return [
            tf.reshape(x, [3, -1]),
            tf.reshape(tf.transpose(x), [-1]),
            tf.reshape(x[:1, :1], []),
        ]

    return _check(tf, reshape, data(2, 3)), _check(tf, lambda x: tf.reshape(x, [-1, 2]), data(4, 0))


def expand_dims_and_squeeze(tf):
    def reshape(x):
        return [
            tf.expand_dims(x, 0),
            tf.expand_dims(x, -2),
            tf.squeeze(x),
            tf.squeeze(x, -1),
            tf.squeeze(x[:, :1]),
        ]

    return _check(tf, reshape, data(1, 2, 1))


def transpose_permutes_axes(tf):
    def permute(x):
        return [tf.transpose(x), tf.transpose(x, [1, 2, 0]), tf.linalg.matrix_transpose(x)]

    return _check(tf, permute, data(2, 3, 2))


def concat_with_a_negative_axis_and_an_empty_part(tf):
    def join(x, y, empty):
        return [tf.concat([x, empty, y, x], -1), tf.concat([x, x], axis=0), tf.concat([y], 0)]

    return _check(tf, join, data(2, 1), data(2, 3, seed=1), data(2, 0))


def stack_and_unstack(tf):
    def regroup(x, y):
        return [
            tf.stack([x, y, x]),
            tf.stack([x, y], axis=-1),
            tf.stack([x[0, 0], 2.0]),
            tf.unstack(x, axis=-1),
        ]

    return _check(tf, regroup, data(2, 3), data(2, 3, seed=1))


def split_evenly_or_by_sizes(tf):
    return _check(tf, lambda x: [tf.split(x, 2), tf.split(x, [1, -1, 0], axis=-1)], data(2, 4))


def tile_and_broadcast_to(tf):
    return _check(
        tf,
        lambda x: [tf.tile(x, [2, 3]), tf.tile(x, [0, 1]), tf.broadcast_to(x, [2, 2, 3])],
        data(2, 1),
    )


def repeat_elements(tf):
    return _check(tf, lambda x: [tf.repeat(x, 2), tf.repeat(x, [2, 0, 1], axis=1)], data(2, 3))


def reverse_and_roll(tf):
    return _check(
        tf,
        lambda x: [tf.reverse(x, [-1]), tf.reverse(x, [0, 1]), tf.roll(x, -4, axis=1)],
        data(2, 3),
    )


def slices_clamp_their_bounds(tf):
    def cut(x):
        return [
            tf.slice(x, [1, 0], [-1, 2]),
            x[-1],
            x[1:99, ::-2],
            x[2:1],
            x[..., tf.newaxis, 1],
            x[-99:2, 3],
        ]

    return _check(tf, cut, data(3, 4))


def pad_integers_and_images(tf):
    ints = _check(tf, lambda n: tf.pad(n, [[2, 1]], constant_values=-1), np.int32([4, 5]))
    return ints, _check(
        tf,
        lambda x: tf.pad(x, [[0, 0], [1, 1], [0, 2], [0, 0]], mode="SYMMETRIC"),
        data(1, 1, 2, 2),
    )


def gather_along_any_axis(tf):
    def pick(x, ids):
        return [
            tf.gather(x, ids, axis=-1),
            tf.gather(x, ids[0, 1]),
            tf.gather(x, ids[0, :0]),
            tf.gather(x, [1, 1]),
        ]

    return _check(tf, pick, data(2, 3), np.int64([[2, 0], [2, 2]]))


def gather_with_batch_dims(tf):
    def pick(x, ids):
        return [tf.gather(x, ids, batch_dims=1), tf.gather(x, ids[:, 0], axis=2, batch_dims=1)]

    return _check(tf, pick, data(2, 3, 2), np.int32([[1, 1], [0, 2]]))


def gather_nd_picks_elements_or_slices(tf):
    def pick(x):
        return [
            tf.gather_nd(x, indices)
            for indices in [[[0, 2, 1], [1, 0, 0], [0, 2, 1]], [[[1, 2]]], [[1]]]
        ]

    return _check(tf, pick, data(2, 3, 2))


def scatter_nd_adds_duplicates(tf):
    return _check(
        tf,
        lambda ids, rows: tf.scatter_nd(ids, rows, [4, 2]),
        np.int32([[3], [0], [3]]),
        data(3, 2),
    )


def tensor_scatter_updates_a_copy(tf):
    functions = [tf.tensor_scatter_nd_update, tf.tensor_scatter_nd_add]
    return _each(tf, functions, data(2, 3), np.int32([[1, 2], [0, 0]]), data(2, seed=1))


def one_hot_ignores_indices_out_of_range(tf):
    def encode(ids):
        custom = tf.one_hot(ids, 3, on_value=5, off_value=-1, axis=0)
        return [tf.one_hot(ids, 3), custom, tf.one_hot(ids[0], 3, dtype=tf.float64)]

    return _check(tf, encode, np.int32([2, -1, 0, 3]))


def where_selects_or_lists_coordinates(tf):
    def select(x, y):
        return [tf.where(x > 2, x, y), tf.where(y > 0, 1.0, x), tf.where(x > 2), tf.where(x > 9)]

    return _check(tf, select, _TIES, np.float32([[1], [-1], [2]]))


def boolean_mask_flattens_the_masked_axes(tf):
    def mask(x, keep):
        nothing = tf.boolean_mask(x, [False, False])
        return [tf.boolean_mask(x, keep), tf.boolean_mask(x, keep[0], axis=1), x[x > 0.1], nothing]

    return _check(tf, mask, data(2, 3, 2), np.array([[True, False, True], [False, False, True]]))


def sequence_mask_and_unique(tf):
    def build(n):
        return [tf.sequence_mask(n), tf.sequence_mask(n, 2, dtype=tf.float32), tf.unique(n)]

    return _check(tf, build, np.int32([3, 0, 3, 1]))


# Activations and losses


def relu_family_at_the_kinks(tf):
    return _each(
        tf,
        [tf.nn.relu, tf.nn.relu6, tf.nn.leaky_relu, lambda x: tf.nn.leaky_relu(x, 0.01)],
        _AROUND_ZERO,
    )


def elu_selu_and_softsign(tf):
    return _each(tf, [tf.nn.elu, tf.nn.selu, tf.nn.softsign], _AROUND_ZERO)


def gelu_and_silu(tf):
    return _each(
        tf, [tf.nn.gelu, lambda x: tf.nn.gelu(x, approximate=True), tf.nn.silu], 3 * data(6)
    )


def saturating_activations_stay_finite(tf):
    return _each(tf, [tf.sigmoid, tf.tanh, tf.nn.softplus, tf.math.log_sigmoid], _EXTREMES)


def softmax_along_any_axis(tf):
    return _check(
        tf,
        lambda x: [tf.nn.softmax(x), tf.nn.softmax(x, axis=1), tf.nn.softmax(x[0, 0])],
        data(2, 3, 2),
    )


def softmax_and_log_softmax_of_huge_and_masked_logits(tf):
    x = np.float32([[1000, 1001, 0], [-1e9, 2, 3]])
    return _each(tf, [tf.nn.softmax, tf.nn.log_softmax, lambda x: tf.nn.log_softmax(x, axis=0)], x)


def softmax_cross_entropy_also_differentiates_the_labels(tf):
    labels = np.float32([[0, 1, 0], [0.25, 0.25, 0.5]])
    logits = np.float32([[100, -100, 0], [0.5, -1, 2]])
    return _check(
        tf, lambda y, z: tf.nn.softmax_cross_entropy_with_logits(labels=y, logits=z), labels, logits
    )


def sparse_softmax_cross_entropy_of_any_rank(tf):
    def loss(labels, logits):
        return tf.nn.sparse_softmax_cross_entropy_with_logits(labels=labels, logits=logits)

    return _check(tf, loss, np.int64([[0, 2], [1, 1]]), 4 * data(2, 2, 3)), _check(
        tf, loss, np.int32(1), data(3)
    )


def sigmoid_cross_entropy_is_stable_and_smooth_at_zero(tf):
    labels = np.float32([1, 0, 0.3, 0.2, 1, 0, 1])
    return _check(
        tf,
        lambda y, z: tf.nn.sigmoid_cross_entropy_with_logits(labels=y, logits=z),
        labels,
        _EXTREMES,
    )


def l2_loss_and_l2_normalize(tf):
    x = np.float32([[3, -4], [0, 0], [1, 0.5]])
    return _check(
        tf,
        lambda x: [tf.nn.l2_loss(x), tf.math.l2_normalize(x, axis=1), tf.math.l2_normalize(x)],
        x,
    )


def in_top_k_counts_ties_as_hits(tf):
    return _check(
        tf,
        lambda y, x: [tf.math.in_top_k(y, x, 1), tf.math.in_top_k(y, x, 2)],
        np.int32([2, 2, 1]),
        _TIES,
    )


# Layers


def bias_add_sums_over_all_but_the_last_axis(tf):
    return [
        _check(tf, tf.nn.bias_add, data(*shape), data(3, seed=1))
        for shape in [(2, 3), (2, 1, 2, 3), (0, 3)]
    ]


def moments_over_batch_and_space(tf):
    return _check(
        tf,
        lambda x: [tf.nn.moments(x, [0, 1]), tf.nn.moments(x, axes=[-1], keepdims=True)],
        data(2, 2, 3),
    )


def batch_normalization_with_given_statistics(tf):
    def normalize(x, mean, variance, offset, scale):
        plain = tf.nn.batch_normalization(x, mean, variance, None, None, 1e-3)
        return [
            plain,
            tf.nn.batch_normalization(x, mean, variance, offset, scale, variance_epsilon=1e-3),
        ]

    return _check(
        tf, normalize, data(3, 2), data(2, seed=1), _positive(2), data(2, seed=2), data(2, seed=3)
    )


def batch_normalization_with_batch_statistics(tf):
    def normalize(x, offset, scale):
        return tf.nn.batch_normalization(x, *tf.nn.moments(x, [0, 1, 2]), offset, scale, 1e-5)

    return _check(tf, normalize, _doubles(2, 2, 1, 3), _doubles(3, seed=1), _doubles(3, seed=2))


def embedding_lookup_with_repeated_ids(tf):
    return _check(tf, tf.nn.embedding_lookup, data(4, 2), np.int32([[3, 0, 3], [1, 3, 0]]))


def dropout_at_rate_zero_keeps_everything(tf):
    return _check(tf, lambda x: tf.nn.dropout(x, rate=0.0), data(2, 3))


@tolerance(2e-5)
def conv2d_valid_and_same(tf):
    def convolve(x, k):
        return [
            tf.nn.conv2d(x, k, strides=1, padding="VALID"),
            tf.nn.conv2d(x, k, [1, 1, 1, 1], "SAME"),
        ]

    return _check(tf, convolve, data(2, 4, 3, 2), data(3, 2, 2, 3, seed=1))


@tolerance(2e-5)
def conv2d_with_odd_strides_pads_more_at_the_end(tf):
    options = [(2, "SAME"), ([3, 2], "SAME"), ([1, 2, 3, 1], "VALID"), (5, "SAME")]
    return _check(
        tf,
        lambda x, k: [tf.nn.conv2d(x, k, *how) for how in options],
        data(1, 6, 7, 1),
        data(3, 2, 1, 2),
    )


@tolerance(2e-5)
def conv2d_with_dilations(tf):
    """Values only: on a CPU, TensorFlow differentiates a dilated kernel through tf.nn.convolution alone."""
    x, k = data(1, 5, 6, 2), data(2, 3, 2, 1, seed=1)
    return _check(
        tf,
        lambda: [
            tf.nn.conv2d(x, k, 1, "SAME", dilations=2),
            tf.nn.conv2d(x, k, 1, "VALID", dilations=2),
        ],
    )


@tolerance(2e-5)
def convolution_with_dilations(tf):
    def convolve(x, k):
        return [
            tf.nn.convolution(x, k, padding="SAME", dilations=2),
            tf.nn.convolution(x, k, dilations=[3, 1]),
        ]

    return _check(tf, convolve, data(1, 5, 6, 2), data(2, 3, 2, 1, seed=1))


def conv2d_with_explicit_padding_and_odd_kernel_sizes(tf):
    explicit = [[0, 0], [2, 0], [0, 1], [0, 0]]
    return [
        _check(
            tf,
            lambda x, k: tf.nn.conv2d(x, k, 2, explicit),
            _doubles(1, 3, 4, 1),
            _doubles(2, 2, 1, 2),
        ),
        _check(
            tf,
            lambda x, k: tf.nn.conv2d(x, k, 2, "SAME"),
            _doubles(1, 4, 3, 2),
            _doubles(1, 1, 2, 2),
        ),
        _check(
            tf,
            lambda x, k: tf.nn.conv2d(x, k, 1, "SAME"),
            _doubles(1, 2, 2, 1),
            _doubles(4, 5, 1, 1),
        ),
    ]


@tolerance(2e-5)
def conv1d_strided(tf):
    def convolve(x, k):
        return [tf.nn.conv1d(x, k, stride=2, padding="SAME"), tf.nn.conv1d(x, k, 1, "VALID")]

    return _check(tf, convolve, data(2, 6, 2), data(3, 2, 2, seed=1))


@tolerance(2e-5)
def conv2d_transpose_to_each_possible_size(tf):
    options = [([1, 4, 6, 1], 2, "SAME"), ([1, 3, 5, 1], 2, "SAME"), ([1, 6, 7, 1], 2, "VALID")]
    inputs = data(1, 2, 3, 2), data(3, 3, 1, 2, seed=1)
    return _check(tf, lambda x, k: [tf.nn.conv2d_transpose(x, k, *how) for how in options], *inputs)


@tolerance(2e-5)
def depthwise_conv2d_with_a_channel_multiplier(tf):
    def convolve(x, k):
        return [
            tf.nn.depthwise_conv2d(x, k, [1, 1, 1, 1], "VALID"),
            tf.nn.depthwise_conv2d(x, k, [1, 2, 2, 1], "SAME"),
        ]

    return _check(tf, convolve, data(1, 4, 5, 2), data(3, 2, 2, 2, seed=1))


def max_pool_overlaps_and_never_picks_the_padding(tf):
    def pool(x):
        wide = tf.nn.max_pool(x, ksize=[1, 2, 3, 1], strides=[1, 1, 2, 1], padding="SAME")
        return [tf.nn.max_pool2d(x, 2, 2, "VALID"), tf.nn.max_pool2d(x, 3, 2, "SAME"), wide]

    return _check(tf, pool, data(1, 5, 4, 2, high=-0.1))


def max_pool_gives_a_tie_to_the_first_element(tf):
    return _check(tf, lambda x: tf.nn.max_pool2d(x, 2, 1, "SAME"), _TIES.reshape(1, 3, 3, 1))


def avg_pool_does_not_count_the_padding(tf):
    def pool(x):
        return [
            tf.nn.avg_pool2d(x, 2, 2, "VALID"),
            tf.nn.avg_pool(x, 3, 2, "SAME"),
            tf.nn.avg_pool2d(x, 2, 1, "SAME"),
        ]

    return _check(tf, pool, data(2, 3, 4, 1))


# Images


def resize_nearest_keeps_the_dtype(tf):
    def resize(x):
        return [tf.image.resize(x, size, method="nearest") for size in [(5, 6), (2, 3)]]

    return _check(tf, resize, data(1, 3, 4, 1)), _check(
        tf, resize, np.arange(12, dtype=np.uint8).reshape(3, 4, 1)
    )


def resize_bilinear_gives_float32(tf):
    def resize(x):
        return [
            tf.image.resize(x, [5, 6]),
            tf.image.resize(x, [2, 3], method=tf.image.ResizeMethod.BILINEAR),
        ]

    return _check(tf, resize, data(1, 3, 4, 2)), _check(
        tf, resize, np.arange(12, dtype=np.uint8).reshape(3, 4, 1)
    )


def resize_bilinear_in_the_older_conventions(tf):
    resize = tf.compat.v1.image.resize_bilinear
    return _check(
        tf, lambda x: [resize(x, [4, 5]), resize(x, [4, 5], align_corners=True)], data(1, 2, 3, 1)
    )


# Linear algebra


def inverse_and_determinant_of_a_batch(tf):
    return _each(tf, [tf.linalg.inv, tf.linalg.det], _doubles(2, 3, 3) + np.eye(3)[::-1] * 2)


def solve_needs_pivoting(tf):
    return _check(
        tf, tf.linalg.solve, np.float64([[0, 2, 1], [1, 0, 3], [4, 1, 0]]), _doubles(3, 2)
    )


def cholesky_has_a_symmetric_gradient(tf):
    return _check(tf, tf.linalg.cholesky, _positive_definite(2, size=3))


def triangular_solve_reads_one_triangle(tf):
    def solve(a, b):
        return [tf.linalg.triangular_solve(a, b), tf.linalg.triangular_solve(a, b, lower=False)]

    return _check(tf, solve, _doubles(3, 3) + 2 * np.eye(3), _doubles(3, 2, seed=1))


def norms_of_vectors_and_matrices(tf):
    def norms(x):
        return [
            tf.norm(x),
            tf.norm(x, axis=-1, keepdims=True),
            tf.norm(x, ord=1, axis=0),
            tf.norm(x, ord=np.inf),
        ]

    return _check(tf, norms, data(2, 3))


def diag_diag_part_and_trace(tf):
    return _each(tf, [tf.linalg.diag, tf.linalg.diag_part, tf.linalg.trace], data(2, 2, 3))


def band_part_keeps_a_band(tf):
    return _check(
        tf,
        lambda x: [tf.linalg.band_part(x, *band) for band in [(-1, 0), (0, -1), (1, 0)]],
        data(1, 3, 4),
    )
