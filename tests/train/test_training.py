import numpy as np
import pytest

import minitf as tf
from minitf.train import updates


def test_adadelta_follows_its_paper():
    w, optimizer = tf.Variable(np.float64(1)), tf.train.AdadeltaOptimizer(1.0, 0.9, 1e-3)
    x, mean_g2, mean_step2 = 1.0, 0.0, 0.0
    for _ in range(3):
        optimizer.minimize(lambda: w * w)
        mean_g2 = 0.9 * mean_g2 + 0.1 * (2 * x) ** 2
        step = np.sqrt((mean_step2 + 1e-3) / (mean_g2 + 1e-3)) * 2 * x
        x, mean_step2 = x - step, 0.9 * mean_step2 + 0.1 * step**2
    assert float(w) == pytest.approx(x, 1e-12)


@pytest.mark.parametrize("nesterov", [False, True])
def test_the_two_momentum_rules_agree_while_the_rate_is_constant(nesterov):
    results = []
    for rule in (updates.ResourceApplyMomentum, updates.ResourceApplyKerasMomentum):
        w, velocity = tf.Variable(1.0), tf.Variable(0.0)
        for _ in range(3):
            rule(w.handle, velocity.handle, 0.1, 2 * w, 0.5, use_nesterov=nesterov)
        results.append(float(w))
    assert results[0] == pytest.approx(results[1]) and results[0] < 0.5


def test_an_eager_schedule_is_read_anew_for_each_step():
    step, w = tf.Variable(0), tf.Variable(0.0)
    optimizer = tf.train.GradientDescentOptimizer(
        tf.train.piecewise_constant(step, [1], [1.0, 0.25])
    )
    for _ in range(3):
        optimizer.minimize(lambda: w * 1, global_step=step)
    assert float(w) == -2.25


def test_a_cycle_goes_on_to_the_next_multiple_of_its_length():
    rates = [tf.train.polynomial_decay(1.0, step, 4, 0.0, cycle=True)() for step in (0, 4, 6)]
    assert list(map(float, rates)) == [1.0, 0.0, 0.25]


def test_moving_averages_can_be_restored_in_place_of_the_variables(tmp_path):
    with tf.Graph().as_default(), tf.Session() as session:
        w, smooth = tf.Variable(2.0, name="w"), tf.train.ExponentialMovingAverage(0.99, 2)
        update = smooth.apply()
        session.run(tf.global_variables_initializer())
        session.run(w.assign(6.0))
        session.run(update)  # The decay is held down to (1 + 2) / (10 + 2).
        path = tf.train.Saver().save(session, tmp_path / "model")
    with tf.Graph().as_default(), tf.Session() as session:
        w, smooth = tf.Variable(0.0, name="w"), tf.train.ExponentialMovingAverage(0.99)
        tf.train.Saver(smooth.variables_to_restore()).restore(session, path)
        assert session.run(w) == 5.0


def test_a_module_lists_shared_variables_once_and_survives_cycles():
    outer, inner = tf.Module(), tf.Module(name="inner")
    with inner.name_scope:
        inner.w = tf.Variable(1.0, name="w")
    inner.parent = outer
    outer.a, outer.z = [inner, {"again": inner}], (tf.Variable(2.0, False, name="frozen"),)
    assert [v.name for v in outer.variables] == ["frozen:0", "inner/w:0"]
    assert [v.name for v in outer.trainable_variables] == ["inner/w:0"]
    assert outer.submodules == (inner,)
