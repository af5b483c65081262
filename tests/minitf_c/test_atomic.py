"""What docs/limits.md promises of threads and forks."""

import multiprocessing
import os
import sys
import threading
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

import minitf as tf
from minitf.ops.random import streams
from minitf_c.atomic import compare_and_swap
from minitf_c.tensor import load

THREADS, STEPS, SIZE = 4, 50, 20_000
keras, v1 = tf.keras.optimizers, tf.compat.v1.train
forks = pytest.mark.skipif(not hasattr(os, "fork"), reason="This system cannot fork.")
pytestmark = pytest.mark.filterwarnings("ignore:.*multi-threaded.*:DeprecationWarning")


def in_threads(work):
    """The results of STEPS calls on each thread, with the threads taking turns often."""
    interval = sys.getswitchinterval()
    sys.setswitchinterval(1e-5)
    try:
        with ThreadPoolExecutor(THREADS) as pool:
            return list(pool.map(lambda _: work(), range(THREADS * STEPS)))
    finally:
        sys.setswitchinterval(interval)


def in_child(work):
    context = multiprocessing.get_context("fork")
    ours, theirs = context.Pipe()
    child = context.Process(target=lambda: theirs.send(work()))
    child.start()
    try:
        assert ours.poll(30), "the child hangs"
        return ours.recv()
    finally:
        child.kill()
        child.join()


@pytest.mark.parametrize("dtype", ["uint8", "int16", "uint32", "uint64", "int32", "float32"])
def test_assign_add_loses_no_update(dtype):
    count, one = tf.Variable(np.zeros(SIZE, dtype)), tf.ones(SIZE, dtype)
    in_threads(lambda: count.assign_add(one))
    assert set(count.numpy()) == {THREADS * STEPS}


OPTIMIZERS = {
    "momentum": lambda: keras.SGD(0.1, momentum=0.99),
    "rmsprop": lambda: keras.RMSprop(0.1, rho=0.999),
    "centered": lambda: keras.RMSprop(0.1, rho=0.999, centered=True),
    "adamax": lambda: keras.Adamax(0.1, beta_1=0.0, beta_2=0.999),
    "adagrad": lambda: keras.Adagrad(0.1),
    "adadelta": lambda: keras.Adadelta(1.0),
    "v1 momentum": lambda: v1.MomentumOptimizer(0.1, 0.99),
    "v1 rmsprop": lambda: v1.RMSPropOptimizer(0.1, 0.99, 0.5),
}


@pytest.mark.parametrize("wrap", [lambda f: f, tf.function], ids=["eager", "function"])
@pytest.mark.parametrize("name", OPTIMIZERS)
def test_steps_on_threads_end_where_the_same_steps_in_a_row_do(name, wrap):
    def trained(repeat):
        w, g, optimizer = tf.Variable(tf.zeros(SIZE)), tf.ones(SIZE), OPTIMIZERS[name]()

        @wrap
        def step():
            optimizer.apply_gradients([(g, w)])

        step()
        repeat(step)
        return w.numpy()

    in_a_row = trained(lambda step: [step() for _ in range(THREADS * STEPS)])
    np.testing.assert_array_equal(trained(in_threads), in_a_row)


def test_a_swap_changes_all_variables_or_none():
    a, b = tf.Variable(1.0), tf.Variable(2.0)
    handles, new = (a.handle, b.handle), [tf.constant(7.0), tf.constant(8.0)]
    stale = [load(handle) for handle in handles]
    b.assign_add(1.0)
    assert not compare_and_swap(handles, stale, new)
    assert (float(a), float(b)) == (1, 3)
    assert compare_and_swap(handles, [load(handle) for handle in handles], new)
    assert (float(a), float(b)) == (7, 8)


def test_threads_never_draw_the_same_integers():
    firsts = in_threads(lambda: int(tf.random.uniform([5000], 0, 2**62, tf.int64)[0]))
    assert len(set(firsts)) == THREADS * STEPS


@forks
def test_a_child_finds_a_variable_whole_while_a_thread_updates_it():
    w, one, stop = tf.Variable(tf.zeros(1_000_000)), tf.ones(1_000_000), threading.Event()

    def train():
        while not stop.is_set():
            w.assign_add(one, read_value=False)

    thread = threading.Thread(target=train)
    thread.start()
    try:
        assert [in_child(lambda: np.ptp(w.numpy())) for _ in range(5)] == [0] * 5
    finally:
        stop.set()
        thread.join()


@forks
@pytest.mark.parametrize("wrap", [lambda f: f, tf.function], ids=["eager", "function"])
@pytest.mark.parametrize("seed, different", [(None, 3), (5, 1)])
def test_children_draw_their_own_numbers_unless_there_is_a_seed(wrap, seed, different):
    tf.random.set_seed(None)
    draw = wrap(lambda: tf.random.uniform([4], seed=seed))
    draw()
    assert len({in_child(lambda: draw().numpy().tobytes()) for _ in range(3)}) == different


def test_a_seed_for_each_step_stays_small_and_disturbs_no_stream_in_use():
    def draws(steps):
        tf.random.set_seed(1)
        tf.random.uniform([])
        for step in range(3):
            for seed in range(steps):
                tf.random.uniform([], seed=10 + step * steps + seed)
            again = tf.random.uniform([], seed=3)
        return float(again), float(tf.random.uniform([]))

    try:
        assert draws(0) == draws(streams.MOST_EAGER_STREAMS // 2)
        assert len(streams.eager_seeds()[1]) == streams.MOST_EAGER_STREAMS
    finally:
        tf.random.set_seed(None)
