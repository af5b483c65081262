import os
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

import minitf as tf
from minitf_c.threads import set_thread_count, thread_count


@pytest.fixture(autouse=True)
def default_thread_count():
    yield
    set_thread_count(0)


def gradient_bits(seed=0):
    """A step of a small network, with sums that round differently in another order."""
    random = np.random.default_rng(seed)
    shapes = (9, 20, 20, 5), (3, 3, 5, 21), (3, 3, 21, 1), (2100, 70)
    x, w, spread, dense = [tf.constant(random.normal(size=shape), tf.float32) for shape in shapes]
    with tf.GradientTape() as tape:
        tape.watch([x, w, spread, dense])
        h = tf.nn.depthwise_conv2d(tf.nn.conv2d(x, w, 1, "SAME"), spread, 1, "SAME")
        y = tf.reshape(tf.nn.max_pool2d(h, 3, 2, "SAME"), [9, -1]) @ dense
        loss = y * y
    return [g.numpy().tobytes() for g in tape.gradient(loss, [x, w, spread, dense])]


def run_python(code, **environment):
    command = [sys.executable, "-W", "ignore", "-c", code]
    environment = {**os.environ, "PYTHONPATH": os.pathsep.join(sys.path), **environment}
    return subprocess.run(command, env=environment, capture_output=True, text=True, timeout=60)


@pytest.mark.parametrize("count", [2, 3, 7])
def test_results_have_the_same_bits_for_any_number_of_threads(count):
    set_thread_count(1)
    alone = gradient_bits()
    set_thread_count(count)
    assert gradient_bits() == alone


def test_python_threads_can_share_the_pool():
    set_thread_count(2)
    expected = [gradient_bits(seed) for seed in range(4)]
    with ThreadPoolExecutor(4) as executor:
        assert list(executor.map(gradient_bits, [0, 1, 2, 3] * 5)) == expected * 5


@pytest.mark.skipif(not hasattr(os, "fork"), reason="needs fork")
def test_a_child_forked_after_the_pool_started_can_compute():
    code = """
import os
import minitf as tf

def corner():
    return int((tf.ones([200, 200]) @ tf.ones([200, 200])).numpy()[-1, -1])

corner()
if os.fork() == 0:
    os._exit(corner())
print(os.waitstatus_to_exitcode(os.wait()[1]), corner())
"""
    assert run_python(code, MINITF_THREADS="2").stdout == "200 200\n"


SHOW_COUNT = "from minitf_c.threads import thread_count; print(thread_count())"


def test_the_environment_sets_the_default():
    assert run_python(SHOW_COUNT, MINITF_THREADS="5").stdout == "5\n"


def test_a_setting_that_is_no_number_is_named():
    assert "MINITF_THREADS must be" in run_python(SHOW_COUNT, MINITF_THREADS="many").stderr


@pytest.mark.skipif(not hasattr(os, "sched_setaffinity"), reason="needs CPU affinity")
def test_the_default_follows_cpu_affinity():
    pin = "import os; os.sched_setaffinity(0, [min(os.sched_getaffinity(0))]); "
    assert run_python(pin + SHOW_COUNT, MINITF_THREADS="").stdout == "1\n"


def test_a_negative_count_is_refused_and_changes_nothing():
    set_thread_count(3)
    with pytest.raises(ValueError, match="negative"):
        set_thread_count(-1)
    assert thread_count() == 3
