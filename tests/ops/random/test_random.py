import numpy as np
import pytest
from hypothesis import given, settings, strategies as st

import minitf as tf
from minitf.core import OPS
from minitf.ops.random.streams import new_stream

MANY = 40_000


@pytest.fixture(autouse=True)
def seeded():
    tf.random.set_seed(1)
    yield
    tf.random.set_seed(None)


def shares(classes, count):
    return np.bincount(np.ravel(classes), minlength=count) / np.size(classes)


@pytest.mark.parametrize("type", ["RandomUniform", "RandomStandardNormal", "TruncatedNormal"])
@settings(max_examples=20, deadline=None, derandomize=True, database=None)
@given(
    shape=st.lists(st.sampled_from([0, 1, 3, 17]), max_size=3),
    dtype=st.sampled_from([tf.float32, tf.float64]),
    seed=st.integers(-(2**63), 2**63 - 1).filter(bool),
)
def test_the_kernel_draws_the_references_numbers(type, shape, dtype, seed):
    op, attrs = OPS[type], {"dtype": dtype, "seed": 0, "seed2": 0}
    ours, theirs = ([tf.constant(shape, tf.int32), new_stream(seed, 5)] for _ in range(2))
    for _ in range(2):
        (expected,) = op.routine(attrs, 2).reference(theirs)
        np.testing.assert_allclose(op(*ours, **attrs), expected, 1e-5, 1e-5)


def test_uniform_numbers_fill_their_range_evenly():
    x = tf.random.uniform([MANY], -1, 3).numpy()
    assert x.min() >= -1 and x.max() < 3
    np.testing.assert_allclose(shares((x + 1).astype(int), 4), 0.25, atol=0.01)


def test_whole_numbers_leave_out_the_upper_bound():
    x = tf.random.uniform([MANY], -2, 1, tf.int32)
    np.testing.assert_allclose(shares(x + 2, 4), [1 / 3, 1 / 3, 1 / 3, 0], atol=0.01)


def test_normal_numbers_have_the_quantiles_of_a_bell_curve():
    x = tf.random.normal([MANY], 5, 2).numpy()
    np.testing.assert_allclose(
        np.quantile(x, [0.02275, 0.1587, 0.5, 0.8413]), [1, 3, 5, 7], atol=0.1
    )


def test_truncated_numbers_stay_within_two_deviations():
    x = tf.random.truncated_normal([MANY]).numpy()
    assert 1.99 < abs(x).max() <= 2
    assert x.std() == pytest.approx(0.8796, abs=0.01)


def test_categorical_follows_the_softmax_of_each_row():
    chances = np.array([[0.1, 0.0, 0.9], [0.5, 0.3, 0.2]])
    with np.errstate(divide="ignore"):
        classes = tf.random.categorical(np.log(chances) + 1000, MANY).numpy()
    assert 1 not in classes[0]
    np.testing.assert_allclose([shares(row, 3) for row in classes], chances, atol=0.01)


def test_categorical_refuses_a_row_with_nan():
    with pytest.raises(tf.errors.InvalidArgumentError, match="row 1"):
        tf.random.categorical([[0.0, 1.0], [np.nan, 0.0]], 1)


def test_shuffle_moves_whole_rows_and_reaches_every_order():
    rows = np.arange(6).reshape(3, 2)
    orders = {tuple(map(tuple, tf.random.shuffle(rows).numpy())) for _ in range(100)}
    assert len(orders) == 6
    assert {tuple(sorted(order)) for order in orders} == {((0, 1), (2, 3), (4, 5))}


def test_dropout_keeps_the_mean_and_its_gradient_follows_its_mask():
    x = tf.ones([MANY])
    with tf.GradientTape() as tape:
        tape.watch(x)
        y = tf.nn.dropout(x, 0.75)
    assert set(y.numpy()) == {0, 4}
    assert y.numpy().mean() == pytest.approx(1, abs=0.03)
    np.testing.assert_array_equal(tape.gradient(y, x), y)


def test_dropout_with_a_fed_rate_drops_whole_rows_by_its_noise_shape():
    with tf.Graph().as_default(), tf.Session() as session:
        x, rate = tf.placeholder(tf.float32, [None, 3]), tf.placeholder(tf.float32)
        y = session.run(tf.nn.dropout(x, rate, [None, 1], seed=1), {x: np.ones((99, 3)), rate: 0.5})
    assert set(y.sum(axis=1)) == {0, 6}


def test_candidates_turn_up_as_often_as_expected():
    every_class = np.arange(5)[:, None]
    drawn = tf.random.log_uniform_candidate_sampler(every_class, 1, MANY, False, 5)
    zipf = np.diff(np.log(np.arange(1, 7))) / np.log(6)
    np.testing.assert_allclose(shares(drawn.sampled_candidates, 5), zipf, atol=0.01)
    np.testing.assert_allclose(drawn.true_expected_count[:, 0], zipf * MANY, 1e-5)


def test_unique_candidates_do_not_repeat():
    drawn = tf.random.log_uniform_candidate_sampler([[0]], 1, 50, True, 50)
    assert sorted(drawn.sampled_candidates.numpy()) == list(range(50))


def test_sampled_losses_are_their_formulas():
    weights, biases, inputs = (
        np.array([[1.0, 2], [0, -1], [3, 1]]),
        np.array([0.5, 0, -1]),
        [1, -0.5],
    )
    candidates = np.array([0, 2]), np.array([[0.25]]), np.array([0.5, 0.25])
    logits = (weights @ inputs + biases)[[2, 0, 2]] - np.log([0.25, 0.5, 0.25])
    arguments = weights, biases, [[2]], np.array([inputs]), 2, 3, 1, candidates

    nce, softmax = tf.nn.nce_loss(*arguments), tf.nn.sampled_softmax_loss(*arguments)

    np.testing.assert_allclose(nce, [np.log1p(np.exp(logits * [-1, 1, 1])).sum()])
    np.testing.assert_allclose(softmax, [np.logaddexp(*logits[:2]) - logits[0]])  # Without the hit.


def test_nce_loss_draws_new_noise_in_each_run():
    with tf.Graph().as_default(), tf.Session() as session:
        tf.random.set_seed(1)
        labels = tf.placeholder(tf.int32, [None, 1])
        loss = tf.nn.nce_loss(tf.ones([99, 2]), tf.zeros([99]), labels, tf.ones([1, 2]), 5, 99)
        assert session.run(loss, {labels: [[3]]}) != session.run(loss, {labels: [[3]]})


def test_random_crop_reaches_every_place():
    corners = {
        int(tf.image.random_crop(np.arange(9).reshape(3, 3), [2, 2])[0, 0]) for _ in range(50)
    }
    assert corners == {0, 1, 3, 4}


def test_each_image_of_a_batch_is_flipped_by_its_own_coin():
    images = np.tile(np.arange(2).reshape(1, 1, 2, 1), (2000, 1, 1, 1))
    flipped = tf.image.random_flip_left_right(images).numpy()
    assert (flipped.sum(axis=2) == 1).all()
    assert flipped[:, 0, 0].mean() == pytest.approx(0.5, abs=0.05)
