import json

import numpy as np
import pytest
from matplotlib.figure import Figure

import minitf as tf
from minitf import viz
from minitf_c import pool

RANDOM = np.random.default_rng(0)
WEIGHTS = RANDOM.normal(size=[12, 64, 64]).astype(np.float32) / 8
BATCH = RANDOM.normal(size=[512, 64]).astype(np.float32)


def test_an_element_of_a_product_is_a_row_times_a_column():
    answer = viz.element(lambda a, b: a @ b, [[1, 2], [3, 4]], [[5, 6], [7, 8]], at=(0, 1), of="b")
    assert answer.value == 4 and "1 · 1 + 1 · 3 = 4" in str(answer)


def test_an_element_in_a_loop_has_a_share_for_each_trip():
    def cube(x):
        return tf.while_loop(lambda i, h: i < 2, lambda i, h: (i + 1, h * x), (0, x))[1]

    assert [share.terms.sum() for share in viz.element(cube, 2).shares] == [8, 4]


def test_an_element_of_a_graph():
    with tf.Graph().as_default():
        x = tf.placeholder(tf.float32, [2])
        y = tf.square(x)
    assert viz.element(y, x, at=-1, feed={x: [3, 4]}).shares[0].slope.tolist() == [0, 8]


def test_an_index_that_is_no_element_is_refused():
    with pytest.raises(IndexError, match=r"at=\(0, 0\)"):
        viz.element(tf.square, [[1, 2]], at=1)


def test_tangents_follow_the_direction_and_can_be_stepped_through():
    assert "dy = dx · w + dw · x = 1.5" in str(
        viz.tangents(lambda x, w: x * w, 2, 3, along=[0.5, 0])
    )
    steps = viz.trace(lambda x: tf.sin(x * x), 0, along=1)
    assert [step.text.split()[0] for step in steps] == ["dx", "da", "dy"]


def test_batched_shows_one_example_beside_all():
    text = str(viz.batched(lambda x: tf.reduce_sum(x), [[1, 2], [3, 4]]))
    assert "y = 3" in text and "[3, 7]" in text


def test_the_jacobian_of_a_linear_map_is_its_matrix():
    ax = viz.plot.jacobian(lambda x: x @ WEIGHTS[0, :2, :3], [[1, 2]], ax=Figure().subplots())
    np.testing.assert_allclose(ax.images[0].get_array(), WEIGHTS[0, :2, :3].T)


def training_step(wrap=lambda f: f):
    weights = [tf.Variable(w) for w in WEIGHTS]

    def step(h):
        with tf.GradientTape() as tape:
            for a, b, c in zip(*[iter(weights)] * 3):
                with tf.name_scope("block"):
                    h = wrap(lambda h, a=a, b=b, c=c: tf.tanh(tf.tanh(tf.tanh(h @ a) @ b) @ c))(h)
        for w, g in zip(weights, tape.gradient(h, weights)):
            w.assign_sub(1e-4 * g)

    return step, weights


@pytest.mark.parametrize("mode", [lambda f: f, tf.function], ids=["eager", "planned"])
@pytest.mark.parametrize("wrap", [lambda f: f, tf.recompute_grad], ids=["kept", "recomputed"])
def test_the_peak_of_memory_is_within_a_tenth_of_the_pools(mode, wrap):
    (step, weights), x = training_step(wrap), tf.constant(BATCH)
    step = mode(step)
    ax = viz.plot.memory(step, x, ax=Figure().subplots())
    np.testing.assert_array_equal([w.numpy() for w in weights], WEIGHTS)
    start, _ = pool.used_bytes(), pool.peak_bytes()
    step(x)
    peak = pool.peak_bytes() - start + WEIGHTS.nbytes + BATCH.nbytes
    assert ax.texts[-1].xy[1] * 1e6 == pytest.approx(peak, rel=0.1)


@pytest.mark.parametrize("mode", [lambda f: f, tf.function], ids=["eager", "planned"])
def test_a_profile_counts_the_products_and_saves_a_trace(mode, tmp_path):
    profile = viz.profile(mode(training_step()[0]), BATCH)
    products = sum(cost.flops for kind, cost in profile.by_type.items() if "MatMul" in kind)
    assert products == pytest.approx((12 * 3 - 1) * 2 * 512 * 64 * 64, rel=0.01)
    assert "block" in profile.by_scope and "GFLOP/s" in str(profile)
    profile.save(tmp_path / "trace.json")
    events = json.loads((tmp_path / "trace.json").read_text())["traceEvents"]
    assert sum(event["ph"] == "X" for event in events) == profile.total.ops
