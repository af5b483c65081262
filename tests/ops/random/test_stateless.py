"""Random numbers from a seed, and from a generator."""

import numpy as np
import pytest

import minitf as tf

DRAWS = {
    "uniform": (lambda seed: tf.random.stateless_uniform([4000], seed, 2, 4), 3, 3**-0.5),
    "integers": (lambda seed: tf.random.stateless_uniform([4000], seed, 0, 2, tf.int32), 0.5, 0.5),
    "normal": (lambda seed: tf.random.stateless_normal([4000], seed, 1, 2), 1, 2),
    "truncated": (lambda seed: tf.random.stateless_truncated_normal([4000], seed), 0, 0.88),
    "categorical": (lambda seed: tf.random.stateless_categorical([[0.0, 0]], 4000, seed), 0.5, 0.5),
}


@pytest.mark.parametrize(("draw", "mean", "deviation"), DRAWS.values(), ids=DRAWS)
def test_a_seed_decides_the_numbers(draw, mean, deviation):
    first = draw([0, 0]).numpy()
    assert (first.mean(), first.std()) == pytest.approx((mean, deviation), abs=0.1)
    np.testing.assert_array_equal(tf.function(draw)(tf.constant([0, 0])), first)
    assert (draw([0, 1]).numpy() != first).any()


def test_a_checkpoint_resumes_a_generator(tmp_path):
    generator, other = tf.random.Generator.from_seed(1), tf.random.Generator.from_seed(2)
    draw = tf.function(lambda: generator.normal([]))
    first = float(draw())
    path = tf.train.Checkpoint(g=generator).save(tmp_path / "g")
    tf.train.Checkpoint(g=other).restore(path).assert_consumed()
    assert float(other.normal([])) == float(draw()) != first


def test_each_example_of_a_map_draws_from_a_generator_in_turn():
    mapped, looped = (tf.random.Generator.from_seed(3) for _ in range(2))
    draws = tf.vectorized_map(lambda x: x + mapped.uniform([]), tf.zeros(3))
    assert [*draws.numpy(), mapped.uniform([])] == [looped.uniform([]) for _ in range(4)]
