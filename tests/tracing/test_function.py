import gc
import weakref

import numpy as np
import pytest

import minitf as tf


def test_an_optimizer_makes_its_slots_in_a_trace_and_steps_as_it_does_eagerly():
    def train(wrap):
        w, optimizer = tf.Variable([1.0, -2.0]), tf.train.AdamOptimizer(0.1)
        step = wrap(lambda: optimizer.minimize(lambda: tf.reduce_sum(w**4)))
        for _ in range(5):
            step()
        return w.numpy()

    np.testing.assert_allclose(train(tf.function), train(lambda step: step), rtol=1e-6)


def test_a_whole_training_loop_with_a_tape_in_its_body_is_one_graph():
    w = tf.Variable(8.0)

    @tf.function
    def descend(steps):
        for _ in tf.range(steps):
            with tf.GradientTape() as tape:
                loss = w * w
            w.assign_sub(0.25 * tape.gradient(loss, w))

    descend(tf.constant(3))
    assert w == 1


def test_the_backward_pass_of_a_call_reuses_its_random_numbers_and_repeats_no_effect():
    calls, x = tf.Variable(0), tf.Variable(tf.ones([50]))

    @tf.function
    def noisy(x):
        calls.assign_add(1)
        return tf.cond(x[0] > 0, lambda: x * tf.random.uniform([50]), lambda: -x)

    with tf.GradientTape() as tape:
        y = noisy(x)
    x.assign(-x)
    np.testing.assert_array_equal(tape.gradient(y, x), y)
    assert calls == 1


def test_set_seed_restarts_a_functions_random_numbers():
    tf.random.set_seed(3)
    sample = tf.function(lambda: tf.random.uniform([]))
    first = [float(sample()), float(sample())]
    tf.random.set_seed(3)
    assert [float(sample()), float(sample())] == first and first[0] != first[1]


def test_a_function_keeps_its_effects_when_it_is_inlined_into_a_plain_graph(session):
    count = tf.Variable(0)

    @tf.function
    def tally(n):
        for _ in tf.range(n):
            count.assign_add(2)
        return n

    result = tally(tf.constant(3))
    count.initializer.run()
    assert (result.eval(), count.eval()) == (3, 6)


def test_a_concrete_function_refuses_what_it_was_not_traced_for():
    concrete = tf.function(lambda x, scale=2: x * scale).get_concrete_function(
        tf.TensorSpec([None])
    )
    assert concrete(tf.ones([3]))[2] == 2
    for arguments in [(tf.ones([2, 2]),), (tf.ones([2]), 3)]:
        with pytest.raises(TypeError):
            concrete(*arguments)


def test_a_methods_traces_do_not_keep_its_object_alive():
    class Scaler:
        @tf.function
        def apply(self, x):
            return x * 2

    scaler = Scaler()
    assert scaler.apply(tf.constant(2)) == Scaler().apply(tf.constant(2)) == 4
    watcher = weakref.ref(scaler)
    del scaler
    gc.collect()
    assert watcher() is None


def test_retracing_again_and_again_gets_one_warning():
    double = tf.function(lambda n: tf.constant(n) * 2)
    with pytest.warns(UserWarning, match="traced") as caught:
        assert [int(double(n)) for n in range(30)] == list(range(0, 60, 2))
    assert len(caught) == 1
