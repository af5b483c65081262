import gc
import sys
import threading

import numpy as np
import pytest
from random_programs import Program

import minitf as tf
from minitf.runtime.plan.compiler import Plan
from minitf.runtime.plan.passes import PASSES
from minitf.runtime.plan.resources import Resources
from minitf_c.pool import idle_bytes


def classifier_step(batch=None):
    """Placeholders, and the loss and gradients of a small network on them."""
    random = np.random.RandomState(0)
    x, labels = tf.placeholder(tf.float32, [batch, 6]), tf.placeholder(tf.int32, [batch])
    weights = [
        tf.Variable(random.randn(*dims), dtype=tf.float32) for dims in [(6, 5), (5,), (5, 3), (3,)]
    ]
    hidden = tf.nn.relu(x @ weights[0] + weights[1])
    logits = tf.tanh(hidden * 0.5 + 1) @ weights[2] + weights[3]
    loss = tf.reduce_mean(tf.nn.sparse_softmax_cross_entropy_with_logits(labels, logits))
    feeds = {x: random.randn(7, 6), labels: random.randint(3, size=7)}
    return feeds, loss, weights


def results(passes, fetches, feeds):
    session = tf.Session(passes=passes)
    session.run(tf.global_variables_initializer())
    return np.concatenate([np.ravel(value) for value in session.run(fetches, feeds)])


@pytest.mark.parametrize("passes", [None, *[[name] for name in PASSES]])
@pytest.mark.parametrize("batch", [None, 7])
def test_no_pass_changes_a_networks_gradients(session, passes, batch):
    feeds, loss, weights = classifier_step(batch)
    fetches = [loss, *tf.gradients(loss, weights)]
    np.testing.assert_allclose(
        results(passes, fetches, feeds), results([], fetches, feeds), atol=1e-6
    )


@pytest.mark.parametrize("seed", range(15))
def test_no_pass_changes_a_program_with_loops_and_branches(session, seed):
    sources = [
        tf.placeholder(tf.float64, [2]),
        tf.constant([0.3, -0.8], tf.float64),
        tf.Variable(np.ones(2)),
    ]
    y = Program(seed)(*sources)
    fetches, feeds = (
        [y, *tf.gradients(y, sources, unconnected_gradients="zero")],
        {sources[0]: [0.5, -0.1]},
    )
    want = results([], fetches, feeds)
    for passes in [None, *[[name] for name in PASSES]]:
        np.testing.assert_allclose(results(passes, fetches, feeds), want, rtol=1e-12, atol=1e-14)


def test_the_passes_turn_a_layer_into_two_instructions(session):
    x = tf.placeholder(tf.float32, [4, 3])
    y = tf.nn.relu(tf.identity(x) @ (tf.ones([3, 2]) * 2) + tf.ones([2]))
    plan = Plan([x], [tf.exp(y) * tf.exp(y) + 1], [], Resources())
    assert [step.type for step in plan.steps] == ["MatMul+AddV2+Relu", "Exp+Mul+AddV2"]


def test_no_python_runs_for_an_op_once_the_plan_is_warm(session):
    def python_calls(step, feeds):
        session.run(step, feeds)
        calls = []
        sys.setprofile(
            lambda frame, event, _: calls.append(frame.f_code.co_name) if event == "call" else None
        )
        session.run(step, feeds)
        sys.setprofile(None)
        return calls

    feeds, loss, _ = classifier_step()
    step = tf.train.AdamOptimizer().minimize(loss)
    tf.global_variables_initializer().run()
    assert python_calls(step, feeds) == python_calls(tf.no_op(), feeds)


def test_a_read_that_was_written_before_an_assignment_sees_the_old_value(session):
    v = tf.Variable(1)
    before = v * 1
    (after_loop,) = tf.while_loop(lambda n: n < 9, lambda n: [v.assign_add(4)], [0])
    after = v * 1
    v.initializer.run()
    assert session.run([after, after_loop, before]) == [9, 9, 1]


def test_a_fed_variable_stands_in_for_one_run(session):
    v = tf.Variable(1.0)
    square = v * v
    v.initializer.run()
    assert (session.run(square, {v: 3}), session.run(square)) == (9, 1)


def test_seeded_sessions_draw_the_same_numbers_and_each_run_draws_new_ones(session):
    tf.random.set_seed(1)
    samples = [tf.random.normal([3]), tf.random.normal([3])]
    first, second = session.run(samples), session.run(samples)
    np.testing.assert_array_equal(tf.Session().run(samples), first)
    assert len(np.unique([first, second])) == 12


def in_four_threads(work):
    threads = [threading.Thread(target=work) for _ in range(4)]
    for thread in threads:
        thread.start()
    for thread in threads:
        thread.join()


def test_four_threads_on_one_session_lose_no_update(session):
    total = tf.Variable(tf.zeros([20_000], tf.int32))
    step = total.assign_add(tf.ones([20_000], tf.int32))
    total.initializer.run()
    in_four_threads(lambda: [session.run(step) for _ in range(300)])
    assert set(total.eval()) == {1200}


def test_four_threads_on_their_own_tapes_lose_no_update():
    total, w = tf.Variable(tf.zeros([20_000])), tf.Variable(tf.ones([20_000]))

    def train():
        for _ in range(100):
            with tf.GradientTape() as tape:
                y = w * w
            total.assign_add(tape.gradient(y, w))

    in_four_threads(train)
    assert set(total.numpy()) == {800}


def test_a_graph_that_keeps_growing_gets_one_warning(session):
    x = tf.constant(1)
    with pytest.warns(UserWarning, match="session.run.x . step") as caught:
        for step in range(120):
            session.run(x + step)
    assert len(caught) == 1


def test_the_pool_is_bounded():
    for megabytes in range(40, 100, 6):
        tf.zeros([megabytes, 2**18])
    gc.collect()
    assert idle_bytes() <= 256 * 2**20


def test_a_nest_of_tensors_can_be_one_key_of_the_feed(session):
    a, b, c = (tf.placeholder(tf.int32) for _ in range(3))
    assert session.run(a * b + c, {(a, (b, c)): (2, [3, 4])}) == 10
