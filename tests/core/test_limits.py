"""At a limit things work, and beyond it there is a clear error."""

import numpy as np
import pytest

import minitf as tf
from minitf.core.support import memory
from minitf_c.pool import free_bytes


def test_a_result_larger_than_the_free_memory_is_refused_with_its_shape_and_size():
    rows = 2 * free_bytes() // 4_000_000
    size = f"{rows * 4_000_000 / 1e9:,.1f} GB"

    with pytest.raises(tf.errors.ResourceExhaustedError, match=rf"\({rows}, 1000000\).*{size}"):
        tf.ones([rows, 1]) * tf.ones([1_000_000])


def test_an_op_that_runs_on_numpy_needs_room_for_its_temporaries(monkeypatch):
    monkeypatch.setattr(memory, "free_bytes", lambda: 500_000_000)

    with pytest.raises(tf.errors.ResourceExhaustedError, match="0.4 GB and up to 4 times"):
        tf.range(100_000_000)


def test_a_list_that_contains_itself_is_neither_a_tensor_nor_a_nest():
    ring = []
    ring.append(ring)

    with pytest.raises(ValueError, match="contain itself"):
        tf.convert_to_tensor(ring)
    with pytest.raises(RecursionError, match="nested lists"):
        tf.nest.flatten(ring)


@pytest.mark.parametrize(
    "make",
    [
        lambda n: tf.TensorArray(tf.float32, n),
        lambda n: tf.TensorArray(tf.float32, 0, dynamic_size=True).write(n - 1, 1.0),
    ],
)
def test_a_fed_length_of_a_tensor_array_is_held_to_the_limit(make):
    with tf.Graph().as_default(), tf.Session() as session:
        length = tf.placeholder(tf.int32, [])
        size = make(length).size()

        assert session.run(size, {length: 100_000_000}) == 100_000_000
        with pytest.raises(tf.errors.InvalidArgumentError, match="100,000,000"):
            session.run(size, {length: np.iinfo("int32").max})
